"""A failure in the hour that the end of summer time repeats is dated in the right pass."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from exporter.classify.stream import LogStream, StreamOptions, StreamState
from exporter.events.families import SocketError
from exporter.parse.header import Dialect, uncut_in_repeated_hour
from tests.classify.support import MATCHERS
from tests.live.rig import Rig
from tests.oneshot.support import call, scan, write

FAILURE = "attempt to connect to <10.1.0.1:9618> failed: Connection refused (connect errno = 111)."
BERLIN, LORD_HOWE = ZoneInfo("Europe/Berlin"), ZoneInfo("Australia/Lord_Howe")
CHANGE = {
    BERLIN: datetime(2025, 10, 26, 1, tzinfo=UTC).timestamp(),
    LORD_HOWE: datetime(2025, 4, 5, 15, tzinfo=UTC).timestamp(),
}
MUCH_LATER = 100_000


class Log:
    """Lines are given in minutes after the clocks went back. Those marked with ! are failures."""

    def __init__(self, minutes, zone=BERLIN, messages=(FAILURE,)):
        self.zone, self.lines, self.times, self.failures = zone, [], [], []
        for word in minutes.split():
            time = CHANGE[zone] + 60 * float(word.rstrip("!"))
            stamp = datetime.fromtimestamp(time, zone).strftime("%m/%d/%y %H:%M:%S")
            said = messages if word.endswith("!") else ["Nothing that a rule knows"]
            self.lines.append("".join(f"{stamp} {message}\n" for message in said).encode())
            self.times.append(time)
            self.failures += [time] * word.endswith("!")

    def dated(self, steps):
        """Each step is a block and the time at which it is read. Only the state carries over."""
        state, found = StreamState("startd"), []
        for block, now in steps:
            stream = LogStream("StartLog", state, StreamOptions(MATCHERS, Dialect(self.zone)))
            found += stream.feed(block, now, "StartLog") + stream.release()
        return [event.time for event in found if isinstance(event.fact, SocketError)]

    def at_every_cut(self, now=MUCH_LATER, *, look_ahead=False):
        lines, now = self.lines, CHANGE[self.zone] + 60 * now
        cuts = [[b"".join(lines[:at]), b"".join(lines[at:])] for at in range(len(lines))] + [lines]
        if look_ahead:
            cuts = [uncut_in_repeated_hour(cut, Dialect(self.zone), now) for cut in cuts]
        return {tuple(self.dated((block, now) for block in cut)) for cut in cuts}


STEPS_BACK = [
    Log("-70 -50 -10 5 30! 40"),
    Log("-70 -50! -10 5 30! 70!"),
    Log("-31! -30! -1 0 30! 31!"),  # Two failures in a row have the same stamp.
    Log("-30! -30.5! -29 -1 1 -0.25! 2! 60 59.75!"),  # Some lines are a little out of order.
    Log("-40 -20! -5 2 15! 31", LORD_HOWE),
]
NO_STEP_BACK = [
    Log("-200 30! 45 59 60"),  # The first pass was silent.
    Log("-61 -55! -50 40! 50 61"),  # Its last line is earlier in the hour than the failure.
    Log("20! 40 60"),  # The log begins in the second pass.
    Log("-61 -50 -30! -20 90"),  # The second pass was silent.
    Log("-300 -30! 600"),  # Nothing tells the pass.
    Log("-31 -28 20! 25 30", LORD_HOWE),
]


@pytest.mark.parametrize("log", STEPS_BACK)
def test_a_stamp_that_steps_back_shows_the_pass_wherever_blocks_are_cut(log):
    assert log.at_every_cut() == {tuple(log.failures)}


@pytest.mark.parametrize("log", STEPS_BACK + NO_STEP_BACK)
def test_later_lines_show_the_pass_wherever_blocks_are_cut(log):
    assert log.at_every_cut(look_ahead=True) == {tuple(log.failures)}


@pytest.mark.parametrize("log", STEPS_BACK + NO_STEP_BACK + [Log("-30.5 30!"), Log("-29 30!")])
def test_the_clock_shows_the_pass_in_a_live_log(log):
    assert log.dated((line, time + 1) for line, time in zip(log.lines, log.times, strict=True)) == log.failures


def test_catching_up_during_the_second_pass_leaves_the_first_where_it_is():
    log = Log("-61 -40 -36! -35 -34 -33 -20! -1 10 25! 29")
    assert log.at_every_cut(now=30, look_ahead=True) == {tuple(log.failures)}


def test_a_line_that_is_glued_to_another_is_in_the_same_pass():
    log = Log("-10 5 30 31!")
    log.lines[2] = log.lines[2].rstrip()
    assert log.at_every_cut() == {tuple(log.failures)}


UPDATE = (FAILURE, "ERROR: SECMAN:2003:TCP connection to collector 10.1.0.1 failed.")
UPDATE += ("Failed to start non-blocking update to <10.1.0.1:9618>.",)
FAILED_AT = "collector_last_failure_timestamp_seconds"


@pytest.mark.parametrize("minutes", ["-70 -50 -10 5 30! 40", "-200 30! 45 59 60"])
def test_every_command_gives_the_same_time(minutes, tmp_path):
    log = Log(minutes, messages=UPDATE)
    folder = write(tmp_path / "log", {"StartLog": b"".join(log.lines)})
    arguments = (folder, "--timezone", "Europe/Berlin")
    assert scan(*arguments).total(FAILED_AT) == log.failures[0]
    history = [line.split()[-2:] for line in call("backfill", *arguments).out.splitlines() if FAILED_AT + "{" in line]
    assert next((float(value), float(at)) for value, at in history if float(value)) == (log.failures[0],) * 2
    assert "2025-10-26T02:30:00+01:00" in call("diagnose", *arguments, "--format", "json").out
    rig = Rig(tmp_path)
    rig.configure(rig.source(dialect=Dialect(BERLIN)), from_start=True)
    rig.start()
    assert rig.value(FAILED_AT) == log.failures[0]
    rig.crash()
