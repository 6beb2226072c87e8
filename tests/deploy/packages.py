"""The packages of dist/ on a Debian 11 that has no Python, and on glibc 2.28. Only `make installs` runs these."""

import json
import os
import shutil

import pytest

from tests.deploy.booted import booted_debian_11
from tests.deploy.built import DEB, DIST, NAME, RPM, SETTINGS, build, log_a_failure, one
from tests.deploy.trees import sh
from tests.support import RECORDINGS, ROOT, Page, need, wait_for


@pytest.fixture(autouse=True, scope="module")
def root():
    if os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("booting a tree needs root")


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("later"), "--release=999")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(params=[DEB, RPM], ids=lambda kind: kind.suffix)
def kind(request):
    return request.param


@pytest.fixture
def machine(later, tmp_path):
    shared = {DIST: "/mnt/dist", later: "/mnt/later", RECORDINGS / "manager-down": "/mnt/logs"}
    with booted_debian_11(tmp_path, shared) as machine:
        assert machine.run("find /usr -path '*bin/python*' -o -name 'libpython*'") == ""
        machine.run("mkdir /var/log/condor; touch /var/log/condor/StartLog")
        yield machine


def counted(machine):
    return Page(machine.get(19618, "/metrics")).total("socket_errors")


def state(machine, unit=NAME):
    return machine.run(f"systemctl is-enabled {unit} 2>/dev/null || true; systemctl is-active {unit} || true").split()


def pid(machine):
    return machine.run(f"systemctl show --value --property=MainPID {NAME}")


def test_install_upgrade_remove_and_install_again(machine, kind):
    machine.run(f"{kind.install} /mnt/dist/*.{kind.suffix}")
    assert state(machine) == ["disabled", "inactive"]
    machine.run(f"echo '# ours' >>{SETTINGS}; systemctl enable --now {NAME}")
    wait_for(lambda: counted(machine) == 0)
    assert Page(machine.get(19618, "/metrics")).total("exporter_build_info", scanner="hyperscan") == 1
    journal = machine.run("journalctl --output cat")
    assert "Started Prometheus exporter for HTCondor" in journal and f"{NAME}.service:" not in journal
    first = pid(machine)
    assert machine.run(f"stat --format=%U /proc/{first}; grep Seccomp: /proc/{first}/status") == f"{NAME}\nSeccomp:\t2"
    log_a_failure(machine, 1)
    wait_for(lambda: counted(machine) == 1)

    machine.run(f"{kind.install} /mnt/later/*.{kind.suffix}")
    assert wait_for(lambda: counted(machine)) == 1 and pid(machine) != first
    assert state(machine) == ["enabled", "active"] and machine.run(f"tail -n 1 {SETTINGS}") == "# ours"
    machine.run(f"{NAME} check /mnt/logs")  # as root, who could write into the tree
    assert [line.split()[-1] for line in machine.run(kind.verify).splitlines()] == [SETTINGS]

    machine.run(f"systemctl enable --now htcondor-log-targets@main.timer; {kind.remove}")
    assert state(machine) == state(machine, "htcondor-log-targets@main.timer") == ["inactive"]
    assert machine.run("find /opt /usr /etc/systemd -name '*htcondor-log*'") == ""
    assert machine.run(f"tail -n 1 {SETTINGS}*") == "# ours"

    log_a_failure(machine, 2)
    machine.run(f"{kind.install} /mnt/dist/*.{kind.suffix}; systemctl start {NAME}")
    wait_for(lambda: counted(machine) == 2)


def test_an_upgrade_leaves_a_stopped_service_stopped_and_all_files_are_there(machine, kind):
    machine.run(f"{kind.install} /mnt/dist/*.{kind.suffix}; systemctl enable {NAME}")
    machine.run(f"{kind.install} /mnt/later/*.{kind.suffix}")
    assert state(machine) == ["enabled", "inactive"]
    assert machine.run(f"cat /usr/share/{NAME}/prometheus/rules.yml") == machine.run(f"{NAME} rules")
    dashboards = sorted(path.name for path in ROOT.glob("grafana/dashboards/*.json"))
    assert machine.run(f"ls -A /usr/share/{NAME}/dashboards").split() == dashboards
    assert machine.run(f"zcat /usr/share/man/man1/{NAME}.1.gz").startswith(".TH ")
    machine.run(f"bash -ec '. /usr/share/bash-completion/completions/{NAME}; complete -p {NAME}'")
    machine.run(f"cd /usr/share; ls {NAME}/alertmanager/*.yml zsh/*/_{NAME} fish/vendor_completions.d/{NAME}.fish")


