"""Daemons that died, froze, stayed away or ran short of something."""

from __future__ import annotations

from collections.abc import Iterator

from exporter.classify import events
from exporter.diagnose.case import Case, HostView, Seen, incidents, span, total
from exporter.diagnose.causes import symptoms
from exporter.diagnose.causes.collectors import collector_symptoms
from exporter.diagnose.finding import Finding, Reach
from exporter.diagnose.journal import GAP, Episode, Outage
from exporter.diagnose.phrases import clock, counted, duration, listed, times
from exporter.metrics import catalog

FROZEN_AFTER = 300.0  # five missed touches of the log
_SHORT_OF = {"disk": "disk space", "descriptors": "file descriptors", "memory": "memory"}


def _is_inferred(outage: Outage) -> bool:
    return outage.stop.rule == "master-gone"


def _absence(case: Case, host: HostView, daemon: str, start: float, end: float) -> list[Seen]:
    found = symptoms.of_absence(case, host, daemon, start, end)
    if daemon == "collector" or (daemon == "shared_port" and host.runs("collector")):
        found += case.open(
            events.COLLECTOR_FAILURE,
            where=lambda each: start <= each.first.time <= end and case.may_be(each.peer, host),
        )
        found += collector_symptoms(case, host, start, end)
    return found


def _effect(seen: list[Seen]) -> str:
    claims = total(seen, events.CLAIM_FAILURE)
    return f" {counted(claims, 'claim')} failed because of it." if claims else ""


