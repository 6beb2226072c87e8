"""One host being followed.

Its counters, offsets and journal are its own, so one that hangs or fails holds up nobody. All hosts share what is in
their `HostContext`: the settings, the rules, and the budget of open files.
"""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from exporter import jsonstate
from exporter.config.settings import Source
from exporter.follow.checkpoint import to_json
from exporter.follow.cursor import Cursor
from exporter.follow.discovery import Listing
from exporter.follow.fingerprint import Fingerprint
from exporter.follow.tail import Loss
from exporter.hosts.pipeline import Batch, HostPipeline, JournalOptions
from exporter.hosts.places import NO_HEADER, HostKey, Place, missing_logs
from exporter.metrics.exposition import Part
from exporter.metrics.series import JOB_DAEMON_OF, Samples
from exporter.model.host import Host, State
from exporter.model.journal import JournalState
from exporter.model.ledger import LedgerState
from exporter.model.lives import HOLD, is_long_lived
from exporter.model.shifting import shifted
from exporter.parse.lognames import IN_JOURNAL, UNKNOWN
from exporter.records import dataclass
from exporter.serve.context import HostContext
from exporter.serve.floor import Floor
from exporter.serve.known_files import KnownFiles
from exporter.serve.log import LiveLog, LogState, SyslogState
from exporter.serve.logfinder import FoundLogs, LogFinder
from exporter.serve.problems import Problem, Problems, unreadable
from exporter.serve.rest import Rest, rest_seconds
from exporter.serve.role import Role
from exporter.serve.schedule import ReadSchedule
from exporter.serve.stamps import NFS_DELAY, WRONG_CLOCK, HostClock, stamps_ahead

if TYPE_CHECKING:
    from exporter.serve.syslog_logs import SyslogLogs

POLL = 1.0
_OVERFLOW_SHOWN = 1800.0  # This is long enough for the alert on read problems to fire.
_EPISODES = 60  # A host's journal keeps this many.
log = logging.getLogger(__name__)

CountFrom = Callable[[Source], float | None]  # It says from when a new log's lines count; None means never.


class Change(IntEnum):
    """What the checkpoint lacks. The higher it is, the sooner it is saved."""

    NONE = 0
    OFFSETS = 1  # Lines that counted nothing can simply be read again.
    COUNTS = 2  # So can these, but counters would fall if the lines were destroyed first.
    FILES = 3  # A log is new, or the checkpoint needs a file that the next rotation deletes.


@dataclass
class HostState:
    host: str
    installation: str
    ledger: LedgerState = field(default_factory=LedgerState)
    logs: dict[str, LogState] = field(default_factory=dict)
    missing_since: float = 0.0
    journal: JournalState = field(default_factory=JournalState)  # The status page is made from it.
    syslog: SyslogState | None = None
    clock: HostClock = field(default_factory=HostClock)
    copied_at: float = 0.0  # The logs last showed then that they are copies. It is 0 while they pass for live ones.
    has_beaten: bool = False  # A log was touched at a daemon's pace, and copying has not shown itself twice since.


@dataclass
class ReadTotals:
    """A host's share of the exporter's own counters."""

    bytes_read: int = 0
    bytes_lost: int = 0
    files_lost: int = 0
    problems: int = 0


class _Readings(NamedTuple):
    """All that is shown of a host and can change with the clock alone."""

    samples: Samples
    role: Role
    states: list[State]


