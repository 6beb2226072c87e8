"""The HTML report and the status page, in Chromium."""

import re
from datetime import UTC, datetime

import pytest

from exporter.report.report import NotAsked, Unanswered
from tests.browser import DESKTOP, Tab, front, page_of, saved
from tests.diagnose.pools import CUT_OFF_WORKER, MANAGER, STOPPED_MANAGER, WORKER, pool
from tests.diagnose.support import at, died, hostile_logs, started, write
from tests.support import RECORDINGS, Served
from tests.tiers import Topic, slow

pytestmark = slow(Topic.BROWSER)

CRASHED = WORKER + at(900, *died("startd"))
RECOVERED = CRASHED + at(910, started("startd"))
LONG_NAME = "worker-node-of-the-high-memory-partition.cluster.physics.example.org"


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_a_saved_report_needs_nothing_else_and_fits_a_phone(scheme, browser, tmp_path):
    url = saved(RECORDINGS / "startd-crash-loop", tmp_path)
    tab = Tab(browser, url, color_scheme=scheme)
    red = int(re.search(r"\d+", tab.page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert red < 60 if scheme == "dark" else red > 200
    assert "A daemon crashed" in tab.page.inner_text("#findings") and not tab.page.locator("script").count()
    assert (tab.requests, tab.complaints) == ([url], [])
    tab.open_every_fold()
    tab.assert_it_fits()


def test_it_prints_whole(browser, tmp_path):
    logs = write(tmp_path / "logs", {f"ep{number}/MasterLog": RECOVERED for number in range(12)})
    page = Tab(browser, saved(logs, tmp_path), DESKTOP).page
    assert page.inner_text("#findings").count("Next steps") == 1
    page.emulate_media(media="print")
    assert page.inner_text("#findings").count("Next steps") == 12
    # Without this, browsers leave out backgrounds, which is what the bars are.
    assert page.locator(".track .died").first.evaluate("bar => getComputedStyle(bar).printColorAdjust") == "exact"


def test_a_short_outage_in_weeks_of_logs_shows_and_can_be_read_by_keyboard(browser, tmp_path):
    logs = write(tmp_path / "logs", {"ep/MasterLog": RECOVERED + at(3_000_000, *died("startd"))})
    page = Tab(browser, saved(logs, tmp_path)).page
    page.focus(".timeline a")
    page.keyboard.press("Tab")
    bar = page.locator(".track :focus")
    told = bar.evaluate("bar => getComputedStyle(bar, '::after').content")
    assert "startd on ep: down (crash), 2025-03-10 12:15:00 UTC to 2025-03-10 12:15:10 UTC" in told
    assert [each.bounding_box()["width"] >= 6 for each in page.locator(".track .died").all()] == [True, True]


def test_the_status_page_keeps_a_logs_markup_as_text_and_runs_no_other_script(browser, tmp_path):
    logs = hostile_logs(tmp_path / "logs", datetime.now(UTC))
    with Served(tmp_path, logs, "--web.show-log-lines") as served:
        tab = Tab(browser, served.ready().url)
        tab.wait_for_a_new_report()
        assert "<script>document.title='ran'" in tab.page.inner_text("#findings") and not tab.complaints
        tab.page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
        assert tab.page.evaluate("typeof ran") == "undefined" and tab.page.title() != "ran"
    assert set(tab.requests) == {f"{served.url}/"}


def test_the_first_screen_of_a_large_pool_says_what_since_when_and_what_to_run(browser, tmp_path):
    made = pool(
        tmp_path,
        {"cm": STOPPED_MANAGER, "ep": CUT_OFF_WORKER, LONG_NAME: CRASHED},
        {"ep": 40},
        warnings=["A warning must not push the command off the screen. " * 9],
        unanswered=[Unanswered(f"{number}-{LONG_NAME}", f"http://{LONG_NAME}", "timed out") for number in range(8)],
        not_asked=[NotAsked(f"far-{number}.example.org", "its exporter is down") for number in range(1950)],
    )
    with front(lambda _, query: page_of(made, query)) as url:
        tab = Tab(browser, url, java_script_enabled=False)
        screen = tab.first_screen()
        assert "2 faults: no answer from the collector; a daemon crashed" in screen
        assert "down for 15 minutes, since 12:01:30 UTC" in screen and "condor_on -daemon collector" in screen
        tab.open_every_fold()
        tab.assert_it_fits()


def test_under_a_path_prefix_it_follows_keeps_the_readers_place_and_sees_through_a_proxys_pages(browser, tmp_path):
    masters = {"cm": MANAGER, "ep": RECOVERED}
    before = pool(tmp_path / "before", masters, {"ep": 12})
    after = pool(tmp_path / "after", masters | {"cm": STOPPED_MANAGER, "big": CRASHED}, {"ep": 12})
    answers = [page_of(before)]
    with front(lambda path, _: answers[-1] if path == "/condor/" else (404, b"")) as url:
        tab = Tab(browser, f"{url}/condor/")
        page = tab.page
        page.locator(".repeat summary").nth(2).press("Enter")
        read = "#" + page.locator(".repeat").nth(2).get_attribute("id")
        # Safari has no scroll anchoring of its own, so the script must do without.
        page.add_style_tag(content="* { overflow-anchor: none }")
        page.locator(read).evaluate("fold => fold.scrollIntoView()")
        top = tab.top_of(read)

        answers.append(page_of(after))
        tab.look_again()
        tab.wait_for_headline("bad", "2 faults")
        assert tab.top_of(read) == pytest.approx(top, abs=2) and page.is_visible(f"{read} .body")
        assert page.locator(f"{read} summary:focus").count() == 1

        for answer, why in (((502, answers[0][1]), "HTTP status 502"), ((200, b"Log in"), "something else answers")):
            answers.append(answer)
            tab.look_again()
            page.locator("#lost", has_text=why).wait_for()
            tab.wait_for_headline("warn", "does not answer")
            assert "said “2 faults" in page.inner_text("#lost") and 0 <= tab.top_of("#lost") < 100
    assert (len(tab.loads), tab.complaints) == (1, [])
