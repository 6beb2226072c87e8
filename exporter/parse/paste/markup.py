"""Take the text out of HTML, such as a mail archive's page."""

from __future__ import annotations

import re
from html.parser import HTMLParser

_BLOCKS = frozenset({"blockquote", "div", "h1", "h2", "h3", "li", "p", "pre", "tr"})
_UNSEEN = frozenset({"script", "style", "title"})


def text_of_html(source: bytes) -> bytes:
    """The source's own line breaks stay, since a piece of a page may come without its `<pre>`."""
    reader = _TextReader()
    # The parser raises on a marked section that it does not know, and on a character's number that has no end.
    reader.feed(re.sub(r"(?<=<!)\[|&#\d{9,}", "", source.decode(errors="surrogateescape")))
    reader.close()
    return "".join([*reader.pieces, "\n"]).replace("\xa0", " ").encode(errors="surrogateescape")


class _TextReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces = [""]
        self._is_unseen = self._has_just_broken = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_unseen = tag in _UNSEEN
        self._break_if(tag == "br" or self._ends_a_line(tag))

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen = False
        self._break_if(self._ends_a_line(tag))

    def handle_data(self, data: str) -> None:
        if self._has_just_broken:
            data = data.removeprefix("\r").removeprefix("\n")
        self._has_just_broken = False
        if data and not self._is_unseen:
            self.pieces.append(data)

    def _ends_a_line(self, tag: str) -> bool:
        return tag in _BLOCKS and self.pieces[-1][-1:] not in ("", "\n")

    def _break_if(self, is_due: bool) -> None:
        if is_due:
            self.pieces.append("\n")
            self._has_just_broken = True
