"""Find the rules that a message falls under."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from itertools import accumulate

from exporter.classify.message import Message, MessageMaker
from exporter.classify.quotations import built_in_quotations
from exporter.classify.rule import MAX_FIELD, Action, Rule, SiteRule
from exporter.classify.rulebook import built_in_rules, story_rules
from exporter.classify.scanner import Scanner, make_scanner
from exporter.events.fact import variant
from exporter.events.families import LimitOverflow, OtherError
from exporter.parse.error_shapes import shape_of
from exporter.parse.lognames import UNKNOWN
from exporter.parse.secrets import HASH, SIGNS_OF_SECRETS, cut_claim_ids, cut_secrets

_SIEVE_BYTES = 40  # The sieve may catch too much, and short literals keep it within the scanners' limits.
_CLUSTER_BYTES = 11  # A cluster's number and the dot after it have at most so many.
_MAX_CHOICES = 1024  # Only hostile text combines the rules' literals in so many ways.
_OTHER_ERROR = OtherError()
_OUT_OF_TIME = Rule("out-of-time", "", LimitOverflow("pattern_time"), "", also=True)


def make_sieve(rules: Iterable[Rule], engine: str) -> Scanner:
    """This finds, in any case, what can matter in the middle of a message: a `contains` or a sign of a secret."""
    inner = (literal for rule in rules if rule.kind is not OtherError and not rule.opening for literal in rule.contains)
    return make_scanner([{text[:_SIEVE_BYTES] for text in (*inner, *SIGNS_OF_SECRETS)}], engine, any_case=True)


class Matcher:
    """The rules of one daemon. A site's rules come first, so they can silence or override.

    The sieve catches few messages. The beginning of any other names the one or two rules to try.
    """

    def __init__(self, rules: tuple[Rule, ...], engine: str, sieve: Scanner, quoting: tuple[bytes, ...] = ()) -> None:
        """`quoting` finds the daemon's quotations that can have several lines."""
        self._rules, self._engine, self._sieve, self._quoting = rules, engine, sieve, quoting
        self._quotations = built_in_quotations()
        self._fallbacks = [rule for rule in rules if rule.kind is OtherError]
        self._specific = [rule for rule in rules if rule.kind is not OtherError]
        self._starts = sorted({b"", *(literal for rule in self._specific for literal in (*rule.starts, rule.opening))})
        # These are str because `in` is much faster on that.
        self._inner = {text.decode("latin-1") for rule in self._specific if not rule.opening for text in rule.contains}
        self._candidates: dict[tuple[int, tuple[str, ...]], list[Rule]] = {}
        self._makers: dict[int, MessageMaker] = {}  # The key is the rule's identity.
        self._first_rule_at = cache(self._choose_first_rule)

    @cached_property
    def _scanner(self) -> Scanner:
        """A line that only an `ignore` rule knows need not be found."""
        wanted = (rule for rule in self._rules if rule.kind is not Action.IGNORE and not rule.once_a_cluster)
        before_jobs = [text for rule in self._rules if rule.once_a_cluster for text in rule.contains]
        return make_scanner(
            [{text for rule in wanted for text in rule.literals}, before_jobs, self._quoting], self._engine
        )

    def find(self, block: bytes) -> tuple[list[int], list[int]]:
        """Rising offsets in the lines that are worth reading, and in those that may begin a quotation."""
        hits, jobs, openings = self._scanner.scan(block)
        return sorted([*hits, *_first_and_last_of_each_cluster(jobs, block)]) if jobs else hits, openings

    def read(self, text: bytes, *, headerless: bool = False) -> Message | None:
        """What the rules make of a message, or of a line without a header."""
        return self._read(text, bool(self._sieve.scan(text)[0]), headerless)

    def read_all(self, texts: Iterable[bytes]) -> dict[bytes, Message | None]:
        """The same for many messages. Each is read once, and all go through the sieve together."""
        messages: dict[bytes, Message | None] = dict.fromkeys(texts)
        distinct, caught = list(messages), set()
        if hits := self._sieve.scan(b"\n".join(distinct))[0]:
            ends = list(accumulate(len(text) + 1 for text in distinct))
            caught = {distinct[bisect_right(ends, hit)] for hit in hits}
        starts, first_rule_at = self._starts, self._first_rule_at
        for text in distinct:
            is_plain = text not in caught and (HASH not in text or cut_claim_ids(text) == text)
            first = first_rule_at(bisect_right(starts, stripped := text.rstrip())) if is_plain else None
            if first and (groups := first.rule.match(stripped)):
                messages[text] = first.make(groups)
            else:
                messages[text] = self._read(text, text in caught, False)
        return messages

    def _choose_first_rule(self, place: int) -> MessageMaker | None:
        """Most texts that pass the sieve fall under the first rule for their place, and then nothing else is asked."""
        rule = next(iter(self._choose_candidates(place, ())), None)
        return None if rule is None or rule.also or rule.own_words or isinstance(rule, SiteRule) else self._maker(rule)

    def _maker(self, rule: Rule) -> MessageMaker:
        return self._makers.get(id(rule)) or self._makers.setdefault(id(rule), MessageMaker(rule))

    def _read(self, text: bytes, is_caught: bool, headerless: bool) -> Message | None:
        # HASH is not in the sieve, where a line of many would cost a call for each.
        clean = cut_secrets(text) if is_caught else cut_claim_ids(text) if HASH in text else text
        stripped = clean.rstrip()
        inner = tuple(filter(stripped.decode("latin-1").__contains__, self._inner)) if is_caught else ()
        key = bisect_right(self._starts, stripped), inner
        if (candidates := self._candidates.get(key)) is None:
            if len(self._candidates) >= _MAX_CHOICES:
                self._candidates.clear()
            candidates = self._candidates[key] = self._choose_candidates(*key)
        first = last = None
        for rule in candidates:
            if headerless and not _reads_headerless(rule, stripped):
                continue
            try:
                groups = rule.match(self._quotations.own_words(stripped) if rule.own_words else stripped)
            except TimeoutError:
                rule, groups = _OUT_OF_TIME, {}
            if groups is None:
                continue
            message = self._maker(rule).make(groups)
            if last is None and clean is text and not rule.also:
                return message
            if last is None:
                first = message
            elif not message.ignored:
                last.also, last.is_simple = message, False
            last = message
            if message.ignored or not rule.also:
                break
        if first is None:
            return None if headerless or not stripped else self._as_other_error(stripped)
        if clean is not text and clean != text:
            first.is_simple = False
        return first

    def _as_other_error(self, text: bytes) -> Message | None:
        if (quotation := self._quotations.of(text)) and not quotation.ends_in_error:
            text = self._quotations.own_words(text)
        for rule in self._fallbacks:
            if rule.match(b" " + text[:MAX_FIELD]) is not None:
                return Message(rule, variant(_OTHER_ERROR, shape=shape_of(text[:MAX_FIELD])), is_simple=False)
        return None

    def _choose_candidates(self, place: int, inner: tuple[str, ...]) -> list[Rule]:
        """The rules, in their order, for a text with that place among the sorted `starts`, and with those `contains`.

        In sorted order, all between a text and its prefix has that prefix too. So the entry before the text's place
        has every literal that the text begins with.
        """
        nearest, found = self._starts[place - 1], {literal.encode("latin-1") for literal in inner}
        return [
            rule
            for rule in self._specific
            if nearest.startswith(rule.starts)
            or (nearest.startswith(rule.opening) if rule.opening else found.intersection(rule.contains))
        ]


