"""Convert the state of checkpoint format 1, whose events had positional labels, a rule's id and the peer as text.

What has a field now was then read from the rule's id and the line, so this is the one place that still does that.
"""

from __future__ import annotations

import re
from functools import reduce
from typing import Any

from exporter import jsonstate
from exporter.events import families, lifecycle, notes
from exporter.events.fact import Fact, UnknownFact
from exporter.events.kinds import KINDS
from exporter.parse.addresses import Peer, merged, parse_peer
from exporter.parse.lognames import binary_name
from exporter.parse.oserrors import kernel_gave_up

Json = dict[str, Any]

_CLIENT_RULES = ("not-authenticated", "denied-by-server", "error-stack", "error-stack-continued", "command-failed")
_NOTES = {"no-collector-configured": notes.NoCollectorConfigured(), "negotiator-unknown": notes.UnknownNegotiator()}
# The kinds that are not here have no labels, or need more than their names.
_LABELS = {
    **dict.fromkeys(("negotiation_failure", "shared_port_failure", "host_error", "restart", "stopping"), ("reason",)),
    "claim_failure": ("stage", "reason"),
    "site_count": ("name",),
    "version": ("version",),
    "pid": ("pid",),
    "child_hung": ("pid",),
}


def convert_host(host: Json) -> Json:
    for log in host.get("logs", {}).values():
        for process in log["stream"].get("processes", {}).values():
            _convert_process(process)
    converted: Json = _with_new_events(host)
    for episode in converted.get("journal", {}).get("episodes", []):
        for event in (episode["first"], episode["last"]):
            if event["fact"]["kind"] == families.SharedPortFailure.kind and episode.get("target"):
                event["fact"]["target"] = episode["target"]
    return converted


def _convert_process(process: Json) -> None:
    parked = process.get("parked", {})
    for trail in [*process.get("trails", []), *(each for waiting in parked.values() for each in waiting)]:
        trail["peer"] = jsonstate.dump(_peer(trail["peer"]))
    process["parked"] = dict(sorted(parked.items(), key=lambda item: item[1][-1]["time"]))
    if fold := process.get("folds", {}).get("collector_failure"):
        fold["peer"] = jsonstate.dump(_peer(fold.pop("subject", "")))
    retries: dict[str, list[float]] = {}
    for text, ends in process.get("retries", {}).items():
        address = (_peer(text) or Peer()).address
        retries[address] = sorted([*retries.get(address, []), *ends])
    process["retries"] = {address: ends for address, ends in retries.items() if ends}


def _with_new_events(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_new_events(item) for item in value]
    if not isinstance(value, dict):
        return value
    if not (isinstance(value.get("rule"), str) and "origin" in value):
        return {key: _with_new_events(item) for key, item in value.items()}
    kept = {key: value[key] for key in ("time", "origin", "line", "text")}
    new = {"fact": jsonstate.dump(_fact(value)), "peer": jsonstate.dump(_peer(value["peer"]))}
    return kept | new | ({"counts": False} if value["rule"] == "history" else {})


def _peer(text: str) -> Peer | None:
    peers: list[Peer | None] = [parse_peer(part) for part in text.encode("latin-1").split(b"\n")]
    peer = reduce(merged, peers)
    return peer if peer and any(peer) else None


def _fact(event: Json) -> Fact:
    kind, labels, rule, text = event["kind"], event["labels"], event["rule"], event["text"]
    match [kind, *labels]:
        case ["socket_error", op, reason]:
            late = rule == "write-closed" and not event["peer"]
            return families.SocketError(reason, op, kernel_gave_up(text.encode("latin-1")), late)
        case ["auth_failure", reason]:
            level = _find(r"access level ([A-Z_]{1,24})\b", text)
            return families.AuthFailure(
                reason, as_client=rule in _CLIENT_RULES, level=level, timed_out="AUTHENTICATE:1006" in text
            )
        case ["collector_failure", reason]:
            return families.CollectorFailure(reason, by_all=rule == "query-failed")
        case ["collector_contact"]:
            return notes.CollectorContact(gave_ads=rule == "query-answered")
        case ["collector_avoided", seconds]:
            return notes.CollectorAvoided(int(seconds))
        case ["peer_failure"]:
            return notes.PeerFailure(in_prefetch=rule == "schedd-failed")
        case ["note"]:
            return _NOTES.get(rule, UnknownFact())
        case ["stop", reason]:
            return lifecycle.DaemonDown(reason, _end_in(text))
        case ["crashed", pid]:
            end = _end_in(text)
            return end if isinstance(end, lifecycle.CaughtSignal | lifecycle.StackDump) else lifecycle.FatalError(pid)
        case ["exited" | "child_exited", *_]:
            return _end_in(text)
        case ["child_started", path, pid]:
            return lifecycle.ChildStarted(binary_name(path.encode()), pid)
        case ["child_not_started", path]:
            return lifecycle.ChildNotStarted(binary_name(path.encode()))
        case ["child_upgraded", path]:
            return lifecycle.ChildUpgraded(binary_name(path.encode()))
        case ["child_due", path, seconds]:
            return lifecycle.ChildDue(binary_name(path.encode()), int(seconds))
        case ["child_switched_off", name]:
            return lifecycle.ChildSwitchedOff(name.lower())
        case ["child_signalled", name, pid]:
            return lifecycle.ChildSignalled(name.lower(), pid)
        case ["master_leaving", returns]:
            return lifecycle.MasterLeaving(bool(returns))
    return KINDS.get(kind, UnknownFact)(**dict(zip(_LABELS.get(kind, ()), labels, strict=False)))


def _end_in(text: str) -> Fact:
    """The fact of a line that shows a daemon's end."""
    status = _find(r"(?i)with status (-?\d{1,10})", text)
    if child := re.search(r"The (\w+) \(pid (\d{1,10})\) ", text):
        signal, hung = int(_find(r"due to signal (\d{1,3})", text) or 0), "no longer responding" in text
        return lifecycle.ChildExited(child[1].lower(), child[2], int(status) if status else None, signal, hung)
    if status and "EXITING" in text:
        return lifecycle.Exited(int(status))
    if pid := _find(r"^Stack dump for process (\d{1,10})", text):
        return lifecycle.StackDump(pid, int(_find(r"at timestamp (\d{1,12})", text) or 0))
    if signal_number := _find(r"^Caught signal (\d{1,3})", text):
        return lifecycle.CaughtSignal(signal=int(signal_number))
    marks: dict[str, Fact] = {
        'ERROR "': lifecycle.FatalError(),
        ") STARTING UP": lifecycle.Banner(),
        "Our parent process": lifecycle.ParentLost(),
        "Create_Process failed": lifecycle.ChildNotStarted(),
    }
    return next((fact for mark, fact in marks.items() if mark in text), UnknownFact())


def _find(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
