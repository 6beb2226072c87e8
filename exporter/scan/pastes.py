"""Find the logs in a small text with no name to go by, which may be a mail that quotes several."""

from __future__ import annotations

import re

from exporter.config.settings import Source
from exporter.parse.header import Dialect
from exporter.parse.paste.repair import repair_if_pasted, whole_lines
from exporter.parse.paste.titles import find_titles
from exporter.scan.joined import JoinedLog, split_logs
from exporter.scan.spool import Spool


def logs_in(data: bytes, source: Source, now: float) -> list[JoinedLog]:
    """Repair the text if it is a paste, and split it into its logs."""
    given = whole_lines(_without_envelope(data, source.dialect))
    text = repair_if_pasted(given, source.dialect)
    return split_logs(Spool([text]), find_titles(given, text, source.dialect), source, now)


def _without_envelope(data: bytes, dialect: Dialect) -> bytes:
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
        texts.append(title + repair_if_pasted(whole_lines(content), dialect))
    return b"".join(texts)
