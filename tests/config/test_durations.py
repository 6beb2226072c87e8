"""Every setting reads a time span in the same way."""

import pytest

from exporter.durations import seconds, whole_seconds


@pytest.mark.parametrize(
    ("text", "value"), [("0", 0), ("0s", 0), ("3d", 259200), ("3m45s", 225), ("1d 2 h", 93600), ("90m", 5400)]
)
def test_whole_units(text, value):
    assert seconds(text) == whole_seconds(text) == value


@pytest.mark.parametrize(("text", "value"), [("100ms", 0.1), ("1.5h", 5400), ("1m5ms", 60.005), ("2us500ns", 2.5e-6)])
def test_fractions_are_only_for_settings_that_take_them(text, value):
    assert seconds(text) == pytest.approx(value)
    with pytest.raises(ValueError, match="is not a time span"):
        whole_seconds(text)


@pytest.mark.parametrize("text", ["", "5", "m", "-1s", "1s1m", "1w", "1:30", "\u0663s"])
@pytest.mark.parametrize("read", [seconds, whole_seconds])
def test_what_is_no_span(read, text):
    with pytest.raises(ValueError, match="is not a time span"):
        read(text)
