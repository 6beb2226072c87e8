"""The closing line of `make test`, from real runs of pytest over a few small tests."""

import os
import re
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.tiers import PROGRAMS

SUITE = """
import pytest
from tests.support import need
from tests.tiers import Topic, sampled, slow

def test_rules():
    need("promtool", "prometheus")

@slow(Topic.DASHBOARDS)
def test_queries():
    need("prometheus", "prometheus")

@pytest.mark.parametrize("case", sampled(range(5), every=3))
def test_sweep(case):
    pass
"""
RULES, QUERIES = "whether Prometheus accepts the alert rules and the metrics", "the dashboards' queries"
SWEEPS = "the long runs over recorded and random logs"


@pytest.fixture
def run(tmp_path):
    """Gives the exit status, pytest's counts and the last line. The programs on PATH are empty files."""

    def run(*flags, without=(), more="", **environment):
        (tmp_path / "test_small.py").write_text(SUITE + more)
        for program in PROGRAMS.keys() - without:
            (tmp_path / (program + ".exe" * (sys.platform == "win32"))).touch(0o755)
        environment |= {"PATH": str(tmp_path), "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        inherited = {name: value for name, value in os.environ.items() if not re.match("CI$|PYTEST_", name)}
        argv = [sys.executable, "-m", "pytest", "-q", "-p", "xdist.plugin", "-p", "tests.tiers", *flags]
        done = subprocess.run(argv, cwd=tmp_path, env=inherited | environment, capture_output=True, text=True)
        *_, counts, last = done.stdout.splitlines()
        return done.returncode, counts.partition(" in ")[0], last

    return run


def test_with_every_program_it_names_only_what_is_slow(run):
    line = f"Not tested: {QUERIES}; {SWEEPS}. To test the rest: make test-all"
    assert run("--tier=quick") == (0, "3 passed, 4 deselected", line)


def test_in_parallel_and_without_programs_it_says_what_to_install_for_both_tiers(run):
    command = "sudo apt-get install prometheus chromium && .ci/tools && make test-all"
    line = f"Not tested: {RULES}; {QUERIES}; {SWEEPS}. To test the rest on Debian: {command}"
    without = {"promtool", "prometheus", "chromium", "helm"}
    assert run("--tier=quick", "--numprocesses=2", without=without) == (0, "2 passed, 1 skipped", line)


def test_a_slow_test_that_lacks_its_program_is_named_by_its_own_topic(run):
    line = f"Not tested: {QUERIES}. To test the rest on Debian: sudo apt-get install prometheus && make test-all"
    assert run("--tier=all", without={"prometheus"}) == (0, "6 passed, 1 skipped", line)


def test_it_says_so_when_all_ran(run):
    assert run("--tier=all") == (0, "7 passed", "No test was left out. `make e2e` adds real HTCondor pools.")


def test_a_skip_that_no_program_mends_is_counted(run):
    more = "def test_ipv6():\n    pytest.skip('no IPv6')\n"
    assert run("--tier=all", more=more) == (
        0,
        "7 passed, 1 skipped",
        "1 of the tests cannot run here; ARGS=-rs says why.",
    )


def test_the_slow_tier_alone_is_the_rest_and_claims_nothing(run):
    assert run("--tier=all", "-m", "slow")[2].startswith("4 passed, 3 deselected in ")


def test_in_ci_a_missing_program_fails(run):
    assert run("--tier=quick", without={"promtool"}, CI="true")[:2] == (1, "1 failed, 2 passed, 4 deselected")


def test_ci_installs_each_program_that_the_line_may_ask_for():
    installed = {script: re.findall(r"[\w-]+", (ROOT / ".ci" / script).read_text()) for script in ("run", "tools")}
    for program, (package, _) in PROGRAMS.items():
        assert package in installed["run"] if package else program in installed["tools"], program
