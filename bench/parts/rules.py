"""The shipped rules and dashboards in a real Prometheus, which scrapes a large pool in an outage.

Prometheus first gets the raw series' past, so that every range is full. The rules start in mid-outage, see the
workers fail once more, and must page on their vote, which is the costliest way.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench import dashboards, targets
from bench.figures import Figure, at_most, rounded
from bench.outage import Outage
from bench.pages import total
from bench.process import ROOT, BenchError
from bench.rig import Rig
from bench.servers import SCRAPE_INTERVAL, Prometheus

RULES = ROOT / "deploy" / "prometheus" / "rules.yml"
PAGE = "HTCondorCollectorDown"
_PAST = 31 * 60  # longer than any range that a rule takes of every worker's series
_ROUNDS = 2  # of every group, and of the page's with the page firing

Group = dict[str, Any]  # as Prometheus's API gives it


class _Evaluations:
    """Those of each group, as they happen."""

    def __init__(self, prometheus: Prometheus) -> None:
        self._prometheus = prometheus
        self.of_group: dict[str, dict[str, Group]] = {}
        self.paging: list[bool] = []  # at each evaluation of the page

    def wait_until(self, what: str, condition: Callable[[], object]) -> None:
        def met() -> object:
            self._poll()
            return condition()

        self._prometheus.wait_until(what, met, pause=1.0)

    def _poll(self) -> None:
        for group in self._prometheus.api("rules")["groups"]:
            seen = self.of_group.setdefault(group["name"], {})
            if group["evaluationTime"] and group["lastEvaluation"] not in seen:
                seen[group["lastEvaluation"]] = group
                self.paging += [rule["state"] == "firing" for rule in group["rules"] if rule["name"] == PAGE]
            for rule in group["rules"]:
                if rule.get("lastError"):
                    raise BenchError(f"the rule {rule['name']} failed: {rule['lastError']}")


def run(rig: Rig) -> Iterator[Figure]:
    what, pace = f"the rules on {rig.sizes.workers:,} workers", rig.sizes.interval / SCRAPE_INTERVAL
    if rig.prometheus is None:
        yield Figure(what, "Prometheus is missing: install it, or give --prometheus")
        return
    outage, hosts = Outage(rig), targets.host_names(rig.sizes.workers)
    with targets.serving(outage, hosts) as job, Prometheus(rig.prometheus, rig.new_path(), {}) as prometheus:
        prometheus.wait_ready()
        empty = prometheus.memory()
        targets.write_past(prometheus, outage, hosts, _PAST)
        every = f"{rig.sizes.interval}s"
        timing = {"scrape_interval": every, "evaluation_interval": every}
        files = [str(_paced(rig, RULES.read_text(), pace))]
        prometheus.configure({"global": timing, "rule_files": files, "scrape_configs": [job]})

        seen = _Evaluations(prometheus)
        seen.wait_until("the first evaluation", lambda: seen.paging)
        outage.resume()
        seen.wait_until("the page", lambda: sum(seen.paging) >= _ROUNDS and all(seen.of_group.values()))
        seen.wait_until("more evaluations", lambda: min(map(len, seen.of_group.values())) >= _ROUNDS)
        scraped = f"count(max_over_time(scrape_samples_scraped[1h]) > 0) == {len(hosts)}"
        seen.wait_until("a scrape of every host", lambda: prometheus.query(scraped))

        try:
            loads = list(dashboards.loads(prometheus, what, hosts[-1], _PAST))
        except BenchError as error:  # The rules' figures have taken long, and still hold.
            loads = [Figure(f"{what}: the dashboards", f"failed: {error}", met=False)]
        memory = prometheus.memory("VmHWM")
        series = int(total(prometheus.request("/metrics")[1], "prometheus_tsdb_head_series") or 0)
        paging = 'ALERTS{alertname=~"HTCondor.*", alertstate="firing", severity="critical"}'
        pages = len(prometheus.query(f"last_over_time({paging}[1h])"))

    for name, evaluations in seen.of_group.items():
        slowest = max(evaluations.values(), key=lambda group: group["evaluationTime"])
        seconds, interval = slowest["evaluationTime"], slowest["interval"] / pace
        detail = f"{rounded(seconds)} s of {interval:.0f}, the slowest of {len(evaluations)}"
        yield at_most(f"{what}: group `{name}`", 100 * seconds / interval, 10, "% of its interval", detail)
    load = sum(_load(each, pace) for each in seen.of_group.values())
    yield Figure(f"{what}: cost", f"{rounded(60 * load)} s a minute, by each group's quickest")
    yield Figure(f"{what}: pages", str(pages), "exactly 1", pages == 1)
    yield from loads
    each = f"{rounded(1024 * (memory - empty) / series)} KiB for each of {series:,} series"
    yield Figure(
        f"{what}: Prometheus's peak memory", f"{rounded(memory)} MiB ({rounded(empty)} when empty, and {each})"
    )


def _load(evaluations: dict[str, Group], pace: float) -> float:
    """The share of the time that a group is at work. Its slower evaluations had to wait for other work."""
    return min(float(each["evaluationTime"] / each["interval"]) for each in evaluations.values()) * pace


def _paced(rig: Rig, text: str, pace: float) -> Path:
    """A file of these rules, with its groups' intervals in step with the scrapes."""

    def scaled(match: re.Match[str]) -> str:
        return f"{match[1]}{round(1000 * pace * int(match[2]) * (60 if match[3] == 'm' else 1))}ms"

    path = rig.new_path()
    path.write_text(re.sub(r"(?m)^(\s+interval: )(\d+)([sm])$", scaled, text))
    return path
