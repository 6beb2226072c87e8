"""Failures of several lines, as the versions write them, alone and mixed with others."""

import pytest

from exporter.events.families import CollectorFailure
from tests.classify.support import (
    AP,
    BUF_WRITE,
    CLIENT_DENIED,
    CM,
    DENIED,
    EP,
    EP2,
    IDLE_LINK_CLOSED,
    NO_HEADER_READ,
    NO_METHOD,
    SPARE,
    STALE_SESSION,
    STARTD,
    connect_failed,
    counts,
    expect,
    log,
    read,
    refused_update,
    request_failed,
    update_failed,
)

REFUSED = "socket_error connect refused"
DOWN = f"{REFUSED}; collector_failure refused"
CLAIM_LOST = "claim_failure request network"
OTHER_STARTD = f"slot1@n08.example.net {EP2}"
NOT_CONNECTED = f"SECMAN:2003:TCP connection to startd {STARTD} for carol failed."
NO_SESSION = f"SECMAN:2004:Failed to create security session to {CM} with TCP."
INNER = f"|SECMAN:2003:TCP connection to {CM} failed.".encode()
AVOID = f"Will avoid querying collector spare.example.net {SPARE} for 900s if an alternative succeeds."
RESET = "condor_read(): Socket closed abnormally when trying to read 5 bytes from collector head.example.net, errno=104"
CCB_GONE = f"CCBClient: received failure message from CCB server 10.1.0.1:9618 in response to request for reversed connection to startd {STARTD} for carol: failed to connect"
CCB_GAVE_UP = (
    f"CCBClient: no more CCB servers to try for requesting reversed connection to startd {STARTD} for carol; giving up."
)
CCB_LOST = "CCBListener: connection to CCB server head.example.net failed; will try to reconnect in 60 seconds."
SCHEDD_GONE = f"    Failed to connect to carol@example.net ({AP})"
SKIPPED = "  Error: Ignoring submitter for this cycle"
STALE_AD = '\t\t**** Removing stale ad: "< slot4@n07.example.net >"'
HANDSHAKE_CUT = "AUTHENTICATE:1002:Failure performing handshake"
CLIENT_LEFT = f"DC_AUTHENTICATE: required authentication of 10.1.0.7 failed: {HANDSHAKE_CUT}"
NOT_AUTHENTICATED = "SECMAN: required authentication with collector head.example.net failed, so aborting command X."


def timed_out(peer):
    return f"condor_read(): timeout reading 5 bytes from {peer}."


