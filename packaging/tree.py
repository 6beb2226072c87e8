"""Makes the self-contained tree: conda-forge's Python, cut down, with the exporter and its wheels."""

from __future__ import annotations

import ast
import fcntl
import platform
import re
import shutil
from pathlib import Path

import elf
import licenses
from common import GLIBC, HERE, NAME, PREFIX, ROOT, BuildError, copy, remove, run, write

# `top` shows the first 15 characters of this.
INTERPRETER = f"python/bin/{NAME}-python"
_ZONE_FOLDERS = "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo"
_UNUSED_STANDARD = (
    *("site-packages/*", "config-*", "*.orig", "_sysconfigdata_*conda*", "ensurepip", "venv", "__phello__"),
    *("test", "unittest", "doctest.py", "pdb.py", "pydoc.py", "pydoc_data", "_pyrepl", "_pydecimal.py"),
    *("idlelib", "tkinter", "turtle.py", "turtledemo", "curses", "dbm", "xmlrpc", "mailbox.py", "imaplib.py"),
    *(f"lib-dynload/{name}*" for name in ("_test", "_ctypes_test", "xx", "_xx", "_interp", "_tkinter", "_curses")),
    "lib-dynload/readline*",
)
# rich wants the first three only for source code and Markdown, which the exporter does not print.
_UNUSED_WHEELS = ("pygments*", "markdown_it*", "mdurl*", "bin", "*/test", "*/tests", "*/testing.py")
_UNUSED_EXTRAS = ("build_manpages", "share")  # argparse-manpage's plug-in for setuptools, and its own man page
_UNUSED_FILES = ("**/*.pyi", "**/*.c", "**/py.typed", "*.dist-info/RECORD", "*.dist-info/direct_url.json")
_OTHER_SYSTEMS = {"msvcrt", "winreg", "_winapi"}
_LATER_PYTHONS = {"compression.zstd"}


def provide_conda(folder: Path) -> Path:
    """The environment of conda.txt, which is kept from one build to the next."""
    pins = [line for line in (HERE / "conda.txt").read_text().splitlines() if line and not line.startswith("#")]
    stamp, wanted = folder / "pins", " ".join([str(folder), *pins])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (stamp.exists() and stamp.read_text() == wanted):
            shutil.rmtree(folder, ignore_errors=True)
            # OpenSSL loads settings and code from the prefix that is written into it, so only root may own that path.
            places = ("--prefix", str(folder), "--relocate-prefix", f"{PREFIX}/python")
            channel = ("--override-channels", "--channel", "conda-forge")
            run("micromamba", "create", "--yes", "--quiet", "--no-pyc", *places, *channel, *pins)
            licenses.keep_from_conda(folder)
            stamp.write_text(wanted)
    return folder


def build(conda: Path, tree: Path, work: Path) -> None:
    (source,) = conda.glob("lib/python3.??/os.py")
    standard = tree / "python/lib" / source.parent.name
    site = standard / "site-packages"
    copy(conda / "bin/python3", tree / INTERPRETER)
    copy(source.parent, standard)
    remove(standard, *_UNUSED_STANDARD)
    _use_system_zones(standard)
    _install_wheels(conda, site, work)
    _add_libraries(conda, tree)
    licenses.collect(conda, tree, site)
    run("strip", "--strip-unneeded", *elf.files(tree))
    copy(HERE / "launcher.sh", tree / "bin" / NAME)
    copy(HERE / "start.py", tree / "python/start.py")
    _compile(conda, tree, standard)
    _set_modes(tree)
    elf.check(tree, tree / "python/lib")
    _check_imports(tree, site / "exporter")
    _add_shared_files(tree)
    _set_modes(tree)
    _check_no_path_of(tree, conda, work)


def _use_system_zones(standard: Path) -> None:
    """conda's Python looks only at conda's copy, which the system's updates would never reach."""
    (settings,) = standard.glob("_sysconfigdata_*.py")
    text, count = re.subn(r"'TZPATH': '[^']*',", f"'TZPATH': '{_ZONE_FOLDERS}',", settings.read_text())
    if count != 1:
        raise BuildError(f"found no TZPATH to replace in {settings.name}")
    settings.write_text(text)


