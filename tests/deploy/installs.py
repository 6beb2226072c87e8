"""Install the exporter in each documented way, and use it. Slow, so only `make installs` runs these."""

import json
import os
import re
import shutil
import sys
import tomllib
import zipfile
from contextlib import contextmanager

import pytest
from packaging.requirements import Requirement

from tests.deploy.booted import HOST, Booted, overlay
from tests.deploy.built import DEB, DIST, NAME, REFUSED, RPM, SETTINGS, log_a_failure
from tests.deploy.trees import sh
from tests.e2e.tree import provide
from tests.support import ENVIRONMENT, RECORDINGS, ROOT, Page, Served, need, run, wait_for

OUTAGE = RECORDINGS / "manager-down"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of what git would take from the working tree, so that a file that it ignores is missed."""
    clone = tmp_path_factory.mktemp("clone")
    clone.chmod(0o755)
    git = need("git", "git")
    for name in sh(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if name and not name.startswith("tests/") and os.path.lexists(ROOT / name):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name, follow_symlinks=False)
    bare = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    for words in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit --message test"):
        sh(git, *words.split(), cwd=clone, env=bare)
    return clone


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    work = tmp_path_factory.mktemp("wheel")
    sh(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "--wheel-dir",
        work,
        shutil.copytree(clone, work / "source", symlinks=True),
    )
    (wheel,) = work.glob("*.whl")
    return wheel


@pytest.fixture(scope="class", params=["wheel", "git URL"])
def python(request, clone, wheel, tmp_path_factory):
    venv = tmp_path_factory.mktemp("venv")
    sh(sys.executable, "-m", "venv", venv)
    source = wheel if request.param == "wheel" else f"git+{clone.as_uri()}"
    sh(venv / "bin/pip", "install", "--constraint", clone / "constraints.txt", source)
    return venv / "bin/python"


class TestPip:
    @pytest.fixture
    def elsewhere(self, python, tmp_path, monkeypatch):
        """Makes the helpers of tests.support run the installed command, far from the checkout."""
        monkeypatch.setattr("tests.support.COMMAND", [python.with_name(NAME)])
        monkeypatch.delitem(ENVIRONMENT, "PYTHONPATH", raising=False)
        monkeypatch.chdir(tmp_path)
        assert sh(python, "-c", "import exporter; print(exporter.__file__)").startswith(str(python.parent.parent))

    def test_the_wheel_holds_every_file_of_the_package(self, clone, wheel):
        packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
        assert packed == set(sh("git", "ls-files", "exporter", cwd=clone).splitlines())

    def test_the_one_shot_commands(self, elsewhere):
        assert "samples right" in run("check", OUTAGE).stdout
        assert Page(run("scan", OUTAGE).stdout).total("collector_unreachable") > 0
        assert run("backfill", OUTAGE).stdout.endswith("# EOF\n")
        (finding, *_) = json.loads(run("diagnose", "--format=json", OUTAGE).stdout)["findings"]
        assert finding["cause"] == "collector_down" and finding["next_steps"]
        assert "collector" in run("diagnose", OUTAGE).stdout.lower()
        assert "</html>" in run("diagnose", "--format=html", OUTAGE).stdout

    @pytest.mark.parametrize(
        "arguments", [("serve", "--from-start", OUTAGE), ("demo", "--speed=20")], ids=["serve", "demo"]
    )
    def test_the_serving_commands(self, elsewhere, tmp_path, arguments):
        with Served(tmp_path, *arguments[1:], command=arguments[0]) as served:
            wait_for(lambda: served.ready().page().total("collector_unreachable"))
            status, page = served.request("/")
            assert status == 200 and b"</html>" in page
        assert "Traceback" not in served.log


CONDOR_CONFIG = """
CONDOR_HOST = $(FULL_HOSTNAME)
DAEMON_LIST = MASTER COLLECTOR SCHEDD
LogExporterEphemeral = true
MASTER_ATTRS = $(MASTER_ATTRS) LogExporterEphemeral
BASE_CGROUP =
ENABLE_KERNEL_TUNING = false
DISCARD_SESSION_KEYRING_ON_STARTUP = false
"""
INSTALL = "PIP_NO_INDEX=1 PIP_FIND_LINKS=/mnt/wheels /mnt/{}/deploy/systemd/install.sh"
RELEASED = "b848be4"
TEXTFILES = "/var/lib/prometheus/node-exporter"


@contextmanager
def with_htcondor(version, work, *more):
    """An overlay of the fire drill's tree, with systemd and node_exporter."""
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("booting a tree needs root")
    with overlay(provide(version), work) as host:
        shutil.copy("/etc/hosts", host.path("/etc/hosts"))
        install = f"apt-get install --yes --no-install-recommends systemd prometheus-node-exporter {' '.join(more)}"
        host.run_step(f"{install} || {{ apt-get update && {install}; }}")
        host.run_step("rm -f /etc/systemd/system/*.wants/prometheus.service /etc/systemd/system/*.wants/*alertmanager*")
        host.path("/etc/condor/config.d/50-test.config").write_text(CONDOR_CONFIG)
        yield host


