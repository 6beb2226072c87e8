"""The logs of one host that are in the journal, as its `LiveHost` sees them."""

from __future__ import annotations

from collections.abc import Callable

from exporter.classify.stream import StreamState
from exporter.config.settings import Source
from exporter.hosts.pipeline import HostPipeline
from exporter.parse.lognames import IN_JOURNAL, SHORT_LIVED
from exporter.parse.relay import Log
from exporter.serve.log import LiveLog, LogState, SyslogState
from exporter.serve.syslog import SyslogFeed


class SyslogLogs:
    """`logs` are all of the host's, and `add` adds one to them."""

    def __init__(
        self, state: SyslogState, source: Source, logs: dict[str, LiveLog], add: Callable[[str, LogState], None]
    ) -> None:
        self.feed, self._state, self._source, self._logs, self._add = (
            SyslogFeed(state, source),
            state,
            source,
            logs,
            add,
        )

    @property
    def keys(self) -> set[str]:
        return {
            key for key, log in self._logs.items() if key.startswith(IN_JOURNAL) and log.daemon in self._source.syslog
        }

    @property
    def read_to(self) -> float:
        """The journal is in the order of time, so all its logs have been read as far as any."""
        return max((self._logs[key].time for key in self.keys), default=0.0)

    def read(self, pipeline: HostPipeline, now: float) -> bool:
        """Feed the next entries to the pipeline. Return whether the state has changed."""
        state = self._state
        before = state.cursor, state.since
        for log, lines in self.feed.read(now).items():
            if (key := IN_JOURNAL + log.name) not in self._logs:
                self._add(key, LogState(StreamState(log.daemon)))
                self._logs[key].survey([], now)
            self._logs[key].take_lines(lines, pipeline, now, state.since)
        if self.feed.is_following and state.cursor:
            state.since = 0.0
        return before != (state.cursor, state.since)

    def alive_at(self, key: str, now: float) -> float:
        """This takes the place of the time when a file was touched."""
        log = self._logs[key]
        if log.daemon in SHORT_LIVED:
            return 0.0
        return self.feed.alive_at(Log(key.removeprefix(IN_JOURNAL), log.daemon), log.state.stream.time, now)
