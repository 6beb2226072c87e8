"""Outages of modelled pools, as a real Prometheus would have stored them, with the results of the shipped rules.

The exporter's own model and causes make the gauges and the findings, and promtool runs the rules on them.
"""

import re
import struct
from dataclasses import replace

from bench import remotewrite
from exporter.metrics import catalog
from exporter.metrics.series import gauges
from exporter.model.collectors import Probe
from exporter.model.journal import Journal, JournalState
from exporter.model.ledger import Ledger
from exporter.report.report import RECENT, Report
from tests.alerts.model import DROPPED, EPOCH, REFUSED, Pool, Setup
from tests.alerts.promtool import MINUTE, STEP, Scrapes, answers_to

FAULT, CURE, END = 11 * MINUTE, 26 * MINUTE, 40 * MINUTE
DRILLS = {}
_STALE = struct.unpack("<d", struct.pack("<Q", 0x7FF0000000000002))[0]  # how Prometheus marks the end of a series
_TIMES = ("_timestamp_seconds", "_time_seconds", "ALERTS_FOR_STATE")


class LedgerWithJournal(Ledger):
    def __init__(self, options):
        super().__init__(options)
        self.journal = Journal(JournalState(), options.timers, limit=1000)

    def apply(self, batch):
        super().apply(batch)
        self.journal.add(batch)

    def advance(self, horizon):
        if derived := super().advance(horizon):
            self.journal.add(derived)


class DiagnosedPool(Pool):
    """Each host's exporter also gives its findings."""

    make_ledger = LedgerWithJournal
    dropped_at = END

    def _gauges(self, ledger, host, now):
        view = ledger.host(host, self.installation, now)
        samples, probes = gauges(view, now), list(self._probes(host, now - EPOCH))
        view = view.since(now - RECENT, ledger.journal.state)
        if view.is_calm(now) and not any(each.failing for each in probes):
            return samples
        for finding in Report([view], [], 0.0, now, None, probes=probes).findings:
            if finding.ongoing and any(each.logged for each in finding.hosts):
                samples.setdefault(catalog.FINDING, {})[finding.cause.id,] = 1
                samples.setdefault(catalog.FINDING_INFO, {})[finding.cause.id, finding.in_short] = 1
        return samples

    def _probes(self, host, time):
        for manager in self.collectors if self.setup.listed and host not in self.workers else ():
            how, seconds = self._connect(host, manager, time)
            yield Probe(host, self.installation, f"{manager}.example.org", how not in (REFUSED, DROPPED), seconds)


def drill(managers=("cm",), **setup):
    def register(inject):
        DRILLS[inject.__name__] = inject, replace(Setup(workers=2, spread=True), **setup), managers
        return inject

    return register


@drill()
def healthy(_):
    pass


@drill()
def power_cut(pool):
    pool.unplug("cm", FAULT, CURE)


@drill(listed=False)
def power_cut_without_probes(pool):
    pool.unplug("cm", FAULT, CURE)


@drill()
def collector_stopped(pool):
    pool.stop("cm", FAULT, CURE, ["collector"])


@drill()
def collector_frozen(pool):
    pool.freeze("cm", FAULT, CURE, ["collector"])


@drill()
def firewall(pool):
    pool.block(pool.others, FAULT, CURE)


@drill()
def hosts_rejected(pool):
    pool.reject(pool.others, FAULT, CURE)


@drill()
def negotiator_stopped(pool):
    pool.stop("cm", FAULT, CURE, ["negotiator"])


@drill()
def schedd_dead(pool):
    pool.stop("ap", FAULT, CURE, ["schedd"], "crash")


@drill(managers=("cm", "cm2"))
def second_collector_stopped(pool):
    pool.stop("cm2", FAULT, CURE, ["collector"])


@drill()
def worker_stopped(pool):
    pool.stop("ep0", FAULT, CURE)


@drill()
def startd_crashes_between_scrapes(pool):
    pool.stop("ep0", FAULT + 5, FAULT + 15, ["startd"], "crash")


@drill()
def desktop_switched_off(pool):
    pool.ephemeral.add("ep0")
    pool.unplug("ep0", FAULT, END + STEP)


@drill()
def workers_exporter_dead(pool):
    pool.kill_exporter("ep0", FAULT, CURE)


@drill()
def all_exporters_dead(pool):
    for host in pool.hosts:
        pool.kill_exporter(host, FAULT, CURE)


@drill()
def all_targets_dropped(pool):
    """Prometheus no longer even tries."""
    pool.dropped_at = FAULT


@drill()
def many_faults(pool):
    pool.stop("ep0", 2 * MINUTE, CURE, ["startd"], "crash")
    pool.kill_exporter("ep1", FAULT, CURE)
    pool.stop("cm", FAULT, CURE, ["collector"])


def scraped():
    scrapes = Scrapes()
    for name, (inject, setup, managers) in DRILLS.items():
        inject(pool := DiagnosedPool(setup, name, managers))
        pool.scrape(scrapes, pool.dropped_at)
    return scrapes


def add_results_of_rules(scrapes, folder, end=END):
    answers = answers_to('{__name__=~"ALERTS.*|.+:.+"}', scrapes, end, folder)
    for time, answer in answers.items():
        for labels, value in re.findall(r"\{([^}]+)\} ([^,\s]+)", answer):
            named = dict(re.findall(r'(\w+)="([^"]*)"', labels))
            scrapes.add(named.pop("__name__"), named, time, float(value))


def store(prometheus, scrapes, origin, end=END):
    """The time 0 of the scrapes becomes `origin`."""
    series = []
    for name, labels, samples in scrapes:
        shift = origin * name.endswith(_TIMES)
        zero = shift * (name != catalog.DOWN_SINCE.name)  # In that one, 0 means that the daemon works.
        values = {time: value + shift if value else zero for time, value in samples.items()}
        ends = {time + STEP: _STALE for time in values if time + STEP not in values and time + STEP <= end}
        points = [(origin + time, float(value)) for time, value in sorted((values | ends).items())]
        series.append(remotewrite.encode({"__name__": name} | {k: v for k, v in labels.items() if v}, points))
    for first in range(0, len(series), 2000):
        remotewrite.send(prometheus, b"".join(series[first : first + 2000]))
