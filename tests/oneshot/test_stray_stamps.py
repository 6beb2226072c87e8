"""A wrong clock's stamp must neither hide a daemon nor stretch the history over years."""

import re
from datetime import UTC, datetime

import pytest

from tests.classify.support import T0, banner, log, refused_update
from tests.oneshot.support import call, scan

SOUND = log(*banner("startd"), 60, *refused_update(), 300, *refused_update(), 400, "Quiet")


def stamped(day, *messages):
    return "".join(f"{day} 00:00:05 {message}\n" for message in messages).encode()


def samples(text, metric):
    found = re.findall(rf'(?m)^htcondor_log_{metric}\S*daemon="startd"\S* (\S+) (\d+)$', text)
    return [(int(time), float(value)) for value, time in found]


@pytest.mark.parametrize("day", ["01/01/70", "01/01/09"])
@pytest.mark.parametrize("line", [0, 6, 99], ids=["first", "amid", "last"])
@pytest.mark.parametrize("messages", [("Hello",), refused_update()], ids=["noise", "failure"])
def test_backfill_passes_over_a_stray_stamp(tmp_path, day, line, messages):
    lines = SOUND.splitlines(keepends=True)
    lines.insert(line - (line == 6), stamped(day, *messages))
    (tmp_path / "StartLog").write_bytes(b"".join(lines))
    done = call("backfill", tmp_path, "--host", "ep")
    assert done.status == 0
    refused = samples(done.out, 'collector_unreachable(?=.*"refused")')
    assert (refused[0][0], refused[-1]) == (T0 - 60, (T0 + 420, 2 + (len(messages) > 1)))
    assert samples(done.out, "daemon_up")[-1] == (T0 + 420, 1)
    # A line in the midst that means nothing is never looked at.
    assert ("StartLog: the stamp 20" in done.err) == (line != 6 or len(messages) > 1)


def test_a_stray_last_line_does_not_end_an_outage(tmp_path):
    (tmp_path / "StartLog").write_bytes(SOUND + stamped("01/01/70", "Hello"))
    assert scan(tmp_path, "--host", "ep").total("collector_reachable") == 0


def test_a_long_silence_has_no_samples_and_the_lines_on_both_sides_stay(tmp_path):
    later = 60 * 86400
    (tmp_path / "StartLog").write_bytes(SOUND + log(later, *refused_update()))
    done = call("backfill", tmp_path, "--host", "ep")
    assert done.status == 0
    refused = samples(done.out, 'collector_unreachable(?=.*"refused")')
    assert refused[-2:] == [(T0 + 420, 2), (T0 + later, 3)]
    assert f"from {datetime.fromtimestamp(T0, UTC).date()} on" in done.err
