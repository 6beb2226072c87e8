"""The readers' rates as an SVG bar chart. It brings its own background, so it reads on a light or a dark page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from bench.figures import rounded
from bench.parts.scan import FALLBACK, LIMIT, MTAIL, ONE_CORE, SCAN

_WIDTH, _LEFT, _LONGEST, _ROW, _GAP, _TOP = 760, 210, 390, 22, 18, 62
_KINDS = {LIMIT: "other", SCAN: "ours", ONE_CORE: "fallback", FALLBACK: "fallback", MTAIL: "other"}
_STYLE = """
svg { --page: #ffffff; --ink: #1f2328; --ours: #0969da; --fallback: #79b8f3; --other: #8c959f; }
@media (prefers-color-scheme: dark) {
  svg { --page: #0d1117; --ink: #e6edf3; --ours: #58a6ff; --fallback: #2a62a8; --other: #6e7681; }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink); }
.strong { font-weight: 600; }
.page { fill: var(--page); }
.ours { fill: var(--ours); }
.fallback { fill: var(--fallback); }
.other { fill: var(--other); }
"""


def svg(rates: Mapping[str, Mapping[str, float]], mib: int) -> str:
    """`rates` are MiB/s by workload and reader. All bars share one linear scale."""
    scale = _LONGEST / max(rate for readers in rates.values() for rate in readers.values())
    shapes, y = [], _TOP
    for name, readers in rates.items():
        shapes += [f'<text class="strong" x="16" y="{y + 14}">{name}</text>', *_bars(readers, scale, y)]
        y += _ROW * len(readers) + _GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" viewBox="0 0 {_WIDTH} {y}">',
            "<title>Reading speed by workload</title>",
            f"<style>{_STYLE}</style>",
            f'<rect class="page" width="{_WIDTH}" height="{y}" rx="6"/>',
            '<text class="strong" x="16" y="26">Reading speed in MiB/s; longer is better</text>',
            f'<text x="16" y="45">Whole processes on {mib} MiB of logs. Counting newlines is the limit.</text>',
            *shapes,
            "</svg>\n",
        ]
    )


def _bars(readers: Mapping[str, float], scale: float, top: int) -> Iterator[str]:
    for row, (reader, rate) in enumerate(readers.items()):
        y, length, label = top + row * _ROW, max(1.0, rate * scale), rounded(rate)
        if reader == SCAN and MTAIL in readers:
            label += f" ({rounded(rate / readers[MTAIL])} times mtail)"
        weight = ' class="strong"' if reader == SCAN else ""
        yield f'<text{weight} x="{_LEFT - 8}" y="{y + 14}" text-anchor="end">{reader}</text>'
        yield f'<rect class="{_KINDS[reader]}" x="{_LEFT}" y="{y + 1}" width="{length:.1f}" height="{_ROW - 4}"/>'
        yield f'<text{weight} x="{_LEFT + length + 6:.1f}" y="{y + 14}">{label}</text>'
