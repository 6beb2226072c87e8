"""The recordings of runs and of stoppages, against their expect.json."""

import json
import re
import shutil

import pytest

from tests.diagnose.support import assert_counts, report
from tests.support import RUNS, STOPPAGES

FOLDERS = {
    path.parent.name: path.parent for parent in (RUNS, STOPPAGES) for path in sorted(parent.glob("*/expect.json"))
}


def expected(name):
    return json.loads((FOLDERS[name] / "expect.json").read_text())


def blamed_workers(findings):
    return sorted(
        name.partition(".")[0] for each in findings if each["cause"] == "black_hole" for name in each["workers"]
    )


@pytest.mark.parametrize("name", FOLDERS)
def test_counts_cause_and_blame(name):
    wanted, findings = expected(name), report(FOLDERS[name]).as_json()["findings"]
    assert_counts(FOLDERS[name], wanted["counts"])
    causes = [each["cause"] for each in findings]
    assert set(causes).isdisjoint(wanted.get("never", ()))
    assert "causes" not in wanted or (causes[0] in wanted["causes"] if wanted["causes"] else causes == [])
    assert "blames" not in wanted or findings[0]["hosts"][0] == wanted["blames"]
    assert "workers" not in wanted or blamed_workers(findings) == wanted["workers"]
    assert not (wanted.get("over") and any(each["ongoing"] for each in findings))
    said = " ".join(text for each in findings for text in (each["summary"], *each["next_steps"]))
    assert re.search(wanted.get("says", ""), said)


@pytest.mark.parametrize("name", [name for name in FOLDERS if "workers" in expected(name)])
def test_the_access_point_alone_blames_the_same_workers(name, tmp_path):
    shutil.copytree(FOLDERS[name] / "ap", tmp_path / "ap")
    assert blamed_workers(report(tmp_path).as_json()["findings"]) == expected(name)["workers"]
