"""Strict YAML: every value knows its line, and is converted only to the type that is asked for.

PyYAML's own conversion would let a duplicate key win silently, and read `off` as False and `24.10` as 24.1.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import yaml
from yaml.reader import Reader, ReaderError

from exporter.errors import UsageError

MAX_BYTES = 1 << 20
MAX_DEPTH = 20
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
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
        return isinstance(self._node, yaml.MappingNode)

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
        if isinstance(self._node, yaml.SequenceNode):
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
    try:
        if not trusted:
            # Text that was copied from a web page has no-break spaces, which YAML would take for letters.
            data = _Decoded(data, file).text.replace("\N{NO-BREAK SPACE}", " ").encode()
            _check_shape(data, file)
        documents = [each for each in yaml.compose_all(data, Loader=_Loader) if each.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        problem = " ".join(filter(None, (error.context, error.problem)))
        raise UsageError(f"{file}:{line}: not valid YAML ({problem}); {_remedy(data, line)}") from None
    if documents[1:]:
        raise Node(documents[1], file, "").error("a second document begins here; remove the line with ---")
    return Node(documents[0] if documents else yaml.compose("~", Loader=_Loader), file, "the file")


def _remedy(data: bytes, line: int) -> str:
    text = "".join(data.decode("utf-8-sig").split("\n")[line - 1 : line]).lstrip(" ")
    if text.startswith("\t"):
        return "indent with spaces, not tabs"
    if text.startswith("```"):
        return "remove the lines with ```"
    return "check the indentation, and put patterns, time formats and Windows paths in 'single quotes'"


class _Decoded(Reader):
    """PyYAML's own decoding: UTF-8, or UTF-16 with its mark. Its errors give an offset, and a user needs the line."""

    def __init__(self, data: bytes, file: str) -> None:
        self.text = ""
        try:
            super().__init__(data)
        except ReaderError as error:
            # The offset counts characters once the text is decoded, and bytes until then.
            before = self.text[: error.position] or data[: error.position].decode(self.encoding or "utf-8")
            line = len(f"{before}.".splitlines())
            what = f"the character U+{error.character:04X}" if self.text else f"the byte 0x{error.character:02X}"
            raise UsageError(f"{file}:{line}: cannot read {what}; remove it, or save the file as UTF-8 text") from None

    def check_printable(self, data: str) -> None:
        self.text = data
        super().check_printable(data)


def _check_shape(data: bytes, file: str) -> None:
    """Refuses what would use up the memory or the stack once it is composed, or lose a word."""
    depth = 0
    for event in yaml.parse(data, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            raise UsageError(f"{file}:{line}: aliases (*name) are not supported; write it out, or put it in 'quotes'")
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise UsageError(f"{file}:{line}: tags (!name) are not supported; put the value in 'quotes'")
        if depth > MAX_DEPTH:
            raise UsageError(f"{file}:{line}: nested deeper than {MAX_DEPTH} levels; is this the right file?")
