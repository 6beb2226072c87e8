"""A claim's secret stays out of the report, however a mail has broken the line."""

import json
import textwrap

import pytest

from tests.diagnose.support import SECRET, report

LINE = "03/10/25 12:00:00 Invalid ClaimId from negotiator (<192.0.2.30:9618>#1700000000#7#{})"
BREAKS = {
    "wrapped": textwrap.wrap,
    "quoted": lambda line, width: [f"> {piece}" for piece in textwrap.wrap(line, width)],
    "folded": lambda line, width: [line[start : start + width] for start in range(0, len(line), width)],
}


def shown(folder, lines):
    (folder / "StartLog").write_text("\n".join(lines) + "\n", encoding="utf-8")
    text = json.dumps(report(folder).as_json())
    assert "Invalid ClaimId" in text
    return text.replace(" ", "")


@pytest.mark.parametrize("how", BREAKS)
@pytest.mark.parametrize("settings", ["", '[Encryption="YES";]'])
def test_broken_at_any_column(how, settings, tmp_path):
    for width in range(66, 110):
        text = shown(tmp_path, BREAKS[how](LINE.format(settings + SECRET), width))
        assert SECRET[:6] not in text and SECRET[-6:] not in text, width


@pytest.mark.parametrize(("old", "new"), [("1700000000", "XXXX"), ("#7#", "#7\u00ad#"), ("#", "&#35;")])
def test_with_its_numbers_altered(old, new, tmp_path):
    assert SECRET[:6] not in shown(tmp_path, [LINE.format(SECRET).replace(old, new)])
