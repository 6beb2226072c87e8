"""The man page, as man and mandoc read it."""

import re
import subprocess

import pytest

from exporter.cli.arguments import parse_arguments
from exporter.cli.commands import COMMANDS
from tests.support import ENVIRONMENT, need, run


@pytest.fixture(scope="module")
def page():
    return run("manual", env=ENVIRONMENT | {"SOURCE_DATE_EPOCH": "1743343200"}).stdout


def mandoc(page, *flags):
    return subprocess.run([need("mandoc", "mandoc"), *flags], input=page, capture_output=True, text=True)


def test_mandoc_finds_no_fault(page):
    done = mandoc(page, "-Tlint", "-Wwarning")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert '"2025-03-30"' in page.splitlines()[0]


@pytest.mark.parametrize("command", COMMANDS)
def test_it_has_all_that_help_has(page, command, capsys):
    text = re.sub(".\b", "", mandoc(page, "-Tascii").stdout)
    with pytest.raises(SystemExit, match=r"^0$"):
        parse_arguments([command, "--help"])
    flags = re.findall(r"(?m)^  (--\S+)", capsys.readouterr().out)
    (its,) = re.findall(rf"(?ms)^   htcondor-log-exporter {command}\n(.*?)(?=^ {{0,3}}\S)", text)
    assert re.findall(r"(?m)^ {10,14}(--\S+)", its) == flags
    assert "%(" not in text
