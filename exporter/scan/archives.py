"""List a tar or zip archive as a tree of files, without writing anything.

A host's logs are read abreast, but a compressed tar can only be read forwards. So it is read once, and its logs wait
in memory, compressed. Those of a plain tar or a zip are read from the archive itself.
"""

from __future__ import annotations

import io
import lzma
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import field
from functools import partial
from typing import IO, Any, NamedTuple, cast

from exporter.follow.files import BLOCK, HEAD
from exporter.follow.packing import Damaged, Unpacked, packing_of, zstd
from exporter.parse.lognames import ARCHIVE, LogName
from exporter.parse.secrets import printable
from exporter.records import dataclass
from exporter.scan.stored import StoredFile, content_of
from exporter.scan.unreadable import Unreadable

MAX_MEMBERS = 100_000
MAX_DEPTH = 3  # An archive in an archive has the depth 2.
ANY_SIZE, MAX_RATIO = 1 << 30, 200  # An archive may unpack to the first, or to the second times its own size.
MAX_HELD = 256 << 20
MAX_UNHELD = 64  # For each file that finds no room in memory, all before it is unpacked again.
_MAX_FOLDERS = 64
_LARGEST_HEADER = 4 * BLOCK
_OF_BAD_DATA = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OverflowError)

Opener = Callable[[], IO[bytes]]


class TooLarge(Unreadable):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what}; unpack it, and give its folder")


@dataclass
class Folder:
    """An archive, or a folder in one."""

    path: str
    files: dict[str, StoredFile] = field(default_factory=dict)
    folders: dict[str, Folder] = field(default_factory=dict)
    archives: dict[str, Folder] = field(default_factory=dict)
    errors: dict[str, OSError] = field(default_factory=dict)  # Only the outermost has them, by path.

    def enter(self, parts: list[str]) -> Folder:
        folder = self
        for part in parts:
            folder = folder.folders.setdefault(part, Folder(f"{folder.path}/{part}"))
        return folder

    def all_files(self) -> Iterator[StoredFile]:
        yield from self.files.values()
        for child in (*self.folders.values(), *self.archives.values()):
            yield from child.all_files()


class _Member(NamedTuple):
    name: str
    size: int = 0
    open: Opener | None = None  # A folder or link has none.
    open_anew: Opener | None = None  # This does not move the archive's own position.
    link: str = ""


class ArchiveReader:
    """One reader serves all of a command's archives, which share its memory."""

    def __init__(self) -> None:
        self._room = MAX_HELD

    def read(self, file: StoredFile, name_of: Callable[[str, bytes | None], LogName]) -> Folder:
        """`name_of` judges a file by its name, and by its first bytes once they are known."""
        reading = _Reading(file, name_of, self._room)
        try:
            reading.add(file, reading.top, depth=1)
        except TooLarge as error:
            return Folder(file.path, errors={file.path: error})
        self._room = reading.room
        return reading.top


