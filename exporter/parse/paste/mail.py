"""Take a saved mail, or a mailbox of them, apart. Its headers say how each part is encoded."""

from __future__ import annotations

import email
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from typing import NamedTuple, cast

from exporter.parse.paste.markup import text_of_html

_NEXT_IN_MAILBOX = re.compile(rb"(?m)^(?=From \S+ +\w{3} \w{3} +\d)")


class MailPart(NamedTuple):
    file: str  # An attachment has a name, and the letter has none.
    content: bytes


def has_mime_headers(head: bytes) -> bool:
    return "Content-Type" in email.message_from_bytes(head)


def parts_of(data: bytes) -> list[MailPart]:
    """Return the letters' plain text, and then the attachments as they were sent."""
    mails = map(email.message_from_bytes, _NEXT_IN_MAILBOX.split(data))
    return sorted((part for mail in mails for part in _parts(mail)), key=lambda part: bool(part.file))


def _parts(message: Message) -> Iterator[MailPart]:
    if message.is_multipart():
        for number, inner in enumerate(cast("list[Message]", message.get_payload())):
            # Alternatives repeat the letter, the plainest first. A later one may still hold attachments.
            is_repeat = number and message.get_content_subtype() == "alternative"
            yield from (part for part in _parts(inner) if part.file or not is_repeat)
        return
    content = cast("bytes", message.get_payload(decode=True))
    if file := message.get_filename():
        yield MailPart(file, content)
        return
    with suppress(LookupError, ValueError):  # Mail programs make up names such as `unknown-8bit`.
        content = content.decode(message.get_content_charset("utf-8"), errors="replace").encode()
    yield MailPart("", text_of_html(content) if message.get_content_subtype() == "html" else content)
