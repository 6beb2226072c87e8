"""The page is the contract. After a change that is meant, rewrite it: UPDATE_GOLDEN=1 pytest tests/metrics"""

import os
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from tests.support import need

GOLDEN = Path(__file__).with_name("golden.prom")
_VOLATILE = r"daemon_heartbeat_timestamp_seconds|exporter_(?:checkpoint_age_seconds|folders_polled|read_bytes_total)"
_VOLATILE += r"|negotiator_idle_seconds\S*no_cycle"


def steady(text):
    """Without what depends on the machine, the clock or the release."""
    text = re.sub(r"(?m)^(?:# \w+ )?process_.*\n", "", text)
    text = re.sub(rf"(?m)^(htcondor_log_(?:{_VOLATILE})\S*) .*", r"\1 0.0", text)
    return re.sub(r'(build_info\{scanner=)"\w+",version="[^"]+"', r'\1"any",version="any"', text)


def test_the_served_page_is_the_golden_one(full_page):
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text(steady(full_page.text), newline="\n")
    assert steady(full_page.text).splitlines() == GOLDEN.read_text().splitlines()


def test_every_counter_of_the_golden_page_has_counted(full_page):
    names = ("socket_errors", "claim_failures", "claims", "daemon_restarts", "collector_unreachable", "auth_failures")
    names += ("negotiation_failures", "shared_port_failures", "stale_ads", "other_errors")
    expected = dict.fromkeys(names, 1) | {"claims": 2, "host_errors": 3, "job_runs": 5, "job_failures": 6}
    expected["socket_errors"] = 2  # The failed bind is one too.
    expected["auth_failures"] = 2  # The collector denies a master, and the startd is denied.
    assert {name: full_page.total(name) for name in expected} == expected


def test_the_golden_page_has_each_way_for_a_job_to_fail_and_the_states(full_page):
    def raised(name, label):
        return {(labels["daemon"], labels[label]) for labels, value in full_page.select(name) if value}

    on_starter = {("starter", reason) for reason in ("start", "input", "output", "quick_exit")}
    assert raised("job_failures", "reason") == on_starter | {("schedd", "held"), ("schedd", "shadow")}
    assert raised("host_errors", "reason") == {("startd", "disk"), ("schedd", "storage"), ("schedd", "ports")}
    assert [labels["daemon"] for labels, value in full_page.select("daemon_misconfigured") if value] == ["startd"]
    assert full_page.total("negotiation_cycle_duration_seconds") == 3
    ended = datetime(2024, 6, 3, 9, 31, 8, tzinfo=UTC)
    assert full_page.total("negotiation_cycle_timestamp_seconds") == ended.timestamp()


def test_promtool_accepts_the_served_and_the_golden_page(full_page):
    for page in (full_page.text.encode(), GOLDEN.read_bytes()):
        done = subprocess.run([need("promtool", "prometheus"), "check", "metrics"], input=page, capture_output=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, b"")
