"""When to write the checkpoint, and what goes into it."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import field
from pathlib import Path
from typing import Any, NamedTuple

from exporter import jsonstate
from exporter.events.kinds import KINDS
from exporter.follow.checkpoint import MISFITS, VERSION, CheckpointFile, to_json
from exporter.hosts.places import HostKey
from exporter.records import dataclass
from exporter.serve.budget import Budget
from exporter.serve.host import Change, HostState
from exporter.serve.probe import ProbeState

LONGEST_WAIT = 300.0
_RETRY = 5.0
_SOON = 0.25
_LONGEST_PAUSE = 30.0
_SHARE = 10  # Even what cannot wait takes at most a tenth of the time.
# New counts are saved within two budgets. The bytes grow with the logs, and a little with time for a quiet host's sake.
_BYTES, _BYTES_EACH_SECOND, _BYTES_EACH_BYTE_READ = 1 << 20, 100.0, 8
_SECONDS, _SECONDS_EACH_SECOND = 0.5, 0.01
log = logging.getLogger(__name__)


@dataclass
class Checkpoint:
    """This describes the saved format. `Saver` handles each host's part by itself, and tests load the whole."""

    saved_at: float
    hosts: list[HostState] = field(default_factory=list)
    probes: dict[str, ProbeState] = field(default_factory=dict)


class SavedHosts(NamedTuple):
    """A loaded checkpoint. The states stay JSON values, so that one can be saved again even if its host fails."""

    saved_at: float
    states: dict[HostKey, dict[str, Any]]
    probes: dict[str, ProbeState]


class Saver:
    def __init__(self, folder: Path, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.file = CheckpointFile(folder)
        self.unsaved_since = self.writing_since = 0.0
        self._unsaved = self._writing = Change.NONE
        self._bytes, self._seconds = Budget(_BYTES, _BYTES_EACH_SECOND), Budget(_SECONDS, _SECONDS_EACH_SECOND)
        self._bytes_read = 0
        self._not_before = -math.inf
        self._began = 0.0

    def load(self) -> SavedHosts | None:
        return self.file.load(self._read)

    def _read(self, version: int, data: Any) -> SavedHosts:
        """A host whose state does not fit starts afresh, and the others go on."""
        states = {}
        for state in data.get("hosts", ()):
            host = HostKey(str(state["host"]), str(state["installation"]))
            try:
                states[host] = _converted(version, state)
            except MISFITS as error:
                self.file.keep_copy(f"the saved state of {host.name} cannot be read ({error!r}), so it starts afresh")
        probes = {}
        try:
            probes = {key: jsonstate.load(ProbeState, state) for key, state in data.get("probes", {}).items()}
        except MISFITS as error:
            self.file.keep_copy(f"the saved state of the probe cannot be read ({error!r}), so it starts afresh")
        if version < VERSION:  # The file may hold text that is now cut.
            self.note_change(self._clock(), Change.FILES)
        return SavedHosts(float(data["saved_at"]), states, probes)

    def note_change(self, now: float, change: Change) -> None:
        self.unsaved_since, self._unsaved = self.unsaved_since or now, max(self._unsaved, change)

    def note_read(self, total_bytes: int) -> None:
        self._bytes.earn(_BYTES_EACH_BYTE_READ * max(0, total_bytes - self._bytes_read))
        self._bytes_read = total_bytes

    def is_due(self, now: float) -> bool:
        wanted = self.unsaved_since and (self._is_wanted_now() or abs(now - self.unsaved_since) >= LONGEST_WAIT)
        return bool(wanted) and not 0 < self._not_before - self._clock() <= _LONGEST_PAUSE

    def about_to_save(self) -> float:
        """Return in how many seconds new counts will be saved, if that is so soon that a scrape should wait, or 0."""
        wait = self._not_before - self._clock()
        return max(wait, 0.001) if not self.writing_since and wait < _SOON and self._is_wanted_now() else 0.0

    def begin(self) -> float:
        """Begin a save, and return since when its changes have waited. Later changes belong to the next save."""
        since, self.unsaved_since, self._began = self.unsaved_since, 0.0, self._clock()
        self._writing, self._unsaved = self._unsaved, Change.NONE
        return since

    def write(self, hosts: list[str], probes: dict[str, ProbeState], now: float, since: float) -> None:
        """Write the checkpoint from the hosts' states, which are JSON."""
        self.writing_since = since
        of_probes = f',"probes":{to_json(jsonstate.dump(probes))}' if probes else ""
        state = f'{{"saved_at":{to_json(now)},"hosts":[', ",".join(hosts), f"]{of_probes}}}"
        saved, ended = self.file.save(*state), self._clock()
        took = max(0.0, ended - self._began)
        self._not_before = ended + (min(took * _SHARE, _LONGEST_PAUSE) if saved else _RETRY)
        if not saved:
            self.unsaved_since, self._unsaved = since or now, Change.FILES
        elif self._writing > Change.OFFSETS:  # Routine lines must not use up what a rare failure needs.
            self._bytes.spend(sum(map(len, state)), ended)
            self._seconds.spend(took, ended)
        self.writing_since = 0.0

    def _is_wanted_now(self) -> bool:
        if self._unsaved is Change.COUNTS:
            return not (self._bytes.is_spent(self._clock()) or self._seconds.is_spent(self._clock()))
        return self._unsaved is Change.FILES


def _converted(version: int, state: dict[str, Any]) -> dict[str, Any]:
    """A host's state in the present format. This raises one of MISFITS if it cannot be loaded."""
    if version == 1:
        from exporter.serve import format1

        state = format1.convert_host(state)
    if version <= 2:
        from exporter.serve import format2

        state = format2.convert_host(state)
    counted = {key.partition(" ")[0] for key in jsonstate.load(HostState, state).ledger.counts}
    if unknown := ", ".join(sorted(counted - KINDS.keys())):
        log.warning("the checkpoint has counters of %s that this release does not know (%s); they are kept, and not "
                    "shown", state["host"], unknown)  # fmt: skip
    return state
