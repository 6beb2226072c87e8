"""The flags that commands share."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from exporter.config import values


def _checked(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    def check(text: str) -> Any:
        try:
            return convert(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return check


def _file(text: str) -> Path:
    if not text:  # an unset variable in a unit file must not switch the protection off
        raise ValueError("the file name is empty; give one, or leave the flag out")
    return Path(os.path.abspath(os.path.expanduser(text)))


def _job_id(text: str) -> str:
    if not re.fullmatch(r"[0-9]{1,10}(\.[0-9]{1,10})?", text):
        raise ValueError(f"{text!r} is no job id; write a job as 12.3, or a whole cluster as 12")
    return ".".join(str(int(part)) for part in text.split("."))  # The negotiator and the event log pad with zeros.


def _name(text: str) -> str:
    if not text.strip():  # An unset variable must not select everything.
        raise ValueError("the name is empty; give one, or leave the flag out")
    return text.strip()


def _flag(text: str, metavar: str = "", convert: Callable[[str], Any] = str, **more: Any) -> dict[str, Any]:
    if not metavar and "choices" not in more:
        return {"help": text, "action": "store_true", **more}
    return {"help": text, "metavar": metavar or None, "type": _checked(convert), **more}


# A flag's `dest` is its key in the configuration file. Those that start with `option.` are only the command's.
FLAGS = {
    "--config": _flag("configuration file (YAML); flags take precedence", "FILE", Path, dest="option.config"),
    "--host": _flag("the `host` label (default: this machine's full name)", "NAME", values.label),
    "--timezone": _flag("the daemons' time zone, such as Europe/Berlin (default: this machine's)", "ZONE", values.zone),
    "--collector": _flag(
        "a collector of the pool; may be repeated (default: `condor_config_val COLLECTOR_HOST`, for its own logs)",
        "HOST[:PORT]",
        values.collectors,
        dest="collectors",
        action="extend",
    ),
    "--log.level": _flag(
        "how much the exporter says of itself: debug, info (the default), warn or error",
        "LEVEL",
        choices=values.LOG_LEVELS,
        dest="log_level",
    ),
    "--state-dir": _flag(
        "where the checkpoint is kept (default: systemd's StateDirectory, else under /var/lib for root, or in the "
        "user's own state folder, such as ~/.local/state)",
        "DIR",
        Path,
    ),
    "--from-start": _flag("on a first start, count what is already in the logs; otherwise that only sets the gauges"),
    "--web.listen-address": _flag(
        "where to serve; may be repeated (default: :19618, on every interface)",
        "[HOST]:PORT",
        values.listen_address,
        action="append",
    ),
    "--web.config.file": _flag(
        "TLS and basic auth, in the format of Prometheus's exporter-toolkit", "FILE", _file, dest="web.config_file"
    ),
    "--textfile": _flag(
        "write the metrics to this *.prom file for node_exporter; opens no port unless a listen address is given",
        "FILE",
        _file,
    ),
    "--web.enable-lifecycle": _flag("allow POST /-/reload"),
    "--web.show-log-lines": _flag("quote log lines on the status page even without authentication"),
    "--prometheus": _flag("cover the whole pool, whose exporters this Prometheus scrapes", "URL", values.url),
    "--prometheus.job": _flag(
        "the exporters' job there (default: htcondor-log)", "NAME", values.label, dest="prometheus_job"
    ),
    "--pool": _flag("report only on the pool with this `pool` label in Prometheus", "NAME", values.label),
    "--http.config.file": _flag(
        "TLS and passwords for asking exporters, in the format of Prometheus's http_config",
        "FILE",
        _file,
        dest="http_config_file",
    ),
    "--prometheus.http.config.file": _flag(
        "the same for asking Prometheus, if it differs", "FILE", _file, dest="prometheus_http_config_file"
    ),
    "--config-only": _flag(
        "test the configuration and the rules but read no logs, so that a host without any passes",
        dest="option.config_only",
    ),
    "--format": _flag("the report's format (default: text)", choices=("text", "json", "html"), dest="option.format"),
    "--since": _flag(
        "from this time on: '2025-03-30 14:00' in the logs' zone, ISO 8601, a stamp from the logs, or a span such as "
        "2h or 7d, which counts back from this machine's clock and not from the logs' last line",
        "TIME",
        dest="option.since",
    ),
    "--until": _flag("up to this time, written as for --since", "TIME", dest="option.until"),
    "--job": _flag("only this job, such as 12.3, or this cluster, such as 12", "ID", _job_id, dest="option.job"),
    "--owner": _flag("only this user's jobs", "NAME", _name, dest="option.owner"),
    "--worker": _flag(
        "only the jobs that ran on this worker, and whether it is at fault", "HOST", _name, dest="option.worker"
    ),
    "--step": _flag(
        "time between two samples (default: 60); keep it under Prometheus's look-back of 5 minutes, or graphs get gaps",
        "SECONDS",
        values.seconds,
        dest="option.step",
    ),
    "--label": _flag(
        "add to every series, or replace job or instance; may be repeated",
        "NAME=VALUE",
        values.label_pair,
        dest="option.label",
        action="append",
    ),
    "--speed": _flag(
        "replay this many times faster than life (default: 1)", "FACTOR", values.factor, dest="option.speed"
    ),
}
