"""A dead collector must be found however a real Prometheus is set up, and an all-clear must need all that it knows."""

import json
import socket
import time
from contextlib import ExitStack, contextmanager

import pytest

from exporter.pool.httpconfig import HttpConfig
from exporter.pool.targets import find_targets
from tests.live.rig import NOISE, Log, banner, child_crashed, child_started
from tests.pool.support import Prometheus, diagnosis, exporters, says, server, target
from tests.support import free_port, run
from tests.tiers import Topic, slow

pytestmark = slow(Topic.SCRAPING)

JOB = "htcondor-log"
MANAGER = "zeus"  # It comes last by name and by address, so that no sample has it by luck.
WORKERS = [f"ep{n:02}" for n in range(45)]


def relabel(label, value, source="__name__", regex="(.+)"):
    return {"source_labels": [source], "regex": regex, "target_label": label, "replacement": value}


ADD_POOL = relabel("pool", "physics")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A manager whose collector has just died, and a worker that has not noticed. A proxy gives it many names."""
    work = tmp_path_factory.mktemp("site")
    for host, name, daemon in ((MANAGER, "CollectorLog", "collector"), ("worker", "StartLog", "startd")):
        master = Log(work / host / "MasterLog", time.time)
        master.say(*banner("master"), child_started(daemon, 101), ago=200)
        Log(work / host / name, time.time).say(*banner(daemon, 101), ago=200)
        master.say(*child_crashed(daemon, 101) if host == MANAGER else [NOISE], ago=100)
    with ExitStack() as stack:
        running = stack.enter_context(exporters(work, [work / MANAGER, work / "worker"]))
        pages = {name: served.page().text.encode() for name, served in running.items()}

        def proxy(connection, request):
            if not request:  # A Prometheus has been killed.
                return
            for log in (*work.glob("worker/*Log"), work / MANAGER / "MasterLog"):
                log.touch()  # The daemons that run do so too.
            _, host, route = request.split()[1].decode().split("/", 2)
            real = MANAGER if host == MANAGER else "worker"
            body = pages[real] if route == "metrics" else running[real].request(f"/{route}")[1]
            body = body.replace(b'"worker"', f'"{host}"'.encode())
            says(body, 200, "Content-Type: text/plain; version=0.0.4")(connection, request)

        url, _ = stack.enter_context(server(proxy))

        def of(host, **labels):
            return target(url, **{"__metrics_path__": f"/{host}/metrics", "instance": f"{host}:19618", **labels})

        yield of, running


@contextmanager
def scraping(work, jobs, targets, **options):
    with Prometheus(work / "prometheus", jobs, **options) as prometheus:
        prometheus.wait_until(f"count(count_over_time(up[1m]) > 1) == {targets}")
        yield prometheus


def job(targets, *relabellings, **more):
    return {"static_configs": targets, "metric_relabel_configs": relabellings, **more}


def asked(prometheus, *flags):
    return diagnosis("--prometheus", prometheus.url, *flags, check=False)


def dead_collectors(report):
    return [(each.get("pool"), each["hosts"][0]) for each in report["findings"] if each["cause"] == "collector_down"]


@pytest.mark.parametrize(
    "relabelling",
    [
        [],
        [relabel("instance", "$1", "instance", "(.+):.*")],
        [relabel("instance", "$1.example.net", "host")],
        [relabel("instance", "")],
        [relabel("job", "renamed")],
    ],
    ids=["pool", "no port", "host", "no instance", "job"],
)
def test_series_that_are_relabelled_still_lead_to_the_manager(site, tmp_path, relabelling):
    of, _ = site
    with scraping(tmp_path, {JOB: job([*map(of, [*WORKERS, MANAGER])], ADD_POOL, *relabelling)}, 46) as prometheus:
        report = asked(prometheus)
    assert dead_collectors(report) == [("physics", MANAGER)]
    assert (report["read"]["warnings"], len(report["read"]["hosts"]), report["read"]["not_asked"]["count"]) == (
        [],
        6,
        40,
    )


@pytest.mark.parametrize(
    ("relabelling", "pool"),
    [([ADD_POOL, relabel("instance", "$1", "host")], "physics"), ([{"action": "drop", "regex": ""}], None)],
    ids=["other names", "no series"],
)
def test_targets_that_match_no_series_are_all_asked(site, tmp_path, relabelling, pool):
    of, _ = site
    targets = [of(host, instance=f"node-{n:02}") for n, host in enumerate([*WORKERS, MANAGER])]
    with scraping(tmp_path, {JOB: job(targets, *relabelling)}, 46) as prometheus:
        report = asked(prometheus)
    assert dead_collectors(report) == [(pool, MANAGER)]
    (warning,) = report["read"]["warnings"]
    assert "46 targets" in warning and "metric_relabel_configs" in warning


def test_honoured_labels_that_hide_the_target_give_no_all_clear(site, tmp_path):
    _, running = site
    page = b'htcondor_log_daemon_up{job="far",instance="far:1",host="far",daemon="collector"} 0\n'

    def relay(connection, request):
        body = page if b"/metrics" in request else running["worker"].request("/api/v1/state")[1]
        says(body, 200, "Content-Type: text/plain; version=0.0.4")(connection, request)

    with server(relay) as (url, _), scraping(tmp_path, {JOB: job([target(url)], honor_labels=True)}, 1) as prometheus:
        (warning,) = asked(prometheus)["read"]["warnings"]
    assert "honor_labels" in warning


@pytest.mark.parametrize("labels", [{}, {"slot": "second"}], ids=["equal labels", "another label"])
def test_targets_that_share_an_instance_are_both_asked(site, tmp_path, labels):
    of, _ = site
    targets = [*map(of, WORKERS), of("yew", instance="zz"), of(MANAGER, instance="zz", **labels)]
    with scraping(tmp_path, {JOB: targets}, 46 + len(labels)) as prometheus:
        report = asked(prometheus)
    assert {"yew", MANAGER} <= set(report["read"]["hosts"]) and len(dead_collectors(report)) == 1


def test_a_target_that_another_scrape_config_gives_the_job_is_asked(site, tmp_path):
    of, _ = site
    with scraping(tmp_path, {JOB: [of("ep00")], "managers": [of(MANAGER, job=JOB)]}, 2) as prometheus:
        assert [host for _, host in dead_collectors(asked(prometheus))] == [MANAGER]


def test_trouble_on_a_host_that_only_writes_a_textfile_is_told(site, tmp_path):
    of, _ = site
    jobs = {JOB: [of("ep00")], "node": job([of(MANAGER), of("ep01")], relabel("job", JOB))}
    with scraping(tmp_path, jobs, 3) as prometheus:
        text = run("diagnose", "--prometheus", prometheus.url, check=False).stdout
    assert "Not asked: 2 hosts" in text and f"- {MANAGER}: " in text and "No findings." not in text


def test_a_dead_target_without_series_is_in_the_pool_that_the_others_get(site, tmp_path):
    of, _ = site
    with scraping(tmp_path, {JOB: job([of("ep00"), target(f"127.0.0.1:{free_port()}")], ADD_POOL)}, 2) as prometheus:
        assert [each["pool"] for each in asked(prometheus)["read"]["unanswered"]] == ["physics"]


def test_partial_data_gives_no_all_clear(site, tmp_path):
    of, _ = site
    store = [{"url": f"http://127.0.0.1:{free_port()}/read", "read_recent": True}]
    with scraping(tmp_path, {JOB: [of("ep00")]}, 1, remote_read=store) as prometheus:
        (warning,) = asked(prometheus)["read"]["warnings"]
        assert "No findings." not in run("diagnose", "--prometheus", prometheus.url, check=False).stdout
    assert "remote_read" in warning and "connection refused" in warning


def test_prometheuss_own_error_is_passed_on(site, tmp_path):
    of, _ = site
    with Prometheus(tmp_path / "prometheus", {JOB: [of("ep00")]}, flags=["--query.max-samples=1"]) as prometheus:
        prometheus.wait_until("htcondor_log_exporter_healthy")
        done = run("diagnose", "--prometheus", prometheus.url, check=False)
    assert done.returncode == 1 and "status 422" in done.stderr and "too many samples" in done.stderr


@pytest.mark.parametrize("status", [200, 503])
def test_an_error_is_short_and_printable(status):
    with server(says(json.dumps({"status": "error", "error": "no\x1b[2J\nstore" * 999}).encode(), status)) as (url, _):
        told = run("diagnose", "--prometheus", url, check=False).stderr
    assert "[2J store" in told and told.strip().isprintable() and len(told) < 500


@pytest.mark.parametrize(
    ("our_name", "flags", "is_kept"),
    [(None, [], True), (None, ["--web.external-url=http://far.invalid/"], True), ("laptop", [], False)],
    ids=["beside it", "beside it, with an external URL", "through a tunnel"],
)
def test_localhost_means_prometheuss_machine(site, tmp_path, monkeypatch, our_name, flags, is_kept):
    port, its_name = site[1][MANAGER].port, socket.gethostname()
    with scraping(tmp_path, {JOB: [target(f"localhost:{port}")]}, 1, flags=flags) as prometheus:
        monkeypatch.setattr(socket, "gethostname", lambda: our_name or its_name)
        (found,), _ = find_targets(prometheus.url, JOB, HttpConfig())
    assert (found.url, found.host) == (f"http://{'localhost' if is_kept else its_name.lower()}:{port}", MANAGER)


def test_localhost_on_another_machine_goes_by_the_name_that_we_were_given(site, tmp_path, monkeypatch):
    port, look_up = site[1][MANAGER].port, socket.getaddrinfo
    with scraping(tmp_path, {JOB: [target(f"localhost:{port}")]}, 1) as prometheus:
        monkeypatch.setattr(socket, "gethostname", lambda: "laptop")
        monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up("127.0.0.1", *rest))
        (found,), _ = find_targets(prometheus.url.replace("127.0.0.1", "monitor.invalid"), JOB, HttpConfig())
    assert found.url == f"http://monitor.invalid:{port}"


def test_one_pool_is_asked_alone_even_if_only_its_series_name_it(site, tmp_path):
    of, _ = site
    pools = job([of("ep00"), of(MANAGER)], ADD_POOL, relabel("pool", "biology", "instance", "ep.*"))
    with scraping(tmp_path, {JOB: pools}, 2) as prometheus:
        physics, biology = (asked(prometheus, "--pool", name) for name in ("physics", "biology"))
        done = run("diagnose", "--prometheus", prometheus.url, "--pool", "maths", check=False)
    assert (physics["read"]["hosts"], dead_collectors(physics)) == ([MANAGER], [("physics", MANAGER)])
    assert (biology["read"]["hosts"], dead_collectors(biology), biology["read"]["warnings"]) == (["ep00"], [], [])
    assert (done.returncode, done.stdout) == (1, "") and "'maths'; its pools are biology, physics" in done.stderr


def test_an_exporter_whose_series_are_in_two_pools_gives_no_all_clear(site, tmp_path):
    of, _ = site
    pools = job([of("ep00")], ADD_POOL, relabel("pool", "biology", "daemon", "startd"))
    with scraping(tmp_path, {JOB: pools}, 1) as prometheus:
        (warning,) = asked(prometheus)["read"]["warnings"]
    assert "pools may be mixed up" in warning
