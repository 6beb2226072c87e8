"""Which entries of this machine's journal are those of one installation, and what to say when some are missing."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any

from exporter.config.settings import Source
from exporter.parse.secrets import display
from exporter.parse.syslog import DROPPED, Record, from_json

NO_LINES = "HTCondor logs to syslog, and the journal has none of its lines; check that /dev/log leads to journald"


def trusted_users(source: Source) -> list[int]:
    """The daemons run as root, or as the owner of LOG. A job runs as neither."""
    users = {0}
    with suppress(OSError):
        users.add(os.stat(source.path).st_uid)
    return sorted(users)


def own_records(entries: Iterable[dict[str, Any]], source: Source, users: Collection[int]) -> Iterator[Record]:
    """Only the unit tells HTCondor-CE's daemons from the others."""
    is_ce = source.installation == "condor-ce"
    for record in from_json(entries, users.__contains__):
        if (record.daemon in source.syslog or record.daemon == DROPPED) and ("condor-ce" in record.unit) == is_ce:
            yield record


def describe_drop(record: Record) -> str:
    return f'journald said "{display(record.message[:200])}"; set LogRateLimitIntervalSec=0 in HTCondor\'s unit'
