"""Values as functions of time. None is no sample."""

from bisect import bisect_right


def last(times, now):
    index = bisect_right(times, now)
    return times[index - 1] if index else None


def steps(changes):
    """`changes` has a value for each time from which it holds, in order."""
    times = list(changes)
    return lambda now: changes.get(last(times, now))
