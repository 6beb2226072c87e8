"""What one message means taken alone, before the lines around it are looked at."""

from __future__ import annotations

from collections.abc import Mapping
from operator import itemgetter

from exporter.classify.rule import MAX_FIELD, Action, Groups, Rule
from exporter.events.counted import Failure
from exporter.events.fact import Fact, variant
from exporter.events.families import SOCKET_REASONS, AuthFailure, SocketError
from exporter.events.lifecycle import FatalError
from exporter.parse import oserrors
from exporter.parse.addresses import Peer, parse_peer
from exporter.parse.error_shapes import shape_of
from exporter.parse.fatalerrors import sort_fatal_error, words_of
from exporter.records import dataclass

_LONGEST_RETRY = 86400
_MAX_MEANINGS = 64  # An access point has about so many owners with running jobs.
_NOBODY = Peer()
_REJECTED = AuthFailure(as_client=True)
_IGNORE, _STALE_SESSION = Action.IGNORE, Action.STALE_SESSION  # To look a member up on its class is slow.


@dataclass(slots=True)
class Message:
    """Lines with the same text can share one, so it is never changed once the matcher has given it out."""

    # The fields up to `retry_seconds` have the order of `_Meaning`.
    rule: Rule
    fact: Fact | None  # A rule with an action states none.
    ignored: bool = False
    quotable: bool = True  # A report can cite the line, so it needs a number.
    # It falls under one rule, holds no secret, needs no line before it, and cannot have another glued to it.
    is_simple: bool = True
    # If the line tells of a failed connection, these say how it failed, and what that counts as.
    op: str = ""
    reason: str = ""
    connection_failure: Failure | None = None
    method_failed: bool = False  # The stack shows that a method of authentication was tried, and failed.
    retry_seconds: int | None = None
    peer: Peer | None = None
    subject: bytes = b""
    also: Message | None = None  # This is what the next rule that matches makes of it.

    def that_looks_back(self) -> Message | None:
        return self if self.rule.looks_back else self.also and self.also.that_looks_back()


# These are a message's first fields, up to `retry_seconds`. They do not depend on whom it is about.
_Meaning = tuple[Rule, Fact | None, bool, bool, bool, str, str, Failure | None, bool, int | None]


class MessageMaker:
    """Makes one rule's messages. Most differ only in their peer and subject, so the latest meanings are kept."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self._meanings = rule, dict[object, _Meaning]()
        self._has_peer, self._has_subject = "peer" in rule.group_names, "subject" in rule.group_names
        self._names = sorted(rule.group_names - {"peer", "subject"})
        self._texts = itemgetter(*self._names) if self._names else None

    def make(self, groups: Groups) -> Message:
        texts = self._texts and self._texts(groups)
        if (meaning := self._meanings.get(texts)) is None:
            if len(self._meanings) >= _MAX_MEANINGS:
                self._meanings.clear()
            meaning = self._meanings[texts] = _meaning(self.rule, {name: groups[name] or b"" for name in self._names})
        message = Message(*meaning)
        if self._has_subject and (text := groups["subject"]):
            message.subject = text[:MAX_FIELD]
        if self._has_peer and (text := groups["peer"]) and (peer := parse_peer(text[:MAX_FIELD])) != _NOBODY:
            message.peer = peer
        return message


def _meaning(rule: Rule, groups: Mapping[str, bytes]) -> _Meaning:
    fact, group = rule.fact, groups.get
    if rule.field_parsers and fact:
        fact = rule.filled(fact, groups)
    if rule.kind is FatalError and (said := group("detail")):
        words = words_of(said)[0][:MAX_FIELD]
        fact = FatalError(**sort_fatal_error(said)._asdict(), shape=shape_of(words), text=words)
    ignored, is_simple = rule.kind is _IGNORE, not (rule.unterminated or rule.looks_back)
    is_quotable = not (ignored or (fact is not None and fact.routine))
    op = reason = ""
    failure: Failure | None = None
    method_failed = False
    if stack := group("stack"):
        op, reason = oserrors.stack_fault(stack)
        if op in SOCKET_REASONS:
            failure = _FROM_STACK[op, reason]
        elif op == "auth":
            failure = (fact if isinstance(fact, AuthFailure) else _REJECTED).because(reason)
        else:
            method_failed = oserrors.method_failed(stack)
    elif isinstance(fact, SocketError):
        detail = group("detail", b"")
        op, reason = fact.op, oserrors.socket_reason(detail) or fact.reason
        if op in SOCKET_REASONS:
            failure = _socket_error(fact, reason, detail)
    elif isinstance(fact, AuthFailure):
        op, reason, failure = "auth", fact.reason, fact
    elif rule.kind is _STALE_SESSION:
        op, reason = "session", "stale"
    retry_seconds = min(int(retry[:9]), _LONGEST_RETRY) if (retry := group("retry")) and retry.isdigit() else None
    return rule, fact, ignored, is_quotable, is_simple, op, reason, failure, method_failed, retry_seconds


def _socket_error(stated: SocketError, reason: str, detail: bytes = b"") -> SocketError:
    error = stated.because(reason if reason in SOCKET_REASONS[stated.op] else "other")
    return variant(error, by_kernel=True) if reason == "timeout" and oserrors.kernel_gave_up(detail) else error


_FROM_STACK = {
    (op, reason): _socket_error(SocketError(op=op), reason) for op, reason in oserrors.FAULTS if op in SOCKET_REASONS
}
