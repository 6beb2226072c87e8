"""Install the exporter in each documented way, and use it. Slow, so only `make installs` runs these."""

import json
import os
import shutil
import sys
import zipfile
from functools import cache

import pytest

from tests.deploy.booted import HOST, Booted
from tests.deploy.trees import Tree, bootstrap, sh
from tests.support import ENVIRONMENT, RECORDINGS, ROOT, Page, Served, need, run, wait_for

NAME = "htcondor-log-exporter"
OUTAGE = RECORDINGS / "manager-down"
REFUSED = "attempt to connect to <192.0.2.10:9618> failed: Connection refused (connect errno = 111)."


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


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    """Gives the tree for an image's name. Several hundred MB each, so they are not left for pytest to expire."""
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("debootstrap needs root")
    need("debootstrap", "debootstrap")
    need("ip", "iproute2")
    work = tmp_path_factory.mktemp("trees")

    @cache
    def base_image(name):
        suite = name.removeprefix("debian:").removesuffix("-slim")
        bootstrap(suite, work / suite)
        return Tree(work / suite)

    yield base_image, work
    shutil.rmtree(work)


CONDOR_CONFIG = """
CONDOR_HOST = $(FULL_HOSTNAME)
DAEMON_LIST = MASTER COLLECTOR SCHEDD
LogExporterEphemeral = true
MASTER_ATTRS = $(MASTER_ATTRS) LogExporterEphemeral
BASE_CGROUP =
ENABLE_KERNEL_TUNING = false
DISCARD_SESSION_KEYRING_ON_STARTUP = false
"""
INSTALL = "PIP_NO_INDEX=1 PIP_FIND_LINKS=/mnt/wheels /mnt/clone/deploy/systemd/install.sh"
SETTINGS = f"/etc/{NAME}/config.yaml"


@pytest.fixture(scope="class")
def booted(clone, wheel, debian):
    base_image, work = debian
    host = base_image("debian:trixie-slim").copy(work / "host")
    packages = "systemd condor python3-venv prometheus-node-exporter"
    host.run_step(f"apt-get update && apt-get install --yes --no-install-recommends {packages}")
    host.path("/etc/condor/config.d/50-test.config").write_text(CONDOR_CONFIG)
    # The booted machine has no network, so what the installer will ask for is fetched now.
    version = host.path("/usr/bin/python3").readlink().name.removeprefix("python")
    download = ("download", f"--python-version={version}", "--only-binary=:all:", f"--dest={work}/wheels")
    sh(sys.executable, "-m", "pip", *download, "--constraint", clone / "constraints.txt", wheel, "setuptools")
    (work / "wheels" / wheel.name).unlink()
    with Booted(host.tree, {clone: "/mnt/clone", work / "wheels": "/mnt/wheels"}, work / "console") as booted:
        booted.run(INSTALL)
        yield booted


class TestSystemd:
    """The installer and the units, on a machine with systemd, HTCondor and node_exporter."""

    @pytest.fixture
    def machine(self, booted):
        booted.run(f"rm -rf /etc/systemd/system/{NAME}.service.d; cp /mnt/clone/deploy/config.yaml {SETTINGS}")
        booted.run(f"systemctl daemon-reload; systemctl start condor; systemctl restart {NAME}")
        wait_for(lambda: booted.attempt("condor_status -master -autoformat Machine"))
        wait_for(lambda: self.metric(booted, "daemon_up", daemon="collector", host=HOST) == 1)
        return booted

    def metric(self, machine, name, port=19618, **labels):
        return Page(machine.get(port, "/metrics")).total(name, **labels)

    def pid(self, machine):
        return machine.run(f"systemctl show --value --property=MainPID {NAME}")

    def test_in_its_sandbox_it_asks_htcondor_probes_and_scans_fast(self, machine):
        status = machine.run(f"cat /proc/{self.pid(machine)}/status")
        assert "Seccomp:\t2" in status and "CapBnd:\t0000000000000000" in status and "Uid:\t0" not in status
        wait_for(lambda: self.metric(machine, "collector_probe_success", collector=HOST) == 1)
        assert self.metric(machine, "exporter_build_info", scanner="hyperscan") == 1
        assert self.metric(machine, "exporter_read_problems") == self.metric(machine, "exporter_folders_polled") == 0
        assert machine.run(f"systemctl is-enabled {NAME}") == "enabled"

    def test_it_outlives_htcondor(self, machine):
        pid = self.pid(machine)
        machine.run("systemctl stop condor")
        wait_for(lambda: self.metric(machine, "daemon_up", daemon="collector") == 0)
        assert self.pid(machine) == pid

    def test_reload_takes_good_settings_and_survives_bad_ones(self, machine):
        pid = self.pid(machine)
        machine.run(f"echo 'collectors: [localhost]' >>{SETTINGS}; systemctl reload {NAME}")
        wait_for(lambda: self.metric(machine, "collector_reachable", collector="localhost"))
        machine.run(f"echo 'nonsense: 1' >>{SETTINGS}; systemctl reload {NAME}")
        wait_for(lambda: self.metric(machine, "exporter_config_last_reload_successful") == 0)
        assert self.pid(machine) == pid

    def test_counters_and_settings_outlast_an_upgrade_and_a_kill(self, machine):
        def counted():
            return self.metric(machine, "socket_errors", daemon="startd", reason="refused")

        machine.run(f"echo \"$(date '+%m/%d/%y %T') {REFUSED}\" >/var/log/condor/StartLog; echo '# ours' >>{SETTINGS}")
        wait_for(lambda: counted() == 1)
        machine.run(INSTALL)
        assert wait_for(counted) == 1 and machine.run(f"tail -n 1 {SETTINGS}") == "# ours"
        pid = self.pid(machine)
        machine.run(f"kill -KILL {pid}")
        wait_for(lambda: self.pid(machine) not in (pid, "0"))
        assert wait_for(counted) == 1

    def test_node_exporter_serves_the_textfile_also_when_the_exporter_is_gone(self, machine):
        machine.run(f"{INSTALL} --textfile /var/lib/prometheus/node-exporter")
        wait_for(lambda: self.metric(machine, "daemon_up", 9100, daemon="collector") == 1)
        assert machine.get(19618, "/metrics") == ""
        machine.run(f"systemctl stop {NAME}")
        assert self.metric(machine, "exporter_textfile_timestamp_seconds", 9100)
        assert self.metric(machine, "node_textfile_scrape_error", 9100) == 0

    def test_the_timer_lists_the_pool_and_keeps_the_list_without_a_collector(self, machine):
        listing, service = "cat /var/lib/htcondor-log-targets/main.json", "htcondor-log-targets@main"
        machine.run(
            f"""cd /mnt/clone/deploy
            install prometheus/pool_targets.py /usr/local/bin/htcondor-log-targets
            cp systemd/htcondor-log-targets@.* /etc/systemd/system/
            systemctl enable --now {service}.timer"""
        )
        listed = wait_for(lambda: machine.attempt(f"runuser -u prometheus {listing}"))
        assert json.loads(listed) == [{"targets": [f"{HOST}:19618"], "labels": {"pool": "main", "ephemeral": "true"}}]
        machine.run(f"systemctl stop condor; ! systemctl start {service}")
        assert machine.run(listing) == listed
