"""Trouble whose lines give no reason. What no cause explains at all is reported under this name too."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Explanation, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.diagnose.rejections import rejections
from exporter.model import fallout
from exporter.model.host import State
from exporter.model.pool import Pool


def propose(pool: Pool) -> Iterator[Explanation]:
    for each in rejections(pool, "authentication"):
        if each.is_broken:
            yield (
                Explanation(rests_on=each.told.rests_on, explains=each.told.explains)
                if each.is_collision
                else each.told
            )
    yield from _not_back(pool)


def _not_back(pool: Pool) -> Iterator[Hypothesis]:
    for host in pool.hosts:
        away = (each for each in pool.outages(host) if each.asked and not each.back)
        if missing := [each for each in away if host.state(each.daemon) is State.DOWN]:
            yield Hypothesis(
                rests_on=missing,
                explains=[*missing, *(clue for each in missing for clue in fallout.of_outage(pool, host, each))],
                summary=f"On {host.name}, {wording.daemons(each.daemon for each in missing)} stopped for a restart at "
                f"{time_in(pool, missing[0].stop.time)} and never came back.",
                impact=Impact.DAEMON,
                period=host.downtime(missing[0], pool.now),
                culprit=Culprit(host, missing[0].daemon),
                lines=[each.stop for each in missing],
                doubt="The logs do not say why. It may have been taken out of DAEMON_LIST.",
            )
