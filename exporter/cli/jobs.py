"""`jobs`: say what happened to jobs."""

from __future__ import annotations

import os
import re
import sys
import time
from contextlib import closing
from functools import partial

from exporter.cli.arguments import Call, apply_log_level
from exporter.cli.progress import reading_bar
from exporter.cli.terminal import print_lines
from exporter.errors import UsageError
from exporter.jobs import as_json, as_text
from exporter.jobs.history import History
from exporter.jobs.selection import Selection
from exporter.scan.logs import StoredLogs


def run(call: Call) -> int:
    for path in call.paths:
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", path) and not os.path.exists(path):
            raise UsageError(f"there is no file or folder {path}; for the job with that id, write --job {path}")
    settings = call.settings()
    apply_log_level(settings)
    now, given = time.time(), call.options.get
    selection = Selection(given("job", ""), given("owner", ""), given("worker", ""), *call.period(settings, now))
    stored = StoredLogs(settings, now, number_lines=True, stories=True)
    with reading_bar(stored):
        history = History(stored, selection)
    with closing(history):
        status = stored.finish()
        if given("format") == "json":
            sys.stdout.writelines(as_json.pieces(history))
        else:
            print_lines(partial(as_text.lines, history))
    return status
