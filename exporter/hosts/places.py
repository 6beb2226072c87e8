"""From PATHs to hosts and their folders, and what to say when one cannot be read."""

from __future__ import annotations

import errno
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from exporter.classify.matcher import Matchers
from exporter.classify.sniff import sniff_daemon
from exporter.classify.stream import StreamOptions
from exporter.config.settings import Settings, Source
from exporter.follow.discovery import Layout, Names, name_of
from exporter.follow.packing import Damaged
from exporter.parse.header import Dialect
from exporter.parse.lognames import FILE_OF, IGNORED, UNKNOWN
from exporter.parse.secrets import printable
from exporter.parse.timeformats import STOCK

NO_HEADER = (
    "no line has a known header; if DEBUG_TIME_FORMAT is set, give it as time_format in the configuration; "
    "if the file is UTF-16 without a byte order mark, save it as UTF-8"
)
NOT_A_LOG = "does not look like an HTCondor daemon log"


class HostKey(NamedTuple):
    """One set of daemons on one machine."""

    name: str
    installation: str

    @property
    def labels(self) -> dict[str, str]:
        return {"host": self.name, "installation": self.installation}


class Place(NamedTuple):
    source: Source
    folder: Path
    only: str = ""  # the one file that was asked for
    guests: Names = ()  # The folder is not HTCondor's own, and only these logs in it are read.

    @property
    def names(self) -> Names:
        ignored = tuple(each for each in self.source.names if each[1] == IGNORED)
        return (*ignored, *self.guests, ("*", IGNORED)) if self.guests else self.source.names

    @property
    def is_host_folder(self) -> bool:
        return not (self.only or self.guests) and self.folder != self.source.path


def places_of(source: Source, found: Layout) -> list[tuple[HostKey, Place]]:
    own = (HostKey(source.host, source.installation), Place(source, found.folder, found.only))
    hosts = (
        (HostKey(printable(name), source.installation), Place(source, found.folder / name)) for name in found.hosts
    )
    elsewhere = ((own[0], Place(source, folder, guests=names)) for folder, names in source.elsewhere)
    return [own, *elsewhere, *hosts]


def stream_options(settings: Settings, source: Source, matchers: Matchers, *, number_lines: bool) -> StreamOptions:
    limits = settings.limits
    return StreamOptions(matchers, source.dialect, number_lines, limits.line_bytes, limits.pending_processes)


def looks_like_a_log(head: bytes, dialect: Dialect, now: float) -> bool:
    """For a file whose name says nothing. Other programs write ISO dates and long numbers too, which prove nothing."""
    reader = dialect.stamp_reader(now)
    if not any(reader.read(found[1], 0.0) for found in dialect.stamps.finditer(head)):
        return False
    distinctive = {form.name for form in STOCK if "epoch" not in form.name} | {
        form.name for form in dialect.custom_formats
    }
    return reader.format_name in distinctive or sniff_daemon(head) != UNKNOWN


def cannot_read(path: Path | str, error: OSError) -> str:
    if error.errno in (errno.ENOENT, errno.ENOTDIR):
        if any(mark in str(path) for mark in "*?$%"):  # from the configuration, a unit file or Windows's shell
            return f"{path} does not exist, and patterns and variables are not expanded; write the log folder out"
        return f"{path} does not exist; `condor_config_val LOG` shows where the logs are"
    if error.errno in (errno.EACCES, errno.EPERM):
        return f"cannot read {path}: permission denied; run as a user that may read the logs"
    if isinstance(error, Damaged):
        return f"cannot read {path}: {error.strerror}; copy the file again, or remove it"
    return f"cannot read {path}: {error.strerror or error}; check the file and its disk or mount"


def missing_logs(source: Source, host: str, daemons: Iterable[str]) -> dict[str, str]:
    """The words for each of these running daemons, whose logs are not read. The site may have told us to ignore one."""
    told = {}
    for daemon in daemons:
        path = source.answers.logs.get(daemon) if source.answers else None
        if daemon in source.syslog:
            told[daemon] = f"the {daemon} on {host} runs and logs to syslog, but the journal has none of its lines"
        elif not name_of(path.name if path else FILE_OF[daemon], source.names).skipped:
            setting = f"`condor_config_val {daemon.upper()}_LOG` shows where it is"
            remedy = f"check that {path} exists and may be read" if path else f"{setting}, so add that to the logs"
            told[daemon] = f"the {daemon} on {host} runs, but its log is not read; {remedy}"
    return told


def no_logs(path: Path) -> str:
    return (
        f"no HTCondor logs in {path}; give the folder that holds MasterLog (`condor_config_val LOG`), "
        "or a folder of such folders"
    )
