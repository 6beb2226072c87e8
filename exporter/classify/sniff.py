"""Tell which daemon wrote a log whose name does not say."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from exporter.parse.lognames import DAEMONS, UNKNOWN

_BANNER = re.compile(rb"\*\* \S+ \((?:CONDOR|condor)_([A-Z_]+)\) (?:STARTING UP|(?:pid \d+ )?EXITING)")
# Only the one daemon writes each of these messages.
_OWN_MESSAGES = {
    "master": r"Started DaemonCore process|The [A-Z_]+ \(pid \d+\) |All daemons are gone| was modified|Daemons::"
    r"|Sent (?:SIG[A-Z]+|signal \d+) to [A-Z_]+ \(pid|Sending obituary|UPDATE_MASTER_AD|restarting \S+ in \d+ seconds",
    "shadow": r"\(\d+\.\d+\) \(\d+\): |Initializing a \w+ shadow|Request to run on |DCStartd::activateClaim"
    r"|Reconnect FAILED",
    "negotiator": r"Negotiation Cycle|Got ads: |Couldn't fetch ads|Aborting negotiation cycle|Negotiating with "
    r"|Ignoring (?:submitter|schedd) for this cycle|Failed to send (?:NEGOTIATE|scheddName|submitterName)|to prefetch",
    "schedd": r"Match record \(|REQUEST_CLAIM to startd|Started shadow for|Shadow pid \d|Finished negotiating for"
    r"|(?:when|out) requesting claim|NOT accepted for claim|TransferQueueManager|Sent ad to |UPDATE_SCHEDD_AD",
    "startd": r"State change: |Changing (?:state|activity)|Starter pid \d|Request accepted|Request to claim resource"
    r"|Can't read ClaimId|find resource with ClaimId|equirements not satisfied|aborting command UPDATE_STARTD_AD",
    "collector": r"Ad +: (?:Inserting|Updating)|Got QUERY_|Got INVALIDATE_|Query info: |Housekeeper:|Removing stale ad"
    r"|for command \d+ \(UPDATE_|CONDOR_VIEW_HOST | to View Collector",
    "starter": r"Communicating with shadow|Process exited, pid=|Create_Process succeeded|onnection to shadow"
    r"|No reconnect from shadow",
    "shared_port": r"SharedPortServer: |SharedPortClient(?::| -) .* as requested by"
    r"|About to update statistics in shared",
    "job_router": r"JobRouter[: ]",
    "had": r"HADStateMachine::|HAD (?:CONFIGURATION|configuration) ",
    "replication": r"ReplicatorStateMachine::|Replication configuration ",
    "gridmanager": r"\] resource .{1,300} is (?:now|still) (?:up|down)|\) gm state change: |\) doEvaluateState called",
    "defrag": r"Newly Arrived whole machines|draining and \d+ whole machines",
}
# A fatal error names its source file, and a stack dump its program. Shadows and starters use the schedd's `qmg*`.
_OWN_CODE = re.compile(
    rb" in file [^\n]{0,300}?\b(?:condor_(master|collector|negotiator|schedd|startd|starter|shadow|job_router|had|credd"
    rb"|gridmanager|shared_port)[.V\d]*|(defrag|gangliad))[/\\](?!qmgr_job|qmgmt_send)\w+\.\w+\s"
    rb"|(?m:^)(?:/\S{0,200}/)?condor_([a-z_]+)[(\[]"
)
DAEMONS_WITH_OWN_MESSAGES = frozenset(_OWN_MESSAGES)
SAMPLE_BYTES = 1 << 17


class Clue(NamedTuple):
    """A clue is a message that only one daemon writes."""

    offset: int
    daemon: str


@cache
def _own_messages() -> re.Pattern[bytes]:
    return re.compile("|".join(f"(?P<{daemon}>{words})" for daemon, words in _OWN_MESSAGES.items()).encode())


def find_clues(lines: bytes) -> list[Clue]:
    """Find the clues in the first `SAMPLE_BYTES` of `lines`."""
    return [Clue(found.start(), str(found.lastgroup)) for found in _own_messages().finditer(lines, 0, SAMPLE_BYTES)]


def sniff_daemon(lines: bytes) -> str:
    """Name the daemon by its banner, else by whose own messages are the most, else by whose code it died in."""
    if banner := _BANNER.search(lines):
        daemon = banner[1].decode().lower()
        return daemon if daemon in DAEMONS else UNKNOWN
    votes = [clue.daemon for clue in find_clues(lines)]
    if not votes:
        named = (found[found.lastindex or 0].decode() for found in _OWN_CODE.finditer(lines, 0, SAMPLE_BYTES))
        votes = [name for name in named if name in DAEMONS]
    return max(dict.fromkeys(votes), key=votes.count, default=UNKNOWN)
