"""Turn a YAML file's bytes into PyYAML's tree, or say in which line and why that fails."""

from __future__ import annotations

from typing import Any

import yaml
from yaml.reader import Reader, ReaderError

from exporter.errors import UsageError

MAX_DEPTH = 20
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def documents(data: bytes, file: str, *, trusted: bool) -> list[yaml.Node]:
    """There is at least one, which may be empty."""
    try:
        if not trusted:
            # Text that was copied from a web page has no-break spaces, which YAML would take for letters.
            data = _Decoded(data, file).text.replace("\N{NO-BREAK SPACE}", " ").encode()
            _check_shape(data, file)
        (empty,) = yaml.compose_all("~", Loader=_Loader)
        return [each for each in yaml.compose_all(data, Loader=_Loader) if each.tag != empty.tag] or [empty]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        problem = " ".join(filter(None, (error.context, error.problem)))
        raise UsageError(f"{file}:{line}: not valid YAML ({problem}); {_remedy(data, line)}") from None


def plain_values(data: bytes) -> Any:
    """This is `yaml.safe_load`, through the faster parser in C where PyYAML has it."""
    return yaml.load(data, Loader=_Loader)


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
