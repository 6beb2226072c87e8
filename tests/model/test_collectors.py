"""Which collector a daemon reaches, and until when it does not."""

import pytest

from tests.classify.support import CM, DENIED, SPARE, STALE_SESSION, T0, connect_failed, refused_update, update_failed
from tests.model.support import Host

HEAD, BACKUP = "head.example.net", "spare.example.net"
BY_ADDRESS = connect_failed(), update_failed()
GOT_ADS = "Got ads: 9 public and 3 private"


def avoid(seconds):
    return f"Will avoid querying collector {BACKUP} {SPARE} for {seconds}s if an alternative succeeds."


def roles(host, daemon):
    return {each.collector: each.role for each in host.ledger.collectors.statuses(daemon, T0)}


def test_configured_collectors_are_reachable_from_the_start():
    assert Host(collectors=(HEAD, BACKUP)).scan(StartLog=["Hello"]).reachable("startd", 0) == {HEAD: True, BACKUP: True}


def test_with_no_list_a_collector_appears_at_its_first_failure():
    assert Host().scan(StartLog=["Hello"]).reachable("startd", 0) == {}
    assert roles(Host().scan(StartLog=refused_update()), "startd") == {HEAD: "pool"}


@pytest.mark.parametrize("lines", [(*BY_ADDRESS, 60, *refused_update()), (*refused_update(), 60, *BY_ADDRESS)])
def test_name_and_address_are_one_collector(lines):
    assert Host().scan(StartLog=lines).reachable("startd", 380) == {HEAD: False}


def test_one_daemon_learns_the_name_from_another():
    assert Host().scan(MasterLog=BY_ADDRESS, StartLog=refused_update()).reachable("master", 1) == {HEAD: False}


@pytest.mark.parametrize("setting", ["head", "HEAD.example.net:9618", "10.1.0.1", CM, f"{HEAD}?sock=collector"])
def test_a_collector_goes_by_its_configured_name(setting):
    assert Host(collectors=(setting, BACKUP)).scan(SchedLog=refused_update()).reachable("schedd", 1) == {
        setting: False,
        BACKUP: True,
    }


def test_an_answer_from_dns_that_comes_late_joins_address_and_name():
    host = Host(collectors=(HEAD, BACKUP)).scan(SchedLog=BY_ADDRESS)
    assert roles(host, "schedd") == {HEAD: "pool", BACKUP: "pool", "10.1.0.1": "other"}
    host.ledger.collectors.use_addresses({HEAD: frozenset({"10.1.0.1"})})
    assert host.reachable("schedd", 1) == {HEAD: False, BACKUP: True}


def test_a_worker_with_one_collector_needs_no_dns():
    assert Host(collectors=(HEAD,)).scan(StartLog=BY_ADDRESS).reachable("startd", 1) == {HEAD: False}


def test_two_collectors_on_one_machine_differ_by_port():
    host = Host(collectors=(HEAD, f"{HEAD}:9620")).scan(MasterLog=refused_update(f"{HEAD}:9620", "<10.1.0.1:9620>"))
    assert host.reachable("master", 1) == {HEAD: True, f"{HEAD}:9620": False}


def test_a_flocking_target_is_not_the_pools():
    host = Host(collectors=(HEAD,)).scan(SchedLog=refused_update("cm.far.example.com", "<10.9.0.1:9618>"))
    assert host.reachable("schedd", 1) == {HEAD: True, "cm.far.example.com": False}
    assert roles(host, "schedd") == {HEAD: "pool", "cm.far.example.com": "other"}


def test_a_name_that_does_not_resolve_is_unreachable():
    host = Host(collectors=(HEAD,)).scan(StartLog=[f"Can't resolve collector {HEAD}; skipping update"])
    assert host.reachable("startd", 1) == {HEAD: False}


def test_a_failure_expires_one_interval_and_a_little_after_the_last():
    host = Host(update_interval=60).scan(StartLog=[*refused_update(), 60, *refused_update()])
    assert [host.reachable("startd", at)[HEAD] for at in (149, 150)] == [False, True]
    assert next(host.ledger.collectors.statuses("startd", T0 + 999)).failed_at == T0 + 60


@pytest.mark.parametrize("answer", [STALE_SESSION, (f"SECMAN: FAILED: {DENIED}", f"ERROR: SECMAN:2010:{DENIED}")])
def test_a_collector_that_is_back_or_rejects_is_reachable_at_once(answer):
    host = Host().scan(StartLog=[*refused_update(), 60, *answer, update_failed()])
    assert host.reachable("startd", 60) == {HEAD: True}
    assert host.ledger.collectors.state.last_success == {"startd": T0 + 60}


def test_an_avoided_collector_stays_down_while_it_is_not_tried():
    host = Host().scan(NegotiatorLog=[connect_failed(SPARE), avoid(1000), GOT_ADS, 60, GOT_ADS])
    assert [host.reachable("negotiator", at)[BACKUP] for at in (61, 1329, 1330)] == [False, False, True]


def test_ads_from_one_collector_do_not_clear_the_other():
    host = Host(collectors=(HEAD, BACKUP)).scan(NegotiatorLog=[*refused_update(BACKUP, SPARE), GOT_ADS])
    assert host.reachable("negotiator", 1) == {HEAD: True, BACKUP: False}


def test_ads_while_all_are_down_clear_one():
    lines = *refused_update(), connect_failed(SPARE), avoid(1000), 60, GOT_ADS
    host = Host(collectors=(HEAD, BACKUP)).scan(NegotiatorLog=lines)
    assert host.reachable("negotiator", 61) == {HEAD: True, BACKUP: False}


def test_strangers_are_capped_and_never_push_out_the_pools():
    lines = [line for n in range(60) for line in (n, *refused_update(f"cm{n}.example.com", f"<10.9.0.{n}:9618>"))]
    found = (
        Host(collectors=(HEAD,), max_collectors=4).scan(SchedLog=[*refused_update(), *lines]).reachable("schedd", 60)
    )
    assert found == dict.fromkeys([HEAD, *(f"cm{n}.example.com" for n in range(56, 60))], False)


def test_a_log_from_the_future_does_not_keep_a_collector_down():
    host = Host().scan(StartLog=[7200, *refused_update()])
    host.ledger.collectors.cap_future(T0)
    assert [host.reachable("startd", at)[HEAD] for at in (0, 330)] == [False, True]


@pytest.mark.parametrize(
    ("entry", "port"),
    [("head.example.net", 9620), ("head.example.net:0", 9618), ("head.example.net:9620?sock=collector", 9618)],
)
def test_a_collector_on_another_port_is_the_configured_one(entry, port):
    host = Host(collectors=(entry,), collector_port=port).scan(StartLog=refused_update(address="<10.1.0.1:9620>"))
    assert host.reachable("startd", 10) == {entry: False}


def test_collectors_behind_one_shared_port_are_told_apart_by_their_sockets():
    entries = ("head.example.net:9618?sock=collector", "head.example.net:9618?sock=second")
    host = Host(collectors=entries).scan(StartLog=refused_update(address="<10.1.0.1:9618?sock=second>"))
    assert host.reachable("startd", 10) == {entries[0]: True, entries[1]: False}
