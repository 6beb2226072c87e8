"""Authentication failed."""

from __future__ import annotations

from functools import partial

from exporter.diagnose.cause import Cause, Turn
from exporter.diagnose.clues.rejections import rejections

CAUSE = Cause(
    id="authentication_failed",
    title="Authentication failed",
    meaning="Two daemons connect, but share no method or credential by which one can prove who it is.",
    find={Turn.REJECTIONS: partial(rejections, reason="authentication")},
    steps=(
        "On {host}, as root, `condor_ping -debug:D_SECURITY -type COLLECTOR DAEMON` shows each method tried and why "
        "it fails. For another daemon, use `-type SCHEDD` or `-type STARTD` with `-name`.",
        "Compare `condor_config_val -dump AUTHENTICATION_METHODS` on {host} and {peer}. They need one in common.",
        "Check the credential: `condor_token_list` and the signing key for IDTOKENS, the same pool password on both "
        "for PASSWORD, the certificates' dates for SSL. Check the clocks too. Then run `condor_reconfig`.",
    ),
)
