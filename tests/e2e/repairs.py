"""Break a real pool, follow the first steps of what `diagnose` finds, and see the pool recover.

`make e2e` runs this file. Each fault has a small pool of its own, and all run side by side. The steps' commands are run
as they stand. What a step says in words is done by the fault's `by_hand`, which gets the first step's output.
"""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.diagnose.support import report
from tests.e2e import machine, tree
from tests.e2e.faults import VERSION
from tests.e2e.machine import PoolError
from tests.e2e.pool import FAST, HOME, RESET, Pool

# The master's own retries must not pass for a repair.
EVERY = f"{FAST}MASTER_BACKOFF_CONSTANT = 600\nNUM_CPUS = 1\n"
PATIENCE = 90
HAS = r"condor_|chown |cp |df |ls |namei |sha256sum |getent "  # The hosts lack other programs that steps name.


@dataclass(frozen=True)
class Fault:
    cause: str
    host: str  # The finding must blame it, and the commands run there.
    says: str  # The first step has these words.
    steps: int = 1  # So many are followed.
    configuration: dict[str, str] = field(default_factory=dict)
    before_start: Callable[[Pool], object] | None = None
    once_whole: Callable[[Pool], object] | None = None
    by_hand: Callable[[Pool, str], object] = lambda pool, shown: None


def delete_line(pool: Pool, host: str, shown: str) -> None:
    """Take out the line of the configuration that a command has pointed to."""
    found = re.search(rf"(?i){HOME}/config, line (\d+)|line (\d+) while reading .*config source {HOME}/config", shown)
    assert found, f"the step's command shows no file and line: {shown}"
    pool.shell(host, f"sed -i {found[1] or found[2]}d config")


def mistype(host: str, line: str) -> Callable[[Pool], None]:
    def act(pool: Pool) -> None:
        pool.configure(host, line)
        pool.shell(host, "kill -HUP $(pidof -s condor_master)")

    return act


def tear_queue(pool: Pool) -> None:
    pool.submit(2, 1, "hold=true")
    pool.submit(2, 1, "hold=true")
    pool.admin("ap", "condor_off", "-fast", "-daemon", "schedd")
    pool.wait_for(lambda: not pool.runs("ap", "schedd"), "the schedd to stop", PATIENCE)
    pool.shell("ap", r"printf '105 \n103 1.0 Note ( 1 + ) 105\n103 1.0 Other 1\n106 \n' >>spool/job_queue.log")
    pool.admin("ap", "condor_on", "-daemon", "schedd")


def delete_record(pool: Pool, _: str) -> None:
    (number,) = set(re.findall(r"corrupt log record (\d+)", (pool.home("ap") / "log/SchedLog").read_text()))
    pool.shell("ap", f"sed -i {number}d spool/job_queue.log")


def fill_spool(pool: Pool) -> None:
    pool.shell("ap", "mount -t tmpfs -o size=1m,mode=755 tmpfs spool; chown condor: spool")
    pool.shell("ap", "cat /dev/zero >spool/hog || true")


def stop_negotiator(pool: Pool) -> None:
    pool.admin("cm", "condor_off", "-daemon", "negotiator")
    pool.wait_for(lambda: not pool.runs("cm", "negotiator"), "the negotiator to stop", PATIENCE)
    pool.submit(1, 0)


def block_claims(pool: Pool) -> None:
    pool.block("ep", f"tcp dport 9618 {RESET}", "ap")
    pool.submit(3, 1)


