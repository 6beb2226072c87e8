"""The kinds of PATH, standard input, and rotated files."""

import gzip
import os
import socket
import sys

import pytest

from exporter.config import machine
from exporter.parse.paste import MAX_PASTE
from tests.config.htcondor import defining, put
from tests.oneshot.support import HOST, call, refusal, refused_updates, scan, write
from tests.support import ENVIRONMENT, Page, Served, run
from tests.tiers import Topic, slow

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell or pipe")


def failures(page):
    found = page.select("collector_unreachable", reason="refused")
    return {(labels["host"], labels["daemon"]): value for labels, value in found}


@pytest.fixture
def pool(tmp_path):
    files = {"a/StartLog": refused_updates(1), "a/MasterLog": refused_updates(2), "b/MasterLog": refused_updates(3)}
    return write(tmp_path / "pool", files | {"a/ProcLog": refused_updates(9), "README": "Logs of Monday"})


def test_a_file_and_a_folder_get_this_machines_name(pool):
    assert failures(scan(pool / "a/StartLog")) == {(HOST, "startd"): 1}
    assert failures(scan(pool / "a")) == {(HOST, "startd"): 1, (HOST, "master"): 2}
    assert failures(scan(pool / "b", "--host", "n07")) == {("n07", "master"): 3}


def test_a_folder_of_folders_gets_their_names(pool):
    assert failures(scan(pool, "--host", "n07")) == {("a", "startd"): 1, ("a", "master"): 2, ("b", "master"): 3}


def test_a_file_that_is_given_twice_counts_once(pool):
    write(pool, {"a/extra.txt": refused_updates(4)})
    page = scan(pool / "a", pool / "a/StartLog", pool / "a/../a", pool / "a/extra.txt")
    assert page.total("collector_unreachable") == 7


def test_a_shell_glob_reads_what_the_folder_would(pool):
    assert failures(scan(*(pool / "a").iterdir())) == failures(scan(pool / "a"))
    assert "ProcLog is not read" in refusal("scan", pool / "a/ProcLog")


def test_two_hosts_folders_under_one_name_are_pointed_out(pool):
    done = call("scan", pool / "a", pool / "b")
    assert (done.status, done.err.count("\n")) == (0, 1)
    assert f"both read as the host {HOST}" in done.err


