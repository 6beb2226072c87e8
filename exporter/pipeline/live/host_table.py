"""Which hosts there are: found under the PATHs, restored from the checkpoint, or gone for good."""

from __future__ import annotations

import logging
from dataclasses import astuple, dataclass
from pathlib import Path

from exporter import plain
from exporter.config.settings import Source
from exporter.follow.checkpoint import to_json
from exporter.follow.discovery import Layout, layout
from exporter.pipeline.live.host import CountFrom, HostContext, HostState, LiveHost, ReadTotals
from exporter.pipeline.live.log import HISTORY_AGE
from exporter.pipeline.live.problems import Problem, Problems, unreadable
from exporter.pipeline.live.saver import Checkpoint
from exporter.pipeline.live.supervisor import Supervisor
from exporter.pipeline.places import Host, Place, cannot_read, no_logs, places_of

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _WatchedPath:
    """One PATH."""

    source: Source
    first: bool  # its logs are still those that it had at start
    found: Layout | None = None
    error: OSError | None = None

    def look(self) -> None:
        try:
            self.found, self.error = layout(self.source.path, self.source.names), None
        except OSError as error:
            self.error = error


class HostTable:
    def __init__(self, context: HostContext, supervisor: Supervisor, checkpoint: Checkpoint | None) -> None:
        self.hosts: dict[Host, LiveHost] = {}
        self.in_order: list[LiveHost] = []  # replaced, never changed, so any thread may read it
        self.by_folder: dict[Path, list[LiveHost]] = {}
        self.problems, self.totals_of_removed = Problems(), ReadTotals()
        self._supervisor = supervisor
        self._saved_at = checkpoint.saved_at if checkpoint else None
        # In the checkpoint, but not under any PATH now. Their folder may come back.
        self._absent = {Host(state.host, state.installation): state for state in checkpoint.hosts} if checkpoint else {}
        self._restored = set(self._absent)
        self._layouts: list[Layout | None] | None = None
        self._left_out = 0
        self.context = context
        self._roots = {source: _WatchedPath(source, first=True) for source in context.settings.sources}

    def configure(self, context: HostContext) -> None:
        found = {source.path: root.found for source, root in self._roots.items()}
        # A reload does not turn what was there at the start into news.
        first = {source.path for source, root in self._roots.items() if root.first}
        self.context, self._layouts = context, None
        self._roots = {
            each: _WatchedPath(each, each.path in first, found.get(each.path)) for each in context.settings.sources
        }

    def discover(self, now: float) -> bool:
        """Returns whether the checkpoint is out of date because of it."""
        for root in self._roots.values():
            failed = root.error
            self._supervisor.run(root, root.look)
            if failed and not root.error:  # what its hosts saw meanwhile does not mean that it has no logs
                for host in self._hosts_of(root):
                    host.surveyed = False
        layouts = [root.found for root in self._roots.values()]
        reassigned = layouts != self._layouts
        if reassigned:
            self._layouts = layouts
            self._assign()
        changed = self._retire(now)
        if reassigned or changed:
            self._index()
        self._report()
        return changed

    def active(self) -> list[LiveHost]:
        """The hosts that can take a turn, with the latest settings in force."""
        stuck = self._supervisor.is_stuck
        blocked = {source for source, root in self._roots.items() if stuck(root)}
        hosts = [
            host
            for host in self.hosts.values()
            if host.places and host.places[0].source not in blocked and not stuck(host)
        ]
        for host in hosts:
            if host.context is not self.context:
                host.configure(self.context)
        return hosts

    def since(self, host: LiveHost, now: float) -> CountFrom:
        def for_source(source: Source) -> float | None:
            root = self._roots.get(source)
            if root is None or not root.first:
                return now - HISTORY_AGE
            if self._saved_at is None:
                return 0.0 if self.context.settings.from_start else None
            # A log that began while the exporter was down is not old for that.
            return (min(now, self._saved_at) if host.host in self._restored else now) - HISTORY_AGE

        return for_source

    def end_first_look(self) -> None:
        for root in self._roots.values():
            if root.first and (root.found or root.error):
                hosts = self._hosts_of(root)
                waiting = self.context.settings.from_start and not any(host.followed for host in hosts)
                root.first = waiting or not all(host.surveyed for host in hosts)
                self._report()

    def caught_up(self) -> bool:
        """A folder that has stalled does not keep the others from being ready."""
        stalled = self._supervisor.is_stalled
        looked = all(root.found or root.error or stalled(root) for root in self._roots.values())
        return looked and all(host.part or self.is_stalled(host) for host in self.hosts.values())

    def all_stalled(self) -> bool:
        hosts = [host for host in self.in_order if host.logs or not host.surveyed]
        if hosts:
            return all(map(self.is_stalled, hosts))
        return all(map(self._supervisor.is_stalled, self._roots.values()))

    def absent_states(self) -> list[str]:
        return [to_json(plain.dump(state)) for state in self._absent.values()]

    def is_stalled(self, host: LiveHost) -> bool:
        return self._supervisor.is_stalled(host) or self._supervisor.is_stalled(self._roots.get(host.source))

    def _hosts_of(self, root: _WatchedPath) -> list[LiveHost]:
        return [host for host in self.hosts.values() if any(place.source is root.source for place in host.places)]

    def _assign(self) -> None:
        wanted: dict[Host, list[Place]] = {}
        for root in self._roots.values():
            for host, place in places_of(root.source, root.found) if root.found else ():
                wanted.setdefault(host, []).append(place)
        by_path = {(source.path, source.installation): source for source in self._roots}
        for key, known in self.hosts.items():
            # A host whose folder has gone keeps its series until it expires, unless its PATH is given up.
            kept = [
                place._replace(source=source)
                for place in known.places
                if place.is_host_folder and (source := by_path.get((place.source.path, key.installation)))
            ]
            known.places = wanted.pop(key, kept if known.logs else [])
        room = max(0, self.context.settings.limits.hosts + len(self._roots) - len(self.hosts))
        self._left_out = max(0, len(wanted) - room)
        for key, places in list(wanted.items())[:room]:
            state = self._absent.pop(key, None) or HostState(*key)
            self.hosts[key] = LiveHost(state, self.context, places)

    def _retire(self, now: float) -> bool:
        expiry, changed = self.context.settings.limits.host_expiry, False
        for key, host in list(self.hosts.items()):
            expired = host.surveyed and bool(host.logs) and 0 < host.state.missing_since < now - expiry
            if (expired or not host.places) and not self._supervisor.is_stuck(host):
                host.close()
                del self.hosts[key]
                self.totals_of_removed = ReadTotals(
                    *map(sum, zip(astuple(self.totals_of_removed), astuple(host.totals), strict=True))
                )
                changed, self._layouts = True, None
                if expired:
                    log.info("%s has had no logs for %d s, and is forgotten", key.name, expiry)
                elif host.logs:
                    host.ledger.state()
                    self._absent[key] = host.state
        for key, state in list(self._absent.items()):
            if not state.missing_since:
                state.missing_since, changed = now, True
            elif now - state.missing_since > expiry and not any(root.error for root in self._roots.values()):
                del self._absent[key]
                changed = True
        return changed

    def _index(self) -> None:
        # The PATHs come first, because only the first few folders get change notifications.
        by_folder: dict[Path, list[LiveHost]] = {root.found.folder: [] for root in self._roots.values() if root.found}
        for host in self.hosts.values():
            for place in host.places:
                by_folder.setdefault(place.folder, []).append(host)
        self.by_folder, self.in_order = by_folder, [self.hosts[key] for key in sorted(self.hosts)]

    def _report(self) -> None:
        problems: dict[str, Problem] = {}
        for root in self._roots.values():
            path, hosts = root.source.path, self._hosts_of(root)
            if isinstance(root.error, FileNotFoundError):
                problems[str(path)] = Problem("missing", f"waiting for the logs: {cannot_read(path, root.error)}")
            elif root.error:
                problems |= unreadable(path, root.error)
            elif self._supervisor.is_stalled(root):
                problems[str(path)] = Problem("stalled", f"{path} does not answer; check its mount")
            elif root.found and all(
                host.surveyed and not host.followed and not host.problems.current for host in hosts
            ):
                problems[str(path)] = Problem("no_logs", f"waiting for the logs: {no_logs(path)}")
        for key, host in self.hosts.items():
            if self._supervisor.is_stalled(host):
                problems[key.name] = Problem("stalled", f"the logs of {key.name} do not answer; check their mount")
        if self._left_out:
            problems["limits.hosts"] = Problem(
                "limit", f"{self._left_out} host folders are not read; raise limits.hosts"
            )
        self.problems.update(problems)
