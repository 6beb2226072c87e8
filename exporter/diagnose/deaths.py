"""Daemons that ended without being asked to. Several causes can be behind that, and all tell it in the same way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.diagnose.hypothesis import Culprit, Hypothesis, Impact
from exporter.diagnose.last_words import Reason, leading_to, reason_in
from exporter.diagnose.phrases import duration, listed, time_in, times
from exporter.events.event import Event
from exporter.events.fact import Fact
from exporter.events.lifecycle import (
    Banner,
    CaughtSignal,
    ChildExited,
    ChildNotStarted,
    Crash,
    DaemonUp,
    FatalError,
    GaveUp,
    LastLine,
    StackDump,
    UnhandledException,
)
from exporter.model import fallout
from exporter.model.episodes import Ending, Outage
from exporter.model.host import Host, HostEpisode
from exporter.model.pool import Clue, Pool
from exporter.model.timers import MOMENT
from exporter.parse.fatalerrors import error_text

CANNOT_LOG_GIST = "cannot write its log, as on a full disk"
_STATUS = {4: " (a fatal error)", 44: " (it could not write its log)"}
_CRASHES: dict[type[Fact], str] = {
    FatalError: "gave up with a fatal error",
    GaveUp: "shut itself down",
    UnhandledException: "crashed with an unhandled exception",
}
_WORKING = ("collector", "schedd", "startd")


class Death(NamedTuple):
    host: Host
    outage: Outage


def deaths(pool: Pool, *endings: Ending) -> Iterator[Death]:
    """Those with one of these endings, or all. Of daemons that went together, only the one that tells the story."""
    for host in pool.hosts:
        told: set[Outage] = set()
        for outage in sorted((each for each in pool.outages(host) if not each.asked), key=_precedence):
            if outage not in told:
                told.update(gone_with(pool, host, outage))
                if not endings or outage.ending in endings:
                    yield Death(host, outage)


def gone_with(pool: Pool, host: Host, outage: Outage) -> list[Outage]:
    """When a master dies or a machine goes down, all are found gone in the time before it is back."""
    if outage.daemon != "master" and outage.ending is not Ending.VANISHED:
        return []
    timers = pool.timers
    start = outage.stop.time - timers.starting
    # A stack dump has the time of the line before, so the master may have lived for long after that.
    is_undated = isinstance(outage.end.shown_by, CaughtSignal | StackDump)
    latest = pool.now if is_undated else outage.stop.time + timers.gap
    end = outage.back.time + timers.restart if outage.back else latest
    others = (each for each in pool.outages(host) if each is not outage and not each.asked)
    is_orphaning = outage.ending is Ending.MISSED_BY_CHILD
    return [
        each
        for each in others
        if start <= each.stop.time <= end
        and (is_orphaning or (each.ending is Ending.VANISHED and each.stop.time >= outage.stop.time - 1))
    ]


def tell_death(
    pool: Pool, death: Death, root: str = "", signs: Sequence[HostEpisode] = (), *, is_its_own: bool = False
) -> Hypothesis:
    """`root` is a sentence on why it happened, and `signs` show that. With `is_its_own`, it names the daemon."""
    host, outage = death
    others = gone_with(pool, host, outage)
    followed: list[Clue] = [each for one in (outage, *others) for each in fallout.of_outage(pool, host, one)]
    if signs:
        followed += [outage, *(gap for gap in pool.collectors.gaps if gap.stop.outage is outage)]
    together = others and not _went_with_master(outage)
    subject = "It" if is_its_own else f"The {wording.spoken(outage.daemon)} on {host.name}"
    stops_pool = outage.daemon == "negotiator" or pool.collector_needs(host, outage.daemon)
    return Hypothesis(
        rests_on=signs or [outage],
        explains=[*others, *followed],
        summary=wording.sentences(
            root,
            how_it_died(pool, death, subject, with_reason=not root),
            f"It went together with {wording.daemons(each.daemon for each in others)}." if together else "",
            what_came_after(pool, death),
        ),
        impact=Impact.POOL if stops_pool else Impact.DAEMON,
        period=fallout.downtime(pool, host, outage),
        culprit=Culprit(host, outage.daemon),
        lines=[*(each.first for _, each in signs[:1]), *lines_of(death)],
    )


def lines_of(death: Death) -> list[Event | None]:
    return [*last_words(death), death.outage.stop, *death.outage.unlike, death.outage.back]


def last_words(death: Death) -> list[Event]:
    """The daemon's own lines on its first end, and on its latest if that was of another kind."""
    host, outage = death
    first, latest = _own_lines(host, outage, outage.stop.time), _own_lines(host, outage, outage.last_stop)
    is_alike = [each.fact.likeness for each in first] == [each.fact.likeness for each in latest]
    return first if is_alike else [*first, *latest]


