"""The cached tree is whole or absent, whatever happens to its install."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("fcntl", reason="the pool runs on Linux only")

from tests.e2e import tree
from tests.e2e.machine import PoolError
from tests.e2e.scenarios import SCENARIOS
from tests.e2e.troubles import TROUBLES
from tests.support import RECORDINGS, ROOT


def build(root):
    for name in ("usr/sbin/condor_master", "usr/bin/python3", "etc/hosts", "etc/nsswitch.conf"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_a_broken_install_is_not_taken_for_a_tree_and_leaves_nothing_in_the_next(tmp_path):
    def break_off(root):
        build(root)
        (root / "half").touch()
        raise PoolError("the mirror went away")

    root = tmp_path / "cache/tree"
    with pytest.raises(PoolError, match="mirror"):
        tree.ensure(root, break_off)
    assert not root.exists()
    assert sorted(path.name for path in tree.ensure(root, build).iterdir()) == ["etc", "usr"]


def test_runs_side_by_side_build_once(tmp_path):
    builds, together = [], threading.Barrier(4)

    def ensure(_):
        together.wait()
        return tree.ensure(tmp_path / "tree", lambda root: (builds.append(root), build(root)))

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(ensure, range(4))) == {tmp_path / "tree"}
    assert len(builds) == 1


def test_a_folder_that_is_no_tree_is_refused_and_left_alone(tmp_path):
    (tmp_path / "mine").touch()
    with pytest.raises(PoolError, match="has no usr/sbin/condor_master; point HTCONDOR_TREE"):
        tree.ensure(tmp_path, build)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_every_recording_can_be_made_again():
    assert {path.parent.name for path in RECORDINGS.glob("*/timeline.json")} <= set(SCENARIOS)


def test_every_trouble_has_its_scenario_and_its_expectations():
    assert {path.parent.name for path in ROOT.glob("tests/troubles/*/expect.json")} == set(TROUBLES)


def test_each_version_has_a_tree_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HTCONDOR_TREE", str(tmp_path / "mine"))
    monkeypatch.delenv("HTCONDOR_TREE_25", raising=False)
    assert tree.location(23) == (tmp_path / "mine").resolve()
    assert tree.location(25) == tmp_path / "htcondor-log-exporter/forky"
