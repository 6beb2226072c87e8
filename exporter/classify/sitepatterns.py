"""Guard the reader against a site's patterns and fixed texts, which no test of ours has seen.

A pattern is written for Python's `re`, which cannot be stopped and holds the interpreter's lock while it runs. So `re`
only checks the pattern, and the library `regex` runs it under a time limit.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from re import _parser as re_parser  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import regex

MAX_LITERAL_BYTES = 16_000  # Hyperscan refuses a longer literal.
MAX_SHARED_START_BYTES = 450  # The `re` scanner takes two of Python's 1,000 stack frames for each shared byte.
MAX_LITERALS = 50_000  # Either scanner takes about two seconds to compile this many, for each daemon.
MAX_PATTERN_ITEMS = 100_000  # `regex` writes counted repeats out in memory.
MAX_PLAIN_RUN_BYTES = 1000  # `regex` prepares a run of plain text in cubic time, which its time limit does not cover.

# Every line gets the first limit. The longer tries are paid from a reserve, so that a rare long line gets its answer
# while a log full of hostile lines soon gets only the shortest limit. All of these are seconds of processor time.
_FIRST_LIMIT = 0.01
_LONGER_LIMITS = (0.05, 0.5)
_LIMIT_WITHOUT_RESERVE = 0.001
_FULL_RESERVE = 3.0
_REFILL_PER_LINE = 0.0002
_MAX_COSTLY = 32  # So many answers that were paid from the reserve are kept, or a line that repeats would use it up.

# `re` reads these as plain text. `regex` would read `{e}` as a fuzzy match, `[:alpha:]` as a class, and the odd bytes
# as spaces to skip under `(?x)`. Escapes and counted repeats are matched only to step over them.
_READ_DIFFERENTLY = re.compile(rb"(?s)\\?(?P<byte>[\x1c-\x1f\x85\xa0])|\\.|\{(?:\d+|\d*,\d*)\}|(?P<mark>\{|(?<=\[):)")
_REPEATS = (re_parser.MAX_REPEAT, re_parser.MIN_REPEAT, re_parser.POSSESSIVE_REPEAT)


class SitePattern:
    """A site's pattern. Both methods return its named groups, and raise TimeoutError if the time limit stops them."""

    def __init__(self, compiled: regex.Pattern[bytes], *, starts_with_any_text: bool) -> None:
        self.group_names = frozenset(compiled.groupindex)
        self._compiled, self._starts_with_any_text = compiled, starts_with_any_text
        self._reserve = _FULL_RESERVE
        self._costly: dict[bytes, dict[str, bytes] | None] = {}

    def match(self, message: bytes) -> dict[str, bytes] | None:
        return self._run(self._compiled.match, message)

    def search(self, message: bytes) -> dict[str, bytes] | None:
        # A leading `.*` has tried every start already, and a search would repeat that work for each byte.
        if self._starts_with_any_text and b"\n" not in message:
            return self.match(message)
        return self._run(self._compiled.search, message)

    def _run(self, find: Callable[..., regex.Match[bytes] | None], message: bytes) -> dict[str, bytes] | None:
        self._reserve = min(_FULL_RESERVE, self._reserve + _REFILL_PER_LINE)
        costly = self._costly
        if message in costly:
            return costly[message]
        limit = _FIRST_LIMIT if self._reserve >= _LONGER_LIMITS[0] else _LIMIT_WITHOUT_RESERVE
        while True:
            try:
                found = find(message, timeout=limit, concurrent=True)
            except TimeoutError:
                limit = next((longer for longer in _LONGER_LIMITS if limit < longer <= self._reserve), 0.0)
                if not limit:
                    raise TimeoutError(
                        "the pattern took too long on a line; avoid a repeat inside a repeat, and several `.*`"
                    ) from None
                self._reserve -= limit
            else:
                groups = None if found is None else found.groupdict(b"")
                if limit > _FIRST_LIMIT:
                    self._costly = dict([*costly.items(), (message, groups)][-_MAX_COSTLY:])
                return groups


