"""Convert the state of checkpoint format 2, which followed runs by their process and not by their job."""

from __future__ import annotations

from typing import Any

from exporter.events.families import JobFailure, JobHold
from exporter.model.runs.problems import problem_named

Json = dict[str, Any]


def convert_host(host: Json) -> Json:
    for log in host.get("logs", {}).values():
        if log["stream"].get("daemon") == "shadow":  # Without its job's id, an open run can be compared with nothing.
            log["stream"].pop("runs", None)
    journal = host.get("journal", {})
    # The tallies with a space in their name were of failures, which the episodes have too.
    journal["runs"] = {name: times for name, times in journal.get("runs", {}).items() if " " not in name}
    for episode in journal.get("episodes", []):
        for event in (episode["first"], episode["last"]):
            if (fact := event["fact"])["kind"] == JobFailure.kind and fact.get("reason") == "held":
                problem = fact.get("problem", "")
                event["fact"] = {"kind": JobHold.kind, "reason": problem_named(problem).hold, "problem": problem}
    return host
