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
    assert " 2025-03-30 " in page.splitlines()[0]


@pytest.mark.parametrize("command", COMMANDS)
def test_it_has_all_that_help_has(page, command, capsys):
    text = re.sub(".\b", "", mandoc(page, "-Tascii").stdout)
    assert re.search(rf"(?m)^ +{command} \[FLAG", text)
    with pytest.raises(SystemExit, match=r"^0$"):
        parse_arguments([command, "--help"])
    flags = re.findall(r"(?m)^  (?:-h, )?(--\S+)", capsys.readouterr().out)
    sections = re.findall(r"(?ms)^   For (.*?)\n(.*?)(?=^ {0,3}\S)", text)
    its = "".join(body for title, body in sections if title == "every command" or command in title.split(", "))
    assert sorted(re.findall(r"(?m)^ {5,7}(--\S+)", its)) == sorted(flags)
    assert "%(" not in text
