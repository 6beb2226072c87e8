"""What one message means taken alone, before the lines around it are looked at."""

from __future__ import annotations

from dataclasses import dataclass

from exporter.classify.rule import MAX_FIELD, Action, Groups, Rule
from exporter.events.counted import Failure
from exporter.events.fact import Fact, variant
from exporter.events.families import SOCKET_REASONS, AuthFailure, SocketError
from exporter.events.lifecycle import FatalError
from exporter.parse import oserrors
from exporter.parse.addresses import Peer, parse_peer
from exporter.parse.error_shapes import shape_of
from exporter.parse.fatalerrors import sort_fatal_error, words_of

_LONGEST_RETRY = 86400
_NOBODY = Peer()
_REJECTED = AuthFailure(as_client=True)
_IGNORE, _STALE_SESSION = Action.IGNORE, Action.STALE_SESSION  # To look a member up on its class is slow.


@dataclass(slots=True)
class Message:
    """Lines with the same text can share one, so it is never changed once the matcher has given it out."""

    rule: Rule
    fact: Fact | None  # A rule with an action states none.
    ignored: bool = False
    quotable: bool = True  # A report can cite the line, so it needs a number.
    # It falls under one rule, holds no secret, needs no line before it, and cannot have another glued to it.
    is_simple: bool = True
    also: Message | None = None  # This is what the next rule that matches makes of it.
    peer: Peer | None = None
    subject: bytes = b""
    # If the line tells of a failed connection, these say how it failed, and what that counts as.
    op: str = ""
    reason: str = ""
    connection_failure: Failure | None = None
    method_failed: bool = False  # The stack shows that a method of authentication was tried, and failed.
    retry_seconds: int | None = None

    def that_looks_back(self) -> Message | None:
        return self if self.rule.looks_back else self.also and self.also.that_looks_back()


def read_message(rule: Rule, groups: Groups) -> Message:
    fact, group = rule.fact, groups.get
    if rule.field_parsers and fact:
        fact = rule.filled(fact, groups)
    if rule.kind is FatalError and (said := group("detail")):
        words = words_of(said)[0][:MAX_FIELD]
        fact = FatalError(**sort_fatal_error(said)._asdict(), shape=shape_of(words), text=words)
    ignored, is_simple = rule.kind is _IGNORE, not (rule.unterminated or rule.looks_back)
    is_routine = fact is not None and fact.routine
    message = Message(rule, fact, ignored, not (ignored or is_routine), is_simple)
    if (text := group("peer")) and (peer := parse_peer(text[:MAX_FIELD])) != _NOBODY:
        message.peer = peer
    if subject := group("subject"):
        message.subject = subject[:MAX_FIELD]
    if is_routine:
        return message
    if (retry := group("retry")) and retry.isdigit():
        message.retry_seconds = min(int(retry[:9]), _LONGEST_RETRY)
    if stack := group("stack"):
        message.op, message.reason = op, reason = oserrors.stack_fault(stack)
        if op in SOCKET_REASONS:
            message.connection_failure = _FROM_STACK[op, reason]
        elif op == "auth":
            message.connection_failure = (fact if isinstance(fact, AuthFailure) else _REJECTED).because(reason)
        else:
            message.method_failed = oserrors.method_failed(stack)
    elif isinstance(fact, SocketError):
        detail = group("detail", b"")
        message.op, message.reason = fact.op, oserrors.socket_reason(detail) or fact.reason
        if fact.op in SOCKET_REASONS:
            message.connection_failure = _socket_error(fact, message.reason, detail)
    elif isinstance(fact, AuthFailure):
        message.op, message.reason, message.connection_failure = "auth", fact.reason, fact
    elif rule.kind is _STALE_SESSION:
        message.op, message.reason = "session", "stale"
    return message


def _socket_error(stated: SocketError, reason: str, detail: bytes = b"") -> SocketError:
    error = stated.because(reason if reason in SOCKET_REASONS[stated.op] else "other")
    return variant(error, by_kernel=True) if reason == "timeout" and oserrors.kernel_gave_up(detail) else error


_FROM_STACK = {
    (op, reason): _socket_error(SocketError(op=op), reason) for op, reason in oserrors.FAULTS if op in SOCKET_REASONS
}
