"""The jobs: how runs end, why jobs are held or wait, and which workers fail them."""

from __future__ import annotations

from grafana_foundation_sdk.models.dashboard import Dashboard

from exporter.events.families import JobExit, JobHold, Match, MatchRejection
from exporter.metrics import catalog
from grafana import changes, frame
from grafana.failures import JOB_FAILURES, ON_WORKERS, SHADOW_DEATHS, alarming
from grafana.panels import NONE_COUNTED, WHOLE_STEPS, Column, Panel, bars, count, duration, graph, listing, number
from grafana.promql import HOST, NOW, POOL, POOLS, TOP, WHOLE_STEP, age, top, with_pool_name
from grafana.reports import HOST_COLUMN, POOL_COLUMN

_EXITS, _HOLDS, _MATCHES, _REJECTIONS = (catalog.COUNTER_OF[each] for each in (JobExit, JobHold, Match, MatchRejection))
_BY_ACCESS_POINTS = "As the access points count them, so each counts once and workers need no exporter."
_OTHER = 'worker="other"'


def build() -> Dashboard:
    panels = [*_tiles(), _failing_workers().height(5), _waiting().height(5), *_runs(), *_matchmaking()]
    about = "How runs end, why jobs are held or wait, and which workers fail them."
    return frame.assemble(frame.JOBS, about, panels, {"Where, in the time range": _where()}, changes.of_pool())


def _workers() -> str:
    """The access points and the worker itself may all name it. As in the alert, it has the name of its exporter."""
    blamed = POOLS.select(catalog.WORKER_FAILING, 'worker!="other"')
    ages = f"max by ({POOL}, worker) ({age(blamed)})"
    short, whole = (f'label_replace({ages}, "host", "$1", "worker", "{name}")' for name in ("([^.]+).*", "(.+)"))
    return f"max by ({HOST}) ({short} and on ({HOST}) {POOLS.select(catalog.HAS_VOTE)} or on ({POOL}, worker) {whole})"


def _tiles() -> list[Panel]:
    in_range = f"In the time range. {_BY_ACCESS_POINTS}"
    # Beyond the limit, an access point gives only the number of the rest.
    rest = f"sum(max by ({POOL}) ({NOW.present(POOLS.select(catalog.WORKER_FAILING, _OTHER))}))"
    named = f"count({_workers()})"
    tiles = [
        number("Runs that succeeded", in_range, POOLS.total(_EXITS, "", 'outcome="success"')),
        number(
            "Runs that failed",
            f"They ended with a status other than 0, or of a signal. {in_range}",
            POOLS.total(_EXITS, "", 'outcome!="success"'),
        ),
        number("Holds", f"By HTCondor, and not by a person. {in_range}", POOLS.total(_HOLDS, "")),
        number(
            "Workers that fail jobs",
            "Black holes, at the end of the time range.",
            f"{named} + {rest} or {named} or 0 * group({POOLS.select(catalog.HAS_VOTE)})",
            alarm="red",
        ),
    ]
    return [tile.span(6) for tile in tiles]


def _failing_workers() -> Panel:
    return listing(
        "Failing workers",
        "They fail jobs that run well elsewhere, or fail them as only a worker can. "
        "`htcondor-log-exporter jobs --worker NAME` gives the comparison.",
        top(with_pool_name(_workers())),
        (HOST_COLUMN._replace(title="Worker"), POOL_COLUMN, duration("Seen for")),
        "No worker is blamed",
    )


def _waiting() -> Panel:
    worded = NOW.present(POOLS.select(catalog.WAITING_FOR))
    for reason, words in {"limit": "the schedd's limit", "no_slot": "they get no slot"}.items():
        worded = f'label_replace({worded}, "reason", "{words}", "reason", "{reason}")'
    return listing(
        "Jobs wait, and none runs",
        "The access points that have waiting jobs and run none.",
        top(with_pool_name(f"max by ({HOST}, reason) ({worded})")),
        (HOST_COLUMN._replace(title="Access point"), POOL_COLUMN, Column("reason", "Why", 150), duration("For")),
        "No access point reports a standstill",
    )


def _runs() -> list[Panel]:
    return [
        bars(
            "Ends of runs",
            f"Runs that ended by themselves, or with their shadow. {_BY_ACCESS_POINTS}",
            {
                "{{outcome}}": POOLS.per_minute(_EXITS, "outcome"),
                "shadow died": POOLS.per_minute(JOB_FAILURES, "", SHADOW_DEATHS),
            },
            {"success": "green", "error": "orange", "signal": "red", "shadow died": "purple"},
        ),
        bars(
            "Holds by reason",
            f"{_BY_ACCESS_POINTS} The reason is `other` where only the worker logs why.",
            {"{{reason}}": POOLS.per_minute(_HOLDS, "reason")},
            alarming(JobHold.family.labels["reason"]),
        ),
    ]


def _matchmaking() -> list[Panel]:
    ended = POOLS.select(catalog.CYCLE_END)
    # A standby negotiator keeps the figures of its last cycle, however old that is.
    is_latest = f"{ended} == on ({POOL}) group_left () max by ({POOL}) ({ended})"
    took = WHOLE_STEP.ever(f"{POOLS.select(catalog.CYCLE_DURATION)} and ({is_latest})")
    calm = ("gray", "purple", "super-light-purple", "super-light-blue", "dark-purple")
    reasons = MatchRejection.family.labels["reason"]
    return [
        bars(
            "Matches and rejections",
            "Waiting jobs are rejected again in each cycle, so a full pool has many rejections.",
            {
                "matched": POOLS.per_minute(_MATCHES, ""),
                "rejected: {{reason}}": POOLS.per_minute(_REJECTIONS, "reason"),
            },
            {"matched": "green"} | {f"rejected: {reason}": color for reason, color in zip(reasons, calm, strict=True)},
        ),
        graph(
            "Duration of a negotiation cycle",
            "The longest of each step and of the chosen pools.",
            "s",
            {"longest": f"max({took})"},
            {},
            WHOLE_STEPS,
        ).no_value("No negotiator's log is read"),
    ]


def _where() -> list[Panel]:
    reason = Column("reason", "Reason", 110)
    return [
        listing(
            "Holds by access point",
            f"The {TOP} largest counts. `htcondor-log-exporter jobs` there tells whose jobs they are.",
            top(with_pool_name(POOLS.in_range(_HOLDS, f"{HOST}, reason"))),
            (HOST_COLUMN._replace(title="Access point"), POOL_COLUMN, reason, count("Holds")),
            NONE_COUNTED,
        ),
        listing(
            "Failed runs by worker",
            f"The {TOP} largest counts, whoever is at fault. These are the same runs as the access points count, "
            "as the workers with an exporter saw them.",
            top(with_pool_name(POOLS.in_range(JOB_FAILURES, f"{HOST}, reason", ON_WORKERS))),
            (HOST_COLUMN._replace(title="Worker"), POOL_COLUMN, reason, count("Runs")),
            NONE_COUNTED,
        ),
    ]
