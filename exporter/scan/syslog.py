"""Turn syslog files, the output of `journalctl` and this machine's journal into each host's logs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import field
from itertools import chain, islice

from exporter.config.settings import Source
from exporter.follow.files import BLOCK
from exporter.hosts.syslog import describe_drop, own_records, trusted_users
from exporter.parse.relay import Log, Relay
from exporter.parse.relaystate import RelayState
from exporter.parse.secrets import printable
from exporter.parse.syslog import DROPPED, Record, entries, from_json, from_text, is_json
from exporter.records import dataclass
from exporter.scan.spool import Spool

_AT_ONCE = 20_000
_FIRST_PERSON = 1000  # Where HTCondor's user is not known, any of the system's users may be it.
_PATIENCE = 1.0


@dataclass
class Share:
    """A share is what one syslog has of one log."""

    spool: Spool
    pieces: list[tuple[int, int]] = field(default_factory=list)

    def blocks(self) -> Iterator[bytes]:
        block = bytearray()
        for start, end in self.pieces:
            block += self.spool.read_in_any_process(start, end)
            if len(block) >= BLOCK:
                yield bytes(block)
                block.clear()
        yield bytes(block)


class Syslog:
    """One syslog, with its rotated files. All of it is read at once, and waits in a spool."""

    def __init__(self) -> None:
        self.shares: dict[str, dict[Log, Share]] = {}  # The first key is the host.
        self.drops: dict[str, str] = {}  # Each host whose journald has dropped lines has the words for that.
        self.strangers: Counter[int] = Counter()  # Each of these users has logged so often in a daemon's name.
        self._relays: dict[str, Relay] = {}
        self._spool = Spool(())

    def add_file(self, blocks: Iterator[bytes]) -> None:
        """This raises the OSError of `blocks`, after all that came before it."""
        first = next(blocks, b"")
        lines = (line.removesuffix(b"\r") for block in chain([first], blocks) for line in block.split(b"\n")[:-1])
        if is_json(first):
            self._add(from_json(entries(line for line in lines if b"condor" in line), self._is_trusted))
        else:
            self._add(from_text(lines))

    def add_journal(self, source: Source) -> None:
        """This raises JournalError."""
        from exporter.follow.journalctl import ANY_SYSTEM_ENTRY, no_entries, of_htcondor

        if not list(_output(*ANY_SYSTEM_ENTRY)):
            raise no_entries()
        users = trusted_users(source)
        records = own_records(entries(_output(*of_htcondor(users))), source, users)
        self._add(each._replace(host=source.host) for each in records)

    def _is_trusted(self, user: int) -> bool:
        if user >= _FIRST_PERSON:
            self.strangers[user] += 1
        return user < _FIRST_PERSON

    def _add(self, records: Iterator[Record]) -> None:
        while True:
            batch: list[Record] = []
            try:
                batch.extend(islice(records, _AT_ONCE))
            finally:
                self._sort(batch)
            if not batch:
                return

    def _sort(self, records: Iterable[Record]) -> None:
        by_host: dict[str, list[Record]] = {}
        for record in records:
            if record.daemon == DROPPED:
                self.drops[printable(record.host)] = describe_drop(record)
            else:
                by_host.setdefault(record.host, []).append(record)
        for name, own in by_host.items():
            host, spool = printable(name), self._spool
            for log, lines in self._relays.setdefault(host, Relay(RelayState())).sort(own).items():
                share = self.shares.setdefault(host, {}).setdefault(log, Share(spool))
                share.pieces.append((spool.size, spool.size + len(lines)))
                spool.append(lines)


def without_repeats(share: Share, earlier: list[Share]) -> Iterator[bytes]:
    """A syslog daemon can write a message to several files, such as `syslog` and `daemon.log`."""
    seen = {hash(line) for each in earlier for block in each.blocks() for line in block.splitlines()}
    for block in share.blocks():
        yield b"".join(line + b"\n" for line in block.splitlines() if hash(line) not in seen) if seen else block


def _output(*arguments: str) -> Iterator[bytes]:
    from exporter.follow.journalctl import Journalctl

    run = Journalctl(*arguments)
    try:
        while not run.has_ended:
            yield from run.lines(_PATIENCE)
        run.finish()
    finally:
        run.close()
