"""The sums of the selected jobs, as text."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from exporter.diagnose.phrases import counted, listed
from exporter.diagnose.wording import sentences
from exporter.jobs import words
from exporter.jobs.history import History
from exporter.jobs.page import BLANK, Page
from exporter.jobs.story import End, State
from exporter.jobs.tally import ENDS, WELL, Group, Tally
from exporter.jobs.verdicts import Standing
from exporter.report.text import Line

_MAX_ROWS = 20
_HEADINGS: dict[str, str] = {End.EXITED: "ended", End.SIGNALLED: "signal"}
_WENT_BADLY = [place for place, end in enumerate(ENDS) if end not in (WELL, End.EXITED, End.RUNNING)]
_OF_JOBS = ("jobs_held", "runs_failing", "black_hole", "unexplained")  # These causes keep no job waiting.
K = TypeVar("K")


class Summary:
    def __init__(self, tally: Tally, history: History, page: Page) -> None:
        self._tally, self._history, self._page = tally, history, page

    def lines(self) -> Iterator[Line]:
        tally, selection, wrap = self._tally, self._history.selection, self._page.wrap
        if not (jobs := tally.states.total()):
            yield from self._nothing_found()
            yield from self._waits()
        elif jobs > 1 or not selection.is_narrowed:
            states = (f"{tally.states[state]:,} {state}" for state in State if tally.states[state])
            yield from wrap(f"{counted(jobs, 'job')}. At the logs' end: {listed(states, len(State))}.", style="bold")
            yield BLANK
            yield from self._runs()
            yield from self._holds()
            yield from self._waits()
        if tally.states[State.WAITING] or not jobs:
            yield from self._trouble()
        if selection.worker:
            yield from self._verdicts()
        elif jobs and not selection.is_narrowed:
            yield from wrap("--job, --owner and --worker tell each job's story.")

    def _nothing_found(self) -> Iterator[Line]:
        selection = self._history.selection
        what = f"{'job' if '.' in selection.job else 'cluster'} {selection.job}" if selection.job else "a job"
        what += f" of {selection.owner}" * bool(selection.owner) + f" on {selection.worker}" * bool(selection.worker)
        text = f"These logs have no line about {what}{' in that time' * selection.has_period}."
        if selection.job:
            text += (
                " A job that has never run may have none, and old lines are rotated away. "
                f"`condor_q -better-analyze {selection.job}` shows a job in the queue, and "
                f"`condor_history {selection.job}` one that has left it."
            )
        elif selection.owner:
            text += " They name an owner only when a job is matched or turned down; `condor_q -allusers` lists all."
        yield from self._page.wrap(text)
        for wait in self._history.waits.about_cluster(selection.job.partition(".")[0]) if "." in selection.job else ():
            lead = f"{self._page.stamp(wait.step.time)}: A job of its cluster was turned down."
            yield from self._page.wrap(sentences(lead, words.why_waiting(wait.reason), words.like(wait)), "- ")
            yield from self._page.quotes([wait.step])
        yield BLANK

    def _runs(self) -> Iterator[Line]:
        def standing(worker: str) -> str:
            found = self._history.verdicts.of(worker).standing
            return "" if found is Standing.CLEAR else found

        tally = self._tally
        yield from self._table("cluster", "owner", tally.clusters, lambda key: (self._cluster(*key[:2]), key[2] or "?"))
        yield from self._table("worker", "verdict", tally.workers, lambda name: (name or "?", standing(name)))

    def _table(
        self, thing: str, detail: str, runs: Mapping[K, list[int]], names: Callable[[K], tuple[str, str]]
    ) -> Iterator[Line]:
        if not runs:
            return
        worst = heapq.nlargest(_MAX_ROWS, runs, lambda key: (sum(runs[key][at] for at in _WENT_BADLY), sum(runs[key])))
        shown = [place for place in range(len(ENDS)) if any(runs[key][place] for key in worst)]
        rows = [[thing, detail, "runs", *(_HEADINGS.get(ENDS[place], ENDS[place]) for place in shown)]]
        for key in worst:
            rows.append([*names(key), f"{sum(runs[key]):,}", *(f"{runs[key][place]:,}" for place in shown)])
        if not (has_detail := any(row[1] for row in rows[1:])):
            rows = [[row[0], *row[2:]] for row in rows]
        yield f"Runs by {thing}", "bold"
        yield from self._page.table(rows, 1 + has_detail)
        if more := len(runs) - len(worst):
            yield from self._page.wrap(f"{counted(more, f'more {thing}')} had no more failures than these.", "  ")
        yield BLANK

    def _holds(self) -> Iterator[Line]:
        groups, released = _largest_first(self._tally.holds), self._tally.released
        if not (groups or released):
            return
        yield "Held", "bold"
        for group in groups[:_MAX_ROWS]:
            hold = group.example.holds[-1]
            label = f" ({hold.reason})" * (hold.reason != "other")
            jobs = f"{counted(group.owners.total(), 'job')} {self._whose(group)}"
            yield from self._page.wrap(f"{jobs}: held {words.why_held(hold)}{label}.", "- ")
            yield from self._page.quotes([hold.cause] if hold.cause else hold.lines[:1])
        if more := groups[_MAX_ROWS:]:
            jobs = counted(sum(group.owners.total() for group in more), "more job")
            yield from self._page.wrap(f"{jobs}, for other reasons: use --format json.", "- ")
        if released:
            yield from self._page.wrap(f"{counted(released, 'earlier hold')} ended in a release.", "- ")
        if groups:
            yield from self._page.wrap("`condor_q -allusers -hold` shows which are still held, whose, and why.")
        yield BLANK

    def _waits(self) -> Iterator[Line]:
        groups = _largest_first(self._tally.waits)
        selection = self._history.selection
        unnamed = [] if selection.is_narrowed else list(self._history.waits.current(selection.since))
        # Such a line adds nothing where the jobs that it is about have been listed.
        owners = {owner for reason, group in self._tally.waits.items() if reason for owner in group.owners}
        unnamed = [each for each in unnamed if each[1] not in owners and each[2].reason not in self._tally.waits]
        if not (groups or unnamed):
            return
        yield "Waiting", "bold"
        for group in groups:
            wait = group.example.wait
            lead, why = counted(group.owners.total(), "job"), words.why_waiting(wait.reason if wait else "")
            yield from self._page.wrap(sentences(f"{lead} {self._whose(group)}.", why), "- ")
            yield from self._page.quotes([wait.step] if wait else [])
        for reason in dict.fromkeys(step.reason for _, _, step in unnamed):
            points, whose, steps = zip(*(each for each in unnamed if each[2].reason == reason), strict=True)
            lead = "Jobs" + f" of {listed(whose, 6)}" * all(whose) + f" on {listed(points)}" * all(points)
            yield from self._page.wrap(f"{lead}. {words.why_waiting(reason)}", "- ")
            yield from self._page.quotes(steps[:1])
        yield from self._page.wrap(
            "The logs name only some of the jobs that wait, and not their removal. `condor_q -allusers -idle` lists "
            f"all, and `condor_q -better-analyze {groups[0].example.id if groups else 'ID'}` shows which slots fit one."
        )
        yield BLANK

    def _trouble(self) -> Iterator[Line]:
        findings = self._history.report.findings
        if self._tally.states[State.WAITING] and not self._history.has_log_of("negotiator"):
            yield from self._page.wrap("The manager's NegotiatorLog was not read. It says why jobs are turned down.")
            yield BLANK
        causes = (each.cause for each in findings if each.ongoing and each.cause.id not in _OF_JOBS)
        titles = [f"{cause.title} ({cause.id})" for cause in causes]
        if titles:
            text = f"`diagnose` finds trouble that can keep jobs waiting: {'; '.join(dict.fromkeys(titles))}."
            yield from self._page.wrap(text, style="yellow")
            yield BLANK

    def _verdicts(self) -> Iterator[Line]:
        history, tally = self._history, self._tally
        named = sorted(filter(history.selection.has_worker, {*tally.workers, *history.verdicts.by_worker}))
        for worker in named or [history.selection.worker] * bool(not history.selection.job):
            verdict, runs = history.verdicts.of(worker), tally.workers.get(worker, [0] * len(ENDS))
            last = self._page.stamp(verdict.spell.last) if verdict.spell else ""
            style = "bold red" if verdict.standing is Standing.FAILING else "bold"
            well, untold = runs[ENDS.index(WELL)], runs[ENDS.index(End.EXITED)]
            text = words.verdict_on(worker, verdict, last, well=well, untold=untold, runs=sum(runs))
            yield from self._page.wrap(text, style=style)
            yield BLANK

    def _whose(self, group: Group) -> str:
        clusters = [self._cluster(*key) for key, _ in group.clusters.most_common()]
        several = len(group.owners) > 1
        owners = (
            (owner or "an unnamed owner") + f" ({number:,})" * several for owner, number in group.owners.most_common()
        )
        return f"of {listed(owners, 6)}, in cluster{'s' if clusters[1:] else ''} {listed(clusters, 6)}"

    def _cluster(self, access_point: str, cluster: str) -> str:
        return f"{cluster} on {access_point or '?'}" if len(self._tally.access_points) > 1 else cluster


def _largest_first(groups: Mapping[K, Group]) -> list[Group]:
    return sorted(groups.values(), key=lambda group: -group.owners.total())
