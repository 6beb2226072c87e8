"""What an event says of its line, and logs whose name does not tell the daemon."""

import pytest

from exporter.classify.sniff import sniff_daemon
from exporter.classify.stream import LogStream, StreamState
from exporter.parse.secrets import KEPT_TEXT
from tests.classify.support import (
    EP,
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
from tests.support import RECORDINGS

DOWN = expect("socket_error connect refused; collector_failure refused")


def test_an_event_has_the_time_number_and_text_of_its_line():
    (event,) = read("startd", log("Hello", b"Name = 1", 42, connect_failed()))
    assert (event.time, event.line, event.text) == (T0 + 42, 3, log(42, connect_failed()).rstrip())


def test_a_line_with_no_header_has_the_time_of_the_one_before():
    (event,) = read("schedd", log(7, "Hello", b"**** PANIC -- OUT OF FILE DESCRIPTORS at line 9", 90, "Hello"))
    assert event.time == T0 + 7


def test_a_failure_can_straddle_a_rotation():
    connect, *rest = refused_update()
    stream = LogStream("StartLog", StreamState("startd"), OPTIONS)
    found = stream.feed(log(connect, 'Saving log file to "StartLog.old"'), NOW, "StartLog.old")
    stream.start_file()
    found += stream.feed(log("Now in new log file StartLog", *rest), NOW, "StartLog")
    assert tally(found) == DOWN
    assert [event.origin.file for event in found if not event.fact.routine] == ["StartLog.old", "StartLog"]


def test_line_ends_and_encodings_do_not_matter():
    text = log(*refused_update())
    localised = text.replace(b"Connection refused", "Connexion refusée".encode("latin-1"))
    for variant in (text.replace(b"\n", b"\r\n"), text.replace(b"\n", b"\r\r\n\n"), b"\xef\xbb\xbf" + text, localised):
        assert tally(read("startd", variant)) == DOWN


def test_a_message_that_is_only_quoted_does_not_count():
    assert counts("schedd", f"Job 88.2 has the argument {connect_failed()}") == {}


def test_a_line_whose_date_does_not_exist_is_passed_over():
    assert counts("startd", f"02/30/25 14:00:00 {connect_failed()}".encode()) == {}


def test_a_very_long_line_counts_and_is_cut():
    (event,) = read("startd", log(f"SECMAN: Error sending response classad to {'<' * 100_000}"))
    assert (event.fact.counter.labels, len(event.text)) == (("write", "closed"), KEPT_TEXT)


@pytest.mark.parametrize(
    ("daemon", "message"),
    [
        ("startd", "Invalid ClaimId from negotiator ({})"),
        ("startd", "Invalid ClaimId from negotiator (" + "x" * 900 + "{})"),
        ("schedd", "Request was NOT accepted for claim {} 88.2"),
        ("schedd", "Response problem from startd when requesting claim {} 88.2."),
    ],
)
def test_no_secret_reaches_an_event_or_the_state(daemon, message):
    stream = LogStream(daemon, StreamState(daemon), OPTIONS)
    line = message.format(f'{EP}#1600000000#3#[Integrity="YES";]5ec7e75ec7e7')
    found = stream.feed(log(line, line), NOW, daemon)
    assert len(found) == 2
    assert "5ec7" not in repr((found, stream.state))


def test_the_banner_tells_the_daemon():
    assert sniff_daemon(log("Got ads: 1 public", *banner("job_router"))) == "job_router"
    assert sniff_daemon(log("** Condor (CONDOR_MASTER) STARTING UP")) == "master"
    assert sniff_daemon(log(*banner("dagman"))) == "unknown"


@pytest.mark.parametrize(
    ("file", "daemon"),
    [
        ("ap/SchedLog", "schedd"),
        ("ap/ShadowLog", "shadow"),
        ("cm/CollectorLog", "collector"),
        ("cm/MasterLog", "master"),
        ("cm/NegotiatorLog", "negotiator"),
        ("cm/SharedPortLog", "shared_port"),
        ("ep/StartLog", "startd"),
        ("ep/StarterLog.slot1_1", "starter"),
    ],
)
def test_with_no_banner_the_messages_tell_the_daemon(file, daemon):
    lines = (RECORDINGS / "healthy" / file).read_bytes().splitlines(keepends=True)
    assert sniff_daemon(b"".join(line for line in lines if b"** condor_" not in line)) == daemon


def test_lines_that_any_daemon_writes_count_as_unknown():
    found = read("unknown", log(*refused_update()))
    assert tally(found) == DOWN
    assert {event.origin.daemon for event in found} == {"unknown"}
