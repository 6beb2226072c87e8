"""Read single settings from the text of a flag or of the file. Each reader raises ValueError with cause and remedy."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from exporter.durations import whole_seconds
from exporter.parse.collectorhost import HIGHEST_PORT, parse_collector
from exporter.parse.header import Dialect
from exporter.parse.timeformats import TimeFormat, from_strftime

LOG_LEVELS = ("debug", "info", "warn", "warning", "error")


def zone(text: str) -> tzinfo | None:
    if text.lower() == "local":
        return None
    if text.upper() in ("UTC", "GMT", "Z"):
        return UTC
    if offset := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", text):
        delta = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-delta if offset[1] == "-" else delta)
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(text)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = zoneinfo.available_timezones()
    if not known:
        raise ValueError(f"no time zone data for {text!r}; install tzdata, or give an offset such as +01:00")
    meant = _zone_meant(text, known)
    remedy = f"did you mean {meant!r}?" if meant else "write it as Area/City, such as Europe/Berlin, or as UTC"
    raise ValueError(f"unknown time zone {text!r}; {remedy}")


def _zone_meant(text: str, known: set[str]) -> str:
    """The zone that a city or a typing slip means, or ''. A name that only looks alike, as EST for CEST, is wrong."""
    import difflib

    names = {name.lower(): name for name in sorted(known) if "/" in name and not name.startswith("Etc/")}
    word = text.lower().replace(" ", "_")
    if "/" not in word:
        cities = {name.rpartition("/")[2]: proper for name, proper in names.items()}
        return cities.get(word, "")
    return "".join(names[name] for name in difflib.get_close_matches(word, names, n=1, cutoff=0.9))


def time_format(text: str) -> TimeFormat:
    try:
        return from_strftime(text)
    except ValueError as error:
        raise ValueError(f"cannot use the time format {text!r}: {error}; copy DEBUG_TIME_FORMAT as it is") from None


def label(text: str) -> str:
    if not text.strip() or not text.isprintable() or len(text) > 253:
        raise ValueError(f"{text!r} cannot be a label; give a short name")
    return text.strip()


def collectors(text: str) -> tuple[str, ...]:
    """The entries of a list of collectors that is written like `COLLECTOR_HOST`."""
    return tuple(parse_collector(entry).label for entry in list_entries(text))


def list_entries(text: str) -> list[str]:
    """The entries of a list in HTCondor's configuration, which commas or spaces separate."""
    return re.findall(r"[^\s,]+", text)


def port(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", text) or int(text) > HIGHEST_PORT:
        raise ValueError(f"{text!r} is not a port; write a number up to {HIGHEST_PORT}, or 0 for any port")
    return int(text)


def seconds(text: str) -> int:
    """A span above 0. A bare number stands for seconds."""
    with suppress(ValueError):
        if total := whole_seconds(f"{text}s" if text.isdigit() else text):
            return total
    raise ValueError(f"{text!r} is not a time span; write seconds, such as 300, or 5m, 3m45s, 2h, 1d")


def listen_address(text: str) -> str:
    host_and_port(text)
    return text


def host_and_port(address: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+(?:%\w+)?)\]|([\w.-]*)):(\d{1,5})", address, re.ASCII)
    if not found or int(found[3]) > HIGHEST_PORT:
        raise ValueError(f"{address!r} is not a listen address; write :19618, 127.0.0.1:19618 or [::1]:19618")
    return found[1] or found[2], int(found[3])


def is_url(text: str) -> bool:
    return bool(re.match(r"(?i)https?://", text))


def url(text: str) -> str:
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(text)
        # An @ after the host shows a password with a bare / ? or #, which would be taken for the path and printed.
        is_whole = text.count("@") == parts.netloc.count("@")
        if is_url(text) and is_whole and parts.hostname and parts.port != 0 and re.fullmatch(r"[!-~]+", text):
            return text
    except ValueError:
        pass
    shown = re.sub(r"(?s)^(\w+://)?.*@", r"\1", text)
    hint = ", and percent-encode a password" if "@" in text else ""
    raise ValueError(f"{shown!r} is not a URL; write http://HOST:PORT or https://HOST:PORT{hint}")


def factor(text: str) -> float:
    if not re.fullmatch(r"\d{1,4}(?:\.\d+)?", text) or not float(text):
        raise ValueError(f"{text!r} is not a number above 0")
    return float(text)


def label_pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not re.fullmatch(r"(?!__)[a-zA-Z_]\w*", name, re.ASCII) or not value:
        raise ValueError(f"{text!r} is not a label; write NAME=VALUE, such as pool=physics")
    return name, label(value)


def moment(text: str, zone: tzinfo | None, now: float) -> float:
    """The time that the text means. It is ISO 8601, a stamp as the logs write it, or a span before `now`."""
    with suppress(ValueError):
        return now - whole_seconds(text)
    try:
        if not text.isdigit():
            written = datetime.fromisoformat(text)
            return (written if written.tzinfo else written.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError, OSError):
        pass
    stamp = (text + ":00" if text.count(":") == 1 else text).encode(errors="replace")
    if (time := Dialect(zone).stamp_reader(now).read(stamp, 0.0)) is None:
        raise ValueError(
            f"{text!r} is not a time; write '2025-03-30 14:00', a stamp from the logs, or a span such as 2h"
        )
    return time
