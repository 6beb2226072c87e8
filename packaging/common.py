"""The names that all steps of the build share, and how they run a tool."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
NAME = "htcondor-log-exporter"
PREFIX = f"/opt/{NAME}"  # also install.sh's, since both use the same unit
GLIBC = "2.28"  # Enterprise Linux 8


class BuildError(Exception):
    pass


def run(*argv: str | Path, cwd: Path | None = None) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["LC_ALL"] = "C.UTF-8"
    done = subprocess.run(argv, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = (done.stdout + done.stderr).strip()[-3000:]
        raise BuildError(f"{Path(argv[0]).name} failed with status {done.returncode}:\n{said}")
    return done.stdout


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(mode)


def copy(source: Path, target: Path) -> None:
    """A file or a folder. Links are followed, and nothing but the content is taken over."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        ignore = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(source, target, copy_function=shutil.copyfile, ignore=ignore, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, target)


def remove(folder: Path, *patterns: str) -> None:
    for pattern in patterns:
        for path in list(folder.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
