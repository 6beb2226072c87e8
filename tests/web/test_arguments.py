"""The command line."""

from datetime import timedelta

import pytest

from exporter import __version__
from exporter.cli.arguments import parse_arguments
from exporter.errors import UsageError


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sevre", "did you mean `serve`?"),
        ("status", "there is no command or folder 'status'; the commands are serve, scan,"),
        ("serve --state_dir x", "did you mean --state-dir?"),
        ("serve --web.listen-address 19618", "write :19618"),
        ("serve --web.listen-address :70000", "is not a listen address"),
        ("serve --web.config.file=", "the file name is empty"),
        ("serve --textfile", "expected one argument"),
        ("serve --log.level loud", "invalid choice"),
        ("scan --textfile a.prom", "--textfile is a flag of serve, check only"),
        ("demo --speed 0", "not a number above 0"),
        ("demo /var/log/condor", "unknown argument /var/log/condor"),
    ],
)
def test_a_wrong_call_gets_cause_and_remedy(line, message):
    with pytest.raises(UsageError) as raised:
        parse_arguments(line.split())
    assert message in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("line", "command", "paths"),
    [
        ("", "serve", []),
        ("/logs", "serve", ["/logs"]),
        ("--host scan /logs", "serve", ["/logs"]),
        ("--host cm scan /a --timezone UTC /b", "scan", ["/a", "/b"]),
        ("--timezone -05:00 scan /a", "scan", ["/a"]),
        ("serve later", "serve", ["later"]),
        ("--from-start check /logs", "check", ["/logs"]),
    ],
)
def test_flags_may_stand_anywhere(line, command, paths):
    call = parse_arguments(line.split())
    assert (call.command, call.paths) == (command, paths)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("--help", "examples:"),
        ("help", "commands:"),
        ("version", __version__),
        ("help demo", "--speed"),
        ("serve -h", "--web.config.file FILE"),
    ],
)
def test_help(capsys, line, text):
    with pytest.raises(SystemExit) as raised:
        parse_arguments(line.split())
    assert raised.value.code == 0 and text in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "addresses"),
    [
        ("", (":19618",)),
        ("--textfile a.prom", ()),
        ("--textfile a.prom --web.listen-address :19618", (":19618",)),
    ],
)
def test_a_textfile_replaces_the_default_port(tmp_path, line, addresses):
    assert parse_arguments([str(tmp_path), *line.split()]).settings().web.listen_address == addresses


@pytest.mark.parametrize(("zone", "hours"), [("-05:00", -5), ("-8", -8), ("+01:00", 1), ("GMT+1", 1), ("UTC-3", -3)])
def test_a_zone_may_be_an_offset(zone, hours):
    assert parse_arguments(["scan", "--timezone", zone]).flags["timezone"].utcoffset(None) == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("zone", "meant"),
    [
        ("Berlin", "Europe/Berlin"),
        ("new york", "America/New_York"),
        ("America/NewYork", "America/New_York"),
        ("CEST", None),
        ("PST", None),
        ("W. Europe Standard Time", None),
        ("Europe/Munich", None),
    ],
)
def test_a_zone_is_suggested_only_when_it_is_the_one_meant(zone, meant):
    with pytest.raises(UsageError) as raised:
        parse_arguments(["scan", "--timezone", zone])
    assert str(raised.value).endswith(f"did you mean {meant!r}?") if meant else "as Area/City" in str(raised.value)
