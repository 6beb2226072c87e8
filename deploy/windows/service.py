"""Run `serve` as a Windows service: python.exe -I service.py SITE_PACKAGES LOG_FILE [FLAG...]

The service manager talks to the very process that it started, and a virtual environment's python.exe only starts
another. So the service is the base Python, which is told where the environment's packages are.
"""

from __future__ import annotations

import ctypes
import io
import logging
import signal
import site
import sys
import threading
import traceback
from ctypes import wintypes
from logging.handlers import RotatingFileHandler

if sys.platform != "win32":
    sys.exit("service.py is for Windows; docs/deploy.md has the other platforms")
assert sys.platform == "win32"  # for mypy

NAME = "htcondor-log-exporter"
_OWN_PROCESS = 0x10
_STOPPED, _STOP_PENDING, _RUNNING = 1, 3, 4
_ACCEPT_STOP_AND_SHUTDOWN = 0x1 | 0x4
_CONTROL_STOP, _CONTROL_SHUTDOWN = 1, 5
_SERVICE_SPECIFIC_ERROR = 1066
_STOP_WAIT_MS = 30_000

_ServiceMain = ctypes.WINFUNCTYPE(None, wintypes.DWORD, wintypes.LPVOID)
_Handler = ctypes.WINFUNCTYPE(None, wintypes.DWORD)
_Status = wintypes.DWORD * 7  # SERVICE_STATUS


class _TableEntry(ctypes.Structure):
    _fields_ = (("name", wintypes.LPCWSTR), ("main", _ServiceMain))


class Manager:
    """The connection to the service manager. It has a thread, as the exporter needs the main one for signals."""

    def __init__(self) -> None:
        self._api = ctypes.WinDLL("advapi32", use_last_error=True)
        self._api.RegisterServiceCtrlHandlerW.restype = wintypes.HANDLE
        # Windows calls these later, so they must stay referenced.
        self._table = (_TableEntry * 2)(_TableEntry(NAME, _ServiceMain(self._on_start)))
        self._handler = _Handler(self._on_control)
        self._handle = wintypes.HANDLE()
        self._settled = threading.Event()
        self._dispatcher = threading.Thread(target=self._dispatch, name="service", daemon=True)

    def connect(self) -> bool:
        self._dispatcher.start()
        self._settled.wait()
        return bool(self._handle)

    def finish(self, exit_status: int) -> None:
        self._report(_STOPPED, exit_status)
        self._dispatcher.join(5)

    def _dispatch(self) -> None:
        self._api.StartServiceCtrlDispatcherW(self._table)
        self._settled.set()

    def _on_start(self, _count: int, _arguments: int) -> None:
        self._handle = wintypes.HANDLE(self._api.RegisterServiceCtrlHandlerW(NAME, self._handler))
        self._report(_RUNNING)
        self._settled.set()

    def _on_control(self, control: int) -> None:
        if control in (_CONTROL_STOP, _CONTROL_SHUTDOWN):
            self._report(_STOP_PENDING)
            signal.raise_signal(signal.SIGTERM)

    def _report(self, state: int, exit_status: int = 0) -> None:
        accepted = _ACCEPT_STOP_AND_SHUTDOWN if state == _RUNNING else 0
        error = _SERVICE_SPECIFIC_ERROR if exit_status else 0
        wait = _STOP_WAIT_MS if state == _STOP_PENDING else 0
        self._api.SetServiceStatus(self._handle, _Status(_OWN_PROCESS, state, accepted, error, exit_status, 0, wait))


class LogFile(io.TextIOBase):
    """Stands in for the console, which a service lacks, and never fills the disk."""

    def __init__(self, path: str) -> None:
        self._file = RotatingFileHandler(path, maxBytes=5 << 20, backupCount=1, encoding="utf-8", errors="replace")
        self._file.terminator = ""
        logging.raiseExceptions = False  # a failed write would be reported to this very file

    def write(self, text: str) -> int:
        self._file.handle(logging.makeLogRecord({"msg": text}))
        return len(text)


def serve(site_packages: str, log_file: str, *flags: str) -> int:
    sys.stdout = sys.stderr = LogFile(log_file)
    # Ahead of whatever the base Python has installed.
    base = sys.path[:]
    site.addsitedir(site_packages)
    sys.path.sort(key=base.__contains__)
    from exporter.cli import main

    return main(["serve", *flags])


def main() -> int:
    # Until the exporter has a handler of its own.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    manager = Manager()
    if not manager.connect():
        print(f"Only the service manager can start this; run install.ps1, or `{NAME} serve`.", file=sys.stderr)
        return 2
    exit_status = 0
    try:
        exit_status = serve(*sys.argv[1:])
    except Exception:
        exit_status = 1
        traceback.print_exc()
    finally:
        manager.finish(exit_status)
    return exit_status


if __name__ == "__main__":
    sys.exit(main())
