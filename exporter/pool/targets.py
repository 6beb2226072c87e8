"""Ask Prometheus which exporters there are, and what it knows of each."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import field
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from exporter.errors import ExporterError
from exporter.metrics import catalog
from exporter.parse.secrets import printable
from exporter.pool.client import Failure, shown
from exporter.pool.httpconfig import HttpConfig
from exporter.pool.matching import Labels, Origin, match, without_port
from exporter.pool.prometheus import NOT_PROMETHEUS, Prometheus, route
from exporter.records import dataclass

_REMEMBERED = "1d"  # A manager that has been dead for so long is still known as one.
_TROUBLES = {
    "a daemon has failed": "daemon_failed == 1",
    "fails to reach a collector": 'collector_reachable{role="pool"} == 0',
    "is cut off from the collector": "collector_cut_off_seconds > 0",
    "cannot read all its logs": "exporter_read_problems > 0",
    "has stopped reading its logs": "exporter_healthy == 0",
}
_UNMATCHED = "has no series that can be matched to it"
_MOST_WARNINGS, _MOST_TARGETS_NAMED, _MOST_CHOICES = 3, 3, 20


@dataclass
class Target:
    url: str  # The exporter's routes start here. It is empty for a host that is known by its series alone.
    host: str
    pool: str = ""
    daemons: set[str] = field(default_factory=set)
    trouble: str = ""
    scrape_error: str = ""  # Prometheus's last scrape failed so.
    is_ephemeral: bool = False
    is_guess: bool = False  # Prometheus has it as `localhost`, so the URL may lead to another machine's exporter.
    is_unknown: bool = False  # Only asking can tell what it is and how it does.


class Doubt(NamedTuple):
    """Why Prometheus may know more than it has told."""

    text: str
    pool: str | None = None  # With None it holds for every pool.


class Discovery(NamedTuple):
    targets: list[Target]
    warnings: list[Doubt]


@dataclass
class _Listed:
    target: Target
    origin: Origin
    is_scraped: bool
    is_local: bool
    is_unmatched: bool = False  # It is scraped, and yet no series is known to be its own.
    pools: set[str] = field(default_factory=set)  # It is in one of these, or in several.


def find_targets(url: str, job: str, config: HttpConfig, pool: str = "") -> Discovery:
    """The targets of one pool, or of all. Raises ExporterError if Prometheus gives no usable answer."""
    prometheus = Prometheus(url, config)
    try:
        listed, strays = _survey(prometheus, job)
    except Failure as failure:
        raise ExporterError(f"Prometheus at {shown(prometheus.url)} {failure}") from None
    except (TypeError, LookupError, AttributeError, ValueError):
        raise ExporterError(f"{shown(prometheus.url)} {NOT_PROMETHEUS}") from None
    if pool:
        pools = {name for each in listed for name in each.pools} - {""}
        if pool not in pools:
            others = f"its pools are {_some(pools, _MOST_CHOICES)}" if pools else "none has a pool label"
            raise ExporterError(
                f"Prometheus at {shown(prometheus.url)} has no target of the job {job!r} in the pool {pool!r}; {others}"
            )
        listed, strays = [each for each in listed if pool in each.pools], [each for each in strays if each.pool == pool]
        for each in listed:
            each.target.pool = pool
    said = [Doubt(f"Prometheus may have left something out: {text}") for text in dict.fromkeys(prometheus.warnings)]
    doubts = [
        Doubt(text, name)
        for name in ([pool] if pool else sorted({name for each in listed for name in (*each.pools, each.target.pool)}))
        for text in _doubts([each for each in listed if name in (*each.pools, each.target.pool)])
    ]
    return Discovery([*(each.target for each in listed), *strays], [*said[:_MOST_WARNINGS], *doubts])


def _survey(prometheus: Prometheus, job: str) -> tuple[list[_Listed], list[Target]]:
    """The job's targets, and the hosts of its series that come from none of them."""
    listing, *results = prometheus.ask(route("targets", state="active", scrapePool=job), *_queries(job))
    scraped, present, troubles, remembered = ([_printable(each["metric"]) for each in its["result"]] for its in results)
    listed = list(_listed(prometheus, listing, job))
    if not listed or {*map(_identity, scraped)} - {_identity(each.origin.labels) for each in listed}:
        # A scrape pool of another name can give its targets this job, as all do under the Prometheus operator.
        (listing,) = prometheus.ask(route("targets", state="active"))
        listed = list(_listed(prometheus, listing, job))
    if not listed:
        jobs = {_printable(each["labels"]).get("job", "") for each in listing["activeTargets"]}
        others = f", only of {_some(jobs, _MOST_CHOICES)}" if jobs else ""
        raise Failure(f"has no target of the job {job!r}{others}; see --prometheus.job")
    listed.sort(key=lambda each: (each.target.url, each.target.pool))
    origins = [each.origin for each in listed]
    (now, strays), (before, _) = match(origins, [*troubles, *present]), match(origins, remembered)
    strays = [each for each in strays if each.get("job") == job]
    for each, its_now, its_before in zip(listed, now, before, strict=True):
        _learn(each, its_now, its_before)
    _settle_pools(listed, strays)
    _mark_namesakes(listed)
    # Beside targets without series, the strays are probably theirs, and a warning tells of both.
    in_doubt = {pool for each in listed if each.is_unmatched for pool in each.pools}
    return listed, [each for each in _hosts_of(strays) if each.pool not in in_doubt]


