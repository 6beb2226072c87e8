"""Facts about the starts and ends of long-lived daemons. Of other processes, only a crash is one."""

from __future__ import annotations

from exporter.events.fact import Fact, UnknownFact, parsed
from exporter.parse.lognames import binary_name

CLEAN_EXITS = (0, 99)  # With 99, a daemon asks not to be started again.


class LifeCycle(Fact):
    """The ledger puts these in time order across a host's logs before it acts on them."""


class OwnLifeCycle(LifeCycle):
    """A daemon's log says this of that daemon."""


class Banner(OwnLifeCycle):
    kind = "started"


class BannerVersion(OwnLifeCycle):
    kind = "version"
    version: str = parsed("")


class BannerPid(OwnLifeCycle):
    kind = "pid"
    pid: str = parsed("")


class RanBefore(OwnLifeCycle):
    kind = "ran_before"
    touched: str = parsed("", varies=True)  # The last run touched the log at this local time, which has no year.


class Stopping(OwnLifeCycle):
    kind = "stopping"
    explains = True
    reason: str = ""


class Exited(OwnLifeCycle):
    kind = "exited"
    status: int = parsed(0)


class Crash(OwnLifeCycle):
    """A process ends without an orderly exit. With another pid than the daemon's, it is only a forked worker."""

    explains = True
    pid: str = parsed("", varies=True)


class FatalError(Crash):
    """`parse/fatalerrors.py` fills the fields, unless the rule gives the trouble."""

    kind = "fatal_error"
    trouble: str = ""
    setting: str = ""
    path: str = parsed("", varies=True)
    errno: int = 0
    shape: int = 0  # Errors that differ only in names and numbers have the same.
    text: bytes = parsed(b"", varies=True)  # These are its own words. Under this name they are withheld as lines are.


class UnhandledException(Crash):
    """Windows has this in place of a signal."""

    kind = "unhandled_exception"


class GaveUp(Crash):
    """The daemon shuts itself down over an error, and yet exits with status 0."""

    kind = "gave_up"


class LastLine(Fact):
    """One of the lines just before a daemon's end. Its event has the time of that end."""

    kind = "last_line"
    explains = True
    place: int = 0  # So many of them come after it.
    text: bytes = parsed(b"", varies=True)  # Only the very last has its message here.


class CaughtSignal(Crash):
    """The line has no header, so its event has the time of the line before, and no pid."""

    kind = "caught_signal"
    signal: int = parsed(0)


class StackDump(Crash):
    """The line has no header, so its event has the time of the line before, which can be far earlier."""

    kind = "stack_dump"
    dumped_at: int = parsed(0, varies=True)


class ParentLost(OwnLifeCycle):
    kind = "parent_lost"


class CommandSocket(OwnLifeCycle):
    """The peer is the daemon's own address."""

    kind = "command_socket"


class Misconfigured(OwnLifeCycle):
    kind = "misconfigured"
    explains = True
    setting: str = parsed("", lambda name: name.decode().upper()[:80])
    needs_restart: bool = False  # A reconfiguration does not put it right.


class Tunnelling(OwnLifeCycle):
    """The host's collector is the inside broker of USE_OUTBOUND_CCB, and not one of the pool's."""

    kind = "tunnelling"


class Rereading(OwnLifeCycle):
    """The daemon begins to read its configuration again."""

    kind = "rereading"
    explains = True


class Reread(OwnLifeCycle):
    """The master has read its configuration again, and lives."""

    kind = "reread"
    explains = True


class DrainBegan(OwnLifeCycle):
    kind = "drain_began"
    explains = True


class DrainEnded(OwnLifeCycle):
    kind = "drain_ended"
    explains = True


class Hibernating(OwnLifeCycle):
    kind = "hibernating"


class MasterLifeCycle(LifeCycle):
    """The master's log says this of its children, or of all daemons together."""


class ChildByBinary(MasterLifeCycle):
    binary: str = parsed("", binary_name)


class ChildByName(MasterLifeCycle):
    name: str = parsed("", lambda name: name.decode(errors="replace").lower())  # DAEMON_LIST gives the name.
    pid: str = parsed("", varies=True)


class ChildStarted(ChildByBinary):
    kind = "child_started"
    pid: str = parsed("", varies=True)


class ChildNotStarted(ChildByBinary):
    kind = "child_not_started"
    errno: int = parsed(0)


class ChildDue(ChildByBinary):
    kind = "child_due"
    seconds: int = parsed(0, varies=True)


class ChildUpgraded(ChildByBinary):
    kind = "child_upgraded"


class ChildSwitchedOff(ChildByName):
    kind = "child_switched_off"
    explains = True


class ChildSwitchedOn(ChildByName):
    kind = "child_switched_on"


class ChildSignalled(ChildByName):
    kind = "child_signalled"


class ChildHung(MasterLifeCycle):
    kind = "child_hung"
    pid: str = parsed("", varies=True)


class ChildExited(ChildByName):
    """A Windows exception has neither a status nor a signal."""

    kind = "child_exited"
    status: int | None = parsed(None)
    signal: int = parsed(0)
    hung: bool = parsed(False)


class ChildrenStarted(MasterLifeCycle):
    kind = "children_started"


class SecondMaster(MasterLifeCycle):
    kind = "not_alone"


class MasterLeaving(MasterLifeCycle):
    kind = "master_leaving"
    returns: bool = False


class DaemonUp(Fact):
    """The ledger derives one for each start, whichever logs show it."""

    kind = "start"
    explains = True


class NewVersion(Fact):
    """The ledger derives this from a banner with another version than the one before."""

    kind = "new_version"
    explains = True


class LastAlive(Fact):
    """The ledger derives this from a banner. It dates an end that was not logged."""

    kind = "last_alive"
    ago: float = 0.0


class DaemonDown(Fact):
    """The ledger derives one for each log that shows a daemon's end. `shown_by` is the fact of that line."""

    kind = "stop"
    reason: str = ""
    shown_by: Fact = UnknownFact()

    @property
    def status(self) -> int | None:
        return self.shown_by.status if isinstance(self.shown_by, ChildExited | Exited) else None

    @property
    def signal(self) -> int:
        return self.shown_by.signal if isinstance(self.shown_by, ChildExited | CaughtSignal) else 0
