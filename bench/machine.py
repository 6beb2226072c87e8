"""The hardware and the versions that the figures belong to."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path

import exporter
from bench.rig import Rig


def describe(rig: Rig) -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)
    versions = [
        f"htcondor-log-exporter {exporter.__version__}",
        f"Python {platform.python_version()}",
        f"hyperscan {next((each.version for each in metadata.distributions(name='hyperscan')), 'missing')}",
        f"mtail {_version(rig.mtail)}",
        f"Prometheus {_version(rig.prometheus)}",
    ]
    return (
        f"Hardware: {model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory:.0f} GiB, Linux {platform.release()}; load {os.getloadavg()[0]:.1f} at the start.\n"
        f"Versions: {', '.join(versions)}.\n"
        f"Workloads of {rig.sizes.mib} MiB, in the page cache; times are the best of {rig.sizes.runs}."
    )


def _version(program: str | None) -> str:
    if program is None:
        return "missing"
    done = subprocess.run([program, "--version"], capture_output=True, text=True)
    found = re.search(r"version (\d[^\s+]*)", done.stdout + done.stderr)
    return found[1] if found else "of unknown version"
