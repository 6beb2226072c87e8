"""This module finds the fatal errors in HTCondor's binaries, and counts how the exporter sorts them.

A fatal error's text looks like any other. Only the call that it is passed to tells it apart, so the code is read.
"""

from __future__ import annotations

import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from audit.binaries import binaries
from audit.formats import fill
from exporter.parse.fatalerrors import sort_fatal_error

# On x86-64 the first argument goes into rdi. The name of the source file is loaded just before.
_STEP = re.compile(
    rb"\tlea +\S+\(%rip\),%(?P<register>\w+) +# (?P<address>[\da-f]+) |\t(?:call|jmp) [^\n]*?(?P<to><[^\n]*)"
)
_EXCEPT = re.compile(rb"<(?:_Z8)?_EXCEPT_")


class Fatal(NamedTuple):
    form: str
    source: str

    @property
    def trouble(self) -> str:
        """A form that names its setting or its file at run time is tried with either."""
        lines = (f'ERROR "{fill(self.form, value, "7")}" at line 1 in file {self.source}' for value in ("A_B", "/a/b"))
        return next(filter(None, (sort_fatal_error(line.encode()).trouble for line in lines)), "")


def read_fatal_errors(roots: Iterable[Path]) -> set[Fatal]:
    found: dict[str, Fatal] = {}
    for path in (path for root in roots for path, _ in binaries(root)):
        code = subprocess.run(["objdump", "-d", "--no-show-raw-insn", path], capture_output=True, check=False).stdout
        found |= {each.form: each for each in calls_in(code, path.read_bytes())}
    return set(found.values())


def calls_in(code: bytes, binary: bytes) -> Iterator[Fatal]:
    """`code` is the disassembled `binary`, whose constants lie in the file where they lie in memory."""
    form = source = ""
    for step in _STEP.finditer(code):
        if step["address"]:
            at = int(step["address"], 16)
            text = binary[at : at + 1024].partition(b"\0")[0].decode("latin-1").strip()
            source = text if text.endswith((".cpp", ".h")) else source
            form = text if step["register"] == b"rdi" else form
        else:
            if form and _EXCEPT.match(step["to"]):
                yield Fatal(form, source)
            form = form if b"__errno_location" in step["to"] else ""


def summary(fatal_errors: set[Fatal], *, with_unsorted: bool = False) -> str:
    if not fatal_errors:
        return "No fatal error was found, which takes binaries for x86-64."
    by_trouble: defaultdict[str, list[str]] = defaultdict(list)
    for each in fatal_errors:
        by_trouble[each.trouble].append(each.form)
    unsorted, number = sorted(by_trouble.pop("", [])), len(fatal_errors)
    kinds = ", ".join(f"{name} {n}" for name, n in Counter({k: len(v) for k, v in by_trouble.items()}).most_common())
    share = f"{number - len(unsorted)} of {number} fatal errors ({1 - len(unsorted) / number:.0%}) are sorted: {kinds}."
    return "\n".join([*(f"unsorted: {form}" for form in unsorted if with_unsorted), share])
