"""Ask the exporters, and make one report of their answers."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

from exporter.diagnose import phrases
from exporter.model.host import Host
from exporter.pool.client import Answer, Failure, Round, shown
from exporter.pool.httpconfig import HttpConfig
from exporter.pool.sample import choose
from exporter.pool.state import ROUTE, State, as_we_see, read_state
from exporter.pool.targets import Doubt, Target
from exporter.report.report import FileRead, NotAsked, Observation, Report, Unanswered

_SECONDS, _READING_SECONDS = 4.5, 3.0
_MOST_BYTES = 48 << 20
_MOST_NAMED = 10  # So many exporters' own warnings and clocks are told.
_NOTED_SKEW = 10
_NO_STATE = "so it is of an older release, no exporter, or a pool's status page, whose address must be given alone"
_SILENT_ERRORS = ("deadline exceeded", "timeout", "no route", "unreachable", "host is down")
log = logging.getLogger(__name__)


class Heard(NamedTuple):
    target: Target
    state: State
    ahead: int  # Its clock is so many seconds ahead of ours.


class View(NamedTuple):
    """How the report is to look at what it gets."""

    zone: tzinfo | None
    since: float
    clock: Callable[[], float]
    warnings: Sequence[Doubt] = ()
    memory: dict[str, Heard] | None = None  # A watch keeps the last answer of each exporter here.


def given_targets(urls: Sequence[str]) -> list[Target]:
    """An admin may paste the address of any of an exporter's routes."""
    targets = []
    for url in urls:
        parts = urlsplit(url)
        path = parts.path.rstrip("/").removesuffix("/metrics").removesuffix(ROUTE)
        targets.append(Target(parts._replace(path=path, query="", fragment="").geturl(), parts.hostname or url))
    return list({each.url: each for each in targets}.values())


def ask_all(targets: list[Target], config: HttpConfig, view: View) -> Report:
    return _gather(targets, [], config, view)


def ask_some(targets: list[Target], config: HttpConfig, view: View, names: Collection[str] = ()) -> Report:
    asked = choose(targets, names)
    urls = {each.url for each in asked}
    return _gather(asked, [each for each in targets if each.url not in urls], config, view)


def _gather(asked: list[Target], others: list[Target], config: HttpConfig, view: View) -> Report:
    results = _read_all(Round(config, _SECONDS, _MOST_BYTES).fetch([each.url + ROUTE for each in asked]))
    heard, unanswered = [], []
    for target in asked:
        if not isinstance(result := results[target.url + ROUTE], Failure):
            if target.is_guess and target.host not in (host.name for host in result[0].hosts):
                why = "is `localhost` to Prometheus, and another answers there; give the target its real name"
                unanswered.append(_unanswered(target, why))
            else:
                heard.append(Heard(target, *result))
        elif result.status == HTTPStatus.NOT_FOUND:
            unanswered.append(_unanswered(target, f"has no {ROUTE}, {_NO_STATE}"))
        elif not (target.is_ephemeral and target.scrape_error):
            unanswered.append(_unanswered(target, str(result), is_silent=result.is_silent))
    for target in others:
        if target.scrape_error and not target.is_ephemeral:
            is_silent = any(words in target.scrape_error for words in _SILENT_ERRORS)
            cause = target.scrape_error.rpartition(": ")[2]
            unanswered.append(_unanswered(target, f"does not answer Prometheus ({cause})", is_silent=is_silent))
    not_asked = [NotAsked(each.host, each.trouble, each.pool) for each in others if not each.scrape_error]
    if view.memory is not None:
        heard += _recalled(heard, unanswered, view.memory, view)
    try:
        return _report(heard, unanswered, not_asked, view)
    except Exception:
        # A state can have the right shape and still make no sense. It must not take the others' diagnosis with it.
        spoilt = [each for each in heard if not _makes_sense(each, view)]
        if not spoilt:
            raise
        unanswered += [_unanswered(each.target, "sent a state that makes no sense") for each in spoilt]
        return _report([each for each in heard if each not in spoilt], unanswered, not_asked, view)


