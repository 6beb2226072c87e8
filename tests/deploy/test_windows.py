"""The Windows installer, run by PowerShell with stand-ins for Python and for the commands of Windows."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from exporter.cli.arguments import parse_arguments
from tests.support import need
from tests.tiers import Topic, slow

pytestmark = slow(Topic.DEPLOYMENT)

NAME = "htcondor-log-exporter"
PYTHON = """#!/bin/sh
for last; do :; done
case "$2 $3" in
"-c "*) echo "${BASE_PYTHON-$0}" ;;
"venv "*) mkdir -p "$last/Scripts" && cp "$0" "$last/Scripts/python.exe" ;;
"pip wheel") [ -z "$OFFLINE" ] && mkdir "$last/wheels" && cp "$last/pyproject.toml" "$last/wheels/a.whl" ;;
"pip install") [ -f "$last" ] ;;
*) exit 2 ;;
esac
"""


@pytest.fixture
def root(tmp_path):
    return tmp_path / "Program Files" / NAME


@pytest.fixture
def install(tmp_path, root):
    python, calls = tmp_path / "python", tmp_path / "calls"
    python.write_text(PYTHON)
    python.chmod(0o755)

    def install(*arguments, **variables):
        """What went wrong, if anything, and the calls that were made."""
        calls.write_text("")
        machine = {"ProgramFiles": root.parent, "PUBLIC": "/Users/Public", "SERVICE_STATUS": "Running", "CALLS": calls}
        quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off", "HOME": tmp_path}
        script = Path(__file__).with_name("windows_stand_ins.ps1")
        argv = [need("pwsh", "it with .ci/tools"), "-NoProfile", "-File", script, "-Python", python, *arguments]
        environment = {"PATH": os.environ["PATH"], **machine, **quiet, **variables}
        done = subprocess.run(argv, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert bool(done.returncode) == bool(done.stderr), done
        return done.stderr, [json.loads(line) for line in calls.read_text().splitlines()]

    return install


def value(calls, command, flag):
    (call,) = (call for call in calls if call[0] == command)
    return call[call.index(flag) + 1 :]


def test_install_upgrade_and_uninstall(install, root):
    error, calls = install("-AllowFrom", "192.0.2.7,192.0.2.8")
    assert error == ""
    command = value(calls, "New-Service", "-BinaryPathName")[0]
    _, isolated, wrapper, packages, log, *flags = shlex.split(command)
    assert (isolated, Path(wrapper).is_file(), Path(packages)) == ("-I", True, root / "venv/Lib/site-packages")
    assert parse_arguments(["serve", *flags, str(root)]).settings().state_dir == Path(log).parent == root / "state"
    assert calls.index(["sc.exe", "config", NAME, "obj=", f"NT SERVICE\\{NAME}"]) < calls.index(["Start-Service", NAME])
    assert value(calls, "New-NetFirewallRule", "-RemoteAddress") == ["192.0.2.7", "192.0.2.8"]

    (root / "config.yaml").write_text("probe: off\n")
    error, calls = install(OFFLINE="1")
    assert "failed" in error and calls == [], "a failed download must not stop the service"
    error, calls = install()
    assert (error, calls[:2]) == ("", [["Stop-Service", NAME], ["Change", command]])

    error, calls = install("-Uninstall")
    assert (error, calls) == ("", [["Stop-Service", NAME], ["sc.exe", "delete", NAME]])
    assert {path.name for path in root.iterdir()} == {"config.yaml", "state"}
    assert (root / "config.yaml").read_text() == "probe: off\n"


@pytest.mark.parametrize(("base", "words"), [("", "too old"), ("/Users/ann/python.exe", "one user's")])
def test_a_python_that_the_service_cannot_use_is_refused(install, root, base, words):
    error, calls = install(BASE_PYTHON=base)
    assert words in error and calls == [] and not root.exists()


def test_a_service_that_stops_at_once_is_reported(install):
    assert "does not stay up" in install(SERVICE_STATUS="Stopped")[0]
