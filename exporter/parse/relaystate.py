"""What a relay keeps from record to record. A checkpoint needs this even where syslog is not used."""

from __future__ import annotations

from dataclasses import field

from exporter.records import dataclass


@dataclass
class RelayState:
    """The first key of each table is a daemon."""

    # Each pid that has shown a banner has a shadow's job, a starter's number, or another daemon's local name.
    processes: dict[str, dict[str, str]] = field(default_factory=dict)
    banners: dict[str, dict[str, list[bytes]]] = field(default_factory=dict)  # These wait for their local name.
    last_starter: str = ""
    is_probing: bool = False  # The startd has read its configuration, and is about to try its starter.
    boot: str = ""
