"""One PATH: what it holds, and what keeps it or its hosts from being read."""

from __future__ import annotations

import logging
from dataclasses import field

from exporter.config.settings import Source
from exporter.follow.discovery import Layout, describe_strays, layout
from exporter.hosts.places import cannot_read, no_logs
from exporter.records import dataclass
from exporter.serve.host import LiveHost
from exporter.serve.problems import Problem, unreadable

log = logging.getLogger(__name__)


@dataclass(eq=False)
class WatchedPath:
    source: Source
    first: bool  # Its logs are still those that it had at the start.
    found: Layout | None = None
    error: OSError | None = None
    strays_named: bool = False
    hosts: list[LiveHost] = field(default_factory=list)

    def look(self) -> None:
        try:
            self.found, self.error = layout(self.source.path, self.source.names), None
        except OSError as error:
            self.error = error

    def name_strays(self) -> None:
        """Warn once of logs that lie beside host folders."""
        if self.found and self.found.strays and not self.strays_named:
            self.strays_named = any(host.followed and host.places[0].is_host_folder for host in self.hosts)
            if self.strays_named:
                log.warning("%s", describe_strays(self.found, self.source.host))

    def problems(self, *, is_stalled: bool, has_failed_host: bool) -> dict[str, Problem]:
        """A PATH that is gone as a whole is one problem, however many hosts it had."""
        path, hosts = self.source.path, self.hosts
        if isinstance(self.error, FileNotFoundError):
            return {str(path): Problem("missing", f"waiting for the logs: {cannot_read(path, self.error)}")}
        if self.error:
            return unreadable(path, self.error)
        if is_stalled:
            return {str(path): Problem("stalled", f"{path} does not answer; check its mount")}
        problems = {
            str(place.folder): Problem("missing", f"the logs of {host.host.name} have vanished from {place.folder}")
            for host in hosts
            if host.state.missing_since and host.logs
            for place in host.places
            if place.is_host_folder and place.source is self.source
        }
        is_empty = all(host.surveyed and not host.followed and not host.problems.current for host in hosts)
        if self.found and is_empty and not (has_failed_host or self.source.syslog):
            problems[str(path)] = Problem("no_logs", f"waiting for the logs: {no_logs(path)}")
        return problems
