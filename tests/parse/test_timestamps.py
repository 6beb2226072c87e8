"""Stamps that leave out the year or the zone."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from exporter.parse.header import Dialect

BERLIN = ZoneInfo("Europe/Berlin")


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def times(*stamps, now, zone=UTC):
    reader, found = Dialect(zone).stamp_reader(utc(now)), [0.0]
    for stamp in stamps:
        found.append(reader.read(stamp.encode(), found[-1]))
    return found[1:]


@pytest.mark.parametrize(
    ("stamp", "now", "meant"),
    [
        ("3/30 03:04:51", "2025-06-02", "2025-03-30 03:04:51"),
        ("11/5 03:04:51", "2025-06-02", "2024-11-05 03:04:51"),
        ("12/31 23:59:59", "2025-01-01 00:00:05", "2024-12-31 23:59:59"),
        ("6/2 20:00:00", "2025-06-02 08:00", "2025-06-02 20:00:00"),
        ("1/1 00:00:30", "2024-12-31 23:59", "2025-01-01 00:00:30"),
        ("2/29 12:00:00", "2027-06-02", "2024-02-29 12:00:00"),
    ],
)
def test_with_no_year_it_is_the_latest_that_is_not_in_the_future(stamp, now, meant):
    assert times(stamp, now=now) == [utc(meant)]


def test_a_log_with_no_year_goes_on_through_new_year():
    first, second = times("12/31 23:59:59", "1/1 00:00:00", now="2025-06-02")
    assert second - first == 1


@pytest.mark.parametrize(
    "stamp", ["13/01/25 10:00:00", "02/30/25 10:00:00", "2/30 10:00:00", "06/02/25 25:00:00", "Foo 2 10:00:00"]
)
def test_a_date_that_does_not_exist(stamp):
    assert times(stamp, now="2025-06-02") == [None]


def test_stamps_are_local_in_winter_and_in_summer():
    found = times("01/15/25 12:00:00", "07/15/25 12:00:00", "1748872925", now="2025-12-01", zone=BERLIN)
    assert found == [utc("2025-01-15 11:00"), utc("2025-07-15 10:00"), 1748872925]


def test_the_hour_that_summer_time_skips():
    first, second = times("03/30/25 01:59:59", "03/30/25 03:00:00", now="2025-12-01", zone=BERLIN)
    assert second - first == 1


def test_the_repeated_hour_is_told_by_the_lines_before():
    clocks = "01:59:59", "02:30:00", "02:59:59", "02:00:00", "02:30:00", "02:59:59", "03:00:00"
    found = times(*(f"10/26/25 {clock}" for clock in clocks), now="2025-12-01", zone=BERLIN)
    assert [time - utc("2025-10-26 00:00") for time in found] == [-1, 1800, 3599, 3600, 5400, 7199, 7200]


@pytest.mark.parametrize("now", ["2025-10-26 00:30:01", "2025-10-26 01:30:01"])
def test_the_repeated_hour_is_told_by_the_clock_in_a_live_log(now):
    assert times("10/26/25 02:30:00", now=now, zone=BERLIN) == [utc(now) - 1]


def test_lines_slightly_out_of_order_stay_in_the_first_pass():
    first, second = times("10/26/25 02:30:01", "10/26/25 02:29:59", now="2025-12-01", zone=BERLIN)
    assert first - second == 2


@pytest.mark.parametrize(("name", "meant"), [("CEST", "2025-10-26 00:30"), ("CET", "2025-10-26 01:30")])
def test_the_repeated_hour_is_told_by_the_name_of_the_zone(name, meant):
    assert times(f"2025-10-26 02:30:00 {name}", now="2025-12-01", zone=BERLIN) == [utc(meant)]


def test_a_log_can_begin_in_the_second_pass():
    lines = b"10/26/25 02:30:00 a\n10/26/25 02:55:00 b\n10/26/25 03:00:00 c\n"
    assert Dialect(BERLIN).first_time(lines, utc("2025-12-01")) == utc("2025-10-26 01:30")
