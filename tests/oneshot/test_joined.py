"""Logs that are joined on standard input give the counts and findings of their folder."""

import gzip
import json
import random
import re
import tempfile

import pytest

from exporter.parse.paste import MAX_PASTE
from tests.oneshot.samples import SCHEDD_LOG, START_LOG
from tests.oneshot.support import call, of_hosts, refusal, refused_updates, scan, write
from tests.support import RECORDINGS, Page
from tests.tiers import sampled

FOLDERS = sorted(path for path in RECORDINGS.glob("*/*") if path.is_dir())
ROTATING = RECORDINGS / "fulldebug-rotating"


def cat(files):
    return b"".join(path.read_bytes() for path in files)


def tail(files):
    return b"\n".join(b"==> %b <==\n%b" % (path.name.encode(), path.read_bytes()) for path in files)


def report(*arguments, stdin=b""):
    done = call("diagnose", "--format", "json", *arguments, stdin=stdin)
    assert (done.status, done.err) == (0, "")
    return json.loads(done.out)


def without_places(findings):
    """Lines of one second are quoted in the order of their files, and either line of a stack dump stands for it."""
    return [
        finding
        | {
            "evidence": sorted(
                re.sub("^(Caught signal|Stack dump).*", "", line["text"]) for line in finding["evidence"]
            )
        }
        for finding in findings
    ]


def assert_like_its_folder(text, folder):
    assert of_hosts(scan("-", stdin=text)) == of_hosts(scan(folder))
    findings, lines = report("-", stdin=text)["findings"], text.decode(errors="replace").split("\n")
    assert without_places(findings) == without_places(report(folder)["findings"])
    for quoted in (line for finding in findings for line in finding["evidence"]):
        assert lines[quoted["line"] - 1].strip().startswith(quoted["text"].strip()[:40])


@pytest.mark.parametrize("folder", sampled(FOLDERS, every=7), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_recorded_host(folder):
    files = sorted(folder.glob("*Log*"))
    expected = of_hosts(scan(folder))
    assert of_hosts(scan("-", stdin=cat(files))) == expected
    assert of_hosts(scan("-", stdin=tail(files))) == expected
    random.Random(folder.parent.name).shuffle(files)
    assert_like_its_folder(cat(files), folder)


@pytest.mark.parametrize("join", [cat, tail])
def test_more_than_a_paste_can_hold(join, tmp_path):
    files = {path.name: path.read_bytes() for path in (RECORDINGS / "manager-down/ap").glob("*Log*")}
    last_stamp = files["MasterLog"].splitlines()[-1][:18]
    files["MasterLog"] += (last_stamp + b"Getting monitoring info for pid 880\n") * (3 * MAX_PASTE // 54)
    assert_like_its_folder(join(sorted(write(tmp_path, files).iterdir())), tmp_path)


def logs_of(text):
    return [line.split()[1] for line in call("check", "-", stdin=text).out.splitlines() if line.startswith("  -")]


@pytest.mark.parametrize("hide", [b"?", b"sock=slot"], ids=["named", "unnamed"])
def test_the_logs_of_slots_stay_apart(hide):
    files = sorted((ROTATING / "ep").glob("StarterLog.slot*.old"))
    text = cat(files).replace(hide, b"?").replace(b"Saving log", b"Saving" if hide != b"?" else b"Saving log")
    assert logs_of(text) == ["starter"] * 4


def test_a_failure_that_straddles_a_rotation_counts_once():
    first, rest = refused_updates().split("\n", 1)
    older = f"06/03/24 08:00:00 slot1: Changing activity: Idle -> Busy\n{first}\n"
    newer = f"06/03/24 09:00:00 Now in new log file /var/log/condor/StartLog\n{rest}06/03/24 09:30:00 Idle\n"
    page = scan("-", stdin=(newer + older).encode())
    assert (page.total("socket_errors"), page.total("collector_unreachable", daemon="startd")) == (1, 1)


def test_files_with_no_banner_and_no_step_back_part_by_their_messages(tmp_path):
    later = (refused_updates() + START_LOG + "06/03/24 09:00:40 slot4: Changing state: Matched -> Owner\n").replace(
        " 09:", " 10:"
    )
    assert_like_its_folder((SCHEDD_LOG + later).encode(), write(tmp_path, {"SchedLog": SCHEDD_LOG, "StartLog": later}))


def test_a_step_of_the_clock_does_not_part_a_log(tmp_path):
    text = START_LOG + refused_updates(minute=30) + refused_updates(minute=10) + START_LOG.replace(" 09:00", " 09:20")
    assert logs_of(text.encode()) == ["startd"]
    assert_like_its_folder(text.encode(), write(tmp_path, {"StartLog": text}))


UNREAD = {
    "XferStatsLog": "06/03/24 10:00:00 (7.0) (51): File Transfer Upload: JobId: 7.0 files: 1 bytes: 9 seconds: 0.0\n",
    "SchedAuditLog": "06/03/24 10:00:00 (pid:9) (cid:3) Command=QMGMT_WRITE_CMD, peer=<10.1.0.2:4000>\n"
    "06/03/24 10:00:00 (pid:9) (cid:3) IO: Failed to read packet header\n",
    "StarterLog.testing": "06/03/24 10:00:00 (pid:21) JavaDetect: failed to execute /usr/bin/java\n"
    "06/03/24 10:00:00 (pid:21) IO: Failed to read packet header\n",
    "ToolLog": "06/03/24 10:00:00 ** condor_preen (CONDOR_TOOL) STARTING UP\n"
    + refused_updates().replace(" 09", " 10"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_files_that_a_folder_skips_are_skipped(name, tmp_path):
    write(tmp_path, {"StartLog": START_LOG, name: UNREAD[name]})
    assert_like_its_folder((START_LOG + UNREAD[name]).encode(), tmp_path)
    assert_like_its_folder((UNREAD[name] + START_LOG).encode(), tmp_path)


def test_what_comes_before_damage_is_counted_and_the_damage_is_named_once():
    packed = gzip.compress(cat(sorted((RECORDINGS / "manager-down/ap").glob("*Log*"))))
    done = call("scan", "-", stdin=packed[:-8])
    assert (done.status, done.err.count("the gzip data is damaged")) == (1, 1)
    assert of_hosts(Page(done.out)) == of_hosts(scan(RECORDINGS / "manager-down/ap"))


def test_a_temporary_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    text = refused_updates(50).encode()
    assert "set TMPDIR" in refusal("scan", "-", stdin=text * (3 * MAX_PASTE // len(text)), status=1)


def test_a_file_that_ends_in_mid_line_keeps_its_last_line(tmp_path):
    files = {
        "StartLog": START_LOG + "06/03/24 09:00:40 slot4: State change: match timed out",
        "MasterLog": f"06/03/24 09:10:00 {'*' * 54}\n06/03/24 09:10:00 ** condor_master (CONDOR_MASTER) STARTING UP\n",
    }
    text = "".join(files.values()).encode()
    assert_like_its_folder(text, write(tmp_path, files))
    assert "***" not in json.dumps(report("-", stdin=text))
