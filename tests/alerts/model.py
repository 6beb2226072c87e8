"""A pool at HTCondor's stock timers: give it faults, and it gives the series that its exporters would show.

It is pessimistic where real pools vary: only the negotiator ever logs a success, and when packets vanish the other
daemons log nothing for 15 minutes.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from tests.alerts.promtool import STEP

UPDATE, CYCLE, TOUCH, PROBE = 300, 60, 60, 30
HOLD = UPDATE + 30  # of `collector_reachable`
QUERY_TIMEOUT, PROBE_TIMEOUT, TCP_GIVES_UP = 60, 5, 900
FOREVER = math.inf
BEFORE = -UPDATE  # the pool has run for a while when the scrapes begin
MANAGER = ("master", "shared_port", "collector", "negotiator")
REFUSED, DROPPED, IGNORED = "refused", "dropped", "ignored"


@dataclass(frozen=True)
class Setup:
    workers: int = 1  # 0 is a pool on one machine
    listed: bool = True  # the exporters have a `collectors` list, and so the access point's has a probe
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

    def _instance(self, host):
        return "logs:19618" if self.setup.central else f"{host}:19618"

    def _connect(self, host, manager, time):
        """What goes wrong, and for how long it has."""
        for how, key in (
            (DROPPED, ("unplugged", manager)),
            (DROPPED, (DROPPED, host)),
            (REFUSED, (REFUSED, host)),
            (REFUSED, ("stopped", manager, "shared_port")),
            ("closed", ("stopped", manager, "collector")),
            (IGNORED, ("frozen", manager, "collector")),
        ):
            if (since := self._since(time, *key)) is not None:
                return how, since
        return (None, 0) if manager in self.hosts else (REFUSED, 0)

    def _attempts(self, host, daemon, end):
        """The times of failures by collector, of successes, and of aborted cycles."""
        failures, successes, aborted = defaultdict(list), [], []
        for time in self.updates(host, end, self.update_every.get(daemon, UPDATE)):
            if daemon in ("collector", "shared_port") or not self._works(host, daemon, time):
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

    def _daemon_series(self, host, daemon, end):
        """Each as a name, labels, and its value as a function of time. None is no sample."""
        stops = self._spans["stopped", host, daemon]
        starts = sorted([-86400, *(back for _, back in stops + self._spans["unplugged", host])])
        thaws = [back for _, back in self._spans["frozen", host, daemon]]
        touches = [time for time in self.updates(host, end, TOUCH) if self._works(host, daemon, time)]
        beats = sorted([*starts, *thaws, *touches, *(start for start, _ in stops)])
        yield "daemon_up", {}, lambda time: not self._is(time, "stopped", host, daemon)
        yield "daemon_failed", {}, lambda time: self._is(time, "failed", host, daemon)
        yield "daemon_heartbeat_timestamp_seconds", {}, lambda time: _last(beats, time)
        if daemon == "collector":
            yield "daemon_start_time_seconds", {}, lambda time: _last(starts, time)

        failures, successes, aborted = self._attempts(host, daemon, end)
        if daemon == "negotiator":
            yield "collector_last_success_timestamp_seconds", {}, lambda time: _last(successes, time)
            yield "negotiation_failures_total", {"reason": "collector"}, lambda time: bisect_right(aborted, time)
        listed = self.collectors if self.setup.listed and daemon != "shared_port" else []
        for manager in {*listed, *failures}:
            labels = {
                "collector": f"{manager}.example.org",
                "role": "other" if listed and manager not in listed else "pool",
            }
            answers = [time for time in successes if not self._connect(host, manager, time)[0]]
            yield from _link_series(labels, failures.get(manager, []), answers, manager in listed)
        for (its_host, its_daemon, metric, *labels), times in self._counts.items():
            if (its_host, its_daemon) == (host, daemon):
                yield f"{metric}_total", dict(labels), lambda time, times=times: sum(each <= time for each in times)

    def _probe(self, host, manager, time):
        tried = time - PROBE_TIMEOUT - (time - PROBE_TIMEOUT - self.setup.phase) % PROBE
        return self._connect(host, manager, tried)[0] not in (REFUSED, DROPPED)

    def scrape(self, scrapes, end):
        for host, daemons in self.hosts.items():
            if host in self.unwatched:
                continue
            instance = self._instance(host)
            target = {"job": "htcondor-log", "instance": instance, "pool": self.name}
            target["ephemeral"] = "true" if host in self.ephemeral and not self.setup.central else ""
            times = range(self.setup.scrape, end + 1, STEP)
            answered = [time for time in times if not self._is(time, "unscraped", instance)]
            for time in times:
                scrapes.add("up", target, time, time in answered)
            own = target | {"host": host, "installation": self.installation}
            for daemon in daemons:
                for name, labels, value_at in self._daemon_series(host, daemon, end):
                    for time in answered:
                        if (value := value_at(time)) is not None:
                            scrapes.add(f"htcondor_log_{name}", own | labels | {"daemon": daemon}, time, value)
            for manager in self.collectors if self.setup.listed and "schedd" in daemons else ():
                prober = "logs" if self.setup.central else host
                labels = own | {"host": prober, "collector": f"{manager}.example.org"}
                for time in answered:
                    scrapes.add(
                        "htcondor_log_collector_probe_success", labels, time, self._probe(prober, manager, time)
                    )


def _last(times, now):
    index = bisect_right(times, now)
    return times[index - 1] if index else None


def _link_series(labels, failures, answers, is_listed):
    def reachable(time):
        failed, answered = _last(failures, time), _last(answers, time)
        if failed is None:
            return True if is_listed else None
        return time >= failed + HOLD or (answered is not None and answered > failed)

    yield "collector_reachable", labels, reachable
    yield "collector_last_failure_timestamp_seconds", labels, lambda time: _last(failures, time)
