"""Work that stops while the collector answers, over whole time lines, beside the pools that must stay quiet."""

from itertools import count

import pytest

from tests.alerts.model import Pool, Setup
from tests.alerts.promtool import MINUTE, STEP, STOPPED, Scrapes, evaluate
from tests.tiers import Topic, slow

pytestmark = slow(Topic.OUTAGES)

FAULT, CURE, END = 6 * MINUTE, 26 * MINUTE, 34 * MINUTE
DOWN, NOT_STARTING = "HTCondorDaemonDown", "HTCondorJobsNotStarting"
CASES = {}


def case(page=None, *warnings):
    """`page` is the reason of the one page. Without one, these are all the warnings."""

    def register(inject):
        CASES[inject.__name__] = inject, page, set(warnings)
        return inject

    return register


class StoppingPool(Pool):
    """Its hosts can show gauges for which the model has no lines."""

    def __init__(self, name):
        super().__init__(Setup(workers=2, spread=True, listed=False), name)
        self.gauges = {}

    def crash(self, host, daemon, start=FAULT, end=CURE):
        self.stop(host, start, end, [daemon], "crash")

    def kill_workers(self):
        for host in self.workers:
            self.freeze(host, FAULT, CURE)

    def jobs_wait(self, until):
        self.gauges["jobs_waiting_seconds", "no_slot"] = lambda time: time - FAULT if FAULT <= time < until else None

    def _log_series(self, host, end):
        own = self.gauges if host == "ap" else {}
        yield from (each for each in super()._log_series(host, end) if (each[0], "") not in own)
        yield from ((name, {"reason": reason}, value) for (name, reason), value in own.items())


@case("no_schedd")
def schedd_dead(pool):
    pool.crash("ap", "schedd")


@case("no_schedd")
def schedd_crashes_with_growing_pauses(pool):
    time = FAULT
    for crashes in count():
        pool.crash("ap", "schedd", time, back := min(time + 9 + 2**crashes, CURE))
        if (time := back + 3) >= CURE:
            break


@case("no_schedd")
def schedd_frozen(pool):
    pool.freeze("ap", FAULT, CURE, ["schedd"])


@case("no_schedd")
def exporter_restarts_before_and_during_the_page(pool):
    pool.crash("ap", "schedd")
    pool.kill_exporter("ap", FAULT + 7 * MINUTE, FAULT + 9 * MINUTE)
    pool.kill_exporter("ap", FAULT + 14 * MINUTE, FAULT + 17 * MINUTE)


@case("no_schedd")
def a_workers_unused_schedd_is_no_stand_in(pool):
    pool.hosts["ep0"] += ("schedd",)
    pool.hosts["ep1"] += ("schedd",)
    pool.stop("ep1", MINUTE)
    pool.crash("ap", "schedd")


@case("no_workers")
def workers_killed(pool):
    pool.kill_workers()


@case("no_workers")
def workers_killed_while_a_desktop_is_on(pool):
    pool.kill_workers()
    pool.hosts["desk"] = pool.hosts["ep0"]
    pool.ephemeral.add("desk")


@case(None, DOWN)
def schedd_dead_for_eight_minutes(pool):
    pool.crash("ap", "schedd", end=FAULT + 8 * MINUTE)


@case(None, DOWN)
def one_of_two_schedds_dead(pool):
    pool.hosts["ap2"] = pool.hosts["ap"]
    pool.crash("ap", "schedd")


@case(None, DOWN, "HTCondorLogExporterDown")
def the_other_schedd_is_unseen(pool):
    one_of_two_schedds_dead(pool)
    pool.kill_exporter("ap2", FAULT, END)


@case(None, DOWN)
def one_worker_killed(pool):
    pool.freeze("ep0", FAULT, CURE)


@case(None, DOWN)
def jobs_run_on_glideins(pool):
    pool.kill_workers()
    pool.gauges["host_has_jobs", ""] = lambda _: 1


@case()
def schedd_switched_off(pool):
    pool.stop("ap", FAULT, CURE)


@case()
def desktops_vanish(pool):
    pool.ephemeral.update(pool.workers)
    pool.kill_workers()


@case(None, "HTCondorLogExporterDown")
def exporter_is_back_before_the_schedd(pool):
    """So it is when a machine wakes or boots. A page would come just as the trouble ends."""
    pool.freeze("ap", FAULT, CURE)
    pool.kill_exporter("ap", FAULT, CURE - 90)


@case(None, NOT_STARTING)
def jobs_wait(pool):
    pool.jobs_wait(CURE)


@case()
def jobs_wait_for_the_first_cycle_after_maintenance(pool):
    for host in pool.workers:
        pool.stop(host, FAULT, CURE)
    pool.jobs_wait(CURE + 2 * MINUTE)


@pytest.fixture(scope="module")
def spells(tmp_path_factory):
    scrapes = Scrapes()
    for name, (inject, _, _) in CASES.items():
        inject(pool := StoppingPool(name))
        pool.scrape(scrapes, END)
    return evaluate(scrapes, END, tmp_path_factory.mktemp("stoppages"))


@pytest.mark.parametrize("name", CASES)
def test_stoppage(name, spells):
    _, page, warnings = CASES[name]
    own = [each for each in spells if each.labels["pool"] == name]
    if not page:
        assert {each.name for each in own} == warnings
        return
    (paged,) = (each for each in own if each.labels["severity"] == "critical")
    assert (paged.name, paged.labels["reason"]) == (STOPPED, page)
    assert FAULT + 8 * MINUTE <= paged.start <= FAULT + 11 * MINUTE
    assert CURE <= paged.end <= CURE + 2 * MINUTE


def test_a_queue_that_a_long_power_cut_has_torn_warns(tmp_path):
    """The exporter's first sample after it has the error already."""
    scrapes, back = Scrapes(), 70 * MINUTE
    for time in (*range(0, 2 * MINUTE, STEP), *range(back, back + 4 * MINUTE, STEP)):
        for host, before in (("torn", 0), ("torn-long-ago", 1)):
            scrapes.add("htcondor_log_job_queue_errors_total", {"host": host}, time, 1 if time >= back else before)
    fired = evaluate(scrapes, back + 3 * MINUTE, tmp_path)
    assert [each.labels["host"] for each in fired if each.name == "HTCondorJobQueueDamaged"] == ["torn"]
