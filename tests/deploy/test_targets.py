"""The list of a pool's hosts, and the scrape configuration that reads it."""

import ast
import json
import shutil
import subprocess
import sys
import urllib.request

import pytest
import yaml

from exporter.cli import main, pool_targets
from tests.support import RECORDINGS, ROOT, Served, free_port, need, wait_for
from tests.tiers import Topic, slow

HOUR, DAY = 3600, 86400
PROMETHEUS = ROOT / "deploy/prometheus"


class Pool:
    """A `condor_status` that prints what it is told to, in the real one's format, and a clock."""

    def __init__(self, folder, monkeypatch, program):
        self._program = program
        self.folder, self.now = folder, 1_700_000_000
        self.file = folder / "main.json"
        monkeypatch.setenv("PATH", str(folder), prepend=":")
        monkeypatch.setattr(pool_targets, "time", self)

    def time(self):
        return self.now

    def _status_does(self, script):
        program = self.folder / "condor_status"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    def says(self, text):
        (self.folder / "answer").write_text(text)
        self._status_does(f"cat '{self.folder}/answer'")

    def has(self, *hosts, desktops=()):
        self.says("".join(f"{host}\t{str(host in desktops).lower()}\n" for host in (*hosts, *desktops)))

    def is_down(self):
        self._status_does("printf 'Error: communication error\\nCEDAR:6001:Failed to connect\\n' >&2; exit 1")

    def refresh(self, *flags, after=0):
        self.now += after
        return self._program(["--pool", "main", *map(str, flags), str(self.file)])

    @property
    def listed(self):
        return {
            target.removesuffix(":19618") for group in json.loads(self.file.read_text()) for target in group["targets"]
        }


@pytest.fixture(params=[pool_targets.main, lambda argv: main(["targets", *argv])], ids=["script", "command"])
def pool(request, tmp_path, monkeypatch):
    return Pool(tmp_path, monkeypatch, request.param)


def test_the_script_is_a_copy_of_the_module():
    source, durations = ((ROOT / "exporter" / name).read_text() for name in ("cli/pool_targets.py", "durations.py"))
    whole = source.replace("from exporter.durations import whole_seconds\n", durations)
    assert (PROMETHEUS / "pool_targets.py").read_text() == whole, "run: make targets-script"


def test_the_script_needs_only_the_syntax_of_python_3_9_and_the_standard_library(tmp_path, monkeypatch):
    script = shutil.copy(PROMETHEUS / "pool_targets.py", tmp_path / "htcondor-log-targets")
    ast.parse(script.read_text(), feature_version=(3, 9))
    pool = Pool(tmp_path, monkeypatch, lambda argv: subprocess.call([sys.executable, "-I", "-S", script, *argv]))
    pool.has("cm")
    assert pool.refresh() == 0 and pool.listed == {"cm"}


def test_the_flags_reach_condor_status(pool):
    pool._status_does(f"printf '%s\\n' \"$@\" >'{pool.folder}/asked'; printf 'cm\\tfalse\\n'")
    assert pool.refresh("--collector", "cm:9620", "--constraint", "Cpus > 1", "--ephemeral", "Desk", "--port", 80) == 0
    asked = "-master|-pool|cm:9620|-constraint|Cpus > 1|-autoformat:t|Machine|(Desk) =?= true"
    assert (pool.folder / "asked").read_text().splitlines() == asked.split("|")
    assert pool.listed == {"cm:80"}


def test_lists_each_master_with_its_labels(pool):
    pool.has("CM.example.org", desktops=["desk.example.org"])
    assert pool.refresh() == 0
    assert json.loads(pool.file.read_text()) == [
        {"targets": ["cm.example.org:19618"], "labels": {"pool": "main"}},
        {"targets": ["desk.example.org:19618"], "labels": {"pool": "main", "ephemeral": "true"}},
    ]
    assert pool.file.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("outage", [Pool.is_down, Pool.has], ids=["no answer", "empty answer"])
def test_no_outage_is_long_enough_to_drop_a_host(pool, outage, capsys):
    pool.has("cm", "ep", desktops=["desk"])
    pool.refresh()
    before = pool.file.read_bytes()
    outage(pool)
    assert [pool.refresh(after=10 * DAY), pool.refresh(after=10 * DAY)] == [1, 1]
    assert pool.file.read_bytes() == before
    assert len(capsys.readouterr().err.splitlines()) == 2
    pool.has("cm")  # the collector is back, and the others have not reported yet
    assert pool.refresh(after=60) == 0
    assert pool.listed == {"cm", "ep", "desk"}


def test_a_desktop_is_kept_an_hour_and_a_server_three_days(pool):
    pool.has("cm", "ep", desktops=["desk"])
    pool.refresh()
    pool.has("cm")
    pool.refresh(after=300)
    for wait, left in [(HOUR - 1, "cm ep desk"), (1, "cm ep"), (3 * DAY - HOUR - 1, "cm ep"), (1, "cm")]:
        pool.refresh(after=wait)
        assert pool.listed == set(left.split())


