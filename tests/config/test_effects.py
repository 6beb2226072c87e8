"""What the settings do to the counts."""

import pytest

from exporter.metrics import catalog
from tests.oneshot.support import HOST, call, refusal, refused_updates, scan, write
from tests.support import Page

NINE = 1717405200  # 06/03/24 09:00:00 UTC
HOOK = "06/03/24 09:00:00 Warning: hook PREPARE_JOB failed with status {}\n"


@pytest.fixture
def configured(tmp_path):
    def page(config, files):
        zone = "" if "timezone" in config else "timezone: UTC\n"
        collectors = "" if "\ncollectors" in f"\n{config}" else "collectors: []\n"
        logs = "" if "logs:" in config else "logs: log\n"
        write(tmp_path, files | {"config.yaml": zone + collectors + logs + config})
        return scan("--config", tmp_path / "config.yaml")

    return page


def by(page, name, *labels):
    return {tuple(its[label] for label in labels): value for its, value in page.select(name) if value}


def test_folders_get_their_own_host_names_and_zones(configured):
    config = "logs:\n  - {path: a, host: berlin, timezone: Europe/Berlin}\n  - b\ntimezone: America/Chicago"
    page = configured(config, {"a/StartLog": refused_updates(), "b/StartLog": refused_updates()})
    failed_at = by(page, "collector_last_failure_timestamp_seconds", "host")
    assert failed_at == {("berlin",): NINE - 2 * 3600, (HOST,): NINE + 5 * 3600}


def test_a_ce_beside_the_pool_shares_neither_series_nor_collectors(configured):
    config = "collectors: 10.1.0.1\nlogs:\n  - condor\n  - {path: condor-ce, collectors: '10.1.0.2:9619'}"
    ce_log = refused_updates(2).replace("10.1.0.1:9618", "10.1.0.2:9619")
    page = configured(config, {"condor/SchedLog": refused_updates(1), "condor-ce/SchedLog": ce_log})
    assert by(page, "collector_unreachable", "host", "installation") == {(HOST, "condor"): 1, (HOST, "condor-ce"): 2}
    links = {(its["installation"], its["collector"], its["role"]) for its, _ in page.select("collector_reachable")}
    assert links == {("condor", "10.1.0.1", "pool"), ("condor-ce", "10.1.0.2:9619", "pool")}


def test_renamed_logs(configured):
    files = {f"log/{name}": refused_updates() for name in ("q1.out", "q1.out.old", "q2.out", "StartLog", "ToolLog")}
    files["log/q1.out.old"] = refused_updates(day="06/02/24")
    page = configured("names: {'q*.out': schedd, StartLog: ignore, ToolLog: credd}", files)
    assert by(page, "socket_errors", "daemon") == {("schedd",): 3, ("credd",): 1}


@pytest.mark.parametrize(
    ("setting", "stamp"),
    [
        ("%d.%m.%Y %H:%M:%S", "03.06.2024 09:00:00 "),
        ('"%d/%m/%y %H:%M:%S "', "03/06/24 09:00:00  "),  # with the quotes of condor_config; the day comes first
        ("[%d-%b-%Y %I:%M:%S %p %z]", "[03-Jun-2024 11:00:00 AM +0200]"),
    ],
)
def test_a_debug_time_format(setting, stamp, configured):
    page = configured(
        f"time_format: '{setting}'", {"log/StartLog": refused_updates().replace("06/03/24 09:00:00 ", stamp)}
    )
    assert (page.total("socket_errors"), page.total("collector_last_failure_timestamp_seconds")) == (1, NINE)


@pytest.mark.parametrize(("interval", "reachable"), [("300", 1), ("15m", 0)])
def test_a_failure_holds_for_the_update_interval(interval, reachable, configured):
    log = refused_updates() + "06/03/24 09:10:00 slot1: Benchmarks done\n"
    assert configured(f"update_interval: {interval}", {"log/StartLog": log}).total("collector_reachable") == reachable


@pytest.mark.parametrize(("resolve", "role"), [("true", "pool"), ("false", "other")])
def test_a_collectors_address_is_looked_up(resolve, role, configured):
    config = f"collectors: head.example.net\nresolve_collectors: {resolve}"
    page = configured(config, {"log/SchedLog": refused_updates()})
    assert by(page, "collector_last_failure_timestamp_seconds", "role") == {(role,): NINE}


def test_limits_cap_the_series_and_lose_no_count(configured):
    claims = "".join(
        f"06/03/24 09:00:{n:02} Request was NOT accepted for claim slot1@n{n} <10.2.0.{n}:9618> for carol 8.{n}\n"
        for n in range(20)
    )
    updates = "".join(refused_updates(minute=n).replace("10.1.0.1", f"10.3.0.{n}") for n in range(9))
    page = configured("limits: {peers: 4, collectors: 3}", {"log/SchedLog": claims, "log/MasterLog": updates})
    assert len(page.select("peer_failures")) <= 4 + 1
    assert len(page.select("collector_reachable")) == 3
    assert (page.total("peer_failures"), page.total("collector_unreachable")) == (20, 9)


