"""The status page, over a `Live` that the test turns itself."""

import socket
import threading
import time
from datetime import UTC, datetime

import pytest

from exporter.config.loader import load_settings
from exporter.serve.loop import Live
from exporter.web.status import StatusPage
from tests.diagnose.support import at, died, every, failed_update, started, write
from tests.support import wait_for

OUTAGE = every(300, -900, 1, *failed_update())
BANNER = at(-1000, "** condor_master (CONDOR_MASTER) STARTING UP", "** $CondorVersion: 24.0.3 2025-01-03 BuildID: 1 $")


class Site:
    def __init__(self, folder):
        self.logs, self.state, self.now, self.live = folder / "logs", folder / "state", time.time(), None

    def write(self, logs):
        write(self.logs, logs, datetime.fromtimestamp(self.now, UTC))

    def start(self, **flags):
        if self.live:
            self.live.close()
        settings = load_settings([str(self.logs)], None, {"timezone": UTC, "resolve_collectors": False, **flags})
        self.live = Live(settings, self.state, lambda: self.now)
        for _ in range(100):
            self.live.turn()
            self.now += 0.3
            if self.live.ready:
                return

    def page(self, query="", show_lines=False):
        return (
            StatusPage(self.live.findings.report, clock=lambda: self.now).render(query, show_lines=show_lines).decode()
        )


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path)
    yield made
    made.live.close()


def test_it_shows_daemons_collectors_findings_and_files(site):
    site.write({"ep/MasterLog": BANNER + OUTAGE})
    site.start()
    page = site.page()
    assert (
        '<h1 class="bad" id="headline" aria-live="polite">No answer from the collector' in page
        and "4 attempts were refused" in page
    )
    assert "24.0.3" in page and "cm.example.org" in page and "MasterLog" in page and " s ago" in page
    assert "sees one host only" in page


def test_lines_are_quoted_only_when_allowed(site):
    site.write({"ep/MasterLog": OUTAGE})
    site.start()
    assert "connect errno" not in site.page() and "--web.show-log-lines" in site.page()
    assert "connect errno" in site.page(show_lines=True)


def test_findings_outlive_a_restart_of_the_exporter_but_not_a_day(site):
    site.write({"ep/StartLog": OUTAGE, "ap/SchedLog": at(0, "Activity on stashed negotiator socket")})
    site.start()
    site.start()
    assert "4 attempts were refused" in site.page() and "sees one host only" not in site.page()
    site.now += 90000
    assert "4 attempts were refused" not in site.page()


def test_a_frozen_collector_shows_by_its_heartbeat(site):
    site.write({"cm/CollectorLog": at(0, "Housekeeper:  Done cleaning")})
    site.start()
    assert "Nothing is failing now" in site.page()
    site.now += 1860  # No touch has shown its pace.
    site.live.turn()
    assert "has not touched the log since" in site.page()


def test_a_vanished_manager_shows_by_the_probe(site):
    site.write({"ap/SchedLog": at(0, "Activity on stashed negotiator socket")})
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        site.start(collectors=(f"127.0.0.1:{never_listening.getsockname()[1]}",))

        def shown():
            site.now += 2
            site.live.turn()
            for thread in threading.enumerate():
                if thread.name == "probe":
                    thread.join()
            return "<td>does not answer" in (page := site.page()) and page

        page = wait_for(shown)
    assert '<h1 class="bad" id="headline" aria-live="polite">No answer from the collector' in page


def test_unread_logs_are_not_called_healthy(site):
    site.start()
    assert "No host can be seen" in site.page() and "Nothing is failing" not in site.page()


def test_many_hosts_give_a_short_page_with_the_trouble_first_and_a_filter(site):
    logs = {f"ep{number:03}/MasterLog": BANNER for number in range(200)}
    site.write(logs | {"zz/MasterLog": BANNER + at(-900, started("startd")) + at(-5, *died("startd"))})
    site.start()
    table = site.page().partition('<section id="hosts"')[2].partition("</section>")[0]
    assert table.count("<table") == 10 and table.index("zz") < table.index("ep000")
    assert "ep199/MasterLog" not in site.page() and "ep199/MasterLog" in site.page("host=EP199")
