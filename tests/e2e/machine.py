"""Machines made of Linux namespaces, and the cables between them.

A machine's namespaces have no names, and its first process only waits for a pipe from us to close. So however this
process ends, even by SIGKILL, the kernel removes every machine with its processes, mounts and links.
"""

from __future__ import annotations

import ctypes
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PACKAGE_OF = {"ip": "iproute2", "nft": "nftables", "unshare": "util-linux", "nsenter": "util-linux", "mount": "mount"}
UNSHARE = ("unshare", "--net", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")
_CLONE_NEWNET = 0x40000000


class PoolError(Exception):
    pass


def sh(*argv: object, check: bool = True, text: str = "", timeout: float = 300) -> str:
    words = [str(word) for word in argv]
    done = subprocess.run(words, input=text, capture_output=True, text=True, errors="replace", timeout=timeout)
    if check and done.returncode:
        raise PoolError(f"`{shlex.join(words)}` failed: {(done.stderr or done.stdout)[-2000:]}")
    return done.stdout


def obstacle() -> str | None:
    """Why no machine can be made here, if so."""
    if not Path("/proc/self/ns/net").exists():
        return "the pool needs Linux, for its network namespaces"
    if os.geteuid() != 0:
        return "the pool needs root, for its namespaces: run this as root"
    if missing := sorted({package for program, package in PACKAGE_OF.items() if not shutil.which(program)}):
        return f"programs are missing: install {' '.join(missing)}"
    trial = "ip link add br0 type bridge && ip link add v0 type veth peer name v1 && nft add table ip trial"
    try:
        sh(*UNSHARE, "sh", "-c", trial)
    except PoolError as error:
        return f"the pool needs CAP_SYS_ADMIN, CAP_NET_ADMIN and a kernel with bridge, veth and nf_tables: {error}"
    return None


def mounts(tree: Path, binds: Mapping[str, Path | None]) -> list[tuple[object, ...]]:
    """The setup of a machine that shares `tree` read-only. `binds` says what it sees at a path of that tree."""
    return [
        ("mount", "--bind", "-o", "ro", tree, tree),
        ("mount", "-t", "proc", "proc", tree / "proc"),
        ("mount", "--rbind", "/dev", tree / "dev"),
        *(("mount", "-t", "tmpfs", "tmpfs", tree / folder) for folder in ("tmp", "var/tmp", "run")),
        *(("mount", "--bind", source, f"{tree}{target}") for target, source in binds.items() if source),
    ]


def own_devices(root: Path) -> list[tuple[object, ...]]:
    """The setup of a /dev in which /dev/log leads to the machine's own journald, and which has no kernel log."""
    nodes = {"null": 3, "zero": 5, "random": 8, "urandom": 9}
    links = {"log": "/run/systemd/journal/dev-log", "fd": "/proc/self/fd"}
    return [
        ("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", root / "dev"),
        ("mkdir", "-m", "1777", root / "dev/shm"),
        *(("mknod", "-m", "666", root / "dev" / name, "c", 1, minor) for name, minor in nodes.items()),
        *(("ln", "-s", target, root / "dev" / name) for name, target in links.items()),
    ]


class Machine:
    """`setup` are commands to run in its new namespaces; `root`, if given, then becomes its root folder."""

    def __init__(self, setup: Sequence[Sequence[object]] = (), root: Path | None = None) -> None:
        # While the shell waits for `cat` it reaps orphans, as an init must.
        init = [*(("chroot", root) if root else ()), "sh", "-c", "echo up; cat; exit"]
        script = "\n".join(shlex.join(map(str, command)) for command in (*setup, ("exec", *init)))
        self._started: list[subprocess.Popen[bytes]] = []
        self._holder = subprocess.Popen(
            [*UNSHARE, "sh", "-ec", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        assert self._holder.stdout
        if (said := self._holder.stdout.readline()) != "up\n":
            raise PoolError(f"a machine did not boot: {said}{self._holder.communicate()[0]}")
        holder = self._holder.pid
        self.pid = int(Path(f"/proc/{holder}/task/{holder}/children").read_text().split()[0])
        self.network("ip", "link", "set", "lo", "up")

    def network(self, *argv: object, text: str = "") -> str:
        """Run one of our own programs on this machine's network."""
        return sh("nsenter", "--target", self.pid, "--net", *argv, text=text)

    def run(self, *argv: object, check: bool = True, text: str = "") -> str:
        return sh(*self._enter(), *argv, check=check, text=text)

    def spawn(self, *argv: object, log: Path) -> None:
        with log.open("ab") as out:
            words = [*self._enter(), *map(str, argv)]
            self._started.append(subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=out))

    def processes(self, program: str) -> list[int]:
        """The ids, as we see them, of this machine's processes that run that program."""
        ours, found = os.readlink(f"/proc/{self.pid}/ns/pid"), []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(process / "ns/pid") == ours and (process / "exe").readlink().match(program):
                    found.append(int(process.name))
            except OSError:  # it ended meanwhile
                continue
        return found

    def thread(self) -> ThreadPoolExecutor:
        """A thread of ours whose sockets are on this machine's network."""

        def move_in() -> None:
            with open(f"/proc/{self.pid}/ns/net") as namespace:
                if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
                    raise OSError(ctypes.get_errno(), "cannot enter the network namespace")

        return ThreadPoolExecutor(1, initializer=move_in)

    def close(self) -> None:
        self._holder.communicate(timeout=120)
        for process in self._started:
            process.wait()

    def _enter(self) -> list[str]:
        return ["nsenter", "--target", str(self.pid), "--net", "--uts", "--ipc", "--pid", "--mount", "--root", "--wd"]


class Switch(Machine):
    def __init__(self) -> None:
        super().__init__([("ip", "link", "add", "br0", "up", "type", "bridge")])

    def plug(self, port: str, machine: Machine, device: str, address: str) -> None:
        self.network("ip", "link", "add", port, "type", "veth", "peer", "name", device, "netns", machine.pid)
        self.network("ip", "link", "set", port, "master", "br0", "up")
        machine.network("ip", "address", "add", address, "dev", device)
        machine.network("ip", "link", "set", device, "up")
