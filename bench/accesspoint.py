"""A simulated access point that writes its SchedLog and ShadowLog, and knows what they must add up to.

Each worker has five slots, and a job runs for 1,000 s on average. Seven of ten shadows are recycled. A tenth of the
owners submit one job at a time. About 5 % of the runs fail: broken clusters, odd jobs anywhere, and all on one worker.
"""

from __future__ import annotations

import random
import time
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from bench.process import MIB
from bench.workloads import FORMAT

RUN_SECONDS = 1000
BLACK_HOLE = "wn00000.example.org"
_OWNERS, _SLOTS = 200, 5
_MAX_LOG = 10 * MIB  # This is HTCondor's default.
_MAX_PID = 1 << 22
_SCHEDD = "(pid:1700)"
_STARS = "*" * 54
_OWN_ADDRESS = "10.200.0.1:9618?addrs=10.200.0.1-9618&alias=ap.example.org&noUDP"


class Log:
    """While `live`, it writes each line by itself and rotates, as a daemon does. Before that it writes in bulk."""

    def __init__(self, path: Path) -> None:
        self.path, self.live, self.written = path, False, 0
        self._file, self._size = path.open("wb"), 0

    def say(self, stamp: str, *messages: str) -> None:
        if not self.live:
            self._write(stamp + f"\n{stamp}".join(messages) + "\n")
            return
        if self._size > _MAX_LOG:
            self._rotate(stamp)
        for message in messages:
            self._write(f"{stamp}{message}\n")
            self.flush()

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _write(self, text: str) -> None:
        size = self._file.write(text.encode())
        self._size, self.written = self._size + size, self.written + size

    def _rotate(self, stamp: str) -> None:
        old = self.path.with_name(f"{self.path.name}.old")
        self._write(f'{stamp}MaxLog = {_MAX_LOG} bytes, length = {self._size}\n{stamp}Saving log file to "{old}"\n')
        self.close()
        self.path.replace(old)
        self._file, self._size = self.path.open("wb"), 0
        self._write(f"{stamp}Now in new log file {self.path}\n")


@dataclass(slots=True)
class _Cluster:
    number: int = 0
    size: int = 0
    started: int = 0
    is_broken: bool = False


@dataclass(slots=True)
class _Slot:
    name: str
    address: str
    owner: int = 0
    job: str = ""
    is_broken: bool = False
    pid: int = 0


