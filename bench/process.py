"""Run a whole process, and measure it."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
MIB = 1 << 20
ENVIRONMENT = {**os.environ, "TZ": "UTC", "PYTHONPATH": str(ROOT)}

# A child's peak memory starts at its parent's, so a bare interpreter starts the command, and reports on it.
_LAUNCHER = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - began} {usage.ru_maxrss}", file=sys.stderr)
sys.exit(status != 0)
"""


class BenchError(Exception):
    """A part has no figure to give, or a wrong count makes its figure worthless."""


class Run(NamedTuple):
    seconds: float
    peak: float  # resident MiB
    output: bytes


def exporter(*arguments: object) -> list[object]:
    return [sys.executable, "-m", "exporter", *arguments]


def on_one_core(command: Sequence[object]) -> list[object]:
    return ["taskset", "--cpu-list", min(os.sched_getaffinity(0)), *command]


def measure(command: Sequence[object], checkout: Path = ROOT) -> Run:
    argv = list(map(str, command))
    launch, environment = [sys.executable, "-IS", "-c", _LAUNCHER], ENVIRONMENT | {"PYTHONPATH": str(checkout)}
    done = subprocess.run([*launch, *argv], capture_output=True, env=environment, cwd=checkout)
    if done.returncode:
        raise BenchError(f"`{' '.join(argv)}` failed: {done.stderr.decode(errors='replace')[-500:].strip()}")
    seconds, kib = done.stderr.split()[-2:]
    return Run(float(seconds), int(kib) / 1024, done.stdout)
