"""Every metric, with those that the families declare. The names are public: add, but never change."""

from __future__ import annotations

from typing import NamedTuple

from exporter.classify.rule import Rule
from exporter.errors import UsageError
from exporter.events.counted import Counted
from exporter.events.families import SiteCount
from exporter.events.kinds import FAMILIES

PREFIX = "htcondor_log_"


class Metric(NamedTuple):
    name: str
    type: str
    labels: tuple[str, ...]  # `host` and `installation` come on top of these.
    help: str


def _counter(name: str, labels: tuple[str, ...], text: str) -> Metric:
    return Metric(f"{PREFIX}{name}_total", "counter", labels, text)


def _gauge(name: str, labels: tuple[str, ...], text: str) -> Metric:
    return Metric(PREFIX + name, "gauge", labels, text)


_DAEMON = ("daemon",)
_LINK = ("daemon", "collector", "role")

COUNTER_OF: dict[type[Counted], Metric] = {
    kind: _counter(family.metric, ("daemon", *family.labels), f"{family.help} {family.fine_print}".strip())
    for kind, family in ((each, each.family) for each in FAMILIES)
}
PEER_FAILURES = _counter(
    "peer_failures",
    ("daemon", "peer"),
    "Failures with one remote machine. Beyond limits.peers, the quietest count as other, so do not alert on it.",
)
REACHABLE = _gauge(
    "collector_reachable",
    _LINK,
    "0 from a failed attempt until a success, or until none has failed for update_interval plus 30 s. "
    "A daemon that says it will avoid the collector extends that.",
)
LAST_FAILURE = _gauge("collector_last_failure_timestamp_seconds", _LINK, "Log time of the last failed attempt.")
LAST_SUCCESS = _gauge(
    "collector_last_success_timestamp_seconds", _DAEMON, "Log time of the last answer from a collector."
)
PROBE = _gauge(
    "collector_probe_success",
    ("collector",),
    "Whether the probe's connection to the collector opens.",
)
PROBE_ANSWERED = _gauge(
    "collector_probe_answered",
    ("collector",),
    "Whether the collector itself answers the probe. Absent for one before 8.7.1.",
)
FAILING_FOR = _gauge(
    "collector_failing_seconds",
    ("collector",),
    "For how long the master, startd, schedd or negotiator has failed to reach this collector of the pool.",
)
CUT_OFF_FOR = _gauge(
    "collector_cut_off_seconds",
    ("evidence",),
    "For how long a daemon (logs), or the probe, has failed with every collector of the pool.",
)
UNRESPONSIVE_FOR = _gauge(
    "collector_unresponsive_seconds",
    ("evidence",),
    "For how long a collector that runs has not answered the negotiator beside it, or the probe.",
)
REJECTED_FOR = _gauge(
    "collector_rejected_seconds",
    (),
    "For how long a collector has refused the startd's or schedd's updates, and none has taken them.",
)
IS_SPARE = _gauge(
    "collector_is_spare", ("collector",), "1 if this manager cannot reach a collector that is not its own."
)
IS_TUNNEL = _gauge("collector_is_tunnel", (), "1 if this host's collector only tunnels its connections.")
WORKER_FAILING = _gauge("worker_failing", ("worker",), "1 while this host's runs show that worker to be a black hole.")
HAS_VOTE = _gauge(
    "host_has_vote", (), "1 while the host's master, startd, schedd or negotiator runs and is not silent."
)
LISTED = _gauge("collectors_listed", (), "How many collectors the host's configuration lists. Absent if none.")
UPDATE_INTERVAL = _gauge(
    "update_interval_seconds", (), "The longest time between two updates of its daemons, if above 300."
)
SILENT_FOR = _gauge(
    "daemon_silent_seconds",
    _DAEMON,
    "For how long a silent daemon has not touched its log. Once all of a host's daemons are silent, only a "
    "manager has this.",
)
MANAGER_DOWN_FOR = _gauge(
    "manager_down_seconds",
    (),
    "For how long this manager's collector has been stopped, dead, crashing or silent; 0 while it works. "
    "Only a manager has it.",
)
MANAGER_SETTLING_FOR = _gauge(
    "manager_settling_seconds",
    (),
    "For how much longer the hosts' failures may stem from before the start of this manager's collector.",
)
NEGOTIATOR_IDLE_FOR = _gauge(
    "negotiator_idle_seconds",
    ("reason",),
    "For how long the negotiator has been off, or has not ended a cycle that is overdue (no_cycle). "
    "Absent for a standby.",
)
IS_STANDBY = _gauge("negotiator_is_standby", (), "1 while HAD keeps the negotiator stopped. Absent without HAD.")
FINDING = _gauge(
    "finding", ("cause",), "1 while this exporter has an ongoing finding with that cause; otherwise absent."
)
FINDING_INFO = _gauge(
    "finding_info",
    ("cause", "gist"),
    "1, with a few fixed words on an ongoing finding. The words may change between releases.",
)
UP = _gauge("daemon_up", _DAEMON, "0 once the daemon has exited and not come back, or has vanished with its master.")
STATE = _gauge(
    "daemon_state", ("daemon", "state"), "1 while it is draining, stopping, stopped, retired, down, silent or vanished."
)
DOWN_SINCE = _gauge(
    "daemon_down_timestamp_seconds",
    _DAEMON,
    "Since when an access point's schedd or a worker's startd has been dead, crashing or silent; 0 while it works. "
    "Absent while it is stopped on request.",
)
HAS_JOBS = _gauge("host_has_jobs", (), "1 while a job runs from this access point, or on this worker.")
WAITING_FOR = _gauge(
    "jobs_waiting_seconds",
    ("reason",),
    "For how long this access point has had jobs waiting and none running, for the reason limit or no_slot.",
)
FAILED = _gauge(
    "daemon_failed",
    _DAEMON,
    "1 while the daemon is down and nobody asked for that. One that has vanished counts for a day.",
)
START_TIME = _gauge("daemon_start_time_seconds", _DAEMON, "Log time of the daemon's last start.")
HEARTBEAT = _gauge("daemon_heartbeat_timestamp_seconds", _DAEMON, "When the daemon's log was last written or touched.")
INFO = _gauge("daemon_info", ("daemon", "version"), "The daemon's HTCondor version.")
MISCONFIGURED = _gauge(
    "daemon_misconfigured",
    _DAEMON,
    "1 from a configuration error until a start or reconfig without one. Only a start clears a broken slot. "
    "Absent where the daemon's own log is not read.",
)
CYCLE_END = _gauge(
    "negotiation_cycle_timestamp_seconds",
    _DAEMON,
    "Log time at which the last negotiation cycle ended. Absent until one has.",
)
CYCLE_DURATION = _gauge(
    "negotiation_cycle_duration_seconds",
    _DAEMON,
    "How long the last negotiation cycle took. Absent until a whole one is seen.",
)

