"""Real log files and a real checkpoint under a `Live` whose clock the test moves, so that nothing sleeps."""

import gzip
import json
import os
import shutil
import threading
import time
import zlib
from datetime import UTC, datetime

from exporter.config.settings import Settings, Source
from exporter.follow.checkpoint import to_json
from exporter.metrics.exposition import Part, render
from exporter.metrics.series import Series
from exporter.parse.header import Dialect
from exporter.scan.logs import StoredLogs
from exporter.serve.loop import Live
from exporter.serve.supervisor import Supervisor
from tests.support import Page

HOST = "node.example.net"
HEARTBEAT = "daemon_heartbeat_timestamp_seconds"
NOISE = "Publishing ClassAd for the routine update"
SOCKET_ERROR = "attempt to connect to <10.1.0.9:9618> failed: Connection refused (connect errno = 111)."
FAILED_UPDATE = (
    SOCKET_ERROR,
    "ERROR: SECMAN:2003:TCP connection to collector head.example.net failed.",
    "Failed to start non-blocking update to <10.1.0.9:9618>.",
)
# The first line alone is a refused activation, so its event is held until the second has had its time.
REFUSED_REQUEST = ("slot1: Slot requirements not satisfied.", "slot1: Request to claim resource refused.")


def failed_claim(address="10.1.2.3"):
    startd = f"startd slot1@{address} <{address}:9618> for carol"
    return (
        f"(pid:40) attempt to connect to <{address}:9618> failed: Connection refused (connect errno = 111).",
        f"(pid:40) Failed to send REQUEST_CLAIM to {startd}: SECMAN:2003:TCP connection to {startd} failed.",
    )


def banner(daemon, pid=100):
    return (
        "*" * 54,
        f"** condor_{daemon} (CONDOR_{daemon.upper()}) STARTING UP",
        "** $CondorVersion: 24.0.3 2025-01-06 BuildID: 1 $",
        f"** PID = {pid}",
        "*" * 54,
    )


def child_started(daemon, pid=100):
    return f'Started DaemonCore process "/usr/sbin/condor_{daemon}", pid and pgroup = {pid}'


def child_crashed(daemon, pid=100):
    return (
        f"The {daemon.upper()} (pid {pid}) died due to signal 11 (Segmentation fault)",
        f"restarting /usr/sbin/condor_{daemon} in 10 seconds",
    )


def counters(text):
    """The hosts' counters, without the exporter's own."""
    series = (line.rpartition(" ") for line in text.splitlines() if line.startswith("htcondor_log_"))
    return {name: float(value) for name, _, value in series if "_total{" in name and "_exporter_" not in name}


def fallen(before, after):
    return {name: (value, after[name]) for name, value in before.items() if after.get(name, value) < value}


def resealed(checkpoint):
    """The text of a checkpoint whose state has been edited."""
    return json.dumps(checkpoint | {"crc32": zlib.crc32(to_json(checkpoint["state"]).encode())}, indent=1) + "\n"


