"""Which series exist. `increase()` misses the first failure of a counter that did not start at 0."""

import pytest

from tests.oneshot.support import scan, write
from tests.support import RECORDINGS, Served

FROM_THE_LOG = ("socket_errors", "claim_failures", "claims", "collector_unreachable", "auth_failures", "stale_ads")
FROM_THE_LOG += ("negotiation_failures", "shared_port_failures", "host_errors", "daemon_restarts")


def test_an_idle_worker_has_at_most_160_series_and_its_counters_are_at_0(tmp_path):
    config = write(tmp_path, {"config.yaml": "collectors: [192.0.2.10, 192.0.2.11]\nprobe: off\n"}) / "config.yaml"
    with Served(tmp_path, RECORDINGS / "healthy" / "ep", "--config", config) as served:
        page = served.ready().page()
    assert len(page.samples) <= 160
    for name in ("socket_errors", "claim_failures", "claims", "daemon_restarts", "collector_unreachable"):
        assert page.total(name, daemon="startd") == 0  # though the log has claims from before the start
    assert page.total("collector_reachable", daemon="startd", role="pool") == 2


@pytest.mark.parametrize("recording", sorted(path.name for path in RECORDINGS.iterdir() if path.is_dir()))
def test_whatever_a_fault_raises_was_at_0_while_the_logs_were_empty(recording, tmp_path):
    folder = RECORDINGS / recording
    write(tmp_path, {str(log.relative_to(folder)): "" for log in folder.glob("*/*Log*")})
    empty, full = scan(tmp_path), scan(folder)
    for name in FROM_THE_LOG:
        assert not empty.total(name)
        at_0 = [labels for labels, _ in empty.select(name)]
        assert [labels for labels, value in full.select(name) if value and labels not in at_0] == []
