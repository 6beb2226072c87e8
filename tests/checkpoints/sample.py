"""Make the sample of the present checkpoint format: `python -m tests.checkpoints.sample`.

Run it for a new format version. A sample that has been released is never made again: it stands for the checkpoints
that users have.
"""

import dataclasses
import json
import shutil
import tempfile
import typing
from pathlib import Path

from exporter import jsonstate
from exporter.events.fact import Fact
from exporter.events.kinds import KINDS
from exporter.follow.checkpoint import VERSION
from exporter.serve.saver import Checkpoint
from tests.live.rig import (
    FAILED_UPDATE,
    NOISE,
    REFUSED_REQUEST,
    Rig,
    banner,
    child_crashed,
    child_started,
    failed_claim,
    resealed,
)

HERE = Path(__file__).parent
BEGAN = 1767268800.0
REQUIRED = "required"
SLOT = "slot1@n07.example.net <10.1.0.7:9618>"


def field_defaults(kind=Checkpoint):
    """Of every record in a checkpoint, by the path that leads to it. The names of the classes are not in the format."""
    if kind is Fact:
        return {"kind": REQUIRED}
    if arguments := typing.get_args(kind):
        return {path: default for each in arguments for path, default in field_defaults(each).items()}
    if not (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
        return {}
    found, defaults = {}, jsonstate.defaults(kind)
    for name, hint in jsonstate.field_types(kind).items():
        found[name] = REQUIRED if defaults[name] is dataclasses.MISSING else jsonstate.dump(defaults[name])
        found |= {f"{name}.{path}": default for path, default in field_defaults(hint).items()}
    return found


def all_field_defaults():
    """The facts can stand wherever an event does, so each is listed once, under its kind."""
    facts = {
        f"{name}:{path}": default for name, kind in KINDS.items() for path, default in field_defaults(kind).items()
    }
    return field_defaults() | dict.fromkeys((f"{name}:" for name in KINDS), "kind") | facts


def play(rig):
    """Ends with counts, a daemon down, a rotated file, two half-seen failures, an open run and a torn line."""
    master, startd, schedd = rig.log("MasterLog"), rig.log("StartLog"), rig.log("SchedLog")
    master.say(*banner("master"), child_started("startd"), child_started("schedd", 40))
    startd.say(*banner("startd"), *FAILED_UPDATE)
    schedd.say(*banner("schedd", 40))
    rig.start()
    master.say(*child_crashed("startd"))
    rig.wait(10)
    master.say(child_started("startd", 101))
    startd.say(*banner("startd", 101), *FAILED_UPDATE)
    rig.wait(10)
    startd.rotate()
    startd.fail()
    schedd.say(*failed_claim(), f"Started shadow for job 7.0 on {SLOT} for carol, (shadow pid = 50)")
    shadow = rig.log("ShadowLog")
    for job in ("7.0", "7.1", "7.2"):
        shadow.say(f"({job}) (50): Request to run on {SLOT} was ACCEPTED")
    shadow.say("(7.0) (50): Job 7.0 terminated: killed by signal 4", "(7.1) (50): Job 7.1 is being evicted")
    master.say(*child_crashed("schedd", 40))
    rig.wait(10)
    master.say(FAILED_UPDATE[0])
    startd.say(REFUSED_REQUEST[0])
    schedd.write(schedd.lines(NOISE)[:30])
    rig.turn()


def main():
    target = HERE / f"v{VERSION}"
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder))
        rig.clock.now = BEGAN
        play(rig)
        shutil.copytree(rig.folder, target / "log")
        saved = json.loads(rig.checkpoint.read_text().replace(str(rig.folder), "/var/log/condor"))
        series = [line for line in rig.page().text.splitlines() if "host=" in line and "heartbeat" not in line]
        rig.crash()
    (target / "checkpoint.json").write_text(resealed(saved))
    (target / "metrics.prom").write_text("\n".join(series) + "\n")
    (target / "fields.json").write_text(json.dumps(all_field_defaults(), indent=1) + "\n")


if __name__ == "__main__":
    main()
