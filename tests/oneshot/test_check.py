"""`check` says how each file is read, and what an admin should still set."""

import re

import pytest

from tests.oneshot.support import call, refusal, refused_updates, write


def rows(done):
    found = re.findall(r"(?m)^  \S*[/\\](\S+) +(.*)", done.out)
    return {name: " ".join(rest.split()) for name, rest in found}


def test_each_file_is_listed_with_its_daemon_and_header_or_why_it_is_skipped(tmp_path):
    files = {
        "MasterLog": refused_updates(),
        "MasterLog.old": refused_updates(day="6/3"),
        "SchedLog": "1717405200 (pid:903) Number of Active Workers 0\n",
        "StartLog": "",
        "saved.txt": "2024-06-03T09:00:00+0200  Got ads: 212 public and 96 private\n",
        "MatchLog": refused_updates(),
        ".startd_claim_id": "secret",
        "notes.txt": "hello\n",
    }
    done = call("check", write(tmp_path, files), "--collector", "10.1.0.1")
    assert rows(done) == {
        "MasterLog.old": "master header: month/day, no year",
        "MasterLog": "master header: month/day/year",
        "SchedLog": "schedd header: epoch seconds",
        "StartLog": "startd empty",
        "saved.txt": "negotiator header: ISO 8601",
        "MatchLog": "repeats lines of the NegotiatorLog",
        ".startd_claim_id": "hidden file",
        "notes.txt": "does not look like an HTCondor daemon log",
    }
    assert (done.status, done.err, "warning: no" in done.out) == (0, "", False)
    assert re.search(r"rules: \d+ built in and 0 of the site, \d+ samples right", done.out)


@pytest.mark.parametrize(("content", "verdict"), [(b"hello\n", "NO KNOWN HEADER"), (b"\x1f\x8b\x08", "CANNOT BE READ")])
def test_a_log_that_is_not_understood_fails_it(content, verdict, tmp_path):
    done = call("check", write(tmp_path, {"MasterLog": refused_updates(), "StartLog": content}))
    assert (done.status, rows(done)["StartLog"], done.err.count("\n")) == (1, f"startd {verdict}", 1)


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"log/MasterLog": refused_updates()}, "no collectors are set, so any that fails is taken as the pool's"),
        ({"condor-ce/MasterLog": refused_updates()}, "no collectors are set for condor-ce"),
        ({"log/other.txt": refused_updates()}, "nothing tells which daemon wrote"),
        ({"log/MasterLog": refused_updates(day="06/03/2999")}, "the newest line is"),
    ],
)
def test_warnings_do_not_fail_it(files, warning, tmp_path):
    done = call("check", *write(tmp_path, files).iterdir())
    assert (done.status, f"\nwarning: {warning}" in done.out) == (0, True)


@pytest.mark.parametrize(("state", "warned"), [("new/state", False), ("MasterLog", True), ("MasterLog/state", True)])
def test_it_warns_of_a_state_folder_that_cannot_be_made(state, warned, tmp_path):
    done = call("check", write(tmp_path, {"MasterLog": refused_updates()}), "--state-dir", tmp_path / state)
    assert (done.status, "cannot save a checkpoint" in done.out, (tmp_path / "new").exists()) == (0, warned, False)


def test_it_warns_of_a_textfile_that_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, _: path != tmp_path)  # root may write anywhere
    done = call("check", write(tmp_path, {"MasterLog": refused_updates()}), "--textfile", tmp_path / "a.prom")
    assert (done.status, "cannot write the textfile" in done.out) == (0, True)


def test_it_validates_the_web_configuration(tmp_path):
    write(tmp_path, {"MasterLog": refused_updates(), "web.yml": "basic_auth_user: {}\n"})
    assert "web.yml:1: unknown key" in refusal("check", tmp_path, "--web.config.file", tmp_path / "web.yml")
