"""What the page says of a given report."""

import re
from dataclasses import replace
from html import unescape

import pytest

from exporter.model.collectors import Probe
from exporter.model.host import DaemonStatus, State
from exporter.report import html
from exporter.report.report import NotAsked, Unanswered
from exporter.web.status import StatusPage
from tests.diagnose.pools import CUT_OFF_WORKER, MANAGER, STOPPED_MANAGER, WORKER, pool
from tests.diagnose.support import at, died, every, failed_update, report, started, stopped
from tests.support import RECORDED
from tests.tiers import sampled

WELL = {"cm": MANAGER, "ep1": WORKER, "ep10": WORKER}
CRASHED = WORKER + at(900, *died("startd"))
RECOVERED = CRASHED + at(910, started("startd"))


def words(markup):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", re.sub(r"</t[dh]>|<br>", " ", markup))).split())


class Shown:
    def __init__(self, made, query="", age=0):
        page = StatusPage(lambda: made, clock=lambda: made.now + age)
        self.markup = page.render(query, show_lines=True).decode()
        self.tone, headline = re.search(r'<h1 class="(\w+)"[^>]*>(.*)</h1>', self.markup).groups()
        self.headline = words(headline)
        assert words(re.search("<title>.*</title>", self.markup)[0]).startswith(f"{self.headline} · ")
        ids = re.findall(r' id="([^"]*)"', self.markup)
        assert len(ids) == len(set(ids))

    def part(self, name):
        return re.search(rf'<(\w+) id="{name}".*?</\1>', self.markup, re.DOTALL)[0]

    def text(self, name):
        return words(self.part(name))

    def links(self, name):
        return re.findall(r'<a href="\?[^"]*host=[^"]*">([^<]*)</a>', self.part(name))


def test_a_headline_does_not_deny_the_finding_below_it(tmp_path):
    shown = Shown(pool(tmp_path, WELL | {"ep": RECOVERED}, warnings=["The zone is wrong."]))
    assert (shown.tone, shown.headline) == ("warn", "No known fault goes on, but not everything can be seen")
    assert "A daemon crashed over" in shown.text("findings")


def test_a_pool_that_is_well_is_green(tmp_path):
    shown = Shown(pool(tmp_path, WELL))
    assert (shown.tone, shown.headline) == ("good", "Nothing is failing now")
    assert "No findings." in shown.text("findings") and "collector up 12 s ago" in shown.text("hosts")


@pytest.mark.parametrize(
    ("given", "headline", "detail"),
    [
        ({"warnings": ["The zone is wrong."]}, "not everything can be seen", "The zone is wrong."),
        ({"change": {"cm": {"blind": "has lost its folder"}}}, "The state of cm is unknown", "collector unknown"),
        (
            {"unanswered": [Unanswered("ap", "http://ap:1", "sent rubbish")]},
            "the exporter on ap",
            "on ap sent rubbish.",
        ),
        ({"not_asked": [NotAsked("ep7", "a daemon is down")]}, "shows trouble on ep7", "Asked 3 of 4 hosts"),
    ],
)
def test_it_does_not_vouch_for_what_it_cannot_see(given, headline, detail, tmp_path):
    shown = Shown(pool(tmp_path, WELL, **given))
    assert shown.tone == "warn" and headline in shown.headline
    assert detail in words(shown.markup) and "No findings." not in shown.markup


def test_an_old_report_says_so_and_keeps_its_fault(tmp_path):
    well, broken = pool(tmp_path / "a", WELL), pool(tmp_path / "b", {"ep": CRASHED})
    assert Shown(well, age=20).tone == "good"
    assert (Shown(well, age=300).tone, Shown(well, age=300).headline) == ("warn", "This report is 5 minutes old")
    assert Shown(broken, age=46).headline == "This report is 46 s old. Then: A daemon crashed"


