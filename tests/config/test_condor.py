"""A failure of `condor_config_val` is told with its real cause, and loses neither the logs nor the collectors."""

import subprocess
from datetime import UTC, datetime
from functools import partial
from unittest import mock

import pytest

from exporter.config import machine
from exporter.config.condor import CondorConfiguration
from exporter.config.loader import load_settings
from exporter.follow.discovery import name_of
from exporter.model.timers import Timers
from exporter.scan.finder import find_inputs
from tests.config.htcondor import BROKEN, ORIGIN, SYNTAX_ERROR, defining, needs_shell, put
from tests.oneshot.support import call, refusal, refused_updates, scan, write

pytestmark = needs_shell


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A function that puts a script in the place of condor_config_val, or removes it. The usual folder is `usual`."""
    program = tmp_path / "condor_config_val"
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(machine, "log_folder", lambda: tmp_path / "usual")
    return partial(put, program)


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


def test_a_program_that_hangs_is_asked_only_once_for_each_installation(install, tmp_path, caplog):
    write(tmp_path, {"usual/MasterLog": refused_updates()})
    hangs = mock.patch("subprocess.run", side_effect=subprocess.TimeoutExpired("", 10))
    with mock.patch("shutil.which", return_value="found"), hangs as run:
        assert load() == ("usual", [])
    assert [call.args[0][0] for call in run.call_args_list] == ["condor_config_val", "condor_ce_config_val"]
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


def source_of(*paths, **flags):
    settings = load_settings([*map(str, paths)], None, {"host": "here", **flags})
    return settings.sources[0], settings.timers(settings.sources[0])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"UPDATE_INTERVAL": 900}, Timers(900)),
        ({"STARTD.UPDATE_INTERVAL": "15 * 60", "UPDATE_INTERVAL": 600}, Timers(900)),
        ({"SCHEDD_INTERVAL": 900, "NEGOTIATOR_INTERVAL": 600}, Timers()),  # Neither daemon runs here.
        ({"UPDATE_INTERVAL": 10}, Timers()),  # The master still has the stock interval.
        ({"UPDATE_INTERVAL": 10, "MASTER_UPDATE_INTERVAL": 20}, Timers(20)),
        ({"TOUCH_LOG_INTERVAL": 600}, Timers(touch_log_interval=600)),
        ({"TOUCH_LOG_INTERVAL": 1, "MASTER_BACKOFF_CONSTANT": 1}, Timers()),
        ({"STARTD_NOT_RESPONDING_TIMEOUT": 7200}, Timers(not_responding_timeout=7200)),
        ({"MASTER_STARTD_BACKOFF_CONSTANT": 30}, Timers(master_backoff_constant=30)),
        ({"UPDATE_INTERVAL": "ifThenElse(a, 1, 2)", "TOUCH_LOG_INTERVAL": "1/0"}, Timers()),
    ],
)
def test_the_timers_are_those_of_the_daemons_that_run_here(settings, expected, install):
    install(defining(settings, LOG="/own", DAEMON_LIST="MASTER, STARTD"))
    assert source_of()[1] == expected


def test_each_daemon_is_silent_by_its_own_touch_interval(install):
    install(defining({"MASTER.TOUCH_LOG_INTERVAL": 600}, LOG="/own", DAEMON_LIST="MASTER COLLECTOR"))
    assert [source_of()[1].silent_after(daemon) for daemon in ("master", "collector")] == [1800, 180]


@pytest.mark.parametrize(
    ("settings", "daemons"),
    [
        ({"LOG_TO_SYSLOG": "True"}, {"master", "startd"}),
        ({"STARTD_LOG": "SYSLOG"}, {"startd"}),
        ({"LOG_TO_SYSLOG": "true", "STARTD.LOG_TO_SYSLOG": "false"}, {"master"}),
        ({"LOG_TO_SYSLOG": "false"}, set()),
    ],
)
def test_each_daemon_can_be_told_to_log_to_syslog(settings, daemons, install):
    install(defining({"MASTER_LOG": "/own/MasterLog", "STARTD_LOG": "/own/StartLog"} | settings, LOG="/own"))
    source = source_of()[0]
    assert source.syslog & {"master", "startd"} == daemons
    assert set(source.answers.logs) == {"master", "startd"} - daemons


def test_starters_whose_log_is_syslog_write_files_of_that_name(install, tmp_path):
    install(defining(LOG=tmp_path / "own", STARTER_LOG="SYSLOG"))
    names = [name_of(file, source_of()[0].names) for file in ("SYSLOG.slot1_1", "SYSLOG.testing", "SYSLOG")]
    assert [(name.daemon, bool(name.skipped)) for name in names] == [("starter", False), ("", True), ("", False)]


def test_our_own_settings_win_and_check_says_so(install, tmp_path):
    write(tmp_path, {"own/MasterLog": refused_updates(), "ours.yaml": "update_interval: 60\n"})
    install(defining(LOG=tmp_path / "own", UPDATE_INTERVAL=900, COLLECTOR_HOST="head"))
    source, timers = source_of(update_interval=60, collectors=("other",))
    assert (timers.update_interval, source.collectors) == (60, ("other",))
    lines = [" ".join(line.split()) for line in call("check", "--config", tmp_path / "ours.yaml").out.splitlines()]
    assert f"COLLECTOR_HOST = head {ORIGIN}" in lines
    assert f"UPDATE_INTERVAL = 900 {ORIGIN}; `update_interval` takes its place" in lines


@pytest.mark.parametrize(("path", "is_own"), [("own", 1), ("link", 1), ("own/MasterLog", 1), ("gathered", 0)])
def test_a_path_that_is_htcondors_own_gets_its_answers(path, is_own, install, tmp_path):
    write(tmp_path, {"own/MasterLog": "", "gathered/MasterLog": ""})
    (tmp_path / "link").symlink_to("own")
    install(defining(LOG=tmp_path / "own", COLLECTOR_HOST="head", UPDATE_INTERVAL=900))
    source, timers = source_of(tmp_path / path)
    assert (source.collectors, timers.update_interval) == ((("head",), 900) if is_own else ((), 300))


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("head:962RANDOM, spare", ("spare", "head:0")),
        ("head:9618?sock=collectorRANDOM", ("head:9618",)),
        ("cmRANDOM", ("cm0", "cm1", "cm2")),
    ],
)
def test_a_collector_that_is_drawn_at_random_matches_every_draw(setting, expected, install):
    install(defining(LOG="/own", COLLECTOR_HOST=setting))
    assert source_of()[0].collectors == expected


@pytest.mark.parametrize(
    "output",
    [
        r"LOG: /own\r\n  Defined in 'c', line 3.\r\n\r\nCOLLECTOR_HOST: a, b\r\n",
        r"LOG = /own\n # at: c\n\nCOLLECTOR_HOST @=end\n   a\n   b\n@end\n # at: c\n # raw: \n #   LOG = /other\n",
    ],
    ids=["before 8.2", "several lines"],
)
def test_other_forms_of_an_answer(output, install):
    install(f'printf "{output}"')
    assert load() == ("own", [("a", 9618), ("b", 9618)])


def test_htcondor_ce_is_asked_for_its_own_settings(install, tmp_path):
    install(defining(LOG="/own", COLLECTOR_HOST="head"))
    put(tmp_path / "condor_ce_config_val", defining(LOG=tmp_path / "ce", COLLECTOR_HOST="ce:9619"))
    assert load() == ("own", [("head", 9618)])
    write(tmp_path, {"ce/MasterLog": ""})
    for paths in ([], ["/own", str(tmp_path / "ce")]):
        found = [(each.installation, *each.collectors) for each in load_settings(paths, None, {"host": "h"}).sources]
        assert found == [("condor", "head"), ("condor-ce", "ce:9619")]


def test_a_day_first_format_is_read_as_htcondor_writes_it(install, tmp_path):
    write(tmp_path, {"own/MasterLog": "03/02/24 12:00:00 ** condor_master (CONDOR_MASTER) STARTING UP\n"})
    install(defining(LOG=tmp_path / "own", DEBUG_TIME_FORMAT='"%d/%m/%y %H:%M:%S "'))
    assert scan().total("daemon_start_time_seconds") == datetime(2024, 2, 3, 12, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("also", [(), ("other",)])
def test_logs_outside_the_log_folder_are_read_once_and_their_neighbours_not_at_all(also, install, tmp_path):
    files = ["own/renamed.txt", "other/startd.log", "other/startd.log.old", "jobs/job.slot1", "linked/NegotiatorLog"]
    write(tmp_path, dict.fromkeys([*files, "jobs/job.testing", "jobs/MasterLog"], refused_updates()))
    (tmp_path / "own/NegotiatorLog").symlink_to(tmp_path / files[-1])
    logs = {"SCHEDD": files[0], "STARTD": files[1], "STARTER": "jobs/job", "NEGOTIATOR": files[-1], "HAD": "gone/H"}
    install(defining(LOG=tmp_path / "own", **{f"{name}_LOG": tmp_path / file for name, file in logs.items()}))
    paths = [str(tmp_path / name) for name in ("own", *also)]
    inputs = find_inputs(load_settings(paths, None, {"host": "here"}), 2e9)
    read = sorted((log.daemon, len(log.files)) for log in inputs.logs)
    assert read == [("negotiator", 1), ("schedd", 1), ("startd", 2), ("starter", 1)]