@pytest.fixture(scope="module")
def with_python(clone, tmp_path_factory):
    """A tree in which install.sh can run, and the folders to share with it."""
    work = tmp_path_factory.mktemp("with-python")
    released = work / "released"
    released.mkdir()
    sh("git", "archive", "--output", work / "released.tar", RELEASED, cwd=ROOT)
    sh("tar", "--extract", "--file", work / "released.tar", "--exclude=tests", cwd=released)
    with with_htcondor(23, work, "python3-venv", "rpm") as host:
        # The booted machine has no network, so what the installer will ask for is fetched now.
        version = host.path("/usr/bin/python3").readlink().name.removeprefix("python")
        download = ("download", f"--python-version={version}", "--only-binary=:all:", f"--dest={work}/wheels")
        for checkout in (clone, released):
            # pip would read the requirements' conditions for the Python that runs it.
            listed = map(
                Requirement, tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["dependencies"]
            )
            needed = [
                each.name for each in listed if not each.marker or each.marker.evaluate({"python_version": version})
            ]
            sh(
                sys.executable,
                "-m",
                "pip",
                *download,
                "--constraint",
                checkout / "constraints.txt",
                *needed,
                "setuptools",
                "packaging",  # argparse-manpage is built with it.
            )
        yield host.tree, {clone: "/mnt/clone", released: "/mnt/released", work / "wheels": "/mnt/wheels"}


def metric(machine, name, port=19618, **labels):
    return Page(machine.get(port, "/metrics")).total(name, **labels)


class Service:
    """The units, on a machine with systemd, HTCondor and node_exporter. A subclass says how they got there."""

    upgrade = use_textfile = provide_targets = None

    @pytest.fixture
    def machine(self, booted):
        booted.run(f"rm -rf /etc/systemd/system/{NAME}.service.d; cp /mnt/clone/deploy/config.yaml {SETTINGS}")
        booted.run(f"systemctl daemon-reload; systemctl start condor; systemctl restart {NAME}")
        wait_for(lambda: booted.attempt("condor_status -master -autoformat Machine"))
        wait_for(lambda: metric(booted, "daemon_up", daemon="collector", host=HOST) == 1)
        return booted

    def pid(self, machine):
        return machine.run(f"systemctl show --value --property=MainPID {NAME}")

    def test_in_its_sandbox_it_asks_htcondor_probes_and_scans_fast(self, machine):
        status = machine.run(f"cat /proc/{self.pid(machine)}/status")
        assert "Seccomp:\t2" in status and "CapBnd:\t0000000000000000" in status and "Uid:\t0" not in status
        wait_for(lambda: metric(machine, "collector_probe_success", collector=HOST) == 1)
        assert metric(machine, "exporter_build_info", scanner="hyperscan") == 1
        assert metric(machine, "exporter_read_problems") == metric(machine, "exporter_folders_polled") == 0
        assert machine.run(f"systemctl is-enabled {NAME}") == "enabled"

    def test_it_outlives_htcondor(self, machine):
        pid = self.pid(machine)
        machine.run("systemctl stop condor")
        wait_for(lambda: metric(machine, "daemon_up", daemon="collector") == 0)
        assert self.pid(machine) == pid

    def test_reload_takes_good_settings_and_survives_bad_ones(self, machine):
        pid = self.pid(machine)
        machine.run(f"echo 'collectors: [localhost]' >>{SETTINGS}; systemctl reload {NAME}")
        wait_for(lambda: metric(machine, "collector_reachable", collector="localhost"))
        machine.run(f"echo 'nonsense: 1' >>{SETTINGS}; systemctl reload {NAME}")
        wait_for(lambda: metric(machine, "exporter_config_last_reload_successful") == 0)
        assert self.pid(machine) == pid

    def test_counters_and_settings_outlast_an_upgrade_and_a_kill(self, machine):
        def counted():
            return metric(machine, "socket_errors", daemon="startd", reason="refused")

        machine.run(f"echo \"$(date '+%m/%d/%y %T') {REFUSED}\" >/var/log/condor/StartLog; echo '# ours' >>{SETTINGS}")
        wait_for(lambda: counted() == 1)
        machine.run(self.upgrade)
        assert wait_for(counted) == 1 and machine.run(f"tail -n 1 {SETTINGS}") == "# ours"
        pid = self.pid(machine)
        machine.run(f"kill -KILL {pid}")
        wait_for(lambda: self.pid(machine) not in (pid, "0"))
        assert wait_for(counted) == 1

    def test_node_exporter_serves_the_textfile_also_when_the_exporter_is_gone(self, machine):
        machine.run(self.use_textfile)
        wait_for(lambda: metric(machine, "daemon_up", 9100, daemon="collector") == 1)
        assert machine.get(19618, "/metrics") == ""
        machine.run(f"systemctl stop {NAME}")
        assert metric(machine, "exporter_textfile_timestamp_seconds", 9100)
        assert metric(machine, "node_textfile_scrape_error", 9100) == 0

    def test_the_timer_lists_the_pool_and_keeps_the_list_without_a_collector(self, machine):
        listing, service = "cat /var/lib/htcondor-log-targets/main.json", "htcondor-log-targets@main"
        machine.run(f"{self.provide_targets}; systemctl enable --now {service}.timer")
        listed = wait_for(lambda: machine.attempt(f"runuser -u prometheus {listing}"))
        assert json.loads(listed) == [{"targets": [f"{HOST}:19618"], "labels": {"pool": "main", "ephemeral": "true"}}]
        machine.run(f"systemctl stop condor; ! systemctl start {service}")
        assert machine.run(listing) == listed


