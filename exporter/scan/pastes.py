"""Find the logs in a small text or a saved mail, which may quote several."""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from exporter.config.settings import Source
from exporter.follow import files
from exporter.parse.header import Dialect
from exporter.parse.lognames import UNKNOWN_PACKING, read_name
from exporter.parse.paste.repair import repair, repair_if_pasted, whole_lines
from exporter.parse.paste.titles import find_titles
from exporter.scan.stored import StoredFile, content_of, is_an_archive, unpacked_head
from exporter.scan.unreadable import Unreadable, refuse_unmarked_utf_16

if TYPE_CHECKING:
    from exporter.scan.joined import JoinedLog

_LARGEST_ATTACHMENT = 64 << 20  # A mail is held in memory, and an attachment can unpack to any size.


class Text(NamedTuple):
    given: bytes
    repaired: bytes


def logs_in(data: bytes, source: Source, now: float) -> list[JoinedLog]:
    """Repair the text if it is a paste, and split it into its logs."""
    from exporter.scan.joined import split_logs
    from exporter.scan.spool import Spool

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
            for name, log in _attached(file, content):
                texts.append(_text(f"==> {name} <==\n".encode(errors="replace"), log, dialect))
        else:
            texts.append(Text(letter := whole_lines(content), repair(letter, dialect)))
    return texts


def _text(title: bytes, data: bytes, dialect: Dialect) -> Text:
    given = whole_lines(data)
    return Text(title + given, title + repair_if_pasted(given, dialect))


def _attached(file: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of an attachment, or of each log in one that is an archive."""
    whole, room = StoredFile(file, read_name(file), len(content), partial(io.BytesIO, content)), _LARGEST_ATTACHMENT
    if whole.name.skipped == UNKNOWN_PACKING:
        raise Unreadable(f"its attachment {file} is {UNKNOWN_PACKING}")
    for each in _logs_of_one_host(whole) if is_an_archive(unpacked_head(content)) else [whole]:
        data = content_of(each.open()).read(room + 1)
        if (room := room - len(data)) < 0:
            raise Unreadable(f"its attachment {file} is too large; save it, and give that file")
        refuse_unmarked_utf_16(data, f"its attachment {file}")
        yield each.path, data


def _logs_of_one_host(file: StoredFile) -> list[StoredFile]:
    from exporter.scan.archives import ArchiveReader

    top = ArchiveReader().read(file, lambda name, _: read_name(name))
    logs = [each for each in top.all_files() if each.name.daemon and not each.name.skipped]
    masters = {each.name.log for each in logs if each.name.daemon == "master"}
    if top.errors or len(masters) > 1 or len({each.path.rpartition("/")[0] for each in logs}) > 1:
        raise Unreadable(f"its attachment {file.path} is not just one host's logs; save it, and give that file")
    return logs
