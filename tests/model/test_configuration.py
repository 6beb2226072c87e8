"""`daemon_misconfigured`, a master that falls silent, and the negotiator's cycles."""

import pytest

from exporter.metrics import catalog
from exporter.metrics.series import gauges
from tests.classify.support import T0, banner
from tests.model.support import Host

BAD_START = "Invalid expression START: '(Owner == '"
BAD_SLOT = "ERROR: Can't allocate 1st slot of type 1"
SIGHUP = "Got SIGHUP.  Re-reading config files."
BEGIN, END = "---------- Started Negotiation Cycle ----------", "---------- Finished Negotiation Cycle ----------"


def gauge(host, metric, daemon, at=1000, touched=None):
    host.ledger.feel_pulses(touched or {}, T0 + at)
    return gauges(host.at(at), T0 + at).get(metric, {}).get((daemon,))


@pytest.mark.parametrize(
    ("lines", "misconfigured"),
    [
        ((), 0),
        ((BAD_START,), 1),
        ((BAD_START, 60, SIGHUP), 0),
        ((BAD_START, 60, SIGHUP, BAD_START), 1),
        ((BAD_START, 60, *banner("startd")), 0),
        ((BAD_SLOT, 60, SIGHUP), 1),
        ((BAD_SLOT, BAD_START, 60, SIGHUP), 1),
        ((BAD_SLOT, 60, *banner("startd")), 0),
    ],
)
def test_an_error_holds_until_a_start_or_reconfig_without_one(lines, misconfigured):
    host = Host().scan(StartLog=(*banner("startd"), *lines))
    host.restart()
    assert gauge(host, catalog.MISCONFIGURED, "startd") == misconfigured


@pytest.mark.parametrize(
    ("after", "at", "touched", "gone"),
    [
        ((), 1000, None, True),
        ((), 130, None, False),
        (("Reconfiguring all managed daemons.",), 1000, None, False),
        ((500, "Preen pid is 9"), 1000, None, False),
        ((), 1000, {"master": T0 + 990}, True),
    ],
    ids=["silent", "too soon to tell", "it tells its children", "it logs on", "somebody runs chmod"],
)
def test_a_master_that_is_silent_after_sighup_has_exited(after, at, touched, gone):
    host = Host().scan(MasterLog=(*banner("master"), 100, SIGHUP, *after))
    found = [
        gauge(host, metric, "master", at, touched) for metric in (catalog.MISCONFIGURED, catalog.FAILED, catalog.UP)
    ]
    assert found == [gone, gone, not gone]


@pytest.mark.parametrize(
    ("lines", "ended", "seconds"),
    [
        ((BEGIN,), None, None),
        ((BEGIN, 7, END, 60, BEGIN), T0 + 7, 7),
        ((7, END), T0 + 7, None),
        ((BEGIN, "Aborting negotiation cycle", 60, BEGIN, 62, END), T0 + 62, 2),
    ],
)
def test_the_last_complete_cycle(lines, ended, seconds):
    host = Host().scan(NegotiatorLog=lines)
    assert [gauge(host, metric, "negotiator") for metric in (catalog.CYCLE_END, catalog.CYCLE_DURATION)] == [
        ended,
        seconds,
    ]