def _first_and_last_of_each_cluster(jobs: list[int], block: bytes) -> set[int]:
    """The first serves a report that ends within the block, and the last says what holds after it."""
    pairs = [(block[at : at + _CLUSTER_BYTES].partition(b".")[0], at) for at in jobs]
    return {*dict(reversed(pairs)).values(), *dict(pairs).values()}


def _reads_headerless(rule: Rule, line: bytes) -> bool:
    """Such a line can be part of anybody's text, unless it begins as one of HTCondor's does. A site knows its own."""
    return rule.headerless and (isinstance(rule, SiteRule) or line.startswith(rule.starts))


class Matchers:
    """There is one matcher for each daemon, built when its first log is read."""

    def __init__(self, site_rules: tuple[Rule, ...] = (), engine: str = "auto", *, stories: bool = False) -> None:
        """With `stories`, each step of each job is read."""
        # A rule with `also` lets the search go on, so it must be tried before one that ends it.
        self.site_rules = tuple(sorted(site_rules, key=lambda rule: not rule.also))
        rules = built_in_rules()
        if stories:
            rules = (
                *story_rules(),
                *(replace(each, once_a_cluster=False) if each.once_a_cluster else each for each in rules),
            )
        # The built-in `ignore` rules only keep harmless lines from being other errors, so they come last.
        built_in = sorted(rules, key=lambda rule: (not rule.also, rule.kind is Action.IGNORE))
        self.rules = (*self.site_rules, *built_in)
        self.engine = engine
        self._by_daemon: dict[str, Matcher] = {}

    def of(self, daemon: str) -> Matcher:
        if daemon not in self._by_daemon:
            rules = tuple(rule for rule in self.rules if rule.applies_to(daemon))
            quotations = (each for each in built_in_quotations().listed if daemon in (*each.daemons, UNKNOWN))
            quoting = tuple(text for each in quotations for text in each.literals)
            self._by_daemon[daemon] = Matcher(rules, self.engine, self._sieve, quoting)
        return self._by_daemon[daemon]

    @cached_property
    def _sieve(self) -> Scanner:
        return make_sieve(self.rules, self.engine)
