"""Daemons that have stopped touching their logs. Only logs that are being followed have a heartbeat."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.case import Case
from exporter.diagnose.clues import symptoms
from exporter.diagnose.finding import Finding, Impact
from exporter.diagnose.phrases import duration

FROZEN_AFTER = 180.0  # That is three missed touches of the log.


_SLOW_NEGOTIATOR = 600.0  # It waits a minute for each query that gets no answer.


def is_frozen(daemon: str, heartbeat: float | None, now: float) -> bool:
    return bool(heartbeat and now - heartbeat > _patience(daemon))


def _patience(daemon: str) -> float:
    return _SLOW_NEGOTIATOR if daemon == "negotiator" else FROZEN_AFTER


def frozen(case: Case, *, collector: bool) -> Iterator[Finding]:
    """Explain the hosts with a frozen collector, or those on which only other daemons are frozen."""
    for host in case.hosts:
        beats = host.heartbeats
        stale = {name: beat for name, beat in beats.items() if is_frozen(name, beat, case.now)}
        if not stale or ("collector" in stale and not host.is_tunnel) != collector:
            continue
        # The daemon that was missed first stays the one that is named, so that the finding keeps its start.
        daemon = "collector" if "collector" in stale else min(stale, key=lambda name: stale[name] + _patience(name))
        followed = [
            each for name, beat in stale.items() for each in symptoms.of_absence(case, host, name, beat, case.now)
        ]
        doubt = "All its logs are still, so the machine may be off, or these may be copies that are no longer updated."
        yield Finding(
            f"On {host.name}, {wording.daemons(stale)} logged no exit, but {'has' if len(stale) == 1 else 'have'} not "
            f"touched the log for {duration(case.now - stale[daemon])}. A running daemon does that every minute.",
            Impact.POOL if collector else Impact.DAEMON,
            True,
            case.explain(followed),
            at=[host],
            doubt=doubt if len(stale) == len(beats) else "",
            since=stale[daemon],
            host=host.name,
            daemon=daemon,
        )
