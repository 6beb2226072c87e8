"""What a job's owner writes is not the daemon speaking."""

import json
from collections import Counter
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest

from exporter import jsonstate
from exporter.classify.laterlines import MAX_QUOTED
from exporter.classify.quotations import built_in_quotations
from exporter.classify.stream import LogStream, StreamState
from exporter.events.families import OtherError, SiteCount
from exporter.parse.header import Dialect
from tests.classify.support import (
    EP,
    MATCHERS,
    NOW,
    OPTIONS,
    T0,
    banner,
    connect_failed,
    counts,
    expect,
    log,
    read,
    refused_update,
    tally,
)
from tests.classify.test_rules import with_site_rules
from tests.live.rig import Rig
from tests.model.support import reloaded

QUOTATIONS = built_in_quotations()
SAMPLES = [(each, sample) for each in QUOTATIONS.listed for sample in each.samples]
each_sample = pytest.mark.parametrize(("quotation", "sample"), SAMPLES, ids=[sample[:40] for _, sample in SAMPLES])
ERRORS = ("No space left on device", "Read-only file system", "Too many open files", "Cannot allocate memory")
WORDS = [
    *ERRORS,
    *(f"write: {error}" for error in ERRORS),
    "errno = 28 (No space left on device)",
    "it failed with an error",
    "see the config file for SLOT_TYPE",
    "fsync() took 900 seconds",
    "DENIED authorization of server 'eve@example.net/10.1.0.2'",
    "file descriptor safety level exceeded:  limit 3,  fd 9",
    f"06/02/25 14:00:00 {connect_failed()}",
]
SCHEDD = "%m/%d/%y %H:%M:%S (pid:18) "
SHADOW = "%m/%d/%y %H:%M:%S (88.2) (54): "
HEADERS = {"schedd": SCHEDD, "starter": SCHEDD, "shadow": SHADOW}
TRACEBACK = (
    'Traceback (most recent call last):\n  File "solve.py", line 3, in <module>\n\n'
    "OSError: [Errno 28] No space left on device\nerrno: 28\nStack dump for process 18 at timestamp 1 (9 frames)"
)
OUTAGE = (*refused_update(), *banner("schedd"), "Job 7.0 put on hold: other (by user dave)", *refused_update())
DOWN = expect("socket_error connect refused; collector_failure refused")


def pasted(*lines, **options):
    return "see this:\n" + log(*lines, **options).decode().rstrip()


def kinds(found):
    return [event.fact.kind for event in found]


def failures(found):
    """All that is counted as a failure, but for that of the job itself."""
    return [kind for kind in kinds(found) if kind.endswith(("_error", "_failure")) and kind != "job_failure"]


@each_sample
def test_a_sample_falls_under_its_quotation_and_is_found(quotation, sample):
    message = sample.replace("{}", "words").encode()
    assert QUOTATIONS.of(message) is quotation
    assert all(MATCHERS.of(daemon).find(message)[1] for daemon in quotation.daemons)
    assert b"words" not in QUOTATIONS.own_words(message)


@each_sample
def test_quoted_words_count_as_harmless_ones_do(quotation, sample):
    for daemon in (*quotation.daemons, "unknown"):
        harmless = kinds(read(daemon, log(sample.replace("{}", "words"))))
        for words in WORDS:
            assert kinds(read(daemon, log(sample.replace("{}", words)))) == harmless, (daemon, words)


@each_sample
@pytest.mark.parametrize("words", [TRACEBACK, pasted(*OUTAGE, at=-60, header=SCHEDD)], ids=["traceback", "log"])
def test_quoted_lines_count_as_harmless_words_do_and_the_next_message_counts(quotation, sample, words):
    for daemon in quotation.daemons:
        harmless, found = (
            read(daemon, log(sample.replace("{}", each), *refused_update(), header=HEADERS[daemon]))
            for each in ("words", words)
        )
        assert failures(found) == failures(harmless)
        assert tally(found) == tally(harmless)
        assert DOWN.items() <= tally(found).items()


