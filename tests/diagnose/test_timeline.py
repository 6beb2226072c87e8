from exporter.diagnose.timeline import timeline
from tests.diagnose.support import START, at, died, every, report, started, write


def bars_of_a_crash_loop(folder, crashes):
    end = 100 * crashes + 1
    log = (
        at(0, started("startd")) + every(100, 100, end, *died("startd")) + every(100, 110, end + 10, started("startd"))
    )
    made = report(write(folder, {"ep/MasterLog": log}))
    bars = timeline(made.hosts, made.began, made.now).rows["ep", "startd"]
    return [(bar.style, bar.start - START.timestamp(), bar.end - START.timestamp(), bar.label) for bar in bars]


def test_each_crash_of_a_loop_has_its_bar_and_its_restart(tmp_path):
    bars = bars_of_a_crash_loop(tmp_path, 3)
    assert [bar[1:3] for bar in bars if bar[0] == "died"] == [(100, 110), (200, 210), (300, 310)]
    assert [bar[1] for bar in bars if bar[0] == "restart"] == [110, 210, 310]


def test_the_oldest_crashes_of_a_long_loop_share_a_bar(tmp_path):
    bars = [bar for bar in bars_of_a_crash_loop(tmp_path, 100) if bar[0] == "died"]
    assert bars[0] == ("died", 100, 8000, "down (crash), 79 times") and len(bars) == 22
