"""The README's samples are real output, and every link in the docs leads somewhere."""

import re

import pytest

from tests.support import RECORDINGS, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text(encoding="utf-8")


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_sample_report_is_how_that_of_diagnose_begins():
    command, start = re.search(r"(?s)```console\n\$ htcondor-log-exporter (.*?)\n(.+?\n)\.\.\.\n```", README).groups()
    report = run(*command.split(), cwd=ROOT).stdout
    assert report[: len(start)] == start
    assert re.findall(r"(?m)^   (Evidence|Next steps)$", report) == ["Evidence", "Next steps"]


def test_the_sample_series_is_what_scan_prints():
    (series,) = re.findall(r"(?m)^htcondor_log_.*", README)
    assert series in run("scan", RECORDINGS / "manager-down").stdout.splitlines()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []
