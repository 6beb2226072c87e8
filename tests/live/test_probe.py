"""The probe, against listeners of the test's own on the loopback address."""

import threading
from contextlib import closing

import pytest

from exporter.serve import collector_query
from tests.live.collector import OLD, OWN_PORT, SHARED, Collector
from tests.live.rig import HOST, NOISE, banner
from tests.support import wait_for

CUT_OFF, UNRESPONSIVE = "collector_cut_off_seconds", "collector_unresponsive_seconds"
EXIT = "**** condor_collector (condor_COLLECTOR) pid 100 EXITING WITH STATUS 0"


@pytest.fixture
def collector():
    made = Collector()
    yield made
    made.close()


@pytest.fixture
def impatient(monkeypatch, collector):
    """A frozen collector times out at once, and only that does."""
    real = collector_query.exchange

    def exchange(address, question):
        is_ignored = collector.state == "frozen" and (b"collector\0" in question or collector.layout != SHARED)
        monkeypatch.setattr(collector_query, "ANSWER_TIMEOUT", 0.01 if is_ignored else 60)
        return real(address, question)

    monkeypatch.setattr(collector_query, "exchange", exchange)


def live_for(rig, seconds):
    for _ in range(seconds):
        rig.turn()


def start(rig, *collectors, log="SchedLog", **options):
    written = rig.log(log)
    written.say(NOISE)
    rig.configure(rig.source(collectors=tuple(each.name for each in collectors)), **options)
    rig.start()
    live_for(rig, 3)
    return written


def results(rig):
    return rig.value("collector_probe_success", host=HOST), rig.value("collector_probe_answered", host=HOST)


def spans(rig):
    return rig.value(CUT_OFF, evidence="probe"), rig.value(UNRESPONSIVE, evidence="probe")


@pytest.mark.parametrize("layout", [SHARED, OWN_PORT])
def test_a_frozen_collector_accepts_and_does_not_answer(rig, collector, impatient, layout):
    collector.layout = layout
    start(rig, collector.open())
    assert (results(rig), spans(rig)) == ((1, 1), (None, None))
    assert "daemon" not in rig.page().select("collector_probe_answered")[0][0]
    collector.state = "frozen"
    live_for(rig, 110)
    assert results(rig) == (1, 0)
    assert 70 < spans(rig)[0] == spans(rig)[1] < 90
    assert rig.value("finding", cause="collector_down") == 1
    collector.state = "running"
    live_for(rig, 12)
    assert (results(rig), spans(rig)) == ((1, 1), (0, 0))


@pytest.mark.parametrize("from_the_start", [False, True])
def test_the_shared_port_does_not_answer_for_a_dead_collector(rig, collector, from_the_start):
    collector.state = "dead" if from_the_start else "running"
    start(rig, collector.open())
    collector.state = "dead"
    live_for(rig, 40)
    assert results(rig) == (1, 0)
    collector.run += 1
    live_for(rig, 40)
    assert results(rig) == (1, 0)
    assert not spans(rig)[1]


@pytest.mark.parametrize(("layout", "lines"), [(SHARED, 0), (OWN_PORT, 2)])
def test_a_healthy_manager_logs_nothing_but_the_first_questions(rig, collector, layout, lines):
    collector.layout = layout
    start(rig, collector.open())
    live_for(rig, 200)
    assert (results(rig), collector.log_lines) == ((1, 1), lines)


def test_a_shared_port_that_takes_over_the_collectors_port_is_noticed(rig, collector):
    collector.layout = OWN_PORT
    start(rig, collector.open())
    collector.layout, collector.state = SHARED, "dead"
    live_for(rig, 35)
    assert results(rig) == (1, 0)
    collector.layout, collector.state, collector.run = OWN_PORT, "running", 2
    live_for(rig, 15)
    assert results(rig) == (1, 1)


def test_an_old_collector_is_judged_by_the_connection_and_asked_once(rig, collector):
    collector.layout = OLD
    start(rig, collector.open(), log="CollectorLog")
    live_for(rig, 100)
    assert results(rig) == (1, None)
    assert collector.asked == ["collector", "", None, None, None]
    collector.refuse()
    live_for(rig, 30)
    assert results(rig) == (0, None)
    collector.layout = SHARED
    collector.open()
    live_for(rig, 15)
    assert results(rig) == (1, 1)


