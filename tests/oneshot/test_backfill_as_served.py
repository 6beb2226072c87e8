"""At each step, `backfill` gives what `serve --from-start` showed while the same logs were being written."""

import re
import time
from collections import defaultdict, deque
from datetime import UTC

import pytest

from exporter.config.loader import load_settings
from exporter.model.lives import HOLD
from exporter.parse.header import Dialect
from exporter.serve.loop import Live
from tests.oneshot.support import call, write
from tests.support import RECORDINGS
from tests.tiers import sampled

STEP = 60


@pytest.fixture(autouse=True)
def copies_that_never_pause(monkeypatch):
    monkeypatch.setattr("exporter.serve.log.COPY_PAUSE", 1.0)


def backfilled(folder, config):
    done = call("backfill", folder, "--config", config, "--step", STEP)
    steps = defaultdict(dict)
    for series, value, step in re.findall(r"(?m)^(htcondor\S+) (\S+) (\d+)$", done.out):
        steps[int(step)][re.sub(r',instance="[^"]*",job="[^"]*"', "", series)] = value
    return steps


def timed_lines(log):
    lines, written = deque(), 0
    for line in log.read_bytes().splitlines(keepends=True):
        written = Dialect(UTC).first_time(line, time.time()) or written
        lines.append((written, line))
    return lines


class Reenactment:
    """The real reader on a clock of ours, while the logs grow as they once did."""

    def __init__(self, recording, work, config):
        self.logs = {work / "logs" / log.relative_to(recording): timed_lines(log) for log in recording.glob("*/*Log*")}
        self.now = 0
        self.live = Live(load_settings([], config, {"from_start": True}), work / "state", clock=lambda: self.now)

    def write_until(self, moment):
        for path, lines in self.logs.items():
            while lines and lines[0][0] <= moment:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(lines.popleft()[1])

    def page_at(self, moment):
        self.now = moment
        for _ in range(3):
            self.live.turn()
        return dict(re.findall(r"(?m)^(htcondor_log_(?!exporter)\S+) (\S+)$", self.live.page().decode()))


def assert_as_served(recording, work):
    config = "logs: [{path: logs, copies: true}]\ntimezone: UTC\ncollectors: cm.example.org\nresolve_collectors: false\nprobe: off"
    config = write(work, {"config.yaml": config}) / "config.yaml"
    steps, scene = backfilled(recording, config), Reenactment(recording, work, config)
    assert len(steps) > 1
    try:
        for step, samples in sorted(steps.items()):
            scene.write_until(step)
            # `serve` waits a few seconds for a line that may still change an event's labels.
            pages = [scene.page_at(step + wait) for wait in (0, 1, HOLD + 1, 2 * HOLD + 2)]
            for series in samples.keys() | pages[0].keys():
                if series.startswith("htcondor_log_finding"):  # Only `serve` has these.
                    continue
                served = {page.get(series) for page in pages}
                if served == {None} and "_total{" in series:
                    served = {"0.0"}  # a counter is at 0 one step before its log begins
                assert samples.get(series) in served, (step, series)
    finally:
        scene.live.close()


@pytest.mark.parametrize("name", sampled([p.name for p in sorted(RECORDINGS.iterdir()) if p.is_dir()], every=7))
def test_on_a_recorded_fault(name, tmp_path):
    assert_as_served(RECORDINGS / name, tmp_path)


def test_a_daemon_that_writes_again_is_up_from_that_step_on(tmp_path):
    routine = "".join(f"06/03/24 09:{minute}:30 Number of Active Workers 0\n" for minute in range(10, 20))
    exit_line = "06/03/24 09:00:30 **** condor_schedd (condor_SCHEDD) pid 901 EXITING WITH STATUS 0\n"
    assert_as_served(write(tmp_path / "recording", {"ap/SchedLog": exit_line + routine}), tmp_path)
