"""A progress bar on standard error, for long runs on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from exporter.scan.logs import StoredLogs

LARGE = 16 << 20  # bytes of logs


@contextmanager
def progress_bar(what: str, total: int, *, wanted: bool) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with how much is done."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(what, total=total)
        yield lambda done: progress.update(task, completed=done)


@contextmanager
def reading_bar(stored: StoredLogs) -> Iterator[None]:
    with progress_bar("Reading", stored.inputs.size, wanted=stored.inputs.size > LARGE) as stored.reader.on_progress:
        yield
