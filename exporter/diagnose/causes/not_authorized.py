"""Not authorized."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from exporter.diagnose.case import Case
from exporter.diagnose.cause import Cause, Turn, Variant
from exporter.diagnose.clues.rejections import Side, rejections
from exporter.diagnose.finding import Finding

# `ALL` would include CONFIG, which a healthy pool denies too.
_LEVELS = "READ DAEMON ADVERTISE_MASTER ADVERTISE_SCHEDD ADVERTISE_STARTD"
_BY_SERVER = Variant(
    when="the server denies the client",
    steps=(
        (
            "The PERMISSION DENIED line on {server} gives the identity that lacks {level}. Add it to ALLOW_{level} "
            "there, or take it out of the DENY setting, which wins.",
            "On {server}, `grep -h 'PERMISSION DENIED' $(condor_config_val LOG)/*Log | tail` gives the client's "
            "identity and the level that it lacks. Add it to that level's ALLOW setting, or take it out of the DENY "
            "setting, which wins.",
        ),
        "On {server}, `condor_config_val -dump '\\bALLOW_' '\\bDENY_'` shows those settings. An ADVERTISE level that "
        "has none goes by ALLOW_DAEMON, so change that one then. Run `condor_reconfig` afterwards.",
        (
            "On {client}, as root, confirm with `condor_ping -verbose -address '{address}' {level}`.",
            "On {client}, as root, `condor_ping -table -address '{address}' "
            f"{_LEVELS}` shows which of these it has.",
            "On {client}, as root, `condor_ping -table -type COLLECTOR "
            f"{_LEVELS}` shows which of these the collector grants it.",
        ),
    ),
)
_BY_CLIENT = Variant(
    when="the client denies the server",
    steps=(
        "On {client}, `condor_config_val -dump ALLOW_CLIENT DENY_CLIENT` shows which servers it will talk to. The "
        "line in the evidence gives the identity of {server}.",
        "If that server is the right one, add its identity to ALLOW_CLIENT on {client}, or take it out of "
        "DENY_CLIENT, which wins. Then run `condor_reconfig` there.",
    ),
)


def _find(case: Case) -> Iterator[Finding]:
    for each in rejections(case, "denied"):
        yield replace(each.finding, variant=_BY_SERVER if each.side is Side.SERVER else _BY_CLIENT)


CAUSE = Cause(
    id="not_authorized",
    title="Not authorized",
    meaning="Two daemons connect, and the ALLOW and DENY settings of one turn the other down.",
    fits_dead_machine=False,
    find={Turn.REJECTIONS: _find},
    variants=(_BY_SERVER, _BY_CLIENT),
    steps=(),
)
