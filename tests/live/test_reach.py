"""For how long a host has had trouble with its collectors, and its findings, as the alert rules get them."""

import pytest

from tests.live.rig import FAILED_UPDATE, NOISE, banner, child_crashed, child_started

CUT_OFF, FAILING, REJECTED = "collector_cut_off_seconds", "collector_failing_seconds", "collector_rejected_seconds"
HEAD, SPARE = "10.1.0.9", "10.1.0.3"


def not_updated(address):
    return f"Failed to start non-blocking update to <{address}:9618>."


def failed(address=HEAD):
    return FAILED_UPDATE[0].replace(HEAD, address), not_updated(address)


def denied(address=HEAD):
    return 'SECMAN: FAILED: Received "DENIED" from server for user condor using method FS.', not_updated(address)


def stale(address=HEAD):
    return "SECMAN: Server rejected our session id", not_updated(address)


def rounds(rig, log, *updates, every=300):
    """The clock ends just after the last."""
    for number, lines in enumerate(updates):
        rig.clock.now += (every - 3) * bool(number)
        log.say(*lines)
        rig.settle()


def listing(rig, *collectors):
    rig.configure(rig.source(collectors=collectors), probe="off")
    rig.start()


def test_a_run_of_failures_spans_restarts_of_the_exporter_and_ends_in_silence(rig):
    log = rig.log()
    listing(rig, HEAD)
    assert rig.value(CUT_OFF) is None
    rounds(rig, log, failed())
    assert rig.value(CUT_OFF, evidence="logs") == rig.value(FAILING, collector=HEAD) == 1
    rig.clock.now += 294
    rig.restart()
    rounds(rig, log, failed(), failed())
    assert rig.value(CUT_OFF) == pytest.approx(600, abs=5)
    rig.wait(330)
    assert rig.value(CUT_OFF) == rig.value(FAILING) == 0
    rounds(rig, log, failed())
    assert rig.value(CUT_OFF) == 1


def test_a_host_is_cut_off_for_as_long_as_all_listed_collectors_have_failed(rig):
    log = rig.log()
    listing(rig, HEAD, SPARE)
    rounds(rig, log, failed(SPARE), failed(SPARE))
    assert (rig.value(CUT_OFF), rig.value(FAILING, collector=SPARE)) == (0, 300)
    rounds(rig, log, failed(HEAD))
    assert rig.value(CUT_OFF) == 1


def test_without_a_list_a_flocking_target_is_not_of_the_pool(rig):
    log = rig.log("SchedLog")
    listing(rig)
    rounds(rig, log, failed(SPARE), failed(SPARE))
    assert rig.value(CUT_OFF) is rig.value(FAILING) is None


def test_without_a_list_a_manager_tells_a_spare_from_its_own_collector(rig):
    rig.log("CollectorLog").say(*banner("collector"), f"DaemonCore: command socket at <{HEAD}:9618?sock=collector>")
    master = rig.log("MasterLog")
    listing(rig)
    rounds(rig, master, failed(SPARE) + failed(HEAD))
    assert [rig.value("collector_is_spare", collector=each) for each in (HEAD, SPARE)] == [0, 1]


def test_the_negotiator_counts_from_its_last_answer_and_the_collectors_start(rig):
    collector, negotiator = rig.log("CollectorLog"), rig.log("NegotiatorLog")
    collector.say(NOISE)
    listing(rig, HEAD)
    aborted = (FAILED_UPDATE[0], "Couldn't fetch ads: communication error")

    def unanswered():
        return rig.value("collector_unresponsive_seconds", evidence="negotiator")

    rounds(rig, negotiator, ["Got ads: 9 public and 3 private"], aborted, every=60)
    assert unanswered() == 0
    rig.clock.now += 57
    rounds(rig, negotiator, aborted, aborted, every=60)
    assert unanswered() == 180
    collector.say(*banner("collector"))
    rig.wait(10)
    assert unanswered() == 0


@pytest.mark.parametrize(
    ("name", "collectors", "updates", "seconds"),
    [
        ("StartLog", (HEAD,), [denied(), denied()], 300),
        ("StartLog", (), [stale(), denied()], 300),
        ("StartLog", (HEAD,), [stale(), stale()], None),
        ("StartLog", (HEAD,), [denied(), stale(), denied()], 600),
        ("StartLog", (HEAD,), [denied(), denied(), stale()], 600),
        ("StartLog", (HEAD,), [denied(), [NOISE], stale(), stale()], 0),
        ("StartLog", (HEAD,), [denied(), [NOISE], [NOISE]], 0),
        ("StartLog", (HEAD, SPARE), [denied(), denied()], 0),
        ("StartLog", (HEAD, SPARE), [denied() + failed(SPARE)] * 2, 300),
        ("SchedLog", (HEAD,), [denied(), denied()], 300),
        ("SchedLog", (HEAD,), [denied(SPARE), denied(SPARE)], None),
        ("MasterLog", (HEAD,), [denied(), denied()], None),
    ],
)
def test_a_host_is_rejected_while_no_collector_takes_the_ads_that_jobs_need(rig, name, collectors, updates, seconds):
    log = rig.log(name)
    listing(rig, *collectors)
    rounds(rig, log, *updates)
    assert rig.value(REJECTED) == seconds


@pytest.mark.parametrize(
    ("lines", "cause", "gist"),
    [
        (
            [
                'Handling daemon-specific command for "collector"',
                "Sent SIGTERM to COLLECTOR (pid 100)",
                "The COLLECTOR (pid 100) exited with status 0",
            ],
            "collector_down",
            "stopped on request",
        ),
        (child_crashed("collector"), "collector_down", "crashed"),
        (["The COLLECTOR (pid 100) exited with status 44"], None, "cannot write its log, as on a full disk"),
    ],
)
def test_an_ongoing_finding_is_a_gauge_that_says_why(rig, lines, cause, gist):
    master = rig.log("MasterLog")
    master.say(*banner("master"), child_started("collector"))
    listing(rig)
    assert rig.value("finding") is None
    rig.wait(20)
    master.say(*lines)
    rig.wait(40)
    ((labels, value),) = rig.page().select("finding_info")
    assert (labels["gist"], value) == (gist, 1)
    assert rig.page().select("finding") == [
        ({"cause": cause or labels["cause"], "host": labels["host"], "installation": "condor"}, 1)
    ]
    master.say(child_started("collector", 101))
    rig.wait(7200)
    master.say("Preen pid is 9")
    rig.wait(5)
    assert rig.value("finding") is None


def test_the_finding_of_a_crash_names_its_daemon(rig):
    master = rig.log("MasterLog")
    master.say(*banner("master"), child_started("shared_port"), *child_crashed("shared_port"))
    listing(rig)
    rig.wait(40)
    assert [labels["gist"] for labels, _ in rig.page().select("finding_info")] == ["the shared port daemon crashed"]


def test_the_probes_own_failed_hand_over_counts_nothing(rig):
    line = "SharedPortServer: server was busy, failed to connect to collector as requested by {}<10.1.0.9:40001>: primary (c/collector): Connection refused (111)"
    log = rig.log("SharedPortLog")
    listing(rig)
    rounds(rig, log, [line.format("htcondor-log-exporter on "), line.format("")])
    assert (rig.value("shared_port_failures"), rig.value("other_errors")) == (1, 0)
