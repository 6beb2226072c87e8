"""The next steps are ready to paste, fit the fault, and ask for no log that was given."""

import re
from functools import cache

import pytest

from exporter.diagnose.addresses import address_of
from exporter.diagnose.advice import fill, wordings
from exporter.diagnose.causes import advice_on, all_causes
from exporter.parse.addresses import parse_peer
from tests.diagnose.support import EP, at, every, failed_update, findings, report, started
from tests.support import RECORDINGS
from tests.tiers import sampled

TROUBLES = RECORDINGS.with_name("troubles")
POOLS = {path.name: path for root in (RECORDINGS, TROUBLES) for path in sorted(root.iterdir()) if path.is_dir()}
STAND_IN = re.compile(r"\b(?:HOST|PEER|CLIENT|SERVER|ADDRESS|LEVEL|SUBSYS|subsys|PID|JOB)\b|SUBSYS_|\bSETTING\b|[{}]")
LOGS = {"Master": "master", "Collector": "collector", "Negotiator": "negotiator", "Sched": "schedd"}
LOGS |= {"Start": "startd", "Starter": "starter", "Shadow": "shadow"}
# The daemon tells which kind of host a request means.
ROLES = {"manager": "collector", "access point": "schedd", "worker": "startd", "machine": "schedd"}
ADVICE = [advice_on(cause.id) for cause in all_causes()]


@cache
def diagnosed(view):
    pool, _, host = view.partition("/")
    return report(POOLS[pool] / host)


def steps(view):
    return diagnosed(view).findings[0].next_steps


def given_but_asked_for(found, finding):
    for sentence in re.split(r"(?<=\.) ", " ".join([finding.doubt, *finding.next_steps])):
        if re.search(r"\b[Ii]ts own log\b.* (may|would|say)\b", sentence):
            yield from (sentence for host in finding.hosts[:1] if finding.culprit.daemon in host.logged)
        if asked := re.search(rf"({'|'.join(ROLES)})s?'s? (.*Log).* would", sentence):
            hosts = [host for host in found.hosts if ROLES[asked[1]] in host.logged]
            wanted = {LOGS[name] for name in re.findall(r"(\w+)Log", asked[2])}
            if hosts and all(wanted & {*host.logged} for host in hosts):
                yield sentence


@pytest.mark.parametrize("pool", sampled(POOLS, every=5))
def test_no_stand_in_is_left_and_no_given_log_is_asked_for(pool):
    for view in (pool, *(f"{pool}/{host.name}" for host in POOLS[pool].iterdir() if host.is_dir())):
        found = diagnosed(view)
        for finding in found.findings:
            assert finding.next_steps, view
            assert [step for step in finding.next_steps if STAND_IN.search(step)] == [], view
            assert list(given_but_asked_for(found, finding)) == [], view


@pytest.mark.parametrize("cause", ADVICE, ids=lambda cause: cause.id)
def test_with_nothing_known_each_variant_still_has_steps_without_stand_ins(cause):
    for variant in [[name] for name in cause.variants] or [[]]:
        told = cause.next_steps(variant, {}, {})
        assert told and not STAND_IN.search(" ".join(told))


def test_an_address_is_always_in_single_quotes():
    lists = [each.steps for cause in ADVICE for each in (cause, *cause.variants.values())]
    text = " ".join(text for each in lists for step in each for text in wordings(step))
    assert text.count("{address}") == text.count("'{address}'") > 0


@pytest.mark.parametrize("key", ["host", "daemon", "setting", "level", "address"])
@pytest.mark.parametrize("value", ["<a:1?sock=x'y>", "$(x)", "a b", "a;b", "-x", "A\n", "`x`", "{peer}"])
def test_a_value_that_is_not_plain_stays_out_of_commands(key, value):
    assert fill((f"Run `x '{{{key}}}'`.", "Look."), {key: value}, {}, {}) == "Look."


def test_a_command_has_the_name_that_the_pool_knows():
    step, full = "On {host}, `x {host}`", {"ep": "ep.example.org", "copy": "ep.example.org"}
    assert fill(step, {"host": "ep"}, full, {}) == "On ep, `x ep.example.org`"
    assert fill(step, {"host": "copy"}, full, {}) == "On ep.example.org, `x ep.example.org`"


def test_an_address_must_lead_to_the_daemon():
    bare = parse_peer(b"<192.0.2.30:9618>")
    assert address_of("startd", None, [bare]) == ""
    assert address_of("startd", None, [bare, parse_peer(EP.encode())]) == EP
    assert address_of("startd", None, [parse_peer(EP.replace("192.0.2.30", "127.0.0.1").encode())]) == ""


@pytest.mark.parametrize(
    ("view", "first", "absent"),
    [
        ("manager-password-replaced-25", "On cm, put the old pool password back", "token"),
        ("worker-wrong-password-25", "on ep2 and cm.", "every host"),
        ("worker-wrong-password-25/ep2", "shows which hosts still report", "token"),
        ("client-denies-server-25", "On ep, `condor_config_val -dump ALLOW_CLIENT", "PERMISSION DENIED"),
        ("not-authorized", "Add it to ALLOW_ADVERTISE_STARTD", "ALLOW_CLIENT"),
        ("execute-too-full-25", "`condor_drain -graceful ep2.example.org`", "condor_history"),
        ("jobs-exit-1-25/ep", "shows whose the jobs are", "EXECUTE"),
        ("jobs-exit-1-25", "condor_history", "-hold"),
        ("shadow-cannot-run-25", "condor_config_val SHADOW", "condor_on"),
        ("collector-frozen", "look for a gap", "kill"),
    ],
)
def test_the_step_that_fits_comes_first(view, first, absent):
    assert first in steps(view)[0] and absent not in " ".join(steps(view))


@pytest.mark.parametrize("view", ["claims-firewalled", "claims-firewalled/ap"])
def test_the_address_comes_from_either_side(view):
    assert "-address '<192.0.2.30:9618?alias=ep.example.org&sock=startd_16_8d9a>' DAEMON" in " ".join(steps(view))


def test_the_masterlog_of_the_host_that_was_called_is_not_asked_for(tmp_path):
    logs = {
        "cm/MasterLog": at(0, started("schedd")),
        "ep/StartLog": every(10, 100, 200, *failed_update()),
    }
    (finding,) = findings(tmp_path, logs)
    assert "The MasterLog on cm shows no collector" in finding["summary"] and "would show" not in finding["summary"]
