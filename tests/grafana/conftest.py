"""One real Prometheus, with backfilled recordings in its past and a real `serve` in its present."""

import json
import shutil
import socket
import subprocess
import time
from datetime import datetime
from typing import NamedTuple

import pytest
import yaml

from bench.servers import Prometheus
from tests.grafana.boards import Period
from tests.support import PATIENCE, RECORDINGS, ROOT, RUNS, STOPPAGES, TROUBLES, Served, need, run, wait_for

# Each is a pool of its name, but for the first, which has no `pool` label.
POOLS = (
    *("stock-collector-off", "stock-manager-down", "stock-manager-firewalled", "stock-worker-cut-off"),
    *("stock-second-collector-dead", "stock-flock-target-down", "healthy", "claims-firewalled", "not-authorized"),
    *("stock-manager-upgrade", "disk-full", "stale-ads", "startd-crash-loop"),
)
# These last a few minutes, and are moved so that they end in the outages of the others.
SHORT = {
    "files-missing-23": TROUBLES,
    "shadows-killed-25": TROUBLES,
    "bad-rank-25": TROUBLES,
    "schedd-frozen-25": TROUBLES,
    "slot-user-unknown-25": TROUBLES,
    "wrapper-not-executable-25": TROUBLES,
    "holds": RUNS,
    "illegal-instruction": RUNS,
    "schedd-limit-zero": STOPPAGES,
}
SHORT_AFTER = 420
OVER_THE_LIMIT = "shadows-killed-25"
SETTINGS = "resolve_collectors: false\nprobe: on\n"
STEP = 60


class Monitoring(NamedTuple):
    prometheus: Prometheus
    timelines: dict  # the times of each recording's actions, as they lie in Prometheus
    past: Period
    present: Period


def backfill(work, start):
    """Every recording is moved to a fixed time from `start`, so that the test holds on any date."""
    timelines, families = {}, {}
    for name in (*POOLS, *SHORT):
        folder = SHORT.get(name, RECORDINGS) / name
        actions = json.loads((folder / "timeline.json").read_text())
        times = [int(datetime.fromisoformat(action["time"]).timestamp()) for action in actions]
        shift = start - times[0] // STEP * STEP + SHORT_AFTER * (name in SHORT)
        timelines[name] = [each + shift for each in times]
        second = ["--collector", "ap.example.org:9620"] * (name == "stock-second-collector-dead")
        label = ["--label", f"pool={name}"] * (name != POOLS[0])
        step = ["--step", 10] * (name in SHORT)
        config = work / f"{name}.yaml"
        config.write_text(SETTINGS + "limits: {pending_processes: 1}\n" * (name == OVER_THE_LIMIT))
        flags = ["--config", config, "--collector", "cm.example.org", *second, *label, *step]
        for line in run("backfill", *flags, folder).stdout.splitlines():
            if not line.startswith("#"):
                metric, (series, value, stamp) = line.partition("{")[0], line.rsplit(" ", 2)
                value = float(value) and float(value) + shift * metric.endswith(("_timestamp_seconds", "_time_seconds"))
                families.setdefault(metric, []).append(f"{series} {value} {int(stamp) + shift}\n")
    (work / "history").write_text("".join(line for lines in families.values() for line in lines) + "# EOF\n")
    load = [need("promtool", "prometheus"), "tsdb", "create-blocks-from", "openmetrics"]
    subprocess.run([*load, work / "history", work / "data"], check=True, capture_output=True)
    return timelines


def rules_that_page_at_once(work):
    """The shipped page, with its name and labels. What makes it fire is tested with the rules."""
    groups = yaml.safe_load((ROOT / "deploy/prometheus/rules.yml").read_text())["groups"]
    (page,) = [rule for group in groups for rule in group["rules"] if rule.get("alert") == "HTCondorCollectorDown"]
    rule = {
        "alert": page["alert"],
        "labels": page["labels"],
        "expr": "group by (pool, installation) (htcondor_log_daemon_up)",
    }
    (work / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "page", "rules": [rule]}]}))
    return work / "rules.yml"


def complete_scrape(prometheus):
    """The time of a scrape by which everything had been seen. On a busy machine, a later one may time out."""
    needed = (
        'ALERTS{alertstate="firing"}',
        "rate(htcondor_log_exporter_read_bytes_total[2m])",
        "htcondor_log_collector_probe_success",
        "count(up) == 3",
    )
    time.sleep(0.2)
    for scrape in prometheus.query("timestamp(htcondor_log_exporter_ready)"):
        at = float(scrape["value"][1])
        if all(prometheus.api("query", query=query, time=at)["result"] for query in needed):
            return at
    return None


@pytest.fixture(scope="session")
def monitoring(tmp_path_factory):
    program, work = need("prometheus", "prometheus"), tmp_path_factory.mktemp("dashboards")
    (work / "exporter.yaml").write_text(SETTINGS)
    start = int(time.time()) // 7200 * 7200 - 86400
    timelines = backfill(work, start)
    past = Period(start, max(times[-1] for times in timelines.values()))
    with socket.socket() as refusing:  # bound, so that it is ours, but not listening
        refusing.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{refusing.getsockname()[1]}"
        flags = ["--config", work / "exporter.yaml", "--collector", dead]
        with Served(
            work, *flags, shutil.copytree(RECORDINGS / "healthy", work / "logs", copy_function=shutil.copyfile)
        ) as served:
            targets = [{"targets": [f"127.0.0.1:{served.ready().port}", dead], "labels": {"pool": "live"}}]
            config = {
                "global": {"scrape_interval": "3s", "evaluation_interval": "1s"},
                "rule_files": [str(rules_that_page_at_once(work))],
                "scrape_configs": [
                    {"job_name": "htcondor-log", "static_configs": targets},
                    {"job_name": "unrelated", "static_configs": [{"targets": [dead]}]},
                ],
            }
            with Prometheus(program, work, config) as prometheus:
                prometheus.wait_ready()
                end = wait_for(lambda: complete_scrape(prometheus), 4 * PATIENCE)
                yield Monitoring(prometheus, timelines, past, Period(end - 60, end, 10))
