"""What a pool's page has gathered, for a `diagnose` that can reach only that page: the JSON of /api/v1/pool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, replace
from datetime import tzinfo

from exporter.model.collectors import Probe
from exporter.model.host import Host
from exporter.pool.client import Answer
from exporter.pool.state import FORMAT, as_we_see, check_hosts, from_wire, seconds_ahead, to_wire
from exporter.records import dataclass
from exporter.report.report import FileRead, NotAsked, Observation, Report, Unanswered

ROUTE = "/api/v1/pool"


@dataclass
class _Part:
    """These are fields of an `Observation`."""

    pool: str
    now: float
    hosts: list[Host]
    files: list[FileRead]
    probes: list[Probe]
    notes: list[str]
    warnings: list[str]
    unanswered: list[Unanswered]
    not_asked: list[NotAsked]
    withholding: list[str]


@dataclass
class _Gathered:
    format: int
    clock: float
    has_lines: bool
    names: list[str]  # These are all the pools, whichever was asked for.
    parts: list[_Part] = field(default_factory=list)


def write_pools(report: Report, pool: str, clock: Callable[[], float], *, with_lines: bool) -> bytes:
    seen = report.parts or [report]
    names = [each.pool for each in seen if each.pool]
    parts = [
        _Part(**{name: getattr(each, name) for name in _Part.__dataclass_fields__})
        for each in seen
        if not (pool and names) or each.pool == pool
    ]
    return to_wire(_Gathered(FORMAT, 0.0, with_lines, names, parts), clock, with_lines=with_lines)


def read_pools(answer: Answer, url: str, since: float, zone: tzinfo | None) -> tuple[list[Observation], list[str]]:
    """The pools that were asked for, by our clock, and the names of all. Raises ValueError for rubbish."""
    gathered = from_wire(_Gathered, answer.body)
    ahead = seconds_ahead(gathered.clock, answer.asked_at, answer.answered_at)
    page = "" if gathered.has_lines else f"the pool's status page at {url}"
    found = []
    for part in gathered.parts:
        check_hosts(part.hosts)
        ours = replace(
            part,
            now=part.now - ahead,
            hosts=[as_we_see(host, part.pool, since, ahead) for host in part.hosts],
            files=[each._replace(touched=each.touched and each.touched - ahead) for each in part.files],
        )
        found.append(Observation(**vars(ours), began=0.0, zone=zone, withholding_page=page))
    return found, gathered.names
