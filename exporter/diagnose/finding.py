"""One incident, explained: a hypothesis that was kept, with the episodes that fell to it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256

from exporter.diagnose.advice import Advice, advice_in_file
from exporter.diagnose.causes import advice_on
from exporter.diagnose.hypothesis import Culprit, Hypothesis
from exporter.diagnose.last_words import quotation
from exporter.diagnose.phrases import counted, duration, listed
from exporter.diagnose.wording import sentences, spoken
from exporter.events.event import Event
from exporter.events.families import ClaimFailure
from exporter.events.kinds import FAILURES
from exporter.model.changes import Change
from exporter.model.fallout import episodes_among
from exporter.model.host import Host, HostEpisode
from exporter.model.incidents import hosts_of, total
from exporter.model.lives import is_long_lived
from exporter.model.pool import Pool

_MAX_EVIDENCE = 6
_MACHINE_OFF = "machine_off"
_ID_HOURS = 6


class Finding:
    id = ""  # `with_ids` gives it.

    def __init__(self, cause: str, told: Hypothesis, episodes: Sequence[HostEpisode], pool: Pool) -> None:
        self.cause_id, self._told, self._pool, self.episodes = cause, told, pool, episodes
        self.impact, self.period, self.workers = told.impact, told.period, [each.name for each in told.workers]
        self.compared = told.workers
        self.first, self.ongoing = told.period.first, told.period.ongoing
        self.last = max([told.period.last, *(each.last.time for _, each in episodes if self.ongoing)])
        self.pool, self.installation = pool.hosts[0].pool, pool.hosts[0].installation
        host, daemon = told.culprit
        # Others may call a daemon that the host does not have, by its master's own account.
        is_absent = host and "master" in host.logged and is_long_lived(daemon) and daemon not in host.daemons
        self.culprit = Culprit(host) if is_absent else told.culprit
        self.machine_is_off = bool(host and self.ongoing and not told.machine_answers and pool.is_off(host))

    @property
    def cause(self) -> Advice:
        return advice_on(self.cause_id)

    @property
    def lasted(self) -> float:
        return self.period.lasted(self._pool.now)

    @property
    def harm(self) -> float:
        """For how long it hurt, and how widely. Ten times the hosts count as much as that time again."""
        return self.lasted * (1 + math.log10(len(self.hosts)))

    @cached_property
    def hosts(self) -> list[Host]:
        """The one at fault comes first."""
        named = [*filter(None, [self.culprit.host]), *self._told.also_on, *hosts_of(self.episodes)]
        return list(dict.fromkeys(named)) or [self._pool.hosts[0]]

    @property
    def summary(self) -> str:
        has_told = total(episodes_among(self._told.rests_on), ClaimFailure)
        claims = 0 if has_told else total(self.episodes, ClaimFailure)
        return sentences(
            self._told.summary,
            self._after_a_change,
            f"{counted(claims, 'claim')} failed meanwhile." if claims else "",
            f"The exporter on {self.hosts[0].name} does not answer either, so that machine is probably off, or off "
            "the network." * self.machine_is_off,
        )

    @property
    def _after_a_change(self) -> str:
        """Name the last change before it on the host at fault. One elsewhere must be able to matter, and be rare."""
        pool, culprit, since = self._pool, self.culprit.host, self.first - self._pool.timers.update_due
        # A daemon that is down by its own logs was not brought down by a change on a host that missed it.
        parties = hosts_of(episodes_among(self._told.rests_on))
        usual = {each.what for each in pool.changes.during(since - pool.timers.update_due, since)}

        def may_matter(change: Change) -> bool:
            if change.host is culprit:
                return change.what != "stop"
            return change.what not in usual and (not culprit or change.host in parties)

        changes = list(filter(may_matter, pool.changes.during(since, self.first)))
        if not (last := max(changes, key=lambda each: (each.host is culprit, each.time), default=None)):
            return ""
        alike = (each for each in changes if each.what == last.what)
        names = sorted(each.host.name for each in alike if abs(each.time - last.time) <= pool.timers.restart)
        when = duration(self.first - last.time) if self.first - last.time >= 1 else "right"
        return f"It began {when} after {'an' if last.what == 'upgrade' else 'a'} {last.what} on {listed(names)}."

    @property
    def quotation(self) -> str:
        """This follows the summary, for those who may see log lines."""
        return quotation(self._told.lines)

    @property
    def doubt(self) -> str:
        return "" if self.machine_is_off else sentences(self._told.doubt, self._told.wanted)

    @property
    def wants_more_logs(self) -> bool:
        return bool(self._told.wanted)

    @property
    def gist(self) -> str:
        return advice_in_file(_MACHINE_OFF).title_in_sentence if self.machine_is_off else self._told.gist

    @property
    def in_short(self) -> str:
        daemon, words = self.culprit.daemon, self.cause.of_daemon
        return self.gist or (f"the {spoken(daemon)} {words}" if daemon and words else self.cause.title_in_sentence)

    @property
    def evidence(self) -> list[Event]:
        """A few lines in time order: its own, then the first of each kind that each daemon logged."""
        # The daemon that shows it best comes first, with the socket errors that say how it failed.
        lead = [(host, episode.daemon) for host, episode in self.episodes[:1]]
        firsts: dict[object, Event] = {}
        for _, each in sorted(self.episodes, key=lambda one: (one.host, one.episode.daemon) not in lead):
            firsts.setdefault((each.kind, each.daemon, each.op or each.stage or each.reason), each.first)
        own = [line for line in self._told.lines if line]
        unique = {(line.origin.file, line.line or line.time, line.text): line for line in (*own, *firsts.values())}
        # The summary rests on its own lines, so none of them is left out.
        kept = list(unique.values())[: max(_MAX_EVIDENCE, len(set(own)))]
        return sorted(kept, key=lambda line: (line.time, line.origin.file, line.line))

    @property
    def symptoms(self) -> list[str]:
        return [
            f"{counted(number, kind.family.noun)} on "
            f"{listed((host.name for host, each in self.episodes if each.kind is kind), 3)}"
            for kind in FAILURES
            if (number := total(self.episodes, kind))
        ]

    @property
    def next_steps(self) -> list[str]:
        host, daemon = self._told.culprit
        values = {"host": host.name if host else "", "daemon": daemon, **self._told.blanks}
        full = {each.name: each.full_name for each in self.hosts} | self._pool.names.in_full
        first = (
            advice_in_file(_MACHINE_OFF).next_steps((), {"host": self.hosts[0].name}, full)
            if self.machine_is_off
            else []
        )
        return first + self.cause.next_steps(self._told.variants, values, full)


def with_ids(findings: list[Finding]) -> list[Finding]:
    """A start can shift as evidence comes in, so an id has only its part of the day, and its rank in that."""
    earlier: Counter[object] = Counter()
    for each in sorted(findings, key=lambda each: each.first):
        place = each.pool, each.installation, each.hosts[0].short_name, each.first // (_ID_HOURS * 3600)
        earlier[key := (each.cause_id, place)] += 1
        each.id = f"{each.cause_id}-{sha256(ascii((place, earlier[key])).encode()).hexdigest()[:10]}"
    return findings
