"""A few hosts cannot reach a collector that answers the others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.unanswered import tell_blocked, tell_silence
from exporter.model import probes
from exporter.model.pool import Pool
from exporter.model.silences import Shows, silences


def propose(pool: Pool) -> Iterator[Hypothesis]:
    for silence in silences(pool):
        if silence.shows is Shows.ANSWERS_NEGOTIATOR:
            verdict, wanted = "It answered its negotiator meanwhile, so the fault is on the way between them.", ""
        elif silence.shows is Shows.OTHERS_CONTENT:
            verdict = "The other hosts logged no such failure, so the fault is likely on the way between them."
            manager = [silence.collector.host]
            wanted = wording.would_show(
                "The manager's", ["negotiator"], manager, "whether the collector kept answering"
            )
        else:
            continue
        told = tell_silence(silence, verdict, Impact.DAEMON)
        yield replace(told, culprit=Culprit(silence.failures[0].host), wanted=wanted)
    if (blocked := probes.blocked(pool)) and not blocked.is_whole_pool:
        yield tell_blocked(pool, blocked, Culprit(blocked.hosts[0]), Impact.SOME)
