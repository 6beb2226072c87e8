"""The Debian trees that a pool's hosts and its monitor boot from, and the exporter installed for one.

`python -m tests.e2e.tree` provides the tree with Prometheus 3, and prints where it is.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from packaging.requirements import Requirement

from tests.e2e.machine import PoolError, sh
from tests.support import ROOT

SUITES = {23: "trixie", 25: "forky"}  # by HTCondor's major version
VARIABLES = {23: "HTCONDOR_TREE", 25: "HTCONDOR_TREE_25"}
SITE = "/mnt"  # where the hosts see the installed exporter
MONITORING_VERSION = 25  # This tree also has Prometheus 3, and what goes with it.
_MONITORING = ("prometheus", "prometheus-alertmanager", "promtool", "mtail")
_NEEDED = ("usr/sbin/condor_master", "usr/bin/python3", "etc/hosts", "etc/nsswitch.conf")
# What is mounted or started in there ends with the command, so an interrupted install leaves only files.
_CONTAINED = ("setpriv", "--pdeathsig", "KILL", "unshare", "--mount", "--pid", "--fork", "--kill-child")


def location(version: int = 23) -> Path:
    if chosen := os.environ.get(VARIABLES[version]):
        return Path(chosen).resolve()
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "htcondor-log-exporter" / SUITES[version]


def obstacle(version: int = 23) -> str | None:
    if location(version).exists() or shutil.which("debootstrap"):
        return None
    return f"debootstrap is missing: install debootstrap, or point {VARIABLES[version]} at a Debian tree with HTCondor"


def mirror() -> list[str]:
    """The Debian mirror that this machine's apt uses. Where there is none, debootstrap picks its own."""
    if not shutil.which("apt-get"):
        return []
    return sh("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", check=False).split()[:1]


def _bootstrap(root: Path, suite: str) -> None:
    print(f"Installing Debian {suite} and HTCondor in {root.parent}; this is done once.", file=sys.stderr, flush=True)
    # An older debootstrap has no script named after a later suite; they all use sid's. An empty mirror is its own.
    sh(*_CONTAINED, "debootstrap", "--variant=minbase", suite, root, *(mirror() or [""]), "sid", timeout=1200)
    (root / "etc/hosts").touch()
    no_services = root / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)
    _install(root, "condor", "python3", "systemd")


def _install(root: Path, *packages: str) -> None:
    inside = [*_CONTAINED, f"--mount-proc={root}/proc", "chroot", root]  # some packages need /proc to be set up
    inside += ["env", "-u", "TMPDIR", "DEBIAN_FRONTEND=noninteractive"]
    sh(*inside, "dpkg", "--configure", "--pending")  # An earlier install may have been interrupted.
    apt = [*inside, "apt-get", "-o", "Acquire::Retries=3", "-o", "Dpkg::Options::=--force-unsafe-io"]
    # No `update`: debootstrap has fetched the lists, and apt refuses a mirror whose release file has expired.
    sh(*apt, "install", "--yes", "--no-install-recommends", *packages, timeout=1200)
    sh(*apt, "clean")
    sh("sync", "--file-system", root)


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    with root.with_name(f"{root.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def ensure(root: Path, build: Callable[[Path], None], variable: str = VARIABLES[23]) -> Path:
    """Build the tree unless it is there. It gets its name only when it is whole, and one process builds at a time."""
    if not root.exists():
        root.parent.mkdir(parents=True, exist_ok=True)
        with _locked(root):
            if not root.exists():
                partial = root.with_name(f"{root.name}.partial")
                if partial.exists():
                    shutil.rmtree(partial)
                build(partial)
                partial.rename(root)
    if missing := [name for name in _NEEDED if not os.path.lexists(root / name)]:
        raise PoolError(f"{root} has no {missing[0]}; point {variable} at a whole tree, or at a new path to build one")
    return root


def provide(version: int = 23) -> Path:
    """The tree with that major version of HTCondor, built on first use."""
    root = ensure(location(version), lambda root: _bootstrap(root, SUITES[version]), VARIABLES[version])
    if version == MONITORING_VERSION:
        _complete(root, *_MONITORING)
    return root


def _complete(root: Path, *packages: str) -> None:
    with _locked(root):
        states = sh("chroot", root, "dpkg-query", "--show", "--showformat=${db:Status-Status} ", *packages, check=False)
        if states.split() != ["installed"] * len(packages):
            _install(root, *packages)


def install_exporter(root: Path, work: Path) -> Path:
    """Build the checkout's wheel and install it for the tree's Python. Returns the folder to mount at SITE."""
    source, site = work / "source", work / "site"
    shutil.copytree(ROOT / "exporter", source / "exporter", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
    sh(*pip, "wheel", "--no-deps", "--wheel-dir", work / "wheel", source)
    (wheel,) = (work / "wheel").glob("*.whl")
    version = (root / "usr/bin/python3").readlink().name.removeprefix("python")
    foreign = ("--target", site, "--python-version", version, "--only-binary", ":all:", "--no-compile")
    # This comes first, since pip adds nothing to a `bin` that is there already.
    sh(*pip, "install", *foreign, "--no-deps", wheel)
    # pip would read the requirements' conditions for the Python that runs it.
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    needed = [each.name for each in listed if not each.marker or each.marker.evaluate({"python_version": version})]
    sh(*pip, "install", *foreign, "--constraint", ROOT / "constraints.txt", *needed)
    # Compiled once here, since the hosts cannot write to it.
    script = f'mount --bind "$1" "$2{SITE}" && chroot "$2" python3 -B -m compileall -q {SITE}'
    sh(*_CONTAINED, "sh", "-c", script, "sh", site, root)
    sh("chmod", "-R", "a+rX", site)
    return site


if __name__ == "__main__":
    print(provide(MONITORING_VERSION))