class TestInstaller(Service):
    upgrade = INSTALL.format("clone")
    use_textfile = f"{upgrade} --textfile {TEXTFILES}"
    provide_targets = """cd /mnt/clone/deploy
        install prometheus/pool_targets.py /usr/local/bin/htcondor-log-targets
        cp systemd/htcondor-log-targets@.* /etc/systemd/system/"""

    @pytest.fixture(scope="class")
    @classmethod
    def booted(cls, with_python, tmp_path_factory):
        tree, shared = with_python
        work = tmp_path_factory.mktemp("installer")
        with overlay(tree, work) as host, Booted(host.tree, shared, work / "console") as booted:
            booted.run(cls.upgrade)
            yield booted


class TestDebBesideHTCondor25(Service):
    upgrade = f"{DEB.install} /mnt/dist/*.deb"
    use_textfile = f"""install -D -m 644 /usr/share/{NAME}/textfile.conf /etc/systemd/system/{NAME}.service.d/textfile.conf
        ln -s /var/cache/{NAME}/htcondor_log.prom {TEXTFILES}/
        systemctl daemon-reload; systemctl restart {NAME}"""
    provide_targets = "true"

    @pytest.fixture(scope="class")
    @classmethod
    def booted(cls, clone, tmp_path_factory):
        work = tmp_path_factory.mktemp("htcondor-25")
        shared = {clone: "/mnt/clone", DIST: "/mnt/dist"}
        with with_htcondor(25, work) as host, Booted(host.tree, shared, work / "console") as booted:
            assert booted.run("condor_version").startswith("$CondorVersion: 25.")
            booted.run(f"apt-get install --yes --no-install-recommends /mnt/dist/*.deb; systemctl enable {NAME}")
            yield booted


@pytest.mark.parametrize(
    ("checkout", "kind", "textfile"),
    [("released", DEB, False), ("released", RPM, True), ("clone", DEB, True), ("clone", RPM, False)],
    ids=lambda value: getattr(value, "suffix", None),
)
def test_the_manuals_steps_lead_from_the_installer_to_a_package(with_python, tmp_path, checkout, kind, textfile):
    tree, shared = with_python
    port = 9100 if textfile else 19618
    with (
        overlay(tree, tmp_path) as host,
        Booted(host.tree, shared | {DIST: "/mnt/dist"}, tmp_path / "console") as machine,
    ):

        def counted():
            return metric(machine, "socket_errors", port, daemon="startd", reason="refused")

        machine.run("touch /var/log/condor/StartLog")
        machine.run(INSTALL.format(checkout) + (f" --textfile {TEXTFILES}" if textfile else ""))
        wait_for(lambda: counted() == 0)
        log_a_failure(machine, 1)
        wait_for(lambda: counted() == 1)
        steps = re.search(r"(?s)## From `install.sh`.*?```sh\n(.*?)```", (ROOT / "docs/upgrading.md").read_text())[1]
        steps = re.sub(r"apt install .*", f"{kind.install} /mnt/dist/*.{kind.suffix}", steps.replace("sudo ", ""))
        machine.run(f"echo '# ours' >>{SETTINGS}; {steps}")
        log_a_failure(machine, 2)
        wait_for(lambda: counted() == 2)

        show = f"systemctl show --value {NAME} --property"
        assert machine.run(f"readlink /proc/$({show}=MainPID)/exe").startswith(f"/opt/{NAME}/python/")
        unit = f"/usr/lib/systemd/system/{NAME}.service"
        assert machine.run(f"{show}=FragmentPath") == unit
        assert machine.run(f"readlink -e /etc/systemd/system/multi-user.target.wants/{NAME}.service") == unit
        assert machine.run(f"tail -n 1 {SETTINGS}") == "# ours"
        assert machine.run(f"cd /opt/{NAME}; ls -A . bin").split() == [".:", "bin", "licenses", "python", "bin:", NAME]
        assert "belongs to the deb or the rpm" in machine.run(f"! {INSTALL.format('clone')} 2>&1")
        machine.run(kind.remove)
        assert machine.run("find /opt /usr -name '*htcondor-log*'") == ""
