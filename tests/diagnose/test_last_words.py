"""A fatal error is never lost, its own reason is told, and the steps fit that reason."""

import json

import pytest

from exporter import jsonstate
from exporter.classify.stream import LogStream, StreamState
from exporter.diagnose.causes import advice_on
from exporter.diagnose.last_words import _TROUBLES
from exporter.parse import fatalerrors
from exporter.pool.state import write_state
from exporter.report import html
from tests.classify.support import NOW, OPTIONS, log, read
from tests.diagnose.support import SECRET, at, findings, report, started, stopped, write


def fatal(words, source="condor_utils/x.cpp"):
    return f'ERROR "{words}" at line 12 in file ./src/{source}'


NO_QUEUE = ("failed to open log /data/spool/job_queue.log, errno = 13", fatal("Failed to initialize job queue log!"))
DUMP = "Caught signal 11: si_code=1, si_pid=0\nStack dump for process 7 at timestamp 1741608000 (9 frames)"
# Each has the last lines, the cause, words of the summary, and words of the first step.
DEATHS = {
    "permission": (NO_QUEUE, "daemon_crashed", "no permission for /data/spool/job_queue.log", "chown -R"),
    "missing": (
        [fatal("Cannot stat /scratch/a: No such file or directory")],
        "daemon_crashed",
        "cannot find /scratch/a",
        "namei -l /scratch/a",
    ),
    "corrupt": (
        [fatal("Error: corrupt log record 7 (byte offset 90) occurred inside closed transaction, recovery failed")],
        "daemon_crashed",
        "job queue",
        "save a copy",
    ),
    "corrupt, with no line break": (
        ["Log /s/job_queue.log is corrupt and needs to be cleaned 03/10/25 12:00:00 " + NO_QUEUE[1]],
        "daemon_crashed",
        "job queue",
        "save a copy",
    ),
    "procd": ([fatal("unable to spawn the ProcD")], "daemon_crashed", "procd", "restart"),
    "assertion": ([fatal("Assertion ERROR on (x)")], "daemon_crashed", "assertions", "bug"),
    "unsorted": ([fatal("The moon is too full")], "daemon_crashed", '"The moon is too full"', "put right"),
    "signal": ([f"Working\n{DUMP}"], "daemon_crashed", "crashed with signal 11", "undo the last change"),
    "windows": (["Intercepting an unhandled exception."], "daemon_crashed", "unhandled exception", "undo"),
    "defrag": (
        [fatal("Invalid draining schedule: soon")],
        "bad_configuration",
        "DEFRAG_DRAINING_SCHEDULE",
        "-v DEFRAG",
    ),
    "router": ([fatal("JOB_ROUTER_NAME must not be empty")], "bad_configuration", "JOB_ROUTER_NAME", "-v JOB_ROUTER"),
    "disk": ([fatal("fsync of /s/job_queue.log failed, errno = 28")], "host_resources", "disk space", "free space"),
}


@pytest.mark.parametrize("file", ["SchedLog", "pasted.txt"])
@pytest.mark.parametrize("name", DEATHS)
def test_the_reason_is_told_whether_or_not_the_daemon_is_known(name, file, tmp_path):
    lines, cause, said, step = DEATHS[name]
    write(tmp_path, {f"ap/{file}": at(0, *lines)})
    printed = report(tmp_path / "ap" / file).as_json()
    (finding,) = printed["findings"]
    assert (finding["cause"], finding["ongoing"] or name == "disk") == (cause, True)
    assert said in finding["summary"] and step in finding["next_steps"][0]
    assert "unknown" not in finding["summary"] and "say why" not in finding["summary"]
    assert ("core file" in " ".join(finding["next_steps"])) == (name in ("assertion", "signal", "windows"))


def test_every_kind_of_trouble_has_words_and_steps():
    kinds = {kind for kind, _ in (*fatalerrors._BY_WORDS, *fatalerrors._BY_SOURCE) if kind}
    kinds |= {kind for _, kind in fatalerrors._ERRORS.values()}
    assert kinds == _TROUBLES.keys() <= advice_on("daemon_crashed").variants.keys()


