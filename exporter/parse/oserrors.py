"""Why a connection failed, from the error number or HTCondor's error stack. Texts are localised or missing."""

from __future__ import annotations

import re

# Linux, macOS and Winsock numbers. These are the socket errors of each, so none means two things.
_NUMBERS = {
    "refused": (111, 61, 10061),
    "closed": (104, 103, 102, 32, 107, 54, 53, 52, 57, 10054, 10053, 10052, 10058, 10057),
    "timeout": (110, 60, 10060),
    "unreachable": (113, 112, 101, 100, 65, 64, 51, 50, 10065, 10064, 10051, 10050),
}
_REASONS = {b"%d" % number: reason for reason, numbers in _NUMBERS.items() for number in numbers}
_ERRNO = re.compile(rb"errno ?=? ?(\d+)")

ConnectionFault = tuple[str, str]  # These are the operation and the reason, each empty if the line does not tell.

_ENTRY = re.compile(r"(?:SECMAN|CEDAR|AUTHENTICATE):(\d{4}):([^|]*+)", re.ASCII)
# By code: the words that tell one meaning of it from another, and the operation and reason.
_STACK_FAULTS: dict[str, dict[str, ConnectionFault]] = {
    "2003": {"deadline for security": ("read", "timeout"), "deadline": ("connect", "timeout"), "": ("connect", "")},
    "6001": {"": ("connect", "")},
    "2004": {"rejected": ("session", "stale")},
    "2007": {"to end classad": ("write", "closed"), "to send": ("write", "closed"), "": ("read", "closed")},
    "2011": {"": ("read", "closed")},
    # With 2009 the client denies the server, and with 2010 the server denies the client.
    **{code: {"": ("auth", "denied")} for code in ("2009", "2010")},
    **{code: {"": ("auth", "authentication")} for code in ("2008", "1001", "1003", "1004", "1005", "1007")},
    # A broken or stalled connection gives these two as well, so they do not prove that the peer answered.
    "1002": {"": ("handshake", "closed")},
    "1006": {"": ("handshake", "timeout")},
    # An orderly close ends in these, and is no socket error.
    **{code: {"": ("message", "closed")} for code in ("6002", "6003", "6004")},
    "6008": {"": ("message", "timeout")},
}
FAULTS = {fault for by_words in _STACK_FAULTS.values() for fault in by_words.values()}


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
    for code, text in _ENTRY.findall(stack.decode("latin-1")):
        for words in _STACK_FAULTS.get(code, ()):
            if words in text:
                return _STACK_FAULTS[code][words]
    return "", ""


def method_failed(stack: bytes) -> bool:
    """Whether a method of authentication was tried and failed, and not for lack of time."""
    return b"AUTHENTICATE:1004" in stack and b"AUTHENTICATE:1006" not in stack
