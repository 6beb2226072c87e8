"""No answer from a secondary collector."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose.case import Case
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues.collector_silence import Silence, unanswered
from exporter.diagnose.clues.collector_stops import collector_stops
from exporter.diagnose.clues.probes import failing_probes
from exporter.diagnose.finding import Finding


def _stopped(case: Case) -> Iterator[Finding]:
    return (finding for _, finding in collector_stops(case, spare=True))


def _silent(case: Case) -> Iterator[Finding]:
    return (finding for _, finding in unanswered(case, Silence.SPARE))


def _missed_by_probe(case: Case) -> Iterator[Finding]:
    return (replace(finding, daemon="collector") for finding in failing_probes(case, spare=True))


CAUSE = Cause(
    id="backup_collector_down",
    title="No answer from a secondary collector",
    meaning="One of several collectors, a flocking target or a view server does not answer. The pool goes on without "
    "it.",
    find={
        Turn.COLLECTOR_STOPS: _stopped,
        Turn.COLLECTOR_LINKS: _silent,
        Turn.PROBES: _missed_by_probe,
    },
    explains_probe=True,
    unnamed={"host": "that collector's host"},
    steps=(
        (
            "Ask it directly with `condor_status -collector -pool {peer}`.",
            "`condor_config_val -dump COLLECTOR_HOST FLOCK_TO CONDOR_VIEW_HOST` lists the collectors in use.",
        ),
        "On {host}, `condor_who -quick` shows whether it runs, and `condor_on -daemon collector` starts it.",
        "If it is retired, take it out of COLLECTOR_HOST, FLOCK_TO or CONDOR_VIEW_HOST, and run `condor_reconfig`.",
    ),
)
