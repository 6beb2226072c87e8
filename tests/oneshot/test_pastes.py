"""Logs as they stand in a mail, a terminal or a web page give the same page as the original."""

import html
import json
import quopri
import re
import textwrap
from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporter.config.settings import Source
from exporter.parse.header import Dialect
from exporter.parse.paste.repair import repair_if_pasted
from exporter.scan.pastes import logs_in
from tests.oneshot.samples import SCHEDD_LOG, START_LOG
from tests.oneshot.support import call, of_hosts, scan, write
from tests.support import RECORDINGS

DIALECT = Dialect(UTC)


def wrapped(text, width=72, margin="", end="", **options):
    options = {"break_long_words": False, "break_on_hyphens": False} | options
    lines = (textwrap.wrap(line, width, **options) for line in text.splitlines())
    return led("".join(f"{end}\n".join(pieces) + "\n" for pieces in lines), margin)


def led(text, margin):
    return "".join(margin.format(number) + line for number, line in enumerate(text.splitlines(keepends=True), 1))


def folded(text, width):
    return "".join(
        line[at : at + width].rstrip() + "\n" for line in text.splitlines() for at in range(0, len(line), width)
    )


PASTED = {
    **{f"wrapped at {width}": lambda text, width=width: wrapped(text, width) for width in (65, 68, 72, 76, 78)},
    "wrapped inside words": lambda text: wrapped(text, 78, break_long_words=True),
    "wrapped at hyphens": lambda text: wrapped(text, 62, break_on_hyphens=True),
    "format=flowed": lambda text: wrapped(text, end=" "),
    "quoted": lambda text: wrapped(text, margin="> "),
    "quoted twice": lambda text: wrapped(text, margin=">> "),
    "quoted and indented": lambda text: wrapped(text, margin="  > >  "),
    "quoted with bars": lambda text: wrapped(text, margin="| "),
    "quoted and wrapped again": lambda text: wrapped(wrapped(text, margin="> "), margin="> "),
    "indented": lambda text: wrapped(text, margin="    "),
    "double-spaced, from Windows": lambda text: wrapped(text).replace("\n", "\r\n\r\n"),
    "in a letter": lambda text: f"Hi all,\n\nI get this:\n\n{wrapped(text)}\nAny ideas?\n-- \nCarol\n",
    "in a code fence": lambda text: f"```\n{text}```\n",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "no-break spaces in one line": lambda text: text.replace(" ", "\xa0", 9),
    "misread padding after the tags": lambda text: text.replace("903) ", "903)\xc2\xa0\xc2\xa0 "),
    "misread padding after the stamp": lambda text: text.replace(":00 (", ":00\xc2\xc2 ("),
    "misread padding before the stamp": lambda text: led(text, ">\xc2\xa0\xc2\xa0 "),
    "padding that was lost in decoding": lambda text: text.replace("903) ", "903) \ufffd \ufffd "),
    "typographic quotes": lambda text: re.sub('"(.*?)"', "\u201c\\1\u201d", text),
    "mail links": lambda text: re.sub(r"\w+@[\w.]+\w", r"\g<0><mailto:\g<0>>", text),
    "web links": lambda text: re.sub(r"<([\d.]+:\d+)", r"<\1 <http://\1>", text),
    "spaces in addresses": lambda text: re.sub(r"<([\d.]+):", r"< \1 :", text),
    "quoted-printable": lambda text: quopri.encodestring(text.encode()).decode(),
    "html": lambda text: "<div>" + html.escape(text).replace("\n", "<br>") + "</div>",
    "a piece of a page": lambda text: html.escape(led(text, "> ")),
    "a page with each line in a tag": lambda text: "".join(f"<p>{html.escape(x)}</p>\n" for x in text.splitlines()),
    "one paragraph": lambda text: wrapped(text.replace("\n", " ")),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "terminal of 80": lambda text: folded(text, 80),
    "terminal of 97": lambda text: folded(text, 97),
    "grep --color": lambda text: re.sub("(?i)failed", "\x1b[01;31m\x1b[K\\g<0>\x1b[m\x1b[K", text),
    "cat -n": lambda text: led(text, "{:6}\t"),
    "grep -Hn": lambda text: led(text, "/var/log/condor/SchedLog.old:{}:"),
}


def page_of(folder, **files):
    return of_hosts(scan(write(folder, files)))


