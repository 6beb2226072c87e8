"""Read and check rules: the built-in ones in `rules/`, and a site's own, which have the same format."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from exporter import yamlfile
from exporter.classify import events
from exporter.parse.lognames import DAEMONS, SHORT_LIVED, UNKNOWN
from exporter.yamlfile import Node

# What a rule can do besides raising one of `events.LABELS`.
IGNORE = "ignore"  # silence the line
RETRACT = "retract"  # the held line of its group was no failure after all
STALE_SESSION = "stale_session"  # the peer answered, but has restarted
ERROR_STACK = "error_stack"  # only the `stack` group tells what happened
INNER_ERROR = "inner_error"  # more of the stack on the line before
ACTIONS = (*events.LABELS, IGNORE, RETRACT, STALE_SESSION, ERROR_STACK, INNER_ERROR)
_SITE_ACTIONS = (IGNORE, *events.LABEL_VALUES, events.CLAIM, events.STALE_AD)

_FLAGS = ("also", "hold", "loose", "incoming", "twice", "headerless", "unterminated")
_KEYS = ("id", "meaning", "daemons", "starts", "contains", "pattern", "event", "counter", "labels", "group", "step")
_KEYS_ALL = (*_KEYS, *_FLAGS, "samples", "near_misses")
_MIN_LITERAL = 4
_REACH = 4096  # bytes of a message that a pattern sees, since some take quadratic time on hostile text


@dataclass(frozen=True)
class Rule:
    """docs/configuration.md describes each field."""

    id: str
    meaning: str
    event: str
    where: str
    daemons: frozenset[str] = frozenset()  # empty for all
    starts: tuple[bytes, ...] = ()
    contains: tuple[bytes, ...] = ()
    pattern: bytes = b""
    labels: dict[str, str] = field(default_factory=dict, hash=False)
    group: str = ""
    step: int = 1
    also: bool = False
    hold: bool = False
    loose: bool = False
    incoming: bool = False
    twice: bool = False
    headerless: bool = False
    unterminated: bool = False
    samples: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()

    @cached_property
    def regex(self) -> re.Pattern[bytes]:
        return re.compile(self.pattern)

    def applies_to(self, daemon: str) -> bool:
        if self.event in events.LIFE_CYCLE and (daemon in SHORT_LIVED or daemon == UNKNOWN):
            return False
        return not self.daemons or daemon in self.daemons or daemon == UNKNOWN

    def match(self, message: bytes) -> re.Match[bytes] | None:
        if message.startswith(self.starts):
            return self.regex.match(message, 0, _REACH)
        for literal in self.contains:
            if message.find(literal) >= 0:
                return self.regex.search(message)
        return None


@cache
def built_in_rules() -> tuple[Rule, ...]:
    files = sorted(Path(__file__).with_name("rules").glob("*.yaml"))
    nodes = (node for file in files for node in yamlfile.load(file.read_bytes(), file.name, trusted=True).items())
    return tuple(_read_rule(node, ACTIONS) for node in nodes)


def site_rules(listed: Node) -> tuple[Rule, ...]:
    rules: dict[str, Rule] = {}
    for node in listed.items():
        rule = _read_rule(node, _SITE_ACTIONS)
        if rule.id in rules or any(rule.id == other.id for other in built_in_rules()):
            raise node.error(f"there is already a rule with the id {rule.id!r}; choose another")
        _check_site_rule(rule, node.mapping())
        rules[rule.id] = rule
    return tuple(rules.values())


def _read_rule(node: Node, actions: tuple[str, ...]) -> Rule:
    given = node.mapping(_KEYS_ALL, required=("id",))

    def texts(key: str) -> tuple[str, ...]:
        return given[key].texts() if key in given else ()

    if ("event" in given) == ("counter" in given):
        raise node.error("a rule needs either 'counter: NAME' or 'event' (such as 'event: ignore')")
    if not texts("starts") and not texts("contains"):
        raise node.error("a rule needs 'starts' or 'contains': the fixed text that finds its lines")
    flags = {flag: given[flag].boolean() for flag in _FLAGS if flag in given}
    if "counter" in given:
        name = given["counter"].text().removeprefix("htcondor_log_").removesuffix("_total")
        event, labels, flags = events.SITE_COUNT, {"counter": name}, {**flags, "also": True}
        if "labels" in given:
            raise given["labels"].error("a site's counter has no labels of its own; use one counter for each case")
    else:
        event = given["event"].choice(actions)
        labels = _read_labels(given["labels"], event) if "labels" in given else {}
    return Rule(
        id=given["id"].text(),
        meaning=" ".join(" ".join(texts("meaning")).split()),
        event=event,
        where=node.where,
        daemons=frozenset(item.choice(DAEMONS) for item in given["daemons"].items())
        if "daemons" in given
        else frozenset(),
        starts=tuple(text.encode() for text in texts("starts")),
        contains=tuple(text.encode() for text in texts("contains")),
        pattern=given["pattern"].text().encode() if "pattern" in given else b"",
        labels=labels,
        group=given["group"].text() if "group" in given else "",
        step=given["step"].integer(0, 9) if "step" in given else 1,
        samples=texts("samples"),
        near_misses=texts("near_misses"),
        **flags,
    )


def _read_labels(node: Node, event: str) -> dict[str, str]:
    values = events.LABEL_VALUES.get(event, {})
    given = node.mapping(events.LABELS.get(event, ()))
    return {name: value.choice(values[name]) if name in values else value.text() for name, value in given.items()}


def _check_site_rule(rule: Rule, given: dict[str, Node]) -> None:
    """The checks that the built-in rules get from the tests instead, to keep start-up quick."""
    try:
        groups = rule.regex.groupindex
    except (re.error, RecursionError, OverflowError) as error:
        raise given["pattern"].error(f"pattern is not a valid regular expression: {error}") from None
    for key, literals in (("starts", rule.starts), ("contains", rule.contains)):
        if any(len(text) < _MIN_LITERAL or re.search(rb"[\0\r\n]", text) for text in literals):
            raise given[key].error(f"{key} needs at least {_MIN_LITERAL} characters, on one line")
    if rule.event == events.SITE_COUNT and not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", rule.labels["counter"]):
        raise given["counter"].error("counter must be a name of lower-case letters, digits and _")
    for name in events.LABELS.get(rule.event, ()):
        if name in groups:
            raise given["pattern"].error(f"log text cannot become the label {name!r}; give it under 'labels'")
        if name not in rule.labels:
            raise given["event"].error(f"{rule.event} needs 'labels' with a value for {name!r}")
