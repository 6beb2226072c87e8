"""The faults of docs/alerting.md, each on pools of many shapes. `python -m tests.alerts.table` prints their times."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from exporter.model.timers import Timers
from tests.alerts.model import DROPPED, Pool, Setup
from tests.alerts.promtool import MINUTE, PAGE, RULES, STEP, STOPPED, Scrapes, evaluate

FAULT = 11 * MINUTE  # late enough for `offset`, and for the timers to be at any phase
CURE = FAULT + 19 * MINUTE
END = CURE + 24 * MINUTE  # a warning that was only held back would show by then
BLIP = FAULT + 3 * MINUTE
NOTIFIED = 5  # seconds that Alertmanager adds to a page
SILENT_RECOVERY = Timers().update_due + 2 * STEP  # the last failure expires, is scraped and is evaluated

# With these phases the timers run out just after the fault, just before it, and just before the cure.
SETUPS = (
    Setup(phase=61),
    Setup(phase=59, listed=False, scrape=1),
    Setup(phase=59, scrape=29, central=True),
    Setup(phase=299, listed=False, central=True, scrape=1),
    Setup(phase=29, scrape=1),
    Setup(workers=9, spread=True, scrape=15),
    Setup(workers=4, spread=True, listed=False, phase=130, scrape=29),
    Setup(workers=0, phase=59, scrape=1),
    Setup(workers=0, phase=299, listed=False, scrape=29),
)


def _where(**wanted):
    return tuple(setup for setup in SETUPS if all(bool(getattr(setup, key)) == is_so for key, is_so in wanted.items()))


PROBED = _where(listed=True, central=False)
FEW = (SETUPS[2], SETUPS[4], SETUPS[6], SETUPS[8])  # one of each shape
PAIRS = {"setups": FEW[:3], "managers": ("cm", "cm2")}


class Row(NamedTuple):
    inject: Callable
    page_within: int | None = None  # None: no page
    clears_within: int = 6 * MINUTE
    warns: tuple[str, ...] = ()  # every warning that must fire; no other may
    blames: tuple[str, ...] = ()  # the hosts that those name
    setups: tuple[Setup, ...] = SETUPS
    managers: tuple[str, ...] = ("cm",)
    stopped: str | None = None  # the `reason`, if the page is HTCondorPoolStopped
    probed_within: int | None = None  # a closer limit for the set-ups in PROBED

    @property
    def page(self):
        return STOPPED if self.stopped else PAGE


ROWS = {}


def row(**expected):
    def register(inject):
        ROWS[inject.__name__] = Row(inject, **expected)
        return inject

    return register


def symptoms(pool, start, end):
    """The noise of an outage on a busy pool, which goes on for one round of updates after it."""
    during, after = range(start, end + 300, 2), range(end, end + 300, 10)
    access_point = "ap" if pool.workers else "cm"
    pool.count(access_point, "schedd", "socket_errors", during, op="connect", reason="refused")
    pool.count(access_point, "schedd", "claim_failures", during[::5], stage="request", reason="network")
    pool.count("cm", "shared_port", "shared_port_failures", range(start, end, 5), reason="dead")
    pool.count("cm", "collector", "auth_failures", [end - 1, *after], reason="authentication")


# Outages.


@row(page_within=5 * MINUTE)
def collector_switched_off(pool):
    pool.stop("cm", FAULT, CURE, ["collector"])
    symptoms(pool, FAULT, CURE)


@row(page_within=5 * MINUTE)
def manager_stopped(pool):
    pool.stop("cm", FAULT, CURE)
    symptoms(pool, FAULT, CURE)


@row(page_within=5 * MINUTE)
def collector_crashes(pool):
    """As the master does it: each wait is longer than the last."""
    time, crashes = FAULT, 0
    while time < CURE:
        back = min(time + 9 + 2**crashes, CURE)
        pool.stop("cm", time, back, ["collector"], "crash")
        time, crashes = back + 3, crashes + 1
    pool.freeze("cm", FAULT, CURE, ["collector"])  # it never gets as far as answering
    symptoms(pool, FAULT, CURE)


@row(page_within=5 * MINUTE, probed_within=3 * MINUTE - NOTIFIED)
def collector_freezes(pool):
    pool.freeze("cm", FAULT, CURE, ["collector"])
    pool.count("cm", "collector", "host_errors", [CURE], reason="clock")
    symptoms(pool, FAULT, CURE)


@row(page_within=5 * MINUTE, setups=_where(workers=True))
def collector_freezes_with_no_negotiator(pool):
    pool.hosts["cm"] = ("master", "shared_port", "collector")
    pool.freeze("cm", FAULT, CURE, ["collector"])


@row(page_within=12 * MINUTE, setups=_where(workers=True, central=False))
def manager_and_its_exporter_stopped(pool):
    pool.stop("cm", FAULT, CURE)
    pool.kill_exporter("cm", FAULT, CURE)
    symptoms(pool, FAULT, CURE)


@row(page_within=12 * MINUTE, clears_within=SILENT_RECOVERY, setups=_where(workers=True))
def unwatched_manager_stopped(pool):
    pool.unwatched.add("cm")
    pool.stop("cm", FAULT, CURE)


@row(page_within=12 * MINUTE, clears_within=SILENT_RECOVERY, setups=_where(workers=True))
def firewall_refuses_most_hosts(pool):
    pool.block(pool.others[: len(pool.others) // 2 + 1], FAULT, CURE)


@row(page_within=10 * MINUTE - NOTIFIED, setups=_where(workers=True, listed=True, central=False))
def firewall_drops_most_hosts_packets(pool):
    pool.block(pool.others[-(len(pool.others) // 2 + 1) :], FAULT, CURE, DROPPED)


@row(page_within=5 * MINUTE, setups=PROBED[1:])
def collector_too_old_to_answer_freezes(pool):
    pool.is_too_old_to_answer = True
    pool.freeze("cm", FAULT, CURE, ["collector"])


@row(page_within=5 * MINUTE, setups=(SETUPS[2], SETUPS[4]))
def collector_too_old_to_answer_loses_power(pool):
    pool.is_too_old_to_answer = True
    pool.unplug("cm", FAULT, CURE)


@row(page_within=5 * MINUTE, setups=FEW[:3])
def manager_stopped_beside_tunnels(pool):
    pool.tunnel("ep0")
    pool.tunnel("ap")
    pool.stop("cm", FAULT, CURE)


@row(page_within=5 * MINUTE, probed_within=3 * MINUTE - NOTIFIED)
def shared_port_dead(pool):
    pool.stop("cm", FAULT, CURE, ["shared_port"], "crash")


@row(
    page_within=5 * MINUTE, setups=_where(workers=True, listed=True) + _where(workers=True, listed=False, central=True)
)
def manager_loses_power(pool):
    pool.unplug("cm", FAULT, CURE)
    symptoms(pool, FAULT, CURE)


@row(page_within=5 * MINUTE)
def exporters_restart_during_outage(pool):
    pool.stop("cm", FAULT, CURE)
    for host in pool.hosts:
        pool.kill_exporter(host, FAULT + 6 * MINUTE, FAULT + 9 * MINUTE)
        pool.kill_exporter(host, FAULT + 14 * MINUTE, FAULT + 15 * MINUTE)


@row(page_within=12 * MINUTE, clears_within=SILENT_RECOVERY, setups=_where(workers=True))
def exporters_and_manager_restart_behind_firewall(pool):
    pool.block(pool.others, FAULT, CURE)
    pool.stop("cm", FAULT + 12 * MINUTE, FAULT + 13 * MINUTE)
    for host in pool.hosts:
        pool.kill_exporter(host, FAULT + 14 * MINUTE, FAULT + 16 * MINUTE)


@row(page_within=5 * MINUTE, setups=_where(workers=True), managers=("cm", "cm2"))
def both_collectors_dead(pool):
    pool.stop("cm", FAULT, CURE)
    pool.stop("cm2", FAULT - MINUTE, CURE)


@row(page_within=5 * MINUTE, setups=_where(workers=True))
def manager_stopped_beside_a_retired_one(pool):
    retired_manager(pool)
    pool.stop("cm", FAULT, CURE)


# The collector answers, and the pool does no work.


def _stops(reason, setups=FEW, **expected):
    return row(page_within=12 * MINUTE - NOTIFIED, stopped=reason, setups=setups, **expected)


@_stops("rejected", clears_within=SILENT_RECOVERY + STEP)
def hosts_rejected(pool):
    pool.reject(pool.others or ["cm"], FAULT, CURE)


@_stops("rejected", clears_within=SILENT_RECOVERY + STEP)
def hosts_rejected_after_a_restart(pool):
    pool.stop("cm", FAULT - 15, FAULT)
    pool.reject(pool.others or ["cm"], FAULT, CURE)


@_stops("no_matchmaking")
def negotiator_switched_off(pool):
    pool.stop("cm", FAULT, CURE, ["negotiator"])


@_stops("no_matchmaking")
def negotiator_stays_away_after_a_restart(pool):
    pool.stop("cm", FAULT, FAULT + MINUTE, ["master", "shared_port", "collector"])
    pool.stop("cm", FAULT, CURE, ["negotiator"])


@_stops("no_matchmaking", **PAIRS)
def both_negotiators_stopped(pool):
    high_availability(pool)
    pool.stop("cm", FAULT, CURE, ["negotiator"])


def high_availability(pool):
    for manager in pool.collectors:
        pool.hosts[manager] += ("had",)
    pool.stop("cm2", -3600, daemons=["negotiator"])


# No outages.


@row(setups=(*PROBED, SETUPS[2]))
def collector_freezes_for_a_minute(pool):
    for start in range(FAULT, END - 5 * MINUTE, 5 * MINUTE + 7):  # each meets the timers at another phase
        pool.freeze("cm", start, start + MINUTE, ["collector"])


@row(setups=PROBED)
def manager_reboots_in_150_seconds(pool):
    """Its exporter is the last to go and the first to be back, and the collector is slow to answer."""
    pool.stop("cm", FAULT, FAULT + 130)
    pool.unplug("cm", FAULT + 20, FAULT + 110)
    pool.freeze("cm", FAULT + 130, FAULT + 150, ["collector"])


@row(setups=FEW[:3])
def tunnels_stop(pool):
    pool.unwatched.add("cm")
    for host in ("ep0", "ap"):
        pool.tunnel(host)
        pool.stop(host, FAULT, daemons=["collector"])


@row(**PAIRS)
def standby_negotiator_whose_partner_is_unwatched(pool):
    high_availability(pool)
    pool.unwatched.add("cm")


@row(warns=("HTCondorLogExporterDown",), setups=(SETUPS[4], SETUPS[6]))
def negotiators_exporter_dies(pool):
    pool.hosts["cm"] = ("master", "shared_port", "collector")
    pool.hosts["matchmaker"] = ("master", "negotiator")
    pool.kill_exporter("matchmaker", FAULT, CURE)


@row(setups=FEW[1:])
def compute_entry_point_with_no_negotiator(pool):
    pool.installation = "condor-ce"
    pool.hosts = {"cm": ("master", "shared_port", "collector", "schedd")}


@row()
def manager_reboots(pool):
    pool.update_every["startd"] = 20  # a busy one
    pool.stop("cm", FAULT, BLIP)
    if not pool.setup.central:
        pool.kill_exporter("cm", FAULT + 35, BLIP + 20)
    symptoms(pool, FAULT, BLIP)


@row()
def manager_is_reset(pool):
    pool.unplug("cm", FAULT, BLIP)
    symptoms(pool, FAULT, BLIP)


@row()
def collector_restarts_slowly(pool):
    pool.stop("cm", FAULT, BLIP, ["collector"])
    symptoms(pool, FAULT, BLIP)


@row()
def manager_upgrades_and_then_reboots(pool):
    pool.stop("cm", FAULT - 30, FAULT + 100, reason="upgrade")
    pool.stop("cm", FAULT + 270, FAULT + 420)


@row(warns=("HTCondorLogExporterDown",))
def managers_exporter_dies(pool):
    pool.kill_exporter("cm", FAULT, CURE)


@row(warns=("HTCondorLogExporterDown",), setups=_where(workers=True))
def managers_exporter_dies_beside_a_retired_one(pool):
    retired_manager(pool)
    pool.kill_exporter("cm", FAULT, CURE)


@row(warns=("HTCondorHostCannotReachCollector",), blames=("ep0",), setups=_where(workers=True))
def worker_cut_off(pool):
    pool.block(["ep0"], FAULT, CURE)
    pool.count("ep0", "startd", "socket_errors", range(FAULT, CURE, 2), op="connect", reason="refused")
    for host in pool.hosts:  # those who are well must not lose their vote meanwhile
        pool.kill_exporter(host, FAULT + 12 * MINUTE, FAULT + 14 * MINUTE)


@row(
    warns=("HTCondorHostCannotReachCollector",), blames=("ap",), setups=_where(workers=True, listed=True, central=False)
)
def access_point_cut_off(pool):
    pool.block(["ap"], FAULT, CURE, DROPPED)


@row(
    warns=("HTCondorHostCannotReachCollector",),
    blames=tuple(f"ep{n}" for n in range(0, 18, 3)),
    setups=(Setup(workers=18, spread=True), Setup(workers=18, spread=True, listed=False, central=True, scrape=1)),
)
def building_cut_off(pool):
    pool.block(pool.workers[::3], FAULT, CURE)


@row(warns=("HTCondorCollectorRedundancyLost",), setups=_where(workers=True), managers=("cm", "cm2"))
def first_collector_dead(pool):
    pool.stop("cm", FAULT, CURE)


@row(warns=("HTCondorCollectorRedundancyLost",), setups=_where(workers=True, listed=True), managers=("cm", "cm2"))
def first_collector_dead_and_second_unwatched(pool):
    pool.unwatched.add("cm2")
    pool.stop("cm", FAULT, CURE)


@row(warns=("HTCondorCollectorRedundancyLost",))
def unwatched_second_collector_dead(pool):
    pool.collectors.append("nowhere")
    pool.kill_exporter("cm", FAULT, FAULT + 2 * MINUTE)


@row(warns=("HTCondorAuthFailing",), setups=_where(workers=True))
def workers_denied(pool):
    denied_hosts = pool.workers[: len(pool.others) // 2]  # one more would stop the pool
    pool.reject(denied_hosts, FAULT, CURE)
    for host in denied_hosts:
        denied = [time for time in pool.updates(host, CURE) if time >= FAULT]
        pool.count(host, "startd", "auth_failures", denied, reason="denied")
        pool.count("cm", "collector", "auth_failures", denied, reason="denied")


@row()
def flocking_target_down(pool):
    pool.flocks_to.append("elsewhere")


@row()
def busy_and_healthy(pool):
    for host, daemons in pool.hosts.items():
        for daemon in {"schedd", "startd"}.intersection(daemons):
            pool.count(host, daemon, "claims", range(0, END, 10))
            pool.count(host, daemon, "claim_failures", range(0, END, 12), stage="request", reason="refused")
            pool.count(host, daemon, "claim_failures", range(0, END, 100), stage="request", reason="network")
            pool.count(host, daemon, "socket_errors", range(0, END, 30), op="read", reason="closed")
        pool.kill_exporter(host, 0, 2 * MINUTE)
        pool.kill_exporter(host, FAULT, FAULT + MINUTE)


@row(setups=tuple(replace(setup, workers=4) for setup in _where(workers=True)[:4]))
def nodes_leave(pool):
    pool.stop("ep0", FAULT, daemons=["startd"])
    pool.stop("ep1", FAULT)
    pool.stop("ep2", FAULT)
    if not pool.setup.central:  # Only a host with a target of its own can be marked as ephemeral.
        pool.kill_exporter("ep2", FAULT + MINUTE)
        pool.ephemeral.add("ep3")
        pool.unplug("ep3", FAULT)


@row(setups=_where(workers=True), managers=("cm", "cm2"))
def standby_negotiator_stopped(pool):
    pool.stop("cm2", FAULT, daemons=["negotiator"])


@row()
def retired_manager(pool):
    pool.hosts["old"] = pool.hosts["cm"]
    pool.stop("old", -86400)


@row(setups=_where(workers=True))
def retired_manager_and_unwatched_successor(pool):
    retired_manager(pool)
    pool.unwatched.add("cm")


def play(fault, folder, rule_file=RULES):
    """The alerts of each set-up. All are pools in one Prometheus, with the same host names; one has no `pool`."""
    scrapes, pools = Scrapes(), []
    for number, setup in enumerate(fault.setups):
        pools.append(pool := Pool(setup, f"pool{number}" if number else "", fault.managers))
        fault.inject(pool)
        pool.scrape(scrapes, END)
    spells = evaluate(scrapes, END, folder, rule_file)
    return {pool.setup: [each for each in spells if each.labels.get("pool", "") == pool.name] for pool in pools}


def _range(seconds):
    return " to ".join(f"{each // 60}:{each % 60:02}" for each in (min(seconds), max(seconds))) if seconds else "-"


def main():
    for name, fault in ROWS.items():
        alert = fault.page if fault.page_within else next(iter(fault.warns), None)
        with tempfile.TemporaryDirectory() as folder:
            played = play(fault, Path(folder)).values() if alert else ()
        spells = [each for spells in played for each in spells if each.name == alert]
        fired = _range([each.start - FAULT for each in spells if each.start >= FAULT])
        cleared = _range([each.end - CURE for each in spells if each.end and each.end >= CURE])
        print(f"{name:46} {alert or 'nothing':33} fires {fired:15} clears {cleared}", flush=True)


if __name__ == "__main__":
    main()
