"""Compressed files and archives, by the ending of their name."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

from exporter.follow.packing import zstd

PACKERS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd().compress}


def archive(ending, files):
    """A name that ends in a slash is a folder."""
    files = {name: content if isinstance(content, bytes) else content.encode() for name, content in files.items()}
    data = io.BytesIO()
    if ending == "zip":
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, content in files.items():
                packed.writestr(name, content)
        return data.getvalue()
    with tarfile.open(fileobj=data, mode="w") as packed:
        for name, content in files.items():
            info = tarfile.TarInfo(name)
            info.size, info.type = len(content), tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            packed.addfile(info, io.BytesIO(content))
    return PACKERS.get(ending.removeprefix("tar."), bytes)(data.getvalue())
