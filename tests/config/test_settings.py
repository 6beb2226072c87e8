"""Each key of the file reaches the settings, and flags take precedence."""

from datetime import UTC, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from exporter.cli.arguments import parse_arguments
from exporter.config import condor, machine, values
from exporter.config.settings import Limits, PoolSettings, Web

ANSWERS = {"LOG": "/condor/log", "COLLECTOR_HOST": "asked", "COLLECTOR_PORT": "9700"}
EVERYTHING = """\
logs:
  - log
  - {path: ../copies, host: other, timezone: UTC, collectors: [], copies: yes, installation: spare}
host: 010
timezone: Europe/Berlin
collectors: head.example.net, spare.example.net:9620
update_interval: 15m
resolve_collectors: no
probe: off
scanner: re
limits: {line_bytes: 2_048, logs_per_host: 010, hosts: 3, peers: 0, collectors: 5, pending_processes: 6, open_runs: 7, host_expiry: 2h}
state_dir: state
from_start: true
textfile: out/condor.prom
log_level: debug
web:
  listen_address: 127.0.0.1:59
  config_file: web.yml
  enable_lifecycle: on
  show_log_lines: True
prometheus: https://prometheus.example.net/main
prometheus_job: condor
http_config_file: http.yml
prometheus_http_config_file: prometheus-http.yml
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "host_name", lambda: "here")
    monkeypatch.setattr(condor, "_output", lambda _: "".join(f"{name} = {each}\n" for name, each in ANSWERS.items()))

    def settings(content, *arguments):
        (tmp_path / "config.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return parse_arguments(["--config", str(tmp_path / "config.yaml"), *map(str, arguments)]).settings()

    return settings


def described(source):
    return source.path, source.host, source.installation, source.dialect.zone, source.collectors, source.copies


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace(" ", "\xa0").encode("utf-8-sig"),
        lambda text: f"# für Köln\n---\n{text}---\n".encode(),
    ],
    ids=["plain", "powershell", "from a web page", "umlauts and separators"],
)
def test_every_key_is_read_as_it_is_written(save, load, tmp_path):
    settings = load(save(EVERYTHING))
    pool = ("head.example.net", "spare.example.net:9620")
    assert list(map(described, settings.sources)) == [
        (tmp_path / "log", "010", "condor", ZoneInfo("Europe/Berlin"), pool, False),
        (tmp_path.parent / "copies", "other", "spare", UTC, (), True),
    ]
    assert vars(settings) | {"sources": (), "plan": None} == {
        "sources": (),
        "plan": None,
        "rules": (),
        "update_interval": 900,
        "resolve_collectors": False,
        "probe": "off",
        "scanner": "re",
        "limits": Limits(2048, 10, 3, 0, 5, 6, 7, 7200),
        "state_dir": tmp_path / "state",
        "from_start": True,
        "textfile": tmp_path / "out/condor.prom",
        "log_level": "debug",
        "web": Web(("127.0.0.1:59",), tmp_path / "web.yml", True, True),
        "pool": PoolSettings(
            (),
            "https://prometheus.example.net/main",
            "condor",
            tmp_path / "http.yml",
            tmp_path / "prometheus-http.yml",
            ZoneInfo("Europe/Berlin"),
        ),
    }


def test_flags_take_precedence_key_by_key(load, tmp_path):
    flags = ["--host", "h", "--timezone", "local", "--collector", "a,b", "--collector", "c", "--log.level", "error"]
    settings = load(EVERYTHING, *flags, "--state-dir", tmp_path / "s", "--web.listen-address", ":1")
    assert described(settings.sources[0]) == (tmp_path / "log", "h", "condor", None, ("a", "b", "c"), False)
    assert (settings.log_level, settings.state_dir, settings.probe) == ("error", tmp_path / "s", "off")
    assert settings.web == Web((":1",), tmp_path / "web.yml", True, True)


def test_paths_replace_the_listed_logs_but_keep_what_is_said_of_them(load, tmp_path):
    sources = load(EVERYTHING, tmp_path.parent / "copies", tmp_path / "new").sources
    assert [(source.path.name, source.host) for source in sources] == [("copies", "other"), ("new", "010")]


@pytest.mark.parametrize("content", ["", "# nothing yet\n", "---\n", "logs:\nweb:\nlimits:\nrules:\nnames:\n"])
def test_an_empty_file_gives_the_defaults(content, load):
    settings = load(content)
    assert [(each.path.name, each.host, each.collectors) for each in settings.sources] == [("log", "here", ("asked",))]
    assert (settings.limits, settings.web) == (Limits(), Web())


def test_htcondors_collectors_are_not_those_of_other_logs_or_of_an_empty_list(load, tmp_path):
    assert load("", tmp_path).sources[0].collectors == load("collectors: []").sources[0].collectors == ()


def test_a_textfile_opens_no_port_unless_one_is_given(load):
    assert load("textfile: a.prom").web.listen_address == ()
    assert load("textfile: a.prom", "--web.listen-address", ":1").web.listen_address == (":1",)


@pytest.mark.parametrize(("text", "hours"), [("+01:00", 1), ("-0530", -5.5), ("UTC+2", 2), ("utc", 0)])
def test_a_zone_can_be_an_offset(text, hours):
    assert values.zone(text) == timezone(timedelta(hours=hours))


@pytest.mark.parametrize(
    ("content", "arguments", "ports"),
    [
        ("", (), [9700]),
        ("collector_port: 9800", (), [9800]),
        ("collectors: a, b:9620, c:0", (), [9618, 9620, 0]),
        ("collectors: a, b:9620\ncollector_port: 0", (), [0, 9620]),
        ("", ("--collector", "a"), [9618]),
        ("collector_port: 9800", ("--collector", "a"), [9800]),
        ("logs: [a, {path: b, collectors: b}, {path: c, collector_port: 9900}]", (), [9700, 9618, 9900]),
        ("collector_port: 9800\nlogs: [a, {path: condor-ce, collectors: ce}]", (), [9800, 9618]),
    ],
)
def test_htcondors_port_goes_only_with_htcondors_collectors(content, arguments, ports, load):
    sources = load(content, *arguments).sources
    assert [address.port for source in sources for address in source.collector_addresses] == ports


def test_with_a_pool_to_show_serve_still_follows_the_logs_that_this_machine_has(load, tmp_path, monkeypatch):
    monkeypatch.setitem(ANSWERS, "LOG", str(tmp_path))
    assert load("prometheus: http://prometheus.example.net").sources == ()
    (tmp_path / "MasterLog").touch()
    assert [source.path for source in load("prometheus: http://prometheus.example.net").sources] == [tmp_path]
