"""The real command, in each format."""

import json
import os
import subprocess
import sys

import pytest

from tests.diagnose.support import SECRET, at, every, failed_update, hostile_logs, write
from tests.support import COMMAND, ENVIRONMENT, RECORDINGS, run

FORMATS = ["text", "json", "html"]


@pytest.mark.parametrize("form", FORMATS)
def test_log_text_stays_text_and_holds_no_secret(form, tmp_path):
    done = run("diagnose", "--format", form, "--log.level", "debug", hostile_logs(tmp_path))
    output = done.stdout + done.stderr
    assert "#1700000000#7#..." in output and "document.title" in output
    assert SECRET not in output and "Encryption" not in output
    decoded = json.dumps(json.loads(done.stdout), ensure_ascii=False) if form == "json" else output
    assert not {"\x1b", "\x07", "\u202e", "\x9b"} & set(decoded) and "\\u001b" not in decoded
    assert form != "html" or "<script" not in output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_our_colours_and_none_of_the_logs_codes(tmp_path):
    ours, theirs = os.openpty()
    environment = {"TZ": "UTC", "TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    process = subprocess.Popen(
        [*COMMAND, "diagnose", hostile_logs(tmp_path)], stdout=theirs, env=ENVIRONMENT | environment
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # how a terminal says that it has ended
        while chunk := terminal.read(4096):
            shown += chunk
    assert process.wait() == 0
    assert b"\x1b[1m" in shown and b"[bold]" in shown
    assert b"\x1b[2J" not in shown and b"\x1b]0" not in shown


def test_a_host_name_cannot_get_into_a_command(tmp_path):
    write(tmp_path, {"StartLog": at(0, "Cannot open a pipe: Too many open files")})
    (finding,) = json.loads(run("diagnose", "--format", "json", "--host", "a;b", tmp_path).stdout)["findings"]
    assert "a;b" not in " ".join(finding["next_steps"]) and "On HOST" in finding["next_steps"][0]


def test_text_fits_80_columns_in_a_pipe():
    text = run("diagnose", RECORDINGS / "header-options").stdout
    assert max(map(len, text.splitlines())) <= 80 and "\x1b" not in text
    assert text.index("1. No answer from the collector") < text.index("2. A daemon crashed")
    assert "cm/MasterLog:" in text and "`systemctl start condor`" in text


def test_a_healthy_pool_says_what_was_read():
    text = run("diagnose", RECORDINGS / "healthy").stdout
    assert text.startswith("No findings.\nRead ") and "3 hosts (ap, cm and ep)" in text


def test_json_from_standard_input(tmp_path):
    log = write(tmp_path, {"x": every(300, 0, 700, *failed_update())}) / "x"
    (finding,) = json.loads(run("diagnose", "--format", "json", "--host", "ep", "-", stdin=log.read_bytes()).stdout)[
        "findings"
    ]
    assert (finding["cause"], finding["hosts"], finding["ongoing"]) == (
        "collector_down",
        ["cm.example.org", "ep"],
        True,
    )
    assert (finding["first"], finding["last"]) == ("2025-03-10T12:00:00+00:00", "2025-03-10T12:10:00+00:00")
    assert [(quote["line"], quote["text"][18:28]) for quote in finding["evidence"]] == [
        (1, "attempt to"),
        (3, "Failed to "),
    ]


def test_too_few_logs_get_the_way_to_gather_more():
    assert "rsync" in run("diagnose", RECORDINGS / "manager-down" / "ep").stdout
    assert "rsync" not in run("diagnose", RECORDINGS / "manager-down").stdout


def test_a_time_with_no_lines_is_not_called_healthy():
    assert "no lines in the time given" in run("diagnose", "--since", "2090-01-01", RECORDINGS / "manager-down").stdout


def test_a_file_that_is_no_log_is_an_error(tmp_path):
    (tmp_path / "MasterLog").write_text("Dear all,\nmy pool is down.\n")
    done = run("diagnose", tmp_path, check=False)
    assert done.returncode == 1 and not done.stdout and "header" in done.stderr
