"""A failure of `condor_config_val` is told with its real cause, and loses neither the logs nor the collectors."""

import subprocess
import sys
from unittest import mock

import pytest

from exporter.config import machine
from exporter.config.condor import CondorConfiguration
from exporter.config.loader import load_settings
from tests.oneshot.support import call, refusal, refused_updates, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for condor_config_val is a shell script")
SYNTAX_ERROR = "Configuration Error Line 2 while reading global config source /etc/condor/condor_config"
BROKEN = f"echo '{SYNTAX_ERROR}' >&2; exit 1"


def defining(**settings):
    cases = "".join(f"{name}) echo '{value}';; " for name, value in settings.items())
    return f'case "$1" in {cases}*) echo "Not defined: $1" >&2; exit 1;; esac'


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that puts a script in the place of condor_config_val, or removes it. The usual folder is `usual`."""
    program = tmp_path / "condor_config_val"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(machine, "log_folder", lambda: tmp_path / "usual")

    def put(script, mode=0o755):
        program.unlink(missing_ok=True)
        if script is not None:
            program.write_text(f"#!/bin/sh\n{script}\n")
            program.chmod(mode)

    return put


def load(condor=None):
    (source,) = load_settings([], None, {"host": "here"}, condor).sources
    return source.path.name, [(address.name, address.port) for address in source.collector_addresses]


@pytest.mark.parametrize(
    ("script", "mode", "words"),
    [
        (BROKEN, 0o755, f'failed with status 1 and said "{SYNTAX_ERROR}"'),
        (r"printf 'two\nlines \033[2J\377' >&2; exit 4", 0o755, 'status 4 and said "two lines \ufffd[2J\ufffd"'),
        ("kill -9 $$", 0o755, "failed with signal 9"),
        ("", 0o644, "cannot be run: Permission denied"),
    ],
)
def test_with_no_logs_to_fall_back_on_the_cause_is_the_error(script, mode, words, install, tmp_path):
    install(script, mode)
    write(tmp_path, {"usual/notes.txt": "not a log\n"})
    assert words in refusal("diagnose", status=1)


def test_a_program_that_hangs_is_asked_only_once(install, tmp_path, caplog):
    write(tmp_path, {"usual/MasterLog": refused_updates()})
    with mock.patch("subprocess.run", side_effect=subprocess.TimeoutExpired("", 10)) as run:
        assert load() == ("usual", [])
    assert run.call_count == 1
    assert "timed out after 10 s" in caplog.text


def test_diagnose_reads_the_usual_folder_when_the_configuration_is_broken(install, tmp_path):
    install(BROKEN)
    write(tmp_path, {"usual/MasterLog": refused_updates()})
    done = call("diagnose")
    assert (done.status, done.err.count(SYNTAX_ERROR)) == (0, 1)
    assert f"the logs in {tmp_path / 'usual'} are read and no collectors are set" in done.err
    assert "10.1.0.1" in done.out


@pytest.mark.parametrize(("script", "words"), [(None, "is not installed"), (defining(), "does not define LOG")])
def test_no_htcondor_or_no_setting_is_mentioned_only_if_there_are_no_logs(script, words, install, tmp_path, caplog):
    install(script)
    assert load() == ("usual", [])
    assert words in caplog.text
    caplog.clear()
    write(tmp_path, {"usual/MasterLog": refused_updates()})
    assert (load(), caplog.text) == (("usual", []), "")


@pytest.mark.parametrize("script", [BROKEN, None])
def test_a_reload_keeps_the_last_answers_until_there_are_new_ones(script, install, caplog):
    condor = CondorConfiguration()
    install(defining(LOG="/own", COLLECTOR_HOST="head", COLLECTOR_PORT=9700))
    before = load(condor)
    install(script)
    assert load(condor) == before == ("own", [("head", 9700)])
    assert "stays in force" in caplog.text
    install(defining(LOG="/moved"))
    assert load(condor) == ("moved", [])
    assert "no longer defines COLLECTOR_HOST" in caplog.text


def test_values_that_cannot_be_read_are_named_and_stop_nothing(install, caplog):
    install(defining(LOG="/own", COLLECTOR_HOST="head, spare:abc, third:9620", COLLECTOR_PORT="9000+1"))
    assert load() == ("own", [("head", 0), ("third", 9620)])
    assert "'spare:abc' is not a collector" in caplog.text
    assert "COLLECTOR_PORT is '9000+1'" in caplog.text
