"""The command prints what has no verdict yet. It exits with 1 if there is any, and with 2 if it cannot run."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from audit import verdicts
from audit.binaries import NoInstallation, read_texts
from audit.fatal_errors import read_fatal_errors, summary
from audit.questions import ask
from exporter.classify.matcher import Matchers


def default_roots() -> list[Path]:
    """The roots are the trees that the end-to-end tests have cached, or else this machine's own."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "htcondor-log-exporter"
    return [tree for tree in (cache / "trixie", cache / "forky") if tree.is_dir()] or [Path("/")]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m audit", description=__doc__)
    parser.add_argument("roots", nargs="*", type=Path, metavar="ROOT", help="a folder that HTCondor is installed under")
    parser.add_argument("--verdicts", type=Path, default=Path(__file__).with_name("verdicts.txt"), metavar="FILE")
    parser.add_argument("--write", action="store_true", help="add the open entries to the verdict file, for review")
    parser.add_argument("--prune", action="store_true", help="like --write, and drop verdicts that nothing here needs")
    parser.add_argument(
        "--list", action="store_true", help="print the settled entries and the unsorted fatal errors too"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        given = verdicts.parse(options.verdicts.read_text(encoding="utf-8"))
        roots = options.roots or default_roots()
        texts, fatal_errors = read_texts(roots), read_fatal_errors(roots)
    except (OSError, NoInstallation, verdicts.BadVerdict) as error:
        print(f"audit: {error}", file=sys.stderr)
        return 2
    questions = ask(Matchers().rules, texts)
    unsettled = [question for question in questions if not verdicts.is_settled(question, given)]
    for question in questions if options.list else unsettled:
        print(verdicts.entry(verdicts.OPEN if question in unsettled else given[question.key], question))
    if options.prune:
        given = {question.key: given[question.key] for question in questions if question not in unsettled}
    if options.write or options.prune:
        options.verdicts.write_text(verdicts.render(given, unsettled), encoding="utf-8")
    print(summary(fatal_errors, with_unsorted=options.list), file=sys.stderr)
    print(f"{len(texts)} texts read; {len(unsettled)} of {len(questions)} entries lack a verdict.", file=sys.stderr)
    return 1 if unsettled else 0


if __name__ == "__main__":
    sys.exit(main())
