"""A real HTCondor pool of three or four hosts on one Linux machine, with faults to inject."""

from __future__ import annotations

import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.e2e.machine import Machine, PoolError, Switch, mounts, own_devices
from tests.e2e.tree import SITE, provide

DAEMONS = {"cm": "MASTER COLLECTOR NEGOTIATOR", "ap": "MASTER SCHEDD", "ep": "MASTER STARTD"}
TWO_WORKERS = {**DAEMONS, "ep2": DAEMONS["ep"]}
TWO_MANAGERS = {**DAEMONS, "cm2": "MASTER COLLECTOR"}
HOME = "/srv"  # each host's own folder, as it sees it
EXPORTER_PORT = 19618
_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")  # reserved for documentation; each has room for 8 pools
_NUMBERS = {"monitor": 1, "cm": 10, "cm2": 11, "ap": 20, "ep": 30, "ep2": 29}  # within the pool's 32 addresses

_CONFIG = f"""
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LIB = /usr/lib/condor
SHARE = /usr/share/condor
LOCAL_DIR = {HOME}
LOCK = {HOME}/lock
RUN = {HOME}/lock
TRUST_UID_DOMAIN = true
SEC_PASSWORD_FILE = {HOME}/pool_password
SEC_DEFAULT_AUTHENTICATION = REQUIRED
SEC_DEFAULT_AUTHENTICATION_METHODS = FS, PASSWORD
SEC_READ_AUTHENTICATION = OPTIONAL
SEC_CLIENT_AUTHENTICATION = OPTIONAL
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ALLOW_ADMINISTRATOR = *
MAIL = /bin/true
SENDMAIL = /bin/true
BASE_CGROUP =
ENABLE_KERNEL_TUNING = false
DISCARD_SESSION_KEYRING_ON_STARTUP = false
NUM_CPUS = 4
MEMORY = 4096
RUNBENCHMARKS = false
"""
# So that a fault shows within a minute.
FAST = """
UPDATE_INTERVAL = 10
MASTER_UPDATE_INTERVAL = 10
SCHEDD_INTERVAL = 10
NEGOTIATOR_INTERVAL = 10
NEGOTIATOR_CYCLE_DELAY = 5
NEGOTIATOR_UPDATE_INTERVAL = 10
"""
_ENVIRONMENT = ("env", "-i", "TZ=UTC", "PATH=/usr/sbin:/usr/bin", f"CONDOR_CONFIG={HOME}/config")
RESET = "meta l4proto tcp reject with tcp reset"


def _as(user: str, group: str, also: str = "") -> tuple[str, ...]:
    return ("setpriv", f"--reuid={user}", f"--regid={group}", f"--groups={also}" if also else "--clear-groups")


class JobEnd(NamedTuple):
    cluster: int
    owner: str
    worker: str
    how: str  # such as "status 0" or "signal 4"


