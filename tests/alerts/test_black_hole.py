"""HTCondorBlackHole over whole time lines. Each case is a pool of its own in one Prometheus."""

from bisect import bisect_right
from typing import NamedTuple

import pytest

from tests.alerts.promtool import MINUTE, STEP, Scrapes, evaluate
from tests.tiers import Topic, slow

pytestmark = slow(Topic.OUTAGES)

FAULT, END = 35 * MINUTE + 7, 90 * MINUTE


class Worker(NamedTuple):
    good: range | list = range(0)  # when its runs end
    failed: range = range(0)
    reason: str = "start"
    bad_input: range = range(0)  # more failed runs
    finding_from: int = END + 1  # when its own exporter calls it a black hole


def every(seconds, start=FAULT, end=END):
    return range(start, end, seconds)


def ten(seconds):
    return every(seconds)[:10]


BUSY, QUIET = Worker(every(5, 0)), Worker(every(20 * MINUTE, 0))
BEFORE = every(5, 0, FAULT)


def broken_jobs(workers, good=range(0), lasting=10 * MINUTE):
    """The workers get their first one up to 45 s apart."""
    starts = [FAULT + 45 * number // (workers - 1) for number in range(workers)]
    return [Worker(good, every(2, start, start + lasting), "quick_exit") for start in starts]


# The first worker is the black hole.
BLACK_HOLES = {
    "ten_at_once": [Worker(failed=ten(1)), BUSY, QUIET],
    "fast": [Worker(failed=every(2), reason="quick_exit"), BUSY, QUIET],
    "slow": [Worker(failed=every(3 * MINUTE), reason="input"), BUSY, QUIET],
    "fast_after_good_runs": [Worker(BEFORE, every(2), finding_from=FAULT + MINUTE), BUSY],
    "fast_after_good_runs_by_the_counters_alone": [Worker(every(20, 0, FAULT), every(2)), BUSY],
    "steady_after_good_runs": [Worker(BEFORE, every(20)), BUSY],
    "each_minute_after_good_runs": [Worker(BEFORE, every(MINUTE)), BUSY],
    "slow_after_good_runs": [Worker(BEFORE, every(150), finding_from=FAULT + 600), BUSY],
    "takes_every_job": [Worker(failed=every(2), reason="quick_exit"), Worker(), Worker()],
    "beside_broken_jobs": [Worker(failed=every(2)), *broken_jobs(6)],
    "gets_broken_jobs_too": [
        Worker(failed=every(4), bad_input=every(5)),
        *[Worker(failed=every(2), reason="input")] * 5,
    ],
    "only_worker": [Worker(failed=every(2))],
}
NONE = {
    "seven_failures": [Worker(failed=ten(1)[:7]), BUSY],
    "half_of_the_runs": [Worker(every(10, 0), every(10)), BUSY],
    "broken_jobs_on_both_workers": broken_jobs(2),
    "broken_jobs_on_all": broken_jobs(8),
    "broken_jobs_on_a_third": [*broken_jobs(5), *[QUIET] * 10],
    "broken_jobs_after_good_runs": broken_jobs(6, BEFORE),
    "broken_jobs_end_last_on_one": [*broken_jobs(2, lasting=20 * MINUTE)[:1], *broken_jobs(6)],
    "broken_jobs_end_and_one_stays_idle": [
        *broken_jobs(2, lasting=MINUTE)[:1],
        *broken_jobs(6, every(2, FAULT + 2 * MINUTE), lasting=MINUTE),
    ],
    "broken_jobs_among_good_ones": [*broken_jobs(2)[:1], *broken_jobs(6, every(2, 0))],
    "only_worker_and_jobs_exit": [Worker(failed=every(2), reason="quick_exit")],
    "only_worker_and_input_missing": [Worker(failed=every(2), reason="input")],
}
MENDED_AT = FAULT + 10 * MINUTE
MENDED = {"mended": [Worker(every(MINUTE, MENDED_AT), every(2, end=MENDED_AT)), BUSY]}


@pytest.fixture(scope="module")
def spells(tmp_path_factory):
    scrapes = Scrapes()
    for pool, workers in (BLACK_HOLES | NONE | MENDED).items():
        for number, worker in enumerate(workers):
            host = {"pool": pool, "installation": "condor", "host": f"ep{number}"}
            starter = host | {"daemon": "starter"}
            for time in range(0, END + 1, STEP):
                good, failed, more = (
                    bisect_right(each, time) for each in (worker.good, worker.failed, worker.bad_input)
                )
                scrapes.add("htcondor_log_job_runs_total", starter, time, good + failed + more)
                if worker.bad_input:
                    scrapes.add("htcondor_log_job_failures_total", starter | {"reason": "input"}, time, more)
                scrapes.add("htcondor_log_job_failures_total", starter | {"reason": worker.reason}, time, failed)
                if time >= worker.finding_from:
                    scrapes.add("htcondor_log_finding", host | {"cause": "black_hole"}, time, 1)
    found = evaluate(scrapes, END, tmp_path_factory.mktemp("black-hole"))
    return lambda pool: [each for each in found if each.labels["pool"] == pool]


@pytest.mark.parametrize("pool", BLACK_HOLES)
def test_a_black_hole_warns_once_within_5_minutes_of_its_tenth_failed_run(pool, spells):
    assert [(each.name, each.labels["host"]) for each in spells(pool)] == [("HTCondorBlackHole", "ep0")]
    failed = BLACK_HOLES[pool][0].failed
    assert failed[7] < spells(pool)[0].start <= failed[9] + 5 * MINUTE


@pytest.mark.parametrize("pool", NONE)
def test_no_worker_is_blamed(pool, spells):
    assert spells(pool) == []


def test_the_warning_ends_when_runs_succeed_again(spells):
    (spell,) = spells("mended")
    assert MENDED_AT < spell.end <= MENDED_AT + 8.5 * MINUTE