def test_only_a_purge_takes_settings_and_state(machine):
    machine.run(f"{DEB.install} /mnt/dist/*.deb; systemctl start {NAME}")
    wait_for(lambda: counted(machine) == 0)
    assert machine.run(f"{DEB.remove} >/dev/null; ls /var/lib/{NAME}")
    machine.run(f"dpkg --purge {NAME}; test ! -e /var/lib/{NAME}; test ! -e /etc/{NAME}")


def test_a_user_runs_the_tarball_read_only_with_the_systems_authorities(machine):
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    machine.run(
        f"""mkdir '/srv/my tools'; tar -xf /mnt/dist/*.tar.gz -C '/srv/my tools'
        mount --bind -o ro '/srv/my tools' '/srv/my tools'
        useradd --create-home user; cd /home/user
        ln -s '/srv/my tools'/*/bin/{NAME} exporter
        runuser -u user -- openssl {request} -keyout key.pem -out cert.pem
        echo 'tls_server_config: {{cert_file: cert.pem, key_file: key.pem}}' >web.yaml
        systemd-run --uid=user $PWD/exporter serve --from-start --web.config.file $PWD/web.yaml /mnt/logs"""
    )
    program = "runuser -u user -- /home/user/exporter"
    ask = f"{program} diagnose --format=json https://127.0.0.1:19618"
    assert Page(machine.run(f"{program} scan --timezone Asia/Tokyo /mnt/logs")).total("collector_unreachable")
    wait_for(lambda: "certificate" in machine.run(f"{ask} 2>&1 || true"))
    debian, enterprise = "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"
    for change in (f"cat /home/user/cert.pem >>{debian}", f"install -D {debian} {enterprise}; rm -r /etc/ssl"):
        machine.run(change)
        wait_for(lambda: "collector_down" in machine.attempt(ask))


def test_the_rpms_files_run_on_the_glibc_of_enterprise_linux_8(tmp_path):
    """conda-forge's sysroot is that system's own glibc. The root holds it and the rpm, and nothing else."""
    channel = ("--override-channels", "--channel", "conda-forge", "--no-deps")
    subdir = {"x86_64": "64"}.get(os.uname().machine, os.uname().machine)
    create = (need("micromamba", "micromamba"), "create", "--yes", "--prefix", tmp_path / "conda")
    sh(*create, *channel, f"sysroot_linux-{subdir}=2.28")
    root = tmp_path / "root"
    for folder in ("lib64", "lib", "proc", "tmp"):
        (root / folder).mkdir(parents=True)
    sysroot = one(tmp_path, "conda/*/sysroot")
    for pattern in ("ld-linux*", *(f"lib{name}.so.?" for name in ("c", "m", "dl", "rt", "pthread", "util"))):
        for library in sysroot.glob(f"lib*/{pattern}"):
            shutil.copy(library, root / library.relative_to(sysroot))
    assert "version 2.28" in sh("chroot", root, "/lib64/libc.so.6")
    rpm = ("rpm", "--root", root, "--dbpath", "/database", "--nodeps", "--noscripts")
    sh(*rpm, "--install", one(DIST, "*.rpm"))
    assert sh(*rpm, "--verify", NAME) == ""
    shutil.copytree(RECORDINGS / "manager-down", root / "logs")

    def python(*arguments):
        alone = ("unshare", "--mount", "--pid", "--fork", f"--mount-proc={root}/proc", "chroot", root)
        return sh(*alone, f"/opt/{NAME}/python/bin/{NAME}-python", "-IB", *arguments, env={"PATH": os.environ["PATH"]})

    libraries = [f"/{path.relative_to(root)}" for path in root.glob("opt/**/*.so*")]
    load = "import ctypes, os, sys; print(len([ctypes.CDLL(each, os.RTLD_NOW) for each in sys.argv[1:]]))"
    assert int(python("-c", load, *libraries)) > 40
    start = (f"/opt/{NAME}/python/start.py", NAME)
    assert "hyperscan" in python(*start, "check", "/logs").lower()
    assert json.loads(python(*start, "diagnose", "--format=json", "/logs"))["findings"][0]["cause"] == "collector_down"
    shutil.rmtree(tmp_path)
