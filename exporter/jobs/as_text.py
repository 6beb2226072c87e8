"""The jobs for a terminal or a pipe: each one's story if some were asked for, and the sums of several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from exporter.diagnose import phrases
from exporter.diagnose.wording import sentences
from exporter.jobs import words
from exporter.jobs.history import History
from exporter.jobs.page import BLANK, Page
from exporter.jobs.steps import Step
from exporter.jobs.story import End, Hold, Job, Run, State
from exporter.jobs.summary import Summary
from exporter.jobs.tally import Tally
from exporter.report.text import Line

_MAX_FAILED_STARTS = 3


def lines(history: History, width: int) -> Iterator[Line]:
    page, tally = Page(history.report, width), Tally(history.selection)
    for job in history.jobs():
        tally.add(job)
        if history.selection.is_narrowed:
            yield from _Story(job, history, page).lines()
    yield from Summary(tally, history, page).lines()
    yield from page.wrap(history.report.what_was_read)
    for note in history.notes:
        yield from page.wrap(note, "Note: ", style="yellow")


class _Story:
    def __init__(self, job: Job, history: History, page: Page) -> None:
        self._job, self._history, self._page = job, history, page

    def lines(self) -> Iterator[Line]:
        job, page = self._job, self._page
        whose = f" of {job.owner}" * bool(job.owner) + f" on {job.access_point}" * bool(job.access_point)
        state = words.how_it_ended(job.runs[-1]) if job.runs and job.state is State.COMPLETED else job.state
        yield from page.wrap(f"Job {job.id}{whose}: {state}", style="bold")
        for _, told in sorted(self._chapters(), key=lambda each: each[0]):
            yield from told
        for step in words.where_else(job):
            yield from page.wrap(step, "  - ")
        yield BLANK

    def _chapters(self) -> Iterator[tuple[float, Iterator[Line]]]:
        job, failed = self._job, self._job.failed_starts
        if job.submitted:
            yield 0, self._told(job.submitted.time, "Submitted.", [])
        if failed:
            text = f"It could not be started, {phrases.times(len(failed))}."
            yield failed[-1].time, self._told(failed[-1].time, text, failed[-_MAX_FAILED_STARTS:])
        for run in job.runs:
            yield run.first or run.last, self._run(run)
        for hold in job.holds:
            yield hold.time, self._hold(hold)
        if job.removal:
            yield job.removal.time, self._told(job.removal.time, "Removed.", [job.removal])
        if wait := job.wait:
            like = words.like(wait)
            lead = "It waits." * (job.state is State.WAITING)
            yield (
                job.last + 1,
                self._told(wait.step.time, sentences(lead, words.why_waiting(wait.reason), like), [wait.step]),
            )
        elif job.state is State.WAITING:
            yield job.last + 1, self._page.wrap(f"It waits. {words.why_waiting('')}", "  ")

    def _run(self, run: Run) -> Iterator[Line]:
        where = f" on {run.worker}" * bool(run.worker) + f", in the {run.universe} universe," * bool(run.universe)
        if run.first is None:
            began = f"A run{where} that began before these logs"
        else:
            began = f"It ran{where}{f' for {phrases.duration(run.last - run.first)},' * (run.end != End.RUNNING)} and"
        text = sentences(
            f"{began} {words.how_it_ended(run)}.",
            words.what_went_wrong(run),
            f"Its shadow reconnected {phrases.times(run.reconnects)}." * bool(run.reconnects),
            "That worker was failing jobs then, and is at fault." * self._history.verdicts.blames(run),
        )
        of_holds = [step for hold in self._job.holds if hold.run is run for step in hold.lines]
        quoted = [step for step in run.evidence if all(step.text != other.text for other in of_holds)]
        return self._told(run.first or run.last, text, quoted)

    def _hold(self, hold: Hold) -> Iterator[Line]:
        released = f"It was released by {self._page.stamp(hold.released)}." if hold.released else ""
        return self._told(hold.time, sentences(f"Held {words.why_held(hold)}.", released), hold.lines)

    def _told(self, time: float, text: str, evidence: Iterable[Step]) -> Iterator[Line]:
        yield from self._page.wrap(f"{self._page.stamp(time)}: {text}", "  ")
        yield from self._page.quotes(evidence)
