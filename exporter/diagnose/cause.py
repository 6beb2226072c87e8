"""What it takes to declare a cause, and how its steps are filled in."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import TYPE_CHECKING

from exporter.model.episodes import MANY

if TYPE_CHECKING:
    from exporter.diagnose.case import Case
    from exporter.diagnose.finding import Finding


class Turn(IntEnum):
    """The order in which causes look at a case, roots before symptoms.

    A cause takes what it explains, so a later turn sees only the rest. Those of one turn look for different things.
    """

    RACES = auto()
    CONFIGURATION = auto()
    BROKERS = auto()
    COLLECTOR_STOPS = auto()
    ROOTS_OF_DEATHS = auto()
    DEATHS = auto()
    HEARTBEATS = auto()
    UNHEEDED_STOPS = auto()
    PLANNED_STOPS = auto()
    WORKERS = auto()
    JOBS = auto()
    SHADOWS = auto()
    SHORTAGES = auto()
    HOSTS = auto()
    COLLECTOR_LINKS = auto()
    STALLS = auto()
    REJECTIONS = auto()
    ADDRESSES = auto()
    CONVERSATIONS = auto()
    VANISHED_MASTERS = auto()
    CLAIMS = auto()
    LEASES = auto()
    MATCHMAKING = auto()
    LEFTOVERS = auto()
    PROBES = auto()


# A step is a text with blanks such as `{host}`. A tuple has several wordings of one step, of which the first is taken
# whose commands can be filled in. If none can, the step is left out.
Step = str | tuple[str, ...]


@dataclass(frozen=True)
class Variant:
    """One way in which a cause comes about. Its steps come before the cause's own."""

    when: str
    steps: tuple[Step, ...]


def joined(*variants: Variant | None) -> Variant:
    """Make one variant of several that apply at once."""
    given = [each for each in variants if each]
    return Variant(", and ".join(each.when for each in given), tuple(step for each in given for step in each.steps))


@dataclass(frozen=True, eq=False)
class Cause:
    id: str  # The id is public: JSON, metrics and the runbooks' anchors have it.
    title: str
    meaning: str
    # Each function looks among the unexplained episodes, explains some, and yields the findings.
    find: Mapping[Turn, Callable[[Case], Iterable[Finding]]]
    steps: tuple[Step, ...]
    variants: tuple[Variant, ...] = ()  # The commonest goes first, since the runbooks show only that one.
    unnamed: Mapping[str, str] = field(default_factory=dict)  # These words stand for machines that no line names.
    explains_probe: bool = False  # While it goes on, a failing probe is no finding of its own.
    fits_dead_machine: bool = True  # It could be that the machine at fault is off.

    @property
    def title_in_sentence(self) -> str:
        return self.title[0].lower() + self.title[1:]

    def next_steps(self, variant: Variant | None, values: Mapping[str, str], full: Mapping[str, str]) -> list[str]:
        steps = (*(variant.steps if variant else ()), *self.steps)
        return list(dict.fromkeys(filter(None, (fill(step, values, full, self.unnamed) for step in steps))))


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
    "level": _Blank("LEVEL", plain=r"[A-Z_]+"),
    "address": _Blank("ADDRESS", plain=r"<[\w.:?&=+%#\[\]-]+>"),  # A step must put it in single quotes.
}
_BLANK = re.compile(r"\{(\w+)\}")


def wordings(step: Step) -> tuple[str, ...]:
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
