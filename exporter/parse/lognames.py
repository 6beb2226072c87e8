"""What a file's name says: which log it belongs to, which daemon writes it, and whether it was rotated."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

STANDARD_NAMES = {
    "MasterLog": "master",
    "CollectorLog": "collector",
    "NegotiatorLog": "negotiator",
    "SchedLog": "schedd",
    "StartLog": "startd",
    "ShadowLog": "shadow",
    "StarterLog": "starter",
    "SharedPortLog": "shared_port",
    "CredLog": "credd",
    "KbdLog": "kbdd",
    "JobRouterLog": "job_router",
    "DefragLog": "defrag",
    "GangliadLog": "gangliad",
    "RoosterLog": "rooster",
    "HADLog": "had",
    "ReplicationLog": "replication",
    "GridmanagerLog": "gridmanager",
    "LibrarianLog": "librarian",
    "MetricdLog": "metricd",
    "PlacementdLog": "placementd",
}
FILE_OF = {daemon: name for name, daemon in STANDARD_NAMES.items()}
UNKNOWN = "unknown"
IGNORED = "ignore"  # in place of a daemon, where a site names its files
IN_JOURNAL = "journal#"  # before the name of a log that is read from systemd's journal
DAEMONS = (*STANDARD_NAMES.values(), UNKNOWN)
# One process a job or user: a start is not a restart, and an exit is not an outage.
SHORT_LIVED = frozenset({"shadow", "starter", "gridmanager"})

_BY_NAME = {name.lower(): daemon for name, daemon in STANDARD_NAMES.items()}
_BY_NAME |= {"startdlog": "startd", "scheddlog": "schedd"}
_WORD = r"(?:^|[-_. ])"  # A host's name may come first, as in `n07-StartLog`.
_DAEMON = re.compile(rf"{_WORD}({'|'.join(_BY_NAME)})(?![a-z])")
_PACKED = r"\.(?:gz|xz|bz2|zstd?)"
_PACKED_ENDING = re.compile(rf"{_PACKED}$", re.I)
_ROTATED = re.compile(
    rf"(\.old|[.-]\d{{8}}(?:T\d{{6}}|\d\d)?|[.-]\d{{4}}-\d\d-\d\d|\.\d{{1,3}})?(\.txt|\.log)?({_PACKED})?$", re.I
)
ARCHIVE_ENDING = rf"\.(?:zip|tar(?:{_PACKED})?|tgz|txz|tbz2?|tzst)$"
ARCHIVE = "an archive, which only the one-shot commands read"
UNKNOWN_PACKING = "packed in a format that is not read, so unpack it first"
_OF_A_HELPER = "written by a short-lived helper, not by a daemon"
_SKIPPED = {
    r"^\.": "hidden file",
    rf"{_WORD}matchlog": "repeats lines of the NegotiatorLog",
    rf"{_WORD}starterlog\.(?:testing|boinc)": "start-up probe, full of harmless failures",
    rf"{_WORD}(?:xferstatslog|[a-z]*auditlog|proclog|procdlog|shadowreconnectlog|toollog)": "not a daemon's own log",
    rf"{_WORD}(?:[a-z0-9]*gahp(?:worker)?log|annexlog|transfererlog)": _OF_A_HELPER,
    r"^(?:adstash|credmon[a-z]*log)": "written by a Python service, in a format of its own",
    r"^(?:job_queue\.log|annexcommand\.state)": "state, not a log",
    r"^(?:(?:startd_|transfer_|epoch_)?history|eventlog|scheddrestartreport|kerneltuning|dprintf_failure)": "not a log",
    r"^core(?:$|[.-])|lock$|\.(?:prom|json|ya?ml|md|html|pid)$": "not a log",
    r"(?:~|\.bak|\.orig|\.swp|\.tmp)$": "backup or temporary copy",
    ARCHIVE_ENDING: ARCHIVE,
    r"\.(?:7z|rar|lz4|lz|lzo|lzma|z|br|cab|cpio|zipx|gpg)$": UNKNOWN_PACKING,
    # This is a piece of an archive that was split.
    ARCHIVE_ENDING.removesuffix("$") + r"[-_.](?:part[-_.]?)?(?:[a-z]{2}|\d{2,3})$|\.z\d\d$": UNKNOWN_PACKING,
}
_BINARY = re.compile(rb"(?:^|[/\\])condor_(\w+)(?:\.exe)?(?: |$)", re.IGNORECASE)
_ANY_SKIPPED = re.compile("|".join(f"({pattern})" for pattern in _SKIPPED))


class LogName(NamedTuple):
    log: str  # the name without rotation suffix, which a log's files have in common
    daemon: str  # '' if the name does not tell
    rotated: bool
    age: tuple[int, int]  # sorts a log's files oldest first, as far as names can
    skipped: str  # why it is not read, or ''


@lru_cache(maxsize=4096)
def read_name(name: str) -> LogName:
    suffixes = _ROTATED.search(name)
    assert suffixes is not None  # every part is optional
    stem, rotation = name[: suffixes.start()], (suffixes[1] or "").lower()
    digits = re.sub(r"\D", "", rotation)
    if not rotation:
        age = (3, 0 if suffixes[3] else 1)
    elif rotation == ".old":
        age = (0, 0)  # beside time-stamped files, `.old` is the oldest
    else:
        age = (2, -int(digits)) if len(digits) <= 3 else (1, int(digits.ljust(14, "0")))
    daemon, skipped = _DAEMON.search(stem.lower()), _ANY_SKIPPED.search(name.lower())
    return LogName(
        log=stem + (suffixes[2] or ""),
        daemon=_BY_NAME[daemon[1]] if daemon else "",
        rotated=bool(rotation or suffixes[3]),
        age=age,
        skipped=list(_SKIPPED.values())[skipped.lastindex - 1] if skipped and skipped.lastindex else "",
    )


def unpacked_name(file: str) -> str:
    """The name that a compressed file had before, and any other file's own."""
    return _PACKED_ENDING.sub("", file)


def tag_in(log: str) -> str:
    """What a log's name has beside the daemon's, such as `n07` in `MasterLog.n07` and `n07-masterlog.txt`."""
    stem = re.sub(r"(?i)\.(?:txt|log)$", "", log)
    found = _DAEMON.search(stem.lower())
    parts = (stem[: found.start(1)], stem[found.end(1) :]) if found else ()
    return ".".join(filter(None, (part.strip("-_. ") for part in parts)))


def without_tag(log: str, tag: str) -> str:
    return re.sub(rf"^{re.escape(tag)}[-_. ]+|[-_. @]+{re.escape(tag)}(?=(?:\.txt|\.log)?$)", "", log)


def binary_name(command: bytes) -> str:
    """`schedd` for `/usr/sbin/condor_schedd -f`, and the file's name for a program that is not HTCondor's."""
    found = _BINARY.search(command)
    return (found[1].lower() if found else re.split(rb"[/\\]", command)[-1]).decode(errors="replace")[:64]