def _install_wheels(conda: Path, site: Path, work: Path) -> None:
    for name in ("pyproject.toml", "README.md", "LICENSE", "exporter"):
        copy(ROOT / name, work / "source" / name)
    pip = (conda / "bin/python3", "-m", "pip", "--quiet", "--disable-pip-version-check")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", work / "wheel", work / "source")
    (wheel,) = (work / "wheel").glob("*.whl")
    tags = [*(f"manylinux_2_{minor}" for minor in range(int(GLIBC.split(".")[1]), 16, -1)), "manylinux2014"]
    choice = ("--only-binary=:all:", *(f"--platform={tag}_{platform.machine()}" for tag in tags))
    run(*pip, "install", "--no-compile", "--target", site, *choice, "--constraint", ROOT / "constraints.txt", wheel)
    remove(site, *_UNUSED_WHEELS, *_UNUSED_EXTRAS, *_UNUSED_FILES)


def _add_libraries(conda: Path, tree: Path) -> None:
    """Into the folder of the interpreter's RPATH, which also holds for the wheels, and goes before LD_LIBRARY_PATH."""
    waiting = elf.files(tree)
    while waiting:
        for name in elf.libraries(waiting.pop()):
            target = tree / "python/lib" / name
            if not target.exists() and (conda / "lib" / name).exists():
                copy(conda / "lib" / name, target)
                waiting.append(target)


def _compile(conda: Path, tree: Path, standard: Path) -> None:
    """Only the exporter keeps its source, and shtab, whose licence asks for that.

    Their byte code goes by hash, so it outlasts a copy that changes the times.
    """
    kept = [standard / "site-packages" / name for name in ("exporter", "shtab")]
    compileall = (conda / "bin/python3", "-m", "compileall", "-q", "-j0", "-s", tree, "-p", PREFIX)
    run(*compileall, "--invalidation-mode=checked-hash", *kept)
    skipped = "|".join(re.escape(f"{folder}/") for folder in kept)
    run(*compileall, "--invalidation-mode=unchecked-hash", "-b", "-x", skipped, standard)
    for source in list(standard.rglob("*.py")):
        if not any(map(source.is_relative_to, kept)):
            source.unlink()


def _set_modes(tree: Path) -> None:
    programs = (tree / INTERPRETER, tree / "bin" / NAME)
    for path in (tree, *tree.rglob("*")):
        path.chmod(0o755 if path.is_dir() or path in programs or re.search(r"\.so\b", path.name) else 0o644)


def _check_imports(tree: Path, package: Path) -> None:
    """Many imports stand inside functions, where a module that was cut away would be missed only in use."""
    names = {"hyperscan"}
    for source in package.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    wanted = sorted(names - _OTHER_SYSTEMS - _LATER_PYTHONS - {"_typeshed"})
    run(tree / INTERPRETER, "-I", "-B", "-c", "\n".join(f"import {name}" for name in wanted))


def _add_shared_files(tree: Path) -> None:
    """Laid out as in /usr/share, where the deb and the rpm put them."""
    share, program = tree / "share", tree / "bin" / NAME
    for source, target in {
        "deploy/config.yaml": "config.yaml",
        "deploy/config.example.yaml": "config.example.yaml",
        "deploy/web.example.yaml": "web.example.yaml",
        "exporter/alerts/defaults.yaml": "alert-defaults.yaml",
        "deploy/prometheus/prometheus.yml": "prometheus/prometheus.yml",
        "deploy/prometheus/rules.yml": "prometheus/rules.yml",
        "deploy/alertmanager": "alertmanager",
        "deploy/systemd/textfile.conf": "textfile.conf",
        "grafana/dashboards": "dashboards",
    }.items():
        copy(ROOT / source, share / NAME / target)
    for page in (ROOT / "docs").glob("*.md"):
        copy(page, share / "doc" / NAME / page.name)
    write(share / f"man/man1/{NAME}.1", run(program, "manual"))
    for shell, target in {
        "bash": f"bash-completion/completions/{NAME}",
        "zsh": f"zsh/site-functions/_{NAME}",
        "fish": f"fish/vendor_completions.d/{NAME}.fish",
    }.items():
        write(share / target, run(program, "completion", shell))


def _check_no_path_of(tree: Path, *folders: Path) -> None:
    for path in tree.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        for folder in folders:
            if bytes(folder) in content:
                raise BuildError(f"{path.relative_to(tree)} holds the build's path {folder}")
