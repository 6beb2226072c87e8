"""What happens in a healthy pool too, and so is no finding."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.diagnose.hypothesis import Explanation
from exporter.model import fallout
from exporter.model.host import HostEpisode
from exporter.model.pool import Pool
from exporter.model.races import lost_races
from exporter.model.silences import Shows, silences
from exporter.model.timers import MOMENT


def propose(pool: Pool) -> Iterator[Explanation]:
    for one in pool.left(lost_races(pool.hosts, pool.now)):
        start, end = one.episode.first.time, one.episode.last.time + MOMENT
        followed = fallout.episodes_among(fallout.of_silent_collector(pool, None, start, end))
        yield Explanation(rests_on=[one], explains=[each for each in followed if each.episode.last.time <= end])
    for silence in silences(pool):
        if silence.shows is Shows.BLIP:
            yield Explanation(rests_on=silence.failures, explains=silence.followed)
    yield from _stops_on_request(pool)


def _stops_on_request(pool: Pool) -> Iterator[Explanation]:
    """Such a stop takes only the failures that pass, as the daemon's ad does."""
    for host in pool.hosts:
        for outage in (each for each in pool.outages(host) if each.asked):
            start, end = host.window(outage, pool.now)
            end = min(end, start + pool.timers.classad_lifetime + pool.timers.aftermath)
            followed = fallout.of_absence(pool, host, outage.daemon, start, end)
            passing = [each for each in followed if isinstance(each, HostEpisode) and each.episode.last.time <= end]
            yield Explanation(rests_on=[outage], explains=passing)
