"""The units, as systemd reads them. installs.py runs them."""

import re
import shutil
import subprocess

import pytest

from tests.support import RECORDINGS, ROOT, need, run

SYSTEMD = ROOT / "deploy/systemd"
EXPORTER = "htcondor-log-exporter.service"

# Of a key that it does not know, systemd warns, and runs the unit without it.
KNOWN_TO_239 = """
    Description Wants After Before StartLimitIntervalSec WantedBy OnActiveSec OnUnitInactiveSec AccuracySec
    Type User ExecStart ExecReload Restart RestartSec SyslogIdentifier Environment EnvironmentFile UMask
    StateDirectory StateDirectoryMode CacheDirectory CacheDirectoryMode MemoryMax TasksMax LimitNOFILE
    CapabilityBoundingSet LockPersonality MemoryDenyWriteExecute NoNewPrivileges PrivateDevices PrivateTmp
    ProtectControlGroups ProtectHome ProtectKernelModules ProtectKernelTunables ProtectSystem ReadWritePaths RemoveIPC
    RestrictAddressFamilies RestrictNamespaces RestrictRealtime
    SystemCallArchitectures SystemCallErrorNumber SystemCallFilter
SupplementaryGroups
"""
LATER_HARDENING = {"ProtectHostname", "RestrictSUIDSGID", "ProtectKernelLogs", "ProtectClock", "ProtectProc"}


def analyze(*arguments):
    return subprocess.run([need("systemd-analyze", "systemd"), *arguments], capture_output=True, text=True)


@pytest.fixture(params=[EXPORTER, "textfile", "htcondor-log-targets@.service"])
def unit(request, tmp_path):
    """Copies of the units, since `verify` wants the programs that they start to exist."""
    for source in [*SYSTEMD.glob("*.service"), *SYSTEMD.glob("*.timer"), SYSTEMD / "textfile.conf"]:
        (tmp_path / source.name).write_text(re.sub(r"(?m)^ExecStart=/\S+", "ExecStart=/bin/true", source.read_text()))
    if request.param != "textfile":
        return tmp_path / request.param
    (tmp_path / f"{EXPORTER}.d").mkdir()
    shutil.move(tmp_path / "textfile.conf", tmp_path / f"{EXPORTER}.d")
    return tmp_path / EXPORTER


def test_verify_has_nothing_to_say(unit):
    done = analyze("verify", "--recursive-errors=no", unit, unit.parent / "htcondor-log-targets@.timer")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_exposure_is_at_most_2_5(unit):
    done = analyze("security", "--offline=true", unit)
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", done.stdout)[1]) <= 2.5


@pytest.mark.parametrize("path", [*SYSTEMD.glob("htcondor-*"), SYSTEMD / "textfile.conf"], ids=lambda path: path.name)
def test_systemd_239_misses_only_hardening(path):
    settings = re.findall(r"(?m)^(\w+)=(.*)", path.read_text())
    assert settings and {key for key, _ in settings} - set(KNOWN_TO_239.split()) <= LATER_HARDENING
    assert {value for key, value in settings if key == "Type"} <= {"simple", "oneshot"}
    assert set(re.findall(r"[=~ ]@([\w-]+)", path.read_text())) <= {"system-service", "privileged"}


def test_the_state_is_found_where_systemd_does_not_name_its_folder():
    text = (SYSTEMD / EXPORTER).read_text()
    folder = re.search(r"(?m)^StateDirectory=(.*)", text)[1]
    assert f"\nEnvironment=STATE_DIRECTORY=/var/lib/{folder}\n" in text


def test_nothing_but_order_ties_it_to_htcondor():
    keys = re.findall(r"(?m)^(\w+)=.*\bcondor(?:-ce)?\.service", (SYSTEMD / EXPORTER).read_text())
    assert keys == ["Before"]


def test_the_settings_file_is_valid_with_its_examples_on_too(tmp_path):
    shipped = ROOT / "deploy/config.yaml"
    examples, count = re.subn(
        r"(?m)^# (logs:|  - |collectors:|host:|timezone:|web:|  listen_address:)", r"\1", shipped.read_text()
    )
    (tmp_path / "config.yaml").write_text(examples)
    assert count == 8
    assert "valid" in run("check", "--config", shipped, RECORDINGS / "healthy/cm").stdout
    assert (
        "collectors: cm.example.org"
        in run("check", "--config", tmp_path / "config.yaml", RECORDINGS / "healthy/cm").stdout
    )


def test_shellcheck_passes_the_scripts():
    scripts = [SYSTEMD / "install.sh", ROOT / ".ci/tools", ROOT / "packaging/tools", ROOT / "packaging/launcher.sh"]
    subprocess.run([need("shellcheck", "shellcheck"), *scripts], check=True)


def test_shellcheck_passes_the_packages_scripts():
    parts = sorted((ROOT / "packaging/scripts").glob("*.sh"))
    assert parts[0].name == "functions.sh"
    whole = "".join(part.read_text() for part in parts)
    subprocess.run([need("shellcheck", "shellcheck"), "--shell=sh", "-"], input=whole, text=True, check=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--textfile"], "usage:"), (["extra"], "usage:"), (["--textfile", "/no/such"], "not a folder")],
)
def test_a_wrong_call_of_the_installer_gets_one_line(arguments, words):
    done = subprocess.run([SYSTEMD / "install.sh", *arguments], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1 and words in done.stderr
