"""A real log is never repaired, whatever its messages quote."""

import random
from datetime import UTC

import pytest

from exporter.config.settings import Source
from exporter.parse.header import Dialect
from exporter.parse.lognames import read_name
from exporter.parse.paste.repair import repair_if_pasted
from exporter.scan.pastes import logs_in
from tests.oneshot.support import HOST, of_hosts, scan, write
from tests.support import RECORDINGS, Served

DIALECT = Dialect(UTC)
FILES = sorted(path for path in RECORDINGS.glob("*/*/*") if path.stat().st_size)
FOREIGN = [
    line.encode()
    for line in (
        "Traceback (most recent call last):",
        '  File "/usr/libexec/condor/box_plugin.py", line 88, in <module>',
        "curl: (7) Failed to connect to data.example.net port 443",
        "the server closed the connection",
        "Connection refused (connect errno = 111).",
        'please try again later" at line 527 in file classad_log.h',
        "/srv/jobs/run.sh: line 3: frobnicate: command not found",
        "> GET /data HTTP/1.1",
        "<html><body>502 Bad Gateway<br></body></html>",
        "&lt;Error&gt;&quot;AccessDenied&quot;&lt;/Error&gt;",
        "token=3Dabc&x =3D y",
        "\x1b[01;31m\x1b[Kerror:\x1b[m\x1b[K no such file",
        "Write to help@example.net<mailto:help@example.net> or see <https://example.net/help>",
        "cp: cannot stat \u2018in.dat\u2019: \u201cgone\u201d\u2026",
        "Erreur\xa0: fichier introuvable",
        'Requirements = (Memory < 1024) && (Owner == "carol")',
        "10%\r50%\r100%",
        "Last lines of the StarterLog:",
        "",
    )
]


def test_no_recorded_file_is_changed():
    assert len(FILES) > 100
    assert [path for path in FILES if repair_if_pasted(text := path.read_bytes(), DIALECT) != text] == []


@pytest.mark.parametrize("seed", range(4))
def test_no_excerpt_is_changed_whatever_it_quotes(seed):
    chance = random.Random(seed)
    for path in FILES:
        lines = path.read_bytes().split(b"\n")[:-1]
        for count in (0, 1, 2, 3, 5):
            start = chance.randrange(max(1, len(lines) - 4))
            excerpt = lines[start : start + chance.randint(5, 50)]
            for foreign in chance.choices(FOREIGN, k=count):
                excerpt.insert(chance.randint(0, len(excerpt)), foreign)
            if count == 1:
                excerpt.append(b"12/25/26 05:31:05 Plug-in said: " + chance.choice(FOREIGN))
            text = b"".join(line + chance.choice([b"\n", b"\r\n"][: 1 + seed % 2]) for line in excerpt)
            assert repair_if_pasted(text, DIALECT) == text, path


QUOTING_LOG = """\
06/03/24 09:00:00 attempt to connect to <10.1.0.1:9618> failed: Connection refused (connect errno = 111).
06/03/24 09:00:10 Hook /opt/hooks/prepare wrote this on its standard error, and then exited with status 1:
condor_write(): Socket closed when trying to write 13 bytes to <10.1.0.9:9618>, fd is 15
> 06/03/24 08:00:00 attempt to connect to <10.1.0.2:9618> failed: No route to host (connect errno = 113).
&lt;Error&gt;<br>06/03/24 08:00:01 slot1: State change: match timed out
06/03/24 09:00:20 \x1b[31mIO: Failed to read packet header\x1b[0m
06/03/24 09:00:30 slot1: State change: match timed out
"""


def test_scan_counts_what_serve_counts(tmp_path):
    logs = write(tmp_path / "logs", {"StartLog": QUOTING_LOG})
    with Served(tmp_path / "work", logs, "--from-start", "--host", HOST) as served:
        live = served.ready().page()
    for page in (scan(logs), scan("-", stdin=QUOTING_LOG.encode())):
        for name in ("socket_errors", "claim_failures"):
            assert page.select(name) == live.select(name)
    assert (live.total("socket_errors", reason="unreachable"), live.total("claim_failures")) == (0, 1)


@pytest.mark.parametrize("quoted", ["Last lines of the SchedLog:", "The plug-in said:"])
def test_a_message_that_looks_like_a_title_does_not_part_a_log(quoted, tmp_path):
    text = QUOTING_LOG.replace("&lt;Error", f"{quoted}\n&lt;Error").replace("Hook", "slot1: Changing activity: Hook")
    assert of_hosts(scan("-", stdin=text.encode())) == of_hosts(scan(write(tmp_path, {"StartLog": text})))


def test_an_excerpt_of_one_log_stays_one_log_with_all_its_lines():
    chance, source = random.Random(0), Source(RECORDINGS, HOST, dialect=DIALECT)
    for path in (path for path in FILES if read_name(path.name).daemon and not read_name(path.name).skipped):
        lines = path.read_bytes().split(b"\n")[:-1]
        start = chance.randrange(max(1, len(lines) - 4))
        excerpt = lines[start : start + chance.randint(5, 200)]
        excerpt.insert(chance.randint(1, len(excerpt)), chance.choice(FOREIGN))
        text = b"\n".join(excerpt) + b"\n"
        logs = logs_in(text, source, 1.9e9)
        assert [b"".join(block for blocks in log.files for block in blocks()) for log in logs] == [text], path
