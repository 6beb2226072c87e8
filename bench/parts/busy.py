"""`serve` on a busy access point, after a minute's history and after a day's, beside mtail; then `kill -9`.

The three run at the same time, so that a slow minute of the machine meets them all.
"""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from bench.accesspoint import BLACK_HOLE, AccessPoint
from bench.figures import Figure, at_most, rounded
from bench.pages import total
from bench.process import MIB, BenchError
from bench.rig import Rig
from bench.servers import Exporter, Mtail, Server

_SCRAPE_INTERVAL = 15
_HOUR, _DAY = 3600, 86400
_AGES = ("a minute", "a day")
_NOISE = 1.25  # Two equal exporters differ by less than this.
# The series that counts each kind of end.
_SERIES = {
    "held": ("htcondor_log_job_holds_total", 'reason="memory"'),
    **{end: ("htcondor_log_job_exits_total", f'outcome="{end}"') for end in ("success", "error", "signal")},
}


class _Use(NamedTuple):
    cpu: float
    written: int
    logged: int


def run(rig: Rig) -> Iterator[Figure]:
    sizes = rig.sizes
    with ExitStack() as stack:
        day = stack.enter_context(closing(_after_a_day(rig)))
        old = stack.enter_context(_exporter(rig, day))
        old.wait_ready()
        minute = stack.enter_context(closing(_after_a_minute(rig)))
        new = stack.enter_context(_exporter(rig, minute))
        new.wait_ready()
        followed = [(new, minute), (old, day)]
        mtail = stack.enter_context(Mtail(rig.mtail, rig.new_path(), day.folder)) if rig.mtail else None
        with _writing([minute, day]):
            servers: list[tuple[Server, AccessPoint]] = [*followed, *([(mtail, day)] if mtail else [])]
            uses = _watch(servers, sizes.busy_seconds)
            peaks = [server.memory("VmHWM") for server, _ in servers]
            if mtail and not total(mtail.scrape()[1], "mtail_lines_total"):
                raise BenchError("mtail read no line of the busy access point")
            blamed = [_blamed(server) for server, _ in followed]
            restarted = [stack.enter_context(_killed_and_restarted(rig, *each)) for each in followed]
        for server, (_, point) in zip(restarted, followed, strict=True):
            _verify(server, point)
        after_kill = max(server.memory("VmHWM") for server in restarted)
    yield from _figures(uses, peaks, f"{rounded(day.rate)} runs a second")
    for age, workers in zip(_AGES, blamed, strict=True):
        what = f"a busy access point after {age}: workers blamed"
        yield Figure(what, ", ".join(workers) or "none", BLACK_HOLE, workers == [BLACK_HOLE])
    yield at_most("a busy access point: peak memory of a restart", after_kill, 120, "MiB")
    yield Figure("a busy access point: counts after `kill -9`", f"exact, of {day.ends.total():,} runs", "exact", True)


def _figures(uses: list[_Use], peaks: list[float], pace: str) -> Iterator[Figure]:
    for age, use, peak in zip(_AGES, uses, peaks, strict=False):
        what = f"a busy access point after {age}"
        yield at_most(f"{what}: CPU", 100 * use.cpu, 10, "% of a core", pace)
        yield at_most(f"{what}: peak memory", peak, 120, "MiB")
        detail = f"{rounded(use.written / MIB)} MiB to {rounded(use.logged / MIB)}"
        yield at_most(f"{what}: disk writes", use.written / use.logged, 10, "times the logs' growth", detail)
    minute, day, *mtail = uses
    yield at_most("a busy access point: CPU, a day against a minute", day.cpu / minute.cpu, _NOISE, "times")
    what = "a busy access point: CPU against mtail"
    if mtail:
        detail = f"mtail takes {rounded(100 * mtail[0].cpu)} % and {rounded(peaks[-1])} MiB"
        yield Figure(what, f"{rounded(day.cpu / mtail[0].cpu)} times ({detail})")
    else:
        yield Figure(what, "mtail is missing: install it, or give --mtail")


def _after_a_minute(rig: Rig) -> AccessPoint:
    began = time.time() - 60
    point = AccessPoint(rig.new_path(), rig.sizes.running, began - 60)
    point.write_past(round(60 * point.rate), began, 60)
    return point


def _after_a_day(rig: Rig) -> AccessPoint:
    """The last hour has its full number of runs, if the size allows. The hours before it share the rest."""
    now, runs = time.time(), rig.sizes.history
    point = AccessPoint(rig.new_path(), rig.sizes.running, now - _DAY - 60)
    recent = min(runs // 2, round(_HOUR * point.rate))
    point.write_past(runs - recent, now - _DAY, _DAY - _HOUR)
    point.write_past(recent, now - _HOUR, _HOUR)
    return point


def _exporter(rig: Rig, point: AccessPoint) -> Exporter:
    return Exporter(point.folder.with_name("exporter"), *rig.flags(), "--from-start", point.folder)


@contextmanager
def _writing(points: list[AccessPoint]) -> Iterator[None]:
    done = threading.Event()

    def write() -> None:
        due = time.monotonic()
        while not done.wait(max(0.0, due - time.monotonic())):
            for point in points:
                point.end_run(time.time())
            due += 1 / points[0].rate

    for point in points:
        point.go_live()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            done.set()
        writing.result()


def _watch(servers: list[tuple[Server, AccessPoint]], seconds: int) -> list[_Use]:
    """Return what each uses in so many seconds, with the CPU as a share of a core. The start is left out."""

    def scrape_for(seconds: int) -> None:
        for elapsed in range(0, seconds, _SCRAPE_INTERVAL):
            for server, _ in servers:
                server.scrape()
            time.sleep(min(_SCRAPE_INTERVAL, seconds - elapsed))

    def so_far() -> list[_Use]:
        return [_Use(server.cpu_seconds(), server.bytes_written(), point.written) for server, point in servers]

    scrape_for(min(seconds, 10))
    began, before = time.monotonic(), so_far()
    scrape_for(seconds)
    took = time.monotonic() - began
    return [
        _Use((end.cpu - start.cpu) / took, end.written - start.written, end.logged - start.logged)
        for start, end in zip(before, so_far(), strict=True)
    ]


@contextmanager
def _killed_and_restarted(rig: Rig, server: Exporter, point: AccessPoint) -> Iterator[Exporter]:
    shown = _counts(server)
    server.kill()
    with _exporter(rig, point) as again:
        again.wait_ready()
        if any(count < shown[end] for end, count in _counts(again).items()):
            raise BenchError(f"counters fell from {shown} to {_counts(again)} after kill -9")
        yield again


def _verify(server: Exporter, point: AccessPoint) -> None:
    expected = {end: point.ends[end] for end in _SERIES}
    deadline = time.monotonic() + 30  # The last lines may be held for some seconds.
    while (counted := _counts(server)) != expected:
        if time.monotonic() > deadline:
            raise BenchError(f"serve counted {counted} after kill -9, and the logs hold {expected}")
        time.sleep(0.2)


def _blamed(server: Exporter) -> list[str]:
    return re.findall(r'\nhtcondor_log_worker_failing\{.*worker="([^"]+)".* 1', server.scrape()[1].decode())


def _counts(server: Exporter) -> dict[str, float]:
    page = server.scrape()[1]
    return {end: total(page, name, label) or 0 for end, (name, label) in _SERIES.items()}
