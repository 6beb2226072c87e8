"""What one message means, taken alone: which rule it falls under, and the values in it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from exporter.classify import events, rulebook
from exporter.classify.rulebook import Rule
from exporter.classify.scanner import Scanner, make_scanner
from exporter.parse import oserrors
from exporter.parse.secrets import cut_secrets

_PREFIX = 4  # no literal is shorter
_REMEMBERED = 1024  # an outage repeats a few messages; the cap bounds the memory when it does not
_LONGEST_REMEMBERED = 600
_MAX_FIELD = 512
_ROUTINE = (events.CLAIM, events.COLLECTOR_CONTACT, events.LOG_CLOSED, events.LOG_OPENED)
_HASH = ord("#")
# An aborted cycle's cause was taken by the collector failure before it.
_CAUSED = (events.CLAIM_FAILURE, events.NEGOTIATION_FAILURE)
_UNCAUSED_REASONS = ("refused", "other", "collector")


@dataclass(slots=True)
class Reading:
    """Shared by all lines with this message, and never changed once it is made."""

    rule: Rule
    event: str
    labels: tuple[str, ...]
    peer: bytes = b""
    subject: bytes = b""
    op: str = ""  # with `reason`, the cause of a broken connection, if the line gives one
    reason: str = ""
    counts: tuple[str, tuple[str, ...]] | None = None  # the event and labels of that cause, if it is a failure
    caused: bool = False  # it is an outcome that a broken connection leads to
    quotable: bool = True  # a report can cite it, so its line needs a number
    retry_seconds: int | None = None
    has_secret: bool = False
    also: Reading | None = None  # the next rule that this message falls under


class Matcher:
    """The rules of one daemon. A site's rules come first, so they can silence or override."""

    def __init__(self, rules: tuple[Rule, ...], engine: str) -> None:
        self.known: dict[bytes, Reading] = {}  # by message
        self.known_lines: dict[bytes, tuple[Reading, bytes]] = {}  # with the pid, by all that follows the stamp
        self._constant: dict[str, Reading] = {}
        self._rules, self._engine = rules, engine
        self._anywhere = tuple({literal.decode("latin-1") for rule in rules for literal in rule.contains})
        self._by_prefix: dict[bytes, list[Rule]] = {}
        for rule in rules:
            for prefix in {literal[:_PREFIX] for literal in rule.starts}:
                self._by_prefix.setdefault(prefix, []).append(rule)

    @cached_property
    def scanner(self) -> Scanner:
        return make_scanner({text for rule in self._rules for text in rule.starts + rule.contains}, self._engine)

    def read(self, message: bytes, *, headerless: bool = False) -> Reading | None:
        clean = cut_secrets(message) if _HASH in message else message
        text = clean.rstrip()
        first = last = None
        for rule in self._candidates(text):
            if (found := rule.match(text)) is None or (headerless and not rule.headerless):
                continue
            if rule.event == rulebook.IGNORE:
                break
            if last is None and clean is message and not rule.also and found.lastindex is None:
                # With nothing taken from the text, one reading serves for all the rule's lines.
                first = self._constant.get(rule.id) or self._constant.setdefault(rule.id, _read(rule, found))
                break
            reading = _read(rule, found)
            if last is None:
                first = reading
                reading.has_secret = clean != message
            else:
                last.also = reading
            last = reading
            if not rule.also:
                break
        if first and not headerless and len(message) <= _LONGEST_REMEMBERED:
            if len(self.known) >= _REMEMBERED:
                self.known.clear()
            self.known[message] = first
        return first

    def remember_line(self, after_stamp: bytes, reading: Reading, pid: bytes) -> None:
        if len(self.known_lines) >= _REMEMBERED:
            self.known_lines.clear()
        if len(after_stamp) <= _LONGEST_REMEMBERED:
            self.known_lines[after_stamp] = reading, pid

    def _candidates(self, text: bytes) -> Sequence[Rule]:
        characters = text.decode("latin-1")  # `in` is much faster on str
        for literal in self._anywhere:
            if literal in characters:
                return self._rules
        return self._by_prefix.get(text[:_PREFIX], ())


def _read(rule: Rule, found: re.Match[bytes]) -> Reading:
    names = events.LABELS.get(rule.event, ())
    fields = found.groupdict(b"")
    labels = tuple(
        [rule.labels.get(name) or fields.get(name, b"")[:_MAX_FIELD].decode(errors="replace") for name in names]
    )
    reading = Reading(rule, rule.event, labels)
    if fields:
        reading.peer = fields.get("peer", b"")[:_MAX_FIELD]
        reading.subject = fields.get("subject", b"")[:_MAX_FIELD]
        if fields.get("retry", b"").isdigit():
            reading.retry_seconds = int(fields["retry"][:9])
    if stack := fields.get("stack"):
        reading.op, reading.reason = oserrors.stack_cause(stack)
    elif rule.event == events.SOCKET_ERROR:
        reading.op, reading.reason = labels[0], oserrors.socket_reason(fields.get("detail", b"")) or labels[1]
    elif rule.event == events.AUTH_FAILURE:
        reading.op, reading.reason = "auth", labels[0]
    elif rule.event == rulebook.STALE_SESSION:
        reading.op, reading.reason = "session", "stale"
    if reasons := events.SOCKET_REASONS.get(reading.op):
        reading.counts = events.SOCKET_ERROR, (reading.op, reading.reason if reading.reason in reasons else "other")
    elif reading.op == "auth":
        reading.counts = events.AUTH_FAILURE, (reading.reason,)
    reading.quotable = rule.event not in _ROUTINE
    reading.caused = rule.event in _CAUSED and rule.labels.get("reason") not in _UNCAUSED_REASONS
    return reading


class Matchers:
    """One matcher a daemon, built when its first log is read."""

    def __init__(self, site_rules: tuple[Rule, ...] = (), engine: str = "auto") -> None:
        built_in = rulebook.built_in_rules()
        # A rule with `also` lets the search go on, so it must be tried before one that ends it.
        self.rules = (
            *sorted(site_rules, key=lambda rule: not rule.also),
            *sorted(built_in, key=lambda rule: not rule.also),
        )
        self.engine = engine
        self._by_daemon: dict[str, Matcher] = {}

    def of(self, daemon: str) -> Matcher:
        if daemon not in self._by_daemon:
            self._by_daemon[daemon] = Matcher(tuple(r for r in self.rules if r.applies_to(daemon)), self.engine)
        return self._by_daemon[daemon]
