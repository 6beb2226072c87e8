"""Tell of daemons that have stopped touching their logs."""

from __future__ import annotations

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import time_in
from exporter.model import fallout
from exporter.model.host import DaemonStatus, Host
from exporter.model.period import Period
from exporter.model.pool import Pool

_ALL_STILL = "All its logs are still, so the machine may be off, or these may be copies that are no longer updated."


def tell_silent(pool: Pool, host: Host, lead: DaemonStatus, impact: Impact) -> Hypothesis:
    silent = pool.left(host.silent)
    missed = lead.alive + host.timers.touch_interval(lead.name)
    followed = (fallout.of_absence(pool, host, each.name, each.alive, pool.now, is_over=False) for each in silent)
    return Hypothesis(
        rests_on=[lead],
        explains=[*(each for each in silent if each is not lead), *(each for some in followed for each in some)],
        summary=f"On {host.name}, {wording.daemons(each.name for each in silent)} logged no exit, but "
        f"{'have' if silent[1:] else 'has'} not touched the log since {time_in(pool, lead.alive)}. A running daemon "
        "does that every minute.",
        impact=impact,
        period=Period(missed, missed, ongoing=True),
        culprit=Culprit(host, lead.name),
        doubt="" if any(each.touched and host.runs(name) for name, each in host.daemons.items()) else _ALL_STILL,
    )
