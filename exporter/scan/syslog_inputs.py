"""Give the logs in all syslogs of one call their hosts, and say what is missing from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from exporter.config import machine
from exporter.config.settings import Source
from exporter.hosts.places import HostKey
from exporter.hosts.syslog import NO_LINES
from exporter.parse.lognames import IN_JOURNAL
from exporter.parse.relay import Log
from exporter.scan.blocks import Content
from exporter.scan.syslog import Share, Syslog, without_repeats
from exporter.scan.unreadable import why_unread

_LONGEST_ENTRY = 1 << 20
_NOT_OURS = "is a syslog without a line of HTCondor's daemons"


class _Part(NamedTuple):
    path: str
    source: Source
    share: Share


class SyslogLog(NamedTuple):
    host: HostKey
    daemon: str
    source: Source
    files: list[tuple[str, Callable[[], Iterator[bytes]]]]


class SyslogInputs:
    def __init__(self, now: float) -> None:
        self._now = now
        self._parts: dict[tuple[HostKey, Log], list[_Part]] = {}
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.skipped: dict[str, str] = {}
        self.unread: dict[str, str] = {}

    def add_files(
        self, host: HostKey, source: Source, name: str, files: Iterable[tuple[str, Callable[[], Content]]]
    ) -> None:
        """The files are those of one syslog, oldest first. `host` is what their place says."""
        syslog = Syslog()
        for path, content in files:
            try:
                syslog.add_file(filter(None, content().as_written(_LONGEST_ENTRY)))
            except OSError as error:
                self.errors.append(why_unread(path, error))
        for user, count in syslog.strangers.items():
            self.warnings.append(f"{name}: user {user} has logged {count} lines in a daemon's name, which are left out")
        if not syslog.shares:
            is_a_hosts = host.name != source.host
            (self.unread if is_a_hosts else self.skipped)["standard input" if name == "-" else name] = _NOT_OURS
        is_named = len(syslog.shares) == 1 and host.name != machine.host_name()
        for own_name in syslog.shares:
            is_own = is_named or own_name in (host.name, host.name.partition(".")[0])
            prefix = f"{name}#" + f"{own_name}/" * (len(syslog.shares) > 1)
            self._take(syslog, own_name, host if is_own else host._replace(name=own_name), source, prefix)

    def add_journal(self, host: HostKey, source: Source) -> None:
        syslog = Syslog()
        try:
            syslog.add_journal(source)
        except OSError as error:
            self.errors.append(str(error))
            return
        if syslog.shares:
            self._take(syslog, next(iter(syslog.shares)), host, source, IN_JOURNAL)
        elif "master" in source.syslog:
            self.errors.append(NO_LINES)
        else:
            self.skipped["the journal"] = _NOT_OURS

    def logs(self) -> Iterator[SyslogLog]:
        for (host, log), parts in self._parts.items():
            parts.sort(key=lambda part: part.source.dialect.first_time(next(part.share.blocks()), self._now) or 0.0)
            shares = [part.share for part in parts]
            readers = (partial(without_repeats, share, shares[:at]) for at, share in enumerate(shares))
            yield SyslogLog(
                host, log.daemon, parts[0].source, [*zip((part.path for part in parts), readers, strict=True)]
            )

    def _take(self, syslog: Syslog, name: str, host: HostKey, source: Source, prefix: str) -> None:
        for log, share in syslog.shares[name].items():
            self._parts.setdefault((host, log), []).append(_Part(prefix + log.name, source, share))
        if drop := syslog.drops.get(name):
            self.unread[prefix.rstrip("#/")] = f"lacks lines: {drop}"
