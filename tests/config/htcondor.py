"""A stand-in for `condor_config_val -verbose`, which answers as that of HTCondor 25 does."""

import shlex
import sys

import pytest

needs_shell = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for condor_config_val is a shell script")
ORIGIN = "/etc/condor/condor_config, line 7"
SYNTAX_ERROR = "Configuration Error Line 2 while reading global config source /etc/condor/condor_config"
BROKEN = f"echo '{SYNTAX_ERROR}' >&2; exit 1"


def defining(dotted=None, **settings):
    """The script for these settings. In a value, RANDOM stands for a digit that differs each time."""
    cases = ""
    for name, value in (settings | (dotted or {})).items():
        text = shlex.quote(f"{name} = {value}\n # at: {ORIGIN}\n # raw: {name} = {value}\n")
        cases += f"{name}) printf '%s\\n' {text};; ".replace("RANDOM", "'$((n % 3))'")
    return (
        f'shift; for name; do n=$((n + 1)); case $name in {cases}*) echo "Not defined: $name" >&2;; esac; done; exit 1'
    )


def put(program, script, mode=0o755):
    """A script of None removes the program."""
    program.unlink(missing_ok=True)
    if script is not None:
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(mode)
