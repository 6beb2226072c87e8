"""The scenarios behind tests/troubles: each public function of these modules, with two workers, on each version."""

from tests.e2e.pool import TWO_WORKERS
from tests.e2e.script import Script
from tests.e2e.tree import SUITES
from tests.e2e.troubles import (
    black_holes,
    configuration,
    healthy,
    jobs,
    matchmaking,
    mixed,
    network,
    security,
    storage,
)

_NO_LOGS = ("*_history", "*Lock", "*.lock")
_SIDE_LOGS = ("ProcLog*", "XferStatsLog*", "*AuditLog", "ScheddRestartReport", "StarterLog.testing", "MatchLog")
# Each module, with the logs that have no part in its faults and would only take room.
_UNINVOLVED = {
    black_holes: ("SharedPortLog", "CollectorLog"),
    jobs: ("SharedPortLog", "CollectorLog"),
    configuration: ("SharedPortLog",),
    storage: ("SharedPortLog",),
    matchmaking: (),
    security: (),
    network: (),
    healthy: (),
    mixed: (),
}
# These keep every log, so that the tests meet every kind.
_WHOLE = (black_holes.wrapper_not_executable, healthy.healthy_cold_start, *filter(callable, vars(mixed).values()))

TROUBLES = {
    f"{name.replace('_', '-')}-{version}": Script(
        play, version, TWO_WORKERS, _NO_LOGS + (() if play in _WHOLE else _SIDE_LOGS + uninvolved), keeps_queue=True
    )
    for module, uninvolved in _UNINVOLVED.items()
    for name, play in vars(module).items()
    if getattr(play, "__module__", None) == module.__name__ and not name.startswith("_")
    for version in SUITES
}
