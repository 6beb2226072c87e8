"""A command's name always means the command."""

import pytest

from exporter.cli.arguments import parse_arguments
from exporter.cli.commands import COMMANDS
from exporter.errors import UsageError


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_folder_named_like_a_command_is_served_only_on_request(name, tmp_path):
    (tmp_path / name).mkdir()
    (tmp_path / name / "MasterLog").touch()
    operands = {"targets": ["a.json"], "completion": ["bash"]}.get(name, [])
    call = parse_arguments([name, *operands])
    assert (call.command, call.paths) == (name, [])
    for argv in ([f"./{name}"], ["serve", name]):
        call = parse_arguments(argv)
        assert (call.command, call.paths) == ("serve", argv[-1:])


@pytest.mark.parametrize("line", ["rules --config a.yaml", "--config a.yaml rules"])
def test_rules_with_a_flag_that_serve_has_too_starts_no_server(line, tmp_path):
    (tmp_path / "rules").mkdir()
    assert parse_arguments(line.split()).command == "rules"


def test_a_commands_own_flag_may_stand_before_it():
    call = parse_arguments(["--expire", "1m", "targets", "a.json"])
    assert (call.command, call.flags["expire"]) == ("targets", 60)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("targets", "required: FILE"),
        ("targets a.json --expire soon", "'soon' is not a time span"),
        ("targets a.json --expier 1d", "did you mean --expire?"),
        ("scan --pool main", "--pool is a flag of diagnose, targets only"),
        ("completion", "required: SHELL"),
        ("completion csh", "invalid choice: 'csh'"),
    ],
)
def test_a_wrong_call_is_explained(line, message):
    with pytest.raises(UsageError, match=message):
        parse_arguments(line.split())
