"""A reader that remembers the hour must give what a new one gives."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from exporter.parse.header import Dialect

# Each changes its clocks within a few hours; Lord Howe does so by half an hour.
CHANGES = [
    ("Europe/Berlin", datetime(2025, 3, 29, 23, tzinfo=UTC)),
    ("Europe/Berlin", datetime(2025, 10, 25, 22, tzinfo=UTC)),
    ("Australia/Lord_Howe", datetime(2025, 4, 5, 13, tzinfo=UTC)),
    ("Australia/Lord_Howe", datetime(2025, 10, 4, 13, tzinfo=UTC)),
]
FORMS = ["%m/%d/%y %H:%M:%S", "%m/%d %H:%M:%S", "%m/%d/%y %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S%z"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "start"), CHANGES)
def test_through_a_change_of_the_clocks(name, start, form):
    zone = ZoneInfo(name)
    reader, previous = Dialect(zone).stamp_reader(start.timestamp() + 86400), 0.0
    for step in range(500):
        moment = start + timedelta(seconds=37.25 * step)
        previous = reader.read(moment.astimezone(zone).strftime(form).encode(), previous)
        assert previous == (moment.timestamp() if "%f" in form else int(moment.timestamp()))


@pytest.mark.parametrize("end", [b":61:00", b":0a:00", b".05:00", b":05-00", b":05:00.12x", b":05:00x123"])
def test_what_only_begins_like_a_stamp_is_none(end):
    reader = Dialect(UTC).stamp_reader(0.0)
    assert reader.read(b"06/02/25 14:00:00.123"[: 11 + len(end)], 0.0)
    assert reader.read(b"06/02/25 14" + end, 0.0) is None
