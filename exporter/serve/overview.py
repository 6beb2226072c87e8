"""What the hosts add up to: their series, their roles, their problems, and whether any is being read."""

from __future__ import annotations

from pathlib import Path

from exporter.metrics.exposition import Part
from exporter.serve.failures import HostFailure, without_heartbeats
from exporter.serve.host import LiveHost, ReadTotals
from exporter.serve.host_table import HostTable
from exporter.serve.problems import Problem
from exporter.serve.role import Role

_NO_ROLE = Role()


def parts(table: HostTable) -> list[Part]:
    """Return the series to show, in the order of their hosts."""
    shown = {failure.host: failure.shown for failure in table.failed if failure.shown}
    for host in table.in_order:
        if host.shown:
            shown[host.host] = without_heartbeats(host.shown) if table.is_stalled(host) else host.shown
    return [shown[key] for key in sorted(shown)]


def totals(table: HostTable) -> list[ReadTotals]:
    return [table.totals_of_removed, *(each.totals for each in table.present())]


def roles(table: HostTable) -> dict[Path, Role]:
    """Return the role of each PATH's host. Of several hosts, the one that matters most to the pool gives it."""
    found: dict[Path, Role] = {}
    present: list[LiveHost | HostFailure] = [*table.in_order, *table.failed]
    for each in present:
        if each.places and each.role[:3] >= found.get(path := each.places[0].source.path, _NO_ROLE)[:3]:
            found[path] = each.role
    return found


def problems(table: HostTable) -> dict[str, Problem]:
    """Return what keeps a PATH, or a host as a whole, from being read."""
    stalled = table.supervisor.is_stalled
    found = {f"{each.host.name} ({each.host.installation})": each.problem for each in table.failed}
    with_failure = {place.source for each in table.failed for place in each.places}
    for root in table.roots.values():
        found |= root.problems(is_stalled=stalled(root), has_failed_host=root.source in with_failure)
    for key, host in table.hosts.items():
        if stalled(host):
            found[key.name] = Problem("stalled", f"the logs of {key.name} do not answer; check their mount")
    if table.left_out:
        found["limits.hosts"] = Problem("limit", f"{table.left_out} host folders are not read; raise limits.hosts")
    return found


def caught_up(table: HostTable) -> bool:
    """Tell whether every host is shown, apart from those that have stalled or failed."""
    looked = all(root.found or root.error or table.supervisor.is_stalled(root) for root in table.roots.values())
    return looked and all(
        host.shown or table.is_stalled(host) or key in table.failures for key, host in table.hosts.items()
    )


def all_stalled(table: HostTable) -> bool:
    hosts = [host for host in table.in_order if host.logs or not host.surveyed]
    if hosts:
        return all(map(table.is_stalled, hosts))
    return all(map(table.supervisor.is_stalled, table.roots.values()))


def all_failed(table: HostTable) -> list[HostFailure]:
    """Return the failures if they leave no host with logs that is being read, and otherwise none."""
    failed = table.failed
    keys = {failure.host for failure in failed}
    working = (host for host in table.in_order if host.host not in keys and (host.followed or not host.surveyed))
    return [] if not failed or any(working) else failed
