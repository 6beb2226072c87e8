"""Every kind of message alone, from the table in messages.txt."""

from pathlib import Path

import pytest

from exporter.parse.lognames import DAEMONS
from tests.classify.support import counts, expect


def table():
    for line in Path(__file__).with_name("messages.txt").read_text().splitlines():
        if line.startswith("["):
            daemon, _, counted = line[1:].partition("]")
        elif line and not line.startswith("#"):
            yield pytest.param(daemon, line, counted, id=line.strip()[:60])


@pytest.mark.parametrize(("daemon", "message", "counted"), list(table()))
def test_a_message_alone(daemon, message, counted):
    for each in DAEMONS if daemon == "any" else (daemon, "unknown"):
        assert counts(each, message) == expect(counted), each


@pytest.mark.parametrize(("daemon", "message", "counted"), [row for row in table() if row.values[2]])
def test_the_same_failure_again_counts_again(daemon, message, counted):
    later = 600 if "Will keep trying" in message or daemon == "collector" else 0
    assert counts("startd" if daemon == "any" else daemon, message, later, message) == expect(f"{counted};{counted}")
