"""The work of a start grows in step with the logs. It is counted, never timed."""

import cProfile
import gzip
import pstats

import pytest

from exporter.follow import files
from tests.live.rig import FAILED_UPDATE, NOISE, Rig, banner
from tests.tiers import sampled


def calls_until_caught_up(rig):
    def catch_up():
        while rig.turn(0.01) <= 0 or not rig.live.ready or rig.value("exporter_behind_bytes"):
            pass

    rig.live.notify(rig.folder)
    profile = cProfile.Profile()
    profile.runcall(catch_up)
    return sum(calls for (path, _, _), (calls, *_) in pstats.Stats(profile).stats.items() if "exporter" in path)


@pytest.mark.parametrize("when", ["at the start", "later"])
@pytest.mark.parametrize("name", sampled(["StarterLog.slot1_", "GridmanagerLog.user"], every=2))
def test_four_times_the_logs_take_four_times_the_calls(tmp_path, name, when):
    def calls(count):
        rig = Rig(tmp_path / str(count))
        rig.configure(from_start=True)
        for batch in range(2):
            if batch and when == "later":
                rig.start()
            for number in range(batch * count, (batch + 1) * count):
                rig.log(f"{name}{number}").say(*banner("starter", number), *FAILED_UPDATE)
        if not rig.live:
            rig.open()
        made = calls_until_caught_up(rig)
        assert rig.value("socket_errors") == 2 * count
        rig.crash()
        return made

    assert calls(200) < 4.4 * calls(50)


@pytest.mark.parametrize("blocks", [3, 12])
@pytest.mark.parametrize("handles", [0, 8])
def test_a_packed_log_is_unpacked_twice_whatever_its_size(rig, monkeypatch, blocks, handles):
    """The first time gives its size."""
    log, unpacked, read = rig.log(), [], gzip._GzipReader.read
    content = log.lines(NOISE) * (blocks * files.BLOCK // len(log.lines(NOISE))) + log.lines(*FAILED_UPDATE)
    log.write(gzip.compress(content, 1), to=rig.folder / "StartLog.old.gz")

    def counting(*arguments):
        unpacked.append(len(data := read(*arguments)))
        return data

    monkeypatch.setattr(gzip._GzipReader, "read", counting)
    rig.clock.now += 60
    rig.configure(from_start=True)
    rig.open().host_table.context.handles.remaining = handles
    assert rig.failures() == 1
    assert len(content) <= sum(unpacked) < 2.2 * len(content)
