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
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tests.e2e import machine, tree
from tests.e2e.pool import Pool
from tests.e2e.scenarios import SCENARIOS
from tests.e2e.script import Script
from tests.e2e.troubles import TROUBLES

SCRIPTS = {name: Script(play) for name, play in SCENARIOS.items()} | TROUBLES
_JOB_ATTRIBUTES = (
    "ClusterId,ProcId,JobStatus,NumShadowStarts,NumJobStarts,NumHolds,ExitCode,LastRemoteHost,HoldReason,LastHoldReason"
)


def _queue(pool: Pool) -> list[dict[str, object]]:
    """The schedd's own account of its jobs, past and present, as far as it can still give one."""
    asked = (("condor_history",), ("condor_q", "-allusers"))
    answers = (pool.run("ap", *command, "-json", "-attributes", _JOB_ATTRIBUTES, check=False) for command in asked)
    jobs = [job for answer in answers if answer.lstrip().startswith("[") for job in json.loads(answer)]
    return sorted(jobs, key=lambda job: (job["ClusterId"], job["ProcId"]))


def record(root: Path, script: Script, out: Path) -> None:
    """An earlier recording's logs are replaced only once the new ones are whole; its expect.json stays."""
    with (
        tempfile.TemporaryDirectory(prefix=f"{out.name}-") as work,
        Pool(root, Path(work, "pool"), hosts=script.hosts) as pool,
    ):
        script.play(pool)
        pool.mark("recording ends")
        dropped = shutil.ignore_patterns(".*", "core*", *script.dropped)
        for host in pool.hosts:
            shutil.rmtree(out / host, ignore_errors=True)
            shutil.copytree(pool.home(host) / "log", out / host, ignore=dropped)
        timeline = [{"time": time.strftime("%FT%TZ", time.gmtime(when)), "what": what} for when, what in pool.timeline]
        (out / "timeline.json").write_text(json.dumps(timeline, indent=1) + "\n")
        if script.keeps_queue:  # asked last, so that the asking is in no log
            (out / "queue.json").unlink(missing_ok=True)
            if jobs := _queue(pool):
                (out / "queue.json").write_text("[\n" + ",\n".join(map(json.dumps, jobs)) + "\n]\n")


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m tests.e2e.record", description=__doc__, epilog=f"Scenarios: {' '.join(SCRIPTS)}"
    )
    parser.add_argument("out", metavar="FOLDER", type=Path, help="gets a folder for each scenario")
    parser.add_argument("names", metavar="SCENARIO", nargs="+", choices=SCRIPTS)
    parser.add_argument("--pools", metavar="N", type=int, default=8, help="how many run at a time (default: 8)")
    options = parser.parse_args()
    if options.pools < 1:
        parser.error("--pools must be at least 1")
    scripts = {name: SCRIPTS[name] for name in options.names}
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # stop at once; the pools end with this process
    roots = {}
    try:
        for version in {script.version for script in scripts.values()}:
            if reason := machine.obstacle() or tree.obstacle(version):
                raise machine.PoolError(reason)
            roots[version] = tree.provide(version)
    except machine.PoolError as error:
        sys.exit(str(error))
    status = 0
    with ThreadPoolExecutor(options.pools) as threads:
        runs = {
            threads.submit(record, roots[script.version], script, options.out / name): name
            for name, script in scripts.items()
        }
        for run in as_completed(runs):
            try:
                run.result()
                print(f"recorded {options.out / runs[run]}", flush=True)
            except (machine.PoolError, OSError, subprocess.TimeoutExpired) as error:
                print(f"{runs[run]} failed: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
