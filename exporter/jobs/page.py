"""Lay text out. Everything passes through here, so no log text can steer the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from exporter.diagnose import phrases
from exporter.jobs.steps import Step
from exporter.parse.secrets import display, printable
from exporter.report.report import Report
from exporter.report.text import Line, wrapped

BLANK: Line = "", ""


class Page:
    def __init__(self, report: Report, width: int) -> None:
        self._report, self._width = report, width

    def wrap(self, text: str, first: str = "", rest: str = "", style: str = "") -> Iterator[Line]:
        return wrapped(self._width, printable(text), first, rest, style)

    def stamp(self, time: float) -> str:
        return phrases.stamp(time, self._report.zone)

    def quotes(self, steps: Iterable[Step]) -> Iterator[Line]:
        """A line is not wrapped, so that it can be searched for and copied."""
        for step in steps:
            file = printable(step.file.removeprefix(self._report.common_folder))
            yield f"    {file}:{step.line}: {display(step.text)}", "dim"

    def table(self, rows: Sequence[Sequence[str]], words: int) -> Iterator[Line]:
        """The first so many columns have words, and the others numbers. The first row is the heading."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for number, row in enumerate(rows):
            cells = (
                cell.ljust(width) if place < words else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            yield printable(f"  {'  '.join(cells)}".rstrip()), "" if number else "dim"
