"""Measure the exporter against its targets, and print a Markdown table.

The exit status is 1 if a part failed or a count was wrong. A missed target only shows in the table.
"""

from __future__ import annotations

import argparse
import dataclasses
import shutil
import sys
import tempfile
import time
from pathlib import Path

if sys.platform != "linux":
    sys.exit("bench: the benchmarks read /proc, and run only on Linux")

from bench import machine, plot
from bench.figures import Figure, table
from bench.parts import busy, catchup, diagnose, hosts, idle, jobs, latency, pool, rules, scan, tenfold
from bench.process import BenchError
from bench.rig import QUICK, Rig, Sizes

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (scan, catchup, tenfold, diagnose, jobs, idle, latency, busy, hosts, rules, pool)
}
_SIZE_HELP = {
    "mib": "size of each workload",
    "runs": "of which the best counts",
    "idle_seconds": "how long the idle worker is watched",
    "failures": "written to measure the latency",
    "hosts": "that one exporter follows",
    "workers": "whose series the rules run on",
    "interval": "seconds between Prometheus's scrapes; the rules keep pace",
    "running": "jobs of the busy access point; a thousandth of them end each second",
    "history": "runs in its day of history; 4320000 fill every hour, and take 9 GiB",
    "busy_seconds": "how long it is watched",
    "job_runs": "among which `jobs` looks for one job; a million take 2 GiB",
}


def main() -> int:
    options = _parse()
    given = {name: value for name in _SIZE_HELP if (value := getattr(options, name))}
    sizes = dataclasses.replace(QUICK if options.quick else Sizes(), **given)
    figures, status = [], 0
    with tempfile.TemporaryDirectory(prefix="bench-") as work:
        rig = Rig(Path(work), sizes, shutil.which(options.mtail), shutil.which(options.prometheus), options.other)
        heading = machine.describe(rig)
        for name in dict.fromkeys(options.parts or PARTS):
            began = time.monotonic()
            print(f"{name} ...", end=" ", file=sys.stderr, flush=True)
            try:
                for figure in PARTS[name].run(rig):
                    figures.append(figure)
            except (BenchError, OSError) as error:
                figures.append(Figure(name, f"failed: {error}", met=False))
                status = 1
            print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    print(heading, table(figures), sep="\n\n")
    if sizes != Sizes():
        print("\nThe targets are set for the default sizes, which this run did not use.")
    if options.plot and rig.rates:
        options.plot.write_text(plot.svg(rig.rates, sizes.mib))
    return status


def _parse() -> argparse.Namespace:
    parts = "\n".join(f"  {name:9} {(part.__doc__ or '').splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog=f"parts:\n{parts}\n\nThe default sizes need 3 GiB in TMPDIR, and 2 GiB of memory for Prometheus.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that everything works")
    for name, text in _SIZE_HELP.items():
        flag, default = f"--{name.replace('_', '-')}", getattr(Sizes, name)
        parser.add_argument(flag, type=_positive, metavar="N", help=f"{text} (default: {default})")
    for program in ("mtail", "prometheus"):
        parser.add_argument(f"--{program}", default=program, metavar="PROGRAM", help="default: the one on PATH")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="write the rates of the part `scan` as SVG")
    parser.add_argument(
        "--other",
        type=lambda text: Path(text).resolve(),
        metavar="FOLDER",
        help="a checkout that `scan` must keep up with",
    )
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    if options.other and not (options.other / "exporter/__main__.py").exists():
        parser.error(f"--other needs a checkout of the exporter, and {options.other} is none")
    if options.plot and "scan" not in (options.parts or PARTS):
        parser.error("--plot draws the part `scan`; add that part")
    if options.plot and (options.plot.is_dir() or not options.plot.parent.is_dir()):
        parser.error(f"--plot cannot write {options.plot}; name a file in a folder that exists")
    return options


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
