"""What an admin does with the status page, in Chromium: hand an incident on, use a phone, go back, print."""

import re
import time
from contextlib import contextmanager
from dataclasses import replace

import pytest

from exporter.report import html
from tests.browser import DESKTOP, Tab, front, page_of
from tests.diagnose.pools import CUT_OFF_WORKER, MANAGER, NOW, STOPPED_MANAGER, WORKER, pool
from tests.diagnose.support import at, died, report, started, stopped, write
from tests.live.rig import Log, banner
from tests.support import RECORDINGS, ROOT, Served
from tests.tiers import Topic, slow

pytestmark = slow(Topic.BROWSER)

RUNS = ROOT / "tests" / "runs"
PHONE, A4 = {"width": 390, "height": 700}, {"width": 718, "height": 1000}
CRASHED = WORKER + at(900, *died("startd"))
RECOVERED = CRASHED + at(910, started("startd"))
LONG_NAME = "workernodeofthehighmemorypartition0123456789.cluster.physics.faculty.university.example.org"
DAY = 86400


@pytest.fixture(scope="module")
def outage(tmp_path_factory):
    """The pool `a` has lost its collector, and twelve workers of `b` have crashed and come back."""
    masters = {"cm": STOPPED_MANAGER, "ep": CUT_OFF_WORKER, "gpu": RECOVERED}
    pools = {"cm": {"pool": "a"}, "ep": {"pool": "a"}, "gpu": {"pool": "b"}}
    return pool(tmp_path_factory.mktemp("outage"), masters, {"ep": 4, "gpu": 12}, pools)


@contextmanager
def visit(browser, made, size=PHONE, address="/", **options):
    with front(lambda _, query: page_of(made, query, **options)) as url:
        tab = Tab(browser, url + address, size)
        yield tab
        assert tab.complaints == []


def as_file(browser, made, folder, size=PHONE):
    (folder / "report.html").write_text(html.render(made), encoding="utf-8")
    return Tab(browser, (folder / "report.html").as_uri(), size)


def rows(page, section):
    return [" ".join(each.split()) for each in page.locator(f"#{section} tr:has(td)").all_inner_texts()]


class TestHandingOn:
    @pytest.mark.parametrize("flags", [[], ["--web.show-log-lines"]])
    def test_the_download_is_the_report_with_only_what_the_page_may_show(self, flags, browser, tmp_path):
        Log(tmp_path / "ep" / "MasterLog", time.time).say(*banner("master"), started("startd"), *died("startd"), ago=5)
        with Served(tmp_path, tmp_path / "ep", "--host", "ep", *flags) as served:
            tab = Tab(browser, served.ready().url)
            tab.wait_for_headline("bad", "A daemon crashed")
            with tab.page.expect_download() as download:
                tab.page.click("#download")
            download.value.save_as(file := tmp_path / download.value.suggested_filename)
        assert re.fullmatch(r"htcondor-[\d-]+\.html", file.name)
        copy = Tab(browser, file.as_uri())
        copy.wait_for_headline("bad", "A daemon crashed")
        assert ("(pid 40) died" in file.read_text(encoding="utf-8").replace('<span class="whole">', "")) == bool(flags)
        assert ("start the exporter on ep with" in copy.page.inner_text("#findings")) != bool(flags)
        assert not copy.page.locator("script, form, button").count()

    def test_a_link_opens_its_finding_even_where_the_list_has_no_room_for_it(self, browser, outage):
        with visit(browser, outage, address="/?host=gpu-0011") as tab:
            tab.page.click(".permalink")
            tab.page.wait_for_url("**finding=*")
            tab.page.goto(tab.page.url.replace("host=gpu-0011&", ""))
            finding = tab.page.locator(":target")
            assert "The startd on gpu-0011 died" in finding.inner_text() and 0 <= tab.top_of(":target") < 100
            tab.page.goto(tab.page.url.replace("daemon_crashed-", "gone-"))
            assert "The finding that the link leads to is not here" in tab.first_screen()

    def test_a_link_opens_its_finding_in_a_file_too(self, browser, outage, tmp_path):
        page = as_file(browser, outage, tmp_path).page
        assert "The startd on gpu-0011 died" not in page.inner_text("#findings")
        page.goto(page.url + page.locator(".permalink").last.get_attribute("href"))
        assert "The startd on gpu-0011 died" in page.inner_text(":target")

    @pytest.mark.parametrize("is_secure", [True, False])
    def test_a_button_copies_the_command(self, is_secure, browser, outage):
        with visit(browser, outage) as tab:
            page = tab.page
            page.evaluate("navigator.clipboard.writeText('something else').catch(() => {})")
            if not is_secure:  # A browser has this only over HTTPS and on the loopback address.
                page.evaluate("delete Navigator.prototype.clipboard")
            page.click("#lead .copy")
            page.locator("#said", has_text="Copied").wait_for()
            page.press("#filter-host", "ControlOrMeta+v")
            assert page.input_value("#filter-host") == "condor_on -daemon collector"

    def test_a_page_that_the_browser_saved_keeps_its_headline(self, browser, outage, tmp_path):
        with visit(browser, outage, address="/?pool=a") as tab:
            (tmp_path / "saved.html").write_text(tab.page.content(), encoding="utf-8")
        copy = Tab(browser, "about:blank")
        copy.page.clock.install()
        copy.page.goto((tmp_path / "saved.html").as_uri())
        copy.look_again()
        copy.page.clock.run_for(60_000)
        copy.wait_for_headline("bad", "No answer from the collector")
        assert "a saved copy. It shows how things were at 2025-03-10 12:16:40 UTC" in copy.first_screen()
        assert (len(copy.requests), copy.complaints) == (1, [])