@pytest.mark.parametrize(("limit", "overflows"), [(10, 0), (6, 4)])
def test_the_limit_on_open_runs_shows_when_it_is_reached_and_loses_no_count(limit, overflows, tmp_path):
    lines = (
        "Request to run on slot1@n{0} <10.2.0.{0}:9618> was ACCEPTED",
        "Job 8.{0} terminated: exited with status 1",
    )
    log = "".join(f"06/03/24 09:00:00 (8.{n}) (5{n}): {line.format(n)}\n" for line in lines for n in range(10))
    write(tmp_path, {"config.yaml": f"logs: log\ncollectors: []\nlimits: {{open_runs: {limit}}}", "log/ShadowLog": log})
    done = call("scan", "--config", tmp_path / "config.yaml")
    page = Page(done.out)
    assert (done.status, "limits.open_runs" in done.err) == (0, overflows > 0)
    assert page.total("limit_overflows") == page.total("limit_overflows", limit="open_runs") == overflows
    assert page.total("claims") == page.total("job_exits", outcome="error") == 10


@pytest.mark.parametrize("scanner", ["auto", "re"])
def test_a_site_rule_counts_from_0_and_for_its_daemons_only(scanner, configured):
    rule = "rules: [{id: hook, contains: 'hook ', pattern: 'status [1-9]', daemons: [startd, schedd], counter: hooks}]"
    lines = HOOK.format(1) + HOOK.format(0) + HOOK.format(2)
    page = configured(
        f"scanner: {scanner}\n{rule}", {"log/StartLog": lines, "log/MasterLog": lines, "log/SchedLog": ""}
    )
    assert {its["daemon"]: value for its, value in page.select("hooks")} == {"startd": 2, "schedd": 0}


def test_a_site_counter_takes_nothing_from_the_built_in_ones(configured):
    page = configured(
        "rules: {id: x, starts: attempt to connect, counter: tries}", {"log/StartLog": refused_updates(2)}
    )
    assert (page.total("tries"), page.total("socket_errors", reason="refused")) == (2, 2)


def test_a_site_rule_can_raise_a_built_in_counter(configured):
    rule = (
        "rules: {id: x, contains: PREPARE_JOB failed, event: claim_failure, labels: {stage: activate, reason: other}}"
    )
    page = configured(rule, {"log/StartLog": HOOK.format(1)})
    assert by(page, "claim_failures", "stage", "reason") == {("activate", "other"): 1}


def test_the_lines_of_a_group_count_once(configured):
    shared = "event: host_error, labels: {reason: disk}, group: quota"
    rules = f"rules: [{{id: a, contains: status 1, {shared}}}, {{id: b, contains: status 2, step: 2, {shared}}}]"
    log = HOOK.format(1) + HOOK.format(2) + HOOK.format(2).replace("09:00", "09:01")
    assert configured(rules, {"log/StartLog": log}).total("host_errors") == 2


def test_a_site_rule_silences_a_message(configured):
    denied = "06/03/24 09:00:0{0} PERMISSION DENIED to unauthenticated user from host 10.9.9.{0} for command 5 (QUERY_STARTD_ADS), access level READ: reason: no\n"
    files = {"log/CollectorLog": denied.format(1) + denied.format(9)}
    assert configured("", files).total("auth_failures") == 2
    assert configured("rules: {id: x, contains: 'host 10.9.9.9 ', event: ignore}", files).total("auth_failures") == 1


@pytest.mark.parametrize("metric", [*catalog.OF_HOSTS, *catalog.OF_EXPORTER], ids=lambda metric: metric.name)
def test_a_sites_counter_cannot_take_the_name_of_a_built_in_metric(metric, tmp_path):
    name = metric.name.removeprefix(catalog.PREFIX).removesuffix("_total")
    config = f"logs: log\nrules: [{{id: hook, contains: 'hook PREPARE_JOB', counter: {name}}}]"
    write(tmp_path, {"config.yaml": config, "log/StartLog": HOOK.format(1)})
    message = refusal("scan", "--config", tmp_path / "config.yaml")
    assert f"config.yaml:2: the counter name '{name}' belongs to a built-in metric" in message


@pytest.mark.parametrize("reason", ["start", "input", "output", "quick_exit"])
def test_a_sites_job_failure_counts_once_a_run(reason, configured):
    config = f"rules: [{{id: hook, contains: 'hook PREPARE_JOB', event: job_failure, labels: {{reason: {reason}}}}}]"
    lines = ('Submitting machine is "ap"', "Create_Process succeeded, pid=7", *["hook PREPARE_JOB failed"] * 2)
    starter = "".join(f"06/03/24 09:00:00 (pid:{pid}) {line}\n" for pid in (8, 9) for line in lines)
    page = configured(config, {"log/StartLog": HOOK.format(1) * 3, "log/StarterLog.slot1": starter})
    assert by(page, "job_failures", "daemon", "reason") == {("startd", reason): 3, ("starter", reason): 2}