# fmt: off
STORIES = {
    # Connections.
    "6.8 update": ("master", DOWN, connect_failed(), f"ERROR: SECMAN:2003:TCP connection to {CM} failed", b"", update_failed()),
    "7.x stack over two lines": ("master", DOWN, connect_failed(), f"ERROR: {NO_SESSION}", INNER, update_failed()),
    "7.x stack with no connect line": ("master", "socket_error connect other; collector_failure other", f"ERROR: {NO_SESSION}", INNER, update_failed()),
    "inner error after a failed command": ("schedd", REFUSED, connect_failed(), f"Failed to send RESCHEDULE to negotiator head: {NO_SESSION}", INNER),
    "two inner errors": ("master", DOWN, connect_failed(), f"ERROR: {NO_SESSION}", INNER, INNER, update_failed()),
    "reset, then the stack with no sentence": ("startd", "socket_error read closed; collector_failure closed", RESET, "ERROR: SECMAN:2007:Failed to end classad message.", update_failed()),
    "all the layers of a read": ("startd", "socket_error read timeout; collector_failure timeout", timed_out("collector head"), NO_HEADER_READ, "SECMAN: no classad from server, failing", "ERROR: SECMAN:2007:Failed to end classad message.", update_failed()),
    "kernel timeout, then its number": ("schedd", "socket_error read timeout", f"condor_read(): UNEXPECTED read timeout after 0s during non-blocking read from {EP} (desired timeout=20s)", f"condor_read(): Socket closed abnormally when trying to read 5 bytes from {EP} in non-blocking mode, errno=110"),
    "kernel timeout, then another peer": ("schedd", "socket_error read timeout; socket_error read timeout", f"condor_read(): read timeout during blocking read from {EP}", timed_out(EP2)),
    "shared port id not written": ("startd", "socket_error write closed; collector_failure closed", f"condor_write(): Socket closed when trying to write 90 bytes to {CM}, fd is 5", BUF_WRITE, connect_failed(why="Failed to send shared port id"), *refused_update()[1:]),
    "idle link closed, then the reconnect refused": ("startd", f"socket_error write closed; {DOWN}", *IDLE_LINK_CLOSED, *refused_update()),
    "idle link closed, then the handshake cut": ("startd", "socket_error write closed; socket_error read closed; collector_failure closed", *IDLE_LINK_CLOSED, "SECMAN: Failed to read resume session response classad from server.", "ERROR: SECMAN:2007:Failed to read resume session response classad from server.", update_failed()),
    "a deadline beside another peer's timeout": ("schedd", f"socket_error read timeout; socket_error read timeout; {CLAIM_LOST}", timed_out(EP2), request_failed(f"SECMAN:2003:deadline for security handshake with startd {STARTD} for carol has expired.")),
    "a follow-up long after is its own failure": ("startd", "socket_error read timeout; socket_error read other", timed_out(AP), 120, NO_HEADER_READ),
    "a line glued to a failure": ("collector", "socket_error connect other; socket_error read timeout", f"DaemonCore: accept() failed!06/02/25 14:00:00 {timed_out(EP)}"),
    "a failure glued to a line": ("negotiator", "socket_error read timeout", f"      Rejected 88.2 carol@example.net {AP}: 06/02/25 14:15:00 {timed_out(AP)}"),
    # The broker.
    "target gone, claim": ("schedd", f"socket_error connect other; {CLAIM_LOST}", CCB_GONE, CCB_GAVE_UP, request_failed(NOT_CONNECTED)),
    "target gone, other command": ("negotiator", "socket_error connect other", CCB_GONE, CCB_GAVE_UP, f"ERROR: {NOT_CONNECTED}"),
    "broker refuses, claim": ("schedd", f"{REFUSED}; {CLAIM_LOST}", connect_failed(), CCB_GAVE_UP, request_failed(NOT_CONNECTED)),
    "broker silent, claim": ("schedd", f"socket_error read timeout; {CLAIM_LOST}", timed_out(CM), NO_HEADER_READ, CCB_GAVE_UP, request_failed(NOT_CONNECTED)),
    "link to the broker breaks": ("startd", "socket_error read closed", RESET, "CCBListener: failed to receive message from CCB server head.example.net", CCB_LOST),
    "broker denies": ("startd", "auth_failure denied", f"SECMAN: FAILED: {DENIED}", f"ERROR: SECMAN:2010:{DENIED}", CCB_LOST),
    "broker has restarted": ("startd", "", *STALE_SESSION, CCB_LOST),
    "broker resets the request": ("schedd", f"socket_error read closed; {CLAIM_LOST}", RESET, "SECMAN: Failed to read resume session response classad from server.", "Failed to send CCB_REQUEST to collector head.example.net: SECMAN:2007:Failed to read resume session response classad from server.", CCB_GAVE_UP, request_failed(NOT_CONNECTED)),
    "no relay, and no call back": ("schedd", f"socket_error connect other; {CLAIM_LOST}", f"CCBClient: broker 10.1.0.1:9618 refused streaming request to startd {STARTD} for carol: no such target", f"CCBClient: streaming (proxy) connection to startd {STARTD} for carol failed on all brokers; falling back to a direct reverse connection.", CCB_GONE, CCB_GAVE_UP, request_failed(NOT_CONNECTED)),
    "outbound broker down": ("startd", REFUSED, connect_failed(), "CCBClient: failed to connect to outbound CCB 10.1.0.1:9618.", f"Failed to reach {AP} via outbound CCB 10.1.0.1:9618."),
    # Collectors.
    "queued updates share the cause": ("startd", f"socket_error write closed; {DOWN}; collector_failure refused", *IDLE_LINK_CLOSED, *refused_update(), update_failed()),
    "updates that waited for the session": ("startd", f"{DOWN}; collector_failure refused", *refused_update(), f"ERROR: SECMAN:2004:Was waiting for TCP auth session to {CM}, but it failed.", update_failed()),
    "queued updates share a rejection": ("startd", "", *STALE_SESSION, update_failed(), update_failed()),
    "another collector does not share it": ("startd", "collector_failure other", "SECMAN: Server rejected our session id", update_failed(), update_failed(SPARE)),
    "a denied client does not explain an update": ("schedd", "auth_failure denied; collector_failure other", CLIENT_DENIED, update_failed()),
    "nor does another machine's failure": ("schedd", f"{REFUSED}; collector_failure other", connect_failed(EP), update_failed()),
    "nor does another command's": ("startd", "auth_failure authentication; collector_failure other", f"Failed to request a new token: {NO_METHOD}", update_failed()),
    "nor does it make an avoided collector fail": ("negotiator", REFUSED, connect_failed(AP), 3, AVOID),
    "two collectors at once": ("master", f"{DOWN}; socket_error connect timeout; collector_failure timeout", connect_failed(), connect_failed(SPARE, "timed out after 20 seconds"), update_failed(), update_failed(SPARE)),
    "a collector with two addresses": ("negotiator", DOWN, connect_failed("<[fd00::3]:9618>"), "Will avoid querying collector spare <10.1.0.3:9618?addrs=10.1.0.3-9618+[fd00--3]-9618> for 9s if an alternative succeeds."),
    "a query that only the avoidance follows": ("negotiator", DOWN, connect_failed(SPARE), AVOID, "Got ads: 9 public and 3 private"),
    "an update, then the avoidance": ("negotiator", DOWN, connect_failed(SPARE), "Failed to send update to collector spare.example.net.", AVOID),
    "no collector answers a query": ("negotiator", f"{DOWN}; negotiation_failure collector", connect_failed(SPARE), AVOID, "Couldn't fetch ads: communication error", "Aborting negotiation cycle"),
    "the startd sums up": ("startd", DOWN, *refused_update(), "slot1: Error sending update to collector(s)"),
    "no name, and the startd sums up": ("startd", "socket_error read timeout; collector_failure dns", timed_out(AP), "Can't resolve collector haed; skipping update", "slot1: Error sending update to collector(s)"),
    "a stale ad, public and private": ("collector", "stale_ad; stale_ad", *[STALE_AD] * 4),
    "6.8 logs each stale ad once": ("collector", "stale_ad; stale_ad", STALE_AD, STALE_AD.replace("slot4", "slot5")),
    # Authentication.
    "denied, and done": ("schedd", "auth_failure denied", CLIENT_DENIED, "DC_AUTHENTICATE: Command not authorized, done!"),
    "two clients in two ways": ("schedd", "auth_failure denied; auth_failure authentication", CLIENT_DENIED, f"DC_AUTHENTICATE: required authentication of 10.1.0.66 failed: {NO_METHOD}"),
    "denying and being denied": ("schedd", "auth_failure denied; auth_failure denied", CLIENT_DENIED, f"SECMAN: FAILED: {DENIED}", f"ERROR: SECMAN:2010:{DENIED}", update_failed()),
    "6.8 server": ("schedd", "auth_failure authentication", "AUTHENTICATE: no available authentication methods succeeded, failing!", f"DC_AUTHENTICATE: authenticate failed: {NO_METHOD}"),
    "unmapped, with the reason": ("schedd", "auth_failure authentication", f"DC_AUTHENTICATE: authentication of {AP} did not result in a valid mapped user name, which is required for this command (478 ACT_ON_JOBS), so aborting.", f"DC_AUTHENTICATE: reason for authentication failure: {NO_METHOD}"),
    "a client resets in mid-authentication": ("collector", "socket_error read closed", RESET.replace("collector head.example.net", EP), "AUTHENTICATE: handshake failed!", CLIENT_LEFT),
    "a client is gone before the answer": ("collector", "socket_error write closed", f"condor_write(): Socket closed when trying to write 13 bytes to {EP}, fd is 5", BUF_WRITE, CLIENT_LEFT),
    "a client stalls in mid-authentication": ("collector", "socket_error read timeout", timed_out(EP), NO_HEADER_READ, CLIENT_LEFT),
    "a rejected client counts it": ("startd", "auth_failure authentication", NOT_AUTHENTICATED, f"ERROR: {NO_METHOD}", update_failed()),
    "the schedd denies the startd": ("schedd", "auth_failure denied; claim_failure request refused", request_failed("SECMAN:2009:DENIED authorization of server 'eve@example.net/10.1.0.7' (I am acting as the client): reason: no ALLOW entry.")),
    # Claims.
    "a failed check, and its analysis": ("startd", "claim_failure activate refused", "slot2: Machine Requirements check failed!", "slot2: Slot Requirements not satisfied. Analysis:"),
    "the answer to a request is lost": ("startd", CLAIM_LOST, "slot2: Can't send claimed slot to schedd.", "slot2: State change: claiming protocol failed"),
    "request refused by the network": ("schedd", f"{REFUSED}; {CLAIM_LOST}", connect_failed(EP), request_failed(NOT_CONNECTED)),
    "request unanswered": ("schedd", f"socket_error read timeout; {CLAIM_LOST}", timed_out(f"startd {STARTD} for carol"), NO_HEADER_READ, f"Response problem from startd when requesting claim {STARTD} for carol 88.2.", request_failed("CEDAR:6004:failed reading from socket")),
    "one request inside another": ("schedd", f"{REFUSED}; {CLAIM_LOST}; {CLAIM_LOST}", connect_failed(EP), f"Response problem from startd when requesting claim {OTHER_STARTD} for carol 88.3.", request_failed("CEDAR:6004:failed reading from socket", OTHER_STARTD), request_failed(NOT_CONNECTED)),
    "a request whose schedd was busy": ("schedd", f"{REFUSED}; {CLAIM_LOST}", connect_failed(EP), 21, request_failed(NOT_CONNECTED)),
    "an update whose schedd was busy": ("schedd", DOWN, connect_failed(), 21, *refused_update()[1:]),
    "a connect long before is another": ("schedd", f"{REFUSED}; socket_error connect other; {CLAIM_LOST}", connect_failed(EP), 90, request_failed(NOT_CONNECTED)),
    "an update inside a request": ("schedd", f"{REFUSED}; {DOWN}; {CLAIM_LOST}", connect_failed(EP), *refused_update(), request_failed(NOT_CONNECTED)),
    "request timed out and cancelled": ("schedd", CLAIM_LOST, f"Timed out requesting claim {STARTD} for carol after REQUEST_CLAIM_TIMEOUT=60 seconds.", request_failed("CEDAR:6007:operation was canceled")),
    "refusal in four lines": ("startd", "claim_failure request refused", "slot2: Slot requirements not satisfied.", "slot2: Job requirements not satisfied.", "slot2: Request to claim resource refused.", "slot2: State change: claiming protocol failed"),
    "refusal with its reason": ("startd", "claim_failure request refused", "slot1: Partitionable slot can't be split to allocate a dynamic slot large enough for the claim", "slot1: Request to create dslot resource refused.", "slot1: State change: claiming protocol failed"),
    "two refusals": ("startd", "claim_failure request refused; claim_failure request refused", *["Job requirements not satisfied.", "Request to claim resource refused."] * 2),
    "a refused activation, then a claim": ("startd", "claim_failure activate refused; claim", "slot2: Job requirements not satisfied.", "slot3: State change: claiming protocol successful"),
    "activation denied": ("shadow", "auth_failure denied; claim_failure activate refused", f"SECMAN: FAILED: {DENIED}", f"ERROR: SECMAN:2010:{DENIED}", "n07: DCStartd::activateClaim: Failed to send command ACTIVATE_CLAIM to the startd"),
    # Negotiation.
    "submitter skipped": ("negotiator", f"{REFUSED}; negotiation_failure schedd", connect_failed(AP), SCHEDD_GONE, SKIPPED),
    "prefetch, then skipped": ("negotiator", f"{REFUSED}; {REFUSED}; negotiation_failure schedd", connect_failed(AP), SCHEDD_GONE, f"Failed to prefetch resource request lists for carol@example.net({AP}).", connect_failed(AP), SCHEDD_GONE, SKIPPED),
    # The host.
    "queue not flushed": ("schedd", "host_error disk", 'fflush of /srv/spool/job_queue.log.tmp failed, errno = 2806/02/25 14:00:00 ERROR "fsync of /srv/spool/job_queue.log failed, errno = 28" at line 9 in file classad_log.h'),
    "input files do not fit": ("starter", "job_run; host_error disk; job_failure input", 'Submitting machine is "ap"', "ReliSock::get_file: write() returned -1: No space left on device (errno=28)", "DoDownload: STARTER at 10.1.0.7 failed to write to file /srv/execute/in.dat: (errno 28) No space left on device"),
    "no descriptors, no header": ("schedd", "host_error descriptors", "Activity on stashed negotiator socket", b"**** PANIC -- OUT OF FILE DESCRIPTORS at line 900 in dprintf.cpp"),
    "a ClassAd dump is not this host's": ("schedd", "", "Job ad:", b'Args = "echo Too many open files"', b"IO: Failed to read packet header"),
}
# fmt: on


