"""What the tree's programs and libraries ask of the system."""

from __future__ import annotations

import re
from pathlib import Path

from common import GLIBC, BuildError, run

_PART_OF_GLIBC = re.compile(r"lib(?:c|m|dl|rt|pthread|util|resolv)\.so\.\d+|ld-linux-[\w-]+\.so\.\d+")


def files(tree: Path) -> list[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return [path for path in sorted(tree.rglob("*")) if path.is_file() and is_elf(path)]


def libraries(file: Path) -> set[str]:
    """Those that it needs beside glibc."""
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "--dynamic", "--wide", file))
    return {name for name in needed if not _PART_OF_GLIBC.fullmatch(name)}


def too_new(file: Path) -> list[str]:
    """The versions of glibc that it needs and may not. One with no number, as GLIBC_ABI_DT_RELR, is among them."""
    needs = run("readelf", "--version-info", "--wide", file).partition("Version needs section")[2]
    return sorted({name for name in re.findall(r"Name: GLIBC_(\S+)", needs) if not _is_old_enough(name)})


def _is_old_enough(version: str) -> bool:
    if not re.fullmatch(r"\d+(\.\d+)+", version):
        return False
    return [*map(int, version.split("."))] <= [*map(int, GLIBC.split("."))]


def check(tree: Path, library_folder: Path) -> None:
    faults = []
    for file in files(tree):
        name = file.relative_to(tree)
        faults += [f"{name} needs glibc {version}, and {GLIBC} is the limit" for version in too_new(file)]
        absent = sorted(each for each in libraries(file) if not (library_folder / each).is_file())
        faults += [f"{name} needs {each}, which is neither in the tree nor part of glibc" for each in absent]
    if faults:
        raise BuildError("\n".join(faults))