class _Reading:
    """One archive with those inside it, and how much of each limit they have used."""

    def __init__(self, file: StoredFile, name_of: Callable[[str, bytes | None], LogName], room: int) -> None:
        self.top, self.room, self._name_of = Folder(file.path), room, name_of
        self._largest = max(ANY_SIZE, MAX_RATIO * file.size)
        self._members = self._bytes = self._unheld = 0

    def add(self, file: StoredFile, top: Folder, depth: int) -> None:
        """What comes before any damage is kept."""
        if depth > MAX_DEPTH:
            self.top.errors[file.path] = TooLarge(f"archives are read only {MAX_DEPTH} deep")
            return
        links: list[tuple[list[str], str]] = []
        try:
            raw = _without_descriptor(file.open)
            content = content_of(raw)
            is_zip = content.read(2) == b"PK"
            content.seek(0)
            for member in self._of_zip(content, file) if is_zip else self._of_tar(content, file):
                parts = self._admit(member)
                if not parts or any(part[0] == "." or part == "__MACOSX" for part in parts[:-1]):
                    continue
                if member.link:
                    links.append((parts, member.link))
                elif member.open:
                    self._add_file(member, top.enter(parts[:-1]), parts[-1], depth, depth == 1 and content is raw)
                else:
                    top.enter(parts)
        except TooLarge:
            raise
        except OSError as error:
            self.top.errors[file.path] = error
        except _OF_BAD_DATA:
            self.top.errors[file.path] = Damaged("archive's")
        for parts, target in links:
            self._add_link(top, parts, target)

    def _admit(self, member: _Member) -> list[str]:
        """Count a member against the limits, by what its header declares, and return the parts of its name."""
        self._members, self._bytes = self._members + 1, self._bytes + max(0, member.size)
        self._check_size(self._bytes)
        parts = _parts(member.name)
        if self._members > MAX_MEMBERS:
            raise TooLarge(f"it has more than {MAX_MEMBERS:,} members")
        if len(parts) > _MAX_FOLDERS:
            raise TooLarge(f"its folders are more than {_MAX_FOLDERS} deep")
        return parts

    def _check_size(self, size: int) -> None:
        if size > self._largest:
            raise TooLarge(f"it unpacks to more than {ANY_SIZE >> 30} GiB and {MAX_RATIO} times its size")

    def _add_file(self, member: _Member, folder: Folder, file: str, depth: int, is_direct: bool) -> None:
        assert member.open
        path, name, opener = f"{folder.path}/{file}", self._name_of(file, None), member.open
        if name.skipped in ("", ARCHIVE):
            try:
                content = opener()
            except Unreadable as error:
                self.top.errors[path] = error
                return
            name = self._name_of(file, head := content.read(HEAD))
            if name.skipped in ("", ARCHIVE) and not is_direct:
                opener = self._hold(head, content) or self._unheld_opener(member)
        stored = StoredFile(path, name, member.size, opener, max(ANY_SIZE, MAX_RATIO * member.size))
        if name.skipped == ARCHIVE:
            self.add(stored, folder.archives.setdefault(file, Folder(path)), depth + 1)
        else:
            folder.files[file] = stored

    def _hold(self, head: bytes, content: IO[bytes]) -> Opener | None:
        is_packed = bool(packing_of(head)) or head.startswith(b"PK")
        held, data = io.BytesIO(), head
        packer = zstd().ZstdCompressor(options={zstd().CompressionParameter.window_log: 17})
        while data:
            held.write(data if is_packed else packer.compress(data))
            if held.tell() > self.room:
                return None
            data = content.read(BLOCK)
        kept = held.getvalue() + (b"" if is_packed else packer.flush())
        self.room -= len(kept)
        return lambda: io.BytesIO(kept) if is_packed else cast("IO[bytes]", Unpacked(io.BytesIO(kept), "zstd"))

    def _unheld_opener(self, member: _Member) -> Opener:
        assert member.open_anew
        self._unheld += 1
        if self._unheld > MAX_UNHELD:
            raise TooLarge(f"its logs take more than {MAX_HELD >> 20} MiB of memory, even compressed")
        return member.open_anew

    def _add_link(self, top: Folder, parts: list[str], target: str) -> None:
        folder, name = top.enter(parts[:-1]), self._name_of(parts[-1], None)
        path, there = f"{folder.path}/{parts[-1]}", top
        *above, file = _parts(target) or [""]
        for part in above:
            there = there.folders.get(part, Folder(""))
        if name.skipped or not name.daemon:
            return
        if not (found := there.files.get(file)) or found.name.skipped:
            self.top.errors[path] = Unreadable("it is a link to a file that is not in the archive; pack with `tar -h`")
        elif there is not folder or not found.name.daemon:
            if there is folder:  # One file is read under one name.
                del folder.files[file]
            folder.files[parts[-1]] = found._replace(path=path, name=name)

    def _of_tar(self, content: IO[bytes], file: StoredFile) -> Iterator[_Member]:
        watched: Any = _Watched(content)
        archive = tarfile.TarFile(fileobj=watched, encoding="utf-8", errors="replace")
        for info in archive:
            self._check_size(archive.offset)  # Long names take room too.
            if info.isreg():
                anew = partial(_from_tar_anew, file.open, info)
                yield _Member(info.name, info.size, partial(_from_tar, archive, info), anew)
            elif info.issym() or info.islnk():
                start = posixpath.dirname(info.name) if info.issym() else ""
                yield _Member(info.name, link=posixpath.normpath(posixpath.join(start, info.linkname)))
            else:
                yield _Member(info.name if info.isdir() else "", info.size)
        # `tarfile` takes a damaged header for the end, and stops before the checksum of the compressed data.
        if watched.last != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError
        while rest := content.read(BLOCK):
            self._check_size(content.tell())
            if rest.strip(b"\0"):
                raise Unreadable("it goes on after its end; if it is several archives, give each by itself")

    def _of_zip(self, content: IO[bytes], file: StoredFile) -> Iterator[_Member]:
        try:
            archive = zipfile.ZipFile(content)
        except NotImplementedError:
            raise zipfile.BadZipFile from None
        for info in sorted(archive.infolist(), key=lambda info: info.header_offset):
            if info.filename.endswith(("/", "\\")):
                yield _Member(info.filename)
            elif stat.S_ISLNK(info.external_attr >> 16):
                target = _from_zip(archive, info).read(4096).decode(errors="replace")
                link = posixpath.join(posixpath.dirname(info.filename), target)
                yield _Member(info.filename, link=posixpath.normpath(link))
            else:
                anew = partial(_from_zip_anew, file.open, info)
                yield _Member(info.filename, info.file_size, partial(_from_zip, archive, info), anew)


