"""The defaults that depend on this machine."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from exporter import PROGRAM


def host_name() -> str:
    """This machine's full name, in lower case. A resolver that does not answer must not hold up the start."""
    import socket
    import threading

    names = [socket.gethostname()]
    if "." not in names[0]:
        look_up = threading.Thread(target=lambda: names.append(socket.getfqdn(names[0])), daemon=True)
        look_up.start()
        look_up.join(5)
    # A reverse look-up can give another name altogether, such as localhost.localdomain.
    return (names[-1] if names[-1].lower().startswith(names[0].lower() + ".") else names[0]).lower()


def log_folder() -> Path:
    """The folder in which HTCondor's packages keep the logs on this system."""
    return Path(r"C:\condor\log" if sys.platform == "win32" else "/var/log/condor")


def state_folder() -> Path:
    if managed := os.environ.get("STATE_DIRECTORY"):  # systemd sets this from StateDirectory=.
        return Path(managed.split(os.pathsep)[0])
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or os.environ.get("PROGRAMDATA") or r"C:\ProgramData") / PROGRAM
    if chosen := os.environ.get("XDG_STATE_HOME"):
        return Path(chosen) / PROGRAM
    if os.geteuid() == 0:
        return Path("/var/lib") / PROGRAM
    under_home = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
    return Path(os.path.expanduser("~")) / under_home / PROGRAM
