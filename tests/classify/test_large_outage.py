"""Counts stay exact when tens of thousands of connections fail at once."""

from dataclasses import replace

import pytest

from tests.classify.support import BUF_WRITE, NO_HEADER_READ, OPTIONS, connect_failed, log, read, request_failed, tally
from tests.support import Page, run

KEEPS_TRYING = "  Will keep trying for 45 total seconds (45 to go)."
TIMED_OUT = "timed out after 45 seconds"


def worker(number):
    return f"<10.{number >> 16}.{number >> 8 & 255}.{number & 255}:9618>"


def shadow(number):
    return f"({number}.0) ({100_000 + number}): "


def connects(count, prefix=lambda _: "(pid:7) ", address=worker):
    """All first tries, then all last tries, and only then each caller's own line."""
    each = [(prefix(number), address(number)) for number in range(count)]
    return log(
        *(who + connect_failed(to, "No route to host (connect errno = 113)") + KEEPS_TRYING for who, to in each),
        45,
        *(who + connect_failed(to, TIMED_OUT) for who, to in each),
        46,
        *(who + request_failed(f"SECMAN:2003:TCP connection to startd {to} failed.", to) for who, to in each),
    )


@pytest.mark.parametrize("address", [worker, lambda _: worker(1)], ids=["many workers", "one worker"])
def test_a_schedd_with_5000_retried_connects(address):
    found = tally(read("schedd", connects(5000, address=address)))
    assert found == {"socket_error connect unreachable": 5000, "claim_failure request network": 5000}


def test_5000_shadows_with_a_retried_connect_each():
    assert tally(read("shadow", connects(5000, shadow))) == {"socket_error connect unreachable": 5000}


def test_50000_shadows_that_lose_their_startds_within_4_seconds(tmp_path):
    count = 50_000
    reset = "condor_read() failed: recv(fd=5) returned -1, errno = 104 Connection reset by peer, reading 5 bytes from startd at {}."
    lines = [
        *(shadow(number) + reset.format(worker(number)) for number in range(count)),
        2,
        *(shadow(number) + NO_HEADER_READ for number in range(count)),
        4,
        *(shadow(number) + "SECMAN: no classad from server, failing" for number in range(count)),
    ]
    (tmp_path / "ShadowLog").write_bytes(log(*lines))
    done = run("scan", tmp_path, "--host", "ap")
    page = Page(done.stdout)
    assert (page.total("socket_errors"), page.total("peer_failures")) == (count, count)
    assert (page.total("limit_overflows"), done.stderr) == (0, "")


@pytest.mark.parametrize("prefix", [shadow, lambda _: "(pid:7) "], ids=["processes", "connects"])
def test_past_the_limit_a_metric_and_a_line_say_so(tmp_path, prefix):
    (tmp_path / "ShadowLog").write_bytes(connects(100, prefix))
    (tmp_path / "small.yaml").write_text("limits: {pending_processes: 20}")
    done = run("scan", tmp_path, "--host", "ap", "--config", tmp_path / "small.yaml")
    page = Page(done.stdout)
    assert page.total("socket_errors") >= 100
    assert page.total("limit_overflows", daemon="shadow", limit="pending_processes") > 0
    assert page.total("exporter_read_problems", reason="limit") == 1
    assert "limits.pending_processes" in done.stderr


def test_processes_that_are_done_with_make_room_without_an_overflow():
    lines = [line for number in range(100) for line in (40 * number, shadow(number) + BUF_WRITE)]
    assert tally(read("shadow", log(*lines), replace(OPTIONS, max_processes=3))) == {"socket_error write other": 100}
