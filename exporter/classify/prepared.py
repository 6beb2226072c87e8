"""Read the built-in rules and quotations from `prepared.json`, since their YAML would take a seventh of the start.

`make rules` writes that file. A YAML file that it lacks, or that has changed since, is read itself.
"""

from __future__ import annotations

import dataclasses
import json
import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from exporter import yamlfile
from exporter.classify.rule import Action
from exporter.events.fact import Fact
from exporter.events.kinds import KINDS

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")
FILE = Path(__file__).with_suffix(".json")
# JSON lacks these types of field. Each key is spelled as the annotation is.
_FROM_JSON: dict[object, Callable[[Any], object]] = {
    "bytes": str.encode,
    "tuple[str, ...]": tuple,
    "tuple[bytes, ...]": lambda texts: tuple(map(str.encode, texts)),
    "frozenset[str]": frozenset,
    "re.Pattern[bytes] | None": lambda text: re.compile(text.encode()),
    "Fact | Action": lambda event: Action(event) if isinstance(event, str) else KINDS[event[0]](**event[1]),
}


def read(files: Iterable[Path], kind: type[T], read_entry: Callable[[yamlfile.Node], T]) -> tuple[T, ...]:
    """The entries of the files, which `read_entry` makes of their YAML."""
    prepared, entries = json.loads(FILE.read_bytes()), list[T]()
    types = {each.name: each.type for each in dataclasses.fields(kind)}
    for file in files:
        if (stored := prepared.get(_key(file))) is None:
            entries += _from_yaml(file, read_entry)
        else:
            entries += (
                kind(**{name: _from_json(types[name], value) for name, value in each.items()}) for each in stored
            )
    return tuple(entries)


def as_json(readers: dict[Path, Callable[[yamlfile.Node], Any]]) -> str:
    """The text of `prepared.json` for these files, with one entry on each line."""
    parts = (
        f"{json.dumps(_key(file))}: [\n"
        + ",\n".join(json.dumps(_given(each), default=_to_json) for each in _from_yaml(file, read_entry))
        for file, read_entry in readers.items()
    )
    return "{\n" + "\n],\n".join(parts) + "\n]\n}\n"


def _key(file: Path) -> str:
    return f"{file.name} {zlib.crc32(file.read_bytes()):08x}"


def _from_yaml(file: Path, read_entry: Callable[[yamlfile.Node], T]) -> list[T]:
    return list(map(read_entry, yamlfile.load(file.read_bytes(), file.name, trusted=True).items()))


def _from_json(annotation: object, value: object) -> object:
    return _FROM_JSON[annotation](value) if annotation in _FROM_JSON else value


def _given(entry: Any) -> dict[str, object]:
    fields = (each for each in dataclasses.fields(entry) if each.init)
    return {each.name: value for each in fields if (value := getattr(entry, each.name)) != each.default}


def _to_json(value: Fact | bytes | frozenset[str] | re.Pattern[bytes]) -> object:
    if isinstance(value, Fact):
        return [value.kind, _given(value)]
    if isinstance(value, frozenset):
        return sorted(value)
    return (value if isinstance(value, bytes) else value.pattern).decode()