@pytest.mark.parametrize("damage", PASTED.values(), ids=PASTED)
def test_the_same_page_as_the_original(damage, tmp_path):
    original, pasted = page_of(tmp_path, SchedLog=SCHEDD_LOG), damage(SCHEDD_LOG)
    assert page_of(tmp_path, SchedLog=pasted) == original
    assert of_hosts(scan("-", stdin=pasted.encode())) == original


TWO_LOGS = {
    "titles": f"SchedLog:\n{wrapped(SCHEDD_LOG)}--- StartLog ---\n{wrapped(START_LOG)}",
    "quoted titles": led(f"The SchedLog says:\n\n{SCHEDD_LOG}\n*StartLog*\n{START_LOG}", "> "),
    "prose": f"On the submit host:\n\n{SCHEDD_LOG}\nand on the worker:\n\n{START_LOG}",
    "prompts": f"[root@ap ~]# tail SchedLog\n{SCHEDD_LOG}[root@ap ~]# tail /var/log/condor/StartLog\n{START_LOG}",
    "tail": f"==> log/SchedLog <==\n{SCHEDD_LOG}\n==> log/StarterLog.testing <==\n{START_LOG}\n==> log/StartLog <==\n{START_LOG}",
    "grep": led(SCHEDD_LOG, "SchedLog:") + led(START_LOG, "MatchLog:") + led(START_LOG, "./StartLog:"),
}


@pytest.mark.parametrize("text", TWO_LOGS.values(), ids=TWO_LOGS)
def test_each_log_of_a_mail_gets_its_daemon(text, tmp_path):
    original = page_of(tmp_path / "logs", SchedLog=SCHEDD_LOG, StartLog=START_LOG)
    assert of_hosts(scan("-", stdin=text.encode())) == original
    assert of_hosts(scan(write(tmp_path, {"mail.txt": text}) / "mail.txt")) == original


def test_logs_joined_by_cat_part_at_their_banners(tmp_path):
    start_log = "06/03/24 09:00:00 ** condor_startd (CONDOR_STARTD) STARTING UP\n" + START_LOG
    original = page_of(tmp_path, SchedLog=SCHEDD_LOG, StartLog=start_log)
    assert of_hosts(scan("-", stdin=(SCHEDD_LOG + start_log).encode())) == original


@pytest.mark.parametrize("name", TWO_LOGS)
def test_lines_keep_their_numbers(name):
    text = TWO_LOGS[name]
    report = json.loads(call("diagnose", "-", "--format", "json", stdin=text.encode()).out)
    quoted = [line for finding in report["findings"] for line in finding["evidence"]]
    assert any("09:00:30" in line["text"] for line in quoted)
    assert all(line["text"][:40] in text.split("\n")[line["line"] - 1] for line in quoted)


def test_misread_padding_after_a_sentence_becomes_the_two_spaces_that_it_was():
    text = "Hi all,\n06/03/24 09:00:00 All daemons are gone.{} Restarting.\n"
    for padding in ("\xc2", "\xc2\xa0"):
        assert repair_if_pasted(text.format(padding).encode(), DIALECT) == text.format(" ").encode()


def test_words_in_other_alphabets_stay_in_a_paste():
    text = "Hi all,\n06/03/24 09:00:00 Échec pour José à 09h00: нет маршрута\n".encode()
    assert repair_if_pasted(text, DIALECT) == text


def test_what_htcondor_writes_without_a_header_is_not_taken_for_a_wrapped_line():
    own = [
        "Caught signal 11: si_code=1",
        "Stack dump for process 903",
        "\tBacktrace",
        "JobStatus = 2",
        "|SECMAN:2003:x",
    ]
    lines = ["06/03/24 09:00:00 ".ljust(width, "x") + f"\n{line}\n" for width in range(60, 140) for line in own]
    text = "".join(["Hi all,\n", *lines]).encode()
    assert repair_if_pasted(text, DIALECT) == text


_PIECES = [
    *SCHEDD_LOG.encode().split(b" "),
    b" ",
    b"\n",
    b"> ",
    b"=\n",
    b" =3D ",
    b"&lt;",
    b"<p>",
    b"</p>",
    b"<![",
    b"\xa0",
    b"\xff",
    b"StartLog:",
    b"==> x <==",
]


@given(st.lists(st.sampled_from([*_PIECES, b"\n06/03/24 09:00:00 ", b"Content-Type: multipart/mixed\n"]), max_size=60))
def test_any_jumble_gives_whole_lines(pieces):
    logs = logs_in(b"".join(pieces), Source(RECORDINGS, "host"), 1.8e9)
    assert logs
    assert all(block.endswith(b"\n") for log in logs for blocks in log.files for block in blocks())
