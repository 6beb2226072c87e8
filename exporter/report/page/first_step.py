"""The one step that the top of the page gives for a finding."""

from __future__ import annotations

import re

from exporter.diagnose.finding import Finding

# This runs to the end of the sentence that has the first command.
_TO_FIRST_COMMAND = re.compile(r"[^`]*`[^`]+`(?:`[^`]+`|[^`])*?(?:\.(?= [A-Z`])|$)")


def first_step(finding: Finding) -> str:
    steps = finding.next_steps
    found = _TO_FIRST_COMMAND.match(" ".join(steps[:2]))
    return found[0] if found else "".join(steps[:1])