@pytest.mark.parametrize(
    ("state", "age", "tone", "words"),
    [(State.RUNNING, 70, "good", "up"), (State.SILENT, 200, "bad", "silent"), (State.RUNNING, None, "good", "no exit")],
)
def test_only_a_heartbeat_earns_up(state, age, tone, words, tmp_path):
    made = pool(tmp_path, {"ep": WORKER})
    beat = made.now - age if age else 0.0
    made.hosts[0].daemons["startd"] = DaemonStatus("startd", state, touched=beat, alive=beat)
    shown = Shown(replace(made))
    assert shown.tone == tone and f"startd {words} " in shown.text("hosts")


@pytest.mark.parametrize("recording", sampled(RECORDED, every=5), ids=lambda path: path.name)
def test_headline_findings_and_tables_agree(recording):
    made = report(recording)
    page = html.render(made)
    tone, tables = re.search(r'<h1 class="(\w+)"', page)[1], page.partition("</section>")[2]
    assert (tone == "bad") == any(each.ongoing for each in made.findings) == bool(re.search(r'[" ]bad"', tables))
    assert tone != "good" or (made.sees_all and not re.search(r'[" ]warn"', tables))
    assert "<script" not in page and ">up<" not in page


def test_one_cut_off_worker_does_not_make_the_collector_red(tmp_path):
    shown = Shown(pool(tmp_path, {"cm": MANAGER, "ep": WORKER, "zz": CUT_OFF_WORKER}, {"ep": 198}))
    assert '"tag warn">fails for 1 of 200 hosts' in shown.part("collectors")
    assert shown.headline == "Cut off from the collector" and shown.text("lead").startswith("on zz going on for")


def test_one_failing_probe_is_in_the_headline_too(tmp_path):
    probes = [Probe(host, "condor", "cm", not failing, failing) for host, failing in (("ep1", 0), ("ep10", 50))]
    shown = Shown(pool(tmp_path, WELL, probes=probes))
    assert shown.tone != "good" and "fails for 1 of 3 hosts answers 1 of 2" in shown.text("collectors")


def test_a_stopped_collector_is_red_before_any_probe_fails(tmp_path):
    shown = Shown(pool(tmp_path, {"cm": STOPPED_MANAGER}, probes=[Probe("cm", "condor", "cm", True, 0)]))
    assert shown.tone == "bad" and '"tag bad">failing' in shown.part("collectors")


@pytest.mark.parametrize(
    ("log", "lead"),
    [
        (STOPPED_MANAGER, "down for 15 minutes, since 12:01:30 UTC On cm, start it with condor_on -daemon collector."),
        (
            STOPPED_MANAGER[:-3]
            + at(90, *stopped("collector"), "**** condor_master (condor_MASTER) pid 9 EXITING WITH STATUS 0"),
            "On cm, start it with systemctl start condor",
        ),
        (MANAGER + at(954, *died("collector")), "down for 46 s, since 12:15:54 UTC On cm, "),
    ],
)
def test_the_lead_says_since_when_and_gives_the_command_that_fits(log, lead, tmp_path):
    text = Shown(pool(tmp_path, {"cm": log, "ep": WORKER})).text("lead")
    assert text.startswith("collector on cm") and lead in text and ("start it" in text) == ("start it" in lead)


def test_the_headline_counts_the_faults_and_repeats_share_a_row(tmp_path):
    masters = {"cm": STOPPED_MANAGER, "big": CRASHED, "gpu": RECOVERED}
    shown = Shown(pool(tmp_path, masters, {"big": 2, "gpu": 21}))
    assert shown.headline == "3 faults: no answer from the collector; a daemon crashed (2)"
    findings = shown.text("findings")
    assert findings.count("A daemon crashed") == 2 and findings.count("lasted 10 s") == 21
    assert "21 times · startd on gpu-0000, gpu-0001, gpu-0002 and 18 more · the longest 10 s" in findings
    assert "cm stopped on request (collector)" in shown.text("hosts") and "(startd)" not in shown.text("hosts")


def test_a_finding_keeps_its_id_when_it_ends(tmp_path):
    pages = [Shown(pool(tmp_path, {"ep": log})).markup for log in (CRASHED, RECOVERED)]
    before, after = (re.findall(r'id="(daemon_crashed-\w+)"', page) for page in pages)
    assert before == after and len(before) == 1


