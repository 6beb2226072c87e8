"""A job's arguments and environment are kept nowhere."""

import json

import pytest

from exporter.parse.secrets import cut_secrets
from exporter.pool.state import write_state
from exporter.serve.observation import observe_live
from tests.live.rig import Rig, resealed
from tests.oneshot.support import call, write

ERRNO = "(errno=2: 'No such file or directory')"
FAILED = f"Failed to execute '/opt/solve' with arguments {{}}: {ERRNO}"
MESSAGES = [
    FAILED,
    f'ERROR "Error from slot1@n07: {FAILED}" at line 560 in file pseudo_ops.cpp',
    f"Job 8.0 put on hold: Error from slot1@n07: {FAILED} (by user condor)",
    "Failed to execute '/opt/solve' with arguments {}: Permission denied",
    "ERROR \"Failed to execute '/opt/solve' with arguments {}: Exec format error\" at line 9 in file a.cpp",
    f"Failed to execute 'a' with arguments {{}}: invalid interpreter (/bin/x) specified on first line of script {ERRNO}",
    "Failed to execute '/opt/solve' with arguments {}",
    f"Create_Process(/opt/solve,{{}}, ...) failed: {ERRNO}",
    'ERROR "Create_Process(/opt/pre,{}, ...) failed" at line 281 in file script_proc.cpp',
    'ERROR "Create_Process(/opt/tool {}, ...) failed" at line 309 in file tool_daemon_proc.cpp',
    "About to exec /opt/solve {}",
    "About to exec Pre script: /opt/pre {}",
    "Using wrapper /opt/wrapper to exec /opt/solve {}",
    "Attempting to run: /usr/bin/sudo /usr/bin/docker create {}",
    "Runnning: /usr/bin/docker run {}",
    "Error running singularity test job: {}",
    "Non zero return code 255 from singularity test of {}",
    "Arguments updated for executing with singularity: {}",
    "Env = {}",
    "PreEnv = {}",
    "New env: {}",
    "JavaProc: Args={}",
    "Updating Job Queue: SetAttribute(Environment = {}",
    "Failed to parse line to a ClassAd expression: Arguments = {}",
    "Failed to read job arguments: {}",
    "Failed to read job arguments from job ad: {}",
    "Failed to read environment from JobAd: {}",
    "ERROR: Missing '=' after environment variable {}",
    "SetAttribute received invalid attribute value {} for job 8.0, ignoring",
]
WORDS = [
    "MYSQL_PWD=hunter2 --auth hunter2 ghp_hunter2",
    "-c 'echo hunter2: Not this, ...) failed: (errno=1: 'hunter2') hunter2'",
    "#1#2#hunter2) hunter2",
    "hunter2 " * 400 + "x",
]


@pytest.mark.parametrize("message", MESSAGES)
def test_they_are_cut_whole_and_the_daemons_words_stay(message):
    ends_itself = "errno" in message
    for words in WORDS if ends_itself else (WORDS[0], *WORDS[2:]):
        cut = cut_secrets(message.format(words).encode())
        assert cut == cut_secrets(cut) == message.format("...").encode()


@pytest.mark.parametrize(
    "message",
    [
        f"Create_Process(/opt/solve,, ...) failed: {ERRNO}",
        "Create_Process(/usr/sbin/condor_schedd): child failed with errno 13 (Permission denied) before exec()",
        "my_popenv: Failed to exec /usr/bin/hook, errno=2 (No such file or directory)",
        "Failed to run '/usr/bin/docker info' errno=2 No such file or directory.",
        "Request to run on slot1@n07 <10.1.0.7:9618> was REFUSED",
        "bind failed: Invalid argument",
    ],
)
def test_other_lines_stay(message):
    assert cut_secrets(message.encode()) == message.encode()


def failed_runs():
    """The messages of each log, for jobs that cannot be started."""
    failed, logs = FAILED.format(WORDS[0]), {"ShadowLog": [], "StarterLog.slot1": []}
    for job in range(6):
        logs["ShadowLog"] += [
            f"(8.{job}) (7{job}): Request to run on slot1@n07 <10.1.0.7:9618> was ACCEPTED",
            f'(8.{job}) (7{job}): ERROR "Error from slot1@n07: {failed}" at line 560 in file pseudo_ops.cpp',
            f"(8.{job}) (7{job}): Job 8.{job} going into Hold state (code 6,2): Error from slot1@n07: {failed}",
            f"(8.{job}) (7{job}): **** condor_shadow (condor_SHADOW) pid 7{job} EXITING WITH STATUS 112",
        ]
        logs["StarterLog.slot1"] += [
            f"(pid:9{job}) Starting a VANILLA universe job with ID: 8.{job}",
            f"(pid:9{job}) About to exec /opt/solve {WORDS[0]}",
            f"(pid:9{job}) Create_Process(/opt/solve,{WORDS[0]}, ...) failed: {ERRNO}",
            f"(pid:9{job}) Failed to start job, exiting",
        ]
    return logs


@pytest.mark.parametrize(
    "command", ["diagnose", "diagnose --format json", "diagnose --format html", "jobs --job 8", "jobs --format json"]
)
def test_no_report_has_them(command, tmp_path):
    logs = {name: "".join(f"06/03/24 09:00:00 {line}\n" for line in lines) for name, lines in failed_runs().items()}
    out = call(*command.split(), write(tmp_path, logs)).out
    assert "/opt/solve" in out and "hunter2" not in out


@pytest.mark.parametrize("is_older", [False, True])
def test_neither_the_checkpoint_nor_the_state_has_them(is_older, tmp_path):
    rig = Rig(tmp_path)
    logs = {name: rig.log(name) for name in failed_runs()}
    rig.start()
    for name, lines in failed_runs().items():
        logs[name].say(*lines)
    rig.wait(60)
    if is_older:
        rig.crash()
        saved = rig.checkpoint.read_text().replace("arguments ...", f"arguments {WORDS[0]}")
        assert "hunter2" in saved
        rig.checkpoint.write_text(resealed(json.loads(saved) | {"version": 2}))
        rig.start()
    state = write_state(observe_live(rig.live.reading(), rig.clock(), 86400), rig.clock, with_lines=True).decode()
    for kept in (state, rig.checkpoint.read_text()):
        assert "/opt/solve" in kept and "hunter2" not in kept
    rig.crash()
