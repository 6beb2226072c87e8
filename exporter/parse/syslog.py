"""Take HTCondor's messages out of a syslog file, or out of what `journalctl` prints."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from exporter.parse.lognames import FILE_OF

# Syslog names the program, and HTCondor adds nothing that tells the daemon.
DAEMON_OF = {f"condor_{daemon}": daemon for daemon in FILE_OF}
SUPPRESSED_ID = "a596d6fe7bfa4994828e72309e95d61e"  # journald's own message for what its rate limit has dropped
DROPPED = "dropped"  # This stands for the daemon in a record of that message.

_STAMP = rb"[A-Z][a-z][a-z] +\d\d? \d\d:\d\d:\d\d(?:\.\d{1,9})?|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[-+.:\dZ]*"
_LINE = re.compile(rb"(?:<\d{1,3}>)?(%b) ([\w.:-]+) ([^\s\[:]+)(?:\[(\d{1,10})\])?:(?: |$)" % _STAMP)
_OF_JOURNALCTL = (b"-- Logs begin", b"-- Journal begins", b"-- Boot ", b"-- Reboot", b"-- No entries", b"Hint: You")
_SUPPRESSED = re.compile(rb"Suppressed \d+ messages from \S*condor")
_ESCAPED = {b"#012": b"\n", b"#011": b"\t"}  # rsyslog writes control characters in this way.


class Record(NamedTuple):
    """One message. Only the journal gives the fields after it."""

    stamp: bytes
    host: str
    daemon: str
    pid: str
    message: bytes
    user: int = 0
    unit: str = ""
    boot: str = ""


def is_json(head: bytes) -> bool:
    return head.startswith(b"{") and b'"__REALTIME_TIMESTAMP"' in head


def is_syslog(head: bytes) -> bool:
    """A daemon's own line can have the shape too, as in `ERROR SECMAN: ...`, but not most of them, or with a pid."""
    lines = [line for line in head.splitlines()[:40] if line[:1].strip() and not line.startswith(_OF_JOURNALCTL)]
    found = list(filter(None, map(_LINE.match, lines)))
    has_a_program = any(each[4] or each[3] in (b"kernel", b"rsyslogd") for each in found)
    return is_json(head) or (2 * len(found) > len(lines) and has_a_program)


def from_text(lines: Iterable[bytes]) -> Iterator[Record]:
    """`journalctl` indents a message's later lines as far as its first."""
    record, indent = None, b""
    for line in lines:
        if record and line.startswith(indent):
            record = record._replace(message=record.message + b"\n" + line[len(indent) :])
            continue
        if record:
            yield record
        record = None
        if b"condor" in line and (found := _LINE.match(line)):
            program, message = found[3].decode(errors="replace").rpartition("/")[2], line[found.end() :]
            is_a_loss = program.startswith(("systemd-journal", "journal")) and _SUPPRESSED.match(message)
            if daemon := DROPPED if is_a_loss else DAEMON_OF.get(program):
                for escape, character in _ESCAPED.items():
                    message = message.replace(escape, character)
                record = Record(found[1], found[2].decode(), daemon, (found[4] or b"0").decode(), message)
                indent = b" " * found.end()
    if record:
        yield record


def entries(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """The entries among the lines of `journalctl -o json`."""
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(entry := json.loads(line), dict):
                yield entry


def from_json(found: Iterable[dict[str, Any]], is_trusted: Callable[[int], bool]) -> Iterator[Record]:
    """Anybody can send a message in a daemon's name. Only journald can set the fields that begin with `_`."""
    for entry in found:
        try:
            record = _record(entry)
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            continue
        if record and is_trusted(record.user):
            yield record


def _record(entry: dict[str, Any]) -> Record | None:
    text = entry["MESSAGE"]
    message = text.encode(errors="replace") if isinstance(text, str) else bytes(list(text))
    if entry.get("_TRANSPORT") == "driver" and _SUPPRESSED.match(message):
        daemon, unit = DROPPED, message.split()[-1].decode(errors="replace")
    elif daemon := DAEMON_OF.get(entry["SYSLOG_IDENTIFIER"], ""):
        unit = str(entry.get("_SYSTEMD_UNIT", ""))
    else:
        return None
    # A journald that is behind takes a message in long after it was sent.
    microseconds = int(entry.get("_SOURCE_REALTIME_TIMESTAMP") or entry["__REALTIME_TIMESTAMP"])
    stamp = datetime.fromtimestamp(microseconds / 1e6, UTC).isoformat(timespec="milliseconds")
    return Record(
        stamp.replace("+00:00", "Z").encode(),
        str(entry.get("_HOSTNAME", "")),
        daemon,
        str(int(entry.get("_PID", 0))),
        message,
        int(entry["_UID"]),
        unit,
        str(entry.get("_BOOT_ID", "")),
    )
