"""A run of a job fails at most once, and one that somebody stops does not."""

import pytest

from exporter.events.families import JobFailure
from tests.classify.support import banner, counts, expect, log, read

GIVEN = 'Submitting machine is "submit.example.net"'
LAUNCHED = "Create_Process succeeded, pid=77"
NO_INPUT = "DoDownload: SHADOW at 10.1.0.2 failed to send file(s) to <10.1.0.7:4001>: error reading from /in: (errno 2) No such file or directory"
NO_OUTPUT = "DoUpload: (Condor error code 13, subcode 2) STARTER at 10.1.0.7 failed to send file(s) to <10.1.0.2:9618>: error reading from /out: (errno 2) No such file or directory"
DISK_FULL = "STARTER at 10.1.0.7 - |Error: writing to file /in: (errno 28) No space left on device"


def exited(status, pid=77):
    return f"Process exited, pid={pid}, status={status}"


def by(pid, *lines):
    return [line if isinstance(line, int) else f"(pid:{pid}) {line}" for line in lines]


STARTER = {
    "a good run": ((GIVEN, LAUNCHED, 3, exited(0)), ""),
    "a quick exit": ((GIVEN, LAUNCHED, 10, exited(127)), "job_failure quick_exit"),
    "an exit after some work": ((GIVEN, LAUNCHED, 11, exited(1)), ""),
    "a quick exit after a long transfer": ((GIVEN, 600, LAUNCHED, 601, exited(1)), "job_failure quick_exit"),
    "a checkpoint": ((GIVEN, LAUNCHED, 3, exited(85), "Create_Process succeeded, pid=78", 6, exited(0, 78)), ""),
    "a checkpoint with a status of its own": (
        (GIVEN, LAUNCHED, 1, exited(77), 20, "Create_Process succeeded, pid=78", exited(0, 78)),
        "",
    ),
    "an error soon after a checkpoint": (
        (GIVEN, LAUNCHED, exited(77), "Create_Process succeeded, pid=78", exited(1, 78)),
        "job_failure quick_exit",
    ),
    "a crash after hours": ((GIVEN, LAUNCHED, 9000, "Process exited, pid=77, signal=4"), "job_failure signal"),
    "a signal that the starter sent": (
        (GIVEN, LAUNCHED, 50, "ShutdownFast all jobs.", "Process exited, pid=77, signal=9"),
        "",
    ),
    "a job over its memory limit": (
        (GIVEN, LAUNCHED, 50, "Job was held due to OOM event: over the limit", "Process exited, pid=77, signal=9"),
        "",
    ),
    "a helper that exits": ((GIVEN, LAUNCHED, 2, "Create_Process succeeded, pid=78", exited(255, 78)), ""),
    "a quick exit and no output": ((GIVEN, LAUNCHED, exited(1), NO_OUTPUT), "job_failure quick_exit"),
    "no output after hours": ((GIVEN, LAUNCHED, 9000, exited(0), NO_OUTPUT, 9060, NO_OUTPUT), "job_failure output"),
    "no input in version 8": (
        (GIVEN, NO_INPUT, 'ERROR "Failed to transfer files" at line 9 in file jic_shadow.cpp'),
        "job_failure input",
    ),
    "three lines on one start": (
        (
            GIVEN,
            "couldn't create dir /e/dir_9: Permission denied",
            "Failed to initialize JobInfoCommunicator, aborting",
            "Unable to start job.",
        ),
        "job_failure start",
    ),
    "a starter that dies trying": (
        (GIVEN, 'ERROR "Assertion ERROR on (ad)" at line 9 in file starter.cpp'),
        "job_failure start",
    ),
    "a starter that dies later": (
        (GIVEN, LAUNCHED, 50, 'ERROR "Assertion ERROR on (ad)" at line 9 in file starter.cpp'),
        "",
    ),
    "a removal in mid-transfer": ((GIVEN, "Got SIGQUIT.  Performing fast shutdown.", "Failed to transfer files: "), ""),
    "a job that is vacated at once": ((GIVEN, LAUNCHED, "ShutdownGraceful all jobs.", exited(143)), ""),
    "a reconnect": ((GIVEN, LAUNCHED, 90, "Communicating with shadow <10.1.0.2:9618>"), ""),
}


@pytest.mark.parametrize("name", STARTER)
@pytest.mark.parametrize("has_pids", [True, False], ids=["with pids", "without"])
def test_a_starters_run_counts_once_each_time(name, has_pids):
    lines, failure = STARTER[name]
    first, second = (by(pid, *lines) if has_pids else lines for pid in (70, 71))
    later = [line + 20_000 if isinstance(line, int) else line for line in second]
    assert counts("starter", *first, 20_000, *later) == expect(f"job_run; {failure};" * 2)


def test_the_startds_test_of_the_starter_is_no_run():
    assert counts("starter", "Starter running a local job with no shadow", "Failed to start job, exiting") == {}


def test_a_full_disk_counts_once_for_a_transfer_that_a_child_makes():
    child = by(
        71,
        "ReliSock::get_file: write() returned -1: No space left on device (errno=28)",
        f"DoDownload: consuming rest of transfer and failing after encountering the following error: {DISK_FULL}",
    )
    lines = (
        *by(70, GIVEN),
        *child,
        *by(70, "File transfer failed (status=0).", f"Failed to transfer files: {DISK_FULL}"),
    )
    assert counts("starter", *lines) == expect("job_run; job_failure input; host_error disk")


def test_two_starters_in_one_log_fail_apart():
    lines = *by(70, GIVEN), *by(71, GIVEN, LAUNCHED), *by(70, "Failed to start job, exiting"), *by(71, exited(2))
    assert counts("starter", *lines) == expect("job_run; job_run; job_failure start; job_failure quick_exit")


def test_a_failed_start_quotes_the_line_that_says_why():
    found = read("starter", log(GIVEN, "Could not mount the overlay at /scratch", "Failed to start job, exiting"))
    (failure,) = (event for event in found if isinstance(event.fact, JobFailure))
    assert (failure.line, failure.text[-8:]) == (2, b"/scratch")


KILLED = "Shadow pid 81 died with signal 9 (Killed)"
SCHEDD = {
    "a hold in two lines": (("Putting job 8.2 on hold", "Job 8.2 put on hold: it failed"), "job_failure held"),
    "two holds": (("Putting job 8.2 on hold", "Job 8.3 put on hold: it failed"), "job_failure held; job_failure held"),
    "a person's hold": (("Job 8.2 put on hold: via condor_hold (by user carol)",), ""),
    "a missing library": (
        ("Shadow pid 81 for job 8.2 exited with status 127", "ERROR: Shadow exited with unknown value 127!"),
        "job_failure shadow",
    ),
    "the OOM killer": ((KILLED,), "job_failure shadow"),
    "a shadow that the schedd kills": (("Sent signal 9 to shadow [pid 81] for job 8.2", KILLED), ""),
    "a schedd that stops": (("Got SIGTERM. Performing graceful shutdown.", KILLED), ""),
    "a schedd that has started again": (
        ("Got SIGTERM. Performing graceful shutdown.", *banner("schedd"), KILLED),
        "job_failure shadow",
    ),
}


@pytest.mark.parametrize("name", SCHEDD)
def test_the_schedds_failures(name):
    lines, counted = SCHEDD[name]
    assert counts("schedd", *lines) == expect(counted)
