from exporter.report.page.timeline import MAX_ROWS, timeline
from tests.diagnose.support import START, at, died, every, failed_update, report, started, write


def bars_of(folder, log):
    made = report(write(folder, {"ep/MasterLog": log}))
    (bars,) = timeline(made.hosts, made.pools, made.began, made.now).rows.values()
    return [(bar.style, bar.start - START.timestamp(), bar.end - START.timestamp(), bar.label) for bar in bars]


def crash_loop(crashes):
    end = 100 * crashes + 1
    starts = at(0, started("startd")) + every(100, 110, end + 10, started("startd"))
    return starts + every(100, 100, end, *died("startd"))


def test_each_crash_of_a_loop_has_its_bar_and_nothing_covers_it(tmp_path):
    assert bars_of(tmp_path, crash_loop(3)) == [("died", at, at + 10, "down (crash)") for at in (100, 200, 300)]


def test_crashes_too_close_to_tell_apart_share_a_bar_that_counts_them(tmp_path):
    assert bars_of(tmp_path, crash_loop(100)) == [("died", 100, 10010, "down (crash), 100 times")]


def test_the_first_days_of_many_failures_stay(tmp_path):
    bars = [bar for bar in bars_of(tmp_path, every(7200, 0, 200 * 7200, *failed_update())) if bar[0] == "failure"]
    assert bars == [("failure", 0, 199 * 7200, "200 unanswered collector contacts (refused)")]


def test_rows_keep_their_order_and_those_left_out_are_known(tmp_path):
    made = report(write(tmp_path, {f"ep{number:02}/MasterLog": crash_loop(1) for number in range(MAX_ROWS + 2)}))
    drawn = timeline(made.hosts[::-1], made.pools, made.began, made.now)
    assert [host for host, _ in drawn.rows] == made.hosts[:1:-1]
    assert [host.name for host, _ in drawn.left_out] == ["ep01", "ep00"]
