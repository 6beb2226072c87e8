"""A graceful stop took too long, and became a fast one."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.advice import Advice
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.events.notes import StopOverdue
from exporter.model import fallout
from exporter.model.host import HostEpisode
from exporter.model.incidents import span
from exporter.model.period import Period
from exporter.model.pool import Pool

ADVICE = Advice(
    "stop_timed_out",
    title="A stop ran into its time-out",
    of_daemon="did not stop in time",
    meaning="A daemon was still waiting, usually for jobs, when the time for a graceful stop was over. "
    "It was not hung.",
    steps=[
        "On {host}, `condor_config_val -v SHUTDOWN_GRACEFUL_TIMEOUT` shows how long a graceful stop may take. Raise it "
        "above the time that jobs may retire and vacate, or use `condor_off -peaceful`, which waits for them without a "
        "limit.",
        "On the access points, `condor_q -allusers -af:j JobStatus NumJobStarts` shows whether the jobs that were cut "
        "short run again.",
    ],
)


def propose(pool: Pool) -> Iterator[Hypothesis]:
    found = pool.episodes(StopOverdue, where=lambda each: isinstance(each.fact, StopOverdue) and each.fact.was_graceful)
    for group in pool.incidents(found, lambda one: one.host):
        # A master runs out of time only by waiting for a child.
        group.sort(key=lambda one: _daemon(one) == "master")
        host, daemon, (start, end) = group[0].host, _daemon(group[0]), span(group)
        cost = ", which ends the jobs that it was waiting for" * (daemon in ("startd", "schedd"))
        yield Hypothesis(
            rests_on=group,
            explains=fallout.of_absence(pool, host, daemon, start, end + pool.timers.aftermath),
            summary=f"The {wording.spoken(daemon)} on {host.name} "
            "was told to stop gracefully, and had not done so when its time ran "
            f"out at {time_in(pool, start)}. It was then told to stop at once{cost}.",
            impact=Impact.JOBS if cost else Impact.LITTLE,
            period=Period(start, end),
            culprit=Culprit(host, daemon),
            lines=[each.first for _, each in group],
        )


def _daemon(one: HostEpisode) -> str:
    assert isinstance(one.episode.fact, StopOverdue)
    return one.episode.fact.name or one.episode.daemon