@pytest.mark.parametrize("error", [*ERRORS, "Too many open files in system"])
@pytest.mark.parametrize(
    "message",
    [
        "Cannot write /srv/a: {}",
        "Cannot write /srv/a: {} (errno: 28)",
        "Cannot write /srv/a: {} (28).",
        "Cannot write /srv/a, errno = 28 ({})",
        "Cannot write /srv/a: 28 {}",
        "Failed to open '.update.ad' for writing update ad: {} (28).",
        "Create_Process(/bin/solve): child failed with errno 12 ({}) before exec()",
        "error 28 ({}) opening file '/srv/a'",
        "Failed to open '/home/a' as standard output: {} (errno 28)",
        "Cannot write /srv/a ({}, errno=28), aborting",
        "Create_Process(/bin/solve," + "-n " * 2000 + ", ...) failed: (errno=12: '{}')",
        "get_file(): Failed to open file /home/held/out, errno = 30: {}.",
    ],
    ids=lambda message: message[:50],
)
def test_an_error_in_the_daemons_own_place_counts(message, error):
    assert kinds(read("schedd", log(message.format(error)))).count("host_error") == 1


@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("message", ["Opened /home/{}", "Cannot read /home/a: {}: Permission denied", "Ran ({})/a"])
def test_an_error_in_another_place_does_not_count_in_any_message(message, error):
    assert counts("starter", message.format(error)) == {}
    assert counts("starter", "Output:", f"write: {error}".encode()) == {}


def hold(reason, job="88.2"):
    """What HTCondor 25 logs for a hold whose reason has a line break."""
    return (
        f"SetAttribute received invalid attribute value '\"{reason}\"' for job {job}, ignoring",
        f'WARNING: Failed to set HoldReason to "{reason}" for job {job}',
        f"Job {job} put on hold: {reason}",
    )


PLAUSIBLE = pasted(*refused_update(), *banner("schedd"), header=SCHEDD)
FROM_THE_FUTURE = pasted(*refused_update(), 900, *refused_update(), at=600, header=SCHEDD)
REASONS = {
    "a traceback": TRACEBACK,
    "a crash first": "see this:\nStack dump for process 18 at timestamp 1 (9 frames)",
    "an earlier log": pasted(*OUTAGE, at=-60, header=SCHEDD),
    "a log without pids": pasted(*OUTAGE, at=600),
    "another process": pasted(*refused_update(), at=600, header=SCHEDD.replace("18", "19")),
    "the very header": PLAUSIBLE,
    "a secret last": f"{PLAUSIBLE}\n{EP}#1600000000#3#5ec7e7",
    "a long text": PLAUSIBLE + "\nand so on" * 5000,
}
PERSON = " (by user carol)"
HELD = expect("job_failure held")
STORIES = {
    **{f"{name}, by a person": ({}, hold(reason + PERSON)) for name, reason in REASONS.items()},
    **{f"{name}, in one message": ({}, hold(reason + PERSON)[2:]) for name, reason in REASONS.items()},
    **{f"{name}, by a policy": (HELD, hold(reason.replace(" (by user dave)", ""))) for name, reason in REASONS.items()},
    "later stamps, by a person": ({}, hold(FROM_THE_FUTURE + PERSON)),
    "later stamps, by a policy": (HELD, hold(FROM_THE_FUTURE)),
    "a release": ({}, hold(FROM_THE_FUTURE + PERSON)[:1]),
    "one line, by a policy": (HELD, hold("too big")[2:]),
}


def in_pieces(text, size):
    """Read so many lines at a time, and restart after each block."""
    lines, state, found, line = text.splitlines(keepends=True), StreamState("schedd"), [], 1
    for at in range(0, len(lines), size):
        stream = LogStream("schedd", state, OPTIONS)
        found += stream.feed(b"".join(lines[at : at + size]), NOW, "schedd", line)
        assert "5ec7" not in repr(state)
        state, line = reloaded(StreamState, state), stream.next_line
    return found + LogStream("schedd", state, OPTIONS).release()


@pytest.mark.parametrize("story", STORIES)
def test_a_reasons_lines_count_as_nothing_however_the_log_is_cut(story):
    counted, messages = STORIES[story]
    before = log(*messages, header=SCHEDD)
    text = before + log(*refused_update(), "Job 9.0 put on hold: too big" + PERSON, header=SCHEDD)
    whole = read("schedd", text)
    assert tally(whole) == counted | DOWN
    assert failures(whole) == ["socket_error", "collector_failure"]
    assert {event.time for event in whole} == {T0}
    assert "started" not in kinds(whole)
    assert next(event.line for event in whole if event.fact.kind == "socket_error") == before.count(b"\n") + 1
    assert tally(read("schedd", text.replace(b"\n", b"\r\n"))) == counted | DOWN
    for size in (1, 2, 7) if len(text) < 20_000 else (999,):
        assert Counter(in_pieces(text, size)) == Counter(whole)


