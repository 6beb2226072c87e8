"""This module holds the rules against HTCondor's texts, and lists all that needs a verdict."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from audit.formats import fillings, fitting
from exporter.classify.matcher import Matcher, make_sieve
from exporter.classify.rule import Action, Rule
from exporter.parse.header import Dialect
from exporter.parse.lognames import DAEMONS

_CATCH_ALL = "other_error"
_STAMP = b"06/02/25 14:00:00 "
_FAMILY = re.compile(
    r"^(?:condor_(?:read|write)\(|Buf::|IO: |Sock::|(?:ERROR: )?(?:SECMAN|DC_AUTHENTICATE|AUTHENTICATE:|SharedPort))"
    r"|^DaemonCommandProtocol|CCB|PERMISSION|DENIED|(?i:(?<!re)claim|activate|collector|negotiat|prefetch)"
    r"|^Got .*ignoring|Requirements check|^Can't .* (?:to|from) (?:shadow|schedd)|^Couldn't fetch"
)
_FAILURE = re.compile(
    r"(?i)fail|error|can(?:no|')t|could(?: no|n')t|unable|refus|denied|reject|timed out|timeout (?:re|wh)|expired"
    r"|ignoring|incomplete|giving up|abort|not support|too old"
)
_LONGEST_MESSAGE = 250  # A longer text is the help of a setting, or a table.


class Kind(StrEnum):
    MATCH = "match"  # A rule matches this text.
    ABSENT = "absent"  # No binary has this literal of a rule.
    GAP = "gap"  # This text looks like a failure of a counted family, and no rule matches it.


class Question(NamedTuple):
    kind: Kind
    key: str  # The verdict is filed under this.
    about: str


class _Reader:
    """A reader knows which rules a message falls under in the logs of given daemons."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        specific = [rule for rule in rules if _event(rule) not in (_CATCH_ALL, Action.IGNORE)]
        sieve = make_sieve(specific, "re")
        self._matchers = {
            name: Matcher(tuple(rule for rule in specific if rule.applies_to(name)), "re", sieve) for name in DAEMONS
        }
        self._any_literal = re.compile(b"|".join(re.escape(text) for r in specific for text in r.literals))
        self._header = Dialect().header

    def rules(self, text: str, daemons: Iterable[str]) -> Iterator[Rule]:
        line = _STAMP + text.encode()
        if self._any_literal.search(line) and (header := self._header.match(line)):
            for daemon in daemons:
                message = self._matchers[daemon].read(line[header.end() :])
                while message:
                    yield message.rule
                    message = message.also


def ask(rules: Sequence[Rule], texts: Mapping[str, set[str]]) -> list[Question]:
    """`rules` are in the order in which they are tried, and `texts` has the daemons that can log each format."""
    reader, samples = _Reader(rules), [sample for rule in rules for sample in rule.samples]
    questions: set[Question] = set()
    written = list(texts)
    for form, daemons in texts.items():
        # A sample has the values that its rule looks for, which a general filling can lack.
        fitted = fitting(form, samples)
        written += fitted
        matched = {rule.id: rule for text in (*fillings(form), *fitted) for rule in reader.rules(text, daemons)}
        for rule in matched.values():
            meaning = f"{rule.id} ({_event(rule)})"
            questions.add(Question(Kind.MATCH, _digest(f"{meaning} {form}"), f"{meaning}: {form}"))
        if not matched and len(form) <= _LONGEST_MESSAGE and _FAMILY.search(form) and _FAILURE.search(form):
            questions.add(Question(Kind.GAP, _digest(form), form))
    questions.update(_absent_literals(rules, "\n".join(written)))
    return sorted(questions, key=lambda question: (question.kind, question.about))


def _absent_literals(rules: Sequence[Rule], written: str) -> Iterator[Question]:
    users = {text.decode(): rule.id for rule in rules for text in rule.literals}
    for literal, rule_id in users.items():
        if literal not in written:
            yield Question(Kind.ABSENT, json.dumps(literal), rule_id)


def _event(rule: Rule) -> str:
    return rule.event.value if isinstance(rule.event, Action) else rule.event.kind


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
