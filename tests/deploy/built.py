"""The packages in dist/, later releases of them, and the commands that install each kind."""

import sys
from dataclasses import dataclass

from tests.deploy.trees import sh
from tests.support import ROOT, need

NAME = "htcondor-log-exporter"
DIST = ROOT / "dist"
SETTINGS = f"/etc/{NAME}/config.yaml"
REFUSED = "attempt to connect to <192.0.2.10:9618> failed: Connection refused (connect errno = 111)."


@dataclass(frozen=True)
class Kind:
    suffix: str
    install: str
    remove: str
    verify: str


# With no terminal, dpkg fails where it would ask. Debian's rpm has an empty database, hence --nodeps.
DEB = Kind("deb", "dpkg --install", f"dpkg --remove {NAME}", f"dpkg --verify {NAME}")
RPM = Kind("rpm", "rpm --upgrade --nodeps", f"rpm --erase {NAME}", f"rpm --verify --nodeps {NAME} || true")


def one(folder, pattern):
    found = list(folder.glob(pattern))
    assert len(found) == 1, f"{folder} has {len(found)} of {pattern}; run `make packages`"
    return found[0]


def build(output, *flags, **options):
    need("micromamba", "micromamba")
    need("rpmbuild", "it with packaging/tools")
    sh(sys.executable, ROOT / "packaging/build.py", "--quick", "--output", output, *flags, **options)
    return output


def log_a_failure(machine, address):
    """Each from an address of its own, so that no two are folded into one."""
    line = REFUSED.replace(".10:", f".{address}:")
    machine.run(f"echo \"$(date '+%m/%d/%y %T') {line}\" >>/var/log/condor/StartLog")