def test_a_hold_at_the_end_of_the_log_moves_the_time_and_counts_once_the_log_is_quiet():
    stream = LogStream("schedd", StreamState("schedd"), OPTIONS)
    found = stream.feed(log(9, "Job 88.2 put on hold: too big", header=SCHEDD), NOW, "schedd")
    assert (stream.state.time, stream.next_line) == (T0 + 9, 2)
    assert stream.state.processes  # `serve` releases only such a stream.
    assert tally(found + stream.release()) == HELD
    assert stream.release() == []


def test_serve_counts_a_held_hold_once_though_it_restarts(tmp_path):
    rig = Rig(tmp_path)
    schedd = rig.log("SchedLog")
    schedd.say("Hello")
    rig.start()
    schedd.say("Job 88.2 put on hold: too big")
    rig.turn(after=0.1)
    rig.restart()
    rig.wait(2)
    assert rig.value("job_failures", reason="held") == 1
    rig.crash()


def test_a_busy_log_is_not_held_up_for_long():
    stream = LogStream("schedd", StreamState("schedd"), OPTIONS)
    text = log("Job 88.2 put on hold: too big", *refused_update(), 6, "Hello", header=SCHEDD)
    assert tally(stream.feed(text, NOW, "schedd")) == HELD | DOWN


def test_held_lines_keep_their_file_through_a_rotation():
    stream = LogStream("schedd", StreamState("schedd"), OPTIONS)
    found = stream.feed(log("Hello", "Job 88.2 put on hold: too big", header=SCHEDD), NOW, "SchedLog.old")
    stream.start_file()
    found += stream.feed(log(connect_failed(), header=SCHEDD), NOW, "SchedLog") + stream.release()
    places = {(event.origin.file, event.line) for event in found if not event.fact.routine}
    assert places == {("SchedLog.old", 2), ("SchedLog", 1)}


def test_a_quotation_that_never_ends_hides_nothing_and_holds_little():
    stream, found = LogStream("schedd", StreamState("schedd"), OPTIONS), []
    found += stream.feed(log("SetAttribute received invalid attribute value 'x", header=SCHEDD), NOW, "schedd")
    for at in range(20):
        found += stream.feed(log(*["Hello" * 40] * 100, *refused_update(), at=at * 9, header=SCHEDD), NOW, "schedd")
        assert len(json.dumps(jsonstate.dump(stream.state))) < 1.5 * MAX_QUOTED
    assert tally(found)["collector_failure refused"] == 20


def test_a_crash_right_after_a_quotation_counts():
    crash = (b"Caught signal 11: si_code=1", b"Stack dump for process 18 at timestamp 1 (9 frames)")
    for reason in ("too big", "too big" + PERSON):
        assert "stack_dump" in kinds(read("schedd", log(f"Job 88.2 put on hold: {reason}", *crash, header=SCHEDD)))


def test_a_new_shadow_and_a_slow_one_are_not_taken_for_later_lines():
    text = log("Job 88.2 is being removed: too big", at=3, header=SHADOW) + log(connect_failed())
    assert tally(read("shadow", text)) == expect("socket_error connect refused")


def test_the_end_of_summer_time_is_not_taken_for_later_lines():
    text = f"10/27/24 02:59:59 Job 88.2 released from hold: again\n10/27/24 02:00:01 {connect_failed()}\n"
    options = replace(OPTIONS, dialect=Dialect(ZoneInfo("Europe/Berlin")))
    assert tally(read("schedd", text.encode(), options)) == expect("socket_error connect refused")


def test_a_site_rule_sees_quoted_words_and_later_lines():
    options = with_site_rules("- {id: full, contains: 'No space left', counter: full}")
    for words in ("No space left on device", TRACEBACK):
        found = read("starter", log(f"IWD: /home/{words}"), options)
        assert [event.fact for event in found] == [SiteCount("full")]


def test_an_error_that_quotes_a_name_is_the_same_error_for_any_name():
    lines = (f"WriteUserLog::initialize: failed to open file {name}" for name in ("one", "two words"))
    (fact,) = {event.fact for event in read("shadow", log(*lines))}
    assert isinstance(fact, OtherError)
