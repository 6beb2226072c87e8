"""The recorded pools: their counts by the real command, and the same from any checkpoint."""

import json
import random

import pytest

from tests.classify.support import T0
from tests.model.support import Host
from tests.oneshot.support import scan
from tests.support import RECORDINGS

GAUGES = ("daemon_up", "daemon_failed", "collector_reachable")
FOLDERS = sorted(folder for folder in RECORDINGS.iterdir() if folder.is_dir())
EVENTFUL = (
    "claim-lost/ap",
    "disk-full/ap",
    "schedd-unreachable/cm",
    "second-collector-dead/cm",
    "stale-ads/cm",
    "startd-crash-loop/ep",
    "startd-hung/ep",
    "stock-manager-upgrade/cm",
    "wrong-password/ep",
)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_scan_gives_the_expected_counts(folder):
    """A key is a metric with an optional label filter; a value is the sum of its series, or a range."""
    page, wrong = scan(folder), {}
    assert page.select("socket_errors")
    for key, wanted in json.loads((folder / "expect.json").read_text())["counts"].items():
        name, _, labels = key.removesuffix("}").partition("{")
        got = page.total(name, **dict(label.split("=") for label in labels.split(",") if label))
        if got is None and name not in GAUGES:
            got = 0
        low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
        if got is None or not low <= got <= high:
            wrong[key] = f"is {got}, expected {wanted}"
    assert wrong == {}


def outcome(host):
    ledger = host.finish().ledger
    end = max(stream.state.time for stream in host.streams.values()) - T0
    return (
        ledger.counts,
        {daemon: host.peers(daemon) for daemon in ledger.peers},
        {daemon: (host.state(daemon, end), host.reachable(daemon, end)) for daemon in ledger.daemons.records},
    )


@pytest.mark.parametrize("machine", EVENTFUL)
def test_a_checkpoint_at_any_line_changes_nothing(machine):
    logs = {path.name: path.read_bytes() for path in sorted((RECORDINGS / machine).glob("*Log"))}
    whole, stopped, dice = Host(), Host(), random.Random(machine)
    for name, text in logs.items():
        whole.feed(name, text)
    unread = {name: text.splitlines(keepends=True) for name, text in logs.items()}
    while unread:
        name = min(unread, key=lambda name: stopped.streams[name].state.time if name in stopped.streams else 0)
        count = dice.randint(1, 4)
        stopped.feed(name, b"".join(unread[name][:count]))
        del unread[name][:count]
        if not unread[name]:
            del unread[name]
        if len(stopped.streams) == len(logs):
            stopped.ledger.advance(min((stopped.streams[each].state.time for each in unread), default=0))
        stopped.restart()
    assert any(outcome(whole)[0].values())
    assert outcome(stopped) == outcome(whole)
