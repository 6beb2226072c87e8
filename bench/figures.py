"""A measured figure beside its target, and the table of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    figure: str
    target: str = ""
    met: bool | None = None


def at_most(what: str, value: float, limit: float, unit: str, detail: str = "") -> Figure:
    return Figure(what, _shown(value, unit, detail), f"at most {_shown(limit, unit)}", value <= limit)


def at_least(what: str, value: float, limit: float, unit: str, detail: str = "") -> Figure:
    return Figure(what, _shown(value, unit, detail), f"at least {_shown(limit, unit)}", value >= limit)


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(figures: Iterable[Figure]) -> str:
    rows = [("what", "figure", "target", "met"), ("---",) * 4]
    rows += [(*figure[:3], {True: "yes", False: "**no**", None: ""}[figure.met]) for figure in figures]
    return "\n".join(f"| {' | '.join(' '.join(cell.replace('|', '/').split()) for cell in row)} |" for row in rows)


def _shown(value: float, unit: str, detail: str = "") -> str:
    return f"{rounded(value)} {unit}" + (f" ({detail})" if detail else "")
