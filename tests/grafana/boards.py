"""The committed dashboards, taken apart as Grafana would."""

import json
import re
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple
from urllib.parse import urlencode

from tests.support import ROOT

FOLDER = ROOT / "grafana" / "dashboards"
BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
SELECTOR = re.compile(r"([a-zA-Z_][\w:]*)\{([^{}]*)\}")
LABEL_VALUES = re.compile(r"label_values\((.+), (\w+)\)")


class Query(NamedTuple):
    board: str
    title: str
    expr: str
    instant: bool
    labels: frozenset  # that its legend, text or columns name
    legend: str

    def __str__(self):
        return f"{self.board}: {self.title}"


def panels(board):
    everything = [each for outer in BOARDS[board]["panels"] for each in (outer, *outer.get("panels", ()))]
    return [each for each in everything if each["type"] != "row"]


def find(board, title):
    (found,) = (each for each in panels(board) if each["title"] == title)
    return found


def variables(board):
    return {variable["name"]: variable for variable in BOARDS[board]["templating"]["list"]}


def _queries(board):
    def named(text):
        return frozenset(re.findall(r"\{\{(\w+)\}\}", text))

    for panel in panels(board):
        options = [step["options"] for step in panel.get("transformations", ())]
        columns = {name for each in options for key in ("indexByName", "excludeByName") for name in each.get(key, ())}
        for target in panel["targets"]:
            labels = named(target["legendFormat"]) | columns - {"Time", "Value"}
            yield Query(board, panel["title"], target["expr"], target["instant"], labels, target["legendFormat"])
    for note in BOARDS[board]["annotations"]["list"]:
        text = note["textFormat"]
        yield Query(board, f"annotation {note['name']}", note["expr"], False, named(text), text)


QUERIES = [query for board in BOARDS for query in _queries(board)]


def interpolate(board, text, seconds, step, **chosen):
    """A variable that is not chosen stands at All."""
    values = {name: variable["allValue"] for name, variable in variables(board).items() if "allValue" in variable}
    values |= {"__range": f"{seconds}s", "__interval": f"{step}s", "__interval_ms": step * 1000, **chosen}
    values["__rate_interval"] = f"{max(step + 30, 120)}s"
    return re.sub(r"\$([a-z_]+)", lambda match: str(values[match[1]]), text)


class Period(NamedTuple):
    start: float
    end: float
    step: int = 60


def ask(prometheus, query, period, **chosen):
    """The series, each as its labels and its values."""
    start, end, step = period
    text = interpolate(query.board, query.expr, round(end - start), step, __to=1000 * end, **chosen)
    path, times = ("query", {"time": end}) if query.instant else ("query_range", period._asdict())
    # Some queries are too long for an address.
    status, body = prometheus.request(f"/api/v1/{path}", body=urlencode({"query": text, **times}).encode())
    assert status == 200, (str(query), body)
    found = json.loads(body)["data"]["result"]
    return [(each["metric"], [float(v) for _, v in each.get("values") or [each["value"]]]) for each in found]


def _text(value, mappings):
    looks = {key: look["text"] for each in mappings if each["type"] == "value" for key, look in each["options"].items()}
    return looks[f"{float(value):.0f}"] if looks else value


class View(NamedTuple):
    """What the panels of one dashboard show, for one time range and one choice of variables."""

    prometheus: object
    board: str
    period: Period
    chosen: dict

    def series(self, title):
        """The values by their legend."""
        return {
            re.sub(r"\{\{(\w+)\}\}", lambda name, labels=labels: labels.get(name[1], ""), query.legend): values
            for query, labels, values in self._answers(title)
        }

    def tile(self, title):
        defaults = find(self.board, title)["fieldConfig"]["defaults"]
        ((value,),) = self.series(title).values() or [[None]]
        return defaults["noValue"] if value is None else _text(value, defaults.get("mappings", ()))

    def timeline(self, title):
        """Each row's states in their order."""
        mappings = find(self.board, title)["fieldConfig"]["defaults"]["mappings"]
        rows = self.series(title).items()
        return {name: [_text(value, mappings) for value, _ in groupby(values)] for name, values in rows}

    def table(self, title, *columns):
        """The rows from the top, by the titles of their columns."""
        panel = find(self.board, title)
        rows = [labels | {"Value": value} for _, labels, (value,) in self._answers(title)]
        for step in panel["transformations"]:
            for order in step["options"].get("sort", ()):
                rows.sort(key=itemgetter(order["field"]), reverse=order["desc"])
        fields = {}
        for override in panel["fieldConfig"]["overrides"]:
            settings = {each["id"]: each["value"] for each in override["properties"]}
            fields[settings["displayName"]] = override["matcher"]["options"], settings.get("mappings", ())
        wanted = [fields[column] for column in columns]
        return [tuple(_text(row.get(field, ""), mappings) for field, mappings in wanted) for row in rows]

    def marks(self, name):
        return {text.strip() for text in self.series(f"annotation {name}")}

    def _answers(self, title):
        queries = [query for query in QUERIES if (query.board, query.title) == (self.board, title)]
        assert queries, title
        return [(query, *each) for query in queries for each in ask(self.prometheus, query, self.period, **self.chosen)]
