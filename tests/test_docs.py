"""The manual's examples are real output, and every link in the docs leads somewhere."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.support import COMMAND, ENVIRONMENT, RECORDINGS, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text(encoding="utf-8")
GUIDE = re.findall(r"(?m)^\d\. \[.*?\]\(docs/(.*?)\)", README)
EXAMPLES = [
    each for page in PAGES for each in re.findall(r"(?s)```console\n(.*?)```", page.read_text(encoding="utf-8"))
]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", GUIDE)
def test_each_part_of_the_guide_begins_with_an_example(page):
    assert "```console" in (ROOT / "docs" / page).read_text(encoding="utf-8").partition("\n## ")[0]


@pytest.mark.skipif(sys.platform == "win32", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example[2:].partition("\n")[0])
def test_the_examples_show_real_output(example, tmp_path):
    """In an example, `...` stands for any text."""
    if "amtool" in example:
        pytest.skip("tests/alerts/test_alertmanager.py runs this one")
    for name in ("tests", "deploy"):
        (tmp_path / name).symlink_to(ROOT / name)
    script = "\n".join(re.findall(r"(?m)^\$ (.*)", example)).replace("htcondor-log-exporter", shlex.join(COMMAND))
    done = subprocess.run(script, shell=True, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)
    pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n| ?\.\.\.\n?", re.sub(r"(?m)^\$ .*\n", "", example))))
    assert re.fullmatch(pattern, done.stdout, re.DOTALL), done.stdout + done.stderr


def test_the_manual_stays_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) < 13_000


def test_the_sample_series_is_what_scan_prints():
    (series,) = re.findall(r"(?m)^htcondor_log_.*", README)
    assert series in run("scan", RECORDINGS / "manager-down").stdout.splitlines()


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []
