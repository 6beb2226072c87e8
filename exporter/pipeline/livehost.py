"""One host being followed. It shares no state with the others, so one that hangs holds up nobody."""

from __future__ import annotations

import errno
import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from exporter import plain
from exporter.classify.matcher import Matchers
from exporter.classify.stream import StreamOptions, StreamState
from exporter.config.settings import Settings, Source
from exporter.follow import files
from exporter.follow.checkpoint import to_json
from exporter.follow.discovery import Entry, list_logs, name_of
from exporter.follow.tail import Handles
from exporter.ledger.daemons import is_long_lived
from exporter.ledger.ledger import Ledger, LedgerState
from exporter.metrics.exposition import Part
from exporter.metrics.series import Samples, Series, gauges
from exporter.parse.lognames import SHORT_LIVED, UNKNOWN
from exporter.pipeline.livelog import LiveLog, LogState
from exporter.pipeline.places import NO_HEADER, NOT_A_LOG, Host, Place, cannot_read, looks_like_a_log, stream_options
from exporter.pipeline.problems import Problem, Problems

POLL = 1.0
_BLOCKS_A_TURN = 8
_MAX_WAITING = 2000  # life cycle events, before the log that is ahead waits for the others
_WRONG_CLOCK = 900.0
log = logging.getLogger(__name__)

Since = Callable[[Source], float | None]  # from when the lines of a new log count; None for not at all


@dataclass
class HostState:
    host: str
    installation: str
    ledger: LedgerState = field(default_factory=LedgerState)
    logs: dict[str, LogState] = field(default_factory=dict)
    missing_since: float = 0.0


@dataclass(frozen=True)
class Shared:
    """What all hosts have in common, until the next reload."""

    settings: Settings
    matchers: Matchers
    series: Series
    handles: Handles

    @classmethod
    def of(cls, settings: Settings, handles: Handles) -> Shared:
        matchers = Matchers(settings.rules, settings.scanner)
        return cls(settings, matchers, Series(matchers.rules), handles)


@dataclass
class Tally:
    bytes_read: int = 0
    bytes_lost: int = 0
    files_lost: int = 0
    problems: int = 0


class LiveHost:
    def __init__(self, state: HostState, shared: Shared, source: Source) -> None:
        self.state, self.host = state, Host(state.host, state.installation)
        self.places: list[Place] = []
        self.logs: dict[str, LiveLog] = {}
        self.problems, self.tally = Problems(), Tally()
        self.part: Part | None = None  # None until it has caught up
        self.due, self.surveyed = 0.0, False
        self.behind = self.followed = 0
        self.clock_offset = 0.0
        # Changes since `saved` was made: any at all, and those that should not be shown before they are saved.
        self.changed = self.urgent = False
        self._saved = ""
        self._counters: Samples | None = None
        self._strangers: dict[str, str] = {}  # files that are no logs, and their version when that was decided
        self._listing_problems: dict[str, Problem] = {}
        self._warned_of_clock = False
        self.ledger = Ledger(shared.settings.ledger_options(source), state.ledger)
        self.configure(shared, source)

    def configure(self, shared: Shared, source: Source) -> None:
        self.shared, self.source, self._counters, self.due = shared, source, None, 0.0
        self.ledger = Ledger(shared.settings.ledger_options(source), self.ledger.state())
        self._options: dict[Source, StreamOptions] = {}
        self._strangers.clear()
        for key, state in self.state.logs.items():
            if key in self.logs:
                self.logs[key].reconfigure(self._options_of(source))
            else:
                self.logs[key] = LiveLog(key, state, self._options_of(source), shared.handles)

    def saved(self, *, refresh: bool = True) -> str:
        """The state as JSON. Without `refresh`, as it was last time: a host in mid-step is not consistent."""
        if refresh and (self.changed or not self._saved):
            self.ledger.state()
            self._saved, self.changed, self.urgent = to_json(plain.dump(self.state)), False, False
        return self._saved

    def close(self) -> None:
        for each in self.logs.values():
            each.tail.close()

    def survey(self, now: float, since: Since) -> None:
        """Look at the folders."""
        problems: dict[str, Problem] = {}
        found: dict[str, tuple[Place, list[Entry]]] = {}
        unlisted = False
        for place in self.places:
            try:
                listing = list_logs(place.folder, place.source.names, place.only)
            except OSError as error:
                unlisted = True
                # Host folders may come and go. The PATH itself is the roster's to report.
                if place.is_host_folder and error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                    problems[str(place.folder)] = Problem("unreadable", cannot_read(place.folder, error))
                continue
            for file, failure in listing.failed.items():
                if (name := name_of(file, place.source.names)).daemon:
                    unlisted |= name.log in self.logs
                    problems[str(place.folder / file)] = Problem(
                        "unreadable", cannot_read(place.folder / file, failure)
                    )
            for key, entries in listing.logs.items():
                if key in self.logs or entries[0].name.daemon or place.only or self._is_a_log(entries, place, now):
                    found[str(place.folder / key) if key in found else key] = (place, entries)
        self._admit(found, problems)
        for key, each in list(self.logs.items()):
            if key in found:
                place, entries = found[key]
                if each.stream.options is not self._options_of(place.source):
                    each.reconfigure(self._options_of(place.source))
                each.survey(entries, now, since(place.source))
            elif unlisted:
                each.current = None  # it may well still be there
            else:
                each.survey([], now, None)
            self._tidy(each, now, forget=bool(found))
        self.followed, self.surveyed = len(found.keys() & self.logs.keys()), True
        missing_since = 0.0 if found else self.state.missing_since or now
        self.changed |= bool(self.logs) and missing_since != self.state.missing_since
        self.state.missing_since, self._listing_problems = missing_since, problems

    def read(self, now: float, addresses: Mapping[str, frozenset[str]]) -> None:
        """Read a few blocks, a log at a time in turn, and bring the series up to date."""
        ledger = self.ledger
        ledger.collectors.use_addresses(addresses)
        counts, blocks, released = dict(ledger.counts), 0, False
        for key, each in list(self.logs.items()):
            ahead = ledger.waiting > _MAX_WAITING and each.state.stream.time > self._horizon()
            if blocks < _BLOCKS_A_TURN and not ahead and each.read_block(ledger, now):
                blocks += 1
                self.logs[key] = self.logs.pop(key)
            elif now >= each.release_at and not each.tail.behind:
                released |= each.release(ledger)
            self.tally.bytes_read, each.tail.bytes_read = self.tally.bytes_read + each.tail.bytes_read, 0
            if each.daemon not in ledger.logged and each.touched and not each.tail.behind and not each.has_no_header:
                ledger.see_log(each.daemon, key, 0.0)
                released = True
        arriving = self.part is None and all(each.caught_up or not each.current for each in self.logs.values())
        ledger.advance(self._horizon(), now)
        if arriving:
            self._settle(now)
        if counts != ledger.counts or released:
            self.changed = self.urgent = True
        self.changed |= bool(blocks)
        if blocks or self.urgent or arriving:
            self._counters = None
        self._report()
        if self.part or arriving:
            self._publish(now)
        waits = [each.release_at for each in self.logs.values() if each.release_at > now]
        self.due = now if blocks else min(now + (POLL / 4 if self.behind or not self.part else POLL), *waits, math.inf)

    def _settle(self, now: float) -> None:
        """Before the first scrape, release what an earlier process would have released by now."""
        for each in self.logs.values():
            if each.current and not each.tail.behind and now - each.current.status.st_mtime >= 1:
                each.release(self.ledger)
        self.ledger.advance(self._horizon(), math.inf)

    def _horizon(self) -> float:
        behind = (each for each in self.logs.values() if each.daemon not in SHORT_LIVED and each.tail.behind)
        return min((each.state.stream.time for each in behind), default=math.inf)

    def _publish(self, now: float) -> None:
        if self._counters is None:
            self._counters = self.shared.series.counters(self.ledger)
        self.ledger.collectors.cap_future(now)
        touched = {}
        if not self.source.copies:
            for daemon, record in self.ledger.daemons.records.items():
                if (each := self.logs.get(record.log)) and not each.has_no_header:
                    touched[daemon] = each.touched
        samples = self._counters | gauges(self.ledger, now, touched)
        if self.part is None or samples != self.part.samples:
            self.part = Part(self.host.labels, samples, self.part)

    def _report(self) -> None:
        problems = dict(self._listing_problems)
        self.behind, self.clock_offset = 0, 0.0
        for key, each in self.logs.items():
            folder = each.current.folder if each.current else self.source.path
            for file, error in each.tail.errors.items():
                problems[str(folder / file)] = Problem("unreadable", cannot_read(folder / file, error))
            behind = each.tail.behind
            if each.current and not behind and each.has_no_header:
                problems[str(folder / key)] = Problem("no_header", f"{folder / key}: {NO_HEADER}")
            self.behind += behind
            if not self.source.copies:
                self.clock_offset = max(self.clock_offset, each.clock_offset, key=abs)
        self.problems.update(problems)
        self.tally.problems = self.problems.begun
        if abs(self.clock_offset) > _WRONG_CLOCK and not self._warned_of_clock:
            self._warned_of_clock = True
            log.warning("new lines of %s are stamped %+.0f s from when they were written; if its daemons use another "
                        "time zone, give --timezone", self.host.name, self.clock_offset)  # fmt: skip

    def _admit(self, found: dict[str, tuple[Place, list[Entry]]], problems: dict[str, Problem]) -> None:
        limit = self.shared.settings.limits.logs_per_host
        new = sorted(
            found.keys() - self.logs.keys(),
            key=lambda key: (not is_long_lived(found[key][1][0].name.daemon or UNKNOWN), key),
        )
        room = limit - (len(found) - len(new))
        for key in new[: max(0, room)]:
            place, entries = found[key]
            state = self.state.logs[key] = LogState(StreamState(entries[0].name.daemon or UNKNOWN))
            self.logs[key] = LiveLog(key, state, self._options_of(place.source), self.shared.handles)
        if len(new) > room:
            message = (
                f"{self.host.name} has more than {limit} logs, and the rest are not read; raise limits.logs_per_host"
            )
            problems[self.host.name] = Problem("limit", message)

    def _tidy(self, each: LiveLog, now: float, *, forget: bool) -> None:
        for loss in (*each.tail.tidy(now, forget=forget), *each.gaps):
            self.tally.files_lost += 1
            self.tally.bytes_lost += loss.known_bytes
            amount = f"at least {loss.known_bytes} bytes" if loss.known_bytes else "any lines at its end"
            log.warning("lines lost on %s: %s was rotated away or cut before it was read to the end (%s); keep more "
                        "rotations with MAX_NUM_<SUBSYS>_LOG", self.host.name, loss.file, amount)  # fmt: skip
        each.gaps.clear()
        if each.tail.reshaped:
            self.changed = self.urgent = True
            each.tail.reshaped = False
        if not each.state.cursors and not each.current:
            del self.logs[each.key], self.state.logs[each.key]

    def _is_a_log(self, entries: list[Entry], place: Place, now: float) -> bool:
        entry = entries[0]
        # Once its head is full, more bytes change nothing.
        version = entry.file_id if entry.status.st_size > files.HEAD else entry.version
        if self._strangers.get(entry.file) == version:
            return False
        try:
            if looks_like_a_log(files.head_lines(entry.path), place.source.dialect, now):
                return True
        except OSError:
            return False
        if entry.file not in self._strangers and entry.status.st_size:
            log.info("skipping %s: it %s", entry.path, NOT_A_LOG)
        if len(self._strangers) < self.shared.settings.limits.logs_per_host and entry.status.st_size:
            self._strangers[entry.file] = version
        return False

    def _options_of(self, source: Source) -> StreamOptions:
        if source not in self._options:
            shared = self.shared
            self._options[source] = stream_options(shared.settings, source, shared.matchers, number_lines=True)
        return self._options[source]
