"""Convert the state of checkpoint format 2, which followed runs by their process and not by their job."""

from __future__ import annotations

from typing import Any

from exporter.events.families import JobFailure, JobHold
from exporter.events.notes import RunLost
from exporter.model.runs.problems import problem_named
from exporter.model.timers import MOMENT
from exporter.parse.secrets import cut_secrets

Json = dict[str, Any]


def convert_host(host: Json) -> Json:
    for log in host.get("logs", {}).values():
        if log["stream"].get("daemon") == "shadow":  # Without its job's id, an open run can be compared with nothing.
            log["stream"].pop("runs", None)
    journal = host.get("journal", {})
    # The tallies with a space in their name were of failures, which the episodes have too.
    journal["runs"] = {name: times for name, times in journal.get("runs", {}).items() if " " not in name}
    for episode in (episodes := journal.get("episodes", [])):
        for event in (episode["first"], episode["last"]):
            if (fact := event["fact"])["kind"] == JobFailure.kind and fact.get("reason") == "held":
                problem = fact.get("problem") or _problem_of_shadows(episode, episodes)
                event["fact"] = {"kind": JobHold.kind, "reason": problem_named(problem).hold, "problem": problem}
    return {key: _cut_again(item) for key, item in host.items()}


def _cut_again(data: Any, key: str = "") -> Any:
    """Earlier releases kept a job's arguments and environment, and some secrets, in the lines that they saved."""
    if isinstance(data, dict):
        return {name: _cut_again(item, name) for name, item in data.items()}
    if isinstance(data, list):
        return [_cut_again(item, key) for item in data]
    if isinstance(data, str) and key == "text":
        return cut_secrets(data.encode("latin-1")).decode("latin-1")
    return data


def _problem_of_shadows(holds: Json, episodes: list[Json]) -> str:
    """With no job's id to join by, holds get a problem only if as many runs were lost meanwhile, and all to that."""
    began, ended = holds["first"]["time"] - MOMENT, holds["last"]["time"]
    lost = [
        each
        for each in episodes
        if (each["first"]["fact"]["kind"], each["first"]["origin"]["daemon"]) == (RunLost.kind, "shadow")
        and each["first"]["time"] <= ended
        and each["last"]["time"] >= began
    ]
    problems: set[str] = {each["first"]["fact"].get("problem", "") for each in lost}
    as_many = sum(each.get("count", 1) for each in lost) == holds.get("count", 1)
    return problems.pop() if as_many and len(problems) == 1 else ""
