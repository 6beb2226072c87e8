"""What went wrong with a job's run, from the error text that the starter and the shadow pass between them."""

from __future__ import annotations

import re

# The first that fits decides. HTCondor names the side that failed: STARTER is the worker, SHADOW the access point.
_PROBLEMS = {
    "memory": rb"memory limit|over memory|OOM event",
    "disk_limit": rb"exceeded (?:request_disk|allocated disk|its disk)|disk usage exceeded",
    "hook": rb"PREPARE_JOB|HookPrepareJob",
    "wrapper": rb"USER_JOB_WRAPPER|job wrapper",
    "worker_write": rb"STARTER at \S+ (?:- \|Error: writing|failed to write)|execution point.*writing to",
    "submit_write": rb"SHADOW at \S+ (?:- \|Error: writing|failed to write)|Failed to (?:initialize|open) user log",
    "plugin": rb"FILETRANSFER:\d|_plugin|using protocol",
    "missing_input": rb"SHADOW at \S+ failed to send file.*(?:reading from|errno)|input files failure.*reading",
    "missing_output": rb"STARTER at \S+ failed to send file.*(?:reading from|errno)|output files failure.*reading",
    "image": rb"(?:[Pp]ull|find|open) (?:access denied|image)|manifest unknown",
    "container": rb"[Ss]ingularity|[Aa]pptainer|[Dd]ocker",
    "executable": rb"Failed to execute|specified executable|Create_Process\(",
    "job_files": rb"as standard (?:in|out|err)|Cannot access initial working|Failed to open .* standard",
    "policy": rb"PERIODIC_HOLD|PeriodicHold|OnExitHold|\(code (?:3|26|46|47),",
}
_ANY = [(name, re.compile(pattern)) for name, pattern in _PROBLEMS.items()]


def job_problem(text: bytes) -> str:
    """The problem's name, or '' if the text tells of none that is known."""
    return next((name for name, pattern in _ANY if pattern.search(text)), "")
