"""Find the rules that a message falls under."""

from __future__ import annotations

from functools import cached_property

from exporter.classify.message import Message, read_message
from exporter.classify.rule import MAX_FIELD, Action, Rule
from exporter.classify.rulebook import built_in_rules
from exporter.classify.scanner import Scanner, make_scanner
from exporter.events.families import LimitOverflow, OtherError
from exporter.parse.secrets import cut_secrets
from exporter.parse.shapes import shape_of

_PREFIX = 4  # No literal is shorter.
_REMEMBERED = 1024  # An outage repeats a few messages. The cap bounds the memory when it does not.
_LONGEST_REMEMBERED = 600
_OUT_OF_TIME = Rule("out-of-time", "", LimitOverflow("pattern_time"), "", also=True)


class Matcher:
    """The rules of one daemon. A site's rules come first, so they can silence or override."""

    def __init__(self, rules: tuple[Rule, ...], engine: str) -> None:
        self.known: dict[bytes, Message] = {}
        # The key is all that follows a line's stamp, and the value has the pid too.
        self.known_lines: dict[bytes, tuple[Message, bytes]] = {}
        self._rules, self._engine = rules, engine
        self._fallbacks = [rule for rule in rules if isinstance(rule.event, OtherError)]
        self._specific = [rule for rule in rules if not isinstance(rule.event, OtherError)]
        self._anywhere = tuple({literal.decode("latin-1") for rule in self._specific for literal in rule.contains})
        self._prefixes = {literal[:_PREFIX] for rule in self._specific for literal in rule.starts}
        self._candidates_by: dict[tuple[bytes, tuple[str, ...]], list[Rule]] = {}

    @cached_property
    def scanner(self) -> Scanner:
        """A line that only an `ignore` rule knows need not be found."""
        wanted = (rule for rule in self._rules if rule.event is not Action.IGNORE)
        return make_scanner({text for rule in wanted for text in rule.starts + rule.contains}, self._engine)

    def read(self, text: bytes, *, headerless: bool = False) -> Message | None:
        """What the rules make of a message. One that is ignored has a result too, so that it is remembered."""
        clean = cut_secrets(text)
        stripped = clean.rstrip()
        first = last = None
        is_final = True  # The same text would get the same answer again.
        for rule in self._candidates(stripped):
            if headerless and not rule.headerless:
                continue
            try:
                groups = rule.match(stripped)
            except TimeoutError:
                rule, groups, is_final = _OUT_OF_TIME, {}, False
            if groups is None:
                continue
            if rule.event is Action.IGNORE and first:
                break
            message = read_message(rule, groups)
            if last is None:
                first = message
            else:
                last.also = message
            last = message
            if not rule.also or rule.event is Action.IGNORE:
                break
        else:
            if first is None and not headerless:
                first = self._as_other_error(stripped)
        if first:
            first.has_secret = clean != text
        if first and is_final and not headerless and len(text) <= _LONGEST_REMEMBERED:
            if len(self.known) >= _REMEMBERED:
                self.known.clear()
            self.known[text] = first
        return first

    def remember_line(self, after_stamp: bytes, message: Message, pid: bytes) -> None:
        if len(self.known_lines) >= _REMEMBERED:
            self.known_lines.clear()
        if len(after_stamp) <= _LONGEST_REMEMBERED:
            self.known_lines[after_stamp] = message, pid

    def _as_other_error(self, text: bytes) -> Message | None:
        for rule in self._fallbacks:
            if rule.match(b" " + text[:MAX_FIELD]) is not None:
                return Message(rule, OtherError(shape_of(text[:MAX_FIELD])))
        return None

    def _candidates(self, text: bytes) -> list[Rule]:
        """The rules, in their order, that start as the text does or whose `contains` it has."""
        characters, prefix = text.decode("latin-1"), text[:_PREFIX]  # `in` is much faster on str.
        key = (
            prefix if prefix in self._prefixes else b"",
            tuple([each for each in self._anywhere if each in characters]),
        )
        if (rules := self._candidates_by.get(key)) is None:
            if len(self._candidates_by) >= _REMEMBERED:
                self._candidates_by.clear()
            contained = {each.encode("latin-1") for each in key[1]}
            rules = self._candidates_by[key] = [
                rule
                for rule in self._specific
                if any(literal[:_PREFIX] == prefix for literal in rule.starts) or contained.intersection(rule.contains)
            ]
        return rules


class Matchers:
    """There is one matcher for each daemon, built when its first log is read."""

    def __init__(self, site_rules: tuple[Rule, ...] = (), engine: str = "auto") -> None:
        # A rule with `also` lets the search go on, so it must be tried before one that ends it.
        self.site_rules = tuple(sorted(site_rules, key=lambda rule: not rule.also))
        # The built-in `ignore` rules only keep harmless lines from being other errors, so they come last.
        built_in = sorted(built_in_rules(), key=lambda rule: (not rule.also, rule.event is Action.IGNORE))
        self.rules = (*self.site_rules, *built_in)
        self.engine = engine
        self._by_daemon: dict[str, Matcher] = {}

    def of(self, daemon: str) -> Matcher:
        if daemon not in self._by_daemon:
            self._by_daemon[daemon] = Matcher(tuple(r for r in self.rules if r.applies_to(daemon)), self.engine)
        return self._by_daemon[daemon]
