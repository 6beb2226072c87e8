"""Find the logs in a small text or a saved mail, which may quote several."""

from __future__ import annotations

import io
from typing import NamedTuple

from exporter.config.settings import Source
from exporter.follow import files
from exporter.parse.header import Dialect
from exporter.parse.paste.repair import repair, repair_if_pasted, whole_lines
from exporter.parse.paste.titles import find_titles
from exporter.scan.joined import JoinedLog, split_logs
from exporter.scan.spool import Spool
from exporter.scan.unreadable import Unreadable, refuse_unmarked_utf_16

_LARGEST_ATTACHMENT = 64 << 20  # A mail is held in memory, and gzip can unpack to any size.


class Text(NamedTuple):
    given: bytes
    repaired: bytes


def logs_in(data: bytes, source: Source, now: float) -> list[JoinedLog]:
    """Repair the text if it is a paste, and split it into its logs."""
    texts, offset = texts_in(data, source.dialect), 0
    titles: dict[int, str | None] = {}
    for given, repaired in texts:
        titles |= {offset + at: title for at, title in find_titles(given, repaired, source.dialect).items()}
        offset += len(repaired)
    return split_logs(Spool(text.repaired for text in texts), titles, source, now)


def is_a_mail(data: bytes) -> bool:
    head = data[: files.HEAD]
    if b"content-type:" not in head.lower():  # A log need not wait for the import.
        return False
    from exporter.parse.paste.mail import has_mime_headers

    return has_mime_headers(head)


def texts_in(data: bytes, dialect: Dialect) -> list[Text]:
    """Return the one text, or a mail's letter and attachments. An attachment that cannot be read raises OSError."""
    if not is_a_mail(data):
        return [_text(b"", data, dialect)]
    from exporter.parse.paste.mail import parts_of

    texts = []
    for file, content in parts_of(data):
        if file:
            texts.append(_text(f"==> {file} <==\n".encode(errors="replace"), _unpacked(file, content), dialect))
        else:
            texts.append(Text(letter := whole_lines(content), repair(letter, dialect)))
    return texts


def _text(title: bytes, data: bytes, dialect: Dialect) -> Text:
    given = whole_lines(data)
    return Text(title + given, title + repair_if_pasted(given, dialect))


def _unpacked(file: str, content: bytes) -> bytes:
    if content.startswith(files.GZIP_MAGIC):
        with files.gzip_errors():
            content = files.unzipped(io.BytesIO(content)).read(_LARGEST_ATTACHMENT + 1)
    if len(content) > _LARGEST_ATTACHMENT:
        raise Unreadable(f"its attachment {file} is too large; save it, and give that file")
    refuse_unmarked_utf_16(content, f"its attachment {file}")
    return content
