import pytest

from exporter.classify.sniff import sniff_daemon
from exporter.parse.lognames import read_name


@pytest.mark.parametrize(
    ("name", "log", "daemon", "rotated"),
    [
        ("StartLog", "StartLog", "startd", False),
        ("StarterLog.slot1_2.old", "StarterLog.slot1_2", "starter", True),
        ("SchedLog.20250602T140000", "SchedLog", "schedd", True),
        ("MasterLog.2.gz", "MasterLog", "master", True),
        ("CollectorLog-20250602", "CollectorLog", "collector", True),
        ("GridmanagerLog.carol", "GridmanagerLog.carol", "gridmanager", False),
        ("startlog.txt", "startlog.txt", "startd", False),
        ("n07-SharedPortLog", "n07-SharedPortLog", "shared_port", False),
        ("LibrarianLog.old", "LibrarianLog", "librarian", True),
        ("MetricdLog", "MetricdLog", "metricd", False),
        ("PlacementdLog", "PlacementdLog", "placementd", False),
        ("CCBLog", "CCBLog", "", False),
        ("RestartLog", "RestartLog", "", False),
        ("notes.txt", "notes.txt", "", False),
    ],
)
def test_what_a_name_says(name, log, daemon, rotated):
    found = read_name(name)
    assert (found.log, found.daemon, found.rotated, found.skipped) == (log, daemon, rotated, "")


@pytest.mark.parametrize(
    "oldest_first",
    [
        ["StartLog.old", "StartLog.20250601T235959", "StartLog.20250602T000000", "StartLog"],
        ["StartLog.10.gz", "StartLog.2.gz", "StartLog.1", "StartLog"],
    ],
)
def test_the_order_of_rotations(oldest_first):
    ages = [read_name(name).age for name in oldest_first]
    assert ages == sorted(set(ages))


NOT_READ = """MatchLog MatchLog.old XferStatsLog SchedAuditLog AuditLog ProcLog StarterLog.testing startd_history.1
transfer_history EventLog.old ScheddRestartReport ShadowReconnectLog KernelTuning.log ShadowLock core.STARTD
dprintf_failure.SCHEDD .startd_claim_id.slot1 metrics.prom StartLog~ logs.tar.gz AnnexLog AnnexAuditLog
AnnexGahpLog VMGahpLog EC2GahpLog.carol CGAHPWorkerLog.carol TransfererLog adstash.log CredMonOAuthLog job_queue.log"""


@pytest.mark.parametrize("name", NOT_READ.split())
def test_files_that_are_not_read(name):
    assert read_name(name).skipped


def test_a_second_collectors_log_is_known_by_its_banner():
    assert sniff_daemon(b"06/02/25 14:00:00 ** condor_collector (CONDOR_COLLECTOR) STARTING UP\n") == "collector"
