"""Play scenarios side by side on real pools, and keep each one's logs and timeline."""

from __future__ import annotations

import argparse
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.e2e import machine, tree
from tests.e2e.pool import DAEMONS, Pool
from tests.e2e.scenarios import SCENARIOS


def record(root: Path, name: str, out: Path) -> None:
    """An earlier recording's logs are replaced only once the new ones are whole; its expect.json stays."""
    with tempfile.TemporaryDirectory(prefix=f"{name}-") as work, Pool(root, Path(work, "pool")) as pool:
        SCENARIOS[name](pool)
        pool.mark("recording ends")
        for host in DAEMONS:
            shutil.rmtree(out / host, ignore_errors=True)
            shutil.copytree(pool.home(host) / "log", out / host, ignore=shutil.ignore_patterns(".*", "core*"))
        timeline = [{"time": time.strftime("%FT%TZ", time.gmtime(when)), "what": what} for when, what in pool.timeline]
        (out / "timeline.json").write_text(json.dumps(timeline, indent=1) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m tests.e2e.record", description=__doc__, epilog=f"Scenarios: {' '.join(SCENARIOS)}"
    )
    parser.add_argument("out", metavar="FOLDER", type=Path, help="gets a folder for each scenario")
    parser.add_argument("names", metavar="SCENARIO", nargs="+", choices=SCENARIOS)
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # stop at once; the pools end with this process
    try:
        if reason := machine.obstacle() or tree.obstacle():
            raise machine.PoolError(reason)
        root = tree.ensure(tree.location())
    except machine.PoolError as error:
        sys.exit(str(error))
    status = 0
    with ThreadPoolExecutor(len(options.names)) as threads:
        runs = {name: threads.submit(record, root, name, options.out / name) for name in dict.fromkeys(options.names)}
        for name, run in runs.items():
            try:
                run.result()
                print(f"recorded {options.out / name}")
            except (machine.PoolError, OSError, subprocess.TimeoutExpired) as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
