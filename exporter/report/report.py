"""The findings with what they rest on, ready for any format. All text in it is printable and free of secrets."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import field
from datetime import tzinfo
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from exporter.diagnose import phrases
from exporter.diagnose.engine import find_causes, worst_first
from exporter.diagnose.finding import Finding
from exporter.diagnose.wording import sentences
from exporter.events.event import Event
from exporter.model.changes import Change
from exporter.model.collectors import Probe
from exporter.model.exporters import Unanswered as Unanswered
from exporter.model.host import Host
from exporter.model.pool import Pool, Stoppage
from exporter.parse.secrets import display, printable
from exporter.records import dataclass
from exporter.report.other_errors import ErrorGroup, error_groups

RECENT = 86400.0  # A status page looks back this far.


class Quote(NamedTuple):
    file: str
    line: int
    text: str

    @classmethod
    def of(cls, event: Event) -> Quote:
        return cls(printable(event.origin.file), event.line, display(event.text))


def what_is_stopped(stoppage: Stoppage) -> str:
    return printable(f"The {stoppage.daemon} on {phrases.listed(host.name for host in stoppage.hosts)} is stopped")


class FileRead(NamedTuple):
    host: str
    path: str
    daemon: str
    problem: str = ""
    touched: float = 0.0  # It last moved then. Only a log that is being followed has this.
    pool: str = ""


class NotAsked(NamedTuple):
    """A host of a large pool that is known only through Prometheus."""

    host: str
    trouble: str  # This is empty if Prometheus shows none.
    pool: str = ""


@dataclass
class Observation:
    """What was seen, before any cause has been looked for."""

    hosts: list[Host]
    files: list[FileRead]
    began: float  # The logs begin then. It is 0 if that is not known.
    now: float
    zone: tzinfo | None
    notes: list[str] = field(default_factory=list)  # These say what was not read.
    probes: list[Probe] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # These say why the report cannot give the all-clear.
    unanswered: list[Unanswered] = field(default_factory=list)
    not_asked: list[NotAsked] = field(default_factory=list)
    pool: str = ""  # This is the label that Prometheus gives all of it.
    withholding: list[str] = field(default_factory=list)  # The exporters of these hosts gave no line's text.
    withholding_page: str = ""  # These words name the pool's page that passed all this on, if it gave none.

    def __post_init__(self) -> None:
        self.notes = [printable(note) for note in self.notes]
        self.warnings = [printable(warning) for warning in self.warnings]


@dataclass
class Report(Observation):
    """The report on one pool, or with `parts` the sum of the reports on several."""

    parts: Sequence[Report] = ()
    pools: list[Pool] = field(init=False)  # Each installation is a pool of its own to the model.
    findings: list[Finding] = field(init=False)
    other_errors: list[ErrorGroup] = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parts:
            self.pools = [pool for part in self.parts for pool in part.pools]
            self.findings = worst_first([finding for part in self.parts for finding in part.findings])
            self.other_errors = [group for part in self.parts for group in part.other_errors]
            return
        self.pools = [self._pool(name) for name in dict.fromkeys(host.installation for host in self.hosts)]
        self.findings = worst_first([finding for pool in self.pools for finding in find_causes(pool)])
        self.other_errors = error_groups(self.hosts, self.findings, self.began, self.now)

    @classmethod
    def of_pools(cls, parts: Sequence[Report]) -> Report:
        if len(parts) == 1:
            return parts[0]

        def told(of: Callable[[Report], list[str]]) -> list[str]:
            """What holds for only some pools names them."""
            pools: dict[str, list[str]] = {}
            for part in parts:
                for text in of(part):
                    pools.setdefault(text, []).append(part.pool or "no name")
            return [
                f"Pool {phrases.listed(names)}: " * (len(names) < len(parts)) + text for text, names in pools.items()
            ]

        return cls(
            [host for part in parts for host in part.hosts],
            [file for part in parts for file in part.files],
            parts[0].began,
            parts[0].now,
            parts[0].zone,
            notes=told(lambda part: part.notes),
            probes=[probe for part in parts for probe in part.probes],
            warnings=told(lambda part: part.warnings),
            unanswered=[each for part in parts for each in part.unanswered],
            not_asked=[each for part in parts for each in part.not_asked],
            withholding=[name for part in parts for name in part.withholding],
            withholding_page=parts[0].withholding_page,
            parts=parts,
        )

    def _pool(self, installation: str) -> Pool:
        hosts = [host for host in self.hosts if host.installation == installation]
        probes = [probe for probe in self.probes if probe.installation == installation]
        return Pool(hosts, self.now, self.zone, probes, self.unanswered)

    @cached_property
    def stoppages(self) -> list[Stoppage]:
        """What is stopped on request so that no job can start, unless a finding says so already."""
        blamed = {each.culprit.host for each in self.findings if each.ongoing}
        # A sample of a large pool does not show that all its workers are stopped.
        found = (
            each for pool in self.pools for each in pool.stoppages if each.daemon != "startd" or not self.not_asked
        )
        return [each for each in found if blamed.isdisjoint(each.hosts)]

    @cached_property
    def changes(self) -> list[Change]:
        found = (each for pool in self.pools for each in pool.changes.during(self.began, self.now))
        return sorted(found, key=lambda each: (each.time, each.host.name))

    @property
    def all_warnings(self) -> list[str]:
        """Why there is no all-clear, apart from the findings and the exporters that gave no answer."""
        return [*(f"{what_is_stopped(each)}, so no job can start there." for each in self.stoppages), *self.warnings]

    @property
    def error_lines(self) -> int:
        return sum(group.lines for group in self.other_errors)

    @property
    def sees_all(self) -> bool:
        """Whether having no findings is an all-clear."""
        return not (
            self.all_warnings or self.unanswered or any(host.blind for host in self.hosts) or self.unasked_in_trouble
        )

    @property
    def unasked_in_trouble(self) -> list[NotAsked]:
        return [each for each in self.not_asked if each.trouble]

    @property
    def quoted(self) -> list[tuple[Event, list[str]]]:
        """Each line that the report quotes, and the hosts from one of which it is."""
        return [
            *((line, [host.name for host in each.hosts]) for each in self.findings for line in each.evidence),
            *((each.example, each.hosts) for each in self.other_errors),
        ]

    def why_withheld(self, quoted: Sequence[tuple[Event, list[str]]], page: str = "") -> str:
        """Name each server that keeps the text of these lines back. `page` is one more, which keeps back all."""
        hosts = {host for line, hosts in quoted if not line.text for host in hosts}
        if not (hosts or (page and quoted)):
            return ""
        names = sorted(hosts.intersection(self.withholding))
        exporters = f"the exporter{'s' if names[1:] else ''} on {phrases.listed(names)}" * bool(names)
        servers = " and ".join(filter(None, (page, self.withholding_page, exporters))) or "the exporters"
        return printable(
            f"The text of log lines is withheld. To see it, start {servers} "
            "with `--web.show-log-lines`, or with authentication in `--web.config.file`."
        )

    @property
    def limits(self) -> list[str]:
        """What was not read, or not kept."""
        dropped = sum(host.journal.dropped_errors for host in self.hosts)
        left_out = f"{phrases.counted(dropped, 'other error line')} of rare shapes were left out to save memory."
        return [*self.notes, *[left_out] * bool(dropped)]

    @property
    def all_notes(self) -> list[str]:
        return [*self.limits, *filter(None, [self.why_withheld(self.quoted)])]

    def place_of(self, event: Event) -> str:
        """Where to look the line up. Once its file has been rotated away, only its time can help."""
        file = printable(event.origin.file).removeprefix(self.common_folder)
        if event.line:
            return f"{file}:{event.line}"
        return f"{file} as it was at {phrases.stamp(event.time, self.zone)} {phrases.zone_name(event.time, self.zone)}"

    @property
    def no_findings(self) -> str:
        """What to say when there are none."""
        if not self.other_errors:
            return (
                "No findings." if self.sees_all else "Nothing was found in what can be seen, but that is no all-clear."
            )
        return f"No known cause was found, but the logs have {phrases.counted(self.error_lines, 'error line')} to read."

    @property
    def what_was_read(self) -> str:
        read = sum(not file.problem for file in self.files)
        hosts = f"{phrases.counted(len(self.hosts), 'host')}"
        hosts += f" ({phrases.listed(host.name for host in self.hosts)})" if self.hosts else ""
        zone = phrases.zone_name(self.now, self.zone)
        when = f", {phrases.period(self.began, self.now, self.zone)} {zone}" if self.began else ""
        return f"Read {phrases.counted(read, 'log file')} of {hosts}{when}."

    @cached_property
    def common_folder(self) -> str:
        """What all paths begin with, which the evidence leaves out."""
        folders = zip(*(re.findall(r"[^/\\]*[/\\]", file.path) for file in self.files), strict=False)
        return "".join(same[0] for same in takewhile(lambda names: len(set(names)) == 1, folders))

    @property
    def wants_more_logs(self) -> bool:
        is_from_exporters = self.unanswered or self.not_asked
        return (
            len(self.hosts) < 3 and not is_from_exporters and any(finding.wants_more_logs for finding in self.findings)
        )

    def as_json(self) -> dict[str, Any]:
        def time(seconds: float) -> str | None:
            return phrases.local(seconds, self.zone).isoformat() if seconds else None

        findings = [
            {
                "id": finding.id,
                "cause": finding.cause.id,
                "summary": sentences(finding.summary, finding.quotation, finding.doubt),
                "hosts": [host.name for host in finding.hosts],
                **({"workers": finding.workers} if finding.workers else {}),
                "installation": finding.installation,
                **({"pool": finding.pool} if finding.pool else {}),
                "first": time(finding.first),
                "last": time(finding.last),
                "ongoing": finding.ongoing,
                "symptoms": finding.symptoms,
                "evidence": [Quote.of(event)._asdict() for event in finding.evidence],
                "next_steps": finding.next_steps,
            }
            for finding in self.findings
        ]
        read = {
            "hosts": [host.name for host in self.hosts],
            "files": [printable(file.path) for file in self.files if not file.problem],
            "first": time(self.began),
            "last": time(self.now),
            "notes": self.all_notes,
            "warnings": self.all_warnings,
            "unanswered": [
                {"host": each.host, "url": each.url, "error": each.why, "pool": each.pool} for each in self.unanswered
            ],
            "not_asked": {
                "count": len(self.not_asked),
                "in_trouble": [each._asdict() for each in self.unasked_in_trouble],
            },
        }
        other_errors = [
            {
                **Quote.of(group.example)._asdict(),
                "count": group.lines,
                "hosts": group.hosts,
                "first": time(group.example.time),
                "last": time(group.last),
                **({"counter": group.counter} if group.counter else {}),
            }
            for group in self.other_errors
        ]
        changes = [
            {"time": time(each.time), "host": each.host.name, "daemon": each.daemon, "what": each.what}
            | ({"pool": each.host.pool} if each.host.pool else {})
            for each in self.changes
        ]
        return {"findings": findings, "changes": changes, "other_errors": other_errors, "read": read}
