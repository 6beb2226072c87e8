"""Measure how often a healthy worker is blamed, and how soon a black hole: `python -m tests.model.blame_rates`."""

import heapq
import random
from itertools import count

from exporter.model.runs.comparison import Comparison, ComparisonState
from exporter.model.timers import DAY, Timers

SLOTS = 4


def work(comparison, workers, until, cluster_size, share, seed=0):
    """Each slot takes its next job at once. That `share` of jobs fail in 2 s, and the others take half an hour."""
    chance, numbers, blamed, seen = random.Random(seed), count(), set(), None
    slots = [(chance.randrange(1, 1800), f"n{each // SLOTS}", "", False) for each in range(workers * SLOTS)]
    heapq.heapify(slots)
    while slots[0][0] < until:
        time, worker, job, fails = slots[0]
        if fails:
            comparison.fail(job, time, "quick_exit")
        elif job:
            comparison.end(job, well=True)
        number, fails = next(numbers), chance.random() < share
        job = f"{number // cluster_size}.{number}"
        comparison.own(job, "alice")
        comparison.begin(job, worker, time)
        heapq.heapreplace(slots, (time + (2 if fails else chance.randint(600, 3000)), worker, job, fails))
        if comparison.suspicions is not seen:
            seen = comparison.suspicions
            blamed |= {(each.worker, each.first) for each in seen if each.blames_worker}
    return next(numbers), len(blamed)


def failures_needed(workers, hours):
    comparison, now = Comparison(ComparisonState(), Timers()), hours * 3600
    runs, _ = work(comparison, workers, now, 10**9, 0)
    for failures in count(1):
        comparison.begin("0.x", "bad", now + 2 * failures)
        comparison.fail("0.x", now + 2 * failures + 1, "quick_exit")
        comparison.review(now + 2 * failures + 1)
        if any(each.blames_worker for each in comparison.suspicions):
            return runs, failures
    raise AssertionError


def main():
    for workers, hours in ((2, 24), (50, 24), (5000, 24)):
        runs, failures = failures_needed(workers, hours)
        print(f"{workers} workers, {runs} runs in {hours} h: a black hole is blamed after {failures} failures")
    for workers, cluster_size, days in ((2, 10**9, 200), (2, 100, 200), (2, 1, 5), (50, 10**9, 5), (50, 100, 5)):
        for share in (0.05, 0.2, 0.5):
            runs, blamed = work(Comparison(ComparisonState(), Timers()), workers, days * DAY, cluster_size, share)
            print(f"{workers} workers, clusters of {cluster_size}, {share:.0%} fail:", end=" ")
            print(f"{blamed} false blames in {days} days and {runs} runs", flush=True)
    # The test is weakest where jobs fail just as often as it assumes.
    found = [work(Comparison(ComparisonState(), Timers()), 50, 20 * DAY, 10**9, 0.05, seed) for seed in range(1, 9)]
    print(f"50 workers, 5% fail, other seeds: {sum(blamed for _, blamed in found)} false blames in 160 days")


if __name__ == "__main__":
    main()
