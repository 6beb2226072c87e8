"""Logs as people save them give the same page as the original."""

import gzip

import pytest

from exporter.parse.paste import MAX_PASTE
from tests.oneshot.samples import SCHEDD_COUNTS, SCHEDD_LOG, START_LOG
from tests.oneshot.support import call, of_hosts, refusal, scan, write
from tests.support import Page

ROUTINE = "06/03/24 08:00:00 (pid:903) Number of Active Workers 0" + " " * 150 + "\n"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "crlf twice": lambda text: text.replace("\n", "\r\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "latin-1": lambda text: text.replace("Connection reset by peer", "Connexion ré-initialisée").encode("latin-1"),
    "localised": lambda text: text.replace("No route to host", "ホストへの経路がありません").encode("shift_jis"),
    "gzip": lambda text: gzip.compress(text.encode(), 1),
    "gzip of utf-16": lambda text: gzip.compress(text.encode("utf-16"), 1),
    "gzip in two members": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode(), 1),
    "title": lambda text: ("Log from the submit host, Monday\n================\n\n" + text).encode(),
    "doubled breaks": lambda text: text.replace("\n", "\n\n").encode(),
    "nul runs": lambda text: ("\0" * 4096 + text.replace("deleted\n", "del" + "\0" * 70000) + "\0" * 9).encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \t\n").encode(),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    page = scan(write(tmp_path_factory.mktemp("original"), {"SchedLog": SCHEDD_LOG}))
    assert {name: page.total(name) for name in SCHEDD_COUNTS} == SCHEDD_COUNTS
    return of_hosts(page)


@pytest.mark.parametrize("lead", ["", ROUTINE * (MAX_PASTE // len(ROUTINE) + 1)], ids=["small", "large"])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_same_page_from_a_file(save, lead, original, tmp_path):
    assert of_hosts(scan(write(tmp_path, {"SchedLog": save(lead + SCHEDD_LOG)}))) == original


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_same_page_without_a_name(save, original, tmp_path):
    assert of_hosts(scan("-", stdin=save(SCHEDD_LOG))) == original
    assert of_hosts(scan(write(tmp_path, {"attachment.dat": save(SCHEDD_LOG)}))) == original


@pytest.mark.parametrize("name", ["startlog.txt", "STARTLOG", "n07-StartLog.log", "StartLog (1).txt", "StartdLog.old"])
def test_the_name_tells_the_daemon(name, tmp_path):
    assert daemons(scan(write(tmp_path, {name: SCHEDD_LOG}))) == {"startd"}


@pytest.mark.parametrize(
    ("text", "daemon"),
    [
        ("06/03/24 09:00:00 ** condor_negotiator (CONDOR_NEGOTIATOR) STARTING UP\n" + START_LOG, "negotiator"),
        (START_LOG, "startd"),
        ("06/03/24 09:00:00 IO: Failed to read packet header\n", "unknown"),
    ],
)
def test_else_the_banner_or_the_messages_do(text, daemon, tmp_path):
    page = scan(write(tmp_path, {"output.txt": text}))
    assert (daemons(page), page.total("socket_errors")) == ({daemon}, 1)


def daemons(page):
    """The daemons of jobs have their series before their first log."""
    return {labels["daemon"] for labels, _ in page.select("socket_errors")} - {"starter", "shadow"}


@pytest.mark.parametrize(
    "content", [b"03.06.2024 09h00 Can't read ClaimId\n", bytes(range(256)), b"13/45/24 09:00:00 x\n"]
)
def test_a_file_without_a_known_header_is_never_healthy(content, tmp_path):
    assert "StartLog: no line has a known header" in refusal("scan", write(tmp_path, {"StartLog": content}), status=1)
    assert "standard input: no line has a known header" in refusal("scan", "-", stdin=content, status=1)
    done = call("scan", write(tmp_path, {"SchedLog": SCHEDD_LOG}))
    assert "StartLog: no line has a known header" in done.err
    page = Page(done.out)
    assert (daemons(page), page.total("exporter_read_problems", reason="no_header")) == ({"schedd"}, 1)


@pytest.mark.parametrize("name", ["StartLog", "output.txt"])
@pytest.mark.parametrize("order", ["LE", "BE"])
def test_utf_16_without_its_mark_is_refused_with_the_remedy(order, name, tmp_path):
    content = START_LOG.encode(f"utf-16-{order}")
    message = (
        f"UTF-16 without a byte order mark; save it as UTF-8, or convert it with `iconv -f UTF-16{order} -t UTF-8`"
    )
    for path in (write(tmp_path, {name: content}), tmp_path / name, "-"):
        assert message in refusal("diagnose", path, stdin=content, status=1)
    done = call("diagnose", write(tmp_path, {"SchedLog": ROUTINE}))
    assert done.status == 1 and message in done.err and "1 file could not be read" in done.out


def test_other_programs_files_are_not_taken_for_logs(tmp_path):
    others = {"dpkg.log": "2024-06-03 09:00:00 status installed\n", "pgbench.txt": "Example:\n1717405200 5601 154\n"}
    assert "no HTCondor logs" in refusal("scan", write(tmp_path, others), status=1)
