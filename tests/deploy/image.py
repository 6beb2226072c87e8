"""Build and run the Dockerfile without an engine: each stage is a debootstrap tree. Needs root."""

import json
import os
import shlex
import shutil
import ssl
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from tests.e2e.tree import mirror

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def sh(*argv, **options):
    done = subprocess.run(
        list(map(str, argv)), capture_output=True, text=True, timeout=900, stdin=subprocess.DEVNULL, **options
    )
    assert done.returncode == 0, f"{argv}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def instructions(dockerfile):
    lines = [line for line in dockerfile.read_text().splitlines() if not line.lstrip().startswith("#")]
    return [tuple(line.split(None, 1)) for line in "\n".join(lines).replace("\\\n", "").splitlines() if line.strip()]


def bootstrap(suite, tree):
    sh("debootstrap", "--variant=minbase", suite, tree, *mirror())
    # As in Debian's own image, no package starts a service and dpkg does not sync.
    (tree / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (tree / "usr/sbin/policy-rc.d").chmod(0o755)
    (tree / "etc/dpkg/dpkg.cfg.d/quick").write_text("force-unsafe-io\n")
    (tree / "etc/apt/apt.conf.d/proxy").write_text(sh("apt-config", "dump", "--no-empty", "Acquire::http::Proxy"))
    shutil.copy("/etc/hosts", tree / "etc/hosts")


def _way_to_packages():
    """The variables and mounts with which apt and pip in a tree fetch as they do on this machine."""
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
class Image:
    tree: Path
    environment: dict = field(default_factory=lambda: {"PATH": _PATH})
    folder: str = "/"
    user: str = "0:0"
    settings: dict = field(default_factory=dict)  # ENTRYPOINT, CMD, VOLUME and HEALTHCHECK

    def path(self, inside):
        return self.tree / Path(self.folder, inside).relative_to("/")

    def command(self, argv, mounts=(), variables=None, locked_down=False):
        """What runs `argv` as process 1. Locked down, it has a read-only root and no network but its own loopback."""
        script = [["mount", "--bind", self.tree, self.tree]]
        for source, target, mode in mounts:
            point = self.path(target)
            if not os.path.lexists(point):
                point.parent.mkdir(parents=True, exist_ok=True)
                point.mkdir() if source.is_dir() else point.touch()
            script.append(["mount", "--bind", "-o", mode, source, point])
        script.append(["mount", "-t", "proc", "proc", self.path("/proc")])
        if locked_down:
            script += [["mount", "-o", "remount,bind,ro", self.tree], ["ip", "link", "set", "lo", "up"]]
        script.append(["exec", *self.entering(argv, variables)])
        text = " && ".join(shlex.join(map(str, line)) for line in script)
        own_network = ["--net"] if locked_down else []
        return ["unshare", "--mount", "--pid", "--fork", "--kill-child", *own_network, "sh", "-c", text]

    def entering(self, argv, variables=None):
        variables = [f"{name}={value}" for name, value in (self.environment | (variables or {})).items()]
        become = ["chroot", f"--userspec={self.user}", "--groups=", self.tree]
        return [*become, "/usr/bin/env", "-i", "-C", self.folder, *variables, *argv]

    def run_step(self, script, mounts=()):
        variables, its_mounts = _way_to_packages()
        return sh(*self.command(["/bin/sh", "-c", script], [*its_mounts, *mounts], variables))

    def copy(self, tree):
        sh("cp", "--archive", "--reflink=auto", self.tree, tree)
        return Image(tree)


def build_context(checkout, context):
    """Understands a .dockerignore that leaves all out, and then names what goes in."""
    first, *rules = (checkout / ".dockerignore").read_text().split()
    assert first == "*" and all(rule.startswith(("!", "**/")) for rule in rules)
    left_out = shutil.ignore_patterns(*(rule[3:] for rule in rules if rule.startswith("**/")))
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        if (checkout / name).is_dir():
            shutil.copytree(checkout / name, context / name, ignore=left_out)
        else:
            shutil.copy(checkout / name, context / name)


def build(checkout, base_image, work):
    """`base_image` gives the Image for a FROM. An instruction that is not known here fails the build."""
    build_context(checkout, work / "context")
    stages = {}
    for verb, rest in instructions(checkout / "Dockerfile"):
        if verb == "FROM":
            base, _, name = rest.partition(" AS ")
            image = stages[name] = base_image(base).copy(work / f"stage-{len(stages)}")
        elif verb == "RUN":
            image.run_step(rest)
        elif verb == "COPY":
            _copy(rest.split(), image, stages, work / "context")
        elif verb == "WORKDIR":
            image.path(rest).mkdir(parents=True, exist_ok=True)
            image.folder = rest
        elif verb == "ENV":
            image.environment.update(pair.split("=", 1) for pair in shlex.split(rest))
        elif verb == "USER":
            image.user = rest
        elif verb in ("ENTRYPOINT", "CMD", "VOLUME", "HEALTHCHECK"):
            image.settings[verb] = json.loads(rest[rest.index("[") :])
        else:
            assert verb in ("LABEL", "EXPOSE"), verb
    return image


def _copy(words, image, stages, context):
    flags = dict(word.split("=") for word in words if word.startswith("--"))
    assert flags.keys() <= {"--from", "--chmod"}
    *names, target = (word for word in words if not word.startswith("--"))
    for name in names:
        source = stages[flags["--from"]].path(name) if "--from" in flags else context / name
        if source.is_dir():
            shutil.copytree(source, image.path(target), symlinks=True, dirs_exist_ok=True)
        else:
            copied = shutil.copy(source, image.path(target))
            if "--chmod" in flags:
                os.chmod(copied, int(flags["--chmod"], 8))
