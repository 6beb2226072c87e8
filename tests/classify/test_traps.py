"""The ways in which HTCondor's logs mislead a reader who counts lines."""

from tests.classify.support import (
    BUF_WRITE,
    CM,
    DENIED,
    EP,
    IDLE_LINK_CLOSED,
    NO_HEADER_READ,
    NO_METHOD,
    SPARE,
    STALE_SESSION,
    STARTD,
    banner,
    connect_failed,
    counts,
    expect,
    refused_update,
    request_failed,
    update_failed,
)
from tests.model.support import Host, due, ended, exiting, started

HEAD = "head.example.net"
DOWN = expect("socket_error connect refused; collector_failure refused")
NOT_AUTHENTICATED = (
    f"SECMAN: required authentication with collector {HEAD} failed, so aborting command UPDATE_STARTD_AD."
)


def test_one_failure_is_several_lines_of_one_process():
    connect, stack, update = refused_update()
    assert counts("startd", connect, 1, "Unrelated line", stack, update) == DOWN
    write = f"condor_write(): Socket closed when trying to write 90 bytes to {EP}, fd is 5"
    one, other = "(88.2) (5120): ", "(88.3) (5121): "
    twice = expect("socket_error write closed; socket_error write closed")
    assert counts("shadow", one + write, other + write, one + BUF_WRITE, other + BUF_WRITE) == twice
    assert sum(counts("shadow", one + write, other + BUF_WRITE).values()) == 2


def test_a_retried_connect_is_logged_twice():
    first = (
        connect_failed(why="No route to host (connect errno = 113)")
        + "  Will keep trying for 300 total seconds (297 to go)."
    )
    last = connect_failed(why="No route to host (connect errno = 113)")
    one = "socket_error connect unreachable"
    assert counts("startd", first, 297, last, update_failed()) == expect(f"{one}; collector_failure unreachable")
    assert counts("startd", first, first, 297, last, last) == expect(f"{one}; {one}")
    # The retry succeeded, so what comes later is new.
    assert counts("startd", first, 600, last) == expect(f"{one}; {one}")
    assert counts("startd", first, 297, last.replace(CM, SPARE)) == expect(f"{one}; {one}")


def test_a_line_that_is_glued_to_a_retried_connect_does_not_give_its_reason():
    line = f"attempt to connect to {CM} failed.  Will keep trying for 20 total seconds (20 to go).06/02/25 14:00:00 match timed out"
    assert counts("startd", line) == expect("socket_error connect other")


def test_port_9618_does_not_mean_collector():
    lines = connect_failed(EP), request_failed(f"SECMAN:2003:TCP connection to startd {STARTD} for carol failed.")
    assert counts("schedd", *lines) == expect("socket_error connect refused; claim_failure request network")
    assert counts("schedd", connect_failed()) == expect("socket_error connect refused")


def test_a_collector_that_is_off_behind_a_live_shared_port():
    reset = f"condor_read(): Socket closed abnormally when trying to read 5 bytes from collector {HEAD} in non-blocking mode, errno=104 Connection reset by peer"
    for stack in ("2007:Failed to read resume session response classad from server.", "2011:Connection closed"):
        found = counts("startd", reset, f"ERROR: SECMAN:{stack}", update_failed())
        assert found == expect("socket_error read closed; collector_failure closed")
    busy = (
        f"SharedPortServer: server was busy, failed to connect collector as requested by {EP}: primary (c/collector): "
    )
    assert counts("shared_port", busy + "Connection refused (111)") == expect("shared_port_failure dead")
    assert counts("shared_port", busy + "Resource temporarily unavailable (11)") == expect("shared_port_failure busy")


def test_a_lone_closed_socket_to_the_collector_is_harmless():
    assert counts("startd", *IDLE_LINK_CLOSED) == expect("socket_error write closed")
    assert Host(collectors=(HEAD,)).scan(StartLog=IDLE_LINK_CLOSED).reachable("startd", 1) == {HEAD: True}


def test_a_collector_that_says_no_is_reachable():
    assert counts("startd", *STALE_SESSION, update_failed()) == {}
    denied = f"SECMAN: FAILED: {DENIED}", f"ERROR: SECMAN:2010:{DENIED}"
    assert counts("startd", *denied, update_failed()) == expect("auth_failure denied")
    rejected = NOT_AUTHENTICATED, f"ERROR: {NO_METHOD}"
    assert counts("startd", *rejected, update_failed()) == expect("auth_failure authentication")