def test_a_collector_that_has_answered_never_passes_for_an_old_one(rig, collector):
    start(rig, collector.open())
    collector.layout = OLD  # A proxy before a dead collector closes every connection too.
    live_for(rig, 40)
    assert results(rig) == (1, 0)
    rig.restart()
    live_for(rig, 3)
    assert results(rig) == (1, 0) and spans(rig)[0] > 0


def test_one_collector_of_two_is_enough(rig, collector):
    spare = Collector()
    start(rig, collector.open(), spare)
    live_for(rig, 60)
    assert rig.value("collector_probe_success", collector=spare.name) == 0
    assert spans(rig) == (0, 0)
    collector.refuse()
    live_for(rig, 60)
    assert 25 < spans(rig)[0] <= 60
    spare.close()


def test_a_manager_expects_an_answer_only_while_its_logs_say_that_the_collector_runs(rig, collector):
    log = start(rig, collector.open(), log="CollectorLog")
    log.say(EXIT)
    collector.refuse()
    live_for(rig, 150)
    assert spans(rig)[0] > 130 and spans(rig)[1] == 0
    log.say(*banner("collector"))
    live_for(rig, 25)
    assert 0 < spans(rig)[1] <= 25
    live_for(rig, 70)
    assert spans(rig)[1] > 75


def test_a_probe_that_has_never_worked_is_no_evidence_on_a_manager(rig, collector):
    start(rig, collector, log="CollectorLog")
    live_for(rig, 100)
    assert (results(rig), spans(rig)) == ((0, 0), (0, 0))
    assert rig.value("finding") is None


def test_an_answer_in_the_logs_overrules_the_probe(rig, collector):
    negotiator = rig.log("NegotiatorLog")
    start(rig, collector.open(), log="CollectorLog")
    collector.refuse()
    live_for(rig, 45)
    assert spans(rig)[1] > 20
    negotiator.say("Got ads: 9 public and 3 private")
    live_for(rig, 100)
    assert spans(rig) == (0, 0)


def test_the_time_of_failure_outlasts_a_restart_and_a_sleep_adds_little(rig, collector):
    start(rig, collector.open(), log="StartLog")
    live_for(rig, 25)
    collector.refuse()
    live_for(rig, 400)
    before, _ = spans(rig)
    assert before > 130
    rig.restart()
    live_for(rig, 25)
    assert before < spans(rig)[0] < before + 65
    rig.wait(500)
    live_for(rig, 2)
    assert spans(rig)[0] < before + 130


def test_workers_knock_rarely_each_at_its_own_time_and_show_no_series_while_all_is_well(rig, collector, tmp_path):
    collector.open()
    sources = [rig.source(tmp_path / f"ep{n}", host=f"ep{n}", collectors=(collector.name,)) for n in range(8)]
    for source in sources:
        source.path.mkdir()
        rig.log(source.path / "StartLog").say(NOISE)
    rig.configure(*sources)
    rig.start()
    live_for(rig, 270)
    knocks = []
    for _ in range(240):
        del collector.asked[:]
        live_for(rig, 1)
        knocks += [collector.asked[:]] * bool(collector.asked)
    assert [name for second in knocks for name in second] == [""] * 8 and len(knocks) >= 7
    assert "probe" not in rig.page().text and collector.log_lines == 0


def test_a_worker_leaves_an_old_collector_alone(rig, collector):
    collector.layout = OLD
    start(rig, collector.open(), log="StartLog")
    live_for(rig, 600)
    assert collector.log_lines == 1


@pytest.mark.parametrize(
    ("setting", "name", "copies", "tries"),
    [
        ("auto", "CollectorLog", False, 7),
        ("auto", "SchedLog", False, 3),
        ("auto", "SchedLog", True, 0),
        ("on", "StartLog", False, 3),
        ("off", "SchedLog", False, 0),
    ],
)
def test_where_and_how_often_it_asks(rig, collector, setting, name, copies, tries):
    rig.log(name).say(NOISE, "Failed to start non-blocking update to <127.0.0.2:2>.")
    rig.configure(rig.source(collectors=(collector.open().name,), copies=copies), probe=setting)
    rig.start()
    live_for(rig, 65)
    assert collector.asked.count("collector") == tries
    assert len(rig.page().select("collector_probe_success")) == bool(tries)


