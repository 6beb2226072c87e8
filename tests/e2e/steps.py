"""Every HTCondor command in the next steps and the runbooks, run on real pools.

`make e2e` runs this file. Its name keeps it out of `make test`, which starts no pool.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from exporter.diagnose.addresses import address_of
from exporter.diagnose.advice import fill, wordings
from exporter.diagnose.causes import advice_on, all_causes
from exporter.report import gathering
from tests.diagnose.support import report
from tests.e2e import machine, tree
from tests.e2e.pool import FAST, running


class Cast(NamedTuple):
    """Who plays which part in the steps of one cause or alert."""

    host: str = "ep"
    peer: str = "ap"
    daemon: str = "startd"
    called: tuple[str, str] = ("cm", "collector")  # The blank `{address}` is this daemon's.


MANAGER, ACCESS_POINT = Cast("cm", "cm", "collector"), Cast("ap", "cm", "schedd", ("ap", "schedd"))
CASTS = {
    "activation_timeout": Cast("ap", "ep", "shadow"),
    "backup_collector_down": MANAGER,
    "collector_down": MANAGER,
    "collector_name_unknown": Cast(peer="cm"),
    "job_queue_damaged": ACCESS_POINT,
    "jobs_held": ACCESS_POINT,
    "no_matchmaking": MANAGER,
    "schedd_unreachable": ACCESS_POINT,
    "startd_unreachable": Cast(called=("ep", "startd")),
    "HTCondorClaimsFailing": Cast("ap", "ep"),
    "HTCondorCollectorDown": MANAGER,
    "HTCondorJobQueueDamaged": ACCESS_POINT,
    "HTCondorCollectorRedundancyLost": MANAGER,
}
# What a step says that its command shows. The first pattern finds the command, and the second must be in the output.
SHOWS = {
    r"condor_who -quick$": r'(?s)MASTER = "Alive".*SHARED_PORT = "Alive"',
    r"-v START$": r"(?s)START = .*# at: ",
    r"-v DAEMON_LIST": r"(?s)DAEMON_LIST = MASTER.*# at: /srv/config, line",
    r"-dump .*ALLOW_'": r"(?m)^ALLOW_DAEMON = \*",
    r"-dump ALLOW_CLIENT": r"ALLOW_CLIENT = \*",
    r"-dump AUTHENTICATION_METHODS": r"FS, PASSWORD",
    r"-dump AUTH_SSL_CLIENT": r"AUTH_SSL_CLIENT_CAFILE",
    r"-dump SYSTEM_PERIODIC_HOLD": r"SYSTEM_PERIODIC_HOLD = false",
    r"-summary": r"(?s)/srv/config.*NUM_CPUS = 4",
    r"condor_status -collector": r"cm\.example\.org",
    r"condor_status -compact": r"ep2\.example\.org",
    r"condor_status -master": r"ep\.example\.org",
    r"condor_status -negotiator$": r"(?s)LastCycleEnd.*cm\.example\.org",
    r"-af Name Last": r"example\.org \d{10}",
    r"time\(\)-LastHeardFrom": r"(?m)^ep\.example\.org \d{1,2}$",
    r"-af Name MyAddress": r"example\.org <192\.0\.2\.",
    r"condor_ping -debug": r"(?s)\(FS\) failed.*PASSWORD\) succeeded",
    r"condor_ping -verbose": r"(?s)Remote Mapping: +condor@.*Authorized: +TRUE",
    r"condor_ping -table": r"ADVERTISE_STARTD .* ALLOW",
    r"condor_ping -(address|type)": r"succeeded",
    r"condor_token_create": r"^eyJ",
    r"condor_token_list": r'(?s)(?=.*"exp":)(?=.*"iss":"example.org")(?=.*"kid":)',
    r"-hold -af Owner": r"1 nobody 15",
    r"-hold$": r"submitted on hold",
    r"NumShadowStarts": r"(?m)^\d+\.0 ",
    r"condor_history .*Owner ExitCode ExitSignal Err": r"nobody 1 .*job\.err",
    r"condor_history .*LastRemoteHost": r"nobody slot1\S*@ep\.example\.org 1",
    r"-better-analyze": r"(?i)requirements",
    r"STARTER_LOG": r"StarterLog\.slot1",
    r"^grep 'open files'": r"Max open files +\d+",
    r"^grep -i schedd": r"condor_schedd",
}
# On a healthy pool these rightly find nothing, and say so with status 1.
FINDS_NOTHING = r"grep (-\w+ )?'(<127|died due|PERMISSION DENIED|corrupt log)"
MAY_BE_UNDEFINED = {"USER_JOB_WRAPPER", "CCB_ADDRESS", "FLOCK_TO", "FLOCK_NEGOTIATOR_HOSTS", "ALLOW_NEGOTIATOR_SCHEDD"}
MAY_BE_UNDEFINED |= {"SHUTDOWN_GRACEFUL_TIMEOUT"}
COMPLAINT = re.compile(r"(?im)^\s*(usage|error)\b|unknown (option|arg)|not found|can't find|failed!|no such file")
# The commands that change the pool come last, in this order.
CHANGES = ("condor_release", "condor_drain -graceful", "condor_drain -cancel", "condor_reconfig", "kill ", "_restart")
CHANGES += ("condor_off",)
PLACES = {"manager": "cm", "access point": "ap", "client": "ep", "server": "cm", "worker": "ep"}


def steps():
    """Each wording of each step, with the cause or alert that it belongs to."""
    for cause in (advice_on(each.id) for each in all_causes()):
        for step in (
            cause.meaning,
            *(step for variant in cause.variants.values() for step in variant.steps),
            *cause.steps,
        ):
            yield from ((cause.id, text) for text in wordings(step))
    for name, alert in yaml.safe_load(Path(gathering.__file__).with_name("alerts.yaml").read_bytes()).items():
        yield from ((name, text) for text in (alert["meaning"], *alert["confirm"], *alert["fix"]))
    yield from (("gathering", text) for text in gathering.STEPS)


def commands(hosts, job):
    """Each command and the host to run it on, filled in from that pool's own logs."""
    found = {}
    for owner, step in steps():
        cast = CASTS.get(owner, Cast())
        values = {"host": cast.host, "peer": cast.peer, "daemon": cast.daemon, "client": "ep", "server": "cm"}
        values |= {"setting": "START", "path": "/srv/config", "cluster": "1", "level": "ADVERTISE_STARTD"}
        values["address"] = address_of(cast.called[1], hosts[cast.called[0]])
        text = fill(step, values, {name: host.full_name for name, host in hosts.items()}, {})
        assert text, f"{owner}: this cannot be filled in: {step}"
        for code in re.finditer(r"`([^`]+)`", text):
            # The pools' hosts have no `ps`, which is not HTCondor's anyway.
            if re.search(r"\bcondor_", code[1]) and not code[1].startswith("ps "):
                command = re.sub(r"\bJOB\b", job, code[1])
                found[place(text[: code.start()], command, cast), command] = None
    return sorted(found, key=lambda each: (turn(each[1]), each[1] == "condor_restart", each))


