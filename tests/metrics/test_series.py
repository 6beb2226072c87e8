"""Which series exist. `increase()` misses the first failure of a counter that did not start at 0."""

import shutil

import pytest

from tests.oneshot.support import call, scan, write
from tests.support import RECORDINGS, TROUBLES, Page, Served
from tests.tiers import sampled

FROM_THE_LOG = ("socket_errors", "claim_failures", "claims", "collector_unreachable", "auth_failures", "stale_ads")
FROM_THE_LOG += ("negotiation_failures", "shared_port_failures", "host_errors", "daemon_restarts")
FROM_THE_LOG += ("job_runs", "job_failures", "other_errors")
FAULTS = [path for folder in (RECORDINGS, TROUBLES) for path in sorted(folder.iterdir()) if path.is_dir()]


@pytest.mark.parametrize("left_out", [(), ("StarterLog*",)], ids=["after its first job", "before its first job"])
def test_an_idle_worker_has_at_most_175_series_and_its_counters_are_at_0(tmp_path, left_out):
    logs = shutil.copytree(RECORDINGS / "healthy" / "ep", tmp_path / "log", ignore=shutil.ignore_patterns(*left_out))
    config = write(tmp_path, {"config.yaml": "collectors: [192.0.2.10]\nprobe: off\n"}) / "config.yaml"
    with Served(tmp_path, logs, "--config", config) as served:
        page = served.ready().page()
    assert len(page.samples) <= 175
    assert {labels["daemon"] for labels, _ in page.select("daemon_up")} == {"master", "startd", "shared_port"}
    assert page.total("exporter_ready") == 1
    for name in ("socket_errors", "claim_failures", "claims", "daemon_restarts", "collector_unreachable"):
        assert page.total(name, daemon="startd") == 0  # though the log has claims from before the start
    assert page.total("job_runs", daemon="starter") == 0
    assert page.total("collector_reachable", daemon="startd", role="pool") == 1


@pytest.mark.parametrize(
    ("parent", "own", "daemon", "counters"),
    [
        ("StartLog", "StarterLog.slot1", "starter", {"job_runs", "job_failures"}),
        ("SchedLog", "ShadowLog", "shadow", {"claims", "claim_failures", "peer_failures", "limit_overflows"}),
    ],
)
def test_a_jobs_daemon_has_its_series_at_0_before_its_first_log(tmp_path, parent, own, daemon, counters):
    def its_series(*logs):
        page = scan(write(tmp_path, dict.fromkeys(logs, "")))
        return [sample for sample in page.samples if sample[1].get("daemon") == daemon]

    assert its_series("MasterLog") == []
    before = its_series(parent)
    assert {name for name, _, _ in before} >= {*counters, "socket_errors", "host_errors", "other_errors"}
    assert {value for _, _, value in before} == {0}
    assert before == its_series(own)


def test_a_limit_that_is_reached_raises_a_series_that_was_at_0(tmp_path):
    config = write(tmp_path, {"config.yaml": "timezone: UTC\nlimits: {pending_processes: 1}\n"}) / "config.yaml"
    logs, series = TROUBLES / "shadows-killed-25" / "ap", {"daemon": "shadow", "limit": "pending_processes"}
    assert scan(logs).total("limit_overflows", **series) == 0
    assert Page(call("scan", logs, "--config", config).out).total("limit_overflows", **series) > 0


@pytest.mark.parametrize("folder", sampled(FAULTS, every=7), ids=lambda path: path.name)
def test_whatever_a_fault_raises_was_at_0_while_the_logs_were_empty(folder, tmp_path):
    write(tmp_path, {str(log.relative_to(folder)): "" for log in folder.glob("*/*Log*")})
    empty, full = scan(tmp_path), Page(call("scan", folder).out)  # Some recordings lack a daemon's log.
    for name in FROM_THE_LOG:
        assert not empty.total(name)
        at_0 = [labels for labels, _ in empty.select(name)]
        assert [labels for labels, value in full.select(name) if value and labels not in at_0] == []
