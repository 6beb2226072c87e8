"""What one message means taken alone, before the lines around it are looked at."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from exporter.classify.rule import MAX_FIELD, Action, Groups, Rule
from exporter.events.counted import Failure
from exporter.events.fact import Fact
from exporter.events.families import SOCKET_REASONS, AuthFailure, SocketError
from exporter.parse import oserrors
from exporter.parse.addresses import Peer, parse_peer

_LONGEST_RETRY = 86400


@dataclass(slots=True)
class Message:
    """All lines with the same text share one, so it is never changed once the matcher has given it out."""

    rule: Rule
    fact: Fact | None  # A rule with an action states none.
    peer: Peer | None = None
    subject: bytes = b""
    # If the line tells of a failed connection, these say how it failed, and what that counts as.
    op: str = ""
    reason: str = ""
    connection_failure: Failure | None = None
    method_failed: bool = False  # The stack shows that a method of authentication was tried, and failed.
    retry_seconds: int | None = None
    quotable: bool = True  # A report can cite the line, so it needs a number.
    has_secret: bool = False
    also: Message | None = None  # This is what the next rule that matches makes of it.


def read_message(rule: Rule, groups: Groups) -> Message:
    fact = rule.fact(groups)
    message = Message(rule, fact, quotable=not (fact.routine if fact else rule.event is Action.IGNORE))
    if groups:
        if text := groups.get("peer"):
            peer = parse_peer(text[:MAX_FIELD])
            message.peer = peer if any(peer) else None
        message.subject = groups.get("subject", b"")[:MAX_FIELD]
        if (retry := groups.get("retry", b"")).isdigit():
            message.retry_seconds = min(int(retry[:9]), _LONGEST_RETRY)
    detail = groups.get("detail", b"")
    if stack := groups.get("stack"):
        message.op, message.reason = oserrors.stack_fault(stack)
        message.method_failed = b"AUTHENTICATE:1004" in stack and b"AUTHENTICATE:1006" not in stack
    elif isinstance(fact, SocketError):
        message.op, message.reason = fact.op, oserrors.socket_reason(detail) or fact.reason
    elif isinstance(fact, AuthFailure):
        message.op, message.reason = "auth", fact.reason
    elif rule.event is Action.STALE_SESSION:
        message.op, message.reason = "session", "stale"
    if message.op in SOCKET_REASONS:
        stated = fact if isinstance(fact, SocketError) else SocketError()
        by_kernel = message.reason == "timeout" and oserrors.kernel_gave_up(detail)
        message.connection_failure = _socket_error(stated, message.op, message.reason, by_kernel)
    elif message.op == "auth":
        own = fact if isinstance(fact, AuthFailure) else AuthFailure(as_client=True)
        message.connection_failure = replace(own, reason=message.reason)
    return message


@lru_cache(maxsize=256)
def _socket_error(stated: SocketError, op: str, reason: str, by_kernel: bool) -> SocketError:
    return replace(stated, op=op, reason=reason if reason in SOCKET_REASONS[op] else "other", by_kernel=by_kernel)
