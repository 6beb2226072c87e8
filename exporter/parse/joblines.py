"""The details of a line about a job that no metric needs. They are read only for the jobs that somebody asks about."""

from __future__ import annotations

import re

from exporter.parse.addresses import parse_peer

_JOB = re.compile(rb"\((\d{1,10}\.\d{1,10})\)")
_SLOT = re.compile(rb"([A-Za-z_][\w-]*\d)(?:\[[^\]]*\])?: +$")
_PID = re.compile(rb"\bpid(?: = |[ =])(\d+)")
_CLAIM = re.compile(
    rb'(?:Started shadow for job \S+ on "?|[Mm]atch (?:record )?\()(?:[^\s<]*@)?(.*?)(?: for ([^\s,)]+)[,)].*)?$'
)
_SUBMITTER = re.compile(rb"(?:(?:Matched|Rejected) \S+|Negotiation with|Finished negotiating for) ([^\s@]+)")
_SCHEDD = re.compile(rb"(?:Matched|Rejected) [^<]*(<[^>]*>)")
_SUBMITTING = re.compile(rb'Submitting machine is "([^"]*)"')
_BEFORE_REASON = re.compile(
    rb"Job \S+ (?:going into Hold state[^:]*|put on hold|released from hold|aborted"
    rb"|is being removed|is being put back in the job queue): |Putting job \S+ on hold(?: - |$)"
    rb"|Got vacate code=.*? reason=|Job was held due to OOM event: |Reconnect FAILED: |Failed to transfer files: "
    rb"|Do(?:Up|Down)load: (?:\(Condor error code[^)]*\) )?|Rejected [^<]*<[^>]*>: "
)
_BY_USER = re.compile(rb"\(by user ([^\s()]+)\)\s*$")


def job_in(header: bytes) -> str:
    """A shadow names its job before each message, and so does the starter of a local job."""
    return _group(_JOB.search(header))


def slot_in(header: bytes) -> str:
    return _group(_SLOT.search(header))


def pid_in(message: bytes) -> str:
    """The process that the message speaks of."""
    return _group(_PID.search(message))


def claim_in(message: bytes) -> tuple[str, str]:
    """The worker and the owner of the claim that the schedd speaks of."""
    found = _CLAIM.match(message.rstrip())
    return (parse_peer(found[1]).machine, (found[2] or b"").decode(errors="replace")) if found else ("", "")


def access_point_in(message: bytes) -> str:
    """The one that a starter or the negotiator speaks of."""
    if found := _SCHEDD.match(message):
        return parse_peer(found[1]).machine
    return _group(_SUBMITTING.match(message)).lower()


def submitter_in(message: bytes) -> str:
    """The owner for whom the negotiator or the schedd negotiates, without the domain."""
    return _group(_SUBMITTER.match(message))


def reason_in(message: bytes) -> bytes:
    """The message without the words that only lead up to its reason."""
    return message[found.end() :] if (found := _BEFORE_REASON.match(message)) else message


def person_in(message: bytes) -> str:
    """Who gave the command. That need not be the job's owner."""
    return _group(_BY_USER.search(message))


def _group(found: re.Match[bytes] | None) -> str:
    return found[1].decode(errors="replace") if found else ""
