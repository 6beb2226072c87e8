"""What a fatal error is about: its kind of trouble, and the setting, file and system error that it names.

HTCondor writes one as `ERROR "WORDS" at line N in file SOURCE`. There are many hundreds, and each release changes some.
So they are sorted by the phrases that they share, and else by the part of HTCondor that raised them.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

_LONGEST = 1024
_PATH = rb"""(?<![^\s"'(<=,])(?:/(?!/)|[A-Za-z]:[\\/])[^\s"'<>(),]*[^\s"'<>(),.:;!]"""
_NUMBER = rb"(?i)\berrno\b[ :=]{0,3}(\d{1,5})\b|\berror (\d{1,3}) \("
# These are Linux's numbers and texts. A line with the text may come from any system, so the text goes first.
_ERRORS = {
    1: ("Operation not permitted", "permission"),
    13: ("Permission denied", "permission"),
    2: ("No such file or directory", "missing"),
    20: ("Not a directory", "missing"),
    21: ("Is a directory", "file"),
    5: ("Input/output error", "resource"),
    12: ("Cannot allocate memory", "resource"),
    24: ("Too many open files", "resource"),
    27: ("File too large", "resource"),
    28: ("No space left on device", "resource"),
    30: ("Read-only file system", "resource"),
    116: ("Stale file handle", "resource"),
    122: ("Disk quota exceeded", "resource"),
    98: ("Address already in use", "network"),
    99: ("Cannot assign requested address", "network"),
}
# Settings are in capitals, as these constants are too.
_NO_SETTING = rb"(?:PRIV|ATTR|SO|O|S|CA|ULOG|HKEY|JOBPRIO|FDS|PIDENVID|EXPR|CONDOR_PROCD|SYSTEM_LOGICAL)_|\w*_INHERIT"
_SETTING = rb"(?<![\w/\\.-])(?!%b)(?:[A-Z]{2,}(?:\d*_[A-Z0-9]+)+|EXECUTE|SPOOL|LOG|LOCK)(?![\w/\\])" % _NO_SETTING
# These forms name a setting whatever its shape, as in `START` or `Rank`.
_NAMED = (
    rb"Syntax error in (\w+) expr|(?:Error parsing|Failed to parse) ([A-Z][A-Z_]{3,})(?: expres| =| in config)"
    rb"|Invalid (?:result \([^)]*\)|expression|configuration) for ([\w.]+)"
    rb"|Invalid (?:expression|config[!.]?) (\w+)(?::| =)|Invalid (?:rounding parameter )?([A-Z][A-Z_0-9]{3,})="
    rb'|([\w.]+) in the condor configuration|Required attribute "(\w+)" is not defined|SECMAN: (SEC_\w+)='
    rb"|([A-Z_]{3,}) (?:(?:expression )?not defined!|must be defined)"
)
# These are about one setting, and do not name it.
_IMPLIED = {
    rb"Must have the path to |InitMaster: MASTER not": "DAEMON_LIST",
    rb"Invalid draining schedule": "DEFRAG_DRAINING_SCHEDULE",
    rb"JobRouter: Failed to parse [\w ]+ constraint": "JOB_ROUTER_SOURCE_JOB_CONSTRAINT",
    rb"No job_queue\.log to follow": "JOB_QUEUE_LOG",
    rb"Bad slot weight": "SLOT_WEIGHT",
    rb"(?:Invalid e|E)xecute directory": "EXECUTE",
    rb"No spool directory": "SPOOL",
    rb"\w+: No replication list|HAD: Replication sinful": "REPLICATION_LIST",
    rb"ERROR: failed to parse preen args": "PREEN_ARGS",
    rb"Can't compute physical memory": "MEMORY",
    rb"invalid tracking gid range": "MIN_TRACKING_GID",
    rb"Error building lock for URL": "HA_LOCK_URL",
}
# The first that fits decides. Those before `_BY_ERROR` hold whatever system error the words have.
_BY_ERROR = ("", b"")
_BY_WORDS = (
    ("assertion", rb"^Assertion ERROR"),
    ("internal", rb"(?i:programmer error|impossib?le\b|^internal (?:consistency )?error|should never|never be called)"),
    ("log", rb"^dprintf(?:\(\) had a| hit) fatal|^Cannot open log file"),
    ("corrupt", rb"corrupt log record|JOB QUEUE DAMAGED|is corrupt and needs|transaction record \d+ was bad"),
    ("spool_version", rb"(?:support|in|minimum compatible|current) spool version"),
    ("slots", rb"^Ran out of system resources|slot type|SLOT_TYPE|bind local resource|^buildCpuAttrs"),
    (
        "setting",
        rb"(?i:\bconfig(?:uration)?\b(?! file line))|NETWORK_INTERFACE|ENABLE_IPV|DAEMON_LIST|^Bad consumption policy"
        rb"|inventory script|^Invalid (?:regex|regular expression|aggregate|metric|input to Parse|evaluation of)"
        rb"|Invalid trigger expression|^Handling of '|ganglia|^Starter configured to"
        rb"|^fatal error - MACHINE_RESOURCE|^-n requires",
    ),
    _BY_ERROR,
    ("lock", rb"(?i:get lock on|^file_lock\()"),
    ("procd", rb"(?i:\bprocd\b)"),
    ("credentials", rb"(?i:credentials|credmon|cache ?d?proxy|refresh proxy)"),
    (
        "network",
        rb"(?i:to bind|to listen|a listen|local listener|(?:of|initial) command socket|BindAny|my own address"
        rb"|create (?:a )?(?:\S+ command|IPv\S+) socket|setsockopt|recreate socket)",
    ),
    (
        "setting",
        rb"^(?!Unknown|Unexpected)(?=.*%b)(?=.*(?i:invalid|defined|must|pars(?:e|ing)|error in|not evaluate"
        rb"|enabled, but|not exist|obtain value|appropriate|=True))" % _SETTING,
    ),
    (
        "resource",
        rb"(?i:out of memory|insufficient memory|memory error|(?:to|n't) allocate|stale NFS|fd_set is full"
        rb"|outside valid range|(?:create|duplicate) (?:async )?(?:pipe|socket|listener thread)|dup(?:\(\)|'ing))",
    ),
    ("account", rb'(?i:user ids|set_user_priv|user nobody|createaccount|dynuser|account name|" group|keyring)'),
    (
        "job",
        rb"(?i:job (?:class)?ad\b|^ad (?:does|includes)|missing \S+ in ad|user ?log|job wrapper|universe|file ?transfer"
        rb"|transfer files|^Create_Process\(|StreamHandler|container|apptainer|managing the VM|initial working"
        rb"|\burl\b|MANIFEST|request of job)",
    ),
    (
        "peer",
        rb"(?i:KEEP ALIVE|(?:connect\w* to|locate|determine|send .* to) schedd|gahp|^CCBListener|^Bad \S+ Re[sq]"
        rb"|job_status_\w+ failed)",
    ),
    (
        "file",
        rb"(?i:\b(?:f?open|fdopen|reopen|write|read|f?flush|f\w*sync|fclose|rename|move|remove|stat|chdir|chown|rotate"
        rb"|create|save|load|writ)(?:ing)?\b.*(?:/|\\|file|\blog\b|director|\bdir\b)|safe_open|initialize .* log!)",
    ),
    (
        "internal",
        rb"(?i:unknown|unexpected|unrecognized|unsupported|illegal|invalid|NULL|twice|implemented|called|already"
        rb"|messed up|^trying to|^tried to|^attempt|(?:can't|not) find|mismatch|not support|duplicate|returned"
        rb"|^bad |::)",
    ),
)
_BY_SOURCE = (
    ("setting", rb"condor_config|param_info"),
    ("procd", rb"proc_family"),
    ("file", rb"classad_log|log_transaction|spool_version"),
    ("job", rb"condor_sta?rter|condor_shadow|file_transfer"),
)
_CALLS_TO_THE_OTHER_SIDE = rb"NT(?:senders|receivers)\.|qmgmt_send_stubs"  # They assert that the connection holds.
_WEAK = ("", "file", "network")  # The line before such an error often has the file and the system's error.


class About(NamedTuple):
    """A field is empty or 0 where the words do not tell."""

    trouble: str = ""
    setting: str = ""
    path: str = ""
    errno: int = 0


@cache
def _compiled(pattern: bytes) -> re.Pattern[bytes]:
    """Most runs never see a fatal error, and are spared the time and memory."""
    return re.compile(pattern)


def words_of(message: bytes) -> tuple[bytes, bytes]:
    """The error's own words, and the source file that raised it."""
    head, found, source = message.rpartition(b" in file ")
    words, at, line = head.rpartition(b" at line ")
    if not (found and at and line.isdigit()):
        words, source = message, b""
    if words.startswith(b'ERROR "'):
        words = words.removeprefix(b'ERROR "').removesuffix(b'"')
    return words[:_LONGEST].strip(), source


def sort_fatal_error(message: bytes) -> About:
    words, source = words_of(message)
    path, errno = _path_in(words), errno_in(words)
    if _compiled(_CALLS_TO_THE_OTHER_SIDE).search(source):
        return About("peer")
    named = _named_setting(words)
    trouble = "setting" if named else _by_words(words, errno)
    trouble = trouble or next((name for name, part in _BY_SOURCE if _compiled(part).search(source)), "")
    if trouble == "setting" and not named:
        named = found[0].decode() if (found := _compiled(_SETTING).search(words)) else ""
    return About(trouble, "SLOT_TYPE" if trouble == "slots" else named.upper()[:80], path, errno)


def with_line_before(about: About, message: bytes) -> About:
    """Fill in what an error leaves to the line before it, such as why the job queue could not be opened."""
    if about.trouble not in _WEAK or about.errno:
        return about
    before = sort_fatal_error(message)
    if before.trouble == "corrupt" or (before.path and before.errno in _ERRORS):
        return About(_ERRORS[before.errno][1] if before.errno in _ERRORS else "corrupt", "", before.path, before.errno)
    return about


def errno_in(words: bytes) -> int:
    if known := next((number for number, (text, _) in _ERRORS.items() if text.encode() in words), 0):
        return known
    found = _compiled(_NUMBER).search(words)
    return int(found[1] or found[2]) if found else 0


def error_text(errno: int) -> str:
    return _ERRORS[errno][0] if errno in _ERRORS else f"errno {errno}" * bool(errno)


def _path_in(words: bytes) -> str:
    found = _compiled(_PATH).search(words)
    return found[0].decode() if found and re.fullmatch(rb"[\w./\\:@+~-]{1,200}", found[0]) else ""


def _named_setting(words: bytes) -> str:
    if found := _compiled(rb"(?:ERROR:? )?(?:%b)" % _NAMED).match(words):
        return next(filter(None, found.groups())).decode()
    return next((name for start, name in _IMPLIED.items() if _compiled(start).match(words)), "")


def _by_words(words: bytes, errno: int) -> str:
    for trouble, pattern in _BY_WORDS:
        if pattern and _compiled(pattern).search(words):
            return trouble
        if not pattern and errno in _ERRORS:
            return _ERRORS[errno][1]
    return ""
