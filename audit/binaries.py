"""This module finds the daemons of an HTCondor installation, and reads the texts that are compiled into them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from exporter.parse.lognames import DAEMONS

# A package installs under `usr`, and a tarball does not.
_PROGRAMS = ("usr/sbin", "usr/libexec/condor", "sbin", "libexec")
_LIBRARIES = ("usr/lib", "usr/lib64", "usr/lib/condor", "lib", "lib64")
_C_STRING = re.compile(rb"[\t\n -~]{4,}+(?=\0)")


class NoInstallation(Exception):
    pass


def binaries(root: Path) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """Each binary comes with the daemons that can log its texts. Tools write no daemon log, so they are left out."""
    for folder in _PROGRAMS:
        for daemon in DAEMONS:
            if (path := root / folder / f"condor_{daemon}").is_file():
                yield path, (daemon,)
    libraries = {path.resolve() for folder in _LIBRARIES for path in (root / folder).glob("libcondor_utils*.so")}
    for path in sorted(libraries):
        yield path, DAEMONS


def read_texts(roots: Iterable[Path]) -> dict[str, set[str]]:
    """The result has each line of each string, with the daemons that can log it."""
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for root in roots:
        if not (found := list(binaries(root))):
            raise NoInstallation(f"{root} has no HTCondor daemons; name the folder that holds usr/sbin or sbin")
        for path, daemons in found:
            for string in _C_STRING.findall(path.read_bytes()):
                # A string with no space is a symbol or a setting.
                for line in string.decode().splitlines() if b" " in string else ():
                    texts[line.lstrip()].update(daemons)
    return dict(texts)