def why_it_died(death: Death) -> Reason:
    reason = reason_in(last_words(death))
    end = death.outage.end
    is_fault = end.signal or (isinstance(end.shown_by, ChildExited) and end.status is None)
    return reason._replace(variant="died") if reason == Reason() and is_fault else reason


def _own_lines(host: Host, outage: Outage, time: float) -> list[Event]:
    """A stack dump has the time of the line before, which can be far earlier, so it gets that of the end."""
    daemon = outage.daemon
    starts = (each.time for each in host.lines(daemon, DaemonUp, 0, time - MOMENT))
    dumps = host.lines(daemon, Crash, max(starts, default=0.0), time)[-2:]
    lines = [
        each for each in dumps if each.time >= time - host.timers.gap or isinstance(each.fact, CaughtSignal | StackDump)
    ]
    if not (first := next((line for line in lines if line.time == lines[-1].time), None)):
        before = host.lines(daemon, LastLine, time - MOMENT, time)
        return [each for each in before if each.time == before[-1].time]
    is_dump = isinstance(first.fact, CaughtSignal | StackDump)
    return [first._replace(time=time)] if is_dump else [*leading_to(host, first), first]


def how_it_died(pool: Pool, death: Death, subject: str, *, with_reason: bool = True) -> str:
    host, outage = death
    when, end = time_in(pool, outage.stop.time), outage.end
    again = f", and went down {times(outage.count)} in all, last at {time_in(pool, outage.last_stop)}"
    again = again if outage.count > 1 else ""
    alive = f" Its last sign of life was at {time_in(pool, outage.last_alive)}." if outage.last_alive else ""
    if _went_with_master(outage):
        return (
            f"HTCondor on {host.name}, with {wording.daemons([outage.daemon])}, ended some time before {when} and "
            f"logged no exit{again}: it was killed as a whole, or the machine went down.{alive}"
        )
    if outage.ending is Ending.HUNG:
        what = f"stopped responding, and its master killed it at {when}"
    elif outage.ending is Ending.MISSED_BY_CHILD:
        what = f"died without logging anything; a daemon noticed at {when} that it was gone"
    elif outage.ending is Ending.VANISHED:
        what = f"was found gone at {when} with no exit logged: it was killed, or the machine went down"
    elif outage.ending is Ending.NOT_LAUNCHED:
        errno = end.shown_by.errno if isinstance(end.shown_by, ChildNotStarted) else 0
        what = f"could not be launched at {when}" + f" ({error_text(errno)})" * bool(errno)
    elif end.signal and not isinstance(end.shown_by, Crash):
        hint = ", which comes from outside, often from the kernel's OOM killer" * (outage.ending is Ending.KILLED)
        what = f"died at {when} from signal {end.signal}{hint}"
    elif end.status is not None:
        what = f"exited at {when} with status {end.status}{_STATUS.get(end.status, '')}"
    else:
        what = how_it_crashed(end.shown_by, when)
    ways = (
        f"{f'from signal {signal}' if signal else f'with status {status}'} at {time_in(pool, stop.time)}"
        for stop, (signal, status) in zip(outage.unlike, outage.ways[1:], strict=True)
    )
    also = f"It also ended {listed(ways)}." if outage.unlike else ""
    return wording.sentences(f"{subject} {what}{again}.{alive}", also, why_it_died(death).sentence * with_reason)


def how_it_crashed(line: Fact, when: str) -> str:
    if isinstance(line, CaughtSignal | StackDump):
        signal = f" with signal {line.signal}" if isinstance(line, CaughtSignal) else ""
        return f"crashed{signal} some time after its last line at {when}"
    return f"{_CRASHES.get(type(line), 'crashed')} at {when}"


def what_came_after(pool: Pool, death: Death) -> str:
    host, outage = death
    if outage.back:
        return f"It has run again since {time_in(pool, outage.back.time)}."
    if host.was_up(outage.daemon):
        return "It has logged again since."
    if (since := pool.now - outage.last_stop) < pool.timers.restart:
        end = f"{duration(since)} later" if since >= 1 else "there"
        return f"The logs end {end}, too soon to tell whether it came back."
    return "The logs show no start since."


def _went_with_master(outage: Outage) -> bool:
    """Whether all that shows its end is the banner of the next master."""
    return outage.ending is Ending.VANISHED and isinstance(outage.end.shown_by, Banner)


def _precedence(outage: Outage) -> tuple[bool, bool, bool]:
    """Of daemons that went together, a master that was missed tells the story, or else one that does the work."""
    return outage.ending is not Ending.MISSED_BY_CHILD, outage.ending is Ending.VANISHED, outage.daemon not in _WORKING
