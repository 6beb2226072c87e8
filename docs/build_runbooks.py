"""Build runbooks.md from the texts that `diagnose` uses: python docs/build_runbooks.py"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from exporter.diagnose import gathering
from exporter.diagnose.cause import Cause, Step, with_stand_ins
from exporter.diagnose.causes import all_causes

PAGE = Path(__file__).with_name("runbooks.md")
_INTRODUCTION = """\
<!-- Built by `make runbooks` from exporter/diagnose/causes/ and exporter/diagnose/alerts.yaml. Edit those. -->
# Runbooks

A section for each [alert](#alerts), and one for each [cause](#causes) that `diagnose` and the status page can name.
Start with the status page, `http://HOST:19618/`, which fills the real names into these steps. Below, HOST is the
machine with the fault and PEER the other end. CLIENT made a connection, and SERVER took it. SUBSYS is a daemon's name
in capitals, and subsys the same in small letters. ADDRESS is the whole `<...>` that a daemon's log gives after
`command socket at`. LEVEL is an access level such as DAEMON, SETTING a setting's name, and JOB a job's id.

## Gather a pool's logs while the collector is down"""


def build() -> str:
    alerts = yaml.safe_load(Path(gathering.__file__).with_name("alerts.yaml").read_bytes())
    blocks = [_INTRODUCTION, _steps(gathering.STEPS), "## Alerts"]
    blocks += [block for name, alert in alerts.items() for block in _alert(name, alert)]
    blocks += ["## Causes", *(block for cause in all_causes() for block in _cause(cause))]
    return "\n\n".join(blocks) + "\n"


def _alert(name: str, alert: dict[str, Any]) -> Iterator[str]:
    yield from (f"### {name}", alert["meaning"].strip(), "**Confirm**", _steps(alert["confirm"]), "**Fix**")
    links = ", ".join(f"[`{cause}`](#{cause})" for cause in alert.get("causes") or ())
    yield _steps([*([f"Follow the steps of the cause: {links}."] if links else []), *(alert.get("fix") or ())])


def _cause(cause: Cause) -> Iterator[str]:
    yield from (f"### {cause.id}", f"*{cause.title}.* {cause.meaning}")
    for variant in cause.variants:
        yield from (f"If {variant.when}:", _steps(variant.steps))
    if cause.variants and cause.steps:
        yield "In each case:"
    if cause.steps:
        yield _steps(cause.steps)


def _steps(steps: Iterable[Step]) -> str:
    return "\n".join(f"{number}. {' '.join(with_stand_ins(step).split())}" for number, step in enumerate(steps, 1))


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8", newline="\n")