def test_the_gist_names_only_htcondors_own_files(tmp_path):
    logs = {"ap/SchedLog": at(0, *NO_QUEUE), "ep/StartLog": at(0, fatal("Cannot stat /home/x/y: Permission denied"))}
    assert sorted(each.gist for each in report(write(tmp_path, logs)).findings) == [
        "the schedd has no permission for job_queue.log",
        "the startd has no permission for a file",
    ]


def test_a_collector_gets_the_same_steps(tmp_path):
    (finding,) = findings(tmp_path, {"cm/CollectorLog": at(0, fatal("Cannot stat /var/h/x: Permission denied"))})
    assert finding["cause"] == "collector_down" and "no permission for /var/h/x" in finding["summary"]
    assert "namei -l" in finding["next_steps"][0] and "core file" not in " ".join(finding["next_steps"])


def test_the_latest_death_of_a_loop_gives_the_advice(tmp_path):
    exits = ("The SCHEDD (pid 40) exited with status 4", "restarting /usr/sbin/condor_schedd in 10 seconds")
    master = at(0, started("schedd")) + at(9, *exits) + at(19, started("schedd")) + at(20, *exits)
    own = at(9, fatal("Assertion ERROR on (x)")) + at(19, "** condor_schedd (CONDOR_SCHEDD) STARTING UP")
    (finding,) = findings(tmp_path, {"ap/MasterLog": master, "ap/SchedLog": own + at(20, *NO_QUEUE)})
    assert "chown" in finding["next_steps"][0] and "Assertion" in str(finding["evidence"])


@pytest.mark.parametrize("before", ["Cannot open /var/x: Permission denied", "Done"])
def test_an_old_or_unrelated_line_is_no_reason(before, tmp_path):
    lines = at(0, "Cannot open /var/y: Permission denied") + at(60, before, fatal("Assertion ERROR on (x)"))
    lines += at(900, "** condor_schedd (CONDOR_SCHEDD) STARTING UP", "Cannot open /var/y: Permission denied")
    found = findings(tmp_path, {"ap/SchedLog": lines + at(1900, fatal("The moon is too full"))})
    assert len(found) == 2 and not any("permission" in each["summary"] for each in found)


@pytest.mark.parametrize(
    ("file", "lines", "is_finding"),
    [
        ("StarterLog.slot1", [fatal("Assertion ERROR on (x)")], True),
        ("StarterLog.slot1", [f"Working\n{DUMP}"], True),
        ("StarterLog.slot1", [fatal("Assertion ERROR on (result)", "condor_starter.V6.1/NTsenders.cpp")], False),
        ("StarterLog.slot1", [fatal("FileTransfer CommitFiles Failed", "condor_utils/file_transfer.cpp")], False),
        ("ShadowLog", [f"(1.0) (7): Working\n{DUMP}"], True),
        ("ShadowLog", ["(1.0) (7): " + fatal("Failed to initialize user log: no luck")], False),
        ("GridmanagerLog.carol", [fatal("Too many failures connecting to schedd!")], True),
        ("SchedLog", ["** condor_schedd (CONDOR_SCHEDD) STARTING UP", "** PID = 6", f"Forked\n{DUMP}"], False),
        ("SchedLog", ["Got SIGTERM. Performing graceful shutdown.", fatal("Assertion ERROR on (x)")], False),
    ],
)
def test_a_crash_that_is_no_outage_is_not_lost(file, lines, is_finding, tmp_path):
    printed = report(write(tmp_path, {f"ep/{file}": at(0, *lines)})).as_json()
    quoted = printed["findings"][0]["evidence"] if is_finding else printed["other_errors"]
    assert any(mark in each["text"] for each in quoted for mark in ('ERROR "', "Caught signal", "Stack dump"))
    assert bool(printed["findings"]) == is_finding != bool(printed["other_errors"])


HAD_QUITS = ("HADStateMachine::check the two lists\ndiffer in length", "", "main_shutdown_graceful")
HAD_EXITS = "**** condor_had (condor_HAD) pid 40 EXITING WITH STATUS 0"