class TestOnAPhone:
    @pytest.mark.parametrize("logs", [RUNS / "bad-rollout", RUNS / "holds", RECORDINGS / "not-authorized"])
    def test_nothing_is_cut_off(self, logs, browser):
        with visit(browser, report(logs)) as tab:
            tab.open_every_fold()
            tab.assert_it_fits()

    def test_a_first_command_that_is_too_long_for_a_line_shows_whole(self, browser):
        with visit(browser, report(RUNS / "holds")) as tab:
            box = tab.page.locator("#lead code").bounding_box()
            assert box["height"] > 30 and box["x"] + box["width"] < PHONE["width"]
            assert "condor_config_val -dump SYSTEM_PERIODIC_HOLD" in tab.first_screen()

    def test_a_tap_on_a_host_shows_that_host_on_the_first_screen(self, browser, outage):
        with visit(browser, outage) as tab:
            tab.page.locator("#findings a", has_text="ep-0001").click()
            tab.page.wait_for_url("**host=ep-0001")
            host = tab.page.locator(".host")
            assert "startd" in host.inner_text() and tab.top_of(".host") + host.bounding_box()["height"] < 700

    def test_the_pools_links_fit_a_finger(self, browser, outage):
        with visit(browser, outage) as tab:
            boxes = [each.bounding_box() for each in tab.page.locator("#pools a").all()]
            assert [min(box["width"], box["height"]) >= 44 for box in boxes] == [True] * 3


