"""A pool at HTCondor's stock timers: give it faults, and it gives the series that its exporters would show.

It is pessimistic where real pools vary: only the negotiator ever logs a success, and when packets vanish the other
daemons log nothing for 15 minutes.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from tests.alerts.promtool import STEP
from tests.alerts.spans import Runs, last, longest, steps

UPDATE, CYCLE, TOUCH = 300, 60, 60
QUERY_TIMEOUT, TCP_GIVES_UP = 60, 900
FOREVER = math.inf
BEFORE = -UPDATE  # the pool has run for a while when the scrapes begin
MANAGER = ("master", "shared_port", "collector", "negotiator")
VOTERS = ("master", "startd", "schedd", "negotiator")
REFUSED, DROPPED, CLOSED, IGNORED = "refused", "dropped", "closed", "ignored"
PROBE_WAITS = {DROPPED: 5, IGNORED: 10}


@dataclass(frozen=True)
class Setup:
    workers: int = 1  # 0 is a pool on one machine
    listed: bool = True  # the exporters have a `collectors` list, and so they probe
    central: bool = False  # one exporter follows every host's logs
    phase: int = 0  # when the timers run out, in seconds after a multiple of their period
    spread: bool = False  # each host has a phase of its own
    scrape: int = 0  # seconds after an evaluation


class Pool:
    def __init__(self, setup, name="", managers=("cm",), installation="condor"):
        self.setup, self.name, self.installation = setup, name, installation
        self.collectors = list(managers)
        self.workers = [f"ep{n}" for n in range(setup.workers)]
        self.hosts = dict.fromkeys(managers, MANAGER)
        if self.workers:
            self.hosts["ap"] = ("master", "schedd")
            self.hosts |= dict.fromkeys(self.workers, ("master", "startd"))
        else:
            self.hosts["cm"] += ("schedd", "startd")
        self.others = [host for host in self.hosts if host not in managers]
        self.unwatched, self.ephemeral, self.flocks_to = set(), set(), []
        self.tunnels, self.is_too_old_to_answer = set(), False
        self.update_every = {}  # by daemon
        self._spans = defaultdict(list)
        self._counts = defaultdict(list)

    # Faults.

    def stop(self, host, start, end=FOREVER, daemons=None, reason="planned"):
        for daemon in daemons or self.hosts[host]:
            self._spans["stopped", host, daemon].append((start, end))
            if reason == "crash":
                self._spans["failed", host, daemon].append((start, end))
            self._counts[host, daemon, "daemon_restarts", ("reason", reason)].append(end)

    def freeze(self, host, start, end=FOREVER, daemons=None):
        for daemon in daemons or self.hosts[host]:
            self._spans["frozen", host, daemon].append((start, end))

    def block(self, hosts, start, end=FOREVER, how=REFUSED):
        for host in hosts:
            self._spans[how, host].append((start, end))

    def reject(self, hosts, start, end=FOREVER):
        for host in hosts:
            self._spans["rejected", host].append((start, end))

    def tunnel(self, host):
        self.hosts[host] += ("collector",)
        self.tunnels.add(host)

    def kill_exporter(self, host, start, end=FOREVER):
        self._spans["unscraped", self._instance(host)].append((start, end))

    def unplug(self, host, start, end=FOREVER):
        self.freeze(host, start, end)
        self._spans["unplugged", host].append((start, end))
        if not self.setup.central:
            self.kill_exporter(host, start, end)

    def count(self, host, daemon, metric, times, **labels):
        self._counts[host, daemon, metric, *labels.items()] += times

    def updates(self, host, end, every=UPDATE):
        own = list(self.hosts).index(host) * UPDATE // len(self.hosts) if self.setup.spread else 0
        return range(BEFORE + (self.setup.phase + own) % every, end, every)

    # What follows from them.

    def _since(self, time, *key):
        """For how long that has been so, or None."""
        return next((time - start for start, end in self._spans.get(key, ()) if start <= time < end), None)

    def _is(self, time, *key):
        return self._since(time, *key) is not None

    def _works(self, host, daemon, time):
        return not self._is(time, "stopped", host, daemon) and not self._is(time, "frozen", host, daemon)

    def _is_manager(self, host):
        return "collector" in self.hosts.get(host, ()) and host not in self.tunnels

    def _starts(self, host, daemon):
        away = self._spans["stopped", host, daemon] + self._spans["unplugged", host]
        return sorted([-86400, *(back for _, back in away)])

    def _instance(self, host):
        return "logs:19618" if self.setup.central else f"{host}:19618"

    def _connect(self, host, manager, time):
        """What goes wrong, and for how long it has."""
        for how, key in (
            (DROPPED, ("unplugged", manager)),
            (DROPPED, (DROPPED, host)),
            (REFUSED, (REFUSED, host)),
            (REFUSED, ("stopped", manager, "shared_port")),
            (CLOSED, ("stopped", manager, "collector")),
            (IGNORED, ("frozen", manager, "collector")),
        ):
            if (since := self._since(time, *key)) is not None:
                return how, since
        return (None, 0) if manager in self.hosts else (REFUSED, 0)

    def _attempts(self, host, daemon, end):
        """The times of failures by collector, of successes, and of aborted cycles."""
        failures, successes, aborted = defaultdict(list), [], []
        for time in self.updates(host, end, self.update_every.get(daemon, UPDATE)):
            if daemon not in VOTERS or not self._works(host, daemon, time):
                continue
            for manager in self.collectors + self.flocks_to * (daemon == "schedd"):
                how, since = self._connect(host, manager, time)
                if how and (how not in (DROPPED, IGNORED) or since > TCP_GIVES_UP):
                    failures[manager].append(time)
        time = self.updates(host, end, CYCLE)[0]
        while daemon == "negotiator" and time < end:
            if self._works(host, daemon, time):
                for manager in self.collectors:
                    how, _ = self._connect(host, manager, time)
                    if not how:
                        successes.append(time)
                        break
                    time += QUERY_TIMEOUT * (how in (DROPPED, IGNORED))
                    failures[manager].append(time)
                else:
                    aborted.append(time)
            time += CYCLE
        return {manager: sorted(times) for manager, times in failures.items()}, successes, aborted

    def _links(self, host, daemon, end):
        failures, successes, _ = self._attempts(host, daemon, end)
        listed = self.collectors if self.setup.listed and daemon != "shared_port" else []
        return {
            manager: Runs(
                failures.get(manager, []), [time for time in successes if not self._connect(host, manager, time)[0]]
            )
            for manager in {*listed, *failures}
        }

    def _daemon_series(self, host, daemon, end):
        """Each as a name, labels, and its value as a function of time. None is no sample."""
        stops = self._spans["stopped", host, daemon]
        starts = self._starts(host, daemon)
        thaws = [back for _, back in self._spans["frozen", host, daemon]]
        touches = [time for time in self.updates(host, end, TOUCH) if self._works(host, daemon, time)]
        beats = sorted([*starts, *thaws, *touches, *(start for start, _ in stops)])
        yield "daemon_up", {}, lambda time: not self._is(time, "stopped", host, daemon)
        yield "daemon_failed", {}, lambda time: self._is(time, "failed", host, daemon)
        yield "daemon_heartbeat_timestamp_seconds", {}, lambda time: last(beats, time)
        if daemon == "collector":
            yield "daemon_start_time_seconds", {}, lambda time: last(starts, time)

        if daemon == "negotiator":
            _, successes, aborted = self._attempts(host, daemon, end)
            yield "collector_last_success_timestamp_seconds", {}, lambda time: last(successes, time)
            yield "negotiation_cycle_timestamp_seconds", {}, lambda time: last(successes, time)
            yield "negotiation_failures_total", {"reason": "collector"}, lambda time: bisect_right(aborted, time)
        for manager, runs in self._links(host, daemon, end).items():
            is_listed = self.setup.listed and manager in self.collectors
            role = "other" if self.setup.listed and not is_listed else "pool"
            yield from _link_series(_named(manager) | {"role": role}, runs, is_listed)
        for (its_host, its_daemon, metric, *labels), times in self._counts.items():
            if (its_host, its_daemon) == (host, daemon):
                yield f"{metric}_total", dict(labels), lambda time, times=times: sum(each <= time for each in times)

    def _log_series(self, host, end):
        """What the exporter makes of all the links of a host."""
        links = {daemon: self._links(host, daemon, end) for daemon in VOTERS if daemon in self.hosts[host]}
        if "schedd" in links:  # nothing else fails with a flocking target
            links["schedd"] = {name: runs for name, runs in links["schedd"].items() if name not in self.flocks_to}

        def failing(manager, time):
            return longest(own[manager].seconds(time) for own in links.values() if manager in own)

        def cut_off(time):
            spans = [[runs.seconds(time) for runs in own.values()] for own in links.values()]
            known = [[each or 0 for each in own if self.setup.listed or each is not None] for own in spans]
            has_failed = any(each is not None for own in spans for each in own)
            return max(min(own, default=0) for own in known) if has_failed else None

        _, successes, aborted = self._attempts(host, "negotiator", end) if "negotiator" in links else ({}, [], [])
        aborts = Runs(aborted, successes)

        def is_spare(manager, time):
            seconds = failing(manager, time)
            return None if seconds is None else seconds > 0 and manager != host and not aborts.current(time)

        def unresponsive(time):
            run = aborts.current(time)
            if not run or run[0] == run[1] or self._is(time, "stopped", host, "collector"):
                return None if aborts.seconds(time) is None else 0
            since = max(run[0] - 120, last(successes, time) or -FOREVER, last(self._starts(host, "collector"), time))
            return max(0, run[1] - since)

        yield "collector_cut_off_seconds", {"evidence": "logs"}, cut_off
        yield "collector_rejected_seconds", {}, self._rejected(host, end)
        for manager in self.collectors:
            yield "collector_failing_seconds", _named(manager), partial(failing, manager)
            if self._is_manager(host) and not self.setup.listed:
                yield "collector_is_spare", _named(manager), partial(is_spare, manager)
        if self._is_manager(host):
            yield "collector_unresponsive_seconds", {"evidence": "negotiator"}, unresponsive
        if host in self.tunnels:
            yield "collector_is_tunnel", {}, lambda _: 1

    def _rejected(self, host, end):
        updates = [time for time in self.updates(host, end) if not self._connect(host, self.collectors[0], time)[0]]
        failures = [time for time in updates if self._is(time, "rejected", host)]
        starts = self._starts(self.collectors[0], "collector") if failures else []
        # The first update after the collector's start fails on its stale session, which is no refusal yet.
        refusals = [time for time in failures if time - last(starts, time) >= UPDATE]
        runs = Runs(failures)
        return lambda time: None if last(refusals, time) is None else runs.seconds(time)

    def _probe_series(self, host, end):
        daemons = self.hosts.get(host, ("schedd",))  # a central exporter tries as often as an access point
        asks = self._is_manager(host) or "schedd" in daemons
        well, failing = (10, 10) if self._is_manager(host) else (30, 10) if asks else (240, 30)
        if asks and self.is_too_old_to_answer:
            well = failing = 30
        faults = {REFUSED, DROPPED} | ({CLOSED, IGNORED} if asks and not self.is_too_old_to_answer else set())
        shown, since = defaultdict(dict), {}
        time = self.updates(host, end, well)[0] if host in self.hosts else BEFORE + self.setup.phase % well
        while time < end:
            if self._is(time, "unscraped", self._instance(host)):
                time += 1
                continue
            found = {manager: self._connect(host, manager, time)[0] for manager in self.collectors}
            done = time + max(PROBE_WAITS.get(how, 0) if how in faults else 0 for how in found.values())
            for manager, how in found.items() if asks else ():
                shown["probe_success", *_named(manager).items()][done] = how not in (REFUSED, DROPPED)
                if not self.is_too_old_to_answer:
                    shown["probe_answered", *_named(manager).items()][done] = not how
            cut_off = faults.issuperset(found.values())
            runs_here = self._is_manager(host) and not self._is(done, "stopped", host, "collector")
            silent = cut_off and (IGNORED in found.values() or runs_here)
            for name, holds in (("cut_off_seconds", cut_off), ("unresponsive_seconds", silent)):
                if holds:
                    first = since.setdefault(name, time)
                    if name == "unresponsive_seconds" and runs_here:
                        first = max(first, last(self._starts(host, "collector"), done))
                    shown[name, ("evidence", "probe")][done] = max(1, done - first)
                elif since.pop(name, None) is not None:
                    shown[name, ("evidence", "probe")][done] = 0
            time = done + (failing if cut_off else well)
        for (name, *labels), changes in shown.items():
            yield f"collector_{name}", dict(labels), steps(changes)

    def scrape(self, scrapes, end):
        watched = [host for host in self.hosts if host not in self.unwatched]
        for host in watched:
            series = [
                (name, labels | {"daemon": daemon}, value_at)
                for daemon in self.hosts[host]
                for name, labels, value_at in self._daemon_series(host, daemon, end)
            ]
            self._scrape(scrapes, host, [*series, *self._log_series(host, end)], end)
        for host in (["logs"] if self.setup.central else watched) if self.setup.listed else ():
            self._scrape(scrapes, host, self._probe_series(host, end), end)

    def _scrape(self, scrapes, host, series, end):
        instance = self._instance(host)
        target = {"job": "htcondor-log", "instance": instance, "pool": self.name}
        target["ephemeral"] = "true" if host in self.ephemeral and not self.setup.central else ""
        times = range(self.setup.scrape, end + 1, STEP)
        answered = [time for time in times if not self._is(time, "unscraped", instance)]
        for time in times:
            scrapes.add("up", target, time, time in answered)
        for name, labels, value_at in series:
            own = target | {"host": host, "installation": self.installation} | labels
            for time in answered:
                if (value := value_at(time)) is not None:
                    scrapes.add(f"htcondor_log_{name}", own, time, value)


def _named(manager):
    return {"collector": f"{manager}.example.org"}


def _link_series(labels, runs, is_listed):
    def reachable(time):
        seconds = runs.seconds(time)
        return None if seconds is None and not is_listed else not seconds

    yield "collector_reachable", labels, reachable
    yield "collector_last_failure_timestamp_seconds", labels, lambda time: last(runs.failures, time)
