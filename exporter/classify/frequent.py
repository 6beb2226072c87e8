"""A short cut for the lines that come with every job or cycle, and are most of what is read in a healthy pool.

One pattern takes such a line from its stamp to its fields. A line that it does not fit, or that another rule may want,
goes the long way. Nothing of the line is kept, so the event cannot be quoted.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeVar

from exporter.classify.correlator import OF_A_JOB
from exporter.classify.message import Message, MessageMaker
from exporter.classify.processes import new_tuple
from exporter.classify.rule import Rule
from exporter.events.event import Event, Origin
from exporter.parse.header import USUAL_HEADER
from exporter.parse.lines import LINE_BREAK
from exporter.parse.secrets import KEPT_TEXT, cut_secrets
from exporter.parse.timestamps import StampReader

T = TypeVar("T")
_CLUSTER_BYTES = 11  # A cluster's number and the dot after it have at most so many.


class FrequentRule:
    """Its pattern is compiled when its first line is found."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        """The group `nothing` is always empty, and stands in for one that the rule does not have."""
        rule = self.rule
        starts = b"" if rule.opening else b"|".join(map(re.escape, rule.starts))
        return re.compile(b"%b(?=%b)(?:%b)(?P<nothing>)" % (USUAL_HEADER, starts, rule.pattern.removeprefix(b"^")))

    @cached_property
    def stamp_and_job(self) -> Callable[[Sequence[bytes]], Any]:
        job = "subject" if "subject" in self.rule.group_names else "header_job"
        return self._picker("stamp", job if self.rule.kind in OF_A_JOB else "nothing")

    @cached_property
    def fact_and_peer(self) -> Callable[[Sequence[bytes]], Any]:
        """This picks the groups that the fact and the peer are made of."""
        return self._picker(*(self.rule.group_names - {"subject"} or ["nothing"]))

    def message(self, found: re.Match[bytes]) -> Message | None:
        """This is None if a secret could get into the fact. A peer is only a name and an address."""
        return None if self.rule.field_parsers and cut_secrets(found[0]) != found[0] else self._maker.make(found)

    @cached_property
    def _maker(self) -> MessageMaker:
        return MessageMaker(self.rule)

    def _picker(self, *names: str) -> Callable[[Sequence[bytes]], Any]:
        return itemgetter(*(self.pattern.groupindex[name] - 1 for name in names))


class FrequentLines:
    """The frequent lines of one block. They are read before the others, so their events must wait for their turn.

    Call `read` for each rule, then `drop` once, then `between` for the other lines, and `give_out` at the end.
    """

    def __init__(self, block: bytes, stamps: StampReader, origin: Origin, out: list[Event]) -> None:
        self._block, self._stamps, self._origin, self._out = block, stamps, origin, out
        self._times: dict[bytes, float | None] = {}
        self._events: dict[int, Event] = {}  # The key is where the line starts.
        self._waiting: list[int] = []

    def read(self, frequent: FrequentRule, hits: list[int]) -> list[int]:
        """The result has the hits in the lines that must go the long way."""
        if not frequent.rule.once_a_cluster:
            return self._read(frequent, hits)
        return hits if self._read(frequent, _first_and_last_of_each_cluster(hits, self._block)) else []

    def _read(self, frequent: FrequentRule, hits: list[int]) -> list[int]:
        block, origin, times, events = self._block, self._origin, self._times, self._events
        match, stamp_and_job, fact_and_peer = frequent.pattern.match, frequent.stamp_and_job, frequent.fact_and_peer
        messages: dict[object, Message | None] = {}
        left, end = [], 0
        for hit in hits:
            if hit <= end:
                continue
            start, end = block.rfind(LINE_BREAK, 0, hit) + 1, block.find(LINE_BREAK, hit)
            if end - start <= KEPT_TEXT and (found := match(block, start, end)):
                stamp, job = stamp_and_job(groups := found.groups(b""))
                time = times.get(stamp) or times.setdefault(stamp, self._stamps.read(stamp, None))
                message = messages.get(key := fact_and_peer(groups)) or messages.setdefault(
                    key, frequent.message(found)
                )
                if time and message:
                    fields = time, message.fact, message.peer, origin, 0, b"", True, job.decode()
                    events[start] = new_tuple(Event, fields)
                    continue
            left.append(hit)
        return left

    def drop(self, starts: list[int]) -> None:
        """The lines that start there go the long way after all."""
        for start in self._events.keys() & starts if self._events else ():
            del self._events[start]
        self._waiting = sorted(self._events)

    def between(self, starts: list[int], others: Iterable[T]) -> Iterable[T]:
        """The other lines, which start there. Each comes once the events of the lines before it are given out."""
        return map(self._after_earlier_events, starts, others) if self._waiting else others

    def _after_earlier_events(self, start: int, other: T) -> T:
        self.give_out(start)
        return other

    def give_out(self, before: int) -> None:
        if count := bisect_left(self._waiting, before):
            self._out += map(self._events.__getitem__, self._waiting[:count])
            del self._waiting[:count]


def _first_and_last_of_each_cluster(hits: list[int], block: bytes) -> list[int]:
    """The first serves a report that ends within the block, and the last says what holds after it."""
    pairs = [(block[at : at + _CLUSTER_BYTES].partition(b".")[0], at) for at in hits]
    return sorted({*dict(reversed(pairs)).values(), *dict(pairs).values()})
