"""docs/metrics.md lists what is served, no more and no less."""

import re

from docs.build_metrics import PAGE, build
from exporter.classify.rulebook import built_in_rules
from exporter.metrics import catalog
from exporter.serve.problems import REASONS
from tests.support import ROOT

ALL = (*catalog.OF_HOSTS, *catalog.OF_EXPORTER)


def test_the_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == build(), "run `make docs`"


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
    listed = {(metric.name, metric.type) for metric in ALL if metric not in of_other_setups}
    assert served - {(each.name, each.type) for each in catalog.site_counters(built_in_rules()).values()} == listed


def test_each_reading_problem_is_explained():
    faults = (ROOT / "docs/operations.md").read_text(encoding="utf-8").partition("## Faults")[2]
    assert [reason for reason in REASONS if f"`{reason}`" not in faults] == []
