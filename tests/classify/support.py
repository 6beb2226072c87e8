"""Write log lines, and run them through the core in this process."""

from collections import Counter
from datetime import UTC, datetime

from exporter.classify.matcher import Matchers
from exporter.classify.stream import LogStream, StreamOptions, StreamState
from exporter.events.counted import Counted
from exporter.events.families import OtherError
from exporter.parse.header import Dialect

T0 = datetime(2025, 6, 2, 14, tzinfo=UTC).timestamp()
NOW = T0 + 30 * 86400
MATCHERS = Matchers()
OPTIONS = StreamOptions(MATCHERS, Dialect(UTC), number_lines=True)

CM, SPARE, AP, EP, EP2 = (f"<10.1.0.{host}:9618>" for host in (1, 3, 2, 7, 8))
STARTD = f"slot4@n07.example.net {EP}"
BUF_WRITE = "Buf::write(): condor_write() failed"
NO_HEADER_READ = "IO: Failed to read packet header"
DENIED = 'Received "DENIED" from server for user pool@example.net using method IDTOKENS.'
NO_METHOD = (
    "AUTHENTICATE:1003:Failed to authenticate with any method|AUTHENTICATE:1004:Failed to authenticate using SSL"
)
CLIENT_DENIED = "PERMISSION DENIED to eve@example.net from host 10.1.0.66 for command 1112 (QMGMT_WRITE_CMD), access level WRITE: reason: no ALLOW entry"
STALE_SESSION = ("SECMAN: Server rejected our session id", "ERROR: SECMAN:2004:Server rejected our session id")
IDLE_LINK_CLOSED = (
    "condor_write(): Socket closed when trying to write 700 bytes to collector head.example.net, fd is 9",
    BUF_WRITE,
)


def log(*lines, at=0, header="%m/%d/%y %H:%M:%S "):
    """Messages under a header. A number among them moves the clock to that many seconds after T0; bytes get no header."""
    text = bytearray()
    for line in lines:
        if isinstance(line, int):
            at = line
        elif isinstance(line, bytes):
            text += line + b"\n"
        else:
            stamp = datetime.fromtimestamp(T0 + at, UTC).strftime(header.replace("%s", str(int(T0 + at))))
            text += f"{stamp}{line}\n".encode()
    return bytes(text)


def read(daemon, text, options=OPTIONS):
    stream = LogStream(daemon, StreamState(daemon), options)
    return stream.feed(text, NOW, daemon) + stream.release()


def tally(found):
    """The counted events but for the other errors, as {"socket_error connect refused": 1}."""
    return dict(
        Counter(
            " ".join((each.fact.kind, *each.fact.counter.labels))
            for each in found
            if isinstance(each.fact, Counted) and not isinstance(each.fact, OtherError)
        )
    )


def counts(daemon, *lines, **options):
    return tally(read(daemon, log(*lines, **options)))


def expect(text):
    """Turns "socket_error read closed; claim; claim" into what `tally` gives."""
    return dict(Counter(part.strip() for part in text.split(";") if part.strip()))


def connect_failed(address=CM, why="Connection refused (connect errno = 111)"):
    return f"attempt to connect to {address} failed: {why}."


def update_failed(address=CM):
    return f"Failed to start non-blocking update to {address}."


def refused_update(name="head.example.net", address=CM):
    return (
        connect_failed(address),
        f"ERROR: SECMAN:2003:TCP connection to collector {name} failed.",
        update_failed(address),
    )


def request_failed(stack, startd=STARTD):
    return f"Failed to send REQUEST_CLAIM to startd {startd} for carol: {stack}"


def banner(daemon, pid=900, version="23.0.4", touched="6/2 13:59:00"):
    return (
        "******************************************************",
        f"** condor_{daemon} (CONDOR_{daemon.upper()}) STARTING UP",
        f"** $CondorVersion: {version} 2024-02-08 BuildID: 712251 $",
        f"** PID = {pid}",
        f"** Log last touched {touched or 'time unavailable (No such file or directory)'}",
    )