def test_all_hosts_in_trouble_are_named_and_the_page_stays_light(tmp_path):
    not_asked = [NotAsked(f"far-{number}", "its exporter is down" * (number % 2)) for number in range(1700)]
    unanswered = [Unanswered(f"dead-{number}", "http://dead:1", "does not answer") for number in range(99)]
    masters = {"zz": STOPPED_MANAGER, "ep": CUT_OFF_WORKER}
    made = pool(tmp_path, masters, {"ep": 200}, not_asked=not_asked, unanswered=unanswered)
    shown = Shown(made)
    assert set(shown.links("hosts")) == {host.name for host in made.hosts} | {
        each.host for each in unanswered + not_asked[1::2]
    }
    assert shown.links("hosts")[0] == shown.links("timeline")[0] == "zz"
    assert "Not shown: 177 more rows" in shown.text("timeline") and "Asked 300 of 2,000 hosts" in shown.text("scope")
    assert len(shown.markup) < 150_000
    assert "far-2 not asked yet" in Shown(made, "host=far-2").text("hosts")


@pytest.mark.parametrize(
    ("wanted", "found"), [("EP1", ["ep1"]), ("ep1.example.org.", ["ep1"]), ("p1", ["ep1", "ep10"]), ("", list(WELL))]
)
def test_the_filter_takes_a_name_a_full_name_or_a_part(wanted, found, tmp_path):
    assert Shown(pool(tmp_path, WELL), f"host={wanted}").links("hosts") == found


def test_a_filter_never_turns_the_page_green(tmp_path):
    made = pool(tmp_path, WELL | {"big": CRASHED})
    typo, other = Shown(made, "host=%22%3E%3Cb%3E"), Shown(made, "host=ep1")
    assert (typo.tone, typo.headline) == ("warn", 'No host matches “"><b>”') and "<b>" not in typo.markup
    assert (other.tone, other.headline) == ("warn", "No fault found on ep1, but 1 fault elsewhere")
    assert "Other hosts have 1 ongoing fault" in typo.text("notices") and Shown(made, "host=big").tone == "bad"


def test_a_pool_is_chosen_by_name_and_links_stay_in_it(tmp_path):
    pools = {"cm": "a", "ep1": "a", "ep10": "b&c", "big": "b&c"}
    made = pool(tmp_path, WELL | {"big": CRASHED}, change={host: {"pool": name} for host, name in pools.items()})
    assert (Shown(made).tone, Shown(made, "pool=a").tone, Shown(made, "pool=b%26c").tone) == ("bad", "good", "bad")
    both = Shown(made, "pool=b%26c&host=ep")
    assert both.links("hosts") == ["ep10"] and 'href="?pool=b%26c&amp;host=ep10"' in both.markup
    assert Shown(made, "pool=d").headline == "No pool is named “d”"


def test_an_exporter_that_knows_no_pools_ignores_the_name_of_one(tmp_path):
    assert Shown(pool(tmp_path, {"big": CRASHED}), "pool=a").headline == "A daemon crashed"


def test_the_source_of_reports_is_told_which_host_is_wanted(tmp_path):
    made, wanted = pool(tmp_path, WELL), []
    for query in ("", "host=", "pool=a&host=+ep7+"):
        StatusPage(lambda: made, wanted.append).render(query, show_lines=False)
    assert wanted == ["ep7"]


def test_names_and_reasons_from_elsewhere_stay_text(tmp_path):
    evil = '"><img src=x>`<img>`\x1b'
    made = pool(
        tmp_path,
        {"cm": STOPPED_MANAGER, "ep": WORKER + every(300, 100, 1001, *failed_update())},
        change={"cm": {"name": evil, "pool": evil}, "ep": {"blind": evil, "pool": "b", "installation": evil}},
        unanswered=[Unanswered(f"a{evil}", evil, evil, evil)],
        not_asked=[NotAsked(f"b{evil}", evil, evil)],
        warnings=[evil],
    )
    for page in (Shown(made).markup, html.render(made)):
        assert "&lt;img" in page and "<img" not in page and "\x1b" not in page