def died(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        orphaned = [outage.stop.time for outage in host.outages if _is_inferred(outage)]
        for outage in sorted(case.open_outages(host), key=lambda outage: outage.reason == "unknown"):
            if (
                outage.asked
                or outage not in case.open_outages(host)
                or any(abs(outage.stop.time - at) <= GAP for at in orphaned)
            ):
                continue
            stopped = outage.stop.time
            # When a master dies or a machine goes down, all are found gone together.
            gone = [
                each
                for each in case.open_outages(host)
                if each.reason == "unknown" and 0 <= each.stop.time - stopped <= GAP
            ]
            together = list(dict.fromkeys([outage, *(gone if outage.daemon == "master" or outage in gone else ())]))
            start, end = symptoms.window(case, outage)
            short = case.on(
                host,
                stopped - 120,
                outage.last_stop + 5,
                lambda each: each.kind == events.HOST_ERROR and each.reason != "clock",
            )
            followed = [seen for each in together for seen in _absence(case, host, each.daemon, start, end)]
            seen = case.take([*short, *followed], together)
            summary = f"{symptoms.how_it_died(case, host, outage)}."
            if together[1:]:
                summary += f" So {'was' if len(together) == 2 else 'were'} {listed(f'the {each.daemon}' for each in together[1:])}."
            cause = "daemon_stalled" if outage.reason == "hung" else "daemon_crashed"
            doubt = ""
            fatal = symptoms.context(host, outage.daemon, "crashed", stopped - GAP, stopped)[:1]
            if short:
                cause, summary = (
                    "host_resources",
                    f"{host.name} ran out of {_SHORT_OF[short[0].episode.reason]}. {summary}",
                )
            elif b"status 44" in outage.stop.text:
                cause, doubt = (
                    "host_resources",
                    "The file dprintf_failure.* in the log folder says whether it was disk space, permissions or descriptors.",
                )
            elif cause == "daemon_crashed" and not fatal:
                doubt = f"These logs do not say why. The {outage.daemon}'s own log, or else the machine's system log, would."
            looping = outage.count > 2 and case.now - outage.last_stop <= 2 * (outage.last_stop - stopped) / (
                outage.count - 1
            )
            yield Finding(
                cause,
                f"{summary} {symptoms.what_came_after(case, host, outage)}{_effect(seen)}",
                Reach.POOL if outage.daemon in ("collector", "negotiator") else Reach.DAEMON,
                looping or (not host.runs(outage.daemon) and not outage.back),
                seen,
                [*fatal, outage.stop, *([outage.back] if outage.back else [])],
                [host],
                doubt,
                outage.last_stop,
                host.name,
                outage.daemon,
            )


def frozen(case: Case) -> Iterator[Finding]:
    """Only live logs have a heartbeat."""
    for host in case.hosts:
        beats = {
            daemon: beat for (daemon,), beat in host.samples.get(catalog.HEARTBEAT, {}).items() if host.runs(daemon)
        }
        stale = {daemon: beat for daemon, beat in beats.items() if case.now - beat > FROZEN_AFTER}
        if not stale:
            continue
        daemon = "collector" if "collector" in stale else min(stale, key=stale.__getitem__)
        seen = case.take(each for name, beat in stale.items() for each in _absence(case, host, name, beat, case.now))
        whole = len(stale) == len(beats)
        yield Finding(
            "collector_down" if daemon == "collector" else "daemon_stalled",
            f"On {host.name}, {listed(f'the {name}' for name in stale)} logged no exit, but {'has' if len(stale) == 1 else 'have'} "
            f"not touched the log for {duration(case.now - stale[daemon])}. A running daemon does that every minute.",
            Reach.POOL if daemon == "collector" else Reach.DAEMON,
            True,
            seen,
            at=[host],
            doubt="All its logs are still, so the machine may be off, or these may be copies that are no longer updated."
            if whole
            else "",
            until=stale[daemon],
            host=host.name,
            daemon=daemon,
        )


def not_back(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        missing = [
            each
            for each in case.open_outages(host)
            if each.asked and not each.back and host.gauge(catalog.FAILED, each.daemon)
        ]
        if missing:
            first = missing[0]
            seen = case.take(
                (s for each in missing for s in _absence(case, host, each.daemon, *symptoms.window(case, each))),
                missing,
            )
            summary = (
                f"On {host.name}, {listed(f'the {each.daemon}' for each in missing)} stopped for a restart at "
                f"{clock(first.stop.time, case.zone)} and never came back.{_effect(seen)}"
            )
            doubt = "The logs do not say why. It may have been taken out of DAEMON_LIST."
            lines = [each.stop for each in missing]
            yield Finding(
                "unexplained",
                summary,
                Reach.DAEMON,
                True,
                seen,
                lines,
                [host],
                doubt,
                host=host.name,
                daemon=first.daemon,
            )


def planned(case: Case) -> Iterator[Finding]:
    """No finding: it only takes the failures that a planned stop brings until the daemon's ad has expired."""
    for host in case.hosts:
        for outage in case.open_outages(host):
            if outage.asked:
                start, end = symptoms.window(case, outage)
                end = min(end, start + symptoms.AD_LIFETIME + symptoms.AFTERMATH)
                passing = (
                    seen for seen in _absence(case, host, outage.daemon, start, end) if seen.episode.last.time <= end
                )
                case.take(passing, [outage])
    return iter(())


def short_of_resources(case: Case) -> Iterator[Finding]:
    for group in incidents(case.open(events.HOST_ERROR), lambda seen: (seen.host, seen.episode.reason)):
        host, episode = group[0]
        if episode.reason == "clock":
            summary = f"The clock on {host.name} jumped {times(total(group))}. A large jump makes the master restart all daemons."
        else:
            daemons = listed(f"the {each.episode.daemon}" for each in group)
            summary = f"On {host.name}, {daemons} ran short of {_SHORT_OF[episode.reason]}, {times(total(group))}."
        ongoing = episode.reason != "clock" and case.goes_on(group)
        yield Finding(
            "host_resources", summary, Reach.DAEMON, ongoing, case.take(group), host=host.name, daemon=episode.daemon
        )


def _shows_stall(episode: Episode) -> bool:
    if episode.kind == events.SHARED_PORT_FAILURE:
        return episode.reason == "busy"
    # Only shared port's hand-over socket has no peer: the daemon answered after shared port had given up.
    return episode.rule == "write-closed" and not episode.first.peer


def stalled(case: Case) -> Iterator[Finding]:
    found = case.open(events.SHARED_PORT_FAILURE, events.SOCKET_ERROR, where=_shows_stall)
    for group in incidents(found, lambda seen: seen.host):
        host, (start, end) = group[0].host, span(group)
        waiting = [seen for seen in group if seen.episode.kind == events.SHARED_PORT_FAILURE]
        woke = [seen.episode for seen in group if seen not in waiting]
        daemon = next(filter(None, [*(seen.episode.target for seen in waiting), *(each.daemon for each in woke)]), "")
        seen = case.take([*group, *_absence(case, host, daemon, start - symptoms.AFTERMATH, end + 5)])
        summary = f"{f'The {daemon}' if daemon else 'A daemon'} on {host.name} was running but did not answer"
        summary += f" for at least {duration(end - start)}." if end - start >= 5 else "."
        if waiting:
            summary += f" Shared port gave up on handing it {counted(total(waiting), 'connection')}."
        if woke:
            summary += f" When it woke at {clock(woke[-1].last.time, case.zone)}, its clients had gone."
        doubt = f"What blocked it is not in these lines. Its own log just before {clock(start, case.zone)} would show what it was doing."
        ongoing = case.goes_on(waiting) and not any(each.last.time >= end for each in woke)
        reach = Reach.DAEMON if total(group) > 1 else Reach.LITTLE
        yield Finding(
            "daemon_stalled",
            summary + _effect(seen),
            reach,
            ongoing,
            seen,
            at=[host],
            doubt=doubt,
            host=host.name,
            daemon=daemon,
        )


def vanished_master(case: Case, host: HostView) -> list[Outage]:
    """The master's outage, if only its children's "parent went away" shows it, and then theirs."""
    outages = case.open_outages(host)
    master = next(filter(_is_inferred, outages), None)
    return (
        [master, *(each for each in outages if each is not master and abs(each.stop.time - master.stop.time) <= GAP)]
        if master
        else []
    )


def master_vanished(case: Case) -> Iterator[Finding]:
    for host in case.hosts:
        while outages := vanished_master(case, host):
            master = outages[0]
            start, end = master.stop.time - 120, symptoms.window(case, master)[1]
            daemons = [daemon for (daemon,) in host.samples.get(catalog.UP, {})]
            seen = case.take((each for daemon in daemons for each in _absence(case, host, daemon, start, end)), outages)
            summary = (
                f"The master on {host.name} died without logging anything; at {clock(master.stop.time, case.zone)} a daemon noticed "
                f"that it was gone. {symptoms.what_came_after(case, host, master)}{_effect(seen)}"
            )
            doubt = "The machine's system log would show what killed it."
            ongoing = not master.back and not host.runs("master")
            yield Finding(
                "daemon_crashed",
                summary,
                Reach.DAEMON,
                ongoing,
                seen,
                [master.stop],
                [host],
                doubt,
                host=host.name,
                daemon="master",
            )
