"""Build the deb, the rpm and the tarball, with a checksum file, for this machine's architecture."""

from __future__ import annotations

import argparse
import hashlib
import os
import platform
import re
import runpy
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import formats
import tree
from common import NAME, ROOT, BuildError, remove, run, write

_TOOLS = ("micromamba", "readelf", "strip", "tar", "gzip", "dpkg-deb", "rpmbuild")
_SIGNING_TOOLS = ("gpg", "ar", "rpmsign")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist")
    parser.add_argument("--release", default="1", help="raise it to rebuild a version (default: 1)")
    parser.add_argument("--maintainer", default=f"{NAME} <root@localhost>", metavar="'NAME <ADDRESS>'")
    parser.add_argument("--key", help="sign the deb, the rpm and the checksum file with this GPG key")
    parser.add_argument("--quick", action="store_true", help="compress less, for a test")
    arguments = parser.parse_args()
    if not re.fullmatch(r"[0-9][0-9a-z.]*", arguments.release):
        parser.error("--release must start with a digit, and hold only digits, small letters and dots")
    version = runpy.run_path(str(ROOT / "exporter/__init__.py"))["__version__"]
    release = formats.Release(
        version, arguments.release, arguments.maintainer, arguments.key, 0 if arguments.quick else 6
    )
    try:
        _check_machine(release)
        for path in build(release, arguments.output):
            print(f"{path}  {path.stat().st_size / 1e6:.1f} MB")
    except (BuildError, OSError) as error:
        print(f"packages: {error}", file=sys.stderr)
        return 1
    return 0


def _check_machine(release: formats.Release) -> None:
    if platform.system() != "Linux" or platform.machine() not in formats.DEBIAN_ARCHITECTURES:
        raise BuildError(f"this needs Linux on {' or '.join(formats.DEBIAN_ARCHITECTURES)}, as Hyperscan's wheels do")
    if missing := [name for name in (*_TOOLS, *(_SIGNING_TOOLS if release.key else ())) if not shutil.which(name)]:
        raise BuildError(f"not installed: {', '.join(missing)}; run packaging/tools")
    if release.key:
        run("gpg", "--list-secret-keys", "--", release.key)


def build(release: formats.Release, output: Path) -> list[Path]:
    os.umask(0o022)
    conda = tree.provide_conda(ROOT / "build/packages/conda")
    # Not in /tmp, which hardened machines mount noexec.
    with tempfile.TemporaryDirectory(dir=conda.parent) as name:
        work = Path(name)
        made = work / "made"
        made.mkdir()
        tree.build(conda, work / "tree", work)
        with ThreadPoolExecutor() as pool:
            packers = (formats.deb, formats.rpm, formats.tarball)
            for job in [pool.submit(pack, work / "tree", release, work / pack.__name__, made) for pack in packers]:
                job.result()
        sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in sorted(made.iterdir())]
        write(made / "SHA256SUMS", "".join(sums))
        if release.key:
            run("gpg", "--local-user", release.key, "--armor", "--detach-sign", made / "SHA256SUMS")
        # An earlier build's files would not match the new checksums.
        output.mkdir(parents=True, exist_ok=True)
        remove(output, f"{NAME}_*.deb", f"{NAME}-*.rpm", f"{NAME}-*-linux-*.tar.gz", "SHA256SUMS.asc")
        return [Path(shutil.move(path, output / path.name)) for path in sorted(made.iterdir())]


if __name__ == "__main__":
    sys.exit(main())
