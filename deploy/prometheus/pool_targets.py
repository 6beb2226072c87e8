#!/usr/bin/env python3
"""Keep a Prometheus file_sd list of a pool's hosts, from the masters that its collector knows.

The collector forgets a dead host within minutes, and all hosts when it restarts: just when they must be scraped.
So a host stays listed until the collector has answered without it for --expire. FILE is the only state.
"""

# deploy/prometheus/ has this as one file for the standard library of Python 3.9, to copy to any Prometheus server.
# Edit exporter/cli/pool_targets.py, and run `make targets-script`, which writes exporter/durations.py into it.
from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

"""The one reader of time spans, such as 3m45s. It must run on the standard library of Python 3.9, for pool_targets."""

import re

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_SPAN = "".join(rf"(?:(\d{{1,9}}(?:\.\d+)?) ?{unit} ?)?" for unit in _UNITS)


def seconds(text: str) -> float:
    """Numbers with units, from the largest to the smallest. Only 0 needs no unit."""
    found = re.fullmatch(_SPAN, "0s" if text == "0" else text, re.ASCII)
    if not text or not found:
        raise ValueError(f"{text!r} is not a time span; write one such as 100ms or 1s")
    return sum(float(found[at] or 0) * unit for at, unit in enumerate(_UNITS.values(), 1))


def whole_seconds(text: str) -> int:
    """A span in whole days, hours, minutes and seconds, which Prometheus reads alike."""
    try:
        if not re.search(r"\.|[mun]s", text):
            return int(seconds(text))
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a time span; write one such as 30m, 3m45s, 12h or 3d")

PROGRAM = "htcondor-log-targets"
# Prometheus drops labels that start with two underscores, so this one changes no series.
MISSING_SINCE = "__meta_htcondor_missing_since"
QUERY_TIMEOUT = 120
# Whoever may advertise chooses the name, so it must not smuggle in a port or a path.
_HOST_NAME = re.compile(r"[a-z0-9_](?:[a-z0-9_.-]{0,251}[a-z0-9_])?")

Group = dict[str, Any]


class Failure(Exception):
    """Ends the run with one line, and leaves the file as it was."""


class Host(NamedTuple):
    ephemeral: bool
    missing_since: int | None = None


def ask_collector(collector: str | None, constraint: str, ephemeral: str, program: str) -> dict[str, Host]:
    command = ["condor_status", "-master", *(["-pool", collector] if collector else [])]
    command += ["-constraint", constraint, "-autoformat:t", "Machine", f"({ephemeral}) =?= true"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=QUERY_TIMEOUT)
    except OSError as error:
        raise Failure(f"cannot run condor_status: {error.strerror}; install HTCondor's tools, or fix PATH") from None
    except subprocess.TimeoutExpired:
        raise Failure(f"condor_status gave no answer in {QUERY_TIMEOUT} s; check the collector") from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())[:200]
        raise Failure(f"condor_status failed with status {done.returncode}: {said!r}")
    hosts = parse_answer(done.stdout.decode(errors="replace"), program)
    if not hosts:
        raise Failure("the collector knows no master; unless it has just started, check --constraint")
    return hosts


def parse_answer(text: str, program: str) -> dict[str, Host]:
    hosts: dict[str, Host] = {}
    for line in filter(str.strip, text.lower().splitlines()):
        name, _, ephemeral = (word.strip() for word in line.partition("\t"))
        if name == "undefined" or not _HOST_NAME.fullmatch(name) or ephemeral not in ("true", "false"):
            print(f"{program}: skipped {line[:100]!r}, which names no host", file=sys.stderr)
            continue
        # Of several masters on one machine, one that is there to stay decides.
        hosts[name] = Host(ephemeral == "true" and hosts.get(name, Host(True)).ephemeral)
    return hosts


