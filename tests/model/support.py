"""One host's logs, read into a ledger as the one-shot commands or `serve` would."""

import json
import math
from pathlib import Path

from exporter import jsonstate
from exporter.classify.stream import LogStream, StreamState
from exporter.config.settings import Limits, Settings, Source
from exporter.hosts.pipeline import ALWAYS, Batch, HostPipeline
from exporter.model.host import State
from exporter.model.ledger import LedgerState
from exporter.parse.lognames import read_name
from tests.classify.support import NOW, OPTIONS, T0, log


def reloaded(kind, state):
    return jsonstate.load(kind, json.loads(json.dumps(jsonstate.dump(state))))


class Host:
    def __init__(self, collectors=(), update_interval=300, max_peers=40, max_collectors=16, **source):
        self.source = Source(Path(), "host", collectors=collectors, **source)
        limits = Limits(peers=max_peers, collectors=max_collectors)
        self.settings = Settings((self.source,), update_interval=update_interval, limits=limits)
        self.pipeline, self.streams = HostPipeline(self.settings, self.source), {}

    @property
    def ledger(self):
        return self.pipeline.ledger

    def feed(self, name, text, since=ALWAYS):
        daemon = read_name(name).daemon
        stream = self.streams.setdefault(name, LogStream(name, StreamState(daemon), OPTIONS))
        found = stream.feed(text, NOW, name)
        self.pipeline.take(Batch(daemon, name, found, stream.state.time), since)

    def scan(self, **logs):
        """Read these logs, each a sequence of lines, to their ends."""
        for name, lines in logs.items():
            self.feed(name, log(*lines))
        return self.finish()

    def finish(self):
        for stream in self.streams.values():
            self.ledger.apply(stream.release())
        self.ledger.advance(math.inf)
        return self

    def follow(self, name, *lines, clock):
        """Read lines as they come, with no other log known to be behind."""
        self.feed(name, log(*lines))
        self.ledger.advance(math.inf, T0 + clock)
        return self

    def restart(self):
        """Go on from a checkpoint."""
        self.pipeline = HostPipeline(self.settings, self.source, reloaded(LedgerState, self.ledger.state()))
        for name, stream in self.streams.items():
            self.streams[name] = LogStream(name, reloaded(StreamState, stream.state), OPTIONS)

    @property
    def restarts(self):
        counts = self.ledger.counts.items()
        return {f"{daemon} {labels[0]}": n for (daemon, (kind, labels)), n in counts if kind == "restart"}

    def state(self, daemon, at):
        """`up`, `off` or `failed`."""
        status = self.at(at).daemons[daemon]
        return "up" if status.is_up else "failed" if status.state is State.DOWN else "off"

    def at(self, second):
        return self.ledger.host("host", "condor", T0 + second)

    def reachable(self, daemon, at):
        return {each.collector: each.reachable for each in self.ledger.collectors.statuses(daemon, T0 + at)}

    def peers(self, daemon):
        table = self.ledger.peers[daemon]
        return {**table.counts, "other": table.other}


def started(daemon, pid=900):
    return f'Started DaemonCore process "/usr/sbin/condor_{daemon}", pid and pgroup = {pid}'


def ended(daemon, how="exited with status 0", pid=900):
    return f"The {daemon.upper()} (pid {pid}) {how}"


def signalled(daemon, pid=900):
    return f"Sent SIGTERM to {daemon.upper()} (pid {pid})"


def due(daemon, seconds=10):
    return f"restarting /usr/sbin/condor_{daemon} in {seconds} seconds"


def exiting(daemon, status=0):
    return f"**** condor_{daemon} (condor_{daemon.upper()}) pid 900 EXITING WITH STATUS {status}"
