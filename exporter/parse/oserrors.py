"""Why a connection failed, from the error number or HTCondor's error stack. Texts are localised or missing."""

from __future__ import annotations

import re
from typing import NamedTuple

# Linux, macOS and Winsock numbers. These are the socket errors of each, so none means two things.
_NUMBERS = {
    "refused": (111, 61, 10061),
    "closed": (104, 103, 102, 32, 107, 54, 53, 52, 57, 10054, 10053, 10052, 10058, 10057),
    "timeout": (110, 60, 10060),
    "unreachable": (113, 112, 101, 100, 65, 64, 51, 50, 10065, 10064, 10051, 10050),
}
_REASONS = {b"%d" % number: reason for reason, numbers in _NUMBERS.items() for number in numbers}
_ERRNO = re.compile(rb"errno ?=? ?(\d+)")


class ConnectionFault(NamedTuple):
    """How a connection failed. A field is empty where the line does not tell."""

    op: str = ""
    reason: str = ""


_ENTRY = re.compile(rb"(?:SECMAN|CEDAR|AUTHENTICATE):(\d{4}):([^|]*)")
# By code: the words that tell one meaning of it from another, and the operation and reason.
_STACK_FAULTS: dict[bytes, dict[bytes, tuple[str, str]]] = {
    b"2003": {b"deadline for security": ("read", "timeout"), b"deadline": ("connect", "timeout"), b"": ("connect", "")},
    b"6001": {b"": ("connect", "")},
    b"2004": {b"rejected": ("session", "stale")},
    b"2007": {b"to end classad": ("write", "closed"), b"to send": ("write", "closed"), b"": ("read", "closed")},
    b"2011": {b"": ("read", "closed")},
    # With 2009 the client denies the server, and with 2010 the server denies the client.
    **{code: {b"": ("auth", "denied")} for code in b"2009 2010".split()},
    **{code: {b"": ("auth", "authentication")} for code in b"2008 1001 1003 1004 1005 1007".split()},
    # A broken or stalled connection gives these two as well, so they do not prove that the peer answered.
    b"1002": {b"": ("handshake", "closed")},
    b"1006": {b"": ("handshake", "timeout")},
    # An orderly close ends in these, and is no socket error.
    **{code: {b"": ("message", "closed")} for code in b"6002 6003 6004".split()},
    b"6008": {b"": ("message", "timeout")},
}


def socket_reason(detail: bytes) -> str:
    """The reason is `refused`, `closed`, `timeout`, `unreachable` or `other`, and empty if the text does not say."""
    if (number := _ERRNO.search(detail)) and number[1] != b"0":
        return _REASONS.get(number[1], "other")
    return "timeout" if b"timed out" in detail else ""


def kernel_gave_up(detail: bytes) -> bool:
    """Whether the text has the number of ETIMEDOUT. HTCondor's own time-outs have none."""
    number = _ERRNO.search(detail)
    return number is not None and _REASONS.get(number[1]) == "timeout"


def stack_fault(stack: bytes) -> ConnectionFault:
    """The fault in `SUBSYS:code:text|...`. Entries that only wrap another, such as "no session", are passed over."""
    for code, text in _ENTRY.findall(stack):
        for words, fault in _STACK_FAULTS.get(code, {}).items():
            if words in text:
                return ConnectionFault(*fault)
    return ConnectionFault()
