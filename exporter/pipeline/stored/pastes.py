"""Small text with no name to go by may be a mail that quotes several logs. Sort its lines by daemon."""

from __future__ import annotations

import re

from exporter.classify.sniff import sniff_daemon
from exporter.config.settings import Source
from exporter.follow.discovery import name_of
from exporter.parse import paste
from exporter.parse.lognames import UNKNOWN


def logs_in(data: bytes, source: Source) -> dict[str, bytes]:
    """Each daemon's lines, with blank lines in place of the others, so that all keep their numbers."""
    lines_of: dict[str, list[bytes]] = {}
    daemon, skipped = UNKNOWN, False
    for section in paste.sections(paste.whole_lines(_without_envelope(data)), source.dialect):
        text, name = b"\n".join(section.lines), name_of(section.title, source.names)
        if not section.continues:
            daemon, skipped = name.daemon or UNKNOWN, bool(name.skipped)
        if not name.daemon and not name.skipped and (told := sniff_daemon(text)) != UNKNOWN:
            daemon, skipped = told, False
        if not skipped and source.dialect.stamps.search(text):
            lines = lines_of.setdefault(daemon, [])
            lines += [b""] * (section.first_line - len(lines)) + section.lines
    return {daemon: b"\n".join(lines) + b"\n" for daemon, lines in lines_of.items()}


def _without_envelope(data: bytes) -> bytes:
    """A saved mail (.eml) has its text twice, as plain text and as HTML, and its attachments in base64."""
    if not re.match(rb"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?i:content-type: *multipart/)", data):
        return data
    import email

    texts, has_plain_text = [], False
    for part in email.message_from_bytes(data).walk():
        content, file = part.get_payload(decode=True), part.get_filename()
        if not isinstance(content, bytes) or (has_plain_text and not file):
            continue
        has_plain_text = has_plain_text or not file
        title = f"==> {file} <==\n".encode(errors="replace") if file else b""
        texts.append(title + paste.whole_lines(content))
    return b"".join(texts)
