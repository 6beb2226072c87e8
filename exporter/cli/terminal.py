"""Print styled lines, for a terminal or a pipe."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterable

from exporter.report.text import Line

_PIPE_WIDTH, _MAX_WIDTH = 80, 110


def print_lines(lines_of_width: Callable[[int], Iterable[Line]]) -> None:
    encoding = sys.stdout.encoding
    if not sys.stdout.isatty():
        for line, _ in lines_of_width(_PIPE_WIDTH):
            sys.stdout.write(f"{line}\n".encode(encoding, errors="replace").decode(encoding))
        return
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line, style in lines_of_width(max(40, min(shutil.get_terminal_size().columns, _MAX_WIDTH))):
        console.print(line.encode(encoding, errors="replace").decode(encoding), style=style or None)