def place(before, command, cast):
    if re.match(r"condor_(q(?! -name)|history|release)\b", command):
        return "ap"
    named = re.findall(rf"\b(?:[Oo]n|[Ff]rom) (?:the )?(cm|ap|ep|{'|'.join(PLACES)})\b", before)
    return PLACES.get(named[-1], named[-1]) if named else cast.host


def turn(command):
    return next((number for number, start in enumerate(CHANGES, 1) if start in command), 0)


def fault(pool, host, command):
    """What is wrong with the command, or ''."""
    output = pool.run(host, "sh", "-c", 'timeout 30 bash -o pipefail -c "$0" 2>&1; echo $?', command)
    output, _, status = output.rstrip("\n").rpartition("\n")
    undefined = set(re.findall(r"Not defined: (\w+)", output))
    if undefined - MAY_BE_UNDEFINED:
        problem = "an undefined setting"
    elif status != "0" and not (status == "1" and (undefined or (re.search(FINDS_NOTHING, command) and not output))):
        problem = f"status {status}"
    elif COMPLAINT.search(output):
        problem = "a complaint"
    else:
        promised = (shown for start, shown in SHOWS.items() if re.search(start, command))
        problem = "".join(f"no {shown}" for shown in promised if not re.search(shown, output))
    return f"`{command}` on {host}: {problem}\n{output[-600:]}" if problem else ""


