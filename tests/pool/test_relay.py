"""`diagnose` given the address of a pool's page, and what that page and the exporters hand out."""

import json
import shutil
from contextlib import ExitStack

import pytest

from exporter.pool.client import Answer
from exporter.pool.relay import read_pools, write_pools
from exporter.report import html
from exporter.report.report import NotAsked, Report, Unanswered
from tests.diagnose.pools import CUT_OFF_WORKER, STOPPED_MANAGER, pool
from tests.diagnose.support import report
from tests.pool.support import Prometheus, diagnosis, exporters, says, server, target
from tests.pool.test_state import sent, told
from tests.support import ROOT, TROUBLES, Served, run
from tests.tiers import Topic, slow


@pytest.mark.parametrize("behind", [0, 7200])
def test_the_report_is_that_of_the_page_whatever_its_clock_shows(behind, tmp_path):
    made = pool(
        tmp_path,
        {"cm": STOPPED_MANAGER, "ep": CUT_OFF_WORKER},
        warnings=["Prometheus is slow."],
        unanswered=[Unanswered("ap", "http://ap:1", "timed out")],
        not_asked=[NotAsked("far", "a daemon has failed")],
    )
    now = made.now + behind
    answer = Answer(write_pools(made, "", lambda: made.now, with_lines=True), now, now)
    (seen,), _ = read_pools(answer, "http://page:1", 0, made.zone)
    again = Report(**vars(seen))
    assert told(again.findings, behind) == told(made.findings) != []
    assert (again.warnings, again.unanswered, again.not_asked) == (made.warnings, made.unanswered, made.not_asked)


def test_owners_and_the_texts_of_holds_go_only_where_lines_may(tmp_path):
    logs = shutil.copytree(ROOT / "tests" / "runs" / "holds", tmp_path / "logs")
    for file in logs.glob("*/*Log*"):
        file.write_text(file.read_text().replace("alice", "zenobia"))
    assert "zenobia" in (logs / "ap" / "SchedLog").read_text()
    made = report(logs)

    def handed_out(leave):
        pages = [html.render(made, html.View(leave), age) for age in (0, None)]
        states = [sent(made, host, with_lines=leave) for host in made.hosts]
        return pages + [each.decode() for each in (b"".join(states), write_pools(made, "", float, with_lines=leave))]

    assert all("asks for more than any worker has" in each for each in handed_out(True))
    for each in handed_out(False):
        assert not [words for words in ("zenobia", "asks for more", "in.dat") if words in each]


@pytest.mark.parametrize(
    ("answer", "words"), [(says(b'{"format":9}'), "its format is 9"), (says(b"", 429), "status 429")]
)
def test_a_page_that_gives_no_report_is_named_and_is_no_all_clear(answer, words):
    with server(answer) as (url, _):
        done = run("diagnose", url, check=False)
    assert done.returncode == 1 and words in " ".join(done.stdout.split()) and "No findings." not in done.stdout


@slow(Topic.SCRAPING)
def test_diagnose_takes_the_address_of_a_pools_page(tmp_path):
    logs = shutil.copytree(TROUBLES / "manager-password-replaced-25", tmp_path / "logs", copy_function=shutil.copy)
    with ExitStack() as stack:
        running = stack.enter_context(exporters(tmp_path, [logs / "cm", logs / "ep"]))
        targets = [target(running["cm"].url, pool="a"), target(running["ep"].url, pool="b")]
        prometheus = stack.enter_context(Prometheus(tmp_path / "prometheus", {"htcondor-log": targets}))
        # This one has logs of its own too.
        page = stack.enter_context(
            Served(tmp_path / "page", logs / "ap", "--host", "ap", "--prometheus", prometheus.url)
        )
        prometheus.wait_until('count(htcondor_log_daemon_up{daemon="master"}) == 2')
        url = page.ready().url

        def hosts(*arguments):
            return diagnosis(*arguments)["read"]["hosts"]

        assert hosts(url) == ["cm", "ep"] and hosts(f"{url}/metrics") == ["ap"]
        assert hosts(f"{url}/?pool=a#findings") == ["cm"] and hosts(f"{url}/?pool=a", "--pool", "b") == ["ep"]
        assert "has no pool 'c'; its pools are a and b" in run("diagnose", url, "--pool", "c", check=False).stderr
        assert "is no pool's status page" in run("diagnose", running["cm"].url, "--pool", "a", check=False).stderr
        assert json.loads(page.request("/api/v1/pool?pool=b")[1])["parts"][0]["withholding"] == ["ep"]