OF_HOSTS = (
    *COUNTER_OF.values(),
    *(PEER_FAILURES, REACHABLE, LAST_FAILURE, LAST_SUCCESS, PROBE, UP, FAILED, START_TIME, HEARTBEAT, INFO),
    *(MISCONFIGURED, CYCLE_END, CYCLE_DURATION, PROBE_ANSWERED, FAILING_FOR, CUT_OFF_FOR, UNRESPONSIVE_FOR),
    UPDATE_INTERVAL,
    *(REJECTED_FOR, IS_SPARE, IS_TUNNEL, HAS_VOTE, LISTED, SILENT_FOR, MANAGER_DOWN_FOR, MANAGER_SETTLING_FOR),
    *(NEGOTIATOR_IDLE_FOR, IS_STANDBY, FINDING, FINDING_INFO, WORKER_FAILING, STATE, DOWN_SINCE, HAS_JOBS, WAITING_FOR),
)

# The exporter's own have no `host` and no `installation`.
BUILD_INFO = _gauge("exporter_build_info", ("version", "scanner"), "The exporter's version and its block scanner.")
READY = _gauge("exporter_ready", (), "1 once every log has been read to the size that it had at start.")
HEALTHY = _gauge("exporter_healthy", (), "0 while the reading has died or stalled, so that the counters are frozen.")
BYTES_READ = _counter("exporter_read_bytes", (), "Bytes of logs read by this process.")
BYTES_BEHIND = _gauge("exporter_behind_bytes", (), "Bytes of logs written but not yet read.")
BYTES_LOST = _counter("exporter_lost_bytes", (), "Bytes that were seen in a log, and were gone before they were read.")
FILES_LOST = _counter("exporter_lost_files", (), "Log files that were rotated away or cut before their end was read.")
FILES = _gauge("exporter_files_followed", (), "Logs being followed, each counted once with its rotated files.")
PROBLEMS = _gauge("exporter_read_problems", ("reason",), "Logs and folders that cannot be read right now.")
READ_ERRORS = _counter("exporter_read_errors", (), "Times a log or folder became unreadable.")
POLLED = _gauge("exporter_folders_polled", (), "Folders without change notifications, which are only polled.")
CLOCK_OFFSET = _gauge(
    "exporter_clock_offset_seconds", (), "Largest gap between a new line's stamp and its file's time."
)
CHECKPOINT_AGE = _gauge("exporter_checkpoint_age_seconds", (), "Age of the oldest change that is not yet saved.")
CHECKPOINT_ERRORS = _counter("exporter_checkpoint_errors", (), "Checkpoints that could not be read or written.")
CONFIG_OK = _gauge("exporter_config_last_reload_successful", (), "0 if the last reload was refused.")
TEXTFILE_TIME = _gauge(
    "exporter_textfile_timestamp_seconds", (), "When this textfile was written; at least every 30 s."
)

OF_EXPORTER = (
    *(BUILD_INFO, READY, HEALTHY, BYTES_READ, BYTES_BEHIND, BYTES_LOST, FILES_LOST, FILES, PROBLEMS, READ_ERRORS),
    *(POLLED, CLOCK_OFFSET, CHECKPOINT_AGE, CHECKPOINT_ERRORS, CONFIG_OK, TEXTFILE_TIME),
)


def site_counters(rules: tuple[Rule, ...]) -> dict[str, Metric]:
    """The counters that a site's rules add, by their short name."""
    taken = {metric.name.removeprefix(PREFIX).removesuffix("_total") for metric in OF_HOSTS}
    counters: dict[str, Metric] = {}
    for rule in rules:
        if isinstance(rule.event, SiteCount):
            name = rule.event.name
            if name in taken or name.startswith("exporter_"):
                raise UsageError(
                    f"{rule.where}: the counter name {name!r} belongs to a built-in metric; choose another"
                )
            counters.setdefault(name, _counter(name, _DAEMON, rule.meaning or f"Lines that match the rule {rule.id}."))
    return counters
