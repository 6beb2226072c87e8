"""Gathers the licence of every part that is in the tree into its folder `licenses`, with a list."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator
from email.parser import HeaderParser
from pathlib import Path
from typing import Any

from common import HERE, NAME, BuildError, copy, write

_PUBLIC_DOMAIN = "blessing"  # SQLite's, which comes with no file


def _records(conda: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(conda.glob("conda-meta/*.json")):
        yield json.loads(path.read_text())


def keep_from_conda(conda: Path) -> None:
    """Most are only in micromamba's cache, which may be emptied before the next build."""
    for record in _records(conda):
        folder = conda / "licenses" / record["name"]
        if (texts := Path(record["extracted_package_dir"], "info/licenses")).is_dir():
            copy(texts, folder)
        for name in record["files"]:
            if name.startswith("share/licenses/"):
                copy(conda / name, folder / Path(name).name)


def collect(conda: Path, tree: Path, site: Path) -> None:
    folder = tree / "licenses"
    parts = [*_of_conda(conda, tree, folder), *_of_wheels(site, folder)]
    for name, _, terms in parts:
        if terms != _PUBLIC_DOMAIN and not any((folder / name).glob("*")):
            raise BuildError(f"{name} comes without its licence; put it into packaging/licenses/{name}/")
    rows = "".join(f"{name:24}{version:14}{terms}\n" for name, version, terms in sorted(parts))
    lead = f"The parts of {NAME}. Each has its licence in a folder here, with those of what is linked into it.\n"
    write(folder / "PARTS", f"{lead}\n{rows}")


def _of_conda(conda: Path, tree: Path, folder: Path) -> Iterator[tuple[str, str, str]]:
    shipped = {f"lib/{path.name}" for path in (tree / "python/lib").glob("*.so*")}
    for record in _records(conda):
        name = record["name"]
        if name == "python" or shipped.intersection(record["files"]):
            if (conda / "licenses" / name).is_dir():
                copy(conda / "licenses" / name, folder / name)
            if "GCC-exception" in record["license"]:
                # GCC's libraries bring only their exception to the GPL. readline, which Python needs, has its text.
                copy(conda / "licenses/readline/COPYING", folder / name / "COPYING3")
            yield name, record["version"], record["license"]


def _of_wheels(site: Path, folder: Path) -> Iterator[tuple[str, str, str]]:
    for info in site.glob("*.dist-info"):
        fields = HeaderParser().parsestr((info / "METADATA").read_text(encoding="utf-8"))
        name = fields["Name"].lower()
        for text in [*info.glob("licenses/**/*"), *info.glob("LICEN[CS]E*")]:
            if text.is_file():
                copy(text, folder / name / text.name)
        shutil.rmtree(info / "licenses", ignore_errors=True)
        # Some wheels link other projects in, and leave their licences out.
        if (HERE / "licenses" / name).is_dir():
            copy(HERE / "licenses" / name, folder / name)
        classified = [each.rpartition(" :: ")[2] for each in fields.get_all("Classifier", []) if "License ::" in each]
        terms = fields["License-Expression"] or fields["License"] or ", ".join(classified) or "see its folder"
        yield name, fields["Version"], terms.splitlines()[0]