def _parts(name: str) -> list[str]:
    """Windows's tools write backslashes. A name is only ever shown, so it cannot lead anywhere."""
    return [printable(part) for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]


def _from_tar(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    return cast("IO[bytes]", _MemberContent(archive.extractfile(info)))


def _from_tar_anew(opener: Opener, info: tarfile.TarInfo) -> IO[bytes]:
    return _from_tar(tarfile.TarFile(fileobj=content_of(_without_descriptor(opener))), info)


def _from_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise Unreadable("it is encrypted; unpack the archive, and give its folder")
    try:
        return cast("IO[bytes]", _MemberContent(archive.open(info)))
    except NotImplementedError:
        raise Unreadable("its method of compression is not known; unpack the archive, and give its folder") from None
    except _OF_BAD_DATA:
        raise Unreadable("its header is damaged; copy the archive again") from None


def _from_zip_anew(opener: Opener, info: zipfile.ZipInfo) -> IO[bytes]:
    return _from_zip(zipfile.ZipFile(content_of(_without_descriptor(opener))), info)


def _without_descriptor(opener: Opener) -> IO[bytes]:
    """There can be more archives than a process has descriptors, so one on a disk is opened for each read."""
    file = opener()
    if not isinstance(file, io.FileIO):
        return file
    file.close()
    return io.BufferedReader(_Reopened(opener), HEAD)


class _Reopened(io.RawIOBase):
    def __init__(self, opener: Opener) -> None:
        self._open, self._offset = opener, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        with self._open() as file:
            file.seek(self._offset)
            self._offset = file.seek(offset, whence)
        return self._offset

    def readinto(self, buffer: Any, /) -> int:
        with self._open() as file:
            file.seek(self._offset)
            data = file.read(len(buffer))
        buffer[: len(data)], self._offset = data, self._offset + len(data)
        return len(data)


class _MemberContent(io.BufferedIOBase):
    """A member's bytes. Unlike the libraries' own files, it raises only OSError."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, count: int | None = -1, /) -> bytes:
        return cast("bytes", self._call(self._file.read, count))

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return cast("int", self._call(self._file.seek, offset, whence))

    def _call(self, method: Callable[..., object], *arguments: object) -> object:
        try:
            return method(*arguments)
        except _OF_BAD_DATA:
            raise Damaged("archive's") from None


class _Watched:
    """A tar's bytes, of which the last that were read are kept."""

    def __init__(self, content: IO[bytes]) -> None:
        self._content, self.last = content, b""
        self.seek, self.tell, self.seekable = content.seek, content.tell, content.seekable

    def read(self, count: int) -> bytes:
        if not 0 <= count <= _LARGEST_HEADER:  # A header can declare a name of any length.
            raise tarfile.ReadError
        data = self._content.read(count)
        self.last = data[: tarfile.BLOCKSIZE]
        return data
