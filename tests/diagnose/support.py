"""Write a small pool's logs, and diagnose them in this process."""

import math
from datetime import UTC, datetime, timedelta

from exporter.config.loader import load_settings
from exporter.metrics.catalog import OF_HOSTS
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Series
from exporter.scan.diagnosis import diagnose
from exporter.scan.logs import StoredLogs
from tests.support import Page

START = datetime(2025, 3, 10, 12, tzinfo=UTC)
CM = "<192.0.2.10:9618?alias=cm.example.org&sock=collector>"
EP = "<192.0.2.30:9618?alias=ep.example.org&sock=startd_9_1a2b>"
AP = "<192.0.2.20:9618?alias=ap.example.org&sock=schedd_9_1a2b>"
REFUSED = "failed: Connection refused (connect errno = 111)."
SECRET = "0123456789abcdef5ecre7"
HOSTILE = "\x1b[2J\x1b]0;title\x07\u202e\x9b<script>document.title='ran'</script> [bold]`x`"


def at(second, *messages):
    return [(second, message) for message in messages]


def every(step, start, end, *messages):
    return [line for second in range(start, end, step) for line in at(second, *messages)]


def failed_update(name="cm.example.org", address="<192.0.2.10:9618>"):
    return (
        f"attempt to connect to {address} {REFUSED}",
        f"ERROR: SECMAN:2003:TCP connection to collector {name} failed.",
        f"Failed to start non-blocking update to {address}.",
    )


def started(daemon, pid=40):
    return f'Started DaemonCore process "/usr/sbin/condor_{daemon}", pid and pgroup = {pid}'


def stopped(daemon, pid=40):
    name = daemon.upper()
    return f"Sent SIGTERM to {name} (pid {pid})", f"The {name} (pid {pid}) exited with status 0"


def died(daemon, pid=40):
    return (
        f"The {daemon.upper()} (pid {pid}) died due to signal 11 (Segmentation fault)",
        f"restarting /usr/sbin/condor_{daemon} in 10 seconds",
    )


def write(folder, logs, start=START):
    """`logs` maps `host/LogName` to its lines, as (seconds from the start, message)."""
    for name, lines in logs.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        ordered = sorted(lines, key=lambda line: line[0])
        text = "".join(f"{start + timedelta(seconds=s):%m/%d/%y %H:%M:%S} {message}\n" for s, message in ordered)
        path.write_text(text, encoding="utf-8")
    return folder


def hostile_logs(folder, start=START):
    claim = f'<192.0.2.30:9618>#1700000000#7#[Encryption="YES";]{SECRET}'
    return write(folder, {"ep/StartLog": every(1, 0, 3, f"Invalid ClaimId from negotiator ({claim}) {HOSTILE}")}, start)


def stored(folder, **flags):
    settings = load_settings([str(folder)], None, {"timezone": UTC, "resolve_collectors": False, **flags})
    return StoredLogs(settings, START.timestamp(), number_lines=True)


def report(folder, since=-math.inf, until=math.inf, **flags):
    return diagnose(stored(folder, **flags), since, until)


def scanned_parts(logs, series):
    pipelines, now = {host: logs.read(host) for host in logs.hosts}, logs.newest
    return [Part(host.labels, each.samples(series, each.host(host, now), now)) for host, each in pipelines.items()]


def findings(folder, logs, **options):
    return report(write(folder, logs), **options).as_json()["findings"]


def assert_counts(folder, counts):
    """`counts` has the form of an expect.json."""
    page = Page(render(OF_HOSTS, scanned_parts(logs := stored(folder), Series(logs.matchers.rules))))
    for key, wanted in counts.items():
        metric, _, labels = key.rstrip("}").partition("{")
        low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
        got = page.total(metric, **dict(pair.split("=") for pair in labels.split(",") if pair))
        assert low <= (-math.inf if got is None else got) <= high, key