def test_a_broken_handshake_or_a_wrapped_connect_is_not_a_no():
    stalled = counts("startd", NOT_AUTHENTICATED, "ERROR: AUTHENTICATE:1006:exceeded 20s deadline", update_failed())
    assert stalled["collector_failure timeout"] == 1
    broken = counts(
        "startd", NOT_AUTHENTICATED, "ERROR: AUTHENTICATE:1002:Failure performing handshake", update_failed()
    )
    assert broken["collector_failure closed"] == 1
    wrapped = f"ERROR: SECMAN:2004:Failed to create security session to {CM} with TCP|SECMAN:2003:TCP connection to {CM} failed"
    assert counts("startd", connect_failed(), wrapped, update_failed()) == DOWN


def test_a_broker_that_reports_a_failure_has_answered():
    gone = f"CCBClient: received failure message from CCB server {HEAD} in response to request for reversed connection to startd {STARTD} for carol: failed to connect"
    host = Host(collectors=(HEAD,)).scan(SchedLog=[gone])
    assert host.reachable("schedd", 1) == {HEAD: True}
    assert host.peers("schedd") == {"n07.example.net": 1, "other": 0}


def test_a_client_that_sends_no_command_is_routine():
    assert counts("master", "DaemonCore: Can't receive command request from 10.1.0.7 (perhaps a timeout?)") == {}


def test_a_job_start_is_no_restart_and_a_restart_counts_once():
    host = Host().scan(
        ShadowLog=[*banner("shadow"), exiting("shadow", 100), 5, *banner("shadow")],
        StarterLog=[*banner("starter"), 'ERROR "no job" at line 1 in file a.cpp', 5, *banner("starter")],
        MasterLog=[ended("startd", "exited with status 4"), due("startd"), 10, started("startd")],
        StartLog=[10, *banner("startd")],
    )
    assert host.restarts == {"startd crash": 1}


def test_restarting_one_daemon_looks_like_a_crash():
    host = Host().scan(MasterLog=[started("schedd"), 500, ended("schedd"), due("schedd"), 510, started("schedd")])
    assert host.restarts == {"schedd planned": 1}


def test_recovery_is_silent_except_for_the_negotiator_and_the_broker():
    host = Host().scan(
        StartLog=refused_update(),
        NegotiatorLog=[*refused_update(), 60, "Got ads: 9 public and 3 private"],
        MasterLog=[*refused_update(), 60, f"CCBListener: registered with CCB server {HEAD} as ccbid 10.1.0.1:9618#5"],
    )
    assert [host.reachable(daemon, 61)[HEAD] for daemon in ("startd", "negotiator", "master")] == [False, True, True]
    assert [host.reachable("startd", at)[HEAD] for at in (329, 330)] == [False, True]


def test_only_the_negotiator_notices_a_frozen_collector():
    query = f"condor_read(): timeout reading 5 bytes from collector at {CM}.", NO_HEADER_READ
    host = Host(collectors=(HEAD,)).scan(
        NegotiatorLog=[60, *query, "Couldn't fetch ads: communication error"], MasterLog=["Preen pid is 70"]
    )
    assert (host.reachable("negotiator", 61), host.reachable("master", 61)) == ({HEAD: False}, {HEAD: True})


def test_the_end_of_a_match_is_no_failure_and_each_daemon_counts_its_own():
    schedd = "Shadow pid 5120 for job 88.2 exited with status 108", f"Match record ({STARTD} for carol, 88.2) deleted"
    assert counts("schedd", *schedd) == {}
    shadow = f"Request to run on {STARTD} was REFUSED", "logEvictEvent with unknown reason (108), not logging."
    assert counts("shadow", *shadow, exiting("shadow", 108)) == expect("claim_failure activate refused")


def test_an_update_that_was_sent_is_not_recovery():
    host = Host().scan(
        StartLog=[*refused_update(), 5, "Sent update to 1 collector(s)"],
        SchedLog=[*refused_update(), 5, "Sent ad to 1 collectors for carol@example.net"],
    )
    assert host.reachable("startd", 6) == host.reachable("schedd", 6) == {HEAD: False}


def test_an_orderly_close_leaves_only_the_echo():
    close = f"condor_read(): Socket closed when trying to read 5 bytes from {CM}", "IO: EOF reading packet header"
    echo = "SECMAN: no classad from server, failing", "ERROR: SECMAN:2007:Failed to end classad message."
    cut_short = expect("socket_error read closed; collector_failure closed")
    assert counts("startd", *echo, update_failed()) == counts("startd", *close, *echo, update_failed()) == cut_short
    unanswered = f"Response problem from startd when requesting claim {STARTD} for carol 88.2."
    assert counts("schedd", unanswered) == expect("claim_failure request network")


def test_each_collector_has_one_state_under_name_and_address():
    lines = *refused_update("spare.example.net", SPARE), 200, connect_failed(SPARE), update_failed(SPARE)
    host = Host(collectors=(HEAD, "spare.example.net")).scan(SchedLog=lines)
    assert host.reachable("schedd", 400) == {HEAD: True, "spare.example.net": False}
