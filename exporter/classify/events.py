"""What the classifier makes of a log."""

from __future__ import annotations

from typing import NamedTuple

# Failures and successes. One event is one count.
SOCKET_ERROR = "socket_error"
AUTH_FAILURE = "auth_failure"
CLAIM_FAILURE = "claim_failure"
CLAIM = "claim"
COLLECTOR_FAILURE = "collector_failure"
NEGOTIATION_FAILURE = "negotiation_failure"
SHARED_PORT_FAILURE = "shared_port_failure"
STALE_AD = "stale_ad"
HOST_ERROR = "host_error"
SITE_COUNT = "site_count"
# Made by the ledger, from the life cycle events.
RESTART = "restart"
START = "start"
STOP = "stop"

COLLECTOR_CONTACT = "collector_contact"
COLLECTOR_AVOIDED = "collector_avoided"
# A socket or authentication failure that no other event put down to its peer.
PEER_FAILURE = "peer_failure"
# Counts nothing, but helps to explain.
NOTE = "note"
LOG_CLOSED = "log_closed"
LOG_OPENED = "log_opened"
CRASHED = "crashed"

# The labels of each kind, in order. A rule gives them as constants or as named groups of its pattern.
OWN_LIFE_CYCLE: dict[str, tuple[str, ...]] = {
    "started": (),
    "version": ("version",),
    "pid": ("pid",),
    "ran_before": (),
    "stopping": ("reason",),
    "exited": ("status",),
    CRASHED: ("pid",),
    "parent_lost": (),
}
MASTER_LIFE_CYCLE: dict[str, tuple[str, ...]] = {
    "child_started": ("path", "pid"),
    "child_not_started": ("path",),
    "child_due": ("path", "seconds"),
    "child_upgraded": ("path",),
    "child_switched_off": ("name",),
    "child_signalled": ("name", "pid"),
    "child_hung": ("pid",),
    "child_exited": ("name", "pid", "how"),
    "children_started": (),
    "not_alone": (),
    "master_leaving": ("returns",),
}
LIFE_CYCLE = OWN_LIFE_CYCLE | MASTER_LIFE_CYCLE
LABELS: dict[str, tuple[str, ...]] = {
    SOCKET_ERROR: ("op", "reason"),
    AUTH_FAILURE: ("reason",),
    CLAIM_FAILURE: ("stage", "reason"),
    CLAIM: (),
    COLLECTOR_FAILURE: ("reason",),
    NEGOTIATION_FAILURE: ("reason",),
    SHARED_PORT_FAILURE: ("reason",),
    STALE_AD: (),
    HOST_ERROR: ("reason",),
    SITE_COUNT: ("counter",),
    COLLECTOR_CONTACT: (),
    COLLECTOR_AVOIDED: ("seconds",),
    NOTE: (),
    LOG_CLOSED: (),
    LOG_OPENED: (),
    **LIFE_CYCLE,
}
# The closed sets of values that the counted kinds can have.
LABEL_VALUES: dict[str, dict[str, tuple[str, ...]]] = {
    SOCKET_ERROR: {
        "op": ("connect", "read", "write"),
        "reason": ("refused", "closed", "timeout", "unreachable", "other"),
    },
    AUTH_FAILURE: {"reason": ("authentication", "denied")},
    CLAIM_FAILURE: {
        "stage": ("match", "request", "activate", "lease", "reconnect"),
        "reason": ("refused", "network", "other"),
    },
    COLLECTOR_FAILURE: {"reason": ("refused", "closed", "timeout", "unreachable", "dns", "other")},
    NEGOTIATION_FAILURE: {"reason": ("collector", "schedd")},
    SHARED_PORT_FAILURE: {"reason": ("dead", "busy", "other")},
    HOST_ERROR: {"reason": ("disk", "descriptors", "memory", "clock")},
}
SOCKET_REASONS = {
    "connect": ("refused", "timeout", "unreachable", "other"),
    "read": ("closed", "timeout", "other"),
    "write": ("closed", "timeout", "other"),
}
# The daemons that talk to many machines, and so keep a count for each.
PEER_DAEMONS = frozenset({"schedd", "shadow", "negotiator", "collector"})


class Origin(NamedTuple):
    daemon: str
    log: str  # the same through all rotations
    file: str


class Event(NamedTuple):
    time: float  # by the log
    kind: str
    labels: tuple[str, ...]
    peer: bytes  # as the lines name it; `parse_peer` reads it
    rule: str
    origin: Origin
    line: int  # 0 unless the stream numbers its lines, and for routine ones such as an accepted claim
    text: bytes  # with claim secrets cut
