"""Tell of hosts whose HTCondor has gone as a whole, and has not come back."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.phrases import listed, time_in
from exporter.model import fallout
from exporter.model.period import Period
from exporter.model.pool import Clue, Pool
from exporter.model.vanishings import Vanishing, vanishings


def tell_vanished(pool: Pool) -> Iterator[Hypothesis]:
    """Those that were missed at about the same time, as a rack is, are one incident."""
    groups: list[list[Vanishing]] = []
    for each in sorted(vanishings(pool), key=lambda each: (each.missed, each.host.name)):
        own = pool.collectors.of(each.host)
        if (own and pool.collectors.is_silent_with_no_spare(own)) or not _clues(pool, each):
            continue
        if groups and each.missed - groups[-1][0].missed <= pool.timers.update_interval:
            groups[-1].append(each)
        else:
            groups.append([each])
    # The first to be missed stays in front as others join it, so that the finding keeps its id.
    return (_tell(pool, group) for group in groups)


def _clues(pool: Pool, gone: Vanishing) -> list[Clue]:
    return [*gone.dropped, *pool.left(gone.host.silent)]


def _tell(pool: Pool, group: list[Vanishing]) -> Hypothesis:
    hosts, alive = [each.host for each in group], max(each.alive for each in group)
    dropped, missed = [one for each in group for one in each.dropped], min(each.missed for each in group)
    followed = [
        clue for each in group for clue in fallout.of_absent_host(pool, each.host, each.alive, pool.now, is_over=False)
    ]
    # An idle worker's logs can end hours before it does, so only the failures of its last minutes date its end.
    episodes = fallout.episodes_among(followed)
    failed = (each.first.time for _, each in episodes if each.last.time > missed - pool.timers.gap)
    first = max(alive, min([missed, *failed]))
    how = (
        f"The logs end at {time_in(pool, alive)}, and the collector dropped the ads at {time_in(pool, missed)}."
        if dropped
        else f"No log has been touched since {time_in(pool, alive)}, which a running daemon does all the time."
    )
    return Hypothesis(
        rests_on=[clue for each in group for clue in _clues(pool, each)],
        explains=followed,
        summary=wording.sentences(
            f"HTCondor on {listed(host.name for host in hosts)} is gone as a whole, and logged no exit.",
            how,
            "No master is left there to start the daemons again.",
        ),
        impact=Impact.DAEMON,
        period=Period(min(first, missed), missed, ongoing=True),
        culprit=Culprit(hosts[0]),
        also_on=hosts,
        lines=[one.episode.first for one in dropped[:3]],
        doubt="It was killed, or the machine went down, froze or lost its network.",
        gist="HTCondor is gone as a whole",
        variants=["vanished", "killed"],
    )
