"""The jobs as JSON. They are written one by one, so a million need no more memory than one."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from exporter.diagnose import phrases
from exporter.jobs import words
from exporter.jobs.history import History
from exporter.jobs.steps import Step
from exporter.jobs.story import Hold, Job, Run, Wait
from exporter.jobs.verdicts import Verdict
from exporter.parse.secrets import display, printable

Object = dict[str, Any]


def pieces(history: History) -> Iterator[str]:
    writer, selection, workers = _Writer(history), history.selection, set()
    yield '{"jobs": ['
    for place, job in enumerate(history.jobs()):
        yield f"{',' * bool(place)}\n  {json.dumps(writer.job(job))}"
        workers |= {run.worker for run in job.runs if run.worker}
    workers = set(filter(selection.has_worker, workers))
    verdicts = [writer.verdict(worker, history.verdicts.of(worker)) for worker in sorted(workers)]
    waits = [writer.hindrance(*each) for each in history.waits.current(selection.since)]
    rest = json.dumps({"workers": verdicts, "waits": waits, "notes": history.notes}, indent=2)
    yield f"\n],{rest.removeprefix('{')}\n"


class _Writer:
    def __init__(self, history: History) -> None:
        self._history = history

    def job(self, job: Job) -> Object:
        return _known(
            id=job.id,
            access_point=printable(job.access_point),
            owner=printable(job.owner),
            state=job.state,
            submitted=job.submitted and self._time(job.submitted.time),
            hold=job.hold and self._hold(job.hold),
            earlier_holds=[self._hold(each) for each in job.holds if each is not job.hold],
            waiting=job.wait and self._wait(job.wait),
            removal=job.removal and self._told(job.removal),
            failed_starts=[self._told(each) for each in job.failed_starts],
            next_steps=words.where_else(job),
        ) | {"runs": [self._run(run) for run in job.runs]}

    def verdict(self, worker: str, verdict: Verdict) -> Object:
        found: Object = {"worker": printable(worker), "verdict": verdict.standing}
        if spell := verdict.spell:
            found |= {"problem": spell.problem, "failed": spell.failed, "runs": spell.runs}
            found |= {"last_failure": self._time(spell.last), "good_since": verdict.good_since}
        return found

    def hindrance(self, access_point: str, owner: str, step: Step) -> Object:
        about = _known(access_point=printable(access_point), owner=printable(owner), reason=step.reason)
        return about | self._told(step)

    def _run(self, run: Run) -> Object:
        return _known(
            worker=printable(run.worker),
            first=self._time(run.first),
            last=self._time(run.last),
            end=run.end,
            status=run.status,
            signal=run.signal,
            problem=run.failure and run.failure.problem,
            universe=run.universe,
            reconnects=run.reconnects or None,
            worker_at_fault=self._history.verdicts.blames(run) or None,
            evidence=_quotes(run.evidence),
        )

    def _hold(self, hold: Hold) -> Object:
        return _known(
            reason=hold.reason,
            text=hold.text,
            by=printable(hold.person),
            time=self._time(hold.time),
            released=self._time(hold.released),
            evidence=_quotes(hold.lines),
        )

    def _wait(self, wait: Wait) -> Object:
        return _known(reason=wait.reason, like=wait.like) | self._told(wait.step)

    def _told(self, step: Step) -> Object:
        return {"time": self._time(step.time), "text": step.why, "evidence": _quotes([step])}

    def _time(self, time: float | None) -> str | None:
        return phrases.local(time, self._history.report.zone).isoformat() if time else None


def _known(**fields: object) -> Object:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _quotes(steps: list[Step]) -> list[Object]:
    return [{"file": printable(step.file), "line": step.line, "text": display(step.text)} for step in steps]