FAULTS = {
    "spool-owned-by-root": Fault(
        "daemon_crashed",
        "ap",
        "give the spool back",
        steps=3,
        before_start=lambda pool: pool.shell("ap", "touch spool/job_queue.log; chown -R root: spool"),
    ),
    "queue-corrupt": Fault(
        "daemon_crashed", "ap", "delete the corrupt record", 3, once_whole=tear_queue, by_hand=delete_record
    ),
    "queue-folder-missing": Fault(
        "daemon_crashed",
        "ap",
        "make the folder",
        steps=3,
        configuration={"ap": f"JOB_QUEUE_LOG = {HOME}/fast/job_queue.log"},
        by_hand=lambda pool, shown: pool.shell(
            "ap", "install -d -o condor " + re.findall(r"(\w+) - No such", shown)[0]
        ),
    ),
    "not-a-number": Fault(
        "bad_configuration",
        "ap",
        "correct MAX_JOBS_RUNNING",
        steps=2,
        once_whole=mistype("ap", "MAX_JOBS_RUNNING = unlimited"),
        by_hand=lambda pool, shown: delete_line(pool, "ap", shown),
    ),
    "syntax-error": Fault(
        "bad_configuration",
        "ep",
        "correct the syntax error",
        steps=2,
        once_whole=mistype("ep", "NUM_SLOTS 2"),
        by_hand=lambda pool, shown: delete_line(pool, "ep", shown),
    ),
    "slots-too-large": Fault(
        "bad_configuration",
        "ep",
        "correct the slot types",
        steps=2,
        configuration={"ep": "SLOT_TYPE_1 = cpus=64\nNUM_SLOTS_TYPE_1 = 1"},
        by_hand=lambda pool, _: pool.configure("ep", "SLOT_TYPE_1 = cpus=1"),
    ),
    "spool-full": Fault(
        "host_resources",
        "ap",
        "free space",
        steps=3,
        before_start=fill_spool,
        by_hand=lambda pool, _: pool.shell("ap", "rm spool/hog"),
    ),
    "out-of-descriptors": Fault(
        "host_resources",
        "ap",
        "raise SCHEDD_MAX_FILE_DESCRIPTORS",
        configuration={"ap": "SCHEDD_MAX_FILE_DESCRIPTORS = 20", "ep": "NUM_CPUS = 8"},
        once_whole=lambda pool: pool.submit(8, 3),
        by_hand=lambda pool, _: pool.configure("ap", "SCHEDD_MAX_FILE_DESCRIPTORS = 1024"),
    ),
    "collector-off": Fault(
        "collector_down",
        "cm",
        "start it",
        once_whole=lambda pool: pool.admin("cm", "condor_off", "-daemon", "collector"),
    ),
    "negotiator-off": Fault(
        "no_matchmaking",
        "cm",
        "start it",
        once_whole=stop_negotiator,
    ),
    "collector-misspelt": Fault(
        "collector_name_unknown",
        "ep",
        "correct the collector's name",
        steps=3,
        configuration={"ep": "COLLECTOR_HOST = mc.example.org"},
        by_hand=lambda pool, shown: delete_line(pool, "ep", shown),
    ),
    "wrong-password": Fault(
        "authentication_failed",
        "ep",
        "Copy the pool password from cm to ep",
        steps=2,
        before_start=lambda pool: pool.shell("ep", "printf another-password-for-tests >pool_password"),
        by_hand=lambda pool, _: shutil.copyfile(pool.home("cm") / "pool_password", pool.home("ep") / "pool_password"),
    ),
    "worker-denied": Fault(
        "not_authorized",
        "cm",
        "take it out of the DENY setting",
        steps=2,
        configuration={"cm": "DENY_ADVERTISE_STARTD = *"},
        by_hand=lambda pool, _: pool.configure("cm", "DENY_ADVERTISE_STARTD ="),
    ),
    "worker-cut-off": Fault(
        "host_cut_off",
        "ep",
        "Open TCP port 9618",
        before_start=lambda pool: pool.block("cm", RESET, "ep"),
        by_hand=lambda pool, _: pool.unblock("cm"),
    ),
    "worker-firewalled": Fault(
        "startd_unreachable",
        "ep",
        "open TCP port 9618",
        once_whole=block_claims,
        by_hand=lambda pool, _: pool.unblock("ep"),
    ),
    "schedd-firewalled": Fault(
        "schedd_unreachable",
        "ap",
        "open TCP port 9618",
        before_start=lambda pool: pool.block("ap", f"tcp dport 9618 {RESET}", "cm"),
        once_whole=lambda pool: pool.submit(1, 0),
        by_hand=lambda pool, _: pool.unblock("ap"),
    ),
    "execute-not-writable": Fault(
        "black_hole",
        "ep",
        "Stop it from taking jobs",
        steps=4,
        once_whole=lambda pool: (pool.shell("ep", "chown root: execute; chmod 555 execute"), pool.submit(3, 0)),
        by_hand=lambda pool, _: pool.shell("ep", "chown condor: execute; chmod 755 execute"),
    ),
}


