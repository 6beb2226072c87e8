"""Type into real shells on a terminal, press Tab, and see what the program is then given."""

import os
import select
import subprocess

import pytest

from tests.support import need, run, wait_for

pty = pytest.importorskip("pty")

PROGRAM = "htcondor-log-exporter"
# How each shell starts without the user's settings, the file that it finds the script in, and how it loads it.
SHELLS = {
    "bash": ("bash --norc", "script", "source ~/script"),
    "zsh": ("zsh -f", f"_{PROGRAM}", "fpath=(~ $fpath); autoload compinit; compinit -u -D"),
    "zsh, evaluated": ("zsh -f", "script", 'autoload compinit; compinit -u -D; eval "$(<~/script)"'),
    "fish": ("fish --no-config --private", "script", "source ~/script"),
}


class Terminal:
    def __init__(self, argv, home):
        self._home, self._calls = home, 0
        self._keys, its_end = pty.openpty()
        environment = {"HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}", "TERM": "dumb"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
        self._shell = subprocess.Popen(["setsid", "--ctty", *argv], cwd=home / "work", env=environment, **streams)
        os.close(its_end)

    def close(self):
        self._shell.kill()
        self._shell.wait()
        os.close(self._keys)

    def enter(self, keys):
        """The arguments with which the line calls the program."""
        os.write(self._keys, f"{keys}\r".encode())
        self._calls += 1
        return wait_for(lambda: self._called()[self._calls - 1 :])[0]

    def _called(self):
        while select.select([self._keys], [], [], 0)[0]:
            print(os.read(self._keys, 65536).decode(errors="replace"), end="")
        return (self._home / "calls").read_text().split("\n")[:-1]


@pytest.fixture(scope="module", params=SHELLS)
def terminal(request, tmp_path_factory):
    start, file, load = SHELLS[request.param]
    shell, *flags = start.split()
    home = tmp_path_factory.mktemp(shell)
    for folder in ("bin", "work/state"):
        (home / folder).mkdir(parents=True)
    for name in ("calls", "work/site.yaml", "work/stamp", "work/my log"):
        (home / name).touch()
    (home / file).write_text(run("completion", shell).stdout)
    (home / "bin" / PROGRAM).write_text('#!/bin/sh\nIFS="|"; echo "$*" >>~/calls\n')
    (home / "bin" / PROGRAM).chmod(0o755)
    terminal = Terminal([need(shell, shell), *flags], home)
    try:
        terminal.enter(f"{load}; {PROGRAM} ready")
        yield terminal
    finally:
        terminal.close()


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("diag\t", "diagnose"),
        ("--host scan diag\t", "--host|scan|diagnose"),
        ("--from\t", "--from-start"),
        ("scan --textf\t", "scan|--textf"),
        ("scan diagn\t", "scan|diagn"),
        ("scan my\t", "scan|my log"),
        ("scan --host my\t", "scan|--host|my"),
        ("diagnose --format j\t", "diagnose|--format|json"),
        ("diagnose --collector cm:9618 --format j\t", "diagnose|--collector|cm:9618|--format|json"),
        ("rules --config si\t", "rules|--config|site.yaml"),
        ("serve --state-dir sta\t", "serve|--state-dir|state"),
        ("serve --web.en\t", "serve|--web.enable-lifecycle"),
        ("serve --web.listen-address :1 --from\t", "serve|--web.listen-address|:1|--from-start"),
        ("targets --forg\tep", "targets|--forget|ep"),
        ("completion z\t", "completion|zsh"),
        ("demo my\t", "demo|my"),
    ],
)
def test_tab(terminal, typed, completed):
    # Shells differ in whether they put / after a folder.
    assert terminal.enter(f"{PROGRAM} {typed}").removesuffix("/") == completed