class AccessPoint:
    def __init__(self, folder: Path, running: int, began: float) -> None:
        """All slots get their first job in the minute from `began` on."""
        folder.mkdir(parents=True)
        self.folder, self.rate = folder, running / RUN_SECONDS
        self.ends: Counter[str] = Counter()  # The keys are success, error, signal and held.
        self.last_job = ""
        self._schedd, self._shadow = self.logs = Log(folder / "SchedLog"), Log(folder / "ShadowLog")
        self._random = random.Random(0).random
        self._clusters = [_Cluster() for _ in range(_OWNERS)]
        self._last_cluster, self._last_pid = 0, 2000
        self._slots = [_slot(number) for number in range(running)]
        self._pids: set[int] = set()
        for number, slot in enumerate(self._slots):
            self._claim(slot, _stamp(int(began + 60 * number / running)))

    @property
    def written(self) -> int:
        return sum(log.written for log in self.logs)

    def write_past(self, runs: int, began: float, seconds: float) -> None:
        for number in range(runs):
            self.end_run(began + seconds * number / runs)
        for log in self.logs:
            log.flush()

    def go_live(self) -> None:
        for log in self.logs:
            log.live = True

    def close(self) -> None:
        for log in self.logs:
            log.close()

    def end_run(self, now: float) -> None:
        """End one run, and start the next job in its slot."""
        stamp, chance = _stamp(int(now)), self._random
        # The black hole's runs are short, so it gets a hundredth of all.
        number = int(chance() * (_SLOTS if chance() < 0.01 else len(self._slots)))
        slot, fate = self._slots[number], chance()
        if number < _SLOTS:
            self._terminate(slot, stamp, "signal", "killed by signal 4")
        elif fate < 0.002:
            self._hold(slot, stamp)
        elif slot.is_broken or fate < 0.012:
            self._terminate(slot, stamp, "error", "exited with status 1")
        else:
            self._terminate(slot, stamp, "success", "exited with status 0")

    def _terminate(self, slot: _Slot, stamp: str, end: str, words: str) -> None:
        self.ends[end] += 1
        job, pid = slot.job, slot.pid
        self._shadow.say(
            stamp,
            f"({job}) ({pid}): File transfer completed successfully.",
            f"({job}) ({pid}): Sending DEACTIVATE_CLAIM_JOB_DONE to startd",
            f"({job}) ({pid}): Job {job} terminated: {words}",
            f"({job}) ({pid}): Reporting job exit reason 100 and attempting to fetch new job.",
        )
        self._schedd.say(stamp, f"{_SCHEDD} Shadow pid {pid} for job {job} reports job exit reason 100.")
        if self._random() < 0.7:
            self._recycle(slot, stamp)
        else:
            self._shadow.say(stamp, f"(?.?) ({pid}): {_exit(pid, 100)}")
            self._release(slot, stamp)

    def _hold(self, slot: _Slot, stamp: str) -> None:
        self.ends["held"] += 1
        job, pid = slot.job, slot.pid
        reason = f"Error from {slot.name}: Job has gone over cgroup memory limit of 2048 megabytes."
        self._shadow.say(
            stamp,
            f"({job}) ({pid}): Job {job} going into Hold state (code 34,102): {reason}",
            f"({job}) ({pid}): {_exit(pid, 112)}",
        )
        self._schedd.say(
            stamp,
            f"{_SCHEDD} Shadow pid {pid} for job {job} exited with status 112",
            f"{_SCHEDD} Putting job {job} on hold",
        )
        self._release(slot, stamp)

    def _release(self, slot: _Slot, stamp: str) -> None:
        claim = _claim_name(slot)
        self._schedd.say(
            stamp,
            f"{_SCHEDD} Match record ({claim}, {slot.job}) deleted",
            f"{_SCHEDD} Completed RELEASE_CLAIM to startd {claim}",
        )
        self._pids.remove(slot.pid)
        self._claim(slot, stamp)

    def _claim(self, slot: _Slot, stamp: str) -> None:
        slot.owner, slot.pid = int(self._random() * _OWNERS), self._new_pid()
        job, pid = self._next_job(slot, stamp), slot.pid
        self._schedd.say(
            stamp,
            f"{_SCHEDD} Starting add_shadow_birthdate({job})",
            f"{_SCHEDD} Started shadow for job {job} on {_claim_name(slot)}, (shadow pid = {pid})",
        )
        self._shadow.say(stamp, *_banner(pid, stamp), f"Initializing a VANILLA shadow for job {job}")
        self._activate(slot, stamp)

    def _recycle(self, slot: _Slot, stamp: str) -> None:
        job, pid = self._next_job(slot, stamp), slot.pid
        self._schedd.say(
            stamp,
            f"{_SCHEDD} match ({_claim_name(slot)}) switching to job {job}",
            f"{_SCHEDD} Shadow pid {pid} switching to job {job}.",
            f"{_SCHEDD} Starting add_shadow_birthdate({job})",
        )
        self._shadow.say(
            stamp,
            f"(?.?) ({pid}): Switching to new job {job}",
            f"(?.?) ({pid}): Initializing a VANILLA shadow for job {job}",
        )
        self._activate(slot, stamp)

    def _activate(self, slot: _Slot, stamp: str) -> None:
        job, pid = slot.job, slot.pid
        self._shadow.say(
            stamp,
            f"({job}) ({pid}): LIMIT_DIRECTORY_ACCESS = <unset>",
            f"({job}) ({pid}): Request to run on {slot.name} {slot.address} was ACCEPTED",
            f"({job}) ({pid}>{self._last_pid + 1}): Transfer exit info: Success = True | Error[0.0] = '' | Ack = BOTH"
            " | Line = 0 | Files = 0 | Retry = False",
            f"({job}) ({pid}): File transfer completed successfully.",
        )

    def _next_job(self, slot: _Slot, stamp: str) -> str:
        cluster = self._clusters[slot.owner]
        if cluster.started == cluster.size:
            self._last_cluster += 1
            size = 1 if slot.owner % 10 == 0 else 10 + int(self._random() * 490)
            cluster = self._clusters[slot.owner] = _Cluster(self._last_cluster, size, 0, self._random() < 0.03)
        slot.job = self.last_job = f"{cluster.number}.{cluster.started}"
        slot.is_broken, cluster.started = cluster.is_broken, cluster.started + 1
        self._schedd.say(stamp, f"{_SCHEDD} job_transforms for {slot.job}: 1 considered, 0 applied (<none>)")
        return slot.job

    def _new_pid(self) -> int:
        """The odd ones are left to the shadows' children."""
        while (pid := (self._last_pid + 2) % _MAX_PID) in self._pids or pid < 2000:
            self._last_pid = pid
        self._last_pid = pid
        self._pids.add(pid)
        return pid


def _slot(number: int) -> _Slot:
    worker, place = divmod(number, _SLOTS)
    name, ip = f"wn{worker:05}.example.org", f"10.{worker // 62500}.{worker // 250 % 250}.{worker % 250 + 1}"
    address = f"<{ip}:9618?addrs={ip}-9618&alias={name}&noUDP&sock=startd_1500_{worker % 65536:04x}>"
    return _Slot(f"slot1_{place + 1}@{name}", address)


def _claim_name(slot: _Slot) -> str:
    return f"{slot.name} {slot.address} for user{slot.owner:03}"


@lru_cache(1)
def _stamp(second: int) -> str:
    return time.strftime(f"{FORMAT} ", time.gmtime(second))


def _exit(pid: int, status: int) -> str:
    return f"**** condor_shadow (condor_SHADOW) pid {pid} EXITING WITH STATUS {status}"


def _banner(pid: int, stamp: str) -> tuple[str, ...]:
    socket = f"shadow_1700_c0de_{pid}"
    return (
        _STARS,
        "** condor_shadow (CONDOR_SHADOW) STARTING UP",
        "** /usr/sbin/condor_shadow",
        "** SubsystemInfo: name=SHADOW type=SHADOW(5) class=DAEMON(1)",
        "** Configuration: subsystem:SHADOW local:<NONE> class:DAEMON",
        "** $CondorVersion: 25.0.1 2025-09-29 BuildID: 1 $",
        "** $CondorPlatform: X86_64-AlmaLinux_9 $",
        f"** PID = {pid} RealUID = 0",
        f"** Log last touched {stamp[:5]}{stamp[8:17]}",
        _STARS,
        "Using config source: /etc/condor/condor_config",
        "config Macros = 80, Sorted = 80, StringBytes = 2100, TablesBytes = 1400",
        "CLASSAD_CACHING is OFF",
        "Daemon Log is logging: D_ALWAYS D_ERROR D_STATUS",
        f"SharedPortEndpoint: waiting for connections to named socket {socket}",
        f"DaemonCore: command socket at <{_OWN_ADDRESS}&sock={socket}>",
        f"DaemonCore: private command socket at <{_OWN_ADDRESS}&sock={socket}>",
    )
