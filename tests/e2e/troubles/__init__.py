"""The scenarios behind tests/troubles: each public function of these modules, with two workers, on each version.

To add one:

1. Write its function, and commit the expect.json of NAME-23 and NAME-25, predicted from the fault alone.
2. Record it as root: `.venv/bin/python -m tests.e2e.record tests/troubles NAME-23 NAME-25`.
3. Fill in the counts that depend on timing, with grep or from queue.json, never from the exporter's output.
   `NumShadowStarts` includes shadows that reached no starter, and `NumHolds` can count one periodic hold several times.
4. If the fault did not take effect, mend the scenario. If HTCondor does not behave as predicted, correct the prediction
   in a commit that says why.

The keys of expect.json:

about, version  the fault, and HTCondor's version
counts          for a metric without its prefix or `_total`, and with an optional {label=value} filter: the sum of its
                series, exact or as [low, high]
causes          those that the first finding may have; empty if there must be no finding, absent if that is left open
blames          the first host of that finding
never           causes that no finding may have
shows           text that a quoted line must hold
"""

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
