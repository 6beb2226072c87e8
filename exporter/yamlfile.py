"""Strict YAML: every value knows its line, and is converted only to the type that is asked for.

PyYAML's own conversion would let a duplicate key win silently, and read `off` as False and `24.10` as 24.1.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from exporter.errors import UsageError

MAX_BYTES = 1 << 20
_NULL = "tag:yaml.org,2002:null"
_TYPESET_QUOTES = "\u2018\u201c\u201e"
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def suggest(word: str, valid: Collection[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word.lower(), list(valid), n=1, cutoff=0.5)
    return f"did you mean '{close[0]}'?" if close else f"use one of: {', '.join(valid)}"


class Node:
    """One value of a YAML file. `name` is the key that it stands under."""

    def __init__(self, node: Any, file: str, name: str) -> None:
        self._node, self.file, self.name = node, file, name

    @property
    def where(self) -> str:
        return f"{self.file}:{self._node.start_mark.line + 1}"

    @property
    def is_empty(self) -> bool:
        return bool(self._node.tag == _NULL)

    @property
    def is_blank(self) -> bool:
        return self.is_empty or self._node.value == ""

    @property
    def is_mapping(self) -> bool:
        return bool(self._node.id == "mapping")

    def error(self, problem: str) -> UsageError:
        return UsageError(f"{self.where}: {problem}")

    def mapping(
        self,
        keys: Collection[str] | None = None,
        required: Collection[str] = (),
        homes: Mapping[str, str] | None = None,
    ) -> dict[str, Node]:
        """The entries by key. With `keys`, any other key is an error. `homes` says where else a key can stand."""
        if not self.is_mapping and not self.is_empty:
            raise self.error(f"{self.name} must be a mapping of 'key: value' lines")
        entries: dict[str, Node] = {}
        for key_node, value in self._node.value if self.is_mapping else ():
            key = Node(key_node, self.file, "a key")
            name = key.text()
            if keys is not None and name not in keys:
                meant = name.rpartition(".")[2].replace("-", "_")  # it may be spelled as its flag
                is_misplaced = homes and meant in homes and meant not in keys
                remedy = f"{meant!r} belongs {homes[meant]}" if homes and is_misplaced else suggest(name, keys)
                raise key.error(f"unknown key {name!r}; {remedy}")
            if name in entries:
                raise key.error(f"{name!r} is given twice; remove one")
            entries[name] = Node(value, self.file, name)
        for name in required:
            if name not in entries:
                raise self.error(f"this entry of {self.name} needs the key '{name}'")
        return entries

    def items(self) -> list[Node]:
        """The members of a list. A single value stands for a list of one."""
        if self._node.id == "sequence":
            return [Node(item, self.file, self.name) for item in self._node.value]
        return [] if self.is_empty else [self]

    def text(self) -> str:
        value, style = self._node.value, getattr(self._node, "style", None)
        if not isinstance(value, str):
            raise self.error(f"{self.name} must be text; put it in quotes if it holds ': ' or starts with [ or {{")
        if not value or self._node.tag == _NULL:
            raise self.error(f"{self.name} has no value; give one or remove the line")
        if not style and value[0] in _TYPESET_QUOTES:
            raise self.error(f"{self.name} is in typographic quotes, which YAML keeps; use 'straight' ones")
        if style == '"' and not value.isprintable() and re.search(r"[\0-\b\v-\x1f]", value):
            raise self.error(
                f"{self.name} has a backslash that \"double quotes\" turn into a control character; use 'single' ones"
            )
        return value

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def choice(self, valid: Collection[str]) -> str:
        value = self.text()
        if value not in valid:
            raise self.error(f"{self.name} cannot be {value!r}; {suggest(value, valid)}")
        return value

    def boolean(self) -> bool:
        value = self.text().lower()
        if value not in _BOOLEANS:
            raise self.error(f"{self.name} must be true or false, not {value!r}")
        return _BOOLEANS[value]

    def integer(self, least: int = 0, most: float = math.inf) -> int:
        value = self.text().replace("_", "")
        if not (value.isascii() and value.isdigit() and len(value) < 19 and least <= int(value) <= most):
            bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
            raise self.error(f"{self.name} must be a whole number {bounds}, not {self.text()!r}")
        return int(value)


def load(data: bytes, file: str, *, trusted: bool = False) -> Node:
    """Parse one document. `trusted` skips the guards, for the files that ship with the package."""
    if len(data) > MAX_BYTES:
        raise UsageError(f"{file}: larger than {MAX_BYTES >> 20} MiB; is this the right file?")
    from exporter.yamlsyntax import documents  # PyYAML is slow to import, and many calls read no YAML.

    first, *more = documents(data, file, trusted=trusted)
    if more:
        raise Node(more[0], file, "").error("a second document begins here; remove the line with ---")
    return Node(first, file, "the file")
