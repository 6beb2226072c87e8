"""docs/metrics.md lists what is served, no more and no less."""

import re

from exporter.metrics import catalog
from exporter.serve.problems import REASONS
from tests.support import ROOT

PAGE = (ROOT / "docs/metrics.md").read_text()
ENTRIES = re.findall(r"`(htcondor_log_\w+)`(?:\s\((.*?)\))?", PAGE, re.DOTALL)
WITH_DAEMON = PAGE[: PAGE.index("## Gauges of a whole host")]
ALL = (*catalog.OF_HOSTS, *catalog.OF_EXPORTER)


def documented_labels(text):
    """`name`: value, value; `name`"""
    return {name: set(re.findall(r"\w+", values)) for name, values in re.findall(r"`(\w+)`([^`]*)", text)}


def test_names_types_and_labels_are_those_of_the_catalog():
    documented = [
        (
            name,
            "counter" if name.endswith("_total") else "gauge",
            ("daemon",) * (f"`{name}`" in WITH_DAEMON) + tuple(documented_labels(labels)),
        )
        for name, labels in ENTRIES
    ]
    assert sorted(documented) == sorted((metric.name, metric.type, metric.labels) for metric in ALL)


def test_all_of_the_catalog_is_served_and_nothing_else(full_page):
    served = set(re.findall(r"(?m)^# TYPE ((?!process_)\w+) (\w+)", full_page.text))
    of_other_setups = (
        catalog.UPDATE_INTERVAL,
        catalog.TEXTFILE_TIME,
        catalog.IS_SPARE,
        catalog.IS_TUNNEL,
        catalog.IS_STANDBY,
        catalog.SILENT_FOR,
        catalog.STATE,
        catalog.WAITING_FOR,
        catalog.WORKER_FAILING,
    )
    assert served == {(metric.name, metric.type) for metric in ALL if metric not in of_other_setups}


def test_the_values_of_closed_labels_are_listed():
    values = {(catalog.PROBLEMS.name, "reason"): set(REASONS)}
    for kind, metric in catalog.COUNTER_OF.items():
        values |= {(metric.name, label): set(its) for label, its in kind.family.labels.items()}
    documented = {name: documented_labels(labels) for name, labels in ENTRIES}
    assert {(name, label): documented[name][label] for name, label in values} == values