class TestTime:
    def test_a_report_of_several_days_dates_its_times_and_marks_the_days(self, browser, tmp_path):
        logs = write(tmp_path / "logs", {"ep/MasterLog": RECOVERED + at(2 * DAY, *died("startd"), "and later")})
        tab = as_file(browser, report(logs), tmp_path)
        page = tab.page
        told = "\n".join(page.locator("#lead, .about, .axis, #hosts").all_inner_texts())
        assert "2025-03-12 12:00:00 UTC" in told and not re.search(r"(?<!-\d\d )\b\d\d:\d\d:\d\d", told)
        assert "died at 2025-03-10 12:15:00" in page.inner_text("#findings")
        assert page.locator(".days span").all_inner_texts() == ["Mar 11", "Mar 12"]
        marks, bars = ([each.bounding_box()["x"] for each in page.locator(f".track {kind}").all()] for kind in "bi")
        assert (marks[0] - bars[0]) / (marks[1] - marks[0]) == pytest.approx(11.75 / 24, abs=0.01)
        tab.assert_it_fits()

    def test_a_new_finding_has_just_begun(self, browser, tmp_path):
        with visit(browser, pool(tmp_path, {"ep": WORKER + at(NOW, *died("startd"))}, {"ep": 2})) as tab:
            assert "has just begun, at 12:16:40 UTC" in tab.first_screen() and "Times are in UTC." in tab.first_screen()
            assert not re.search(r"\b0 s", tab.page.inner_text("#page"))

    def test_a_tooltip_stands_above_its_bar_even_at_the_foot_of_the_screen(self, browser, outage):
        with visit(browser, outage) as tab:
            bar = tab.page.locator(".track i").first
            bar.evaluate("bar => bar.scrollIntoView(false)")
            area = bar.bounding_box()
            area |= {"y": area["y"] + 4, "height": area["height"] - 8, "x": area["x"] + 2, "width": area["width"] - 4}
            above = area | {"y": area["y"] - 30}
            before = [tab.page.screenshot(clip=each) for each in (area, above)]
            bar.evaluate("bar => bar.focus({ preventScroll: true })")
            after = [tab.page.screenshot(clip=each) for each in (area, above)]
            assert (before[0] == after[0], before[1] == after[1]) == (True, False)


class TestEvidence:
    def test_a_line_is_followed_through_a_rotation_and_has_no_number_once_it_is_gone(self, browser, tmp_path):
        log = Log(tmp_path / "ep" / "MasterLog", time.time)
        log.say(*banner("master"), started("startd"), *died("startd"), ago=5)
        with Served(tmp_path, tmp_path / "ep") as served:
            tab = Tab(browser, served.ready().url)
            for place in ("^MasterLog:7$", r"^MasterLog\.old:7$", "^MasterLog as it was at [0-9 :-]+ UTC$"):
                tab.page.locator("#findings .quote", has_text=re.compile(place)).wait_for()
                log.rotate()

    def test_one_quiet_note_names_each_server_that_withholds_lines(self, browser, tmp_path):
        made = pool(tmp_path, {"cm": MANAGER, "ep": RECOVERED, "gpu": RECOVERED})
        for outage in made.hosts[1].outages:
            outage.stop = outage.stop._replace(text=b"")
        made = replace(made, withholding=["cm", "ep"])
        for show_lines, servers in ((True, ""), (False, "the pool's status page and ")):
            with visit(browser, made, show_lines=show_lines, is_of_pool=True) as tab:
                tab.wait_for_headline("good", "Nothing is failing now")
                tab.open_every_fold()
                assert tab.page.inner_text("#page").count("--web.show-log-lines") == 1
                assert f"start {servers}the exporter on ep with" in tab.page.inner_text("#withheld")
                assert not tab.page.locator(".notice:visible").count()


class TestGoingBack:
    def test_the_open_finding_the_typing_and_the_place_are_kept(self, browser, outage):
        with visit(browser, outage, address="/?host=gpu") as tab:
            page, third = tab.page, tab.page.locator(".repeat").nth(2)
            page.fill("#filter-host", "gpu-00")
            third.locator("summary").press("Enter")
            link = third.locator(".body a", has_text="gpu-0002")
            link.scroll_into_view_if_needed()
            top = link.bounding_box()["y"]
            link.click()
            page.wait_for_url("**host=gpu-0002")
            page.go_back()
            link.wait_for()
            assert page.input_value("#filter-host") == "gpu-00"
            assert link.bounding_box()["y"] == pytest.approx(top, abs=2)

    def test_the_field_shows_the_filter_of_the_page_that_is_back(self, browser, outage):
        with visit(browser, outage, address="/?pool=b&host=gpu") as tab:
            tab.page.fill("#filter-host", "")
            tab.page.click("#filter-button")
            tab.page.wait_for_url("**pool=b&host=")
            tab.page.go_back()
            tab.page.locator("#notices", has_text="match “gpu”").wait_for()
            assert tab.page.input_value("#filter-host") == "gpu"


