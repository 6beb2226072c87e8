"""Which machines the failures are with, under a cap."""

import random

import pytest

from exporter.model.peers import PeerTable
from exporter.parse.addresses import Peer
from tests.classify.support import AP, CLIENT_DENIED, EP, STARTD, T0, connect_failed, request_failed
from tests.model.support import Host, reloaded

PLACES = 40
HOUR = 3600


def fail(table, name, at=0):
    table.add(Peer(name), T0 + at, PLACES)


def test_a_failed_claim_is_one_failure_with_its_machine():
    lines = connect_failed(EP), request_failed(f"SECMAN:2003:TCP connection to startd {STARTD} for carol failed.")
    assert Host().scan(SchedLog=[*lines, 60, connect_failed(EP)]).peers("schedd") == {"n07.example.net": 2, "other": 0}


def test_a_skipped_submitter_is_put_down_to_its_schedd():
    lines = (
        connect_failed(AP),
        f"    Failed to connect to carol@example.net ({AP})",
        "  Error: Ignoring submitter for this cycle",
    )
    assert Host().scan(NegotiatorLog=lines).peers("negotiator") == {"10.1.0.2": 1, "other": 0}


def test_the_collector_names_denied_clients_and_silent_machines():
    stale = [
        f'**** Removing stale ad: "< {key} >"'
        for key in ("slot4@n07 , 10.1.0.7", "My Pool - head@head", "carol@x.netsubmit")
    ]
    assert Host().scan(CollectorLog=[CLIENT_DENIED, *stale]).peers("collector") == {
        "10.1.0.66": 1,
        "n07": 1,
        "other": 0,
    }


def test_a_worker_keeps_no_peers():
    assert Host().scan(StartLog=[connect_failed(AP)]).ledger.peers == {}


def test_a_newly_bad_peer_is_found_after_thousands():
    table = PeerTable()
    for number in range(6000):
        fail(table, f"n{number}", number / 10)
    for number in range(300):
        fail(table, "bad", 600 + number)
        for other in range(10):
            fail(table, f"m{number}-{other}", 600 + number)
    assert max(table.counts, key=table.counts.get) == "bad"
    assert table.counts["bad"] > 290


def test_a_newly_bad_peer_takes_the_place_of_one_that_has_recovered():
    table = PeerTable()
    for hour in range(4):
        for number in range(20 * 100):
            fail(table, f"n{hour}-{number % 20}", hour * HOUR)
    assert len(table.counts) == PLACES
    for _ in range(20):
        fail(table, "bad", 12 * HOUR)
    assert table.counts["bad"] >= 17


def test_series_are_capped_never_fall_and_miss_nothing():
    table, dice, highest, admitted = PeerTable(), random.Random(7), {}, {}
    for step in range(20000):
        at, before, other = step * 2, dict(table.counts), table.other
        name = f"n{int(dice.paretovariate(0.4)) + step // 4000 * 25}"
        fail(table, name, at)
        assert len(table.counts) <= PLACES
        grown = table.counts[name] - highest.get(name, 0) if name in table.counts else 0
        assert (grown, table.other - other) in ((1, 0), (0, 1))
        highest |= table.counts
        admitted[at // HOUR] = admitted.get(at // HOUR, 0) + len(table.counts.keys() - before.keys())
        if step % 5000 == 0:
            table = reloaded(PeerTable, table)
    assert len(highest) > 2 * PLACES
    assert max(admitted.values()) <= PLACES


def test_one_stamp_from_the_future_does_not_stop_admissions():
    table = PeerTable()
    fail(table, "early", 365 * 24 * HOUR)
    for number in range(20):
        fail(table, f"n{number}")
    fail(table, "new", 2 * HOUR)
    assert "new" in table.counts


def test_a_machine_called_other_does_not_get_a_second_series():
    table = PeerTable()
    fail(table, "other")
    assert (table.counts, table.other) == ({}, 1)


def test_a_lower_cap_keeps_the_worst():
    table = PeerTable()
    for name in "abbccc":
        fail(table, name)
    table.shrink(2)
    assert table.counts == {"b": 2, "c": 3}


@pytest.mark.parametrize(("machines", "slots"), [(1, 200), (20, 10), (500, 1)])
def test_many_connects_fail_before_any_of_their_claims(machines, slots):
    addresses = [f"<10.2.{number // 200}.{number % 200}:9618>" for number in range(machines)] * slots
    claims = [request_failed(f"SECMAN:2003:TCP connection to startd {each} failed.", each) for each in addresses]
    host = Host().scan(SchedLog=[*map(connect_failed, addresses), 1, *claims])
    assert host.ledger.counts == {
        ("schedd", ("socket_error", ("connect", "refused"))): len(addresses),
        ("schedd", ("claim_failure", ("request", "network"))): len(addresses),
    }
    assert sum(host.peers("schedd").values()) == len(addresses)
