"""A Debian tree booted with its own systemd, and no network but its own loopback. Needs root."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

from tests.deploy.trees import Tree, bootstrap, sh
from tests.e2e.tree import location
from tests.support import need, wait_for

HOST = "cm.example.org"
# Runs in the machine's network, where the port is.
GET = "import sys, urllib.request as u; sys.stdout.buffer.write(u.urlopen(sys.argv[1]).read())"


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def _remove_control_groups():
    """Those that nspawn made below this process's own. The kernel refuses to remove one that is in use."""
    own = re.search(r"(?m)^0::/(.*)", Path("/proc/self/cgroup").read_text())[1]
    for hierarchy, name in product(("", "unified", "systemd"), ("payload", "supervisor")):
        for folder, _, _ in os.walk(Path("/sys/fs/cgroup", hierarchy, own, name), topdown=False):
            with suppress(OSError):
                os.rmdir(folder)


class Booted:
    """A context manager. `shared` maps folders here to where the machine sees them, read-only."""

    def __init__(self, tree, shared, console):
        (tree / "etc/hostname").write_text(f"{HOST}\n")
        (tree / "etc/hosts").write_text(f"127.0.0.1 {HOST} localhost\n")
        argv = [need("systemd-nspawn", "systemd-container"), f"--directory={tree}", "--boot", "--private-network"]
        argv += ["--register=no", "--keep-unit", "--link-journal=no", "--timezone=off", "--console=read-only"]
        argv += [f"--machine=htcondor-log-test-{os.getpid()}"]
        argv += [f"--bind-ro={source}:{target}" for source, target in shared.items()]
        environment = os.environ | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1", "SYSTEMD_NSPAWN_LOCK": "0"}
        self._console = console
        with console.open("wb") as log:
            self._nspawn = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)

    def __enter__(self):
        try:
            self._init = wait_for(self._find_init)
            wait_for(lambda: self.attempt("systemctl is-active multi-user.target"))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._nspawn.poll() is None:
            for pid in children(self._nspawn.pid):
                os.kill(pid, signal.SIGKILL)
        self._nspawn.wait()
        _remove_control_groups()

    def _find_init(self):
        assert self._nspawn.poll() is None, self._console.read_text(errors="replace")
        try:
            return next(
                (pid for pid in children(self._nspawn.pid) if Path(f"/proc/{pid}/comm").read_text() == "systemd\n"),
                None,
            )
        except OSError:
            return None  # one of nspawn's short-lived helpers

    def _inside(self, script):
        enter = ["nsenter", f"--target={self._init}", "--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd"]
        return [*enter, "env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "sh", "-ec", script]

    def run(self, script):
        return sh(*self._inside(script)).strip()

    def attempt(self, script):
        """The output, or '' if it failed."""
        done = subprocess.run(self._inside(script), capture_output=True, text=True, stdin=subprocess.DEVNULL)
        return "" if done.returncode else done.stdout.strip()

    def get(self, port, path):
        """The page, or '' if there is none. The machine needs no Python of its own."""
        argv = [
            shutil.which("nsenter"),
            f"--target={self._init}",
            "--net",
            sys.executable,
            "-c",
            GET,
            f"http://127.0.0.1:{port}{path}",
        ]
        return subprocess.run(argv, capture_output=True, text=True, env={}).stdout.strip()


def debian_11():
    """A tree of Debian 11 with systemd and rpm, and no Python. It is built once, so change only an overlay of it."""
    tree = location().with_name("bullseye")
    tree.parent.mkdir(parents=True, exist_ok=True)
    with tree.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tree.exists():
            need("debootstrap", "debootstrap")
            partial = tree.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            bootstrap("bullseye", partial)
            Tree(partial).run_step("apt-get install --yes --no-install-recommends systemd ca-certificates rpm")
            partial.rename(tree)
    return tree


@contextmanager
def overlay(tree, work):
    """A Tree that starts as `tree`, and whose changes are thrown away."""
    upper, scratch, merged = folders = [work / name for name in ("upper", "scratch", "merged")]
    for folder in folders:
        folder.mkdir(parents=True)
    upper.chmod(0o755)
    sh("mount", "-t", "overlay", "overlay", "-o", f"lowerdir={tree},upperdir={upper},workdir={scratch}", merged)
    try:
        yield Tree(merged)
    finally:
        sh("umount", "--lazy", merged)
        for folder in folders:
            shutil.rmtree(folder)


@contextmanager
def booted_debian_11(work, shared):
    with overlay(debian_11(), work) as fresh, Booted(fresh.tree, shared, work / "console") as machine:
        yield machine
