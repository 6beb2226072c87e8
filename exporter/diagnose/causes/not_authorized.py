"""Not authorized."""

from __future__ import annotations

from functools import partial

from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues.rejections import rejections

CAUSE = Cause(
    id="not_authorized",
    title="Not authorized",
    meaning="A client reaches a daemon, and that daemon's ALLOW and DENY settings turn it down.",
    find={Turn.REJECTIONS: partial(rejections, reason="denied")},
    steps=(
        "The PERMISSION DENIED line on {host} gives the client's identity and the access level that it lacks.",
        "Compare that with `condor_config_val -dump ALLOW_ DENY_` on {host}. Add the identity to the ALLOW setting "
        "of that level, or take it out of the DENY setting, which wins. Then run `condor_reconfig`.",
        "Confirm from {peer}, as root, with `condor_ping -verbose -address 'ADDRESS' LEVEL`. Use the whole address "
        "that the daemon's log gives after `command socket at`.",
    ),
)
