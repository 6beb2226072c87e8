"""Write the recording's logs again as if it were happening now."""

from __future__ import annotations

import json
import os
import re
from collections import deque
from datetime import UTC, datetime
from pathlib import Path

RECORDING = Path(__file__).with_name("recording")
_FORMAT = "%m/%d/%y %H:%M:%S"
_STAMP = re.compile(r"^(\d\d/\d\d/\d\d \d\d:\d\d:\d\d) ", re.MULTILINE)
_LEAD_IN = 4.0  # seconds of healthy pool before the outage
_TOUCH_EVERY = 60.0
_EXPLAINED = {
    "`condor_off -master -fast` on cm": "The admin shuts down the central manager: `condor_off -master -fast` on cm.",
    "master started on cm": "The central manager is started again.",
    "recording ends": "The recording is over. The exporter goes on serving until Ctrl-C.",
}


class Replay:
    def __init__(self, folder: Path, now: float, speed: float) -> None:
        timeline = json.loads((RECORDING / "timeline.json").read_text())
        marks = [(datetime.fromisoformat(mark["time"]).timestamp(), mark["what"]) for mark in timeline[1:]]
        outage = marks[0][0]

        def moved(recorded: float) -> float:
            return now + _LEAD_IN + (recorded - outage) / (speed if recorded > outage else 1)

        records = []
        for log in sorted(RECORDING.glob("*/*Log")):
            parts = _STAMP.split(log.read_text(encoding="utf-8"))[1:]
            for stamp, text in zip(parts[::2], parts[1::2], strict=True):
                at = moved(datetime.strptime(stamp, _FORMAT).replace(tzinfo=UTC).timestamp())
                records.append((at, folder / log.relative_to(RECORDING), text))
        self._records = deque(sorted(records, key=lambda record: record[0]))
        self._marks = deque((moved(at), _EXPLAINED.get(what, what)) for at, what in marks)
        self.seconds = self._marks[-1][0] - now
        self._running: set[Path] = set()
        self._touched_at = now

    def advance(self, now: float) -> list[str]:
        """Write what is due. Returns what was done to the pool meanwhile."""
        while self._records and self._records[0][0] <= now:
            at, path, text = self._records.popleft()
            stamp = datetime.fromtimestamp(at, UTC)
            text = re.sub(r"(?<=Log last touched )\d.*", f"{stamp.month}/{stamp.day} {stamp:%H:%M:%S}", text)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(f"{stamp.strftime(_FORMAT)} {text}".encode())
            (self._running.discard if "EXITING WITH STATUS" in text else self._running.add)(path)
        if now - self._touched_at >= _TOUCH_EVERY:  # as running daemons do
            self._touched_at = now
            for path in self._running:
                os.utime(path)
        done = []
        while self._marks and self._marks[0][0] <= now:
            done.append(self._marks.popleft()[1])
        return done
