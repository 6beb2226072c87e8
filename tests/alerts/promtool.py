"""Run the shipped rules over series in promtool, and get back when each alert fired."""

import json
import math
import os
import re
import subprocess
from typing import NamedTuple

import yaml

from tests.support import ROOT, need

RULES = ROOT / "deploy" / "prometheus" / "rules.yml"
ALERTMANAGER = ROOT / "deploy" / "alertmanager" / "alertmanager.yml"
STEP = 30  # seconds between scrapes, and between evaluations
MINUTE = 60
PAGE = "HTCondorCollectorDown"
STOPPED = "HTCondorPoolStopped"


def rules():
    return [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]


def alerts():
    return {rule["alert"]: rule for rule in rules() if "alert" in rule}


def promtool(*arguments):
    """The one on PATH, or the one that PROMTOOL names."""
    argv = [os.environ.get("PROMTOOL") or need("promtool", "prometheus"), *map(str, arguments)]
    return subprocess.run(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1200)


class Firing(NamedTuple):
    """One unbroken spell of an alert. `end` is the first evaluation without it, or None."""

    name: str
    labels: dict
    start: int
    end: int | None


class Scrapes:
    """Samples by series. A series that one of its target's scrapes lacks goes stale, as it does in Prometheus."""

    def __init__(self):
        self._series = {}

    def add(self, name, labels, time, value):
        self._series.setdefault((name, *sorted(labels.items())), {})[time] = value

    def __iter__(self):
        for (name, *labels), samples in self._series.items():
            yield name, dict(labels), samples

    def tick(self):
        """The longest interval that has every sample on it. promtool is slow to read the gaps of a shorter one."""
        return math.gcd(STEP, *(min(samples) for samples in self._series.values()))

    def inputs(self, end, names):
        tick = self.tick()
        gap = f" _x{STEP // tick - 1} " if tick < STEP else " "
        for (name, *labels), samples in self._series.items():
            if name not in names:
                continue
            first, last = min(samples), min(max(samples) + STEP, end)
            values = (f"{samples[time]:.0f}" if time in samples else "stale" for time in range(first, last + 1, STEP))
            selector = ",".join(f'{label}="{value}"' for label, value in labels if value)
            lead = f"_x{first // tick} " if first else ""
            yield {"series": f"{name}{{{selector}}}", "values": lead + gap.join(values)}


def answers_to(query, scrapes, end, folder, rule_file=RULES):
    """promtool prints only what it did not expect, so this expects nothing at every step and reads the complaints."""
    times = range(0, end + 1, STEP)
    queries = [{"expr": f"{query} or vector(0)", "eval_time": f"{time}s"} for time in times]
    read = set(re.findall(r"\w+", rule_file.read_text()))
    inputs = list(scrapes.inputs(end, read))
    test = {"interval": f"{scrapes.tick()}s", "input_series": inputs, "promql_expr_test": queries}
    path = folder / "timeline.json"
    order = re.findall(r"- name: (\S+)", rule_file.read_text())  # Otherwise promtool picks one at random.
    file = {"rule_files": [str(rule_file)], "evaluation_interval": f"{STEP}s", "group_eval_order": order}
    path.write_text(json.dumps(file | {"tests": [test]}))
    output = promtool("test", "rules", path).stdout
    answers = re.findall(r"^\s+got: ?(.*)", output, re.MULTILINE)
    assert len(answers) == len(times), output[:2000]
    return dict(zip(times, answers, strict=True))


def evaluate(scrapes, end, folder, rule_file=RULES):
    answers = answers_to('ALERTS{alertstate="firing"}', scrapes, end, folder, rule_file)
    spells, started = [], {}
    for time, answer in [*answers.items(), (None, "")]:
        firing = {tuple(re.findall(r'(\w+)="([^"]*)"', each)) for each in re.findall(r"\{([^}]+)\}", answer)}
        for gone in started.keys() - firing:
            labels = {label: value for label, value in gone if label not in ("__name__", "alertstate")}
            spells.append(Firing(labels["alertname"], labels, started.pop(gone), time))
        started = dict.fromkeys(firing, time) | started
    return sorted(spells, key=lambda spell: (spell.start, sorted(spell.labels.items())))


def warning_wait(name):
    """For how many seconds Alertmanager gathers that warning's alerts into one notification."""
    root = yaml.safe_load(ALERTMANAGER.read_text())["route"]
    route = next((route for route in root["routes"] if name in route["matchers"][0]), root)
    return int(route["group_wait"].removesuffix("m")) * MINUTE
