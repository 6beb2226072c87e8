"""What goes wrong gets one line with cause and remedy, and the right exit status."""

import errno
import gzip
import os
import signal
import subprocess
import sys

import pytest

from exporter.follow import system
from tests.oneshot.support import call, refusal, refused_updates, write
from tests.support import COMMAND, ENVIRONMENT, PATIENCE, RECORDINGS, Page

each_command = pytest.mark.parametrize("command", ["scan", "check", "backfill"])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and /dev/full")
ONE_LOG = [RECORDINGS / "healthy/ep/StartLog", "--host", "ep"]


def failure(*arguments, stdin=b""):
    done = call(*arguments, stdin=stdin)
    assert done.err.count("\n") == 1, done.err
    return done.status, done.err


def deny(monkeypatch, owner, function, denied):
    """Root may read anything, so file modes would not do."""
    real = getattr(owner, function)

    def guarded(path, *more):
        if str(path) == str(denied):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, *more)

    monkeypatch.setattr(owner, function, guarded)


@each_command
def test_a_missing_folder(command, tmp_path):
    status, message = failure(command, tmp_path / "logs")
    assert status == 2
    assert f"{tmp_path / 'logs'} does not exist; `condor_config_val LOG`" in message


@pytest.mark.parametrize("path", ["*Log", "$(LOG)", "%CONDOR%/log"])
def test_a_pattern_or_variable_that_no_shell_expanded(path, tmp_path):
    assert "patterns and variables are not expanded" in refusal("scan", tmp_path / path)


@each_command
def test_a_folder_without_logs(command, tmp_path):
    status, message = failure(command, write(tmp_path, {"notes.txt": "hello\n", "spool/job.ad": "A = 1\n"}))
    assert status == 1
    assert f"no HTCondor logs in {tmp_path}; give the folder that holds MasterLog" in message


@each_command
def test_an_unreadable_folder(command, tmp_path, monkeypatch):
    deny(monkeypatch, os, "scandir", tmp_path)
    status, message = failure(command, tmp_path)
    assert status == 1
    assert f"cannot read {tmp_path}: permission denied; run as a user that may" in message


@pytest.mark.parametrize(
    ("owner", "function", "path"), [(os, "listdir", "b"), (system, "open_for_reading", "b/StartLog")]
)
def test_what_can_be_read_is_printed_and_the_rest_fails_the_run(owner, function, path, tmp_path, monkeypatch):
    write(tmp_path, {"a/StartLog": refused_updates(), "b/StartLog": refused_updates()})
    deny(monkeypatch, owner, function, tmp_path / path)
    done = call("scan", tmp_path)
    assert (done.status, done.err.count(f"cannot read {tmp_path / path}: permission denied")) == (1, 1)
    page = Page(done.out)
    assert (page.total("socket_errors", host="a"), page.total("daemon_up", host="b")) == (1, None)
    assert page.total("exporter_read_problems", reason="unreadable") == 1


_PACKED = gzip.compress(refused_updates(50).encode())


@pytest.mark.parametrize(
    ("content", "counted"),
    [
        (_PACKED[:-8], 50),
        (_PACKED[:-8] + bytes(8), 50),
        (_PACKED[:12] + b"\xff" * 99, None),
        (b"\x1f\x8bnot gzip at all", None),
    ],
    ids=["cut short", "wrong checksum", "damaged", "only its mark"],
)
def test_a_broken_gzip_file_is_counted_up_to_the_damage(content, counted, tmp_path):
    for done in (call("scan", write(tmp_path, {"StartLog.gz": content})), call("scan", "-", stdin=content)):
        assert (done.status, done.err.count("\n"), Page(done.out).total("socket_errors")) == (1, 1, counted)
        assert "the gzip data is damaged or cut short; copy the file again" in done.err


def test_empty_standard_input():
    assert "standard input is empty" in refusal("scan", "-", status=1)


def test_an_archive_of_another_format(tmp_path):
    assert "unpack it first" in refusal("scan", write(tmp_path, {"logs.7z": _PACKED}) / "logs.7z")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["scan", "--hots", "a"], "did you mean --host?"),
        (["scan", "--step", "5"], "--step is a flag of backfill"),
        (["scna"], "did you mean `scan`?"),
        (["scan", "--timezone", "Europe/Berln"], "did you mean 'Europe/Berlin'?"),
        (["scan", "--collector", "head:99999"], "write HOST or HOST:PORT"),
        (["scan", "--host", ""], "cannot be a label"),
        (["backfill", "--step", "0"], "is not a time span"),
        (["backfill", "--label", "pool"], "write NAME=VALUE"),
        (["backfill", "--label", "daemon=x"], "one of the metrics' own labels"),
        (["backfill", "--since", "last week"], "is not a time"),
        (["backfill", "--since", "1h", "--until", "2h"], "swap them"),
    ],
)
def test_a_wrong_call(arguments, words):
    assert words in refusal(*arguments, *ONE_LOG)


def test_a_files_name_cannot_steer_the_terminal(tmp_path):
    assert "\x1b" not in refusal("scan", tmp_path / "\x1b[2J\nlogs")


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": ENVIRONMENT} | options
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **options)


def test_a_closed_pipe_ends_it_quietly():
    with start("backfill", *ONE_LOG, "--step", "1") as process:
        assert process.stdout.readline().startswith(b"# HELP")
        process.stdout.close()
        assert (process.stderr.read(), process.wait(PATIENCE)) == (b"", 0)


@linux_only
def test_ctrl_c():
    with start(
        "backfill", *ONE_LOG, "--step", "1", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdout.readline()  # it cannot finish, as nobody reads the rest
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 130
        assert process.stderr.read() == b"htcondor-log-exporter: interrupted, so the output is incomplete\n"


@linux_only
def test_a_full_disk_and_a_closed_output():
    with open("/dev/full", "wb") as full, start("scan", *ONE_LOG, stdout=full) as process:
        message = process.stderr.read()
    assert (process.returncode, message.count(b"\n"), b"cannot write the output" in message) == (1, 1, True)
    with start("scan", *ONE_LOG, preexec_fn=lambda: os.close(1)) as process:
        message = process.stderr.read()
    assert (process.returncode, message.count(b"\n"), b"standard output is closed" in message) == (2, 1, True)
