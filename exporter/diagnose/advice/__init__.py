"""What to tell the admin. A cause has this as its `ADVICE`, or in a file here. Its runbook is built from it too.

A file has the cause's `title` and `meaning`, and `steps`. Each of its `variants` is one way in which the cause comes
about, with `when` that is and with `steps` that come before the cause's own. The runbook shows the first variant,
unless `runbook_variant` is false. `unnamed` has the words for machines that no line names, and
`of_daemon` those that follow the name of the daemon at fault, where the finding is told in short.

A step is a text with blanks such as `{host}`. A list has several wordings of one step, of which the first is taken
whose commands can be filled in. If none can, the step is left out.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from exporter.model.episodes import MANY
from exporter.records import dataclass

Step = str | Sequence[str]


class Variant(NamedTuple):
    when: str
    steps: Sequence[Step]


@dataclass(frozen=True, eq=False)
class Advice:
    id: str
    title: str
    meaning: str
    steps: Sequence[Step] = ()
    variants: Mapping[str, Variant] = field(default_factory=dict)
    unnamed: Mapping[str, str] = field(default_factory=dict)
    of_daemon: str = ""
    runbook_variant: bool = True

    @property
    def title_in_sentence(self) -> str:
        return self.title[0].lower() + self.title[1:]

    def next_steps(self, variants: Iterable[str], values: Mapping[str, str], full: Mapping[str, str]) -> list[str]:
        steps = [*(step for name in variants for step in self._variant(name).steps), *self.steps]
        return list(dict.fromkeys(filter(None, (fill(step, values, full, self.unnamed) for step in steps))))

    def _variant(self, name: str) -> Variant:
        """Another cause's variant is called `cause/variant`."""
        cause, _, name = name.rpartition("/")
        return (advice_in_file(cause) if cause else self).variants[name]


@cache
def advice_in_file(cause: str) -> Advice:
    from exporter.yamlsyntax import plain_values  # A healthy pool needs no advice, and so no PyYAML.

    keys = plain_values(Path(__file__).with_name(f"{cause}.yaml").read_bytes())
    return Advice(
        cause, **keys | {"variants": {name: Variant(**each) for name, each in keys.get("variants", {}).items()}}
    )


@dataclass(frozen=True)
class _Blank:
    stand_in: str  # The runbooks have this.
    words: str = ""  # Prose has these where the value is not known. Without them the wording cannot be used.
    plain: str = r"\w[\w.:-]*"


_BLANKS = {
    "host": _Blank("HOST", "that host"),
    "peer": _Blank("PEER", "the other host"),
    "client": _Blank("CLIENT", "the client"),
    "server": _Blank("SERVER", "the server"),
    "daemon": _Blank("subsys", "daemon", r"\w+"),
    "DAEMON": _Blank("SUBSYS", plain=r"\w+"),
    "setting": _Blank("SETTING", plain=r"\w[\w.]*"),
    "path": _Blank("FILE", plain=r"/[\w./@+-]+"),
    "cluster": _Blank("CLUSTER", plain=r"\d+"),
    "level": _Blank("LEVEL", plain=r"[A-Z_]+"),
    "address": _Blank("ADDRESS", plain=r"<[\w.:?&=+%#\[\]-]+>"),  # A step must put it in single quotes.
}
_BLANK = re.compile(r"\{(\w+)\}")


def wordings(step: Step) -> Sequence[str]:
    return (step,) if isinstance(step, str) else step


def with_stand_ins(step: Step) -> str:
    """Word the step for the runbooks."""
    return _BLANK.sub(lambda found: _BLANKS[found[1]].stand_in, wordings(step)[0])


def fill(step: Step, values: Mapping[str, str], full: Mapping[str, str], unnamed: Mapping[str, str]) -> str:
    """Word the step for one finding, or give ''. `full` has the names under which the pool knows the hosts."""
    values = {**values, "DAEMON": values.get("daemon", "").upper()}

    def filled(key: str, *, in_command: bool) -> str:
        blank, value = _BLANKS[key], values.get(key, "")
        if value.lower() in ("", "unknown", MANY):
            return "" if in_command else unnamed.get(key, blank.words)
        name = full.get(value, value) if key in ("host", "peer", "client", "server") else value
        if not in_command and name.startswith(f"{value}."):
            name = value
        # Values come from logs and folders, and steps are pasted into shells, so only plain ones are filled in.
        if re.fullmatch(blank.plain, name, re.ASCII):
            return name
        return blank.stand_in if blank.words and not in_command else ""

    for text in wordings(step):
        blanks = list(_BLANK.finditer(text))
        found = [filled(each[1], in_command=text.count("`", 0, each.start()) % 2 == 1) for each in blanks]
        if all(found):
            return "".join(part + value for part, value in zip(_BLANK.split(text)[::2], [*found, ""], strict=True))
    return ""