def _read_all(answers: Mapping[str, Answer | Failure]) -> dict[str, tuple[State, int] | Failure]:
    """The short answers come first, so that a huge one can only use up the time that the others leave."""
    late = Failure("sent more than there was time to read")
    results: dict[str, tuple[State, int] | Failure] = {
        url: each if isinstance(each, Failure) else late for url, each in answers.items()
    }
    deadline = time.monotonic() + _READING_SECONDS

    def read() -> None:
        whole = ((url, each) for url, each in answers.items() if isinstance(each, Answer))
        for url, answer in sorted(whole, key=lambda each: len(each[1].body)):
            if time.monotonic() > deadline:
                return
            try:
                results[url] = read_state(*answer)
            except ValueError as error:
                results[url] = Failure(f"sent something that cannot be used: {error}")

    reader = threading.Thread(target=read, name="states", daemon=True)
    reader.start()
    reader.join(_READING_SECONDS)
    return results.copy()


def _unanswered(target: Target, why: str, *, is_silent: bool = False) -> Unanswered:
    return Unanswered(target.host, shown(target.url), why, target.pool, is_silent)


def _makes_sense(heard: Heard, view: View) -> bool:
    try:
        _report([heard], [], [], view)
    except Exception:
        log.debug("the state from %s cannot be diagnosed", shown(heard.target.url), exc_info=True)
        return False
    return True


def _report(heard: list[Heard], unanswered: list[Unanswered], not_asked: list[NotAsked], view: View) -> Report:
    now, names = view.clock(), {each.target.pool for each in heard} | {each.pool for each in unanswered}
    parts = [
        _of_pool(
            Observation(
                [],
                [],
                0.0,
                now,
                view.zone,
                warnings=[each.text for each in view.warnings if each.pool in (None, pool)],
                unanswered=[each for each in unanswered if each.pool == pool],
                not_asked=[each for each in not_asked if each.pool == pool],
                pool=pool,
            ),
            [each for each in heard if each.target.pool == pool],
            view.since,
        )
        for pool in sorted(names | {each.pool for each in not_asked}) or [""]
    ]
    report = Report.of_pools(parts)
    report.as_json()  # Whatever cannot be worded shows here, while it can still be left out.
    return report


def _of_pool(seen: Observation, heard: list[Heard], since: float) -> Report:
    hosts: dict[object, Host] = {}
    for _, state, ahead in heard:
        for host in state.hosts:
            # Two exporters may follow the same logs, or one may have two addresses.
            hosts.setdefault((host.name, host.installation, host.last_line), as_we_see(host, seen.pool, since, ahead))
    warnings = [
        f"The exporter on {_name(each)} says: {warning}" for each in heard for warning in each.state.warnings[:3]
    ]
    skews = [
        f"The clock on {_name(each)} is {phrases.duration(abs(each.ahead))} {'ahead' if each.ahead > 0 else 'behind'}. "
        "Its times are corrected for that, except within quoted lines."
        for each in heard
        if abs(each.ahead) >= _NOTED_SKEW
    ]
    seen.hosts = sorted(hosts.values(), key=lambda host: (host.name, host.installation))
    seen.files = sorted({_by_our_clock(file, each) for each in heard for file in each.state.files})
    seen.probes = [probe for each in heard for probe in each.state.probes]
    seen.withholding = [host.name for each in heard if not each.state.has_lines for host in each.state.hosts]
    seen.notes = _first(skews, "clock is off")
    seen.warnings += _first(warnings, "warning is on its exporter's own status page")
    return Report(**vars(seen))


def _recalled(heard: list[Heard], unanswered: list[Unanswered], memory: dict[str, Heard], view: View) -> list[Heard]:
    """What the exporters that no longer answer said last, so that their past stays as it was."""
    memory |= {shown(each.target.url): each for each in heard}
    for url in [url for url, each in memory.items() if each.state.clock - each.ahead < view.since]:
        del memory[url]
    recalled = []
    for failed in unanswered:
        if last := memory.get(failed.url):
            when = phrases.clock(last.state.clock - last.ahead, view.zone)
            blind = f"is known only up to {when}, since its exporter {failed.why.rstrip('.')}"
            hosts = [replace(host, blind=blind, may_be_idle=False) for host in last.state.hosts]
            recalled.append(last._replace(state=replace(last.state, hosts=hosts, files=[], probes=[], warnings=[])))
    return recalled


def _by_our_clock(file: FileRead, heard: Heard) -> FileRead:
    return file._replace(touched=file.touched and file.touched - heard.ahead, pool=heard.target.pool)


def _name(heard: Heard) -> str:
    return heard.state.hosts[0].name if len(heard.state.hosts) == 1 else heard.target.host


def _first(sentences: list[str], rest: str) -> list[str]:
    more = len(sentences) - _MOST_NAMED
    return [*sentences[:_MOST_NAMED], f"For {more:,} more, the {rest}."] if more > 0 else sentences
