"""Cut a byte stream, as it arrives, into blocks of whole lines in an ASCII-compatible encoding."""

from __future__ import annotations

import codecs
import re

MAX_LINE = 64 * 1024
_NULS = re.compile(rb"\n?\0+\n?")
# Without one of these marks, bytes are read as they are, which suits UTF-8 and any code page.
_ENCODING_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class LineCutter:
    """Holds back an unfinished line, and drops what an overlong one has beyond `max_line` bytes.

    `encoding` and `skipping` are its whole state once the `held` bytes are fed again, so a checkpoint needs no text.
    """

    def __init__(self, max_line: int = MAX_LINE, encoding: str | None = None, skipping: bool = False) -> None:
        self.max_line, self.encoding, self.skipping = max_line, encoding, skipping
        self.held = b""

    def feed(self, data: bytes) -> bytes:
        """The lines that `data` completes."""
        if self.encoding == "" and not self.skipping:
            end = data.rfind(b"\n") + 1
            if end and len(data) - end <= self.max_line:  # the usual case, in one copy
                block, self.held = b"".join((self.held, memoryview(data)[:end])), data[end:]
                return self._decode(block)
        if self.held:
            data = self.held + data
        if self.encoding is None:
            if len(data) < 2 and data != b"\n":
                self.held = data
                return b""
            self.encoding = _ENCODING_BY_MARK.get(data[:2], "")
        start = 0
        if self.skipping:
            start = self._line_end(data, last=False)
            if not start:
                self.held = data[len(data) - len(data) % self._width :]
                return b""
            self.skipping = False
        end = max(start, self._line_end(data, last=True))
        block, self.held = self._decode(data[start:end]), data[end:]
        if len(self.held) > self.max_line * self._width:
            if not self.encoding and b"\0" in self.held:
                # A hole ends a line too: what follows it must not be dropped with it.
                cut = self.held.rindex(b"\0") + 1
                block, self.held = block + self._decode(self.held[:cut]), self.held[cut:]
            if len(self.held) > self.max_line * self._width:
                block += self.flush()
        return block

    def peek(self) -> bytes:
        """The unfinished line as it stands."""
        unfinished = self.held[: self.max_line * self._width]
        return self._decode(unfinished) + b"\n" if unfinished and not self.skipping else b""

    def flush(self) -> bytes:
        """Take the unfinished line as whole. Should more of it come, that is dropped."""
        line = self.peek()
        if line:
            self.held, self.skipping = self.held[len(self.held) - len(self.held) % self._width :], True
        return line

    @property
    def _width(self) -> int:
        return 2 if self.encoding else 1

    def _line_end(self, data: bytes, *, last: bool) -> int:
        """The offset behind the first or last line break, or 0."""
        if not self.encoding:
            return (data.rfind(b"\n") if last else data.find(b"\n")) + 1
        newline = "\n".encode(self.encoding)
        at = data.rfind(newline) if last else data.find(newline)
        while at > 0 and at % 2:
            at = data.rfind(newline, 0, at + 1) if last else data.find(newline, at + 1)
        return at + 2 if at >= 0 else 0

    def _decode(self, data: bytes) -> bytes:
        if self.encoding:
            data = data.decode(self.encoding, errors="replace").encode()
        # After a crash or on NFS, a run of NULs stands where the end of a line was.
        return _NULS.sub(b"\n", data) if b"\0" in data else data