def test_a_host_that_comes_back_gets_its_full_time_again(pool):
    for hosts in ("cm ep", "cm", "cm", "cm ep", "cm", "cm"):
        pool.has(*hosts.split())
        pool.refresh(after=2 * DAY)
        assert pool.listed == {"cm", "ep"}


def test_forget_takes_one_host_off_while_the_collector_is_down(pool, capsys):
    pool.has("cm", "ep", desktops=["desk"])
    pool.refresh()
    others = json.loads(pool.file.read_text())[:2]
    pool.is_down()
    assert pool.refresh("--forget", "EP") == 0
    assert json.loads(pool.file.read_text()) == others
    assert pool.refresh("--forget", "ep") == 1
    assert "not listed" in capsys.readouterr().err


def test_two_masters_on_a_machine_are_one_target_that_stays(pool):
    pool.says("ep\ttrue\nep\tfalse\nep\ttrue\n")
    pool.refresh()
    assert json.loads(pool.file.read_text()) == [{"targets": ["ep:19618"], "labels": {"pool": "main"}}]


def test_only_host_names_become_targets(pool, capsys):
    odd = ["undefined", "ep:22", "ep/path", "user@ep", "two words", "\x1b[2J", "x" * 300]
    pool.has("cm", *odd)
    pool.refresh()
    assert pool.listed == {"cm"}
    said = capsys.readouterr().err
    assert len(said.splitlines()) == len(odd) and "\x1b" not in said


@pytest.mark.parametrize("text", ["{", "[1]", '[{"labels": {}}]', '{"a": 1}', '[{"targets": [1]}]'])
def test_a_file_that_is_something_else_is_left_alone(pool, text, capsys):
    pool.has("cm")
    pool.file.write_text(text)
    assert pool.refresh() == 1
    assert pool.file.read_text() == text
    assert "repair it" in capsys.readouterr().err


def test_says_so_when_htcondor_is_not_installed(tmp_path):
    argv = [sys.executable, PROMETHEUS / "pool_targets.py", tmp_path / "main.json"]
    done = subprocess.run(argv, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1 and "install HTCondor's tools" in done.stderr


@pytest.mark.parametrize("name", ["prometheus/prometheus.yml", "container/prometheus.yml"])
def test_promtool_accepts_the_configuration(name, tmp_path):
    (tmp_path / "prometheus.yml").symlink_to(ROOT / "deploy" / name)
    (tmp_path / "rules.yml").symlink_to(PROMETHEUS / "rules.yml")
    subprocess.run([need("promtool", "prometheus"), "check", "config", tmp_path / "prometheus.yml"], check=True)


@slow(Topic.SCRAPING)
def test_prometheus_follows_the_list(tmp_path, monkeypatch):
    pool = Pool(tmp_path, monkeypatch, pool_targets.main)
    config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    (job,) = config["scrape_configs"]
    assert job["scrape_interval"] == "30s"
    job.update(scrape_interval="1s", scrape_timeout="1s", file_sd_configs=[{"files": [f"{tmp_path}/*.json"]}])
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    argv = [need("prometheus", "prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]

    def targets():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{address}/api/v1/targets", timeout=30) as response:
                found = json.load(response)["data"]["activeTargets"]
        except OSError:
            return {}
        return {target["labels"].pop("instance").partition(":")[0]: target for target in found}

    def health():
        return {host: target["health"] for host, target in targets().items()}

    with Served(tmp_path / "exporter", RECORDINGS / "healthy/cm") as served:
        pool.has("127.0.0.1", desktops=["127.0.0.2"])  # nothing listens on the second
        pool.refresh("--port", served.ready().port)
        prometheus = subprocess.Popen([*argv, f"--web.listen-address={address}"], cwd=tmp_path)
        try:
            wait_for(lambda: health() == {"127.0.0.1": "up", "127.0.0.2": "down"})
            pool.is_down()
            pool.refresh("--port", served.port, after=DAY)
            pool.has("127.0.0.1")
            pool.refresh("--port", served.port, after=DAY)
            wait_for(lambda: pool_targets.MISSING_SINCE in targets()["127.0.0.2"]["discoveredLabels"])
            assert {host: target["labels"] for host, target in targets().items()} == {
                "127.0.0.1": {"job": "htcondor-log", "pool": "main"},
                "127.0.0.2": {"job": "htcondor-log", "pool": "main", "ephemeral": "true"},
            }
            pool.refresh("--port", served.port, after=HOUR)
            wait_for(lambda: health() == {"127.0.0.1": "up"})
        finally:
            prometheus.kill()
            prometheus.wait()
