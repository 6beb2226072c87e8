"""The page is the contract. After a change that is meant, rewrite it: UPDATE_GOLDEN=1 pytest tests/metrics"""

import os
import re
import subprocess
from pathlib import Path

from tests.support import need

GOLDEN = Path(__file__).with_name("golden.prom")
_VOLATILE = r"daemon_heartbeat_timestamp_seconds|exporter_(?:checkpoint_age_seconds|folders_polled|read_bytes_total)"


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
    names += ("negotiation_failures", "shared_port_failures", "stale_ads", "host_errors")
    assert {name: full_page.total(name) for name in names} == dict.fromkeys(names, 1) | {"claims": 2}


def test_promtool_accepts_the_served_and_the_golden_page(full_page):
    for page in (full_page.text.encode(), GOLDEN.read_bytes()):
        done = subprocess.run([need("promtool", "prometheus"), "check", "metrics"], input=page, capture_output=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, b"")
