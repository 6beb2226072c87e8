"""The committed dashboards, taken apart as Grafana would."""

import json
import re
from typing import NamedTuple

from tests.support import ROOT

FOLDER = ROOT / "grafana" / "dashboards"
BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
SELECTOR = re.compile(r"([a-zA-Z_]\w*)\{([^{}]*)\}")
LABEL_VALUES = re.compile(r"label_values\((.+), (\w+)\)")


class Query(NamedTuple):
    board: str
    title: str
    expr: str
    instant: bool
    labels: frozenset  # that its legend, text or columns name

    def __str__(self):
        return f"{self.board}: {self.title}"


def panels(board):
    everything = [each for panel in BOARDS[board]["panels"] for each in (panel, *panel.get("panels", ()))]
    return [panel for panel in everything if panel["type"] != "row"]


def variables(board):
    return {variable["name"]: variable for variable in BOARDS[board]["templating"]["list"]}


def _queries(board):
    def named(text):
        return frozenset(re.findall(r"\{\{(\w+)\}\}", text))

    for panel in panels(board):
        columns = {name for step in panel.get("transformations", ()) for name in step["options"]["indexByName"]}
        for target in panel["targets"]:
            labels = named(target["legendFormat"]) | columns - {"Value"}
            yield Query(board, panel["title"], target["expr"], target["instant"], labels)
    for note in BOARDS[board]["annotations"]["list"]:
        yield Query(board, f"annotation {note['name']}", note["expr"], False, named(note["textFormat"]))


QUERIES = [query for board in BOARDS for query in _queries(board)]


def interpolate(board, text, seconds, step, **chosen):
    """A variable that is not chosen stands at All."""
    values = {name: variable["allValue"] for name, variable in variables(board).items() if "allValue" in variable}
    values |= {"__range": f"{seconds}s", "__interval": f"{step}s", "__interval_ms": step * 1000, **chosen}
    values["__rate_interval"] = f"{max(step + 30, 120)}s"
    return re.sub(r"\$(\w+)", lambda match: str(values[match[1]]), text)
