"""Tell a daemon's own words from those that it only repeats. `quotations.yaml` lists the messages that have both."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from exporter import yamlfile
from exporter.classify import prepared
from exporter.parse.lognames import DAEMONS
from exporter.records import dataclass

FILE = Path(__file__).with_suffix(".yaml")
_LAST_ERROR = re.compile(rb"(?:: ?'?|\()[A-Za-z/ -]+'?\)?(?: \((?:errno[:= ]*)?\d+\)| before exec\(\))?\.?$")
_LONGEST_ERROR = 128
_FLAGS = ("always_ends", "ends_in_error")
_KEYS = ("meaning", "daemons", "starts", "contains", "pattern", "ending", "samples", *_FLAGS)


@dataclass(frozen=True)
class Quotation:
    """A kind of message in which the words after `opening` are somebody else's."""

    opening: bytes  # This pattern is made of the keys `starts` and `pattern`.
    # In the logs of these daemons the words can have line breaks. These texts, `starts` and `contains`, find them.
    daemons: frozenset[str]
    literals: tuple[bytes, ...]
    # The daemon closes the message with this, so a first line without it may have later ones.
    ending: re.Pattern[bytes] | None = None
    samples: tuple[str, ...] = ()  # The others' words go in the place of `{}`.
    always_ends: bool = False  # No such message lacks the ending.
    ends_in_error: bool = False  # After the others' words, the daemon says what its call failed with.


class Quotations:
    def __init__(self, listed: tuple[Quotation, ...]) -> None:
        self.listed = listed

    @cached_property
    def _open(self) -> Callable[[bytes], re.Match[bytes] | None]:
        """This is slow to compile, and many logs quote nobody."""
        return re.compile(b"|".join(b"(%b)" % each.opening for each in self.listed)).match

    @cached_property
    def match_with_ending(self) -> Callable[[bytes, int, int], re.Match[bytes] | None]:
        """This finds only the quotations that have an ending."""
        return re.compile(b"|".join(each.opening for each in self.listed if each.ending)).match

    def of(self, message: bytes) -> Quotation | None:
        found = self._open(message)
        return self.listed[found.lastindex - 1] if found and found.lastindex else None

    def own_words(self, message: bytes) -> bytes:
        """The message without the others' words."""
        found = self._open(message)
        if not (found and found.lastindex):
            return message
        error = self.listed[found.lastindex - 1].ends_in_error and _LAST_ERROR.search(message[-_LONGEST_ERROR:])
        return found[0] + error[0] if error else found[0]


@cache
def built_in_quotations() -> Quotations:
    return Quotations(prepared.read([FILE], Quotation, read_quotation))


def read_quotation(node: yamlfile.Node) -> Quotation:
    given = node.mapping(_KEYS, required=("meaning", "samples"))

    def texts(key: str) -> tuple[bytes, ...]:
        return tuple(text.encode() for text in given[key].texts()) if key in given else ()

    return Quotation(
        opening=b"|".join((*map(re.escape, texts("starts")), *texts("pattern"))),
        daemons=frozenset(item.choice(DAEMONS) for item in given["daemons"].items())
        if "daemons" in given
        else frozenset(),
        literals=texts("starts") + texts("contains"),
        ending=re.compile(rb"%b\s*$" % texts("ending")[0]) if "ending" in given else None,
        samples=given["samples"].texts(),
        **{flag: given[flag].boolean() for flag in _FLAGS if flag in given},
    )
