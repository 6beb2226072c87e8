"""Tell of a collector that does not answer, where its own logs show no stop."""

from __future__ import annotations

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import counted, duration, listed
from exporter.events.families import CollectorFailure
from exporter.model.incidents import total
from exporter.model.pool import Pool
from exporter.model.probes import Unreached
from exporter.model.silences import Silence

_NOT_IN_LOGS = "No log shows a failed update yet, which can take 20 minutes."


def tell_silence(silence: Silence, verdict: str, impact: Impact) -> Hypothesis:
    collector, group = silence.collector, silence.failures
    if attempts := wording.attempts(group, CollectorFailure):
        failing = wording.names(one for one in group if one.episode.kind is CollectorFailure)
        fact = f"Daemons on {failing} could not reach {f'the collector {collector.name}'.strip()}: {attempts}."
    else:
        connections = counted(total(group), "connection")
        fact = f"Shared port on {wording.names(group)} could not hand {connections} to the collector."
    return Hypothesis(
        rests_on=silence.rests_on,
        explains=silence.followed,
        summary=wording.sentences(fact, verdict),
        impact=impact,
        period=silence.period,
        culprit=Culprit(collector.host, "collector"),
        blanks={"peer": collector.name},
    )


def tell_dead(pool: Pool, found: Unreached, impact: Impact) -> Hypothesis:
    connects = any(each.connects for each in found.probes)
    how = "Its port takes the connection, and no answer comes." if connects else "The connection does not open."
    return Hypothesis(
        rests_on=found.probes,
        summary=f"{_no_answer(pool, found)} {how} {_NOT_IN_LOGS}",
        impact=impact,
        period=found.period,
        culprit=Culprit(found.collector.host, "collector"),
        also_on=found.hosts,
        doubt="The collector may be frozen or dead." if connects else "The manager may be off, or the way to it cut.",
        gist="the collector takes connections and does not answer" if connects else "no connection to the collector",
        blanks={"peer": found.probes[0].collector},
    )


def tell_blocked(pool: Pool, found: Unreached, culprit: Culprit, impact: Impact) -> Hypothesis:
    lucky = listed(sorted({each.host for each in pool.probes if not each.failing}))
    return Hypothesis(
        rests_on=found.probes,
        summary=f"{_no_answer(pool, found)} The probe from {lucky} gets one, so suspect a firewall or the network. "
        f"{_NOT_IN_LOGS}",
        impact=impact,
        period=found.period,
        culprit=culprit,
        also_on=found.hosts,
        blanks={"peer": found.collector.name},
    )


def _no_answer(pool: Pool, found: Unreached) -> str:
    hosts, collectors = listed(each.host for each in found.probes), listed(each.collector for each in found.probes)
    return f"The probe from {hosts} has had no answer from {collectors} for {duration(found.period.lasted(pool.now))}."
