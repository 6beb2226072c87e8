"""The table of hosts and their daemons."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from exporter.diagnose.case import HostView
from exporter.diagnose.clues.heartbeats import is_frozen
from exporter.diagnose.finding import Finding
from exporter.diagnose.phrases import listed
from exporter.metrics import catalog
from exporter.report.page.findings import daemon_at_fault
from exporter.report.page.selection import Selection
from exporter.report.page.tone import Tone

# So many hosts get rows for their daemons. The others are only named, which keeps a large pool's page light.
MAX_DETAILED, MAX_DETAILED_UNLESS_BAD = 30, 10
_MAX_NAMED_IF_WELL = 300
_MISSED_TOUCH = 120.0  # A daemon touches its log every minute, and NFS can show that a minute late.


class Standing(IntEnum):
    """Hosts are listed in this order."""

    AT_FAULT = auto()
    DAEMON_DOWN = auto()
    BLIND = auto()
    UNANSWERED = auto()
    DAEMON_IN_DOUBT = auto()
    AFFECTED = auto()
    SEEN_IN_TROUBLE = auto()  # Only Prometheus says so.
    WELL = auto()
    NOT_ASKED = auto()

    @property
    def tone(self) -> Tone:
        return Tone.BAD if self <= Standing.DAEMON_DOWN else Tone.WARN if self < Standing.WELL else Tone.PLAIN


class DaemonRow(NamedTuple):
    name: str
    state: str
    tone: Tone
    version: str
    started: float | None
    heartbeat: float | None


class HostRow(NamedTuple):
    name: str
    pool: str
    standing: Standing
    words: str = ""  # These say what is wrong.
    view: HostView | None = None
    daemons: tuple[DaemonRow, ...] = ()
    url: str = ""  # Its exporter did not answer there.


class HostTable(NamedTuple):
    detailed: list[HostRow]
    in_trouble: dict[tuple[Tone, str], list[HostRow]]  # These are all the others in trouble, by what is wrong.
    well: list[HostRow]
    unnamed: int


def host_rows(selection: Selection, now: float) -> list[HostRow]:
    """Every host of the pool, those in the worst trouble first."""
    ongoing = [each for each in selection.findings if each.ongoing]
    blamed: dict[HostView, list[Finding]] = defaultdict(list)
    affected: dict[HostView, Finding] = {}
    for finding in ongoing:
        first, *others = finding.hosts
        blamed[first].append(finding)
        for host in others:
            affected.setdefault(host, finding)
    rows = [_row(host, blamed.get(host, []), affected.get(host), now) for host in selection.hosts]
    rows += _rows_without_logs(selection, blamed)
    rank: dict[str, int] = {}
    for finding in sorted(selection.findings, key=lambda each: not each.ongoing):
        rank.setdefault(finding.hosts[0].name, len(rank))
    return sorted(rows, key=lambda row: (row.standing, rank.get(row.name, len(rank)), row.name))


def host_table(rows: list[HostRow], *, is_filtered: bool) -> HostTable:
    listable = [row for row in rows if is_filtered or row.standing is not Standing.NOT_ASKED]
    detailed, in_trouble, well = list[HostRow](), defaultdict[tuple[Tone, str], list[HostRow]](list), []
    for place, row in enumerate(listable):
        if place < (MAX_DETAILED if row.standing.tone is Tone.BAD else MAX_DETAILED_UNLESS_BAD):
            detailed.append(row)
        elif row.standing.tone.is_trouble:
            in_trouble[row.standing.tone, row.words].append(row)
        else:
            well.append(row)
    return HostTable(detailed, dict(in_trouble), well[:_MAX_NAMED_IF_WELL], len(well[_MAX_NAMED_IF_WELL:]))


def _row(host: HostView, faults: list[Finding], suffers: Finding | None, now: float) -> HostRow:
    suspects = set(map(daemon_at_fault, faults))
    daemons = tuple(_daemons(host, suspects, now))
    down = [f"the {each.name} is {each.state}" for each in daemons if each.tone is Tone.BAD]
    doubtful = [f"the {each.name} is {each.state}" for each in daemons if each.tone is Tone.WARN]
    if faults:
        standing, words = Standing.AT_FAULT, "; ".join(filter(None, (_in_short(faults), host.blind)))
    elif host.blind:
        standing, words = Standing.BLIND, host.blind
    elif down:
        standing, words = Standing.DAEMON_DOWN, listed(down)
    elif doubtful:
        standing, words = Standing.DAEMON_IN_DOUBT, listed(doubtful)
    elif suffers:
        standing, words = Standing.AFFECTED, f"affected: {suffers.cause.title_in_sentence}"
    else:
        standing, words = Standing.WELL, ""
    return HostRow(host.name, host.pool, standing, words, host, daemons)


def _rows_without_logs(selection: Selection, blamed: dict[HostView, list[Finding]]) -> Iterator[HostRow]:
    read = set(selection.hosts)
    unseen = {(faults[0].pool, host.name): faults for host, faults in blamed.items() if host not in read}
    for silent in selection.unanswered:
        words = f"the exporter {silent.why.rstrip('.')}"
        if faults := unseen.pop((silent.pool, silent.host), None):
            yield HostRow(silent.host, silent.pool, Standing.AT_FAULT, f"{_in_short(faults)}; {words}", url=silent.url)
        else:
            yield HostRow(silent.host, silent.pool, Standing.UNANSWERED, words, url=silent.url)
    for other in selection.not_asked:
        if (other.pool, other.host) in unseen:
            continue
        if other.trouble:
            yield HostRow(other.host, other.pool, Standing.SEEN_IN_TROUBLE, f"not asked; Prometheus: {other.trouble}")
        else:
            yield HostRow(other.host, other.pool, Standing.NOT_ASKED, "not asked yet; Prometheus shows no trouble")
    for (pool, name), faults in unseen.items():
        yield HostRow(name, pool, Standing.AT_FAULT, f"{_in_short(faults)}; its logs were not read")


def _in_short(faults: list[Finding]) -> str:
    told = ((each.in_short, daemon_at_fault(each)) for each in faults)
    return listed(words if daemon in words else f"{words} ({daemon})" for words, daemon in told)


def _daemons(host: HostView, suspects: set[str], now: float) -> Iterator[DaemonRow]:
    versions = {key[0]: key[1] for key in host.samples.get(catalog.INFO, {})}
    for daemon in sorted(host.daemons):
        state, tone = _state(host, daemon, now, is_suspect=daemon in suspects)
        started, beat = host.gauge(catalog.START_TIME, daemon), host.gauge(catalog.HEARTBEAT, daemon)
        yield DaemonRow(daemon, state, tone, versions.get(daemon, ""), started, beat)


def _state(host: HostView, daemon: str, now: float, *, is_suspect: bool) -> tuple[str, Tone]:
    """A killed daemon logs no exit, so only a fresh heartbeat earns "up"."""
    beat = host.gauge(catalog.HEARTBEAT, daemon)
    if host.blind:
        return "unknown", Tone.WARN
    if not host.was_up(daemon):
        if host.gauge(catalog.FAILED, daemon):
            return "down", Tone.BAD
        return "stopped", Tone.BAD if is_suspect else Tone.PLAIN
    if is_frozen(daemon, beat, now):
        return "silent", Tone.BAD
    if is_suspect:
        return "failing", Tone.BAD
    if not beat:
        return "no exit logged", Tone.PLAIN
    if now - beat > _MISSED_TOUCH:
        # A negotiator does not touch its log during a long cycle.
        return "late", Tone.PLAIN if daemon == "negotiator" else Tone.WARN
    if any(each.daemon == "master" and not each.back and beat <= each.last_stop + 1 for each in host.outages):
        return "no exit logged", Tone.PLAIN
    return "up", Tone.GOOD
