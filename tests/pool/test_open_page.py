"""The pool's page, held open on a phone: real exporters, a real Prometheus, a password, and Chromium."""

import re
import signal
import sys
import time
from contextlib import ExitStack

import pytest

from exporter.parse.lognames import FILE_OF
from tests.browser import Tab, chromium
from tests.diagnose.support import failed_update, started, stopped
from tests.live.rig import NOISE, Log, banner
from tests.pool.support import Prometheus, exporters, target
from tests.support import Served, wait_for
from tests.tiers import Topic, slow
from tests.web.support import users

pytestmark = [slow(Topic.BROWSER), pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")]


class Visit:
    """An admin with the page of a pool open."""

    def __init__(self, tab, server, logs):
        self.tab, self.page, self.server, self.logs = tab, tab.page, server, logs

    def sees_all_is_well_and_starts_to_type(self):
        self.tab.wait_for_headline("good", "Nothing is failing now")
        assert self.page.locator("#hosts strong").all_inner_texts() == ["cm", "ep"]
        self.page.click("#files summary")
        self.page.focus("#filter-host")
        self.page.keyboard.type("e")

    def sees_the_outage(self):
        self.logs["cm"].say(*stopped("collector"), ago=45)
        self.logs["ep"].say(*failed_update(), ago=40)
        self.tab.wait_for_headline("bad", "No answer from the collector")
        self.page.locator(".finding", has_text="every update logged on ep was refused").wait_for()
        screen = self.tab.first_screen()
        assert re.search(r"collector on cm.*\ndown for \d+ (s|minutes), since [\d :-]+ UTC", screen), screen
        assert "condor_on -daemon collector" in screen
        self.tab.assert_it_fits()

    def sees_its_end(self):
        self.logs["cm"].say(started("collector", 41))
        self.tab.wait_for_headline("good", "Nothing is failing now")
        assert self.page.inner_text(".finding .tag") == "over" and self.page.is_visible(".finding .body")

    def sees_the_server_hang_and_recover(self):
        self.server.process.send_signal(signal.SIGSTOP)
        self.tab.wait_for_headline("warn", "The pool's status page does not answer")
        assert "the request hangs" in self.page.inner_text("#lost")
        self.server.process.send_signal(signal.SIGCONT)
        self.tab.wait_for_headline("good", "Nothing is failing now")
        assert self.page.is_hidden("#lost")

    def sees_the_server_die(self):
        def colour_of_up():
            return self.page.locator("#hosts .good").first.evaluate("tag => getComputedStyle(tag).color")

        green = colour_of_up()
        self.server.process.kill()
        self.tab.wait_for_headline("warn", "The pool's status page does not answer")
        assert "the connection fails" in self.page.inner_text("#lost") and colour_of_up() != green

    def has_lost_nothing(self):
        self.page.keyboard.type("p")
        assert self.page.input_value("#filter-host") == "ep" and self.page.is_visible("#files table")
        assert (len(self.tab.loads), self.tab.complaints) == (1, [])


@pytest.fixture
def visit(tmp_path):
    logs = {host: Log(tmp_path / host / "MasterLog", time.time) for host in ("cm", "ep")}
    for host, daemon, name in (("cm", "collector", "CollectorLog"), ("ep", "startd", "StartLog")):
        Log(tmp_path / host / name, time.time).say(*banner(daemon, 40), NOISE, ago=100)
        logs[host].say(*banner("master"), started(daemon), NOISE, ago=100)
        Log(tmp_path / host / FILE_OF[daemon], time.time)
    (tmp_path / "web.yml").write_text(users(admin="secret"))
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        running = stack.enter_context(exporters(tmp_path, [tmp_path / host for host in logs]))
        targets = [target(each.url, pool="physics") for each in running.values()]
        prometheus = stack.enter_context(Prometheus(tmp_path / "prometheus", {"htcondor-log": targets}))
        flags = ("--prometheus", prometheus.url, "--web.config.file", tmp_path / "web.yml")
        server = stack.enter_context(Served(tmp_path / "page", *flags))
        prometheus.wait_until('count(htcondor_log_daemon_up{daemon="master"}) == 2')
        wait_for(lambda: server.request("/")[0] == 401)
        for log in logs.values():
            log.say(NOISE)
        yield Visit(Tab(browser, f"http://admin:secret@127.0.0.1:{server.port}/?pool=physics"), server, logs)


def test_an_open_page_follows_an_outage_its_end_and_its_own_servers_death(visit):
    visit.sees_all_is_well_and_starts_to_type()
    visit.sees_the_outage()
    visit.sees_its_end()
    visit.sees_the_server_hang_and_recover()
    visit.sees_the_server_die()
    visit.has_lost_nothing()