@pytest.mark.parametrize("story", STORIES)
def test_story(story):
    daemon, counted, *lines = STORIES[story]
    assert counts(daemon, *lines) == expect(counted)


@pytest.mark.parametrize("story", STORIES)
def test_story_told_twice(story):
    daemon, counted, *lines = STORIES[story]
    text = log(*lines) + log(*(line + 900 if isinstance(line, int) else line for line in lines), at=900)
    assert counts(daemon, text) == expect(f"{counted};{counted}")


def test_a_collector_failure_knows_both_name_and_address():
    (failure,) = (event for event in read("startd", log(*refused_update())) if isinstance(event.fact, CollectorFailure))
    assert failure.peer[:3] == ("head.example.net", "10.1.0.1", 9618)


def test_a_collector_never_gets_another_machines_name():
    found = read("schedd", log(timed_out(f"startd {STARTD} for carol"), update_failed()))
    (failure,) = (event for event in found if isinstance(event.fact, CollectorFailure))
    assert failure.peer[:3] == ("", "10.1.0.1", 9618)


@pytest.mark.parametrize(
    "who", ["(10.9.0.1)", "(host=10.9.0.1,tag=far)", "(name=far.example.net, host=10.9.0.1pool=far.example.net)"]
)
def test_an_unknown_negotiator_is_named_in_every_wording(who):
    (note,) = read("schedd", log(f"Unknown negotiator {who}.  Aborting negotiation."))
    assert note.peer.ip == "10.9.0.1"


def test_a_reset_in_mid_authentication_is_no_rejection_of_the_client():
    lines = RESET, NOT_AUTHENTICATED, f"ERROR: {HANDSHAKE_CUT}", update_failed()
    assert counts("startd", *lines) == expect("socket_error read closed; collector_failure closed")


def test_a_failed_query_counts_though_the_other_collector_is_avoided():
    found = read("negotiator", log(connect_failed(CM), AVOID))
    assert [event.peer.ip for event in found if isinstance(event.fact, CollectorFailure)] == ["10.1.0.1"]
