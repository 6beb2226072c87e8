"""Cut a job's arguments and environment out of a line. No form tells which of them are secrets, so all go."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

# A line has nothing to cut unless it has one of these, in lower case.
HINTS = (
    *("argument", "args", "environment", "env=", "env =", "env: ", " exec", "create_process(", "to run: ", "to run '"),
    *("nning: ", "singularity", "cmd: ", " in ad:", "v1 syntax", "starting here", "attribute value"),
)

# Each ends where the job's words begin.
_OPENINGS = (
    rb"(?P<failed> with arguments )",
    rb"(?P<call>Create_Process\((?![^,]{0,512}?\): )[^\s,]{1,512}+[, ](?! ?\.\.\.\)))",
    rb"About to exec (?:\w+ script: |remote worker:)?\S++ ",
    rb" to exec (?<!Failed to exec )\S++ ",  # This one has a wrapper.
    rb"(?:Attempting to run|Failed to run|Runn+ing:| execing):? (?:\S{1,256}+ ){1,6}?(?:create|run|exec) ",
    rb"executing with singularity: |singularity test (?:job: |of |for job )",
    rb"(?:Args|Arguments|Env|Environment|\barguments|\benvironment) ?=(?![=?!]) ?",
    rb"New env: |\$PATH in ad: ?|Job (?:Pre|Post)Cmd: ",
    # These come before the part that could not be parsed.
    rb"(?:job (?:arguments|environment)(?: from [jJ]ob ?[aA]d)?|environment from JobAd|into singularity job): ",
    rb"Aborting OSProc::StartJob: (?=.{0,80}nvironment)|after environment variable |with V1 syntax: |starting here: ",
    rb"SetAttribute received invalid attribute value ",
)
_CLOSING = rb"""(?:" at line \d+ in file \S+| \(by user [^\s()]+\)| for job -?\d+\.-?\d+(?:, ignoring)?)?\s*$"""
# The daemon's own words go on from the last of these.
_ERROR = rb": (?:invalid interpreter \(\S+\) [a-z ]{1,60})?\(errno=\d+: '|: [A-Z][a-z/]+(?: [a-z]+){1,7}(?=\"?%b)"
_END_OF_CALL = rb", \.\.\.\) failed"
_LONGEST_END = 512


@cache
def _search(pattern: bytes) -> Callable[..., re.Match[bytes] | None]:
    """Most commands never need these, so they are compiled late."""
    return re.compile(pattern).search


_ANY_OPENING = b"|".join(_OPENINGS)
_ENDS = {"failed": rb"(?s)^.*(%b)" % (_ERROR % _CLOSING), "call": rb"(?s)^.*(%b)" % _END_OF_CALL}


def cut_job_words(line: bytes) -> bytes:
    """Put `...` in their place, and keep the program's name and the error. To cut a line again changes nothing."""
    opening = _search(_ANY_OPENING)(line)
    if not opening:
        return line
    rest = line[opening.end() :][-_LONGEST_END:]
    if opening.lastgroup and (end := _search(_ENDS[opening.lastgroup])(rest)):
        kept = end.start(1)
    else:
        closing = _search(_CLOSING)(rest)
        assert closing  # All of it is optional.
        kept = closing.start()
    if len(line) - opening.end() == len(rest) and not kept:  # The job has none.
        return line
    return line[: opening.end()] + b"..." + rest[kept:]
