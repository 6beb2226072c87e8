"""A secret stays out of the report, and a claim's does however a mail has broken the line."""

import json
import logging
import textwrap

import pytest

from exporter import jsonstate
from exporter.cli import _PlainFormatter
from exporter.report import html, text
from tests.diagnose.support import SECRET, at, report, write

LINE = "03/10/25 12:00:00 Invalid ClaimId from negotiator (<192.0.2.30:9618>#1700000000#7#{})"
BREAKS = {
    "wrapped": textwrap.wrap,
    "quoted": lambda line, width: [f"> {piece}" for piece in textwrap.wrap(line, width)],
    "folded": lambda line, width: [line[start : start + width] for start in range(0, len(line), width)],
}


def shown(folder, lines):
    (folder / "StartLog").write_text("\n".join(lines) + "\n", encoding="utf-8")
    page = json.dumps(report(folder).as_json())
    assert "Invalid ClaimId" in page
    return page.replace(" ", "")


@pytest.mark.parametrize("how", BREAKS)
@pytest.mark.parametrize("settings", ["", '[Encryption="YES";]'])
def test_broken_at_any_column(how, settings, tmp_path):
    for width in range(66, 110):
        page = shown(tmp_path, BREAKS[how](LINE.format(settings + SECRET), width))
        assert SECRET[:6] not in page and SECRET[-6:] not in page, width


@pytest.mark.parametrize(("old", "new"), [("1700000000", "XXXX"), ("#7#", "#7\u00ad#"), ("#", "&#35;")])
def test_with_its_numbers_altered(old, new, tmp_path):
    assert SECRET[:6] not in shown(tmp_path, [LINE.format(SECRET).replace(old, new)])


@pytest.mark.parametrize("padding", range(0, 1100, 100))
def test_no_format_and_no_saved_state_has_a_password(padding, tmp_path):
    line = f"Failed to fetch {'x' * padding} https://carol:{SECRET}@web.example.net/a?b={SECRET} token={SECRET}"
    found = report(write(tmp_path, {"ap/SchedLog": at(0, line, line, line)}))
    assert found.error_lines == 3
    printed = "\n".join(line for line, _ in text.lines(found, 2000))
    saved = json.dumps(jsonstate.dump(found.hosts[0].journal))
    for page in (printed, json.dumps(found.as_json()), html.render(found), saved):
        assert "Failed to fetch" in page and SECRET[:6] not in page


def test_the_exporters_own_log_has_no_password():
    error = ValueError(f"password={SECRET}")
    record = logging.LogRecord("x", logging.ERROR, "", 0, "at ftp://a:%s@b", (SECRET,), (ValueError, error, None))
    assert _PlainFormatter().format(record) == "at ftp://...@b\nValueError: password=..."
