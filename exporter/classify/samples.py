"""Run each rule on its own sample lines."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify.matcher import Matchers
from exporter.classify.quotations import built_in_quotations
from exporter.classify.rule import Action, Rule
from exporter.parse.header import Dialect


def sample_faults(rule: Rule, matchers: Matchers, dialect: Dialect) -> Iterator[str]:
    """What is wrong with the rule, by its samples and near misses. These may come with or without a header."""
    try:
        yield from _faults(rule, matchers, dialect)
    except TimeoutError as error:
        yield f"{rule.where}: rule {rule.id!r} cannot be tested: {error}"


def _faults(rule: Rule, matchers: Matchers, dialect: Dialect) -> Iterator[str]:
    matcher = matchers.of(min(rule.daemons, default="startd"))
    for line in (*rule.samples, *rule.near_misses):
        header = dialect.header.match(line.encode())
        text = line.encode()[header.end() if header else 0 :].strip()
        if line in rule.near_misses:
            if rule.match(built_in_quotations().own_words(text) if rule.own_words else text) is not None:
                yield f"{rule.where}: rule {rule.id!r} matches its near miss {line!r}"
        elif rule.match(text) is None:
            yield f"{rule.where}: rule {rule.id!r} does not match its sample {line!r}"
        elif rule.kind is not Action.IGNORE:
            message, reached = matcher.read(text), []
            while message:
                reached.append(message.rule.id)
                message = message.also
            if rule.id not in reached and not _silenced_by_site(rule, text, matchers):
                yield f"{rule.where}: rule {rule.id!r} never sees its sample {line!r}: an earlier rule takes it"


def _silenced_by_site(rule: Rule, text: bytes, matchers: Matchers) -> bool:
    return rule not in matchers.site_rules and any(other.match(text) is not None for other in matchers.site_rules)
