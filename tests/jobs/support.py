"""Logs that are written line by line, and what `jobs` makes of them."""

import json
import time

from tests.oneshot.support import call
from tests.support import ROOT

RUNS = ROOT / "tests" / "runs"
BEGAN = 1767258000  # 2026-01-01 09:00:00 UTC


def stamp(second):
    return time.strftime("%m/%d/%y %H:%M:%S", time.gmtime(BEGAN + second))


def slot(worker):
    return f"slot1@{worker}.example.net <10.1.0.7:9618?alias={worker}.example.net>"


class Host:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, log, second, *messages):
        with (self.folder / log).open("a", encoding="utf-8") as file:
            file.writelines(f"{stamp(second)} {message}\n" for message in messages)

    def schedd(self, second, *messages):
        self.write("SchedLog", second, *(f"(pid:90) {message}" for message in messages))

    def shadow(self, second, job, *messages, pid=700):
        self.write("ShadowLog", second, *(f"({job}) ({pid}): {message}" for message in messages))

    def start(self, second, job, worker="n07", owner="carol", pid=700):
        self.schedd(second, f"Started shadow for job {job} on {slot(worker)} for {owner}, (shadow pid = {pid})")
        self.shadow(second, job, f"Request to run on {slot(worker)} was ACCEPTED", pid=pid)

    def exit(self, second, job, status=0, pid=700):
        self.shadow(second, job, f"Job {job} terminated: exited with status {status}", pid=pid)
        self.schedd(second, f"Shadow pid {pid} for job {job} reports job exit reason 100.")

    def evict(self, second, job, worker="n07", pid=700):
        self.shadow(second, job, f"Job {job} is being evicted from slot1@{worker}.example.net", pid=pid)
        self.schedd(second, f"Shadow pid {pid} for job {job} exited with status 107")

    def restart(self, second):
        self.schedd(second, "** condor_schedd (CONDOR_SCHEDD) STARTING UP")


def told(*arguments, **options):
    done = call("jobs", "--format", "json", *arguments, **options)
    assert done.status == 0, done.err
    return json.loads(done.out)


def jobs(*arguments, **options):
    found = told(*arguments, **options)["jobs"]
    by_id = {job["id"]: job for job in found}
    assert len(by_id) == len(found)
    return by_id


def text(*arguments):
    """The text, with its line breaks undone."""
    done = call("jobs", *arguments)
    assert done.status == 0, done.err
    return " ".join(done.out.split())


def ends(job):
    return [
        (run.get("worker", "").partition(".")[0], run["end"], *(run[key] for key in ("status", "signal") if key in run))
        for run in job["runs"]
    ]
