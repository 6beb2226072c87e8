"""Read HTCondor's entries in systemd's journal, through `journalctl`."""

from __future__ import annotations

import os
import selectors
import subprocess
from collections.abc import Sequence

from exporter.parse.secrets import display
from exporter.parse.syslog import DAEMON_OF, SUPPRESSED_ID

_FIELDS = "MESSAGE,SYSLOG_IDENTIFIER,_PID,_UID,_HOSTNAME,_SYSTEMD_UNIT,_TRANSPORT,_SOURCE_REALTIME_TIMESTAMP"
_PROGRAM = ("journalctl", "--quiet", "--no-pager", "--all", "--output=json", f"--output-fields={_FIELDS}")
_BLOCK = 1 << 19
_LONGEST_MESSAGE = 300
# Without access, journalctl shows a user's own entries, and does not fail.
ANY_SYSTEM_ENTRY = ("--system", "--lines=1")


class JournalError(OSError):
    def __init__(self, why: str, remedy: str = "add this user to the group systemd-journal") -> None:
        super().__init__(f"HTCondor logs to syslog, and the journal cannot be read: {why}; {remedy}")


def of_htcondor(users: Sequence[int]) -> list[str]:
    """The matches for what these users have logged in a daemon's name, and for journald's word on what it dropped."""
    own = [*(f"SYSLOG_IDENTIFIER={program}" for program in DAEMON_OF), *(f"_UID={user}" for user in users)]
    return [*own, "+", f"MESSAGE_ID={SUPPRESSED_ID}", "_TRANSPORT=driver"]


class Journalctl:
    """One run of the program. It raises JournalError if that fails."""

    def __init__(self, *arguments: str) -> None:
        self.has_ended, self._held = False, b""
        self._said = b""  # This is its last line that is no entry.
        try:
            # In a session of its own, it does not get the Ctrl-C that is meant for us.
            self._process = subprocess.Popen(
                [*_PROGRAM, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise JournalError(f"journalctl cannot be run ({error.strerror})", "let HTCondor log to files") from None
        assert self._process.stdout
        self._out = self._process.stdout
        self._poll = selectors.DefaultSelector()
        self._poll.register(self._out, selectors.EVENT_READ)

    def has_output(self, wait: float = 0.0) -> bool:
        return self._out.closed or bool(self._poll.select(wait))

    def lines(self, wait: float) -> list[bytes]:
        """The entries that have come, up to about a block. A pause of `wait` seconds ends them."""
        data = bytearray(self._held)
        while not self.has_ended and len(data) - len(self._held) < _BLOCK and self.has_output(wait):
            data += (piece := os.read(self._out.fileno(), _BLOCK))
            self.has_ended = not piece
        *lines, self._held = bytes(data).split(b"\n")
        self._said = next((line for line in reversed(lines) if not line.startswith(b"{")), self._said)
        return [line for line in lines if line.startswith(b"{")]

    def finish(self) -> None:
        """Call it after the end of the output."""
        status, said = self._process.wait(), display(self._said[:_LONGEST_MESSAGE])
        self.close()
        if status and "permission" in said.lower():
            raise JournalError(f'journalctl said "{said}"')
        if status:
            raise JournalError(
                f"journalctl ended with status {status}" + f' and said "{said}"' * bool(said), "check it"
            )

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._poll.close()
        self._out.close()


def no_entries() -> JournalError:
    return JournalError("it shows this user no entry of the system", "check journald, and the group systemd-journal")