def _queries(job: str) -> list[str]:
    name, up = json.dumps(job, ensure_ascii=False), catalog.UP.name
    troubles = (
        f'label_replace({catalog.PREFIX}{test}, "gist", "{words}", "", "")' for words, test in _TROUBLES.items()
    )
    of_exporters = (
        up,
        " or ".join([catalog.FINDING_INFO.name, *troubles]),
        f'last_over_time({up}{{daemon=~"collector|negotiator|schedd"}}[{_REMEMBERED}])'
        f" unless on (pool, instance, host) {catalog.IS_TUNNEL.name}"
        f' or last_over_time({up}{{daemon="master"}}[30m])',
    )
    # The series may have been given another job, so only those of a job with targets of its own are left out.
    ours = (f"({each}) unless on (job) up{{job!={name}}}" for each in of_exporters)
    return [route("query", query=each) for each in (f"group by (pool, instance) (up{{job={name}}})", *ours)]


def _listed(prometheus: Prometheus, listing: Any, job: str) -> Iterator[_Listed]:
    for each in listing["activeTargets"]:
        labels = _printable(each["labels"])
        if labels.get("job") == job and urlsplit(each["scrapeUrl"]).scheme in ("http", "https"):
            address = urlsplit(printable(prometheus.from_here(each["scrapeUrl"], each.get("globalUrl", ""))))
            url = address._replace(path=address.path.removesuffix("/metrics"), query="", fragment="").geturl()
            target = Target(url, without_port(labels.get("instance", address.netloc)), labels.get("pool", ""))
            target.is_ephemeral = labels.get("ephemeral") == "true"
            if each["health"] == "down":
                target.scrape_error = printable(str(each.get("lastError") or "the scrape fails"))
            is_local = urlsplit(each["scrapeUrl"]).hostname in ("localhost", "127.0.0.1", "::1")
            yield _Listed(target, Origin(labels, address.hostname or ""), each["health"] == "up", is_local)


def _learn(listed: _Listed, now: list[Labels], before: list[Labels]) -> None:
    target, series = listed.target, now or before
    target.daemons = {each.get("daemon", "") for each in before}
    target.trouble = next((each["gist"] for each in now if "gist" in each), "")
    target.is_ephemeral |= any(each.get("ephemeral") == "true" for each in series)
    if len(hosts := {each["host"] for each in series if "host" in each}) == 1:
        (target.host,) = hosts  # An exporter of one host goes by that host's name.
        target.is_guess = listed.is_local
    if series:
        listed.pools = {each["pool"] for each in series if "pool" in each} or {target.pool}
    if not target.scrape_error and not any("host" in each for each in now):
        # Ephemeral targets come all the time, and one may be listed just before its first series are stored.
        listed.is_unmatched = listed.is_scraped and not now and not target.is_ephemeral
        target.is_unknown, target.trouble = True, target.trouble or _UNMATCHED


def _settle_pools(listed: list[_Listed], strays: list[Labels]) -> None:
    """The series' pool holds, as it does for the alerts. A target without series goes where its like have gone."""
    gone: dict[str, set[str]] = defaultdict(set)
    for each in listed:
        gone[each.target.pool] |= each.pools
    gone[""] = gone[""] or {each.get("pool", "") for each in strays if "host" in each}
    for each in listed:
        each.pools = each.pools or gone[each.target.pool] or {each.target.pool}
        if len(each.pools) == 1:
            (each.target.pool,) = each.pools


def _mark_namesakes(listed: list[_Listed]) -> None:
    names = [(each.target.pool, each.origin.labels.get("instance")) for each in listed]
    counts = Counter(names)
    for each, name in zip(listed, names, strict=True):
        each.target.is_unknown |= counts[name] > 1


def _hosts_of(strays: list[Labels]) -> list[Target]:
    """These cannot be asked, as when they only write a textfile, but their trouble must be told."""
    hosts: dict[tuple[str, str], Target] = {}
    for each in strays:
        if "host" in each or "gist" in each:
            pool, host = each.get("pool", ""), each.get("host") or without_port(each.get("instance", "an exporter"))
            hosts.setdefault((pool, host), Target("", host, pool, trouble=each.get("gist", "")))
    return list(hosts.values())


def _doubts(listed: list[_Listed]) -> Iterator[str]:
    if unmatched := [each.target for each in listed if each.is_unmatched]:
        yield (
            f"No series in Prometheus can be matched to {_named(unmatched)}, so something may be missed. Give each "
            "target an instance label of its own, and see that metric_relabel_configs and honor_labels keep it."
        )
    unsure = [each.target for each in listed if len(each.pools) > 1]
    if unsure := [each for each in unsure if not (each.is_ephemeral and each.scrape_error)]:
        yield (
            f"Prometheus does not give one pool for {_named(unsure)}, so pools may be mixed up. "
            "Run an exporter for each pool, and put the pool label on its target."
        )


def _named(targets: list[Target]) -> str:
    urls = _some({shown(each.url) for each in targets}, _MOST_TARGETS_NAMED)
    return f"{len(targets):,} targets ({urls})" if targets[1:] else f"the target {urls}"


def _some(names: Collection[str], most: int) -> str:
    return ", ".join(sorted(names)[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _identity(labels: Labels) -> tuple[str, str]:
    return labels.get("pool", ""), labels.get("instance", "")


def _printable(labels: Any) -> Labels:
    return {name: printable(value[:253]) for name, value in labels.items()}
