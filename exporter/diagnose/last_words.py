"""What a process said as it died, and what follows from that for the summary, the gist and the advice."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exporter.diagnose import wording
from exporter.events.event import Event
from exporter.events.lifecycle import Crash, FatalError, GaveUp, LastLine
from exporter.model.host import Host
from exporter.parse.fatalerrors import error_text
from exporter.parse.secrets import display

# Each kind of trouble has the words that follow "It", and those of its gist. It also names the variant of the advice.
_TROUBLES = {
    "permission": ("has no permission for {file}", "has no permission for {file}"),
    "missing": ("cannot find {file}, or the folder for it", "cannot find {file}"),
    "file": ("cannot read or write {file}", "cannot read or write {file}"),
    "corrupt": ("found {database} corrupt", "found its database corrupt"),
    "spool_version": ("cannot use a spool that another version has written", "cannot use its spool"),
    "resource": ("is short of a resource, or its storage fails", "is short of a resource"),
    "log": ("cannot write its log", "cannot write its log"),
    "lock": ("cannot lock {file}, which another instance may hold", "cannot get its lock"),
    "network": ("cannot listen for commands", "cannot listen for commands"),
    "procd": ("cannot work with the procd, which tracks HTCondor's processes", "lost the procd"),
    "credentials": ("did not get the users' credentials", "gets no credentials"),
    "account": ("cannot use an account that it needs", "cannot use an account"),
    "peer": ("lost another process that it depends on", "lost a process that it needs"),
    "job": ("could not handle a job", "died over a job"),
    "setting": ("cannot use {setting}", "cannot use a setting"),
    "slots": ("cannot make its slots as configured", "cannot make its slots"),
    "assertion": ("failed one of its own assertions", "failed an assertion"),
    "internal": ("met a state that its code does not allow for", "met an internal error"),
}
_DATABASES = {"schedd": "the job queue, job_queue.log,", "negotiator": "the users' priorities, Accountantnew.log,"}
_ANY_DATABASE = "its transaction log (for a schedd that is the job queue, job_queue.log)"
# A gist becomes a label, so it names only files whose names are HTCondor's own.
_IN_SPOOL = ("job_queue.log", "Accountantnew.log", "spool_version", "history")
_OWN_FILES = (*_IN_SPOOL, "InstanceLock", "shared_port_ad")


class Reason(NamedTuple):
    sentence: str = ""
    gist: str = ""
    variant: str = "exited"  # This is of the advice on `daemon_crashed`.
    setting: str = ""
    path: str = ""

    @property
    def blanks(self) -> dict[str, str]:
        return {"setting": self.setting, "path": self.path}


def leading_to(host: Host, end: Event) -> list[Event]:
    """The lines that the daemon logged just before that line on its end."""
    lines = host.lines(end.origin.daemon, LastLine, end.time, end.time)
    return [each for each in lines if each.origin.log == end.origin.log]


def reason_in(lines: Sequence[Event]) -> Reason:
    """Why the process died, by the last of these lines on its crash."""
    last = next((each for each in reversed(lines) if isinstance(each.fact, Crash)), None)
    if last is None:
        return Reason()
    fact, daemon = last.fact, last.origin.daemon
    if not isinstance(fact, FatalError):
        return Reason(variant="fatal" if isinstance(fact, GaveUp) else "died")
    if fact.trouble not in _TROUBLES:
        return Reason(variant="fatal")
    words, gist = _TROUBLES[fact.trouble]
    path = fact.path
    words = words.format(
        file=path or "a file", setting=fact.setting or "a setting", database=_DATABASES.get(daemon, _ANY_DATABASE)
    )
    name = re.split(r"[/\\]", path)[-1].removesuffix(".tmp")
    gist = f"the {wording.spoken(daemon)} {gist.format(file=name if name in _OWN_FILES else 'a file')}"
    error = f" ({error_text(fact.errno)})" * bool(fact.errno)
    variant = "spool_permission" if fact.trouble == "permission" and name in _IN_SPOOL else fact.trouble
    return Reason(f"It {words}{error}.", gist, variant, fact.setting, path)


def quotation(lines: Iterable[Event | None]) -> str:
    """A sentence with the daemon's own words. It is log text, so it is only for those who may see lines."""
    facts = [each.fact for each in lines if each]
    fatal = [each.text for each in facts if isinstance(each, FatalError)]
    said = [*filter(None, fatal or (each.text for each in facts if isinstance(each, LastLine)))]
    return f'Its last words were: "{display(said[-1])}"' if said else ""
