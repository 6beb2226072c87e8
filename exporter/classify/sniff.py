"""Which daemon wrote a log whose name does not say."""

from __future__ import annotations

import re
from functools import cache

from exporter.parse.lognames import DAEMONS, UNKNOWN

_BANNER = re.compile(rb"\*\* \S+ \((?:CONDOR|condor)_([A-Z_]+)\) (?:STARTING UP|(?:pid \d+ )?EXITING)")
_TELLS = {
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
    r"|for command \d+ \(UPDATE_",
    "starter": r"Communicating with shadow|Process exited, pid=|Create_Process succeeded|onnection to shadow",
    "shared_port": r"SharedPortServer: |SharedPortClient(?::| -) .* as requested by"
    r"|About to update statistics in shared",
    "job_router": r"JobRouter[: ]",
}


@cache
def _tells() -> re.Pattern[bytes]:
    return re.compile("|".join(f"(?P<{daemon}>{tell})" for daemon, tell in _TELLS.items()).encode())


def sniff_daemon(lines: bytes) -> str:
    """By the banner, else by the daemon whose own messages are the most."""
    if banner := _BANNER.search(lines):
        daemon = banner[1].decode().lower()
        return daemon if daemon in DAEMONS else UNKNOWN
    votes = [str(found.lastgroup) for found in _tells().finditer(lines, 0, 1 << 17)]
    return max(dict.fromkeys(votes), key=votes.count, default=UNKNOWN)
