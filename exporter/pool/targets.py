"""Ask Prometheus which exporters there are, and what it knows of each."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from exporter.errors import ExporterError
from exporter.metrics import catalog
from exporter.parse.secrets import printable
from exporter.pool.client import Answer, Failure, Round, shown
from exporter.pool.httpconfig import HttpConfig

_SECONDS = 4.0
_MOST_BYTES = 256 << 20  # The list of targets can hold those of every job.
_REMEMBERED = "1d"  # A manager that has been dead for so long is still known as one.
_TROUBLES = {
    "a daemon has failed": "daemon_failed{JOB} == 1",
    "fails to reach a collector": 'collector_reachable{JOB,role="pool"} == 0',
    "is cut off from the collector": "collector_cut_off_seconds{JOB} > 0",
    "cannot read all its logs": "exporter_read_problems{JOB} > 0",
    "has stopped reading its logs": "exporter_healthy{JOB} == 0",
}


@dataclass
class Target:
    url: str  # The exporter's routes start here.
    host: str
    pool: str = ""
    daemons: set[str] = field(default_factory=set)
    trouble: str = ""
    scrape_error: str = ""  # Prometheus's last scrape failed so.
    is_ephemeral: bool = False


class Discovery(NamedTuple):
    targets: list[Target]
    warnings: list[str]  # These say why Prometheus may know more than it has told.


def find_targets(prometheus: str, job: str, config: HttpConfig) -> Discovery:
    """Raises ExporterError if Prometheus gives no usable answer."""
    base, of_job = prometheus.rstrip("/"), f"job={json.dumps(job)}"

    def query(expression: str) -> str:
        return f"{base}/api/v1/query?" + urlencode({"query": expression.replace("JOB", of_job)})

    def listing(**more: str) -> str:
        return f"{base}/api/v1/targets?" + urlencode({"state": "active", **more})

    troubles = (
        f'label_replace(group by (pool, instance) ({catalog.PREFIX}{test}), "gist", "{words}", "", "")'
        for words, test in _TROUBLES.items()
    )
    urls = (
        listing(scrapePool=job),
        query(
            "group by (pool, instance, host, daemon) "
            f'(last_over_time({catalog.UP.name}{{JOB,daemon=~"collector|negotiator|schedd"}}[{_REMEMBERED}])'
            f" unless on (pool, instance, host) {catalog.IS_TUNNEL.name}{{JOB}}"
            f' or last_over_time({catalog.UP.name}{{JOB,daemon="master"}}[30m]))'
        ),
        query(" or on (pool, instance) ".join([f"{catalog.FINDING_INFO.name}{{JOB}}", *troubles])),
    )
    try:
        replies = _ask(urls, config)
        listed, daemons, in_trouble = (each["data"] for each in replies)
        said = dict.fromkeys(printable(text[:300]) for each in replies for text in each.get("warnings", ()))
        # Under the Prometheus operator, the job's name is not that of its scrape pool.
        targets = dict(_targets(listed, job)) or dict(_targets(_ask([listing()], config)[0]["data"], job))
        _add_hosts(targets, daemons)
        for key, labels in _series(in_trouble):
            if target := targets.get(key):
                target.trouble = target.trouble or labels.get("gist", "")
    except Failure as failure:
        raise ExporterError(f"Prometheus at {shown(base)} {failure}") from None
    except (TypeError, LookupError, AttributeError, ValueError):
        raise ExporterError(f"{shown(base)} does not answer as Prometheus does; check the URL") from None
    if not targets:
        raise ExporterError(f"Prometheus at {shown(base)} has no target of the job {job!r}; see --prometheus.job")
    return Discovery(list(targets.values()), [f"Prometheus may have left something out: {text}" for text in said][:3])


def _ask(urls: Sequence[str], config: HttpConfig) -> list[Any]:
    return [_reply(each) for each in Round(config, _SECONDS, _MOST_BYTES).fetch(urls).values()]


def _reply(answer: Answer | Failure) -> Any:
    if isinstance(answer, Failure):
        raise answer
    try:
        return json.loads(answer.body)
    except (ValueError, TypeError, LookupError, RecursionError):
        raise Failure("does not answer as Prometheus does; check the URL") from None


def _targets(listed: Any, job: str) -> Iterator[tuple[tuple[str, str], Target]]:
    for each in listed["activeTargets"]:
        labels, address = _printable(each["labels"]), urlsplit(each["scrapeUrl"])
        if labels.get("job") == job and address.scheme in ("http", "https"):
            url = address._replace(path=address.path.removesuffix("/metrics"), query="", fragment="").geturl()
            instance, pool = labels.get("instance", address.netloc), labels.get("pool", "")
            name, _, port = instance.rpartition(":")
            target = Target(printable(url), name if name and port.isdigit() else instance, pool)
            target.is_ephemeral = labels.get("ephemeral") == "true"
            if each["health"] == "down":
                target.scrape_error = printable(str(each.get("lastError") or "the scrape fails"))
            yield (pool, instance), target


def _add_hosts(targets: dict[tuple[str, str], Target], daemons: Any) -> None:
    """An exporter of one host goes by that host's name."""
    names: dict[tuple[str, str], set[str]] = {}
    for key, labels in _series(daemons):
        if target := targets.get(key):
            target.daemons.add(labels.get("daemon", ""))
            names.setdefault(key, set()).add(labels.get("host", target.host))
    for key, hosts in names.items():
        if len(hosts) == 1:
            (targets[key].host,) = hosts


def _series(data: Any) -> Iterator[tuple[tuple[str, str], dict[str, str]]]:
    for each in data["result"]:
        labels = _printable(each["metric"])
        yield (labels.get("pool", ""), labels.get("instance", "")), labels


def _printable(labels: Any) -> dict[str, str]:
    return {name: printable(value[:253]) for name, value in labels.items()}
