"""Run each rule on its own sample lines."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import rulebook
from exporter.classify.matcher import Matchers
from exporter.classify.rulebook import Rule
from exporter.parse.header import Dialect


def sample_faults(rule: Rule, matchers: Matchers, dialect: Dialect) -> Iterator[str]:
    """What is wrong with the rule, by its samples and near misses. These may come with or without a header."""
    matcher = matchers.of(min(rule.daemons, default="startd"))
    for line in (*rule.samples, *rule.near_misses):
        header = dialect.header.match(line.encode())
        message = line.encode()[header.end() if header else 0 :].strip()
        if line in rule.near_misses:
            if rule.match(message):
                yield f"{rule.where}: rule {rule.id!r} matches its near miss {line!r}"
        elif not rule.match(message):
            yield f"{rule.where}: rule {rule.id!r} does not match its sample {line!r}"
        elif rule.event != rulebook.IGNORE:
            reading, reached = matcher.read(message), []
            while reading:
                reached.append(reading.rule.id)
                reading = reading.also
            if rule.id not in reached and not _silenced_by_site(rule, message, matchers):
                yield f"{rule.where}: rule {rule.id!r} never sees its sample {line!r}: an earlier rule takes it"


def _silenced_by_site(rule: Rule, message: bytes, matchers: Matchers) -> bool:
    built_in = rulebook.built_in_rules()
    return rule in built_in and any(other.match(message) for other in matchers.rules[: -len(built_in)])
