"""What a drill saw: a table for every run, and the whole story for one that failed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from tests.e2e.drill import Drill
from tests.e2e.faults import FAULTS, PAGES

_LOG_LINES = 4


def summary(drill: Drill) -> str:
    lines = [f"{'pool':<22}{'to page':>9}{'outage':>9}{'to clear':>10}  other alerts that fired (* notified)"]
    for name in drill.pools:
        page, clear = (next(iter(drill.notices(name, "pager", status)), None) for status in ("firing", "resolved"))
        broken, mended = drill.broken.get(name), drill.mended.get(name)
        spans = _span(broken, page and page.time), _span(broken, mended), _span(mended, clear and clear.time)
        fired = {labels["alertname"] for labels, _ in drill.ever("max", "ALERTS", pool=name, alertstate="firing")}
        told = {notice.labels["alertname"] for notice in drill.notices(name, "tickets")}
        others = " ".join(alert + "*" * (alert in told) for alert in sorted(fired - set(PAGES)))
        lines.append(f"{name:<22}{spans[0]:>9}{spans[1]:>9}{spans[2]:>10}  {others or '-'}")
    for tenth in drill.failed_runs()[9:10] if "black-hole" in drill.pools else ():
        lines += [
            f"{host}: a black hole {_span(tenth, at)} after the tenth failed run"
            for host, at in drill.black_holes()
            if host == drill.pools["black-hole"].name("ep2")
        ]
    for page in drill.looks if drill.collector_exit else ():
        for look in drill.looks_since_green(page)[:1]:
            lines.append(f"the {page}'s page: not green {look.time - drill.collector_exit:.1f} s after the exit line")
    condor = " ".join(next(iter(drill.pools.values())).run("cm", "condor_version").split()[1:2])
    return "\n".join([f"HTCondor {condor}, {drill.monitor.versions()}", *lines])


def stories(drill: Drill) -> str:
    """Each pool's faults, changes of state, alerts and notifications, in seconds since the drill began."""
    lines = []
    for name in drill.pools:
        lines.append(f"--- {name}")
        lines += [f"{time - drill.began:5.0f} s  {what}" for time, what in sorted(_happenings(drill, name))]
    return "\n".join(lines)


def log_ends(work: Path) -> str:
    """For a drill that broke off, when there is no monitor to ask."""
    lines = []
    patterns = ("*/*.out", "*/*/*.out", "*/*/log/MasterLog")
    for log in sorted(log for pattern in patterns for log in work.glob(pattern) if log.stat().st_size):
        lines += [f"--- {log}", *log.read_text(errors="replace").splitlines()[-_LOG_LINES:]]
    return "\n".join(lines)


def _span(start: float | None, end: float | None) -> str:
    return f"{end - start:.0f} s" if start and end else "-"


def _happenings(drill: Drill, name: str) -> Iterator[tuple[float, str]]:
    yield from drill.pools[name].timeline
    for page, looks in drill.looks.items() if name in FAULTS and FAULTS[name].is_watched else ():
        for (tone, headline), same in groupby(looks, lambda look: (look.tone, look.headline)):
            yield next(same).time, f"the {page}'s page is {tone}: {headline}"
    for notice in drill.monitor.notices:
        if notice.labels.get("pool") == name:
            yield notice.time, f"{notice.receiver} is told: {notice.status} {_describe(notice.labels)}"
            if notice.status == "firing":
                yield notice.time, f"  with the words: {notice.annotations.get('description')}"
    own = f'{{pool="{name}"}}'
    gauges = (
        "up",
        "htcondor_log_daemon_up",
        "htcondor_log_collector_reachable",
        "htcondor_log_collector_probe_success",
        "htcondor_log_collector_probe_answered",
    )
    stale = f"(time() - htcondor_log_daemon_heartbeat_timestamp_seconds{own} > 120)"
    states = {
        "alert": f"ALERTS{own}",
        "evidence": f"pool:htcondor_outage:evidence{own}",
        **{each: f"htcondor_log_collector_{each}_seconds{own} > 0" for each in ("cut_off", "unresponsive", "rejected")},
        "stale heartbeat": stale,
        **{f"{each}=0": f"{each}{own} == 0" for each in gauges},
    }
    for state, expression in states.items():
        for labels, start, end in drill.monitor.spells(expression, drill.began):
            yield start, f"{state} for {end - start:.0f} s: {_describe(labels)}"


def _describe(labels: dict[str, str]) -> str:
    host = labels.get("host") or labels.get("instance", "")
    words = (labels.get("alertname"), labels.get("alertstate"), host.partition(".")[0], labels.get("daemon"))
    return " ".join(filter(None, (*words, labels.get("evidence"), labels.get("reason"))))
