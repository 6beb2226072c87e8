"""This module reads and writes the verdict file. Each of its lines is a verdict, and the keys that have it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping

from audit.questions import Kind, Question

OPEN = "?"
VERDICTS = {
    Kind.MATCH: {
        "right": "The message means what the rule says.",
        "unlogged": "The text never starts a line in a log that the rule reads, or not with such values.",
    },
    Kind.ABSENT: {
        "older": "Only versions before 23 write it.",
        "dropped": "Version 23 writes it, and 25.14 no longer does.",
        "variant": "It covers a wording that no audited version has, and whose versions are not known.",
        "windows": "Only Windows builds write it.",
        "composed": "HTCondor puts it together from several strings, or takes it from the operating system.",
    },
    Kind.GAP: {
        "echo": "Another line of the same failure counts.",
        "verbose": "It is logged only at a debug level, and counts must not depend on the level.",
        "inner": "It is no line of its own, but part of an error stack, a reply, a fatal error or a help text.",
        "harmless": "It is routine, or HTCondor goes on in another way.",
        "foreign": "It tells of traffic that is not HTCondor's, or of a client that left without a command.",
        "uncounted": "It is a failure, but none that the counter of its family stands for.",
    },
}
_KNOWN = [verdict for verdicts in VERDICTS.values() for verdict in verdicts]
_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|#.*|\S+')
_WIDTH = 120
_HEAD = """\
# These are the model-labelled verdicts of `make audit`, which docs/testing.md describes.
# A key is a rule's literal, or the digest of one of HTCondor's texts. `make audit ARGS=--list` shows the texts.
"""


class BadVerdict(Exception):
    pass


def parse(text: str) -> dict[str, str]:
    """The result has the verdict of each key. A key that is still open has none."""
    verdicts: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        words = [word for word in _TOKEN.findall(line) if not word.startswith("#")]
        if not words or words[0] == OPEN:
            continue
        if words[0] not in _KNOWN:
            raise BadVerdict(f"line {number}: {words[0]!r} is no verdict; use one of {', '.join(_KNOWN)}")
        verdicts |= dict.fromkeys(words[1:], words[0])
    return verdicts


def is_settled(question: Question, verdicts: Mapping[str, str]) -> bool:
    return verdicts.get(question.key) in VERDICTS[question.kind]


def entry(verdict: str, question: Question) -> str:
    return f"{verdict} {question.key}  # {question.kind}: {question.about}".rstrip()


def render(verdicts: Mapping[str, str], unsettled: Iterable[Question]) -> str:
    """The settled keys are packed without their texts. The open ones follow, one a line."""
    lines = [_HEAD.rstrip()]
    for kind, meanings in VERDICTS.items():
        for verdict, meaning in meanings.items():
            keys = sorted(key for key, given in verdicts.items() if given == verdict)
            rows = keys if kind is Kind.ABSENT else textwrap.wrap(" ".join(keys), _WIDTH - len(verdict) - 1)
            lines += ["", f"# {kind}, {verdict}: {meaning}", *(f"{verdict} {row}" for row in rows)]
    if entries := [entry(OPEN, question) for question in unsettled]:
        lines += ["", f"# Replace each {OPEN} with a verdict, or change the rules.", *entries]
    return "\n".join(lines) + "\n"