def findings(pool: Pool, folder: Path) -> list[dict]:
    for host in pool.hosts:
        shutil.copytree(pool.home(host) / "log", folder / host, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    return report(folder, update_interval=10).as_json()["findings"]


def await_finding(pool: Pool, fault: Fault, folder: Path) -> list[dict]:
    deadline = time.monotonic() + PATIENCE
    while True:
        time.sleep(5)
        found = findings(pool, folder)
        if any(each["cause"] == fault.cause and fault.says in each["next_steps"][0] for each in found[:1]):
            return found
        if time.monotonic() > deadline:
            told = [(each["cause"], each["summary"], each["next_steps"][0]) for each in found]
            raise PoolError(f"no {fault.cause} whose first step says {fault.says!r}, but {told}; see {folder}")


def follow(pool: Pool, fault: Fault, steps: list[str]) -> None:
    """The first step's commands that show something come before what is done by hand, and all others after it."""
    first, *later = [re.findall(r"`([^`]+)`", step) for step in steps[: fault.steps]]
    looks = [each for each in first if not re.match(r"condor_(on|re)|chown|systemctl", each)]
    fault.by_hand(pool, "".join(run(pool, fault.host, each) for each in looks))
    for command in [*(each for each in first if each not in looks), *(each for step in later for each in step)]:
        run(pool, fault.host, command)


def run(pool: Pool, host: str, command: str) -> str:
    if command == "systemctl start condor" and not pool.runs(host, "master"):  # The hosts have no systemd.
        # systemd would first end what is left of the old master's children.
        pool.wait_for(lambda: not pool.runs(host, "shared_port"), "the old shared port to exit", PATIENCE)
        pool.start(host)
    return pool.run(host, "timeout", "20", "sh", "-c", f"{command} 2>&1", check=False) if re.match(HAS, command) else ""


def repair(fault: Fault, image: Path, folder: Path) -> list[dict]:
    """The result is what was found on the broken pool. It has recovered once a new job has run to its end."""
    with Pool(image, folder / "pool") as pool:
        pool.boot(EVERY, **fault.configuration)
        if fault.before_start:
            fault.before_start(pool)
        pool.start_all()
        if fault.once_whole:
            pool.wait_for(pool.is_whole, "the daemons to find their collector", PATIENCE)
            fault.once_whole(pool)
        found = await_finding(pool, fault, folder / "logs")
        follow(pool, fault, found[0]["next_steps"])
        pool.wait_for(lambda: pool.run("ap", "condor_q", "-totals", check=False), "the schedd to answer", PATIENCE)
        pool.submit(1, 0, f"log={HOME}/jobs/after.log")
        ended = pool.home("ap") / "jobs/after.log"
        pool.wait_for(lambda: "Normal termination" in ended.read_text(), "a job to run", PATIENCE)
        return found


@pytest.fixture(scope="module")
def repairs(request, tmp_path_factory):
    if reason := machine.obstacle() or tree.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    image = tree.provide(VERSION)
    chosen = {item.callspec.params["name"] for item in request.session.items if item.module is request.module}
    with ThreadPoolExecutor(len(FAULTS)) as threads:
        yield {name: threads.submit(repair, FAULTS[name], image, tmp_path_factory.mktemp(name)) for name in chosen}


@pytest.mark.parametrize("name", FAULTS)
def test_the_first_steps_repair_the_pool(name, repairs):
    found = repairs[name].result()
    assert FAULTS[name].host in found[0]["hosts"]
    assert [each["cause"] for each in found[1:] if each["cause"] == "daemon_crashed"] == []
