"""A pool at HTCondor's stock timers: give it faults, and it gives the series that its exporters would show.

The faults become the events of each host's logs, and the exporter's own model makes the gauges from those.

It is pessimistic where real pools vary: only the negotiator ever logs a success, and when packets vanish the other
daemons log nothing for 15 minutes.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from exporter.events import lifecycle, notes
from exporter.events.event import Event, Origin
from exporter.events.families import CollectorFailure
from exporter.metrics.catalog import PREFIX
from exporter.metrics.series import gauges
from exporter.model.ledger import Ledger, LedgerOptions
from exporter.model.timers import Timers
from exporter.parse.addresses import Peer
from exporter.parse.collectorhost import parse_collector
from tests.alerts.promtool import STEP
from tests.alerts.spans import last, steps

UPDATE, CYCLE, TOUCH = 300, 60, 60
QUERY_TIMEOUT, TCP_GIVES_UP = 60, 900
FOREVER = math.inf
BEFORE = -UPDATE  # the pool has run for a while when the scrapes begin
EPOCH = 10 * 86400  # to the exporter's model, the time 0 means never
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
    make_ledger = Ledger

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

    def _updates(self, host, daemon, end):
        """Each failed update as its time, its fact and its collector."""
        for time in self.updates(host, end, self.update_every.get(daemon, UPDATE)):
            if daemon not in VOTERS or not self._works(host, daemon, time):
                continue
            for manager in self.collectors + self.flocks_to * (daemon == "schedd"):
                how, since = self._connect(host, manager, time)
                if how and (how not in (DROPPED, IGNORED) or since > TCP_GIVES_UP):
                    yield time, CollectorFailure("refused"), manager
                elif not how and self._is(time, "rejected", host):
                    # The first update after the collector's start fails on its stale session.
                    is_stale = time - last(self._starts(manager, "collector"), time) < UPDATE
                    yield time, notes.CollectorContact(refused="session" if is_stale else "auth"), manager

    def _cycles(self, host, end):
        time = self.updates(host, end, CYCLE)[0]
        while time < end:
            if self._works(host, "negotiator", time):
                for manager in self.collectors:
                    how, _ = self._connect(host, manager, time)
                    if not how:
                        yield time, notes.CollectorContact(gave_ads=True), manager
                        yield time, notes.CycleFinished(), None
                        break
                    time += QUERY_TIMEOUT * (how in (DROPPED, IGNORED))
                    yield time, CollectorFailure("timeout", by_all=manager == self.collectors[-1]), manager
            time += CYCLE

    def _life(self, host, daemon):
        """Its own starts and exits, and in a master's log those of its children."""

        def starts(name):
            return (time for time in self._starts(host, name) if not self._is(time, "stopped", host, name))

        def exits(name):
            return ((time, 4 * self._is(time, "failed", host, name)) for time, _ in self._spans["stopped", host, name])

        children = self.hosts[host][1:] if daemon == "master" else ()
        for child in children:
            for time, status in exits(child):
                if not status and self._spans["stopped", host, child] != self._spans["stopped", host, "master"]:
                    yield time, lifecycle.ChildSwitchedOff(child), None
                yield time, lifecycle.ChildExited(child, "1", status), None
        for time, status in exits(daemon):
            yield time, lifecycle.Exited(status), None
        for time in starts(daemon):
            yield time, lifecycle.Banner(), None
            yield time, lifecycle.CommandSocket(), host
            if host in self.tunnels:
                yield time, lifecycle.Tunnelling(), None
        for child in children:
            yield from ((time, lifecycle.ChildStarted(child, "1"), None) for time in starts(child))

    def _events(self, host, end):
        """What the host's logs say, latest first."""
        events, machines = [], [*self.hosts, *self.collectors, *self.flocks_to]
        for daemon in self.hosts[host]:
            cycles = self._cycles(host, end) if daemon == "negotiator" else ()
            for time, fact, machine in (*self._life(host, daemon), *self._updates(host, daemon, end), *cycles):
                if time < end:
                    peer = machine and Peer(
                        _named(machine)["collector"], f"192.0.2.{machines.index(machine) + 1}", 9618
                    )
                    events.append(Event(EPOCH + time, fact, peer, Origin(daemon, daemon, daemon), 0, b""))
        return sorted(events, key=lambda event: event.time)[::-1]

    def _touches(self, host, daemon, end):
        """When its log changed. Each counts as a line, so that a daemon that thaws is back at once."""
        thaws = [back for _, back in self._spans["frozen", host, daemon]]
        stops = [start for start, _ in self._spans["stopped", host, daemon]]
        touches = [time for time in self.updates(host, end, TOUCH) if self._works(host, daemon, time)]
        return sorted([*self._starts(host, daemon), *thaws, *touches, *stops])

    def _gauges(self, ledger, host, now):
        return gauges(ledger.host(host, self.installation, now), now)

    def _log_series(self, host, end):
        """Each as a name, labels, and its value as a function of time. None is no sample."""
        listed = tuple(parse_collector(_named(each)["collector"]) for each in self.collectors if self.setup.listed)
        timers = Timers(max(self.update_every.get(daemon, UPDATE) for daemon in self.hosts[host]))
        ledger = self.make_ledger(LedgerOptions(listed, timers))
        events, shown = self._events(host, end), defaultdict(dict)
        touches = {daemon: self._touches(host, daemon, end) for daemon in self.hosts[host]}
        for time in range(self.setup.scrape, end + 1, STEP):
            now, touched = EPOCH + time, {daemon: EPOCH + last(times, time) for daemon, times in touches.items()}
            for daemon, line in touched.items():
                ledger.see_log(daemon, daemon, line)
            while events and events[-1].time <= now:
                ledger.apply([events.pop()])
            ledger.advance(now + 1)
            ledger.feel_pulses(touched, now)
            for metric, series in self._gauges(ledger, host, now).items():
                is_time = metric.name.endswith(("_timestamp_seconds", "_time_seconds"))
                for labels, value in series.items():
                    shown[metric, labels][time] = value and value - EPOCH * is_time
        for (metric, labels), values in shown.items():
            yield metric.name.removeprefix(PREFIX), dict(zip(metric.labels, labels, strict=True)), values.get

    def _counters(self, host, end):
        if "negotiator" in self.hosts[host]:
            aborted = [time for time, fact, _ in self._cycles(host, end) if getattr(fact, "by_all", False)]
            self._counts[host, "negotiator", "negotiation_failures", ("reason", "collector")] = aborted
        for (its_host, daemon, metric, *labels), times in self._counts.items():
            if its_host == host and daemon in self.hosts[host]:
                yield f"{metric}_total", dict(labels, daemon=daemon), partial(bisect_right, sorted(times))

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
            self._scrape(scrapes, host, [*self._counters(host, end), *self._log_series(host, end)], end)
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