def compile_site_pattern(source: bytes) -> SitePattern:
    """The pattern, ready to run. Raises ValueError with the cause and the remedy if it cannot run."""
    import regex  # The library takes memory that a site without patterns should not pay.

    try:
        with warnings.catch_warnings(action="ignore"):  # `re` warns of syntax that it may read differently one day.
            re.compile(source)
            parsed = re_parser.parse(source)
        if (
            _written_out_size(parsed) <= MAX_PATTERN_ITEMS
            and max(_plain_runs(parsed), default=0) <= MAX_PLAIN_RUN_BYTES
        ):
            compiled = regex.compile(_READ_DIFFERENTLY.sub(_as_plain_text, source), regex.VERSION0)
            return SitePattern(compiled, starts_with_any_text=_starts_with_any_text(parsed))
    except (re.error, regex.error, OverflowError, ValueError) as error:
        raise ValueError(
            f"pattern is not a valid regular expression: {error}; put a \\ before a sign that is meant as text"
        ) from None
    except RecursionError:
        raise ValueError("pattern has too many brackets inside each other; split it into several rules") from None
    raise ValueError(
        f"pattern is too large; use smaller counts in its repeats, and at most {MAX_PLAIN_RUN_BYTES} bytes "
        "of plain text in a row"
    )


def check_literals(literals: Sequence[bytes]) -> None:
    """Raise ValueError unless both scanners can compile these texts, so that a file is valid on every machine."""
    distinct = sorted(set(literals))
    if len(distinct) > MAX_LITERALS:
        raise ValueError(
            f"the rules have {len(distinct)} fixed texts, and the limit is {MAX_LITERALS}; "
            "give the part that they share, and tell them apart with 'pattern'"
        )
    for literal in distinct:
        if len(literal) > MAX_LITERAL_BYTES:
            raise ValueError(
                f"the fixed text {_opening(literal)} has {len(literal)} bytes, and the limit is {MAX_LITERAL_BYTES}; "
                "give a short part of it"
            )
    for literal, following in pairwise(distinct):
        if len(literal) > MAX_SHARED_START_BYTES and following.startswith(literal[: MAX_SHARED_START_BYTES + 1]):
            raise ValueError(
                f"two fixed texts that start with {_opening(literal)} are the same for more than "
                f"{MAX_SHARED_START_BYTES} bytes; give the part in which they differ, under 'contains'"
            )


def _opening(literal: bytes) -> str:
    return repr(literal[:40].decode(errors="replace") + "...")


def _as_plain_text(token: re.Match[bytes]) -> bytes:
    character = token["byte"] or token["mark"]
    return b"\\x%02x" % character[0] if character else token[0]


def _written_out_size(part: Any) -> int:
    """The number of items in a part of a parsed pattern, with a copy for each repetition that a repeat requires."""
    if isinstance(part, re_parser.SubPattern):
        return sum(
            (1 + operand[0]) * _written_out_size(operand[2]) if kind in _REPEATS else 1 + _written_out_size(operand)
            for kind, operand in part
        )
    return sum(map(_written_out_size, part)) if isinstance(part, tuple | list) else 0


def _plain_runs(part: Any) -> Iterator[int]:
    """The length of each run of plain bytes in a part of a parsed pattern."""
    if isinstance(part, re_parser.SubPattern):
        yield from (len(list(run)) for kind, run in groupby(part, lambda item: item[0]) if kind is re_parser.LITERAL)
    if isinstance(part, re_parser.SubPattern | tuple | list):
        for inner in part:
            yield from _plain_runs(inner)


def _starts_with_any_text(parsed: Any) -> bool:
    if not parsed or parsed[0][0] not in (re_parser.MAX_REPEAT, re_parser.MIN_REPEAT):
        return False
    _, most, repeated = parsed[0][1]
    return bool(most == re_parser.MAXREPEAT and list(repeated) == [(re_parser.ANY, None)])
