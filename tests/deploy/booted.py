"""A Debian tree booted with its own systemd, and no network but its own loopback. Needs root."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from itertools import product
from pathlib import Path

from tests.deploy.trees import sh
from tests.support import need, wait_for

HOST = "cm.example.org"
# Runs inside, where the port is.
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
        return self.attempt(f"python3 -c '{GET}' http://127.0.0.1:{port}{path}")
