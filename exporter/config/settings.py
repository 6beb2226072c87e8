"""All settings, with their defaults. deploy/config.example.yaml explains each."""

from __future__ import annotations

from dataclasses import field, replace
from datetime import tzinfo
from pathlib import Path
from typing import Protocol

from exporter.classify.processes import MAX_PROCESSES
from exporter.classify.rule import Rule
from exporter.config.answers import Answers
from exporter.config.condor import CondorConfiguration
from exporter.follow.discovery import Names
from exporter.model.ledger import LedgerOptions
from exporter.model.timers import Timers
from exporter.parse.collectorhost import DEFAULT_COLLECTOR_PORT, CollectorAddress, parse_collector
from exporter.parse.header import Dialect
from exporter.parse.lines import MAX_LINE
from exporter.records import dataclass

DEFAULT_PORT = 19618
DEFAULT_JOB = "htcondor-log"
STDIN = Path("-")
DEFAULT_INSTALLATION = "condor"


@dataclass(frozen=True)
class Limits:
    line_bytes: int = MAX_LINE
    logs_per_host: int = 2000
    hosts: int = 10000
    peers: int = LedgerOptions.max_peers
    collectors: int = LedgerOptions.max_collectors
    pending_processes: int = MAX_PROCESSES
    open_runs: int = LedgerOptions.max_open_runs
    host_expiry: int = 86400


@dataclass(frozen=True, eq=False)
class Source:
    """A source is one PATH, with all that applies to it."""

    path: Path
    host: str  # In a folder of host folders, each folder's name is used instead.
    installation: str = DEFAULT_INSTALLATION
    dialect: Dialect = field(default_factory=Dialect)
    names: Names = ()  # Each is a file name pattern, with its daemon or `ignore`.
    copies: bool = False
    collectors: tuple[str, ...] = ()
    collector_port: int = DEFAULT_COLLECTOR_PORT  # An entry of `collectors` that gives no port has this one.
    collector_socket: str = ""  # The shared port may know such an entry's collector by this name.
    answers: Answers | None = None  # They are those of the installation that writes these logs, if it can be asked.
    learns_timers: bool = False  # Nobody has told them, so they are taken from the logs' rhythm.
    own_logs: frozenset[str] = frozenset()  # The daemons write these now, and any other log of theirs is left over.
    elsewhere: tuple[tuple[Path, Names], ...] = ()  # These other folders each have logs of these names.
    syslog: frozenset[str] = frozenset()  # The logs of these daemons are in this machine's journal.

    @property
    def collector_addresses(self) -> tuple[CollectorAddress, ...]:
        return tuple(parse_collector(entry, self.collector_port) for entry in self.collectors)


class Plan(Protocol):
    """This is what the sources were made from, as `SourcePlan` has it."""

    @property
    def condor(self) -> CondorConfiguration: ...

    def ask(self) -> None: ...

    def sources(self) -> tuple[Source, ...]: ...


@dataclass(frozen=True)
class Web:
    listen_address: tuple[str, ...] = (f":{DEFAULT_PORT}",)
    config_file: Path | None = None
    enable_lifecycle: bool = False
    show_log_lines: bool = False


@dataclass(frozen=True)
class PoolSettings:
    """Where the running exporters of a whole pool are found."""

    urls: tuple[str, ...] = ()
    prometheus: str = ""
    job: str = DEFAULT_JOB
    http_config_file: Path | None = None
    prometheus_http_config_file: Path | None = None
    zone: tzinfo | None = None  # The report gives its times in this one.
    pool: str = ""  # Only the targets with this `pool` label are asked. Empty stands for all.


@dataclass(frozen=True)
class Settings:
    sources: tuple[Source, ...]  # There are none only where `pool` says whom to ask instead.
    rules: tuple[Rule, ...] = ()
    update_interval: int | None = None
    resolve_collectors: bool = True
    probe: str = "auto"
    scanner: str = "auto"
    limits: Limits = field(default_factory=Limits)
    state_dir: Path | None = None
    from_start: bool = False
    textfile: Path | None = None
    log_level: str = "info"
    web: Web = field(default_factory=Web)
    pool: PoolSettings = field(default_factory=PoolSettings)
    plan: Plan | None = None

    @property
    def zone(self) -> tzinfo | None:
        return self.sources[0].dialect.zone if self.sources else self.pool.zone

    def timers(self, source: Source) -> Timers:
        timers = source.answers.timers if source.answers else Timers()
        return replace(timers, update_interval=self.update_interval or timers.update_interval)

    def ledger_options(self, source: Source) -> LedgerOptions:
        limits = self.limits
        return LedgerOptions(
            source.collector_addresses,
            self.timers(source),
            limits.peers,
            limits.collectors,
            source.dialect.zone,
            limits.open_runs,
            source.answers.daemons if source.answers else (),
            source.learns_timers,
            self.update_interval is not None,
        )
