"""Every form of what stands before the message."""

from dataclasses import replace
from datetime import UTC

import pytest

from exporter.parse.header import Dialect
from exporter.parse.timeformats import from_strftime
from tests.classify.support import BUF_WRITE, OPTIONS, T0, connect_failed, counts, log, read

AT = 125  # 14:02:05
STAMPS = {
    "6/2 14:02:05 ": 0,
    "06/02 14:02:05 ": 0,
    "06/02/25 14:02:05 ": 0,
    "06/02/2025 14:02:05 ": 0,
    "06/02/25 14:02:05.250 ": 0.25,
    "06/02/25 14:02:04.1000 ": 0,
    "(1748872925) ": 0,
    "1748872925 ": 0,
    "1748872925.250 ": 0.25,
    "2025-06-02T14:02:05+0000  ": 0,
    "2025-06-02T16:02:05+02:00 ": 0,
    "2025-06-02T09:32:05-0430 ": 0,
    "2025-06-02T14:02:05Z ": 0,
    "2025-06-02 14:02:05": 0,
    "2025-06-02 14:02:05 UTC ": 0,
    "2025/06/02 14:02:05 CEST ": 0,
    "Jun  2 14:02:05 ": 0,
    "Mon Jun  2 14:02:05 2025 ": 0,
    "Mon Jun  2 14:02:05 UTC 2025 ": 0,
}
PREFIXES = (
    "",
    "(pid:16) ",
    "(fd:7) (pid:16) (tid:2) (cid:5) (bt:1069:14) (D_ALWAYS|D_FAILURE) ",
    "(D_ALWAYS:2) ",
    "(88.2) (5120): ",
    "(88.2) (5120):",
    "(?.?) (5120): ",
    "(pid:5120) (D_ERROR) (88.2) (5120>5121): ",
    "slot1: ",
    "vm2: ",
    "slot1_12[88.2]: ",
    "gpu4slot2_1: ",
    " \t ",
)


@pytest.mark.parametrize("stamp", STAMPS)
def test_a_stamp_with_each_prefix(stamp):
    for prefix in PREFIXES:
        (event,) = read("startd", f"{stamp}{prefix}{connect_failed()}\n".encode())
        assert (event.time, event.fact.counter.labels) == (T0 + AT + STAMPS[stamp], ("connect", "refused")), prefix


def test_the_form_can_change_from_line_to_line():
    text = "".join(f"{stamp}{connect_failed()}\n" for stamp in STAMPS).encode()
    assert [event.time for event in read("startd", text)] == [T0 + AT + more for more in STAMPS.values()]


@pytest.mark.parametrize(
    ("first", "second", "failures"),
    [
        ("(pid:1) ", "(pid:1) ", 1),
        ("(pid:1) ", "(pid:2) ", 2),
        ("(1.0) (7): ", "(2.0) (7): ", 1),
        ("(1.0) (7): ", "(1.0) (7>8): ", 2),
        ("slot1: ", "", 1),
    ],
)
def test_the_header_tells_processes_apart(first, second, failures):
    found = counts("shadow", f"{first}condor_write(): timed out writing 9 bytes to <10.1.0.7:9618>", second + BUF_WRITE)
    assert sum(found.values()) == failures


@pytest.mark.parametrize(
    "setting",
    [
        '"%d.%m.%Y %H:%M:%S "',
        "%d/%m/%y %H:%M:%S",
        "[%Y%m%d-%H%M%S] ",
        "%A, %d %B %Y %I:%M:%S %p ",
        "%Y.%j %H:%M:%S%z ",
        "t=%s ",
    ],
)
def test_a_sites_own_time_format(setting):
    options = replace(OPTIONS, dialect=Dialect(UTC, (from_strftime(setting),)))
    (event,) = read("startd", log(AT, connect_failed(), header=setting.strip('"')), options)
    assert event.time == T0 + AT


@pytest.mark.parametrize(("setting", "complaint"), [("%Y-%m-%d", "no time of day"), ("%Q %H:%M", "%Q is not")])
def test_a_time_format_that_cannot_be_read_back(setting, complaint):
    with pytest.raises(ValueError, match=complaint):
        from_strftime(setting)


@pytest.mark.parametrize(
    "line", [b"", b"RequestsFailed = 0", b"\tBacktrace bt:1069:14 is", b"17488729251 x", b"12:00 noon"]
)
def test_lines_with_no_header(line):
    assert Dialect().header.match(line) is None
