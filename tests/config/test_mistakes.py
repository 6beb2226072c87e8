"""A mistake in the file is refused in one line, with its place and a remedy."""

import pytest

from tests.oneshot.support import refusal, write

RULE = "rules:\n  - id: mine\n    contains: Hook failed\n"
MISTAKES = [
    # Keys.
    ("host: a\ncolectors: b", 2, "unknown key 'colectors'; did you mean 'collectors'?"),
    ("state-dir: a", 1, "did you mean 'state_dir'?"),
    ("logs:\n  - path: a\n    hots: b", 3, "did you mean 'host'?"),
    ("limits:\n  peer: 5", 2, "did you mean 'peers'?"),
    ("limits:\npeers: 5", 2, "'peers' belongs under 'limits'"),
    ("web.listen-address: ':1'", 1, "'listen_address' belongs under 'web'"),
    ("copies: true", 1, "'copies' belongs in an entry of 'logs'"),
    ("web:\n  probe: off", 2, "'probe' belongs at the top"),
    ("zzz: 1", 1, "use one of: logs, host"),
    ("host: a\nprobe: on\nhost: b", 3, "'host' is given twice"),
    ("logs:\n  - a\n  - path: ./a", 3, "is listed twice"),
    ("logs:\n  - host: a", 2, "needs the key 'path'"),
    # Types and values.
    ("- a\n- b", 1, "must be a mapping"),
    ("limits: 5", 1, "limits must be a mapping"),
    ("host: [a, b]", 1, "host must be text"),
    ("probe: on\nhost:", 2, "host has no value"),
    ("from_start: maybe", 1, "must be true or false"),
    ("probe: alway", 1, "probe cannot be 'alway'"),
    ("limits: {peers: 1e3}", 1, "must be a whole number"),
    ("limits: {peers: -1}", 1, "must be a whole number"),
    ("limits: {line_bytes: 10}", 1, "from 1024 to"),
    ("update_interval: 1:30", 1, "is not a time span"),
    ("timezone: europe/berlim", 1, "did you mean 'Europe/Berlin'?"),
    ("timezone: ../../etc/passwd", 1, "unknown time zone"),
    ("time_format: '%d.%m.%Y'", 1, "no time of day"),
    ("time_format: '%H:%M %Q'", 1, "%Q is not a strftime code"),
    ("collectors:\n  - a\n  - $(CONDOR_HOST)", 3, "is not a collector"),
    ("collector_port: 65536", 1, "is not a port"),
    ("names: {Foo: shedd}", 1, "did you mean 'schedd'?"),
    ("web: {listen_address: 19618}", 1, "write :19618"),
    # YAML's own traps.
    ("host: a\n\tprobe: on", 2, "indent with spaces"),
    ("```yaml\nhost: a\n```", 1, "remove the lines with ```"),
    ("time_format: %Y-%m-%d %H:%M:%S", 1, "time formats and Windows paths in 'single quotes'"),
    ('logs: "C:\\condor\\log"', 1, "Windows paths in 'single quotes'"),
    ('logs: "D:\\temp\\new"', 1, "Windows path in 'single quotes'"),
    (RULE + '    counter: a\n    pattern: "\\bHook"', 5, "use 'single' ones"),
    ("host: \u201ca\u201d", 1, "typographic quotes"),
    ("host: &a x\nlogs: [*a, *a]", 2, "aliases (*name) are not supported"),
    ("host: !!python/object/apply:os.getcwd []", 1, "tags (!name) are not supported"),
    ("host: " + "[" * 30 + "]" * 30, 1, "nested deeper"),
    ("host: " + "[" * 5000, 1, "nest"),
    ("host: a\n---\nprobe: on", 3, "a second document"),
    # Rules.
    (RULE + "    counter: a\n    pattern: '(oops'", 5, "not a valid regular expression"),
    (RULE + "    countr: a", 4, "did you mean 'counter'?"),
    (RULE, 2, "needs either 'counter: NAME' or 'event'"),
    (RULE + "    event: ignored", 4, "did you mean 'ignore'?"),
    (RULE + "    counter: Hook-Failures", 4, "lower-case letters"),
    (RULE + "    counter: socket_errors", 2, "belongs to a built-in metric"),
    (RULE + "    event: host_error", 4, "needs 'labels' with a value for 'reason'"),
    (RULE + "    event: host_error\n    pattern: '(?P<reason>.*)'", 5, "log text cannot become the label"),
    ("rules:\n  - {id: a, pattern: x, counter: a}", 2, "needs 'starts' or 'contains'"),
    ("rules:\n  - {id: a, contains: x, counter: a}", 2, "at least 4 characters"),
    (RULE + "    counter: a\n    samples: [Hook worked]", 2, "does not match its sample 'Hook worked'"),
    (RULE + "    counter: a\n    near_misses: [Hook failed]", 2, "matches its near miss"),
]


@pytest.mark.parametrize(("text", "line", "words"), MISTAKES, ids=[words for _, _, words in MISTAKES])
def test_a_mistake(text, line, words, tmp_path):
    config = write(tmp_path, {"config.yaml": text}) / "config.yaml"
    message = refusal("check", tmp_path, "--config", config)
    assert f"{config}:{line}: " in message
    assert words in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot read the configuration file"),
        (b"#" * (2 << 20), "larger than 1 MiB"),
        (b"\x7fELF\0\1", "UTF-8 text"),
    ],
    ids=["missing", "huge", "binary"],
)
def test_a_file_that_is_no_configuration(content, words, tmp_path):
    write(tmp_path, {"config.yaml": content} if content else {})
    assert words in refusal("scan", tmp_path, "--config", tmp_path / "config.yaml")
