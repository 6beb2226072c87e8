"""Which hosts there are: found under the PATHs, restored from the checkpoint, failed, or gone for good."""

from __future__ import annotations

import json
import logging
import math
from contextlib import suppress
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import Any

from exporter import jsonstate
from exporter.config.settings import Source
from exporter.follow.checkpoint import to_json
from exporter.follow.discovery import Layout
from exporter.hosts.places import HostKey, Place, places_of
from exporter.serve.absent import AbsentHosts
from exporter.serve.context import HostContext
from exporter.serve.failures import HostFailure, without_heartbeats
from exporter.serve.floor import Floor
from exporter.serve.host import Change, CountFrom, HostState, LiveHost, ReadTotals
from exporter.serve.log import HISTORY_AGE
from exporter.serve.saver import SavedHosts
from exporter.serve.supervisor import Supervisor
from exporter.serve.watched import WatchedPath

log = logging.getLogger(__name__)


class HostTable:
    def __init__(self, context: HostContext, supervisor: Supervisor, checkpoint: SavedHosts | None) -> None:
        self.hosts: dict[HostKey, LiveHost] = {}
        self.in_order: list[LiveHost] = []  # This is replaced and never changed, so any thread may read it.
        self.by_folder: dict[Path, list[LiveHost]] = {}
        self.totals_of_removed = ReadTotals()
        self.failed: list[HostFailure] = []  # This one is replaced and never changed, too.
        self.lost: list[HostKey] = []  # The folders of these were gone at the start already. It is replaced as well.
        self.failures: dict[HostKey, HostFailure] = {}  # These include hosts that have only just recovered.
        self.supervisor = supervisor
        self._saved_at = checkpoint.saved_at if checkpoint else None
        states = checkpoint.states if checkpoint else {}
        self._absent, self._restored = AbsentHosts(states), set(states)
        self._layouts: list[Layout | None] | None = None
        self.left_out = 0  # So many hosts are beyond the limit.
        self.context = context
        self.roots = {source: WatchedPath(source, first=True) for source in context.settings.sources}

    def configure(self, context: HostContext) -> None:
        found = {source.path: root.found for source, root in self.roots.items()}
        # A reload does not turn what was there at the start into news.
        first = {source.path for source, root in self.roots.items() if root.first}
        self.context, self._layouts = context, None
        for failure in self.failures.values():
            failure.retry_at = 0.0  # The new settings may be the cure.
        self.roots = {
            each: WatchedPath(each, each.path in first, found.get(each.path)) for each in context.settings.sources
        }

    def discover(self, now: float) -> bool:
        """Find new hosts and retire old ones. Return whether that has put the checkpoint out of date."""
        for root in self.roots.values():
            failed = root.error
            self.supervisor.run(root, root.look)
            if failed and not root.error:  # What its hosts saw meanwhile does not mean that it has no logs.
                for host in root.hosts:
                    host.surveyed = False
        layouts = [root.found for root in self.roots.values()]
        reassigned = layouts != self._layouts
        if reassigned:
            self._layouts = layouts
            self._assign(now)
        changed = self._retire(now)
        if self._retry(now) or reassigned or changed:
            self._index()
        folders = {root.found.folder for root in self.roots.values() if root.found}
        self.lost = [] if self.left_out else self._absent.lost_from(folders)
        return changed

    def active(self) -> list[LiveHost]:
        """Return the hosts that can take a turn, with the latest settings in force."""
        stuck = self.supervisor.is_stuck
        blocked = {source for source, root in self.roots.items() if stuck(root)}
        hosts = [
            host
            for host in self.hosts.values()
            if host.places and host.places[0].source not in blocked and not stuck(host)
        ]
        for host in hosts:
            if host.context is not self.context:
                host.attempt(partial(host.configure, self.context))
        return hosts

    def since(self, host: HostKey, now: float) -> CountFrom:
        """Return the rule for which lines count in a log of this host that turns up now."""
        if (failure := self.failures.get(host)) and not failure.recovered_at:
            count_from = failure.count_from
            return lambda _: count_from

        def for_source(source: Source) -> float | None:
            root = self.roots.get(source)
            if root is None or not root.first:
                return now - HISTORY_AGE
            if self._saved_at is None:
                return 0.0 if self.context.settings.from_start else None
            # A log that began while the exporter was down is not old for that.
            return (min(now, self._saved_at) if host in self._restored else now) - HISTORY_AGE

        return for_source

    def note_failures(self, now: float) -> bool:
        """Drop the hosts whose job has raised an exception, and note those that have recovered. Tell if any did."""
        broken = [
            (host, host.error) for host in self.hosts.values() if host.error and not self.supervisor.is_stuck(host)
        ]
        for host, error in broken:
            with suppress(Exception):  # The first exception is the one to report.
                host.close()
            del self.hosts[host.host]
            failure = self._fail(host.host, host.places, host.saved, error, now)
            failure.totals, failure.problems = host.totals, host.problems
            if host.shown:
                failure.shown, failure.role = without_heartbeats(host.shown), host.role._replace(collector_run=None)
        recovered = [each for each in self.failed if each.host in self.hosts and self.hosts[each.host].shown]
        for failure in recovered:
            failure.recovered_at = now
        if broken or recovered:
            self._index()
        return bool(broken or recovered)

    def end_first_look(self) -> bool:
        """Note the PATHs whose hosts have all been surveyed. Tell whether any was still in its first look."""
        looked = [root for root in self.roots.values() if root.first and (root.found or root.error)]
        for root in looked:
            hosts = root.hosts
            waiting = self.context.settings.from_start and not any(host.followed for host in hosts)
            root.first = waiting or not all(host.surveyed and not host.error for host in hosts)
        return bool(looked)

    def present(self) -> list[LiveHost | HostFailure]:
        """Return every host, or its failure while it waits to be built again."""
        return [*self.hosts.values(), *self._waiting()]

    def saved_states(self) -> list[str]:
        """Return the last consistent state of every host that has one, as JSON."""
        states = [host.saved for host in self.hosts.values() if host.ledger.logged or host.logs]
        return states + [each.saved for each in self._waiting()] + self._absent.saved()

    def is_stalled(self, host: LiveHost) -> bool:
        return self.supervisor.is_stalled(host) or self.supervisor.is_stalled(self.roots.get(host.source))

    def _assign(self, now: float) -> None:
        wanted: dict[HostKey, list[Place]] = {}
        for root in self.roots.values():
            for host, place in places_of(root.source, root.found) if root.found else ():
                wanted.setdefault(host, []).append(place)
        by_path = {(source.path, source.installation): source for source in self.roots}
        present = self.present()
        for known in present:
            key = known.host
            # A host whose folder has gone keeps its series until it expires, unless its PATH is given up.
            kept = [
                place._replace(source=source)
                for place in known.places
                if place.is_host_folder and (source := by_path.get((place.source.path, key.installation)))
            ]
            known.places = wanted.pop(key, kept if (known.logs if isinstance(known, LiveHost) else known.shown) else [])
        room = max(0, self.context.settings.limits.hosts + len(self.roots) - len(present))
        self.left_out = max(0, len(wanted) - room)
        for key, places in list(wanted.items())[:room]:
            self._build(key, places, self._absent.take(key), now)

    def _build(self, key: HostKey, places: list[Place], state: dict[str, Any], now: float) -> LiveHost | None:
        saved = to_json(state)
        try:
            self.hosts[key] = LiveHost(jsonstate.load(HostState, state), self.context, places, saved)
        except Exception as error:
            self._fail(key, places, saved, error, now)
        return self.hosts.get(key)

    def _fail(self, key: HostKey, places: list[Place], saved: str, error: Exception, now: float) -> HostFailure:
        since = self.since(key, now)(places[0].source) if places else None
        failure = self.failures.setdefault(key, HostFailure(key, places, saved, now))
        failure.places, failure.saved, failure.count_from = places, saved, now if since is None else since
        failure.note(error, now)
        return failure

    def _waiting(self) -> list[HostFailure]:
        """Return the failures whose host has not been built again yet."""
        return [failure for key, failure in self.failures.items() if key not in self.hosts]

    def _retry(self, now: float) -> bool:
        """Build the failed hosts again whose back-off is over. Return whether there were any."""
        self.failures = {key: each for key, each in self.failures.items() if not each.is_over(now)}
        due = [failure for failure in self._waiting() if failure.is_due(now)]
        for failure in due:
            if host := self._build(failure.host, failure.places, json.loads(failure.saved), now):
                host.totals, host.problems = failure.totals, failure.problems
                host.floor = Floor(failure.shown.samples) if failure.shown else None
                host.change = Change.FILES  # It has not recovered until its state can be serialised, too.
        return bool(due)

    def _retire(self, now: float) -> bool:
        """Remove the hosts that have expired or lost their PATH. Return whether anything changed."""
        expiry, changed = self.context.settings.limits.host_expiry, False
        for key, host in list(self.hosts.items()):
            expired = host.surveyed and bool(host.logs) and 0 < host.state.missing_since < now - expiry
            if (expired or not host.places) and not (self.supervisor.is_stuck(host) or host.error):
                host.attempt(host.snapshot)
                host.attempt(host.close)
                if host.error:
                    continue
                self._remove(key, host.totals)
                changed = True
                if expired:
                    log.info("%s has had no logs for %d s, and is forgotten", key.name, expiry)
                elif host.logs:
                    self._absent.keep(key, json.loads(host.saved))
        for failure in self._waiting():
            if not failure.places:
                self._remove(failure.host, failure.totals)
                self._absent.keep(failure.host, json.loads(failure.saved))
                changed = True
        # A PATH that cannot be read may still hold them.
        is_unsure = any(root.error for root in self.roots.values())
        return self._absent.expire(now, math.inf if is_unsure else expiry) or changed

    def _remove(self, key: HostKey, totals: ReadTotals) -> None:
        self.hosts.pop(key, None)
        self.failures.pop(key, None)
        self._layouts = None
        self.totals_of_removed = ReadTotals(
            *map(sum, zip(astuple(self.totals_of_removed), astuple(totals), strict=True))
        )

    def _index(self) -> None:
        # The PATHs come first, because only the first few folders get change notifications.
        by_folder: dict[Path, list[LiveHost]] = {root.found.folder: [] for root in self.roots.values() if root.found}
        for host in self.hosts.values():
            for place in host.places:
                by_folder.setdefault(place.folder, []).append(host)
        for root in self.roots.values():
            root.hosts = [host for host in self.hosts.values() if any(p.source is root.source for p in host.places)]
        self.failed = [failure for failure in self.failures.values() if not failure.recovered_at]
        self.by_folder, self.in_order = by_folder, [self.hosts[key] for key in sorted(self.hosts)]
