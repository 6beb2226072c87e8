"""A word that was a PATH in a release stays one, though a command has got its name."""

import pytest

from exporter.cli.arguments import parse_arguments
from exporter.errors import UsageError


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["rules", "targets", "completion", "manual"])
@pytest.mark.parametrize("files", [[], ["MasterLog"], ["MasterLog", "notes.json"]])
def test_a_log_folder_is_served_with_a_warning(name, files, tmp_path, capsys):
    (tmp_path / name).mkdir()
    for file in files:
        (tmp_path / name / file).touch()
    for argv in ([name], ["--config", "a.yaml", name, "--collector=cm"]):
        call = parse_arguments(argv)
        assert (call.command, call.paths) == ("serve", [name])
        assert f"run the command `{name}` from another folder" in capsys.readouterr().err
    assert parse_arguments(["serve", name]).paths == [name]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("name", ["serve", "scan", "diagnose", "backfill", "check", "demo"])
def test_a_folder_does_not_hide_a_command_of_the_first_release(name, tmp_path):
    (tmp_path / name).mkdir()
    call = parse_arguments([name])
    assert (call.command, call.paths) == (name, [])


@pytest.mark.parametrize("line", ["targets --pool main a.json", "--pool main targets a.json"])
def test_a_flag_that_serve_lacks_selects_the_command(line, tmp_path):
    (tmp_path / "targets").mkdir()
    call = parse_arguments(line.split())
    assert (call.command, call.flags["pool"]) == ("targets", "main")


def test_the_folders_of_prometheus_are_no_logs(tmp_path):
    for file in ("rules/node.yml", "targets/main.json"):
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).touch()
    assert parse_arguments(["rules"]).command == "rules"
    assert parse_arguments(["targets", "targets/main.json"]).command == "targets"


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