@pytest.mark.parametrize(
    "count", [1, pytest.param(2 * MAX_PASTE // len(refused_updates(50)), marks=slow(Topic.LONG_RUNS))]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_of_any_size(count, pack):
    page = scan("-", stdin=pack(refused_updates(50).encode() * count))
    assert failures(page) == {(HOST, "unknown"): 50 * count}


@posix_only
def test_a_pipe_from_the_shell():
    reading, writing = os.pipe()
    os.write(writing, refused_updates(2).encode())
    os.close(writing)
    assert failures(scan(f"/dev/fd/{reading}")) == {(HOST, "unknown"): 2}
    os.close(reading)


@pytest.mark.parametrize(
    "oldest_first",
    [
        ["StartLog.old", "StartLog"],
        ["StartLog.old", "StartLog.20240603T090100", "StartLog.20240603T090200.gz", "StartLog"],
        ["StartLog.10.gz", "StartLog.2.gz", "StartLog.1", "StartLog"],
        ["StartLog.20240603T090100", "StartLog.old", "StartLog"],  # MAX_NUM_STARTD_LOG was lowered again
    ],
)
def test_rotated_files_are_read_oldest_first(oldest_first, tmp_path):
    """Each failure straddles a rotation, and would count twice if its halves were not read in turn."""
    carried = ""
    for minute, name in enumerate(oldest_first):
        first, rest = refused_updates(minute=minute).split("\n", 1)
        text = (carried + first + "\n" + (rest if name == "StartLog" else "")).encode()
        write(tmp_path, {name: gzip.compress(text) if name.endswith(".gz") else text})
        carried = rest.replace(":00 ", ":01 ")
    page = scan(tmp_path)
    assert page.total("socket_errors") == failures(page)[HOST, "startd"] == len(oldest_first)


def test_a_file_and_its_gzipped_copy_count_once(tmp_path):
    text = refused_updates().encode()
    assert scan(write(tmp_path, {"StartLog.1": text, "StartLog.1.gz": gzip.compress(text)})).total("socket_errors") == 1


def test_now_is_the_newest_stamp_of_any_host(pool):
    assert scan(pool).total("collector_reachable", host="b") == 0
    write(pool, {"c/MasterLog": "06/03/24 09:06:00 Getting monitoring info for pid 880\n"})
    assert scan(pool).total("collector_reachable", host="b") == 1


@posix_only
def test_without_a_path_htcondor_is_asked_for_the_folder_and_the_collectors(pool, tmp_path):
    put(tmp_path / "bin/condor_config_val", defining(LOG=pool / "b", COLLECTOR_HOST="10.1.0.1:9618, 10.1.0.2"))
    page = Page(run("scan", "--host", "n07", env=ENVIRONMENT | {"PATH": str(tmp_path / "bin")}).stdout)
    reachable = {labels["collector"]: value for labels, value in page.select("collector_reachable", role="pool")}
    assert (failures(page), reachable) == ({("n07", "master"): 3}, {"10.1.0.1:9618": 0, "10.1.0.2": 1})


@posix_only
def test_without_htcondor_the_usual_folder_is_taken(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert str(machine.log_folder()) == "/var/log/condor"


@pytest.mark.parametrize(
    ("short", "full", "name"),
    [("N07", "N07.Example.NET", "n07.example.net"), ("n07", "localhost.localdomain", "n07"), ("A.b", "other", "a.b")],
)
def test_this_machines_name_is_full_and_in_lower_case(short, full, name, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: short)
    monkeypatch.setattr(socket, "getfqdn", lambda _: full)
    assert machine.host_name() == name


def test_scan_imports_nothing_that_only_other_commands_need(pool):
    done = run("scan", pool, "--host", "n07", env=ENVIRONMENT | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "exporter.scan.logs" in imported and "yaml" not in imported
    assert not imported & {"rich", "jinja2", "cheroot", "watchdog", "prometheus_client", "sqlite3", "ssl", "email"}


POOL_FAILURES = {("a", "startd"): 1, ("a", "master"): 2, ("b", "master"): 3}


@pytest.mark.parametrize("strays", [["SchedLog"], ["MasterLog", "MasterLog.old"], ["SchedLog", "ShadowLog"]])
def test_logs_beside_host_folders_hide_no_host(strays, pool):
    write(pool, dict.fromkeys(strays, refused_updates(4)))
    found = failures(Page(call("scan", pool).out))
    assert {key: count for key, count in found.items() if key[0] != HOST} == POOL_FAILURES
    assert sum(count for (host, _), count in found.items() if host == HOST) == 4 * len(strays)


@pytest.mark.parametrize("command", ["scan", "diagnose", "backfill", "check"])
def test_a_log_beside_host_folders_is_named(command, pool):
    done = call(command, write(pool, {"SchedLog": refused_updates()}))
    assert done.status == 0
    assert done.err.count(f"{pool / 'SchedLog'} is in no host's folder, and is read as a log of {HOST}") == 1


@posix_only
def test_linked_hosts_are_found_beside_a_log(pool, tmp_path):
    links = write(tmp_path / "links", {"SchedLog": refused_updates(4)})
    for name in ("a", "b", "gone"):
        (links / name).symlink_to(pool / name)
    assert failures(Page(call("scan", links).out)) == POOL_FAILURES | {(HOST, "schedd"): 4}


def test_serve_keeps_its_hosts_beside_a_log(pool, tmp_path):
    write(pool, {"SchedLog": refused_updates(4)})
    with Served(tmp_path / "work", pool, "--from-start", "--host", "n07") as served:
        assert failures(served.ready().page()) == POOL_FAILURES | {("n07", "schedd"): 4}


@pytest.mark.parametrize(
    ("own", "subfolders"),
    [
        (["MasterLog"], ["old"]),
        (["StartLog"], ["old", "archive", "backup", "old_logs", "2024-06-01", "before-upgrade", "cores"]),
        (["MasterLog", "StartLog"], ["monday", "tuesday"]),
        (["MasterLog", ".master_address"], ["monday", "tuesday", "wednesday"]),
    ],
)
def test_a_log_folder_with_older_logs_in_subfolders_is_one_host(own, subfolders, tmp_path):
    alone = failures(scan(write(tmp_path, dict.fromkeys(own, refused_updates()))))
    write(tmp_path, {f"{name}/MasterLog": refused_updates(5) for name in subfolders})
    assert failures(scan(tmp_path)) == alone


def test_a_subfolder_without_logs_is_no_reason_to_warn(tmp_path):
    write(tmp_path, {"StartLog": refused_updates(), "old/StartLog": refused_updates(5), "gdb/core.12": b"\x7fELF"})
    assert failures(scan(tmp_path)) == {(HOST, "startd"): 1}
