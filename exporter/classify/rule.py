"""A rule: the fixed text and pattern that find a message, and the fact that the message stands for."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Mapping
from dataclasses import field
from enum import StrEnum
from functools import cached_property
from typing import Any, Protocol

from exporter.classify.sitepatterns import SitePattern, compile_site_pattern
from exporter.events.fact import Fact, variant
from exporter.events.lifecycle import Crash, LifeCycle, Misconfigured, Stopping
from exporter.parse.lognames import SHORT_LIVED, UNKNOWN
from exporter.records import dataclass

MAX_FIELD = 512  # No more than this many bytes of a message go into one field.
_REACH = 4096  # A pattern sees this many bytes of a message, since some take quadratic time on hostile text.

# A daemon puts the system's text for an error after a colon, a bracket or the number, and then adds little but the
# number. A file's name in the middle of a message is followed by more: a quote, another folder, or the real error.
_STRERROR = rb"""(?x)
    (?: [:,=-]\ ? | \( | [\d)]\  | \d/ | \ ' ) (?:%(texts)b) '?
        (?= $ | [).,] | [\ :]+\(?(?:errno|\d) ) :? (?: errno: | [^:/'"] ){0,80} $
  | (?:error|failed)\ \d+\ ?\( (?:%(texts)b) \)"""

# This finds the plain words with which an anchored pattern begins. A letter that is repeated is left out.
_OPENING = re.compile(rb"\^([\w ]+)(?![?*+{])")


class Groups(Protocol):
    """The texts of a pattern's named groups. One that took no part in the match is empty, or None."""

    def __getitem__(self, name: str, /) -> bytes | None: ...


class Action(StrEnum):
    """What a rule can do in place of stating a fact."""

    IGNORE = "ignore"  # The line is silenced.
    RETRACT = "retract"  # The held line of its group was no failure after all.
    STALE_SESSION = "stale_session"  # The peer answered, but has restarted.
    ERROR_STACK = "error_stack"  # Only the error stack tells what happened.
    INNER_ERROR = "inner_error"  # The line continues the stack of the line before.
    AD_HEADING = "ad_heading"  # The stale ads that follow are of the type that is the subject.
    RUN_IGNORED = "run_ignored"  # The process, or the one that is the subject, has no run that could fail.
    RUN_LAUNCHED = "run_launched"  # The job's process, whose pid is the subject, has started.
    RUN_STOPPED = "run_stopped"  # Somebody ends the run, so what follows is no failure.
    RUN_OVER = "run_over"  # The starter ends.


@dataclass(frozen=True)
class Rule:
    """docs/configuration.md describes the fields that a site can use.

    A group of the pattern fills the fact's field of the same name. These groups have a meaning for any rule: `peer` is
    the other machine, `subject` what a group's lines must have in common, `detail` the text with the error number,
    `stack` an error stack, and `retry` the seconds for which a connect is tried again.
    """

    id: str
    meaning: str
    event: Fact | Action  # A fact has those of its fields set that are the same for all the rule's lines.
    where: str
    daemons: frozenset[str] = frozenset()  # With none, the rule applies to all.
    starts: tuple[bytes, ...] = ()
    contains: tuple[bytes, ...] = ()
    strerror: tuple[bytes, ...] = ()  # These of `contains` match only where a daemon prints the error of its own call.
    pattern: bytes = b""
    group: str = ""
    step: int = 1
    # The rules after this one see the line too.
    also: bool = False
    # The rule looks for words that many messages can have, so it does not see those that the daemon only quotes.
    own_words: bool = False
    # The event waits for a later line of its failure, which can replace or retract it, because this line alone does not
    # settle the labels.
    hold: bool = False
    # The line follows a failure of any operation, at any address, as a broker's summing up does. So it joins whatever
    # connection failed before it.
    loose: bool = False
    # The connection is a client's, so its failure never explains why an update or a claim of this daemon failed.
    incoming: bool = False
    # HTCondor can log this very line twice for one failure, so the second joins the first.
    twice: bool = False
    # The rule also applies to a line without a time stamp, which then gets the time of the line before.
    headerless: bool = False
    # HTCondor forgets this line's break, so the next line is glued to it and must be cut off.
    unterminated: bool = False
    # The starter's transfer process can log this line under a pid of its own. It is about the log's latest run.
    forked: bool = False
    # The line shows a failure only early in a run, so it means nothing for a run whose beginning was not seen.
    early: bool = False
    # The line ends a daemon, and those just before it are kept, since they may say why.
    looks_back: bool = False
    # A job's id follows the text of `contains`. All jobs of a cluster give the same fact, so few are read.
    once_a_cluster: bool = False
    samples: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()
    # These follow from `event`. The kind is the class of the fact, or the action, and the correlator goes by it.
    fact: Fact | None = field(init=False)
    kind: type[Fact] | Action = field(init=False)

    def __post_init__(self) -> None:
        fact = self.event if isinstance(self.event, Fact) else None
        object.__setattr__(self, "fact", fact)
        object.__setattr__(self, "kind", type(fact) if fact else self.event)

    @property
    def literals(self) -> tuple[bytes, ...]:
        return self.starts + self.contains

    @cached_property
    def regex(self) -> re.Pattern[bytes]:
        return re.compile(self.pattern)

    @cached_property
    def group_names(self) -> frozenset[str]:
        return frozenset(self.regex.groupindex)

    @cached_property
    def opening(self) -> bytes:
        """The words that lead all its messages, where those are too common for `starts`. They spare it the sieve."""
        found = _OPENING.match(self.pattern)
        return found[1] if found and self.contains and not (self.own_words or isinstance(self, SiteRule)) else b""

    def applies_to(self, daemon: str) -> bool:
        if isinstance(self.event, LifeCycle) and (daemon in SHORT_LIVED or daemon == UNKNOWN):
            # No life is followed there, so only what tells of a bad end is read.
            wanted = (Crash, Misconfigured, Stopping) if daemon == UNKNOWN else (Crash,)
            if not isinstance(self.event, wanted):
                return False
        return not self.daemons or daemon in self.daemons or daemon == UNKNOWN

    def match(self, message: bytes) -> Groups | None:
        """The pattern's named groups, or None if the message does not fall under this rule."""
        if message.startswith(self.starts) or self.opening:
            return self.regex.match(message, 0, _REACH)
        if self.contains and self._is_inside(message):
            return self.regex.search(message, 0, _REACH)
        return None

    def filled(self, fact: Fact, groups: Mapping[str, bytes]) -> Fact:
        values = {}
        for name, parse in self.field_parsers:
            # Where nothing can be read from a group's text, the rule's own value stands.
            if (text := groups[name]) and (value := parse(text[:MAX_FIELD])) != "":
                values[name] = value
        return variant(fact, **values) if values else fact

    @cached_property
    def field_parsers(self) -> list[tuple[str, Callable[[bytes], Any]]]:
        """The fields that the pattern fills, and how each is made of its group's text."""
        if self.fact is None or isinstance(self, SiteRule):
            return []
        fields = (each for each in dataclasses.fields(self.fact) if "parse" in each.metadata)
        filled = (each for each in fields if each.name in self.group_names)
        return [(each.name, each.metadata["parse"] or _BY_TYPE[str(each.type)]) for each in filled]

    def _is_inside(self, message: bytes) -> bool:
        for text in self.contains:  # `in` first tries to take the text for a number, so `find` is faster.
            if message.find(text) >= 0 and (text not in self.strerror or self._own_error.search(message)):
                return True
        return False

    @cached_property
    def _own_error(self) -> re.Pattern[bytes]:
        texts = b"|".join(map(re.escape, self.strerror))
        return re.compile(_STRERROR % {b"texts": rb"(?:%b)(?:\ in\ system)?" % texts})  # ENFILE extends EMFILE's text.


class SiteRule(Rule):
    """A site's pattern runs under a time limit, so `match` can raise TimeoutError. It fills no field of the fact."""

    @cached_property
    def guarded(self) -> SitePattern:
        return compile_site_pattern(self.pattern)

    @cached_property
    def group_names(self) -> frozenset[str]:
        return self.guarded.group_names if self.pattern else frozenset()

    def match(self, message: bytes) -> Groups | None:
        if message.startswith(self.starts):
            return self.guarded.match(message[:_REACH]) if self.pattern else {}
        if self.contains and self._is_inside(message):
            return self.guarded.search(message) if self.pattern else {}
        return None


_BY_TYPE: dict[str, Callable[[bytes], Any]] = {
    "str": lambda text: text.decode(errors="replace"),
    "int": int,
    "int | None": int,
    "float": float,
    "bool": bool,
}