def alive(pool, host, daemon):
    return f'{daemon} = "Alive"' in pool.run(host, "condor_who", "-quick", check=False)


def pid(pool, host, daemon):
    return re.findall(rf"(?m)^{daemon}_PID = (\d+)", pool.run(host, "condor_who", "-quick", check=False))


@pytest.fixture(scope="module", params=[23, 25])
def pool(request, tmp_path_factory):
    """A pool with a job that has failed, one that is idle, one that is held, and a token."""
    if reason := machine.obstacle() or tree.obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    every = (
        f"{FAST}SYSTEM_PERIODIC_HOLD = false\nSEC_TOKEN_SYSTEM_DIRECTORY = /srv/tokens\nMASTER_BACKOFF_CONSTANT = 300\n"
    )
    with running(request.param, tmp_path_factory.mktemp("steps") / "pool", every) as pool:
        pool.submit(1, 0, "executable=/bin/false", "error=job.err", f'requirements=Machine=="{pool.name("ep")}"')
        pool.submit(1, 600, "request_cpus=64")
        pool.submit(1, 600, "request_cpus=64", "hold=true")
        pool.shell("ep", "mkdir -p tokens; umask 077; condor_token_create -identity a@b -lifetime 900 > tokens/a")
        pool.wait_for(lambda: pool.run("ap", "condor_history", "-af", "ExitCode"), "the job to end", 60)
        masters = ("condor_status", "-master", "-af", "Name")
        pool.wait_for(lambda: len(pool.run("cm", *masters).split()) == len(pool.hosts), "the masters to report", 60)
        yield pool


@pytest.mark.parametrize(
    "command",
    [
        "condor_status -no-such-flag",
        "condor_config_val NO_SUCH_SETTING",
        "condor_ping -address 'ADDRESS' LEVEL",
        "condor_status -master nobody.example.org",
    ],
)
def test_a_wrong_command_is_noticed(pool, command):
    assert fault(pool, "ep", command)


def test_condor_on_starts_a_daemon_that_was_switched_off(pool):
    pool.run("ep2", "condor_off", "-daemon", "startd")
    pool.wait_for(lambda: not alive(pool, "ep2", "STARTD"), "the startd to stop", 30)
    assert not fault(pool, "ep2", "condor_on")
    pool.wait_for(lambda: alive(pool, "ep2", "STARTD"), "the startd to start", 30)


def test_every_command_works(pool):
    hosts = {name: report(pool.home(name) / "log").hosts[0] for name in pool.hosts}
    found, faults = commands(hosts, job="2.0"), []
    for host, command in found:
        collector = pid(pool, host, "COLLECTOR") if command.startswith("kill ") else None
        faults.append(fault(pool, host, command))
        if collector:
            # The master would wait 5 minutes here, so this also shows that `condor_on` cuts the wait short.
            pool.wait_for(lambda: not alive(pool, "cm", "COLLECTOR"), "the collector to die", 30)
            pool.run("cm", "condor_on")
            pool.wait_for(lambda: alive(pool, "cm", "COLLECTOR"), "the collector to start", 30)
            assert pid(pool, "cm", "COLLECTOR") != collector
    print(f"\n{len(found)} commands ran, of which {len({command for _, command in found})} differ.")
    assert not any(faults), "\n\n".join(filter(None, faults))
    assert [start for start in SHOWS if not any(re.search(start, command) for _, command in found)] == []
