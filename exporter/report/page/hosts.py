"""The table of hosts and their daemons."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from exporter.diagnose.finding import Finding
from exporter.diagnose.phrases import listed
from exporter.model.host import DaemonStatus, Host, State
from exporter.report.page.selection import Selection
from exporter.report.page.tone import Tone

# So many hosts get rows for their daemons. The others are only named, which keeps a large pool's page light.
MAX_DETAILED, MAX_DETAILED_UNLESS_BAD = 30, 10
_MAX_NAMED_IF_WELL = 300


class Standing(IntEnum):
    """Hosts are listed in this order."""

    AT_FAULT = auto()
    DAEMON_DOWN = auto()
    BLIND = auto()
    UNANSWERED = auto()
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
    started: float
    heartbeat: float


class HostRow(NamedTuple):
    name: str
    pool: str
    standing: Standing
    words: str = ""  # These say what is wrong.
    view: Host | None = None
    daemons: tuple[DaemonRow, ...] = ()
    url: str = ""  # Its exporter did not answer there.


class HostTable(NamedTuple):
    detailed: list[HostRow]
    in_trouble: dict[tuple[Tone, str], list[HostRow]]  # These are all the others in trouble, by what is wrong.
    well: list[HostRow]
    unnamed: int


def host_rows(selection: Selection) -> list[HostRow]:
    """Every host of the pool, those in the worst trouble first."""
    ongoing = [each for each in selection.findings if each.ongoing]
    blamed: dict[Host, list[Finding]] = defaultdict(list)
    affected: dict[Host, Finding] = {}
    for finding in ongoing:
        for host in [each.host for each in finding.compared] or filter(None, [finding.culprit.host]):
            blamed[host].append(finding)
        for host in finding.hosts:
            affected.setdefault(host, finding)
    rows = [_row(host, blamed.get(host, []), affected.get(host)) for host in selection.hosts]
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


def _row(host: Host, faults: list[Finding], suffers: Finding | None) -> HostRow:
    suspects = {each.culprit.daemon for each in faults}
    daemons = tuple(_daemon_row(host, host.daemons[name], is_suspect=name in suspects) for name in sorted(host.daemons))
    down = [f"the {each.name} is {each.state}" for each in daemons if each.tone is Tone.BAD]
    if faults:
        standing, words = Standing.AT_FAULT, "; ".join(filter(None, (_in_short(faults), host.blind)))
    elif host.blind:
        standing, words = Standing.BLIND, host.blind
    elif down:
        standing, words = Standing.DAEMON_DOWN, listed(down)
    elif suffers:
        standing, words = Standing.AFFECTED, f"affected: {suffers.cause.title_in_sentence}"
    else:
        standing, words = Standing.WELL, ""
    return HostRow(host.name, host.pool, standing, words, host, daemons)


def _rows_without_logs(selection: Selection, blamed: dict[Host, list[Finding]]) -> Iterator[HostRow]:
    read = set(selection.hosts)
    unseen = {(faults[0].pool, host.name): faults for host, faults in blamed.items() if host not in read}
    remembered = {(host.pool, host.name) for host in read if host.blind}
    for silent in (each for each in selection.unanswered if (each.pool, each.host) not in remembered):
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
    return listed(
        f"{each.gist} ({each.culprit.daemon})" if each.gist and each.culprit.daemon else each.in_short
        for each in faults
    )


def _daemon_row(host: Host, daemon: DaemonStatus, *, is_suspect: bool) -> DaemonRow:
    state, tone = _state(host, daemon, is_suspect=is_suspect)
    return DaemonRow(daemon.name, state, tone, daemon.version, daemon.started, daemon.alive * host.has(daemon.name))


def _state(host: Host, daemon: DaemonStatus, *, is_suspect: bool) -> tuple[str, Tone]:
    """A killed daemon logs no exit, so only a fresh heartbeat earns "up"."""
    if host.blind and not host.vanished:
        return "unknown", Tone.WARN
    if (condition := host.condition(daemon.name)) != State.RUNNING:
        is_bad = is_suspect or daemon.state in (State.DOWN, State.SILENT)
        return condition, Tone.BAD if is_bad else Tone.PLAIN
    if is_suspect:
        return "failing", Tone.BAD
    master_ended = (each.last_stop for each in host.outages if each.daemon == "master" and not each.back)
    return ("up", Tone.GOOD) if daemon.alive > max(master_ended, default=-1.0) + 1 else ("no exit logged", Tone.PLAIN)