def merge(
    known: dict[str, Host], present: dict[str, Host], now: int, expire: int, expire_ephemeral: int
) -> dict[str, Host]:
    """Absence counts from the first answer without the host, so however long an outage was, it drops nobody."""
    kept = {}
    for name, host in known.items():
        since = now if host.missing_since is None else min(host.missing_since, now)
        if now - since < (expire_ephemeral if host.ephemeral else expire):
            kept[name] = Host(host.ephemeral, since)
    return kept | present


def read(path: Path) -> dict[str, Host]:
    try:
        hosts = {}
        for group in json.loads(path.read_bytes().strip() or b"[]"):
            labels = group.get("labels", {})
            since = int(labels[MISSING_SINCE]) if MISSING_SINCE in labels else None
            for target in group["targets"]:
                hosts[target.rsplit(":", 1)[0]] = Host(labels.get("ephemeral") == "true", since)
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}; check its permissions") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Failure(f"{path} is not a list of Prometheus targets; repair it, or delete it to start anew") from None
    return hosts


def as_groups(hosts: dict[str, Host], pool: str, port: int) -> list[Group]:
    groups = []
    for name, host in sorted(hosts.items()):
        labels = {"pool": pool} if pool else {}
        if host.ephemeral:
            labels["ephemeral"] = "true"
        if host.missing_since is not None:
            labels[MISSING_SINCE] = str(host.missing_since)
        groups.append({"targets": [f"{name}:{port}"], "labels": labels})
    return groups


def write(path: Path, groups: list[Group]) -> None:
    """Renames into place: Prometheus must never read half a list."""
    text = "[\n" + ",\n".join(map(json.dumps, groups)) + "\n]\n"
    try:
        if path.exists() and path.read_text() == text:
            return
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            temporary = Path(folder, "targets")
            with temporary.open("w") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            temporary.chmod(0o644)
            temporary.replace(path)
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}; check that folder") from None


def forget(path: Path, name: str) -> None:
    """Leaves the other entries as they are, so that it needs none of the other flags."""
    if name not in read(path):
        raise Failure(f"{name!r} is not listed in {path}; give its full name")
    groups = json.loads(path.read_bytes())
    for group in groups:
        group["targets"] = [target for target in group["targets"] if target.rsplit(":", 1)[0] != name]
    write(path, [group for group in groups if group["targets"]])


def _duration(text: str) -> int:
    try:
        return whole_seconds(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    default = " (default: %(default)s)"
    add("file", metavar="FILE", type=Path, help="the list; Prometheus wants its name to end in .json")
    add("--pool", default="", metavar="NAME", help="the `pool` label")
    add("--collector", default=None, metavar="HOST[:PORT]", help="whom to ask (default: this machine's COLLECTOR_HOST)")
    add("--port", type=_port, default=19618, help="the exporters' port" + default)
    add("--constraint", default="true", metavar="EXPR", help="which master ads have an exporter" + default)
    add(
        "--ephemeral",
        default="LogExporterEphemeral",
        metavar="EXPR",
        help="which hosts may go away without an alert" + default,
    )
    add("--expire", type=_duration, default="3d", metavar="TIME", help="how long a missing host is kept" + default)
    add(
        "--expire-ephemeral",
        type=_duration,
        default="1h",
        metavar="TIME",
        help="how long a missing ephemeral host is kept" + default,
    )
    add("--forget", default=None, metavar="HOST", type=str.lower, help="only take this retired host off the list")


def update(call: argparse.Namespace, program: str) -> int:
    try:
        if call.forget:
            forget(call.file, call.forget)
        else:
            present = ask_collector(call.collector, call.constraint, call.ephemeral, program)
            hosts = merge(read(call.file), present, int(time.time()), call.expire, call.expire_ephemeral)
            write(call.file, as_groups(hosts, call.pool, call.port))
    except Failure as failure:
        print(f"{program}: {failure}. The list is unchanged.", file=sys.stderr)
        return 1
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=PROGRAM, usage="%(prog)s [FLAG...] FILE", description=__doc__)
    add_arguments(parser)
    return update(parser.parse_args(argv), PROGRAM)


if __name__ == "__main__":
    sys.exit(main())
