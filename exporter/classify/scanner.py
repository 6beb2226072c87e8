"""Find the lines of a block that hold any of some literals, without looking at the others in Python."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

ENGINES = ("auto", "re")
_SHORTEST = 50  # Only such short literals are often part of others, and a site can have tens of thousands.


class Scanner(Protocol):
    def scan(self, block: bytes) -> list[list[int]]:
        """For each group of literals, rising offsets: where a literal ends, at least once in each line that has any."""


class HyperscanScanner:
    """This finds all groups in one pass."""

    def __init__(self, groups: list[list[bytes]], any_case: bool) -> None:
        import hyperscan

        self._database = hyperscan.Database()
        # Each literal keeps its place as its id, since shared ids take six times as long to compile.
        literals = [literal for group in groups for literal in group]
        self._database.compile(literals, flags=hyperscan.HS_FLAG_CASELESS if any_case else 0, literal=True)
        self._group_of = [number for number, group in enumerate(groups) for _ in group]
        self._groups = range(len(groups))
        self._new_scratch = hyperscan.Scratch
        self._scratches: list[Any] = []  # One serves one scan at a time.

    def scan(self, block: bytes) -> list[list[int]]:
        ends: list[list[int]] = [[] for _ in self._groups]
        group_of = self._group_of

        def note_hit(literal: int, _start: int, end: int, _flags: int, _context: object) -> None:
            ends[group_of[literal]].append(end)

        try:
            scratch = self._scratches.pop()
        except IndexError:
            scratch = self._new_scratch(self._database)
        self._database.scan(block, note_hit, 0, None, scratch)
        self._scratches.append(scratch)
        return list(map(sorted, ends))


class ReScanner:
    def __init__(self, groups: list[list[bytes]], any_case: bool) -> None:
        self._patterns = [re.compile(_as_trie(sorted(group))) if group else None for group in groups]
        self._any_case = any_case

    def scan(self, block: bytes) -> list[list[int]]:
        block = block.lower() if self._any_case else block
        return [[found.end() for found in each.finditer(block)] if each else [] for each in self._patterns]


def _as_trie(literals: list[bytes]) -> bytes:
    """`re` tries alternatives one by one, so factor out what sorted literals have in common."""
    if len(literals) == 1 or not literals[0]:
        return re.escape(literals[0])
    branches: dict[bytes, list[bytes]] = {}
    for literal in literals:
        branches.setdefault(literal[:1], []).append(literal[1:])
    choices = [re.escape(first) + _as_trie(rests) for first, rests in branches.items()]
    return choices[0] if len(choices) == 1 else b"(?:%b)" % b"|".join(choices)


def cpu_runs_hyperscan(cpuinfo: str) -> bool:
    """On x86 it needs SSE4.2, and crashes without. Other processors list no `flags`."""
    flags = re.search(r"^flags\s*:(.*)", cpuinfo, re.MULTILINE)
    return flags is None or "sse4_2" in flags[1].split()


@cache
def hyperscan_works() -> bool:
    if find_spec("hyperscan") is None:
        return False
    if sys.platform == "win32":
        import ctypes

        ssse3 = 36
        if not ctypes.windll.kernel32.IsProcessorFeaturePresent(ssse3):
            return False
    elif sys.platform == "linux":
        try:
            with Path("/proc/cpuinfo").open(encoding="ascii", errors="replace") as cpuinfo:
                if not cpu_runs_hyperscan(cpuinfo.read(8192)):
                    return False
        except OSError:
            return False
    try:
        import hyperscan  # noqa: F401
    except ImportError:
        return False
    return True


def engine_name(setting: str) -> str:
    return "hyperscan" if setting == "auto" and hyperscan_works() else "re"


def make_scanner(groups: Iterable[Iterable[bytes]], setting: str, any_case: bool = False) -> Scanner:
    needed = [_without_redundant(map(bytes.lower, group) if any_case else group) for group in groups]
    return (HyperscanScanner if engine_name(setting) == "hyperscan" else ReScanner)(needed, any_case)


def _without_redundant(literals: Iterable[bytes]) -> list[bytes]:
    """A literal that holds another finds no further line, and each hit costs a call into Python."""
    kept: list[str] = []
    for literal in sorted((each.decode("latin-1") for each in literals), key=len):  # `in` is much faster on str.
        if not any(map(literal.__contains__, kept[:_SHORTEST])):
            kept.append(literal)
    return [each.encode("latin-1") for each in kept]