class TestItsOwnFailures:
    @pytest.mark.parametrize(("is_of_pool", "server"), [(False, "The exporter"), (True, "The pool's status page")])
    def test_the_headline_says_who_fails_and_how(self, is_of_pool, server, browser, outage):
        answers = [page_of(outage, is_of_pool=is_of_pool)]
        with front(lambda *_: answers[-1]) as url:
            tab = Tab(browser, url)
            told = {401: "Reload to log in again", 503: f"{server} gives no report"}
            for status, headline in (told | {502: f"{server} does not answer"}).items():
                answers.append((status, b""))
                tab.look_again()
                tab.wait_for_headline("warn", headline)
                assert f"HTTP status {status}" in tab.page.inner_text("#lost")

    @pytest.mark.parametrize("is_of_pool", [False, True])
    def test_only_a_hosts_page_recommends_the_pools(self, is_of_pool, browser, tmp_path):
        with visit(browser, pool(tmp_path, {"ep": WORKER}), is_of_pool=is_of_pool) as tab:
            scope = tab.page.inner_text("#scope")
            assert "sees one host only" in scope and ("serve --prometheus" in scope) != is_of_pool


def test_a_long_host_name_fits_the_paper(browser, tmp_path):
    logs = {f"{LONG_NAME}/MasterLog": CUT_OFF_WORKER + at(900, *died("startd")), "cm/MasterLog": STOPPED_MANAGER}
    tab = as_file(browser, report(write(tmp_path / "logs", logs)), tmp_path, A4)
    tab.page.emulate_media(media="print")
    tab.assert_it_fits()
    assert tab.page.locator(".track").first.bounding_box()["width"] > A4["width"] / 2


class TestJobsAndChanges:
    def test_each_failing_worker_stands_beside_its_comparison(self, browser):
        with visit(browser, report(RUNS / "bad-rollout"), DESKTOP) as tab:
            told = "ongoing 20 of 20 runs 0 of 8 runs of cluster 1 the job ended with an error within seconds"
            assert [each.partition(" 11:")[0] for each in rows(tab.page, "workers")] == [
                f"{worker} {told}" for worker in ("ep", "ep2", "ep4")
            ]
            assert tab.page.locator("#hosts p:has(.bad) strong").all_inner_texts() == ["ep", "ep2", "ep4"]
            tab.page.locator("#workers a", has_text="Finding").last.click()
            assert "On 3 workers" in tab.page.inner_text(":target")

    def test_holds_are_counted_by_reason_without_their_text(self, browser):
        with visit(browser, report(RUNS / "holds"), DESKTOP, show_lines=False) as tab:
            assert [each.partition(" holds ")[0] for each in rows(tab.page, "holds")] == [
                "policy: 40",
                "input: 4",
                "memory: 4",
            ]
            assert "went over its memory limit" in tab.page.inner_text("#holds")
            assert "asks for more than any worker has" not in tab.page.content()

    def test_changes_are_listed_with_the_latest_first_and_marked_on_the_timeline(self, browser, tmp_path):
        def restart(daemon, second):
            return at(second, *stopped(daemon)) + at(second + 2, started(daemon))

        masters = {"cm": MANAGER + restart("collector", 100), "ep": WORKER + restart("startd", 600)}
        with visit(browser, pool(tmp_path, masters, {"ep": 9}), DESKTOP) as tab:
            assert tab.page.locator("#changes li").all_inner_texts() == [
                "12:10:02 UTC · restart of the startd on ep-0000, ep-0001, ep-0002 and 6 more",
                "12:01:42 UTC · restart of the collector on cm",
            ]
            assert tab.page.locator(".track .change:visible").count() == 10
