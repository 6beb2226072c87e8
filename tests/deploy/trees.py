"""Debian trees from debootstrap, in which apt and pip fetch as they do on this machine. Needs root."""

import os
import shlex
import shutil
import ssl
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.tree import mirror

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def sh(*argv, **options):
    done = subprocess.run(
        list(map(str, argv)), capture_output=True, text=True, timeout=900, stdin=subprocess.DEVNULL, **options
    )
    assert done.returncode == 0, f"{argv}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def bootstrap(suite, tree):
    sh("debootstrap", "--variant=minbase", suite, tree, *mirror())
    # As in Debian's own image, no package starts a service and dpkg does not sync.
    (tree / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (tree / "usr/sbin/policy-rc.d").chmod(0o755)
    (tree / "etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")
    (tree / "etc/apt/apt.conf.d/proxy").write_text(sh("apt-config", "dump", "--no-empty", "Acquire::http::Proxy"))
    shutil.copy("/etc/hosts", tree / "etc/hosts")


def way_to_packages():
    """The variables and mounts with which apt and pip in a tree fetch as they do on this machine.

    A mount is a source, a target, and `ro` or `rw`.
    """
    variables = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    settings = (line.split("=", 1) for line in sh(sys.executable, "-m", "pip", "config", "list").splitlines())
    certificates = ssl.get_default_verify_paths().cafile
    # The environment's come first, and win.
    for key, value in reversed(list(settings)):
        name, value = key.rpartition(".")[2], value.strip("'")
        if name in ("index-url", "proxy", "trusted-host", "default-timeout"):
            variables["PIP_" + name.upper().replace("-", "_")] = value
        elif name == "cert":
            certificates = value
    variables |= {"PIP_CERT": "/run/certificates.pem", "DEBIAN_FRONTEND": "noninteractive"}
    return variables, [(Path(certificates), "/run/certificates.pem", "ro")]


@dataclass
class Tree:
    tree: Path

    def path(self, inside):
        return self.tree / Path(inside).relative_to("/")

    def run_step(self, script):
        """Runs a shell script inside, as root."""
        variables, mounts = way_to_packages()
        steps = [["mount", "--bind", self.tree, self.tree]]
        for source, target, mode in mounts:
            point = self.path(target)
            if not os.path.lexists(point):
                point.parent.mkdir(parents=True, exist_ok=True)
                point.mkdir() if source.is_dir() else point.touch()
            steps.append(["mount", "--bind", "-o", mode, source, point])
        steps.append(["mount", "-t", "proc", "proc", self.path("/proc")])
        environment = [f"{name}={value}" for name, value in {"PATH": _PATH, **variables}.items()]
        steps.append(["exec", "chroot", self.tree, "/usr/bin/env", "-i", *environment, "/bin/sh", "-c", script])
        text = " && ".join(shlex.join(map(str, step)) for step in steps)
        return sh("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", text)

    def copy(self, tree):
        sh("cp", "--archive", "--reflink=auto", self.tree, tree)
        return Tree(tree)
