"""Stretch the recordings into four workloads.

    steady  a busy, healthy pool at the default debug level
    debug   the same at D_FULLDEBUG
    storm   an outage: over a quarter of the lines belong to a failure
    wide    an access point that loses 5,000 workers: each failure names another one than the last

Time moves on, and peers, pids and jobs vary from one repeat to the next.
"""

from __future__ import annotations

import json
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from bench.pages import total
from bench.process import MIB, ROOT, BenchError

RECORDINGS = ROOT / "tests" / "recordings"
STAMP = re.compile(r"^(\d\d/\d\d/\d\d \d\d:\d\d:\d\d) ", re.M)
FORMAT = "%m/%d/%y %H:%M:%S"
SECONDS = 80  # of each recording, from its first action on
BUSY = ["ap/SchedLog", "ap/ShadowLog", "ep/StartLog", "ep/StarterLog.slot1_1", "cm/NegotiatorLog", "cm/CollectorLog"]
WORKLOADS = {
    "steady": [f"healthy/{log}" for log in BUSY],
    "debug": [f"fulldebug-rotating/{log}" for log in BUSY],
    "storm": [
        "claims-firewalled/ap/SchedLog",
        "manager-down/ep/StartLog",
        "manager-down/ep/MasterLog",
        "schedd-unreachable/cm/NegotiatorLog",
    ],
    "wide": ["claims-firewalled/ap/SchedLog"],
}
# Each of these words stands for exactly one count.
MARKS = {
    "socket_errors": ("attempt to connect to", "condor_write(): Socket closed"),
    "claim_failures": ("Failed to send REQUEST_CLAIM",),
    "collector_unreachable": ("Failed to start non-blocking update",),
}


class Workload(NamedTuple):
    name: str
    folder: Path
    files: list[Path]
    counts: dict[str, int]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    @property
    def mib(self) -> float:
        return self.size / MIB

    def verify(self, page: bytes, who: str) -> None:
        """Speed must have skipped nothing."""
        if (found := counts_on(page)) != self.counts:
            raise BenchError(f"{who} counted {found} on {self.name}, which holds {self.counts}")


def counts_on(page: bytes) -> dict[str, float | None]:
    return {metric: total(page, f"htcondor_log_{metric}_total") for metric in MARKS}


def records(source: str) -> list[tuple[int, str]]:
    """The log's records in the window, as (seconds into it, text after the time stamp)."""
    log = RECORDINGS / source
    action = json.loads((log.parents[1] / "timeline.json").read_text())[1]["time"]
    start = datetime.strptime(action, "%Y-%m-%dT%H:%M:%SZ")
    text = "".join(p.read_text() for p in [*sorted(log.parent.glob(f"{log.name}.*")), log])
    parts = STAMP.split(text)[1:]
    timed = [
        (int((datetime.strptime(stamp, FORMAT) - start).total_seconds()), rest)
        for stamp, rest in zip(parts[::2], parts[1::2], strict=True)
    ]
    return [(at, rest) for at, rest in timed if 0 <= at < SECONDS]


def vary(text: str, repeat: int, workers: int = 2000) -> str:
    peer = repeat * 7919 % workers
    text = text.replace("192.0.2.30", f"10.0.{peer // 250}.{peer % 250 + 1}").replace("ep.example", f"ep{peer}.example")
    text = re.sub(r"\(1\.(\d+)\) \((\d+)\):", rf"({repeat + 1}.\1) ({repeat % 9000 + 1}\2):", text)
    return text.replace(" 1.", f" {repeat + 1}.")


def spread(text: str, repeat: int) -> str:
    """Like `vary`, with another worker from each failed connect on."""
    parts = re.split(r"(?m)^(?=.*attempt to connect to)", text)
    return "".join(vary(part, repeat * len(parts) + at, 5000) for at, part in enumerate(parts))


def write(folder: Path, workload: str, size: int) -> Workload:
    """A log folder of about `size` bytes."""
    logs = {Path(source).name: records(source) for source in WORKLOADS[workload]}
    once = "".join(f"{'':18}{rest}" for log in logs.values() for _, rest in log)
    repeats = max(1, size // len(vary(once, 500)))
    folder.mkdir(parents=True, exist_ok=True)
    files = {name: (folder / name).open("w") for name in logs}
    change = spread if workload == "wide" else vary
    for repeat in range(repeats):
        start = datetime(2025, 1, 6) + timedelta(seconds=repeat * SECONDS)
        stamps = [(start + timedelta(seconds=s)).strftime(FORMAT) for s in range(SECONDS)]
        for name, log in logs.items():
            files[name].write(change("".join(f"{stamps[at]} {rest}" for at, rest in log), repeat))
    for file in files.values():
        file.close()
    counts = {metric: repeats * sum(map(once.count, marks)) for metric, marks in MARKS.items()}
    return Workload(workload, folder, [folder / name for name in logs], counts)
