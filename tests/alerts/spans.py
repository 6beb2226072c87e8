"""The exporter's `*_seconds` gauges as functions of time, from the times of the failures. None is no sample."""

from bisect import bisect_right

HOLD = 330  # for how long a failure in a log stands


def last(times, now):
    index = bisect_right(times, now)
    return times[index - 1] if index else None


class Runs:
    """Failures in a row. An answer ends a run, and so does a pause of HOLD."""

    def __init__(self, failures, answers=()):
        self.failures, self._answers, self._first = sorted(failures), answers, {}
        for time in self.failures:
            before = last(self.failures, time - 1)
            self._first[time] = self._first[before] if self._stands(before, time) else time

    def _stands(self, failed, now):
        answered = last(self._answers, now)
        return failed is not None and now < failed + HOLD and (answered is None or answered <= failed)

    def current(self, now):
        """The first and the latest failure of the run that goes on, or None."""
        latest = last(self.failures, now)
        return (self._first[latest], latest) if self._stands(latest, now) else None

    def seconds(self, now):
        if run := self.current(now):
            return max(1, run[1] - run[0])
        return None if last(self.failures, now) is None else 0


def longest(seconds):
    return max((each for each in seconds if each is not None), default=None)


def steps(changes):
    """`changes` has a value for each time from which it holds, in order."""
    times = list(changes)
    return lambda now: changes.get(last(times, now))
