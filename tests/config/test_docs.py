"""docs/configuration.md has every command, flag and key, with the true defaults, and its examples work."""

import re

import pytest

from exporter.classify import rulebook
from exporter.cli import arguments
from exporter.cli.outline import commands_with, outlines
from exporter.config import file
from exporter.config.settings import Limits, Settings, Web
from tests.oneshot.support import call, refused_updates, write
from tests.support import ROOT

PAGE = (ROOT / "docs/configuration.md").read_text()


def table(heading):
    """The rows under a heading, by the name in their first cell."""
    section = re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^#+ [A-Z]|\Z)", PAGE)[1]
    return {name: cells.split(" | ") for name, cells in re.findall(r"(?m)^\| `([^` ]+)[^|]*\| (.*) \|$", section)}


def test_commands_and_their_flags():
    every = outlines().keys()
    assert table("Commands").keys() == every
    takers = {each.flag: set(commands_with(each.flag)) for outline in outlines().values() for each in outline.flags}
    documented = {flag: set(every if cell == "all" else cell.split(", ")) for flag, (cell, _) in table("Flags").items()}
    assert documented == takers


@pytest.mark.parametrize(
    ("heading", "keys"),
    [
        ("Keys", file.TOP_KEYS),
        ("Log folders", file.LOG_KEYS.keys() - file.PER_SOURCE.keys()),
        ("Limits", file.LIMIT_KEYS),
        ("Web", file.WEB_KEYS),
        ("Site rules", (*rulebook._KEYS, "also", "headerless", "samples", "near_misses")),
    ],
)
def test_keys(heading, keys):
    assert table(heading).keys() == set(keys)


@pytest.mark.parametrize(("heading", "defaults"), [("Keys", Settings(())), ("Limits", Limits()), ("Web", Web())])
def test_defaults(heading, defaults):
    plain = {key: f"`{value}`".lower() for key, value in vars(defaults).items() if isinstance(value, str | int)}
    assert {key: table(heading)[key][0] for key in plain} == plain


@pytest.mark.parametrize("example", re.findall(r"(?s)```yaml\n(.*?)```", PAGE))
def test_examples(example, tmp_path):
    write(tmp_path, {"config.yaml": example, "log/MasterLog": refused_updates()})
    done = call("check", tmp_path / "log", "--config", tmp_path / "config.yaml")
    assert (done.status, done.err) == (0, "")


def test_example_commands_parse():
    commands = re.findall(r"(?m)^(?:.*\| )?htcondor-log-exporter ([^>#\n]*)", PAGE.replace("\\\n", ""))
    assert len(commands) > 3
    for command in commands:
        assert arguments.parse_arguments(command.split()).command == command.split()[0]
