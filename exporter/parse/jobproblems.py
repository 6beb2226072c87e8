"""What went wrong with a job's run, from the error text that the starter and the shadow pass between them."""

from __future__ import annotations

import re

_NO_IMAGE = rb"(?:[Pp]ull|find|open) (?:access denied|image)|manifest unknown|invalid reference|to handle \S+ uri"
# The runtime works, and cannot run the job's program.
_NO_PROGRAM = (
    rb"executable file not found|exec format error|(?:FATAL: +|exec: \S+ )(?:stat \S+ no such file|permission denied)"
)
_RUNTIME = rb"[Ss]ingularity|[Aa]pptainer|[Dd]ocker"
# HTCondor's own words come before the file names and texts that a job's owner chose, so the leftmost match decides.
# It names the side that failed: STARTER is the worker, and SHADOW the access point.
_PROBLEMS = {
    "memory": rb"code[ =](?:21|34)(?:,| subcode=)102\b|memory limit|over memory|OOM event|memory usage exceeded",
    "worker_memory": rb"(?:Worker node|because system) is out of memory",
    "disk_limit": rb"code[ =](?:21|34)(?:,| subcode=)104\b|exceeded (?:request_disk|allocated disk|its disk)"
    rb"|disk usage exceeded",
    "policy": rb"\(code (?:3|5|26|27|32|33|46|47),|PERIODIC_HOLD|PeriodicHold|OnExitHold|MAX_TRANSFER_\w+_MB"
    rb"|code[ =]21\b(?!.*(?:memory|disk))",
    "credential": rb"\(code 4,|[Pp]roxy (?:has |is )?(?:about to )?expire"
    rb"|(?:read|find|get|store) (?:\w+ )?(?:proxy|creds?|credentials?)\b"
    rb"|[Cc]redentials? (?:\w+ )?(?:not (?:found|available)|missing|expired)",
    "hook": rb"PREPARE_JOB|HookPrepareJob",
    "wrapper": rb"USER_JOB_WRAPPER|job wrapper",
    "worker_write": rb"STARTER at \S+ (?:- \|Error: writing|failed to write)|execution point.*: writing to",
    "submit_write": rb"SHADOW at \S+ (?:- \|Error: writing|failed to write)|Failed to (?:initialize|open) user log"
    rb"|output files failure at access point.*writing to",
    "plugin": rb"FILETRANSFER:\d|_plugin|using protocol",
    "missing_input": rb"SHADOW at \S+ failed to send file\S* to \S+: .*(?:reading from|errno)"
    rb"|input files failure.*reading",
    "missing_output": rb"STARTER at \S+ failed to send file\S* to \S+: .*(?:reading from|errno)"
    rb"|output files failure.*reading",
    "image": rb"\(code 35,|(?:%b)(?=.*(?:%b))|%b" % (_RUNTIME, _NO_IMAGE, _NO_IMAGE),
    "container": rb"(?:(?:Failed to execute '|Create_Process\()/usr\S*/)?(?:%b)(?!.*(?:%b))" % (_RUNTIME, _NO_PROGRAM),
    "executable": rb"Failed to execute|specified executable|Create_Process\("
    rb"|(?:Spooled e|E)xecutable (?:is not|unknown)|%b" % _NO_PROGRAM,
    "job_files": rb"as standard (?:in|out|err)|Cannot access initial working|Failed to open .* standard",
}
# `re` compiles this when it is first needed.
_ANY = b"|".join(b"(?P<%b>%b)" % (name.encode(), pattern) for name, pattern in _PROBLEMS.items())
_MACHINE = re.compile(rb"(?:@|starter on )[\w.@-]+")  # A worker can be called `docker-01`.
_STAGE = re.compile(rb"[Tt]ransfer (input|output) files")


def job_problem(text: bytes) -> str:
    """The problem's name, or '' if the text tells of none that is known."""
    if found := re.search(_ANY, _MACHINE.sub(b"", text)):
        return found.lastgroup or ""
    return transfer_stage(text)


def transfer_stage(text: bytes) -> str:
    return found[1].decode() if (found := _STAGE.search(text)) else ""
