"""Build the image with podman, and run it as docs/deploy.md says. Slow, so only `make installs` runs these."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tests.deploy.booted import GET
from tests.deploy.built import REFUSED
from tests.deploy.trees import bootstrap, sh, way_to_packages
from tests.support import PATIENCE, ROOT, Page, need, wait_for

IMAGE = "htcondor-log-exporter"
LOCKED_DOWN = ("--read-only", "--read-only-tmpfs=false", "--cap-drop=ALL", "--security-opt=no-new-privileges")
# These let podman run where it may neither raise a limit nor make a network.
MODEST = ("--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024", "--network=none")


class Podman:
    """With a store of its own, so that the machine's images and containers are neither used nor changed."""

    def __init__(self, work):
        self._argv = [need("podman", "podman"), f"--runtime={need('runc', 'runc')}", "--events-backend=none"]
        self._argv += [f"--root={work}/store", f"--runroot={work}/run", f"--tmpdir={work}/tmp"]

    def __call__(self, *words):
        return sh(*self._argv, *words).strip()

    def attempt(self, *words):
        return subprocess.run([*self._argv, *words], capture_output=True, text=True, timeout=PATIENCE)


class Container:
    def __init__(self, podman, name):
        self._podman, self._name = podman, name

    def state(self):
        return json.loads(self._podman("inspect", self._name))[0]["State"]

    def execute(self, *argv):
        return self._podman.attempt("exec", self._name, *argv)

    def get(self, path):
        done = self.execute("python3", "-c", GET, f"http://127.0.0.1:19618{path}")
        assert not done.returncode or self.state()["Running"], self._podman.attempt("logs", self._name).stderr
        return done.stdout

    def metric(self, name, **labels):
        return Page(self.get("/metrics")).total(name, **labels)

    def is_healthy(self):
        return self._podman.attempt("healthcheck", "run", self._name).returncode == 0

    def stop(self):
        self._podman("stop", f"--time={PATIENCE}", self._name)
        return self.state()["ExitCode"]


def import_base_image(podman, work):
    """A debootstrap tree takes the base image's name, so that no registry is needed."""
    (base,) = set(re.findall(r"(?m)^FROM (\S+)", (ROOT / "Dockerfile").read_text()))
    bootstrap(base.removeprefix("debian:").removesuffix("-slim"), work / "base")
    sh("tar", "--create", f"--file={work}/base.tar", f"--directory={work}/base", "--exclude=*.deb", ".")
    podman("import", work / "base.tar", f"docker.io/library/{base}")


def build(podman, work):
    # Through a mounted pip.conf, since a variable would stay in the image.
    variables, mounts = way_to_packages()
    settings = (f"{name[4:].lower()} = {value}\n" for name, value in variables.items() if name.startswith("PIP_"))
    (work / "pip.conf").write_text("[global]\n" + "".join(settings))
    volumes = [
        f"--volume={':'.join(map(str, mount))}" for mount in (*mounts, (work / "pip.conf", "/etc/pip.conf", "ro"))
    ]
    # The health check is not part of the default format, OCI.
    podman("build", "--isolation=chroot", "--pull-never", "--format=docker", *volumes, f"--tag={IMAGE}", ROOT)


@pytest.fixture(scope="module")
def podman(tmp_path_factory):
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("debootstrap needs root")
    need("debootstrap", "debootstrap")
    work = tmp_path_factory.mktemp("podman")
    podman = Podman(work)
    try:
        import_base_image(podman, work)
        build(podman, work)
        yield podman
    finally:
        podman("rmi", "--all", "--force")
        shutil.rmtree(work)


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    log_line(tmp_path / "logs", "Nothing happens")
    return tmp_path / "logs"


@pytest.fixture
def start(podman, logs):
    """The containers of one test share a named volume for the state."""
    volume = podman("volume", "create")
    volumes = (f"--volume={logs}:/var/log/condor:ro", f"--volume={volume}:/var/lib/htcondor-log-exporter")

    @contextmanager
    def start(*arguments, options=()):
        name = podman("create", *LOCKED_DOWN, *MODEST, *volumes, *options, IMAGE, *arguments)
        try:
            podman("start", name)
            container = Container(podman, name)
            wait_for(lambda: container.get("/-/ready"))
            yield container
        finally:
            podman("rm", "--force", "--time=0", name)

    return start


def log_line(logs, message, zone="UTC"):
    with (logs / "StartLog").open("a") as log:
        log.write(f"{datetime.now(ZoneInfo(zone)):%m/%d/%y %H:%M:%S} {message}\n")


def test_it_is_process_1_of_a_plain_user_on_a_read_only_root(start):
    with start() as container:
        assert container.execute("cat", "/proc/1/cmdline").stdout.endswith("/htcondor-log-exporter\0serve\0")
        assert "\nUid:\t19618\t19618" in Path(f"/proc/{container.state()['Pid']}/status").read_text()
        assert "Read-only file system" in container.execute("touch", "/tmp/file").stderr
        assert container.metric("exporter_build_info", scanner="hyperscan") == 1
        assert container.execute("sh", "-c", "ls -d /opt /source /opt/*/bin/pip*").stdout == "/opt\n"


@pytest.mark.parametrize(("port", "healthy"), [(19618, True), (19619, False)])
def test_the_engine_runs_the_health_check(start, port, healthy):
    with start(options=[f"--env=HEALTHCHECK_ADDRESS=127.0.0.1:{port}"]) as container:
        assert container.is_healthy() == healthy


def test_the_next_container_goes_on_counting(start, logs):
    with start("--host=ep") as container:
        log_line(logs, REFUSED)
        wait_for(lambda: container.metric("socket_errors", host="ep") == 1)
        assert container.stop() == 0
    log_line(logs, REFUSED.replace(".10:", ".11:"))
    with start("--host=ep") as container:
        wait_for(lambda: container.metric("socket_errors", host="ep") == 2)


ZONE = "Asia/Calcutta"  # an old name, which Debian keeps in a package of its own


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ([], ["--volume=/usr/share/zoneinfo/Asia/Kolkata:/etc/localtime:ro"]),
        ([], [f"--env=TZ={ZONE}"]),
        ([f"--timezone={ZONE}"], []),
    ],
    ids=["mount", "variable", "flag"],
)
def test_log_times_are_in_the_zone_that_it_is_given(start, logs, arguments, options):
    (logs / "StartLog").unlink()
    before = time.time()
    log_line(logs, "** condor_startd (CONDOR_STARTD) STARTING UP", "Asia/Kolkata")
    log_line(logs, "** PID = 19", "Asia/Kolkata")
    after = time.time()
    with start(*arguments, options=options) as container:
        assert before - 1 <= wait_for(lambda: container.metric("daemon_start_time_seconds")) <= after


def test_the_demo_needs_only_a_writable_tmp(start):
    with start("demo", "--web.listen-address=:19618", "--speed=20", options=["--tmpfs=/tmp"]) as container:
        wait_for(lambda: container.metric("collector_unreachable"))