class LiveHost:
    def __init__(self, state: HostState, context: HostContext, places: list[Place], saved: str) -> None:
        """Build the host from `state`, of which `saved` is the JSON."""
        self.state, self.host, self.places = state, HostKey(state.host, state.installation), places
        self.problems, self.totals = Problems(), ReadTotals()
        self.part: Part | None = None  # This is None until the host has caught up.
        self.shown: Part | None = None  # Scrapes see this one.
        self.floor: Floor | None = None
        self.error: Exception | None = None  # Once it is set, only `saved` and `shown` can be trusted.
        self.rest: Rest | None = None  # While it goes on, `survey` and `read` would change nothing.
        self.role = Role()
        self.due, self.surveyed = 0.0, False
        self.behind = self.followed = 0
        self.clock_offset = 0.0
        self.newest_line = 0.0
        self.model = Host(*self.host)  # It has no journal, and its times are those of the logs' clock.
        self.change = Change.NONE  # This much has changed since `saved` was made.
        self.saved = saved  # The last consistent state, as JSON.
        self._unsaved_losses: list[Loss] = []
        self._listing_problems: dict[str, Problem] = {}
        self._listings: list[Listing] = []
        self._caught_up_at = math.inf
        self._warned_of_clock = False
        self._first_copied_at = state.copied_at
        self._has_news = False  # This step has changed more than offsets.
        self.syslog: SyslogLogs | None = None
        self._set_up(context, state.ledger)
        self.logs = {key: self._open_log(key, each, self.source) for key, each in state.logs.items()}
        self._schedule = ReadSchedule(self.logs)
        self._needed_by_saved = self._unfinished_files()

    @property
    def stamps_ahead(self) -> float:
        """The model's times are this much ahead of ours."""
        return self.state.clock.model or 0.0

    @property
    def is_copied(self) -> bool:
        """Whether the logs have no heartbeat. Those of this machine's HTCondor have one, whatever is done to them."""
        is_live = self.state.has_beaten or self.source.own_logs or self.source.syslog
        return self.source.copies or bool(self.state.copied_at and not is_live)

    def configure(self, context: HostContext) -> None:
        """Put new settings in force. The logs get the new rules at the next survey."""
        self.close()  # Otherwise a log that is now ignored would pass for a deleted one, and be read on.
        self._set_up(context, self.ledger.state())

    def attempt(self, job: Callable[[], object]) -> None:
        """Run one of this host's jobs, and keep an exception in `error` so that it stops no other host."""
        if self.error is None:
            try:
                job()
            except Exception as error:
                self.error = error

    def snapshot(self) -> None:
        """Bring `saved` up to date. The host must be between two steps, or its state is not consistent."""
        if self.change:
            self.ledger.state()
            self.saved, self.change = to_json(self.state, jsonstate.dump_record), Change.NONE
            self._needed_by_saved = self._unfinished_files()
            # Losses count only now, because a retry from the earlier state would find them again.
            while self._unsaved_losses:
                self._report_loss(self._unsaved_losses.pop(0))

    def first_survey(self, now: float, since: CountFrom) -> None:
        """Look at the folders, and keep where their history ends, so that a retry counts the same lines."""
        self.survey(now, since)
        change = self.change
        self.snapshot()
        self.change = change  # The checkpoint does not have it yet.

    def close(self) -> None:
        for each in self.logs.values():
            each.tail.close()
        if self.syslog:
            self.syslog.feed.close()
            self.syslog = None

    def is_resting(self, now: float, addresses: Mapping[str, frozenset[str]]) -> bool:
        is_still = self.rest and self.rest.goes_on(now, self.places, addresses)
        return bool(is_still) and (not self.syslog or self.syslog.feed.is_idle())

    def wake(self, now: float) -> None:
        """Have a full step in the next turn."""
        self.due, self.rest = min(self.due, now), None

    def survey(self, now: float, since: CountFrom) -> None:
        """Look at the folders."""
        found = self._finder.find(self.places, self.state.logs, now)
        self.rest, self._listings = None, found.listings
        own_files = {key for key, each in found.logs.items() if each.path in self.source.own_logs}
        self.ledger.daemons.own_logs = own_files | self.source.own_logs
        in_journal = self._survey_journal(since, now)
        self._admit(found, since, now)
        for key, each in list(self.logs.items()):
            if key in found.hidden:
                each.hide()
                continue
            if files := found.logs.get(key):
                each.use(self.context.options[files.place.source], copied=self._are_copies(files.place.source))
                each.state.folder, each.state.stream.daemon = str(files.place.folder), files.daemon or each.daemon
                each.survey(files.entries, now)
            else:
                each.survey([], now)
            # With no log at all, the folder itself has gone, and may come back as it was.
            self._unsaved_losses += each.losses(now, forget=bool(found.logs))
            self._note(Change.COUNTS, each.tail.files_changed)
            each.tail.files_changed = False
            if not (files or each.state.cursors or key in in_journal):
                del self.logs[key], self.state.logs[key]
        self._note_copying(now)
        self.followed, self.surveyed = len(found.logs.keys() & self.logs.keys()) + len(in_journal), True
        missing_since = 0.0 if found.logs or found.hidden or self.syslog else self.state.missing_since or now
        self._note(Change.OFFSETS, self.logs and missing_since != self.state.missing_since)
        self._note(Change.FILES, self._unsaved_losses)
        self.state.missing_since, self._listing_problems = missing_since, found.problems

    def read(self, now: float, addresses: Mapping[str, frozenset[str]]) -> None:
        """Read a few blocks, and bring the series up to date."""
        ledger = self.ledger
        ledger.collectors.use_addresses(addresses)
        counts, logged, released = dict(ledger.counts), len(ledger.logged), False
        has_read = self._schedule.read_blocks(self.pipeline, now) | self._read_journal(now)
        is_in_backlog = bool(self.syslog and self.syslog.feed.is_catching_up)
        for key, each in self.logs.items():
            if not (self.syslog and key.startswith(IN_JOURNAL) and not self.syslog.feed.is_idle()):
                released |= each.release_if_quiet(self.pipeline, now)
            self._note(Change.OFFSETS, each.tail.bytes_read)
            self.totals.bytes_read, each.tail.bytes_read = self.totals.bytes_read + each.tail.bytes_read, 0
            if each.daemon not in ledger.logged and each.touched and not each.behind:  # The log is empty.
                self.pipeline.take(Batch(each.daemon, key, []))
        horizon = self._schedule.horizon(ledger, now, shown=self.part is not None)
        if self.syslog and is_in_backlog:
            horizon = min(horizon, self.syslog.read_to)
        self.pipeline.advance(horizon, now, self._schedule.shadows_read_to)
        news = counts != ledger.counts or released or logged != len(ledger.logged)
        self._note(Change.OFFSETS, news)
        self._note(Change.FILES, any(map(_is_finished, self._needed_by_saved)))
        self._note_copying(now)
        self._report_problems(now)
        if self.part or self._has_arrived(now):
            self._note(Change.COUNTS, news or (self.change and not self.part))
            readings = self._publish(now)
            if not (has_read or self._has_news):  # Otherwise the next step may build on what this one has done.
                self.rest = self._plan_rest(now, addresses, readings)
        self._has_news = False
        is_cut_short = self._schedule.cut_short or is_in_backlog or (self.syslog and self.syslog.feed.has_more())
        pause = 0.0 if is_cut_short else POLL / 4 if self.behind or not self.part else POLL
        self.due = min([now + pause, *(each.release_at for each in self.logs.values() if each.release_at > now)])

    def _survey_journal(self, since: CountFrom, now: float) -> set[str]:
        """Begin or end the following of the journal, as HTCondor's settings say. Return the keys of its logs."""
        if not self.source.syslog:
            self.state.syslog = None
            return set()
        if not self.state.syslog:
            counts_from = since(self.source)
            self.state.syslog = SyslogState(now if counts_from is None else counts_from)
            self._note(Change.FILES)
        if not self.syslog:
            from exporter.serve.syslog_logs import SyslogLogs

            self.syslog = SyslogLogs(self.state.syslog, self.source, self.logs, self._add_log)
        return self.syslog.keys

    def _read_journal(self, now: float) -> bool:
        if not self.syslog:
            return False
        has_read, feed = self.syslog.read(self.pipeline, now), self.syslog.feed
        self.totals.bytes_read += feed.bytes_read
        self._unsaved_losses += feed.losses
        self._note(Change.OFFSETS, has_read)
        self._note(Change.FILES, feed.losses)
        feed.bytes_read, feed.losses = 0, []
        return has_read

    def _add_log(self, key: str, state: LogState, source: Source | None = None) -> None:
        self.state.logs[key], self.logs[key] = state, self._open_log(key, state, source or self.source)
        self.followed += 1
        self._note(Change.FILES)

    def _note(self, change: Change, has_happened: object = True) -> None:
        if has_happened:
            self.change = max(self.change, change)
            self._has_news |= change > Change.OFFSETS

    def _unfinished_files(self) -> list[Cursor]:
        cursors = (cursor for each in self.logs.values() for cursor in each.state.cursors)
        return [cursor for cursor in cursors if not (cursor.copy or _is_finished(cursor))]

    def _set_up(self, context: HostContext, ledger: LedgerState) -> None:
        self.context, self.source, self.due = context, self.places[0].source, 0.0
        self.pipeline = HostPipeline(
            context.settings, self.source, ledger, JournalOptions(self.state.journal, _EPISODES)
        )
        self.ledger = self.pipeline.ledger
        self._finder, self.rest = LogFinder(), None

    def _admit(self, found: FoundLogs, since: CountFrom, now: float) -> None:
        """Begin to follow new logs. Job logs get the room that the daemons leave, and never keep a daemon's log out."""
        new = found.logs.keys() - self.logs.keys()
        if not new:
            return
        limit = self.context.settings.limits.logs_per_host
        of_daemons = {key for key, each in found.logs.items() if is_long_lived(each.daemon or UNKNOWN)}
        admitted = sorted(new & of_daemons)[: max(0, limit - len(of_daemons - new))]
        admitted += sorted(new - of_daemons)[: max(0, limit - (len(found.logs) - len(new) + len(admitted)))]
        known = KnownFiles(self.logs.values() if admitted else (), found)
        for key in admitted:
            source = found.logs[key].place.source
            if state := known.first_state(key, since(source), now):
                self._add_log(key, state, source)
        if len(admitted) < len(new):
            message = f"has more than {limit} logs, and the rest are not read; raise limits.logs_per_host"
            found.problems[self.host.name] = Problem("limit", f"{self.host.name} {message}")

    def _open_log(self, key: str, state: LogState, source: Source) -> LiveLog:
        options, handles = self.context.options[source], self.context.handles
        return LiveLog(key, state, options, handles, self.state.clock, copied=self._are_copies(source))

    def _are_copies(self, source: Source) -> bool:
        return source.copies or bool(self.state.copied_at)

    def _note_copying(self, now: float) -> None:
        """Logs that behave like copies are followed as such, until one is touched at a daemon's pace again.

        An edit, or a write that has hung, looks like one copy. So a heartbeat is given up only at the second.
        """
        state, before, logs = self.state, self.state.copied_at, self.logs.values()
        had_beaten, is_in_doubt = state.has_beaten, before or not state.has_beaten
        if self.source.copies:
            return
        if [each for each in logs if each.shows_copying()]:
            state.copied_at, self._first_copied_at = now, self._first_copied_at if before else now
            state.has_beaten &= now - self._first_copied_at <= NFS_DELAY
        elif is_in_doubt and any(map(self._has_beaten, logs)) and not any(each.is_incomplete for each in logs):
            state.copied_at, state.has_beaten = 0.0, True
        self._note(Change.COUNTS, had_beaten and not state.has_beaten)
        if bool(before) != bool(state.copied_at):
            kind = "a daemon's own again" if before else "copies"
            log.info("the logs of %s behave like %s", self.host.name, kind)
            self._note(Change.COUNTS)
            for each in logs:
                each.use(each.stream.options, copied=not before)

    def _has_beaten(self, each: LiveLog) -> bool:
        (first, second), interval = each.arrivals.beat, self.ledger.options.timers.touch_interval(each.daemon)
        return first > self.state.copied_at and interval / 2 <= second - first <= 2 * interval

    def _has_arrived(self, now: float) -> bool:
        """Tell whether the host has counted all that an earlier process can have shown, even a restart that is held."""
        if not all(each.caught_up for each in self.logs.values()) or (self.syslog and self.syslog.feed.is_catching_up):
            return False
        self._caught_up_at = min(self._caught_up_at, now)
        return not (self.ledger.daemons.holding or self.ledger.shadows.holding) or now - self._caught_up_at > HOLD

    def _publish(self, now: float) -> _Readings:
        self._note_stamps()
        ahead, records = self.stamps_ahead, {} if self.is_copied else self.ledger.daemons.records
        touched = {daemon: self._touched(each.log, now) for daemon, each in records.items() if each.log in self.logs}
        for each in () if self.is_copied else self.logs.values():
            if each.daemon in JOB_DAEMON_OF.values():
                touched[each.daemon] = max(each.touched, touched.get(each.daemon, 0.0))
        self.ledger.feel_pulses({daemon: time + ahead for daemon, time in touched.items() if time}, now + ahead)
        self.ledger.collectors.cap_future(now + ahead)
        self.model, readings = self._readings_at(now)
        self.role = readings.role
        samples = self.floor.under(readings.samples) if self.floor else readings.samples
        if self.part is None or samples != self.part.samples:
            self.part = Part(self.host.labels, samples, self.part)
        return readings

    def _touched(self, key: str, now: float) -> float:
        return self.syslog.alive_at(key, now) if self.syslog and key.startswith(IN_JOURNAL) else self.logs[key].touched

    def _readings_at(self, time: float) -> tuple[Host, _Readings]:
        """A line that is read as it is written is of the present, whatever its stamp says."""
        model = self.pipeline.host(self.host, time + self.stamps_ahead)
        samples = self.pipeline.samples(self.context.series, shifted(model, -self.stamps_ahead), time)
        return model, _Readings(samples, Role.of(model), [each.state for each in model.daemons.values()])

    def _plan_rest(self, now: float, addresses: Mapping[str, frozenset[str]], readings: _Readings) -> Rest | None:
        """Return a rest if nothing is pending, and the clock alone will change nothing before its end."""
        ends = now + rest_seconds(self.host)
        is_troubled = self.problems.current or len(self._listings) < len(self.places)
        if is_troubled or self.ledger.waiting or self.ledger.daemons.holding or not self.ledger.shadows.is_settled:
            return None
        if not all(each.is_settled(now, ends) for each in self.logs.values()) or self._readings_at(ends)[1] != readings:
            return None
        return Rest(now, ends, self.places, addresses, list(map(Fingerprint, self._listings)))

    def _note_stamps(self) -> None:
        self.newest_line = max((each.time for each in self.logs.values()), default=0.0)
        if self.newest_line:
            clock, checks = self.state.clock, [each.check_stamps() for each in self.logs.values() if each.time]
            ahead = stamps_ahead(checks, clock.lines or 0.0)
            self._note(Change.OFFSETS, ahead != clock.lines)
            clock.model, clock.lines = ahead if clock.model is None else clock.model, ahead

    def _report_loss(self, loss: Loss) -> None:
        name = self.host.name
        if not loss.certain:
            log.info("%s of %s was emptied or replaced; any lines that it got after the last look are unread",
                     loss.file, name)  # fmt: skip
            return
        self.totals.files_lost += 1
        if loss.why:
            log.warning("lines lost on %s: %s", name, loss.why)
            return
        self.totals.bytes_lost += loss.known_bytes
        amount = f"at least {loss.known_bytes} bytes" if loss.known_bytes else "the amount is unknown"
        log.warning("lines lost on %s: %s was rotated away or cut before it was read to the end (%s); keep more "
                    "rotations with MAX_NUM_<SUBSYS>_LOG", name, loss.file, amount)  # fmt: skip

    def _missing_logs(self, now: float) -> dict[str, Problem]:
        read = {each.daemon for each in self.logs.values()}
        running = self.ledger.daemons.running(now + self.stamps_ahead - self.ledger.timers.starting)
        told = missing_logs(self.source, self.host.name, (each for each in running if each not in read))
        return {f"the {daemon} on {self.host.name}": Problem("missing", words) for daemon, words in told.items()}

    def _report_problems(self, now: float) -> None:
        problems = dict(self._listing_problems)
        for overflow, time in self.pipeline.overflows.items():
            if abs(now - time) <= _OVERFLOW_SHOWN:
                problems[overflow] = Problem("limit", f"on {self.host.name}, {overflow}")
        for each in self.logs.values():
            for file, error in each.tail.errors.items():
                problems |= unreadable(os.path.join(each.state.folder, file), error)
            if each.current and each.has_no_header and not each.behind:
                problems[str(each.current.path)] = Problem("no_header", f"{each.current.path}: {NO_HEADER}")
        if self.syslog and (problem := self.syslog.feed.problem):
            problems[f"the journal of {self.host.name} ({self.host.installation})"] = problem
        is_behind = self.syslog and not self.syslog.feed.is_following
        if self.part and not (problems or is_behind or self.state.missing_since or self.places[0].only):
            problems = self._missing_logs(now)
        self.problems.update(problems)
        self.totals.problems = self.problems.begun
        self.behind = sum(each.behind for each in self.logs.values())
        offsets = (each.clock_offset for each in self.logs.values())
        self.clock_offset = max(offsets, key=abs, default=0.0)
        if abs(self.clock_offset) > WRONG_CLOCK and not self._warned_of_clock:
            self._warned_of_clock = True
            log.warning("new lines of %s are stamped %+.0f s from when they were written; if its daemons use another "
                        "time zone, give --timezone", self.host.name, self.clock_offset)  # fmt: skip


def _is_finished(cursor: Cursor) -> bool:
    return not cursor.is_current and cursor.offset >= cursor.size
