"""The help and the example files have every flag and key, with the true defaults, and the examples work."""

import re

import pytest
import yaml

from exporter.classify import rulebook
from exporter.cli import arguments
from exporter.cli.commands import Program
from exporter.cli.flags import FLAGS
from exporter.config import file
from exporter.config.settings import Limits, Settings, Web
from exporter.web import policy, tls
from tests.oneshot.support import call, refused_updates, write
from tests.support import ROOT
from tests.web.support import Certificates

PAGE = (ROOT / "docs/configuration.md").read_text()
EXAMPLE = (ROOT / "deploy/config.example.yaml").read_text()
# A line that is switched off has no space between its # and its key.
ALL_ON = re.sub(r"(?m)^( *)#(?=\w|  )", r"\1", EXAMPLE)


def section(heading):
    return re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^#+ [A-Z]|\Z)", PAGE)[1]


def names(text):
    return set(re.findall(r"`(\w+)`", text))


def listed(heading):
    """The names with which the items of a list begin."""
    return names(" ".join(re.findall(r"(?m)^- (`\w+`(?: (?:and|or) `\w+`)?)", section(heading))))


def as_written(text):
    return yaml.load(text, yaml.BaseLoader)


def check(tmp_path, config, *flags):
    write(tmp_path, {"config.yaml": config, "log/MasterLog": refused_updates()})
    done = call("check", tmp_path / "log", "--config", tmp_path / "config.yaml", *flags)
    assert (done.status, done.err) == (0, "")


def test_every_flag_has_help():
    parsers = Program().commands.values()
    assert [flag for parser in parsers for flag, action in parser.flags.items() if not action.help] == []


def test_the_page_explains_every_key_of_a_site_rule():
    assert listed("Site rules") == {*rulebook._KEYS, "also", "headerless", "samples", "near_misses"}


def test_the_example_file_has_every_key():
    keys = as_written(ALL_ON)
    assert keys.keys() == file.TOP_KEYS.keys()
    assert keys["logs"][-1].keys() == file.LOG_KEYS.keys() - file.PER_SOURCE.keys()
    assert keys["limits"].keys() == file.LIMIT_KEYS.keys()
    assert keys["web"].keys() == file.WEB_KEYS.keys()


def test_the_example_file_names_each_flag_above_its_key():
    pairs = re.findall(r"\((--[\w.-]+)\).*\n(?: *# .*\n)* *#?(\w+):", EXAMPLE)
    keys = {flag: how.get("dest", flag[2:].replace("-", "_")) for flag, how in FLAGS.items()}
    del keys["--pool"]  # It chooses for one report, so the file has no key for it.
    assert dict(pairs) == {
        flag: key.removeprefix("web.") for flag, key in keys.items() if not key.startswith("option.")
    }


@pytest.mark.parametrize(("under", "defaults"), [("", Settings(())), ("limits", Limits()), ("web", Web())])
def test_the_example_file_shows_the_true_defaults(under, defaults):
    shown = as_written(EXAMPLE)[under] if under else as_written(EXAMPLE)
    plain = {key: str(value).lower() for key, value in vars(defaults).items() if isinstance(value, str | int)}
    assert {key: shown[key] for key in plain} == plain


def test_the_example_file_is_valid_with_its_examples_on_too(tmp_path):
    check(tmp_path, EXAMPLE)
    write(tmp_path, {"all.yaml": ALL_ON})
    assert file.read_file(tmp_path / "all.yaml").keys() == file.TOP_KEYS.keys()


def test_the_web_example_is_valid_and_has_every_key(tmp_path):
    example = (ROOT / "deploy/web.example.yaml").read_text()
    keys = as_written(example)
    assert keys.keys() == set(policy._SECTIONS)
    assert keys["tls_server_config"].keys() == set(tls._KEYS)
    assert keys["http_server_config"]["headers"].keys() == policy._HEADERS.keys()
    write(tmp_path, {"web.yaml": example})
    (tmp_path / "certificates").mkdir()
    Certificates(tmp_path / "certificates").install_for_the_manual(tmp_path)
    check(tmp_path, "timezone: UTC", "--web.config.file", tmp_path / "web.yaml")


@pytest.mark.parametrize("example", re.findall(r"(?s)```yaml\n(.*?)```", PAGE))
def test_examples(example, tmp_path):
    check(tmp_path, example)


def test_example_commands_parse():
    pages = "".join((ROOT / name).read_text() for name in ("README.md", *ROOT.glob("docs/*.md")))
    commands = re.findall(r"(?m)^(?:.*\| )?htcondor-log-exporter (?!http)([^>#\n]*)", pages)
    assert len(commands) > 3
    for command in commands:
        assert arguments.parse_arguments(command.split()).command == command.split()[0]
