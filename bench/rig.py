"""What the parts of one run share: its sizes, its folder and its workloads."""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from bench import workloads
from bench.process import MIB, Run, exporter, measure
from bench.workloads import RECORDINGS, Workload

WORKER = RECORDINGS / "healthy" / "ep"


@dataclass(frozen=True)
class Sizes:
    """The defaults are those that the targets are set for."""

    mib: int = 256
    runs: int = 3
    idle_seconds: int = 60
    failures: int = 50
    hosts: int = 1000
    workers: int = 2000
    interval: int = 30
    running: int = 50_000
    history: int = 500_000
    busy_seconds: int = 150
    job_runs: int = 1_000_000


QUICK = Sizes(
    mib=8,
    runs=1,
    idle_seconds=5,
    failures=10,
    hosts=100,
    workers=50,
    interval=2,
    running=5000,
    history=5000,
    busy_seconds=3,
    job_runs=5000,
)


@dataclass
class Rig:
    work: Path
    sizes: Sizes
    mtail: str | None = None
    prometheus: str | None = None
    other: Path | None = None  # This is another checkout, to compare with.
    rates: dict[str, dict[str, float]] = field(default_factory=dict)  # MiB/s by workload and reader, for the plot
    _workloads: dict[str, Workload] = field(default_factory=dict)
    _scans: dict[tuple[Path, tuple[str, ...]], list[Run]] = field(default_factory=dict)  # by folder and settings

    def workload(self, name: str) -> Workload:
        if name not in self._workloads:
            self._workloads[name] = self.write_workload(name, self.sizes.mib * MIB)
        return self._workloads[name]

    def write_workload(self, name: str, size: int) -> Workload:
        workload = workloads.write(self.new_path(), name, size)
        for path in workload.files:
            with path.open("rb") as file:
                os.fsync(file.fileno())  # now, and not while something is timed
        return workload

    def worker(self) -> Path:
        """A fresh copy of a healthy worker's log folder."""
        return shutil.copytree(WORKER, self.new_path(), copy_function=shutil.copyfile)

    def new_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work)) / "it"

    def flags(self, *settings: str) -> list[object]:
        """For the exporter, with these lines in its configuration. It asks no DNS and probes nothing."""
        config = self.new_path()
        config.write_text("\n".join(["host: bench", "resolve_collectors: false", "probe: off", *settings]))
        return ["--config", config, "--collector", "cm.example.org"]

    def scan(self, workload: Workload, *settings: str) -> Run:
        run = measure(exporter("scan", *self.flags(*settings), workload.folder))
        workload.verify(run.output, "scan")
        self._scans.setdefault((workload.folder, settings), []).append(run)
        return run

    def best_scan(self, workload: Workload) -> Run:
        """The runs that another part has made count too."""
        runs = self._scans.setdefault((workload.folder, ()), [])
        while len(runs) < self.sizes.runs:
            self.scan(workload)
        return min(runs)
