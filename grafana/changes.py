"""The marks on the graphs: blue for what someone did, and red for crashes."""

from __future__ import annotations

from grafana_foundation_sdk.builders.dashboard import AnnotationQuery

from exporter.metrics import catalog
from grafana.failures import RECONFIGS, RESTARTS
from grafana.frame import annotation
from grafana.promql import DAEMON, ONE_HOST, POOLS, Scope, either, labelled
from grafana.states import CENTRAL

_CRASH = 'reason=~"crash|hung"'
_TEXT = "{{host}} {{daemon}}: {{reason}}"


def of_pool() -> list[AnnotationQuery]:
    """A large pool always has workers that restart, so of those only upgrades and reconfigs are marked, as one."""
    upgrades = POOLS.just_grew(RESTARTS, "daemon, reason", 'daemon="master"', 'reason="upgrade"')
    reconfigs = labelled(POOLS.just_grew(RECONFIGS, "daemon"), "reason", "reconfig")
    return _marks(POOLS.narrowed(CENTRAL), upgrades, reconfigs)


def of_host() -> list[AnnotationQuery]:
    return _marks(ONE_HOST, labelled(ONE_HOST.just_grew(RECONFIGS, "host, daemon"), "reason", "reconfig"))


def _marks(scope: Scope, *more: str) -> list[AnnotationQuery]:
    by = "host, daemon, reason"
    restarts = scope.just_grew(RESTARTS, by, 'reason!~"crash|hung"')
    restarts = f'label_replace({restarts}, "reason", "$1 restart", "reason", "(planned|unknown)")'
    leaving = scope.select(catalog.STATE, 'state=~"draining|stopped"')
    seen, before = (f"present_over_time({leaving}[$__rate_interval]{when})" for when in ("", " offset $__interval"))
    # What was so when the exporter came back is no change.
    was_seen = f"present_over_time({scope.select(catalog.UP)}[$__rate_interval] offset $__interval)"
    begins = f"{seen} unless {before} and on ({DAEMON}) {was_seen}"
    stops = f'group by ({by}) (label_replace({begins}, "reason", "$1", "state", "(.+)"))'
    return [
        annotation("Changes", "blue", either(restarts, stops, *more), _TEXT),
        annotation("Crashes", "red", scope.just_grew(RESTARTS, by, _CRASH), _TEXT),
    ]
