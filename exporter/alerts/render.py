"""Fill the template of the rules. The Helm chart does the same in its own language, and a test holds the two equal."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from exporter.durations import whole_seconds
from exporter.yamlsyntax import plain_values

_HERE = Path(__file__).parent


def defaults() -> dict[str, Any]:
    return dict(plain_values((_HERE / "defaults.yaml").read_bytes()))


def ranges() -> set[str]:
    """The settings that say how far a rule looks back, as `key` or `Alert.key`."""
    return set(re.findall(r"(?:\[|offset )\$\{([\w.]+)\}", _template()))


def _template() -> str:
    text = (_HERE / "template.yaml").read_text(encoding="utf-8")
    for name, piece in sorted(plain_values((_HERE / "pieces.yaml").read_bytes()).items()):
        text = text.replace(f"${{{name}}}", piece)
    return text


def _without_empty_groups(paragraphs: list[str]) -> list[str]:
    """A group's head is a paragraph that ends in `rules:`."""
    following = [*paragraphs[1:], "rules:"]
    pairs = zip(paragraphs, following, strict=True)
    return [this for this, after in pairs if not (this.endswith("rules:") and after.endswith("rules:"))]


def render(given: Mapping[str, Any]) -> str:
    """`given` has the shape of defaults.yaml, and only the keys that the site has set."""
    settings = defaults()
    for key, value in given.items():
        settings[key] = settings[key] | value if isinstance(value, dict) else value

    def filled(blank: re.Match[str]) -> str:
        alert, key, in_seconds = blank.groups()
        own = settings[alert] if alert else settings
        if key == "labels":
            return json.dumps({"severity": own["severity"]} | settings["labels"] | own["labels"], ensure_ascii=False)
        return str(whole_seconds(own[key]) if in_seconds else own[key])

    def is_wanted(paragraph: str) -> bool:
        alert = re.search(r"- alert: (\w+)", paragraph)
        return not alert or settings[alert[1]]["enabled"]

    paragraphs = list(filter(is_wanted, _template().rstrip().split("\n\n")))
    text = "\n\n".join(_without_empty_groups(paragraphs)) + "\n"
    return re.sub(r"\$\{(?:(\w+)\.)?(\w+)(:seconds)?\}", filled, text)
