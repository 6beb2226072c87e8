"""A status page as its visitor reads it, and a visitor who keeps reloading one."""

from __future__ import annotations

import html
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tests.e2e.monitor import Monitor, fetch

GREEN, AMBER, RED = "good", "warn", "bad"
_RELOAD_AFTER = 0.5


class StatusPage(NamedTuple):
    source: str

    @property
    def tone(self) -> str:
        return self._part(r'<h1 class="(\w+)"')

    @property
    def headline(self) -> str:
        return _words(self._part(r"<h1[^>]*>(.*?)</h1>"))

    @property
    def lead(self) -> str:
        """Where the worst fault is, and what to do first."""
        return _words(self._part(r'<div id="lead">(.*?)</div>'))

    @property
    def text(self) -> str:
        return _words(self.source)

    @property
    def collectors(self) -> list[dict[str, str]]:
        """The rows of that table, by the headings of its columns."""
        table = self._part(r'<section id="collectors">(.*?)</section>')
        headings, *rows = (
            [_words(cell) for cell in re.findall(r"(?s)<t[hd][^>]*>(.*?)</t[hd]>", row)]
            for row in re.findall(r"(?s)<tr>(.*?)</tr>", table)
        )
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def _part(self, pattern: str) -> str:
        found = re.search(pattern, self.source, re.DOTALL)
        assert found, f"the page has no {pattern}"
        return found[1]


class Look(NamedTuple):
    time: float  # when the page had arrived
    tone: str
    headline: str


@contextmanager
def reloading(monitor: Monitor, link: str) -> Iterator[list[Look]]:
    """A list that grows by two looks a second. They have a thread of their own, so that no query delays them."""
    looks: list[Look] = []
    enough = threading.Event()

    def reload() -> None:
        while not enough.is_set():
            page = StatusPage(fetch(link).decode())
            looks.append(Look(time.time(), page.tone, page.headline))
            enough.wait(_RELOAD_AFTER)

    with monitor.machine.thread() as thread:
        visit = thread.submit(reload)
        try:
            yield looks
        finally:
            enough.set()
        visit.result()


def _words(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<br>", " "))).split())
