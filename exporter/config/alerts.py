"""The section `alerts`. The defaults give its keys and their types. No value that passes can break the rules."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Mapping
from typing import Any

from exporter.alerts import render
from exporter.config import values
from exporter.yamlfile import Node

_LONGEST_SPAN = "30d"
_IDENTIFYING_LABELS = (
    *("alertname", "alertstate", "pool", "installation", "host", "daemon"),
    *("reason", "instance", "job", "collector", "ephemeral"),
)
_URL = r"https?://[\w.:\[\]-]+(/[\w.~%/:@+,=-]*)?"


def read_alerts(node: Node, other_places: Mapping[str, str]) -> dict[str, Any]:
    """Only the keys that are given, as `render` takes them."""
    defaults = render.defaults()
    return _section(node, defaults, "", {**other_places, **right_places(defaults)}, render.ranges())


def right_places(defaults: Mapping[str, Any]) -> dict[str, str]:
    of_alerts = {key for value in defaults.values() if isinstance(value, dict) for key in value}
    return {
        **dict.fromkeys(of_alerts, "under the name of an alert that has it, in 'alerts'"),
        **dict.fromkeys(defaults, "directly under 'alerts'"),
    }


def _section(
    node: Node, defaults: Mapping[str, Any], prefix: str, places: Mapping[str, str], ranges: set[str]
) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for key, value in node.mapping(defaults, homes=places).items():
        default = defaults[key]
        if key == "labels":
            given[key] = _labels(value)
        elif isinstance(default, dict):
            given[key] = _section(value, default, f"{key}.", places, ranges)
        elif isinstance(default, bool):
            given[key] = value.boolean()
        elif isinstance(default, int):
            given[key] = value.integer(1, 999_999_999)
        elif not (default == "" and value.is_blank):
            text = value.text()
            convert = _TEXTS.get(key) or (_share if isinstance(default, float) else _span)
            try:
                given[key] = text if text == default else convert(text)
                if prefix + key in ranges and values.seconds(given[key]) < 60:
                    raise ValueError(f"{text!r} may hold only one scrape; write 1m or more")
            except ValueError as error:
                raise value.error(f"{key}: {error}") from None
    return given


def _labels(node: Node) -> dict[str, str]:
    labels = {}
    for name, value in node.mapping().items():
        if not re.fullmatch(r"(?!__)[a-zA-Z_]\w*", name, re.ASCII):
            raise value.error(f"{name!r} cannot name a label; use letters, digits and _, and start with a letter")
        if name == "severity":
            raise value.error("severity has a key of its own; set it under an alert's name, beside 'labels'")
        if name in _IDENTIFYING_LABELS:
            raise value.error(f"the label {name!r} tells one alert from another; choose another name")
        labels[name] = text = value.text()
        # Prometheus reads a label's value as a template.
        if not text.isprintable() or re.search(r"[{}]", text) or len(text) > 253:
            raise value.error(f"{name}: {text!r} cannot be a label; write one short line without {{ and }}")
    return labels


def _wait(text: str) -> str:
    """A time span that may be 0, as Prometheus spells it."""
    if re.fullmatch(r"0+ ?[smhd]?", text):
        return "0s"
    return _span(text)


def _span(text: str) -> str:
    if values.seconds(text) > values.seconds(_LONGEST_SPAN):
        raise ValueError(f"{text!r} is too long; write at most {_LONGEST_SPAN}")
    return f"{text}s" if text.isdigit() else text.replace(" ", "")


def _share(text: str) -> str:
    if not re.fullmatch(r"0|0?\.[0-9]{1,4}|1(\.0+)?", text):
        raise ValueError(f"{text!r} is not a share; write a number from 0 to 1 with up to four decimals, such as 0.25")
    return f"{float(text):g}"


def _majority(text: str) -> str:
    if _share(text) == "1":
        raise ValueError("more than all hosts can never fail; write a share under 1, such as 0.9")
    return _share(text)


def _severity(text: str) -> str:
    """A site may have words of its own, but a slip in `critical` would silently end the paging."""
    if not re.fullmatch(r"[\w-]{1,63}", text, re.ASCII):
        raise ValueError(f"{text!r} is not a severity; write one word, such as critical, warning or info")
    for meant in difflib.get_close_matches(text.lower(), ("critical", "warning"), n=1, cutoff=0.8):
        if text != meant:
            raise ValueError(f"{text!r} would not be routed as {meant}; did you mean '{meant}'?")
    return text


def _job(text: str) -> str:
    if not re.fullmatch(r"\w[\w ./:-]*", text, re.ASCII):
        raise ValueError(f"{text!r} cannot be used; give Prometheus's job_name, in letters, digits and _ . / : -")
    return text


def _url(text: str) -> str:
    if not re.fullmatch(_URL, text, re.ASCII):
        raise ValueError(
            f"{text!r} cannot be used; write http:// or https://, a host and a path, with no password, space, ? or #"
        )
    return text


_TEXTS: Mapping[str, Callable[[str], str]] = {
    "job": _job,
    "runbook_base_url": lambda text: _url(text).removesuffix("/") + "/",
    "status_url": _url,
    "majority": _majority,
    "severity": _severity,
    "for": _wait,
}