class Pool:
    """Central manager `cm`, access point `ap` and execution point `ep` on a switch of their own.

    The hosts share `tree` read-only, and write below `work`. Pools that one monitor watches need a `subnet` (0 to 23)
    and a `domain` each. `site` is the installed exporter. `hosts=TWO_WORKERS` adds the worker `ep2`, and
    `hosts=TWO_MANAGERS` a second collector on `cm2`.
    """

    def __init__(
        self,
        tree: Path,
        work: Path,
        subnet: int = 0,
        domain: str = "example.org",
        site: Path | None = None,
        hosts: dict[str, str] = DAEMONS,
    ) -> None:
        self.hosts = hosts
        self.managers = [host for host, daemons in hosts.items() if "COLLECTOR" in daemons]
        self._tree, self._work, self._subnet, self._domain, self._site = tree, work, subnet, domain, site
        self._cleanup = ExitStack()
        self._hosts: dict[str, Machine] = {}
        self._with_journal: set[str] = set()
        self.timeline: list[tuple[float, str]] = []

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def address(self, host: str) -> str:
        network, place = divmod(self._subnet, 8)
        return f"{_NETWORKS[network]}.{32 * place + _NUMBERS[host]}"

    def name(self, host: str) -> str:
        return f"{host}.{self._domain}"

    def home(self, host: str) -> Path:
        return self._work / host

    def mark(self, what: str) -> None:
        self.timeline.append((time.time(), what))

    def boot(self, every: str = "", **extra: str) -> None:
        """Switch the hosts on, without HTCondor. `every` and `cm=`, `ap=` and so on are extra configuration.

        A host whose configuration speaks of SYSLOG gets a journald.
        """
        self._with_journal = {host for host in self.hosts if "SYSLOG" in every + extra.get(host, "")}
        self._work.mkdir(parents=True)
        names = "".join(f"{self.address(host)} {self.name(host)} {host}\n" for host in self.hosts)
        (self._work / "hosts").write_text("127.0.0.1 localhost\n" + names)
        (self._work / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        self._switch = Switch()
        self._cleanup.callback(self._switch.close)
        for host in self.hosts:
            self._furnish(host, f"{every}\n{extra.get(host, '')}\n")
            machine = self._hosts[host] = Machine(self._setup(host), self._tree)
            self._cleanup.callback(machine.close)
            self._switch.plug(host, machine, "eth0", f"{self.address(host)}/27")
            self.run(host, "sh", "-c", f"cd {HOME} && chown condor: . log spool execute lock exporter")
            if host in self._with_journal:
                self._start_journald(host)

    def up(self, every: str = "", **extra: str) -> None:
        self.boot(every, **extra)
        self.start_all()

    def start_all(self) -> None:
        """The managers first, so that no host begins with a failure."""
        self.mark("pool starts")
        for host in self.managers:
            self._start_master(host)
        for host in self.managers:
            self.wait_for((self.home(host) / "log/.collector_address").exists, "the collector to listen")
        for host in self.hosts:
            if host not in self.managers:
                self._start_master(host)

    def wait_for(self, condition: Callable[[], object], what: str, seconds: float = 180) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                raise PoolError(f"after {seconds} s, still waiting for {what}; the logs are in {self._work}")
            time.sleep(1)

    def is_whole(self) -> bool:
        """Whether the collector has heard from the schedd, every startd and the negotiator."""
        ads = self.run("cm", "condor_status", "-any", "-af", "MyType", "Machine", check=False).splitlines()
        types = {"SCHEDD": "Scheduler", "STARTD": "Machine", "NEGOTIATOR": "Negotiator"}
        return all(
            f"{types[daemon]} {self.name(host)}" in ads
            for host, daemons in self.hosts.items()
            for daemon in daemons.split()
            if daemon in types
        )

    def attach(self, monitor: Machine) -> None:
        self._switch.plug("monitor", monitor, f"eth{self._subnet}", f"{self.address('monitor')}/27")

    def run(self, host: str, *argv: str, text: str = "", check: bool = True) -> str:
        return self._hosts[host].run(*_ENVIRONMENT, *argv, check=check, text=text)

    def admin(self, host: str, *argv: str) -> None:
        self.run(host, *argv)
        self.mark(f"`{' '.join(argv)}` on {host}")

    def shell(self, host: str, script: str) -> None:
        """Run a script as root, in the host's own folder."""
        self.run(host, "sh", "-ec", f"cd {HOME}; {script}")
        self.mark(f"`{script}` on {host}")

    def spawn(self, host: str, *argv: str) -> None:
        """Leave a program running until the pool ends."""
        self._hosts[host].spawn(*_ENVIRONMENT, *argv, log=self.home(host) / f"{Path(argv[0]).name}.out")

    def configure(self, host: str, lines: str) -> None:
        """Append to the host's configuration. Its daemons are not told."""
        with (self.home(host) / "config").open("a") as config:
            config.write(f"{lines}\n")
        self.mark(f"the configuration of {host} gains {lines!r}")

    def start(self, host: str) -> None:
        self._start_master(host)
        self.mark(f"master started on {host}")

    def start_exporter(self, host: str, settings: str = "", path: str = "") -> None:
        """As the user `condor`. It asks HTCondor for the logs and the collector, so it needs no `settings`."""
        command = ("python3", f"{SITE}/bin/htcondor-log-exporter", "--state-dir", f"{HOME}/exporter")
        user = _as("condor", "condor", "systemd-journal" * (host in self._with_journal))
        argv = [*_ENVIRONMENT, f"PYTHONPATH={SITE}", *user, *command, *filter(None, [path])]
        if settings:
            (self.home(host) / "exporter.yaml").write_text(settings)
            argv += ["--config", f"{HOME}/exporter.yaml"]
        self._hosts[host].spawn(*argv, log=self.home(host) / "exporter.out")

    def kill(self, host: str, daemon: str, number: signal.Signals) -> None:
        """Signal that host's processes of one daemon, or its `exporter`."""
        found = self._hosts[host].processes("python3*" if daemon == "exporter" else f"condor_{daemon}")
        if not found:
            raise PoolError(f"no {daemon} runs on {host}")
        for pid in found:
            os.kill(pid, number)
        self.mark(f"{number.name} to {len(found)} {daemon} on {host}")

    def cut_power(self, host: str) -> None:
        """Kill the daemons and the exporter. The master goes first, so that it cannot log the end of another."""
        programs = ("condor_master", "python3*", "condor_*")
        found = dict.fromkeys(pid for program in programs for pid in self._hosts[host].processes(program))
        for pid in found:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.mark(f"SIGKILL to all {len(found)} processes on {host}")

    def runs(self, host: str, daemon: str) -> bool:
        return bool(self._hosts[host].processes(f"condor_{daemon}"))

    def submit(self, jobs: int, seconds: int, *more: str, owner: str = "nobody") -> None:
        """Jobs that sleep. `more` are submit commands, which override these."""
        job = (
            f"executable=/bin/sleep\narguments={seconds}\ntransfer_executable=false\nrequest_memory=32\n"
            f"initialdir={HOME}/jobs\njob_lease_duration=40\n"
        )
        job += "\n".join((*more, f"queue {jobs}\n"))
        self.run("ap", *_as(owner, "nogroup"), "condor_submit", "-", text=job)
        self.mark(f"{jobs} jobs of {seconds} s submitted" + (f", with {'; '.join(more)}" if more else ""))

    def job_ends(self) -> Counter[JobEnd]:
        """How many jobs have ended in each way, by the schedd's history."""
        end = 'ExitBySignal ? strcat("signal ", ExitSignal) : strcat("status ", ExitCode)'
        fields = ("ClusterId", "Owner", 'split(LastRemoteHost, "@.")[1]', end)
        rows = (row.split(maxsplit=3) for row in self.run("ap", "condor_history", "-af", *fields).splitlines())
        return Counter(JobEnd(int(cluster), *rest) for cluster, *rest in rows)

    def block(self, host: str, verdict: str, *sources: str) -> None:
        """Apply an nftables rule to what reaches `host` from those hosts, or from all."""
        senders = f"ip saddr {{ {', '.join(map(self.address, sources))} }}" if sources else ""
        table = f"table ip fault {{ chain in {{ type filter hook input priority 0; {senders} {verdict}; }}; }}"
        self._hosts[host].network("nft", "-f", "-", text=table)
        self.mark(f"firewall on {host}: from {' and '.join(sources) or 'all'}, {verdict}")

    def redirect(self, host: str, ports: str) -> None:
        """Lead a range of ports to the shared port, as if each had a collector."""
        chain = f"type nat hook prerouting priority -100; tcp dport {ports} redirect to :9618;"
        self._hosts[host].network("nft", "-f", "-", text=f"table ip ports {{ chain in {{ {chain} }}; }}")

    def unblock(self, host: str) -> None:
        self._hosts[host].network("nft", "delete", "table", "ip", "fault")
        self.mark(f"firewall on {host} lifted")

    def unplug(self, host: str) -> None:
        self._hosts[host].network("ip", "link", "set", "eth0", "down")
        self.mark(f"{host} unplugged")

    def plug_in(self, host: str) -> None:
        self._hosts[host].network("ip", "link", "set", "eth0", "up")
        self.mark(f"{host} plugged in")

    def _start_journald(self, host: str) -> None:
        self.run(host, "install", "-d", "-m", "2755", "-g", "systemd-journal", "/run/log/journal")
        self.spawn(host, "/usr/lib/systemd/systemd-journald")
        self.wait_for(lambda: self.run(host, "journalctl", "--quiet", "--lines=1", check=False), "journald")

    def _start_master(self, host: str) -> None:
        self._hosts[host].spawn(*_ENVIRONMENT, "setsid", "condor_master", "-f", log=self.home(host) / "master.out")

    def _furnish(self, host: str, extra: str) -> None:
        home = self.home(host)
        for folder in ("log", "spool", "execute", "lock", "jobs", "exporter"):
            (home / folder).mkdir(parents=True)
        (home / "jobs").chmod(0o1777)
        (home / "pool_password").write_text("a-pool-password-for-tests")
        (home / "pool_password").chmod(0o600)
        own = f"CONDOR_HOST = {self.name('cm')}\nUID_DOMAIN = {self._domain}\nDAEMON_LIST = {self.hosts[host]}\n"
        if self.managers[1:]:
            own += f"COLLECTOR_HOST = {', '.join(map(self.name, self.managers))}\n"
        (home / "config").write_text(_CONFIG + own + extra)

    def _setup(self, host: str) -> list[tuple[object, ...]]:
        binds = {HOME: self.home(host), SITE: self._site}
        binds |= {f"/etc/{name}": self._work / name for name in ("hosts", "nsswitch.conf")}
        devices = own_devices(self._tree) if host in self._with_journal else []
        return [("hostname", self.name(host)), *mounts(self._tree, binds), *devices]


@contextmanager
def running(version: int, work: Path, every: str = FAST, **extra: str) -> Iterator[Pool]:
    """A pool with two workers on HTCondor 23 or 25, whose daemons have all found the collector. `work` must be new.

    A keyword adds to that host's configuration, as in `running(25, tmp_path / "pool", ep2="START = false")`.
    """
    with Pool(provide(version), work, hosts=TWO_WORKERS) as pool:
        pool.up(every, **extra)
        pool.wait_for(pool.is_whole, "the daemons to find their collector")
        yield pool
