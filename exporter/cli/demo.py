"""`demo`: replay a recorded outage into a temporary folder, and follow it with the real `serve`."""

from __future__ import annotations

import re
import signal
import sys
import tempfile
import time
from datetime import UTC
from pathlib import Path

from exporter import PROGRAM
from exporter.cli.arguments import Call
from exporter.cli.serve import Service
from exporter.config.loader import load_settings
from exporter.demo.replay import Replay
from exporter.follow import system
from exporter.serve.loop import Live

_WATCHED = ("socket_errors", "collector_unreachable", "daemon_restarts", "claim_failures")
_REPORT_EVERY = 5.0


def run(call: Call) -> int:
    with tempfile.TemporaryDirectory(prefix="htcondor-log-exporter-demo-", ignore_cleanup_errors=True) as temporary:
        logs = Path(temporary, "logs")
        replay = Replay(logs, time.time(), call.options.get("speed", 1.0))
        replay.advance(time.time())
        flags = {
            "state_dir": Path(temporary, "state"),
            "log_level": "warning",
            **call.flags,
            "timezone": UTC,
            # The recorded pool updates every 10 s, and its collector exists only in the recording.
            "update_interval": 10,
            "collectors": ("cm.example.org",),
            "resolve_collectors": False,
            "probe": "off",
            "web.show_log_lines": True,
        }
        narrator = _Narrator(replay, logs)
        # There is nothing to reload, and a hang-up means that the terminal was closed. `nohup` ignores it.
        hang_ups = [number for number in system.RELOAD_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
        stop_signals = (*system.STOP_SIGNALS, *hang_ups)
        service = Service(lambda: load_settings([str(logs)], None, flags), stop_signals)
        return service.run(narrator.introduce, narrator.tick)


class _Narrator:
    def __init__(self, replay: Replay, logs: Path) -> None:
        self._replay, self._logs = replay, logs
        self._said, self._said_at = "", 0.0

    def introduce(self, url: str) -> None:
        print(
            "Replaying the logs of a real three-host pool (cm, ap, ep) whose central manager goes down.\n"
            f"  status   {url}/\n"
            f"  metrics  {url}/metrics\n"
            f"  logs     {self._logs}\n"
            f"  cause    {_own_command()} diagnose --timezone UTC {self._logs}\n"
            f"It takes {self._replay.seconds:.0f} s (--speed changes that). Ctrl-C stops it and removes the logs.\n",
            flush=True,
        )

    def tick(self, live: Live) -> None:
        now = time.time()
        for happening in self._replay.advance(now):
            print(time.strftime("%H:%M:%S"), happening, flush=True)
        if live.ready and now - self._said_at >= _REPORT_EVERY:
            page = live.page().decode()
            totals = "  ".join(f"{name} {sum(_values(page, name + '_total')):<2.0f}" for name in _WATCHED)
            cut_off = _values(page, "collector_reachable").count(0)
            summary = f"{totals}  daemons without a collector: {cut_off}"
            if summary != self._said:
                print(time.strftime("%H:%M:%S"), " ", summary, flush=True)
            self._said, self._said_at = summary, now


def _own_command() -> str:
    """As it was typed, since it may not be on the PATH."""
    return sys.argv[0] if PROGRAM in Path(sys.argv[0]).name else f"{sys.executable} -m exporter"


def _values(page: str, metric: str) -> list[float]:
    return [float(value) for value in re.findall(rf"^htcondor_log_{metric}{{.*}} (\S+)$", page, re.MULTILINE)]
