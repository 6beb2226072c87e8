"""A real systemd-journald in namespaces of its own, which the `journalctl` in PATH reads."""

import os
import shutil
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

PROGRAM = next(filter(os.path.exists, ("/usr/lib/systemd/systemd-journald", "/lib/systemd/systemd-journald")), "")
_UNSHARE = ("setpriv", "--pdeathsig", "KILL", "unshare", "--mount", "--net")
_SETUP = """
mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /var/log
mkdir -p /run/systemd/journald.conf.d /run/log/journal
printf '[Journal]\\nStorage=volatile\\nReadKMsg=no\\nAudit=no\\n%s\\n' "$1" >/run/systemd/journald.conf.d/test.conf
exec "$0"
"""


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.01)


class Journald:
    def __init__(self, folder, monkeypatch, settings=""):
        journalctl = shutil.which("journalctl")
        if not (PROGRAM and journalctl) or subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
            pytest.skip("this needs systemd-journald, and root for its namespaces")
        self._process = subprocess.Popen([*_UNSHARE, "sh", "-ec", _SETUP, PROGRAM, settings], stderr=subprocess.DEVNULL)
        self.inside = ("nsenter", "--target", str(self._process.pid), "--mount")
        self._socket = Path(f"/proc/{self._process.pid}/root/run/systemd/journal/dev-log")
        self._journalctl, self._wrapper, self._marks = journalctl, folder / "bin/journalctl", 0
        self._wrapper.parent.mkdir(parents=True, exist_ok=True)
        self.read_as(0)
        monkeypatch.setenv("PATH", f"{self._wrapper.parent}:{os.environ['PATH']}")
        wait_for(lambda: Path(f"/proc/{self._process.pid}/comm").read_text().startswith("systemd"), "journald")
        wait_for(self._socket.exists, "journald's socket")
        self.catch_up()

    def close(self):
        self._process.kill()
        self._process.wait()

    def read_as(self, user):
        program = f"setpriv --reuid={user} --regid={user} --clear-groups {self._journalctl}"
        self._wrapper.write_text(f'#!/bin/sh\nexec {" ".join(self.inside)} {program} "$@"\n')
        self._wrapper.chmod(0o755)

    def journalctl(self, *arguments):
        return subprocess.run([*self.inside, self._journalctl, *arguments], capture_output=True).stdout

    def say(self, daemon, *messages, pid=0, user=0):
        """Send what syslog(3) would. Root may give the credentials of another process."""
        self._send(f"condor_{daemon}", messages, pid or os.getpid(), user)
        self.catch_up()

    def catch_up(self):
        self._marks += 1
        self._send("test", [mark := f"mark {self._marks}"], self._process.pid, 0)
        wait_for(lambda: self.journalctl("--quiet", f"MESSAGE={mark}"), "journald to write")

    def put_in_unit(self, pid, unit, folder):
        """Only this journald sees the process in that unit."""
        (folder / "cgroup").write_text(f"1:name=systemd:/system.slice/{unit}\n0::/system.slice/{unit}\n")
        subprocess.run([*self.inside, "mount", "--bind", folder / "cgroup", f"/proc/{pid}/cgroup"], check=True)

    def rotate(self):
        self._process.send_signal(12)
        wait_for(lambda: list(self._socket.parents[2].glob("log/journal/*/system@*")), "the rotation")
        self.catch_up()

    def vacuum(self):
        self.rotate()
        self.journalctl("--vacuum-size=1")

    def _send(self, program, messages, pid, user):
        credentials = [(socket.SOL_SOCKET, socket.SCM_CREDENTIALS, struct.pack("iII", pid, user, user))]
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.connect(str(self._socket))
            for message in messages:
                sender.sendmsg([f"<30>Jan  1 00:00:00 {program}[{pid}]: {message}\n".encode()], credentials)
