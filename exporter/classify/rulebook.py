"""Read and check rules: the built-in ones in `rules/`, and a site's own, which have the same format."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from exporter.classify import prepared, quotations
from exporter.classify.rule import Action, Rule, SiteRule
from exporter.classify.sitepatterns import check_literals
from exporter.events.counted import Counted
from exporter.events.fact import Fact
from exporter.events.families import Claim, SiteCount
from exporter.events.kinds import FAILURES, KINDS
from exporter.parse.lognames import DAEMONS
from exporter.yamlfile import Node

_FOLDER = Path(__file__).with_name("rules")
_ACTIONS = {action.value: action for action in Action}
_BUILT_IN_EVENTS = (*KINDS, *_ACTIONS)
_SITE_EVENTS = (Action.IGNORE.value, Claim.kind, *(each.kind for each in FAILURES))
_FLAGS = ("also", "hold", "loose", "incoming", "twice", "headerless", "unterminated")
_BUILT_IN_FLAGS = ("forked", "early", "own_words", "looks_back", "once_a_cluster")
_KEYS = ("id", "meaning", "daemons", "starts", "contains", "pattern", "event", "counter", "labels", "group", "step")
_SITE_KEYS = (*_KEYS, *_FLAGS, "samples", "near_misses")
_MIN_LITERAL = 4
_READERS: dict[str, Callable[[Node], Any]] = {"bool": Node.boolean, "int": Node.integer, "str": Node.text}
R = TypeVar("R", bound=Rule)


@cache
def built_in_rules() -> tuple[Rule, ...]:
    return prepared.read(sorted(_FOLDER.glob("*.yaml")), Rule, _read_built_in)


@cache
def story_rules() -> tuple[Rule, ...]:
    """Only the command `jobs` adds these, so their lines cost the other commands nothing."""
    return prepared.read(sorted(_FOLDER.glob("stories/*.yaml")), Rule, _read_built_in)


def prepared_json() -> str:
    """This is what `prepared.FILE` should hold."""
    rules = dict.fromkeys(sorted(_FOLDER.rglob("*.yaml")), _read_built_in)
    return prepared.as_json({**rules, quotations.FILE: quotations.read_quotation})


def _read_built_in(node: Node) -> Rule:
    return _read_rule(node, Rule, (*_SITE_KEYS, *_BUILT_IN_FLAGS, "fields", "strerror"), _BUILT_IN_EVENTS)


def site_rules(listed: Node) -> tuple[Rule, ...]:
    """A site may use the id of a built-in rule, or a new release could refuse a configuration that worked."""
    rules: dict[str, Rule] = {}
    for node in listed.items():
        rule = _read_rule(node, SiteRule, _SITE_KEYS, _SITE_EVENTS)
        if rule.id in rules:
            raise node.error(f"there is already a rule with the id {rule.id!r}; choose another")
        _check_site_rule(rule, node.mapping())
        rules[rule.id] = rule
    with _reported_at(listed):
        check_literals([text for rule in rules.values() for text in rule.literals])
    return tuple(rules.values())


@contextmanager
def _reported_at(node: Node) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise node.error(str(error)) from None


def _read_rule(node: Node, make: type[R], keys: tuple[str, ...], events: tuple[str, ...]) -> R:
    given = node.mapping(keys, required=("id",))

    def texts(key: str) -> tuple[str, ...]:
        return given[key].texts() if key in given else ()

    if ("event" in given) == ("counter" in given):
        raise node.error("a rule needs either 'counter: NAME' or 'event' (such as 'event: ignore')")
    starts, contains, strerror = (tuple(map(str.encode, texts(key))) for key in ("starts", "contains", "strerror"))
    if not (starts or contains or strerror):
        raise node.error("a rule needs 'starts' or 'contains': the fixed text that finds its lines")
    flags = {flag: given[flag].boolean() for flag in (*_FLAGS, *_BUILT_IN_FLAGS) if flag in given}
    daemons = given["daemons"].items() if "daemons" in given else []
    return make(
        id=given["id"].text(),
        meaning=" ".join(" ".join(texts("meaning")).split()),
        event=_read_site_count(given) if "counter" in given else _read_event(given, events),
        where=node.where,
        daemons=frozenset(item.choice(DAEMONS) for item in daemons),
        starts=starts,
        contains=contains + strerror,
        strerror=strerror,
        pattern=given["pattern"].text().encode() if "pattern" in given else b"",
        group=given["group"].text() if "group" in given else "",
        step=given["step"].integer(0, 9) if "step" in given else 1,
        samples=texts("samples"),
        near_misses=texts("near_misses"),
        **(flags | {"also": True} if "counter" in given else flags),
    )


def _read_site_count(given: dict[str, Node]) -> SiteCount:
    if "labels" in given:
        raise given["labels"].error("a site's counter has no labels of its own; use one counter for each case")
    name = given["counter"].text().removeprefix("htcondor_log_").removesuffix("_total")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise given["counter"].error("counter must be a name of lower-case letters, digits and _")
    return SiteCount(name)


def _read_event(given: dict[str, Node], events: tuple[str, ...]) -> Fact | Action:
    """`labels` gives the fact's fields that are labels of its counter, and `fields` any others."""
    name = given["event"].choice(events)
    kind = KINDS.get(name, Fact)
    values: dict[str, Any] = {}
    if "labels" in given:
        labels = kind.family.labels if issubclass(kind, Counted) else {}
        values |= {label: node.choice(labels[label]) for label, node in given["labels"].mapping(labels).items()}
    if "fields" in given:
        types = {each.name: str(each.type) for each in dataclasses.fields(kind)}
        values |= {key: _READERS[types[key]](node) for key, node in given["fields"].mapping(types).items()}
    return _ACTIONS.get(name) or kind(**values)


def _check_site_rule(rule: SiteRule, given: dict[str, Node]) -> None:
    """The built-in rules get these checks from the tests instead, to keep start-up quick."""
    if rule.pattern:
        with _reported_at(given["pattern"]):
            _ = rule.guarded
    for key, literals in (("starts", rule.starts), ("contains", rule.contains)):
        if any(len(text) < _MIN_LITERAL or re.search(rb"[\0\r\n]", text) for text in literals):
            raise given[key].error(f"{key} needs at least {_MIN_LITERAL} characters, on one line")
        if literals:
            with _reported_at(given[key]):
                check_literals(literals)
    if isinstance(fact := rule.event, Counted) and not isinstance(fact, SiteCount):
        for name, value in zip(fact.family.labels, fact.counter.labels, strict=True):
            if name in rule.group_names:
                raise given["pattern"].error(f"log text cannot become the label {name!r}; give it under 'labels'")
            if not value:
                raise given["event"].error(f"{fact.kind} needs 'labels' with a value for {name!r}")
