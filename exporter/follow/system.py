"""The calls on files, locks, signals and memory that differ between Windows and the rest."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import time
    from ctypes import wintypes

    # Even with delete sharing, an open file can keep its name from being used again.
    MAY_HOLD_OPEN = False
    STOP_SIGNALS: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    RELOAD_SIGNALS: tuple[int, ...] = ()

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _LOCK_VIOLATION = 33
    # Not `_winapi.CreateFile`, which before Python 3.13 cannot open a name outside ASCII.
    _create_file = _kernel.CreateFileW
    _create_file.restype = wintypes.HANDLE
    _GENERIC_READ, _SHARE_READ_WRITE_DELETE, _OPEN_EXISTING = wintypes.DWORD(0x80000000), 7, 3

    def descriptor_limit() -> int:
        return 8192  # This is the limit of the C runtime.

    def open_for_reading(path: Path) -> int:
        """Open a log with delete sharing, without which HTCondor's rename would fail."""
        handle = _create_file(str(path), _GENERIC_READ, _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_BINARY)

    def touched_at(status: os.stat_result) -> float:
        return status.st_mtime  # Here st_ctime is the creation time.

    def try_lock(descriptor: int) -> bool:
        """Try to lock a file. `msvcrt.locking` would not tell a lock that is taken from one that cannot be had."""
        if _kernel.LockFile(wintypes.HANDLE(msvcrt.get_osfhandle(descriptor)), 0, 0, 1, 0):
            return True
        if ctypes.get_last_error() != _LOCK_VIOLATION:
            raise ctypes.WinError(ctypes.get_last_error())
        return False

    def replace(source: Path, target: Path) -> None:
        """Rename a file, with retries, because a virus scanner may have the target open for a moment."""
        for _ in range(10):
            try:
                return os.replace(source, target)
            except PermissionError:
                time.sleep(0.05)
        return os.replace(source, target)

else:
    import fcntl
    import resource

    MAY_HOLD_OPEN = True
    # condor_master stops its children fast with SIGQUIT.
    STOP_SIGNALS: tuple[int, ...] = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT)
    RELOAD_SIGNALS: tuple[int, ...] = (signal.SIGHUP,)

    def descriptor_limit() -> int:
        soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        return sys.maxsize if soft == resource.RLIM_INFINITY else soft

    def open_for_reading(path: Path) -> int:
        # Should a named pipe have taken the log's place since it was listed, this does not wait for a writer.
        return os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def touched_at(status: os.stat_result) -> float:
        """Return when a log was last written or touched. From 7.1.1 a touch is a chmod, which moves only ctime."""
        return max(status.st_mtime, status.st_ctime)

    def try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def replace(source: Path, target: Path) -> None:
        """Rename, and make the rename survive a power cut."""
        os.replace(source, target)
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        except OSError:
            pass  # Some network file systems cannot sync a folder.
        finally:
            os.close(folder)


def file_id(status: os.stat_result) -> str:
    """Return a file's id, or '' where the file system has none (FAT, some SMB servers)."""
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino else ""


def just_written(status: os.stat_result, now: float, until: float | None = None) -> bool:
    """Tell whether a write at any time from `now` to `until` may leave a file's size and time as they are."""
    return now - 2 < status.st_mtime < (until or now) + 2


def take_lock(path: Path, mode: int) -> int | None:
    """Return a descriptor that holds the lock until it is closed, or None if another process has the lock."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, mode)
    except OSError:
        if not path.exists():
            raise
        descriptor = os.open(path, os.O_RDONLY)
    try:
        if not try_lock(descriptor):
            os.close(descriptor)
            return None
    except OSError:
        pass  # This file system has no locks.
    return descriptor


def write_atomically(path: Path, data: bytes, mode: int) -> None:
    temporary = path.with_name(path.name + ".tmp")
    try:
        temporary.unlink(missing_ok=True)
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            os.chmod(temporary, mode)  # The umask must not change the mode.
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        replace(temporary, path)
    except OSError:
        if os.path.lexists(temporary):
            temporary.unlink()
        raise


def return_free_memory() -> None:
    """glibc keeps what the start has needed for a moment. Other C libraries have no such call."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
