"""The audit runs on a made-up installation."""

from dataclasses import replace

import pytest

from audit import verdicts
from audit.__main__ import main
from audit.fatal_errors import Fatal, calls_in, summary
from audit.questions import Kind, ask
from exporter.classify.rule import Action, Rule
from exporter.events.fact import Fact
from exporter.events.families import ClaimFailure

RULE = Rule("lost", "", ClaimFailure(), "", daemons=frozenset({"startd"}), starts=(b"Lost claim ",))
FORM = "Lost claim %s after an error"


class CatchAll(Fact):
    kind = "other_error"


def kinds(rule, daemon="startd", form=FORM):
    return [question.kind for question in ask([rule], {form: {daemon}})]


def install(root, *strings):
    (root / "usr/sbin").mkdir(parents=True, exist_ok=True)
    (root / "usr/sbin/condor_startd").write_bytes(b"\x7fELF\0" + "\n\0".join([*strings, ""]).encode())


def test_a_text_is_matched_only_for_the_daemons_of_the_rule():
    assert (kinds(RULE), kinds(RULE, "schedd")) == ([Kind.MATCH], [Kind.GAP])


@pytest.mark.parametrize("event", [Action.IGNORE, CatchAll()])
def test_silencers_and_the_catch_all_match_nothing(event):
    assert kinds(replace(RULE, event=event)) == [Kind.GAP]


def test_a_literal_is_absent_unless_a_format_can_make_its_sample():
    form = "Lost %s to the other side"
    assert kinds(RULE, form=form) == [Kind.ABSENT]
    assert kinds(replace(RULE, samples=("Lost claim 7 to the other side",)), form=form) == [Kind.MATCH]


def test_a_verdict_lapses_when_the_rule_states_another_fact():
    (before,), (after,) = (ask([rule], {FORM: {"startd"}}) for rule in (RULE, replace(RULE, event=Action.RETRACT)))
    assert [verdicts.is_settled(each, {before.key: "right"}) for each in (before, after)] == [True, False]


def test_a_review_leaves_only_what_a_new_release_adds(tmp_path, capsys):
    file, known = tmp_path / "verdicts.txt", "State change: match timed out"
    file.touch()
    call = [str(tmp_path), "--verdicts", str(file)]
    install(tmp_path, known)
    assert (main([*call, "--write"]), main(call)) == (1, 1)
    lines = file.read_text().splitlines()
    file.write_text("\n".join(line.replace("? ", "older " if '? "' in line else "right ", 1) for line in lines))
    assert main([*call, "--write"]) == 0
    assert known not in file.read_text()
    capsys.readouterr()
    install(tmp_path, known, "Failed to polish claim %s", "Polished claim %s")
    assert main(call) == 1
    (line,) = capsys.readouterr().out.splitlines()
    assert line.endswith("gap: Failed to polish claim %s")


def test_a_wrong_root_or_verdict_is_refused(tmp_path, capsys):
    assert main([str(tmp_path)]) == 2
    (tmp_path / "verdicts.txt").write_text("fine 12345678")
    assert main([str(tmp_path), "--verdicts", str(tmp_path / "verdicts.txt")]) == 2
    assert "'fine' is no verdict" in capsys.readouterr().err


def test_only_the_texts_that_go_to_a_fatal_error_are_taken_for_one():
    binary = b"src/a.cpp\0SPOOL must be defined.\0Just a note\0The moon is full\0"

    def call(text, function):
        loads = [(0, "rcx"), (binary.index(text), "rdi")]
        lines = [f" 1:\tlea    0x1(%rip),%{register}        # {at:x} <x>" for at, register in loads]
        return "\n".join([*lines, " 2:\tcall   3 <__errno_location@plt>", f" 3:\tcall   4 <{function}@plt>", ""])

    code = call(b"SPOOL", "_Z8_EXCEPT_PKcz") + call(b"Just", "dprintf") + call(b"The", "_EXCEPT_")
    found = set(calls_in(code.encode(), binary))
    assert found == {Fatal("SPOOL must be defined.", "src/a.cpp"), Fatal("The moon is full", "src/a.cpp")}
    assert summary(found, with_unsorted=True).splitlines() == [
        "unsorted: The moon is full",
        "1 of 2 fatal errors (50%) are sorted: setting 1.",
    ]
