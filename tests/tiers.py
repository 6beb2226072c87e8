"""The two tiers of tests, and the closing line that says what a run left untested.

`make test` leaves out the tests marked `slow`, so that it takes about two minutes. `make test-all` runs them too.
"""

import os
import re
import shutil
from enum import Enum
from pathlib import Path

import pytest

TESTS = Path(__file__).parent


class Topic(Enum):
    """What goes untested, in an admin's words. The closing line keeps this order."""

    RULES = "whether Prometheus accepts the alert rules and the metrics"
    OUTAGES = "when each alert fires in an outage"
    PAGING = "paging by Alertmanager"
    SCRAPING = "scraping by Prometheus"
    DASHBOARDS = "the dashboards' queries"
    BROWSER = "the status page in a browser"
    TLS = "TLS"
    DEPLOYMENT = "some deployment files"
    SHELLS = "completion in some shells"
    MAN_PAGE = "the man page"
    BENCHMARK = "the benchmark"
    LONG_RUNS = "the long runs over recorded and random logs"


# Each outside program, with its Debian package and what it tests. Those without a package come from .ci/tools.
PROGRAMS = {
    "promtool": ("prometheus", Topic.RULES),
    "prometheus": ("prometheus", Topic.SCRAPING),
    "amtool": ("prometheus-alertmanager", Topic.PAGING),
    "prometheus-alertmanager": ("prometheus-alertmanager", Topic.PAGING),
    "prometheus-node-exporter": ("prometheus-node-exporter", Topic.SCRAPING),
    "chromium": ("chromium", Topic.BROWSER),
    "openssl": ("openssl", Topic.TLS),
    "systemd-analyze": ("systemd", Topic.DEPLOYMENT),
    "shellcheck": ("shellcheck", Topic.DEPLOYMENT),
    "zsh": ("zsh", Topic.SHELLS),
    "fish": ("fish", Topic.SHELLS),
    "mandoc": ("mandoc", Topic.MAN_PAGE),
    "helm": (None, Topic.DEPLOYMENT),
    "docker-compose": (None, Topic.DEPLOYMENT),
    "pwsh": (None, Topic.DEPLOYMENT),
    "python-with-operator-schemas": (None, Topic.DEPLOYMENT),
}
_LEFT_OUT = pytest.StashKey[set[str]]()


def slow(topic):
    """The mark of a test that only `make test-all` runs."""
    return pytest.mark.slow(topic.name)


def sampled(cases, every):
    """The parameters of a long sweep, of which `make test` runs only each `every`th."""
    return [pytest.param(case, marks=slow(Topic.LONG_RUNS) if n % every else ()) for n, case in enumerate(cases)]


def closing_line(topics, missing, unable):
    """`missing` are the programs to install. `unable` counts the tests that skipped for another reason."""
    sentences = []
    if topics:
        packages = dict.fromkeys(PROGRAMS[program][0] for program in missing)
        commands = [f"sudo apt-get install {' '.join(filter(None, packages))}"] * any(packages)
        commands += [".ci/tools"] * (None in packages) + ["make test-all"]
        sentences.append(f"Not tested: {'; '.join(topic.value for topic in Topic if topic in topics)}.")
    if unable:
        sentences.append(f"{unable} of the tests cannot run here; ARGS=-rs says why.")
    if topics:
        sentences.append(f"To test the rest{' on Debian' * any(packages)}: {' && '.join(commands)}")
    return " ".join(sentences) or "No test was left out. `make e2e` adds real HTCondor pools."


def pytest_addoption(parser):
    parser.addoption("--tier", choices=("quick", "all"), help="run this tier, and end by saying what was not tested")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow(topic): `make test` leaves it out, and says so")
    config.stash[_LEFT_OUT] = set()


@pytest.hookimpl(tryfirst=True)  # `-m slow` must see the benchmark's marks.
def pytest_collection_modifyitems(config, items):
    quick, left_out = [], []
    for item in items:
        if item.path.parent == TESTS / "bench":
            item.add_marker(slow(Topic.BENCHMARK))
        if mark := item.get_closest_marker("slow"):
            item.user_properties.append(("topic", mark.args[0]))
        (left_out if mark else quick).append(item)
    if config.getoption("tier") == "quick":
        items[:] = quick
        config.hook.pytest_deselected(items=left_out)
        config.stash[_LEFT_OUT].update(dict(item.user_properties)["topic"] for item in left_out)
    if hasattr(config, "workeroutput"):  # Under xdist only the workers collect, and only the controller prints.
        config.workeroutput["left_out"] = config.stash[_LEFT_OUT]


def pytest_testnodedown(node):
    node.config.stash[_LEFT_OUT].update(getattr(node, "workeroutput", {}).get("left_out", ()))


@pytest.hookimpl(wrapper=True, tryfirst=True)  # This prints after pytest's own last line.
def pytest_sessionfinish(session, exitstatus):
    result, config = (yield), session.config
    has_run = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    # Whoever chooses the tests knows what is left out, and the line would not.
    is_chosen = config.option.keyword or config.option.markexpr or config.option.file_or_dir
    if config.getoption("tier") and has_run and not is_chosen and not hasattr(config, "workeroutput"):
        terminal = config.pluginmanager.get_plugin("terminalreporter")
        skipped = [_topic_of(report) for report in terminal.stats.get("skipped", ())]
        topics = {*(Topic[name] for name in config.stash[_LEFT_OUT]), *filter(None, skipped)}
        missing = _missing_programs(config.rootpath)
        terminal.write_line(closing_line(topics, missing, skipped.count(None)), yellow=bool(topics))
    return result


def _topic_of(skipped):
    """None if no program that can be installed would make the test run. The reason is that of `support.need`."""
    said = re.match(r"Skipped: (\S+) is missing", skipped.longrepr[2])
    if not said or said[1] not in PROGRAMS:
        return None
    own = dict(skipped.user_properties).get("topic")
    return Topic[own] if own else PROGRAMS[said[1]][1]


def _missing_programs(root):
    path = os.pathsep.join([os.environ["PATH"], str(root / ".tools" / "bin")])
    return [program for program in PROGRAMS if not shutil.which(program, path=path)]
