import re

import yaml

from docs.build_runbooks import PAGE, build
from exporter.alerts.render import render
from exporter.diagnose.causes import all_causes


def test_the_page_is_built_from_the_next_steps():
    assert PAGE.read_text(encoding="utf-8") == build(), "run `make docs`"


def test_every_alert_and_cause_has_a_section_and_every_link_leads_to_one():
    groups = yaml.safe_load(render({"HTCondorWatchdog": {"enabled": True}}))["groups"]
    alerts = {rule["alert"] for group in groups for rule in group["rules"] if "alert" in rule}
    sections = set(re.findall(r"^### (\w+)", build(), re.MULTILINE))
    assert sections == alerts | {cause.id for cause in all_causes()}
    assert set(re.findall(r"\]\(#(\w+)\)", build())) <= {name.lower() for name in sections} | {"alerts", "causes"}


def test_every_section_says_what_it_means_and_what_to_do_first():
    for section in build().split("\n### ")[1:]:
        assert re.match(r"\w+\n\n.+\.\n\n(If .+:\n\n)?1\. \S", section), section
        assert not re.search(r"\{\w+\}", section), section