def test_a_left_over_schedd_log_is_no_schedd_and_a_tunnel_no_manager(rig, collector):
    rig.log("SchedLog").say(NOISE, ago=3600)
    rig.log("MasterLog").say(*banner("master"))
    rig.log("CollectorLog").say(
        *banner("collector"), "CCB: registering with next-hop CCB head.example.net (non-blocking)"
    )
    start(rig, collector.open(), log="StartLog")
    live_for(rig, 30)
    assert (collector.asked, rig.value("collector_is_tunnel")) == ([], 1)


def test_a_reload_can_end_it(rig, collector):
    start(rig, collector.open())
    rig.live.reload(rig.configure(rig.source(collectors=(collector.name,)), probe="off"))
    live_for(rig, 60)
    assert (collector.asked.count("collector"), results(rig)) == (1, (None, None))


def test_a_try_that_hangs_holds_up_nothing_and_counts_as_a_failure(rig, monkeypatch):
    freed, hanging = threading.Event(), []
    rig.awaited.remove("probe")

    def exchange(address, _):
        hanging.append(address)
        freed.wait()
        return collector_query.Reply(collector_query.Outcome.NO_CONNECTION)

    monkeypatch.setattr(collector_query, "exchange", exchange)
    log = rig.log()
    rig.configure(rig.source(collectors=("127.0.0.1:1",)), probe="on")
    try:
        rig.start()
        wait_for(lambda: hanging)
        log.fail()
        assert rig.failures() == 1
        rig.wait(31)
        rig.wait(31)
        assert (results(rig), len(hanging)) == ((0, 0), 1)
    finally:
        freed.set()


@pytest.mark.parametrize("log", ["SchedLog", "StartLog"])
@pytest.mark.parametrize("by", ["reload", "restart"])
def test_a_corrected_list_takes_the_failure_back(rig, collector, log, by):
    """The rules hold a series' last value for five minutes, so it must fall to 0 and not just end."""
    with closing(Collector()) as moved:
        start(rig, moved.open(), log=log)
        live_for(rig, 25)
        moved.refuse()
        live_for(rig, 300)
    assert spans(rig)[0] > 30
    settings = rig.configure(rig.source(collectors=(collector.open().name,)))
    if by == "reload":
        rig.live.reload(settings)
    else:
        rig.restart()
    live_for(rig, 25)
    assert spans(rig)[0] == 0


@pytest.mark.parametrize("by", ["reload", "restart"])
@pytest.mark.parametrize("change", ["no list", "no probe"])
def test_so_does_an_end_of_the_probing(rig, collector, change, by):
    start(rig, collector)
    live_for(rig, 40)
    assert spans(rig)[0] > 30
    settings = rig.configure(rig.source(collectors=(collector.name,) * (change == "no probe")), probe="off")
    if change == "no list":
        settings = rig.configure()
    if by == "reload":
        rig.live.reload(settings)
    else:
        rig.restart()
    live_for(rig, 3)
    assert spans(rig) == (0, 0)
    rig.wait(301)
    assert spans(rig) == (None, None)


def test_a_corrected_port_is_asked(rig, collector):
    with closing(Collector()) as wrong:
        rig.log("SchedLog").say(NOISE)
        rig.configure(rig.source(collectors=("127.0.0.1",), collector_port=wrong.port))
        rig.start()
        live_for(rig, 40)
        assert spans(rig)[0] > 30
        rig.live.reload(rig.configure(rig.source(collectors=("127.0.0.1",), collector_port=collector.open().port)))
        live_for(rig, 40)
    assert (results(rig), spans(rig)) == ((1, 1), (0, 0))


def test_its_series_are_built_only_when_a_try_has_ended(rig, collector):
    start(rig, collector.open())
    built = []
    for _ in range(70):
        before = rig.live.probe.parts
        live_for(rig, 1)
        built.append(rig.live.probe.parts is not before)
    assert sum(built) == 2


@pytest.mark.parametrize(("its_name", "wrong_questions"), [("hub", 0), ("collector", 1)])
def test_the_collector_answers_under_the_shared_ports_default_id_or_the_usual_one(
    rig, collector, its_name, wrong_questions
):
    collector.open().socket_name = its_name
    rig.log("SchedLog").say(NOISE)
    rig.configure(rig.source(collectors=(collector.name,), collector_socket="hub"))
    rig.start()
    live_for(rig, 100)
    assert (results(rig), collector.log_lines) == ((1, 1), wrong_questions)
