"""Cut off from the collector."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from exporter.diagnose.case import Case
from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues.collector_silence import Silence, unanswered
from exporter.diagnose.clues.probes import blocked_probes
from exporter.diagnose.finding import Finding


def _cut_off(case: Case) -> Iterator[Finding]:
    return (finding for _, finding in unanswered(case, Silence.CUT_OFF))


CAUSE = Cause(
    id="host_cut_off",
    title="Cut off from the collector",
    meaning=(
        "The collector answers others, but not these hosts, which drop out of the pool after 15 minutes. Suspect "
        "firewalls and routes for TCP port 9618."
    ),
    find={Turn.COLLECTOR_LINKS: _cut_off, Turn.PROBES: partial(blocked_probes, most=False)},
    explains_probe=True,
    unnamed={"peer": "the manager"},
    steps=(
        "On {host}, check that `condor_config_val -v COLLECTOR_HOST` names the right manager.",
        "Try `condor_status -collector -debug` there. Refused means a rejecting firewall or a wrong address; a "
        "time-out means dropped packets or no route.",
        "Check the firewalls and routes between {host} and {peer} for TCP port 9618.",
        "Then `condor_reconfig` on {host} makes its daemons report at once.",
    ),
)
