"""Reports of large pools as a page over Prometheus gets them, made from a few hosts' logs."""

from collections import defaultdict
from dataclasses import replace

from exporter.report.report import Report
from tests.diagnose.support import at, every, failed_update, report, started, stopped, write

NOW = 1000  # Each scene ends so many seconds after `START`.
VERSION = "** $CondorVersion: 24.0.3 2025-01-03 BuildID: 1 $"


def master(*daemons, since=-90000):
    """The MasterLog of a host on which all is well."""
    banner = at(since, "** condor_master (CONDOR_MASTER) STARTING UP", VERSION)
    return banner + at(since, *map(started, daemons)) + at(NOW, "Preen pid is 77")


WORKER = master("startd")
CUT_OFF_WORKER = WORKER + every(300, 100, NOW + 1, *failed_update())
MANAGER = master("collector")
STOPPED_MANAGER = MANAGER + at(90, *stopped("collector"))


def followed(host, now, **changes):
    """The host as its exporter would show it, with a fresh heartbeat of each daemon that runs."""
    fresh = {name: replace(each, touched=now - 12, alive=now - 12) for name, each in host.daemons.items() if each.is_up}
    return replace(host, **{"daemons": host.daemons | fresh, **changes})


def pool(folder, masters, copies=None, change=None, **fields):
    """`masters` has each host's MasterLog. `copies` makes many hosts of one, and `change` alters fields of some."""
    read = report(write(folder, {f"{name}/MasterLog": lines for name, lines in masters.items()}))
    pools = defaultdict(list)
    for host in read.hosts:
        number = (copies or {}).get(host.name)
        for name in [f"{host.name}-{each:04}" for each in range(number)] if number else [host.name]:
            copy = replace(host, name=name, journal=copied(host.journal))
            copy = followed(copy, read.now, **(change or {}).get(host.name, {}))
            pools[copy.pool].append(copy)
    return Report.of_pools(
        [Report(hosts, read.files, 0.0, read.now, read.zone, pool=name, **fields) for name, hosts in pools.items()]
    )


def copied(journal):
    """Causes tell episodes and outages apart by identity."""
    return replace(journal, episodes=list(map(replace, journal.episodes)), outages=list(map(replace, journal.outages)))
