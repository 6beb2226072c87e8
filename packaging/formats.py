"""Packs the tree as a tarball, a deb and an rpm, each with its own system's tools."""

from __future__ import annotations

import hashlib
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path
from string import Template

from common import GLIBC, HERE, NAME, PREFIX, ROOT, BuildError, copy, run, write

DEBIAN_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_SETTINGS = f"etc/{NAME}/config.yaml"


@dataclass(frozen=True)
class Release:
    version: str
    number: str
    maintainer: str
    key: str | None
    xz_level: int

    def fill(self, template: str, **more: str) -> str:
        fields = {"name": NAME, "glibc": GLIBC, "version": self.version, "release": self.number}
        return Template((HERE / template).read_text()).substitute(fields, maintainer=self.maintainer, **more)


def tarball(tree: Path, release: Release, work: Path, output: Path) -> None:
    folder = f"{NAME}-{release.version}"
    # No hard links: the packers run side by side, and a new link makes tar see a file that has changed.
    shutil.copytree(tree, work / folder)
    target = output / f"{folder}-{release.number}-linux-{platform.machine()}.tar.gz"
    run("tar", "--create", "--gzip", "--sort=name", "--owner=root:0", "--group=root:0", "-f", target, folder, cwd=work)


def deb(tree: Path, release: Release, work: Path, output: Path) -> None:
    root, architecture = _lay_out(tree, work / "root"), DEBIAN_ARCHITECTURES[platform.machine()]
    (root / "usr/share/zsh/site-functions").rename(root / "usr/share/zsh/vendor-completions")
    notice = f"{NAME} is under the Apache License 2.0.\nIts text, and the licences of all parts: {PREFIX}/licenses\n"
    write(root / f"usr/share/doc/{NAME}/copyright", notice)
    plain = (path for path in sorted(root.rglob("*")) if path.is_file() and not path.is_symlink())
    files = {str(path.relative_to(root)): path.read_bytes() for path in plain if path != root / _SETTINGS}
    size = sum(len(content) // 1024 + 1 for content in files.values())
    sums = (f"{hashlib.md5(content, usedforsecurity=False).hexdigest()}  {name}\n" for name, content in files.items())
    write(root / "DEBIAN/md5sums", "".join(sums))
    write(root / "DEBIAN/control", release.fill("control.in", architecture=architecture, size=str(size)))
    write(root / "DEBIAN/conffiles", f"/{_SETTINGS}\n")
    for name in ("postinst", "prerm", "postrm"):
        write(root / "DEBIAN" / name, f"#!/bin/sh\n{_script(name)}", 0o755)
    target = output / f"{NAME}_{release.version}-{release.number}_{architecture}.deb"
    # Debian 11's dpkg cannot read zstd, which is the default on Ubuntu.
    run("dpkg-deb", "--root-owner-group", "-Zxz", f"-z{release.xz_level}", "--build", root, target)
    if release.key:
        _sign_deb(target, release.key, work)


def _sign_deb(package: Path, key: str, work: Path) -> None:
    """In the format of debsigs. That tool itself signs with SHA-1, which debsig-verify refuses."""
    run("ar", "x", package, cwd=work)
    (work / "members").write_bytes(b"".join((work / name).read_bytes() for name in run("ar", "t", package).split()))
    signer = ("--local-user", key, "--digest-algo=sha256")
    run("gpg", *signer, "--output", "_gpgorigin", "--detach-sign", "members", cwd=work)
    run("ar", "qS", package, "_gpgorigin", cwd=work)


def rpm(tree: Path, release: Release, work: Path, output: Path) -> None:
    _lay_out(tree, work / "root")
    scripts = {name: _script(name).replace("%", "%%") for name in ("posttrans", "preun", "postun")}
    write(work / "package.spec", release.fill("package.spec.in", xz_level=str(release.xz_level), **scripts))
    run("rpmbuild", "-bb", "--quiet", f"--define=_topdir {work}", f"--define=_dbpath {work}/db", work / "package.spec")
    (built,) = work.glob("RPMS/*/*.rpm")
    target = shutil.move(built, output / built.name)
    if release.key:
        signer = (f"--define=_gpg_name {release.key}", f"--define=__gpg {shutil.which('gpg')}")
        run("rpmsign", "--addsign", *signer, "--define=_gpg_digest_algo sha256", target)


def _script(name: str) -> str:
    return "\n".join((HERE / "scripts" / each).read_text() for each in ("functions.sh", f"{name}.sh"))


def _lay_out(tree: Path, root: Path) -> Path:
    """What the deb and the rpm both install."""
    installed = root / PREFIX.lstrip("/")
    shutil.copytree(tree, installed)
    (root / "usr/bin").mkdir(parents=True)
    (root / "usr/bin" / NAME).symlink_to(f"{PREFIX}/bin/{NAME}")
    (installed / "share").rename(root / "usr/share")
    run("gzip", "--best", "--no-name", "--force", root / f"usr/share/man/man1/{NAME}.1")
    systemd, units = ROOT / "deploy/systemd", root / "usr/lib/systemd/system"
    copy(ROOT / "deploy/config.yaml", root / _SETTINGS)
    copy(systemd / "sysusers.conf", root / f"usr/lib/sysusers.d/{NAME}.conf")
    for unit in (f"{NAME}.service", "htcondor-log-targets@.timer"):
        copy(systemd / unit, units / unit)
    # As it stands, this unit is for a server that has only the script.
    script, unit = "ExecStart=/usr/local/bin/htcondor-log-targets ", "htcondor-log-targets@.service"
    text = (systemd / unit).read_text()
    if script not in text:
        raise BuildError(f"{unit} has no line with {script}")
    write(units / unit, text.replace(script, f"ExecStart={PREFIX}/bin/{NAME} targets "))
    return root
