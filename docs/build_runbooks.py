"""Build runbooks.md from the texts that `diagnose` uses: python docs/build_runbooks.py

A cause gets only its meaning and first steps, since `diagnose` prints all the steps that fit the incident.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from exporter import report
from exporter.diagnose.advice import Advice, Step, with_stand_ins
from exporter.diagnose.causes import advice_on, all_causes

PAGE = Path(__file__).with_name("runbooks.md")
_INTRODUCTION = """\
<!-- Built by `make docs` from exporter/diagnose/ and exporter/report/alerts.yaml. Edit those. -->
# Runbooks

**Start with the status page:** follow the alert's `status_url`, or open `http://HOST:19618/`. Or run
`htcondor-log-exporter diagnose` on HOST. Both name the [cause](#causes), quote the logs, and print all the steps for
that incident. Only the first few are here.

HOST is the machine with the fault, and PEER the other end. CLIENT made a connection, and SERVER took it. SUBSYS is a
daemon's name (subsys in small letters), and ADDRESS the `<...>` after `command socket at` in its log. JOB is a job's
id, SETTING a setting's name, and LEVEL an access level such as DAEMON. During a repair,
[silence the alert](alerting.md#silences). If it is normal for your pool, change its
[settings](tuning.md)."""
_FIRST_STEPS = 2


def build() -> str:
    alerts = yaml.safe_load(Path(report.__file__).with_name("alerts.yaml").read_bytes())
    blocks = [_INTRODUCTION, "## Alerts"]
    blocks += [block for name, alert in alerts.items() for block in _alert(name, alert)]
    blocks += ["## Causes", *(block for cause in all_causes() for block in _cause(advice_on(cause.id)))]
    return "\n\n".join(blocks) + "\n"


def _alert(name: str, alert: dict[str, Any]) -> Iterator[str]:
    yield from (f"### {name}", alert["meaning"], _numbered((*alert["confirm"], *alert["fix"])))
    if links := [f"[`{cause}`](#{cause})" for cause in alert["causes"]]:
        yield f"{'Causes' if links[1:] else 'Cause'}: {', '.join(links)}."


def _cause(cause: Advice) -> Iterator[str]:
    yield from (f"### {cause.id}", f"*{cause.title}.* {with_stand_ins(cause.meaning)}")
    steps = cause.steps
    if cause.variants and cause.runbook_variant:
        commonest = next(iter(cause.variants.values()))
        yield f"If {commonest.when}:"
        steps = (*commonest.steps, *steps)
    yield _numbered(steps[:_FIRST_STEPS])


def _numbered(steps: Iterable[Step]) -> str:
    return "\n".join(f"{number}. {with_stand_ins(step)}" for number, step in enumerate(steps, 1))


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8", newline="\n")
