"""Which lines are a bad setting, which are other errors, and which are harmless."""

import pytest

from exporter.events.families import OtherError
from exporter.events.lifecycle import Misconfigured
from tests.classify.support import banner, log, read
from tests.diagnose.support import at, report, write
from tests.support import scan

PLUGIN = "FILETRANSFER: Failed to execute /usr/libexec/condor/{}_plugin -classad: {} skipping"
ROTATION = "WARNING: Failed to rotate old log into file /var/log/condor/Log.old!"
NOT_SENT = "(88.2) (51): DoUpload: SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:40001>"


def facts(kind, daemon, *lines):
    return [event.fact for event in read(daemon, log(*lines)) if isinstance(event.fact, kind)]


def fatal(text):
    return f'ERROR "{text}" at line 9 in file main.cpp'


def test_a_typo_in_the_daemon_list_is_no_crash(tmp_path):
    said = "SHEDD is in the DAEMON_LIST parameter, but there is no executable path for it defined in the config files!"
    write(tmp_path, {"ap/MasterLog": at(0, *banner("master"), said, fatal("Must have the path to SHEDD defined."))})
    assert [finding["cause"] for finding in report(tmp_path).as_json()["findings"]] == ["bad_configuration"]
    assert scan(tmp_path).total("daemon_misconfigured") == 1


@pytest.mark.parametrize(
    ("daemon", "line", "setting"),
    [
        ("master", fatal("Must have the path to SHEDD defined."), "DAEMON_LIST"),
        ("master", fatal("ERROR: Failed to parse SCHEDD_ENVIRONMENT in config file: x"), "SCHEDD_ENVIRONMENT"),
        ("master", "Invalid config! MAX_PROCD_LOG must be a size, not a time in this version.", "MAX_PROCD_LOG"),
        ("negotiator", fatal("SPOOL not defined!"), "SPOOL"),
        ("schedd", fatal("SECMAN: SEC_READ_INTEGRITY=ON is invalid!"), "SEC_READ_INTEGRITY"),
        ("startd", fatal("START expression not defined!"), "START"),
        ("startd", 'ERROR: Bad description of slot type 2: "half" is invalid.', "SLOT_TYPE"),
        ("had", "HAD configuration error: no HAD_LIST in config file", "HAD_LIST"),
    ],
)
def test_a_bad_setting_is_named(daemon, line, setting):
    assert {fact.setting for fact in facts(Misconfigured, daemon, line)} == {setting}


@pytest.mark.parametrize(
    ("daemon", "line"),
    [
        ("schedd", "ERROR saving to history file (/srv/spool/history): Permission denied"),
        ("schedd", ROTATION),
        ("schedd", "SharedPortEndpoint: failed to open /run/condor/shared_port_ad: Permission denied"),
        ("schedd", "Sock::bindWithin - failed to bind to port 700: Permission denied"),
        ("starter", PLUGIN.format("stash", "Permission denied")),
        ("starter", PLUGIN.format("curl", "No such file or directory")),
        ("startd", "Failed to write ToE tag to .job.ad file (122): Disk quota exceeded"),
        ("startd", 'Result of "unregister_family" operation from ProcD: ERROR: Bad command'),
        ("shadow", NOT_SENT + ": the disk is on fire"),
    ],
)
def test_the_only_sign_of_a_fault_is_an_other_error(daemon, line):
    assert len(facts(OtherError, daemon, line)) == 1


@pytest.mark.parametrize(
    ("daemon", "line"),
    [
        ("collector", ROTATION),
        ("starter", PLUGIN.format("stash", "No such file or directory")),
        ("starter", "(pid:51) (88.2)  Failed to write ToE tag to .job.ad file (13): Permission denied"),
        ("shadow", NOT_SENT),
    ],
)
def test_a_healthy_pools_line_is_none(daemon, line):
    assert facts(OtherError, daemon, line) == []


def test_rules_see_the_lines_of_a_local_job():
    line = "attempt to connect to <10.1.0.2:9618> failed: Connection refused (connect errno = 111)."
    (plain,) = facts(object, "starter", f"(pid:51) {line}")
    assert facts(object, "starter", f"(pid:51) (88.2)  {line}") == [plain]
