"""Run the Ansible role over ssh and sudo, against a booted Debian 11 that has no Python and no network.

Slow, so only `make installs` runs these. They take the packages from dist/.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.deploy.booted import Booted, debian_11, overlay
from tests.deploy.built import NAME, SETTINGS
from tests.deploy.trees import sh
from tests.support import ROOT, Page, need, wait_for

ANSIBLE = ROOT / "deploy/ansible"
CONFIG = {"logs": ["/var/log/condor"], "host": "first"}
# What rpm's database would hold on Enterprise Linux.
BASE_SPEC = """Name: base
Version: 1
Release: 1
Summary: Stands for the system
License: none
BuildArch: noarch
Provides: glibc = 2.28, systemd = 239, /bin/sh
%description
%files
"""


def ansible(work, program, *arguments):
    path = ROOT / ".tools/ansible/bin"
    environment = os.environ | {"PATH": f"{path}:{os.environ['PATH']}", "LC_ALL": "C.UTF-8", "ANSIBLE_HOME": str(work)}
    argv = [need(path / program, "it with .ci/ansible"), *map(str, arguments)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(argv, cwd=ANSIBLE, env=environment, text=True, timeout=600, **streams)


def built(kind):
    found = sorted((ROOT / "dist").glob(f"*.{kind}"), key=os.path.getmtime)
    assert found, f"dist/ has no {kind}: run `make packages`"
    return found[-1]


class Host:
    def __init__(self, machine, work, kind):
        self.machine, self._work, self._kind = machine, work, kind
        # The machine has no network, so ssh talks to an sshd on its standard input.
        proxy = f"ProxyCommand={shlex.join(machine._inside('exec /usr/sbin/sshd -i'))}"
        options = ["-F", "/dev/null", "-o", proxy, "-o", f"UserKnownHostsFile={work}/known_hosts"]
        self._connection = {
            "ansible_user": "admin",
            "ansible_ssh_private_key_file": f"{work}/key",
            "ansible_ssh_args": shlex.join([*options, "-o", "StrictHostKeyChecking=accept-new"]),
        }

    def play(self, config, *flags, package=None):
        variables = {"htcondor_log_exporter_config": config}
        variables[f"htcondor_log_exporter_{self._kind}"] = str(built(self._kind) if package is None else package)
        inventory = self._work / "inventory.json"
        inventory.write_text(json.dumps({"htcondor": {"hosts": {"worker": self._connection}, "vars": variables}}))
        return ansible(self._work, "ansible-playbook", "--inventory", inventory, *flags, "playbook.yml")

    def changes(self, config, *flags, **more):
        done = self.play(config, *flags, **more)
        assert done.returncode == 0, done.stdout
        return int(re.search(r"worker +: ok=\d+ +changed=(\d+)", done.stdout)[1])

    def pid(self):
        return self.machine.run(f"systemctl show --value --property=MainPID {NAME}")

    def serves(self, host, port=19618):
        return wait_for(lambda: Page(self.machine.get(port, "/metrics")).select("daemon_up", host=host))


@contextmanager
def fresh_host(work, kind):
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("booting a tree needs root")
    sh(need("ssh-keygen", "openssh-client"), "-t", "ed25519", "-N", "", "-f", work / "key")
    with overlay(debian_11(), work) as tree:
        tree.run_step(
            """set -e; apt-get install --yes --no-install-recommends openssh-server sudo
            useradd --create-home admin; mkdir /home/admin/.ssh; echo 'admin ALL=NOPASSWD: ALL' >/etc/sudoers.d/admin"""
        )
        shutil.copy(work / "key.pub", tree.path("/home/admin/.ssh/authorized_keys"))
        assert not list(tree.tree.glob("usr/bin/python*"))
        with Booted(tree.tree, {}, work / "console") as machine:
            wait_for(lambda: machine.attempt("systemctl is-active ssh"))
            yield Host(machine, work, kind)


def start_htcondor(machine):
    machine.run(
        "mkdir -p /var/log/condor; echo \"$(date '+%m/%d/%y %T') ** condor_master (CONDOR_MASTER) STARTING UP\" >/var/log/condor/MasterLog"
    )


def test_ansible_lint_passes_the_role(tmp_path):
    done = ansible(tmp_path, "ansible-lint", "--nocolor")
    assert done.returncode == 0 and "'production' was required, and it passed" in done.stdout, done.stdout
    sh(need("shellcheck", "shellcheck"), ROOT / ".ci/ansible", *ANSIBLE.rglob("*.sh"))


@pytest.fixture(scope="class")
def installed(tmp_path_factory):
    with fresh_host(tmp_path_factory.mktemp("deb"), "deb") as host:
        assert host.changes(CONFIG) == 3  # The host has no logs yet.
        start_htcondor(host.machine)
        yield host


class TestDeb:
    @pytest.fixture
    def host(self, installed):
        """With the service running on CONFIG."""
        if "host: first" not in installed.machine.run(f"cat {SETTINGS}"):
            installed.changes(CONFIG)
        installed.serves("first")
        return installed

    def test_a_second_run_changes_nothing(self, host):
        pid = host.pid()
        assert host.changes(CONFIG) == 0
        assert host.pid() == pid and host.machine.run(f"systemctl is-enabled {NAME}") == "enabled"

    def test_check_mode_changes_nothing(self, host):
        host.changes(CONFIG | {"host": "second"}, "--check")
        assert "host: first" in host.machine.run(f"cat {SETTINGS}")

    def test_a_bad_setting_fails_and_leaves_the_file(self, host):
        before = host.machine.run(f"ls /etc/{NAME}; cat {SETTINGS}")
        done = host.play(CONFIG | {"colectors": ["cm"]})
        assert done.returncode and re.search("unknown key.*colectors", done.stdout), done.stdout
        assert host.machine.run(f"ls /etc/{NAME}; cat {SETTINGS}") == before

    def test_a_missing_package_is_named(self, host):
        done = host.play(CONFIG, package="")
        assert done.returncode and "Set htcondor_log_exporter_deb to" in done.stdout, done.stdout

    def test_a_change_is_reloaded(self, host):
        pid = host.pid()
        assert host.changes(CONFIG | {"host": "second"}) == 1
        assert host.serves("second") and host.pid() == pid

    def test_a_new_port_restarts_it(self, host):
        assert host.changes(CONFIG | {"host": "second", "web": {"listen_address": ":19700"}}) == 1
        assert host.serves("second", 19700)

    def test_a_service_that_cannot_start_fails_the_play(self, host):
        done = host.play(CONFIG | {"host": "second", "web": {"listen_address": ":22"}})
        assert done.returncode and "cannot listen" in done.stdout, done.stdout

    def test_an_upgrade_keeps_the_settings(self, host, tmp_path):
        sh("dpkg-deb", "--raw-extract", built("deb"), tmp_path / "root")
        control = tmp_path / "root/DEBIAN/control"
        control.write_text(re.sub(r"(?m)^Version: .*", "Version: 99-1", control.read_text()))
        (tmp_path / f"root{SETTINGS}").write_text("# The next release has other comments.\n")
        (tmp_path / "our packages").mkdir()
        sh("dpkg-deb", "-Znone", "--build", tmp_path / "root", tmp_path / "our packages")
        (package,) = tmp_path.glob("our packages/*.deb")
        pid = host.pid()
        assert host.changes(CONFIG, package=package) == 1
        assert host.machine.run(f"dpkg-query --show {NAME}").endswith("99-1")
        assert host.serves("first") and host.pid() != pid


def test_a_host_that_is_not_like_debian_gets_the_rpm(tmp_path):
    (tmp_path / "base.spec").write_text(BASE_SPEC)
    folders = (f"--define=_topdir {tmp_path}", f"--define=_dbpath {tmp_path}/db")
    sh(need("rpmbuild", "rpm"), "-bb", *folders, tmp_path / "base.spec")
    with fresh_host(tmp_path, "rpm") as host:
        shutil.copy(next(tmp_path.glob("RPMS/*/*.rpm")), tmp_path / "merged/base.rpm")
        host.machine.run("rm /etc/debian_version; HOME=/root rpm --install /base.rpm")
        start_htcondor(host.machine)
        assert [host.changes(CONFIG), host.changes(CONFIG)] == [3, 0]
        assert host.serves("first")
