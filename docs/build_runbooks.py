"""Build runbooks.md from the texts that `diagnose` uses: python docs/build_runbooks.py"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from exporter.diagnose import runbooks
from exporter.diagnose.report import TITLES

PAGE = Path(__file__).with_name("runbooks.md")
_INTRODUCTION = """\
<!-- Built by `make runbooks` from exporter/diagnose/{alerts,runbooks}.yaml. Edit those. -->
# Runbooks

A section for each [alert](#alerts), and one for each [cause](#causes) that `diagnose` and the status page can name.
Start with the status page, `http://HOST:19618/`, which fills the real names into these steps. Below, HOST is the
machine with the fault, PEER the other end, and SUBSYS a daemon's name in capitals.

## Gather a pool's logs while the collector is down"""


def build() -> str:
    source, alerts = (
        yaml.safe_load(Path(runbooks.__file__).with_name(name).read_bytes())
        for name in ("runbooks.yaml", "alerts.yaml")
    )
    blocks = [_INTRODUCTION, _steps(source["gather"]), "## Alerts"]
    blocks += [block for name, alert in alerts.items() for block in _alert(name, alert)]
    blocks += ["## Causes", *(block for name, cause in source["causes"].items() for block in _cause(name, cause))]
    return "\n\n".join(blocks) + "\n"


def _alert(name: str, alert: dict[str, Any]) -> Iterator[str]:
    yield from (f"### {name}", alert["meaning"].strip(), "**Confirm**", _steps(alert["confirm"]), "**Fix**")
    links = ", ".join(f"[`{cause}`](#{cause})" for cause in alert.get("causes") or ())
    yield _steps([*([f"Follow the steps of the cause: {links}."] if links else []), *(alert.get("fix") or ())])


def _cause(name: str, cause: dict[str, Any]) -> Iterator[str]:
    yield from (f"### {name}", f"*{TITLES[name]}.* {cause['meaning']}")
    for kind in cause.get("kinds", {}).values():
        yield from (f"If {kind['when']}:", _steps(kind["steps"]))
    if "kinds" in cause:
        yield "In each case:"
    yield _steps(cause["steps"])


def _steps(steps: Iterable[str]) -> str:
    return "\n".join(f"{number}. {runbooks.fill(' '.join(step.split()))}" for number, step in enumerate(steps, 1))


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8", newline="\n")
