"""A pool that is found through a real Prometheus."""

import re
import time
from contextlib import ExitStack

import pytest

from tests.live.rig import FAILED_UPDATE, NOISE, Log, banner
from tests.pool.support import Prometheus, diagnosis, exporters, says, server, target, unplugged
from tests.support import Served, free_port, run, wait_for
from tests.tiers import Topic, slow

pytestmark = slow(Topic.SCRAPING)

PAGE = b'htcondor_log_daemon_up{host="%b",installation="condor",daemon="%b"} 1\n'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The manager of `physics` is unplugged, and `biology` is well."""
    work = tmp_path_factory.mktemp("site")
    for host, name in {"ap": "SchedLog", "ep": "StartLog", "lab": "StartLog"}.items():
        for each in (name, "MasterLog"):
            log = Log(work / host / each, time.time)
            log.say(*banner("master") if each == "MasterLog" else [NOISE], ago=400)
            log.say(*[NOISE] if host == "lab" else FAILED_UPDATE)
    with ExitStack() as stack:
        running = stack.enter_context(exporters(work, [work / name for name in ("ap", "ep", "lab")]))
        other_job, heard = stack.enter_context(server(says(PAGE % (b"x", b"collector"))))
        ours = [target(running[name].url, pool="physics") for name in ("ap", "ep")]
        ours += [target(running["lab"].url, pool="biology")]
        ours += [target(stack.enter_context(unplugged()), pool="physics", instance="head.example.net:19618")]
        prometheus = stack.enter_context(Prometheus(work / "prometheus", {"condor": ours, "node": [target(other_job)]}))
        prometheus.wait_until('count(htcondor_log_daemon_up{daemon="master"}) == 3 and count(up) == 5')
        yield prometheus, heard, work


def test_each_pool_has_its_own_diagnosis_and_only_the_jobs_targets_are_asked(site):
    prometheus, heard, _ = site
    report = diagnosis("--prometheus", prometheus.url, "--prometheus.job", "condor")
    (finding,) = report["findings"]
    assert (finding["cause"], finding["pool"], finding["ongoing"]) == ("collector_down", "physics", True)
    assert finding["hosts"] == ["head.example.net", "ap", "ep"]
    assert "exporter" in finding["summary"]
    assert [each["host"] for each in report["read"]["unanswered"]] == ["head.example.net"]
    assert report["read"]["hosts"] == ["lab", "ap", "ep"]
    assert not [each for each in heard if not each.startswith(b"GET /metrics")]


def test_serve_needs_no_logs_and_its_page_covers_the_pool(site, tmp_path):
    prometheus, _, _ = site
    (tmp_path / "config.yaml").write_text(f"prometheus: {prometheus.url}\nalerts: {{job: condor}}")
    with Served(tmp_path, "--config", tmp_path / "config.yaml") as served:
        served.ready()

        def headline(query):
            return re.search(r"(?s)<h1.*?</h1>", served.request(f"/{query}")[1].decode())[0]

        assert "No answer from the collector" in wait_for(
            lambda: "No host can be seen" not in headline("") and headline("")
        )
        assert "No answer from the collector" not in headline("?pool=biology")
        assert served.page().total("exporter_files_followed") == 0
        assert served.request("/api/v1/state")[0] == 404
        assert "WARNING" not in served.log and not (tmp_path / "state").exists()
    assert "the job condor" in run("check", "--config", tmp_path / "config.yaml").stdout


def test_a_wrong_job_or_no_prometheus_is_an_error_and_never_an_all_clear(site, tmp_path):
    prometheus, _, _ = site
    with server(says(b"<html>Grafana</html>")) as (something_else, _):
        for url, words in {
            prometheus.url: "no target of the job 'htcondor-log'",
            something_else: "does not answer as Prometheus does",
            f"http://127.0.0.1:{free_port()}": "refused the connection",
        }.items():
            done = run("diagnose", "--prometheus", url, check=False)
            assert (done.returncode, done.stdout) == (1, "") and words in done.stderr
    with Served(tmp_path, "--prometheus", prometheus.url) as served:
        page = served.ready().request("/")[1].decode()
    assert "no target of the job" in page and 'h1 class="good"' not in page
