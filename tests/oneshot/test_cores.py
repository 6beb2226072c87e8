"""Several processes give exactly what one gives."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from exporter.errors import ExporterError, UsageError
from exporter.scan import cores
from tests.oneshot.support import call, refused_updates, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux uses several cores")
TESTS = Path(__file__).parents[1]
BLACK_HOLE = min(TESTS.glob("runs/*/ap/ShadowLog")).parents[1]
JSON = ("--format", "json")


@pytest.fixture
def on_cores(monkeypatch):
    """Calls a command on that many cores, in small blocks. Gives its result, and how many processes helped."""
    monkeypatch.setattr("exporter.scan.cores.LEAST_SHARE", 1)
    monkeypatch.setattr("exporter.scan.blocks.MAX_PASTE", 100)
    monkeypatch.setattr("exporter.follow.files.BLOCK", 3000)
    started, elsewhere = [], cores.elsewhere
    monkeypatch.setattr(cores, "elsewhere", lambda *work: started.append(work) or elsewhere(*work))

    def run(count, *arguments, **named):
        monkeypatch.setattr(cores, "usable_cores", lambda: count)
        started.clear()
        return call(*arguments, **named), len(started)

    return run


def assert_same(on_cores, *arguments, **named):
    alone, helpers = on_cores(1, *arguments, **named)
    assert alone.out and not helpers
    shared, helpers = on_cores(3, *arguments, **named)
    assert helpers and shared == alone
    return alone, helpers


@pytest.fixture
def pool(tmp_path):
    recording = TESTS / "recordings/manager-down"
    for name in ("cm", "ap", *(f"ep{number}" for number in range(6))):
        shutil.copytree(recording / name[:2], tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("command", [("scan",), ("check",), ("diagnose", *JSON)])
def test_hosts_are_shared_out(on_cores, pool, command):
    write(pool, {"ep1/StartLog.1.gz": gzip.compress(refused_updates(50).encode())[:-20], "ep4/KbdLog": "no header\n"})
    done, helpers = assert_same(on_cores, *command, pool)
    assert (done.status, helpers) == (1, 2)
    assert "ep1/StartLog.1.gz" in done.err and "ep4/KbdLog" in done.err


@pytest.mark.parametrize("command", [("scan",), ("diagnose", *JSON), ("jobs", *JSON)])
def test_one_hosts_logs_are_shared_out(on_cores, command):
    assert_same(on_cores, *command, BLACK_HOLE / "ap")


def test_the_last_line_before_until_is_the_same(on_cores):
    lines = (BLACK_HOLE / "ap/ShadowLog").read_text().splitlines()
    stamp = lines[len(lines) // 2]
    until = f"20{stamp[6:8]}-{stamp[:2]}-{stamp[3:5]} {stamp[9:17]}"
    assert_same(on_cores, "diagnose", *JSON, "--until", until, BLACK_HOLE / "ap")


def test_a_stream_is_read_beside_files(on_cores):
    stream = b"".join(path.read_bytes() for path in sorted((BLACK_HOLE / "ap").glob("S*Log")))
    assert_same(on_cores, "scan", "-", TESTS / "recordings/manager-down/cm", stdin=stream)


@pytest.mark.parametrize("hosts", ["many", "one"])
def test_the_result_is_the_same_where_no_process_can_be_started(on_cores, pool, monkeypatch, hosts):
    def fork():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", fork)
    assert_same(on_cores, "scan", pool if hosts == "many" else BLACK_HOLE / "ap")


def test_little_is_read_in_one_process():
    assert cores.shares([cores.LEAST_SHARE // 3] * 5, 8) == [[0, 1, 2, 3, 4]]
    assert cores.shares([cores.LEAST_SHARE, 0, cores.LEAST_SHARE], 8) == [[1, 2], [0]]
    assert cores.shares([9 * cores.LEAST_SHARE], 8) == [[0]]


def test_a_helpers_error_is_ours():
    def work():
        yield 1
        raise UsageError("wrong")

    with cores.elsewhere(work) as sent, pytest.raises(UsageError, match="wrong"):
        assert next(sent) == 1
        next(sent)


def test_a_bug_in_a_helper_shows_its_place():
    def broken():
        raise KeyError(lambda: "cannot be pickled")

    with cores.elsewhere(broken) as sent, pytest.raises(RuntimeError, match="in broken"):
        next(sent)


def test_a_killed_helper_is_no_end_of_the_logs():
    dying = cores.elsewhere(lambda: os.kill(os.getpid(), signal.SIGKILL))
    with dying as sent, pytest.raises(ExporterError, match="was killed"):
        next(sent)


KILLED_WHILE_HELPED = """
import os, signal
from exporter.scan import cores

def work():
    yield
    signal.alarm(120)
    signal.pause()

with cores.elsewhere(work) as sent:
    next(sent)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_busy_helper_ends_with_a_killed_command():
    """The output ends only when the helper, which has it too, is gone."""
    done = subprocess.run([sys.executable, "-c", KILLED_WHILE_HELPED], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")