@pytest.mark.parametrize("master", [[], at(0, started("had")) + at(50, stopped("had")[1])])
def test_a_daemon_that_quits_by_itself_is_shown_with_its_last_lines(master, tmp_path):
    (finding,) = findings(tmp_path, {"cm/MasterLog": master, "cm/HADLog": at(50, *HAD_QUITS, HAD_EXITS)})
    assert "shut itself down" in finding["summary"] and "the two lists differ in length" in finding["summary"]


def test_one_that_was_asked_to_is_no_finding(tmp_path):
    asked = ("Got SIGTERM. Performing graceful shutdown.", "main_shutdown_graceful", HAD_EXITS)
    printed = report(write(tmp_path, {"cm/HADLog": at(0, *asked)})).as_json()
    assert printed["findings"] == printed["other_errors"] == []


def test_an_exit_with_an_error_has_its_last_lines(tmp_path):
    lines = at(0, "The sky fell", "**** condor_credd (condor_CREDD) pid 40 EXITING WITH STATUS 1")
    (finding,) = findings(tmp_path, {"ap/CredLog": lines})
    assert '"The sky fell"' in finding["summary"] and "core file" not in " ".join(finding["next_steps"])


def test_a_masters_segfault_is_one_incident(tmp_path):
    logs = {
        "ep/MasterLog": at(0, started("startd"), f"Working\n{DUMP}"),
        "ep/StartLog": at(7000, "Our parent process (pid 7) went away; shutting down fast")
        + at(7001, "**** condor_startd (condor_STARTD) pid 40 EXITING WITH STATUS 0"),
    }
    (finding,) = findings(tmp_path, logs)
    assert "The master on ep crashed with signal 11" in finding["summary"]


@pytest.mark.parametrize(("daemon", "lines"), [("schedd", NO_QUEUE), ("had", HAD_QUITS)])
def test_the_last_lines_survive_any_cut_and_a_restart(daemon, lines):
    text, state, found, number = log(*lines), StreamState(daemon), [], 1
    for line in text.splitlines(keepends=True):
        stream = LogStream(daemon, state, OPTIONS)
        found += stream.feed(line, NOW, daemon, number)
        state, number = jsonstate.load(StreamState, json.loads(json.dumps(jsonstate.dump(state)))), number + 1
    assert found == read(daemon, text) and "last_line" in [each.fact.kind for each in found]


def test_its_words_are_withheld_as_lines_are(tmp_path):
    claim = f"<192.0.2.30:9618>#1700000000#7#{SECRET}"
    found = report(write(tmp_path, {"ep/StartLog": at(0, f"Failed for dave {claim}", fatal(f"carol broke {claim}"))}))
    shown = json.dumps(found.as_json()) + html.render(found)
    assert "carol broke" in shown and SECRET not in shown
    for withheld in (
        html.render(found, html.View(show_lines=False), age=0),
        write_state(found, float, with_lines=False).decode(),
    ):
        assert "carol" not in withheld and "dave" not in withheld


def test_a_schedd_without_descriptors_is_one_incident(tmp_path):
    lines = at(0, "Create_Process: pipe() failed with errno 24 (Too many open files).") * 3
    lines += at(0, "spawnJobHandlerRaw: CreateProcess(/usr/sbin/condor_shadow, condor_shadow 1.0 -) failed")
    lines += at(9, "Working\n**** PANIC -- OUT OF FILE DESCRIPTORS at line 9 in dprintf.cpp")
    master = at(0, started("schedd")) + at(300, "The SCHEDD (pid 40) exited with status 44")
    (finding,) = findings(tmp_path, {"ap/SchedLog": lines, "ap/MasterLog": master})
    assert "ran out of file descriptors" in finding["summary"] and "status 44" in finding["summary"]


def test_no_summary_has_the_unknown(tmp_path):
    write(tmp_path, {"ap/pasted.txt": at(0, "Transaction::Commit(): fdatasync() took 50 seconds to run") * 5})
    (finding,) = report(tmp_path / "ap/pasted.txt").findings
    assert finding.summary.startswith("The unnamed daemon on ")
