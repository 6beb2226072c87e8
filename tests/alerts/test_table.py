"""Each fault over its whole time line: what fires, how soon, how often, and that nothing else does."""

import pytest

from tests.alerts.model import Pool, Setup
from tests.alerts.promtool import MINUTE, PAGE, STOPPED, Scrapes, evaluate, warning_wait
from tests.alerts.table import CURE, END, FAULT, PROBED, ROWS, SETUPS, play
from tests.tiers import Topic, slow

pytestmark = slow(Topic.OUTAGES)


def check(row, played):
    for setup, spells in played.items():
        if row.page_within:
            assert [each.name for each in spells] == [row.page], setup
            assert spells[0].labels.get("reason") == row.stopped, setup
            within = (setup in PROBED and row.probed_within) or row.page_within
            assert FAULT < spells[0].start <= FAULT + within, setup
            assert CURE <= (spells[0].end or END) <= CURE + row.clears_within, setup
            continue
        assert {each.name for each in spells} == set(row.warns), setup
        assert len({str(each.labels) for each in spells}) == len(spells), f"an alert came twice on {setup}"
        for name in row.warns:
            starts = [each.start for each in spells if each.name == name]
            assert max(starts) <= FAULT + 16 * MINUTE, setup
            assert max(starts) - min(starts) < warning_wait(name), f"more than one notification on {setup}"
        if row.blames:
            assert {each.labels["host"] for each in spells} == set(row.blames), setup


@pytest.mark.parametrize("name", ROWS)
def test_fault(name, tmp_path):
    check(ROWS[name], play(ROWS[name], tmp_path))


def spells_of(pools, end, folder):
    scrapes = Scrapes()
    for pool in pools:
        pool.scrape(scrapes, end)
    return evaluate(scrapes, end, folder)


def test_each_pool_and_installation_has_its_own_page_and_warnings(tmp_path):
    down, unnamed, other = Pool(SETUPS[0], "down"), Pool(SETUPS[0]), Pool(SETUPS[0], "other")
    beside_down, beside_other = (Pool(SETUPS[0], name, installation="condor-ce") for name in ("down", "other"))
    for pool in (down, beside_other):
        pool.stop("cm", FAULT)
    for pool in (other, beside_down):
        pool.block(["ep0"], FAULT)
    spells = spells_of([down, unnamed, other, beside_down, beside_other], CURE, tmp_path)
    assert sorted((each.name, each.labels["pool"], each.labels["installation"]) for each in spells) == [
        (PAGE, "down", "condor"),
        (PAGE, "other", "condor-ce"),
        ("HTCondorHostCannotReachCollector", "down", "condor-ce"),
        ("HTCondorHostCannotReachCollector", "other", "condor"),
    ]


def test_the_page_outlasts_the_hour_after_which_a_manager_counts_as_retired(tmp_path):
    alone, stopped, unplugged = (Pool(Setup(workers=n), f"pool{n}") for n in range(3))
    alone.stop("cm", FAULT)
    stopped.stop("cm", FAULT)
    unplugged.unplug("cm", FAULT)
    spells = spells_of([alone, stopped, unplugged], FAULT + 80 * MINUTE, tmp_path)
    assert [(each.name, each.end) for each in spells] == [(PAGE, None)] * 3


def test_work_on_the_manager_does_not_end_a_page(tmp_path):
    switched_off, restarted = (Pool(Setup(workers=3, spread=True, listed=False), name) for name in ("off", "restarted"))
    switched_off.stop("cm", FAULT, daemons=["collector"])
    switched_off.unplug("cm", FAULT + 5 * MINUTE)
    restarted.stop("cm", FAULT, daemons=["negotiator"])
    restarted.stop("cm", FAULT + 15 * MINUTE, FAULT + 17 * MINUTE, ["master", "shared_port", "collector"])
    spells = spells_of([switched_off, restarted], FAULT + 40 * MINUTE, tmp_path)
    pages = [(each.name, each.end) for each in spells if each.labels["severity"] == "critical"]
    assert pages == [(PAGE, None), (STOPPED, None)]


def test_a_restart_of_the_collector_does_not_end_the_page_for_its_refusals(tmp_path):
    pool = Pool(Setup(workers=3, spread=True))
    pool.reject(pool.others, FAULT)
    pool.stop("cm", FAULT + 20 * MINUTE, FAULT + 20 * MINUTE + 15)
    spells = spells_of([pool], FAULT + 40 * MINUTE, tmp_path)
    assert [(each.name, each.end) for each in spells if each.labels["severity"] == "critical"] == [(STOPPED, None)]