class Clock:
    """Ahead of the real one, so that the ctime of a file, which cannot be set, never counts as a touch."""

    def __init__(self):
        self.now = float(int(time.time()) // 3600 * 3600 + 86400)

    def __call__(self):
        return self.now


class Log:
    """Writes and rotates as a daemon does."""

    def __init__(self, path, clock):
        self.path, self.old, self._clock = path, path.with_name(path.name + ".old"), clock
        self._rotations = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        self.write(b"")

    def lines(self, *messages, ago=0):
        stamp = datetime.fromtimestamp(self._clock() - ago, UTC).strftime("%m/%d/%y %H:%M:%S.%f")[:-3]
        return "".join(f"{stamp} {message}\n" for message in messages).encode()

    def write(self, data, to=None):
        with (to or self.path).open("ab") as file:
            file.write(data)
        self.touch(to)

    def say(self, *messages, ago=0, to=None):
        self.write(self.lines(*messages, ago=ago), to)

    def fail(self, times=1, **options):
        self.say(*FAILED_UPDATE * times, **options)

    def touch(self, file=None):
        os.utime(file or self.path, (self._clock(), self._clock()))

    def stamped_name(self):
        self._rotations += 1
        return self.path.with_name(f"{self.path.name}.20300101T{self._rotations:06d}")

    def rotate(self, to=None):
        """Returns the old file."""
        to = to or self.old
        self.say("MaxLog = 1000 bytes, length = 1009", f'Saving log file to "{to.name}"')
        self.path.replace(to)
        self.say(f"Now in new log file {self.path.name}")
        return to

    def rotate_stamped(self):
        return self.rotate(self.stamped_name())

    def rotate_reusing_inode(self):
        """The new file gets the inode of the `.old` that is replaced."""
        spare = self.path.with_name(".spare")
        self.old.touch()
        self.old.replace(spare)
        os.truncate(spare, 0)
        self.path.replace(self.old)
        spare.replace(self.path)
        self.touch()

    def copy(self):
        shutil.copyfile(self.path, self.old)
        self.touch(self.old)

    def truncate(self):
        os.truncate(self.path, 0)
        self.touch()

    def copy_and_truncate(self):
        self.copy()
        self.truncate()

    def pack(self, file):
        packed = file.with_name(file.name + ".gz")
        self.write(gzip.compress(file.read_bytes()), packed)
        file.unlink()
        return packed


class Rig:
    def __init__(self, folder):
        self.clock, self.folder, self.state = Clock(), folder / "log", folder / "state"
        self.checkpoint = self.state / "checkpoint.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.live = None
        self.awaited = {"probe", "resolver"}  # Threads of these names end within the turn that starts them.
        self.settings = self.configure()

    def source(self, path=None, **options):
        return Source(path or self.folder, **{"host": HOST, "dialect": Dialect(UTC), **options})

    def configure(self, *sources, **options):
        """With `re`, which need not be compiled anew at each start, and with no look-up in DNS."""
        options = {"scanner": "re", "resolve_collectors": False, **options}
        self.settings = Settings(sources or (self.source(),), **options)
        return self.settings

    def log(self, name="StartLog"):
        return Log(self.folder / name, self.clock)

    def open(self, supervisor=None):
        """Start without taking a turn. The supervisor's clock stands still, so a slow machine is no stall."""
        self.live = Live(self.settings, self.state, self.clock, supervisor or Supervisor(lambda: 0.0))
        return self.live

    def start(self):
        self.open()
        self.turn(after=0)
        self.settle()

    def crash(self):
        if self.live:
            self.live.close()
        self.live = None

    def restart(self):
        self.crash()
        self.start()

    def turn(self, after=1.0):
        """Only the test moves the clock, so the threads of a turn must end before the test looks or goes on."""
        self.clock.now += after
        wait = self.live.turn()
        for thread in threading.enumerate():
            if thread.name in self.awaited:
                thread.join()
        return wait

    def settle(self):
        """Let it read all there is, and give out what it holds."""
        for _ in range(3):
            while self.turn() <= 0:
                pass

    def wait(self, seconds):
        self.clock.now += seconds
        self.settle()

    def page(self):
        return Page(self.live.page())

    def value(self, name, **labels):
        return self.page().total(name, **labels)

    def failures(self, **labels):
        """The failed updates, once all is read. Each is one socket error too, unless its lines were torn apart."""
        self.settle()
        page = self.page()
        assert page.total("collector_unreachable", **labels) == page.total("socket_errors", **labels)
        return page.total("collector_unreachable", **labels)

    def scanned(self, folder):
        """The counters that `scan` gives for a folder."""
        stored = StoredLogs(self.configure(self.source(folder)), self.clock())
        series, (host,) = Series(stored.matchers.rules), stored.hosts
        return counters(render(series.metrics, [Part(host.labels, series.counters(stored.read(host).ledger))]).decode())

    def problems(self):
        return {labels["reason"]: n for labels, n in self.page().select("exporter_read_problems") if n}

    def block_saving(self):
        """A folder in the place of the temporary file stops root too."""
        (self.state / "checkpoint.json.tmp").mkdir(parents=True, exist_ok=True)

    def allow_saving(self):
        shutil.rmtree(self.state / "checkpoint.json.tmp", ignore_errors=True)