def test_a_negotiator_that_is_frozen_pages_within_13_minutes(tmp_path):
    pool = Pool(SETUPS[0])
    pool.freeze("cm", FAULT, daemons=["negotiator"])
    pages = [each for each in spells_of([pool], END, tmp_path) if each.labels["severity"] == "critical"]
    assert [(each.name, each.labels["reason"], each.end) for each in pages] == [(STOPPED, "no_matchmaking", None)]
    assert 10 * MINUTE <= pages[0].start - FAULT <= 13 * MINUTE


def test_a_long_outage_is_one_page_even_if_the_negotiator_is_late(tmp_path):
    stopped, frozen, rejecting = (Pool(SETUPS[4], name) for name in ("stopped", "frozen", "rejecting"))
    back = FAULT + 70 * MINUTE
    stopped.stop("cm", FAULT, back, ["master", "shared_port", "collector"])
    stopped.stop("cm", FAULT, back + 2 * MINUTE, ["negotiator"])
    frozen.freeze("cm", FAULT, back, ["collector"])
    rejecting.reject(rejecting.others, 0, back)
    rejecting.stop("cm", FAULT, back)
    spells = spells_of([stopped, frozen, rejecting], back + 12 * MINUTE, tmp_path)
    assert [(each.name, each.labels["pool"]) for each in spells[:1]] == [(STOPPED, "rejecting")]
    assert [each.name for each in spells[1:]] == [PAGE] * 3
    assert spells[0].end <= next(each.start for each in spells[1:] if each.labels["pool"] == "rejecting")


def test_an_outage_that_began_before_the_first_scrape_pages(tmp_path):
    pools = [Pool(setup, f"pool{number}") for number, setup in enumerate(SETUPS)]
    for pool in pools:
        pool.stop("cm", -3600, daemons=["collector"])
    spells = spells_of(pools, 20 * MINUTE, tmp_path)
    assert [(each.name, each.end) for each in spells] == [(PAGE, None)] * len(pools)
    assert max(each.start for each in spells) <= 7 * MINUTE


@pytest.mark.parametrize(("cut_off", "pages"), [(30, False), (31, True)])
def test_a_majority_is_more_than_half_of_the_other_hosts(cut_off, pages, tmp_path):
    pool = Pool(Setup(workers=59, spread=True))
    pool.block(pool.workers[:cut_off], MINUTE)
    names = [each.name for each in spells_of([pool], 16 * MINUTE, tmp_path)]
    assert names == ([PAGE] if pages else ["HTCondorHostCannotReachCollector"] * cut_off)


def with_slow_workers(setup, name):
    pool = Pool(setup, name)
    pool.update_every["startd"] = 900
    return pool


def test_hosts_with_slow_updates_do_not_page_again_after_the_recovery(tmp_path):
    back = FAULT + 30 * MINUTE
    setups = [Setup(workers=workers, phase=phase) for workers in (1, 3) for phase in (20, 850)]
    pools = [with_slow_workers(setup, f"pool{number}") for number, setup in enumerate(setups)]
    for pool in pools:
        pool.stop("cm", FAULT, back, ["collector"])
    spells = spells_of(pools, back + 20 * MINUTE, tmp_path)
    assert [each.name for each in spells] == [PAGE] * len(pools)
    assert all(back <= each.end <= back + 2 * MINUTE for each in spells)


def test_two_restarts_that_meet_the_same_slow_update_are_no_outage(tmp_path):
    pool = with_slow_workers(Setup(workers=3, phase=70), "")
    for start in (FAULT, FAULT + 900):
        pool.stop("cm", start, start + MINUTE, ["collector"])
    assert spells_of([pool], FAULT + 35 * MINUTE, tmp_path) == []


@pytest.mark.parametrize(("denials", "warnings"), [(1, 0), (3, 1)])
def test_a_daemon_that_is_denied_at_each_slow_update_is_warned_of(denials, warnings, tmp_path):
    pool = with_slow_workers(Setup(), "")
    pool.count("ep0", "startd", "auth_failures", [MINUTE + 900 * each for each in range(denials)], reason="denied")
    assert [each.name for each in spells_of([pool], 40 * MINUTE, tmp_path)] == ["HTCondorAuthFailing"] * warnings
