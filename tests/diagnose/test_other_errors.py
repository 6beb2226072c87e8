"""The long tail: error lines that no rule knows."""

import json

from exporter import jsonstate
from exporter.report import html, text
from tests.diagnose.support import HOSTILE, SECRET, at, every, report, write
from tests.support import run, scan


def quota(number):
    return f"Failed to charge job {number}.0 of user{number}@example.org to /acct/{number}: quota server said {number}"


def others(folder, logs):
    return report(write(folder, logs)).as_json()["other_errors"]


def test_lines_of_one_shape_are_one_entry_across_hosts(tmp_path):
    logs = {
        f"{host}/SchedLog": [(second, quota(second)) for second in seconds]
        for host, seconds in {"a": (5,), "b": (3, 9)}.items()
    }
    (entry,) = others(tmp_path, logs)
    assert (entry["count"], entry["hosts"], entry["line"], entry["file"]) == (
        3,
        ["b", "a"],
        1,
        str(tmp_path / "b/SchedLog"),
    )
    assert (entry["first"][-14:], entry["last"][-14:]) == ("12:00:03+00:00", "12:00:09+00:00")
    assert scan(tmp_path).total("other_errors", daemon="schedd") == 3


def test_the_frequent_and_the_new_come_first(tmp_path):
    lines = (
        every(100, 0, 9000, "Cannot renew the old thing")
        + at(0, "Cannot do a rare thing")
        + at(8900, "Cannot do the new thing")
    )
    assert [entry["text"].split()[-2] for entry in others(tmp_path, {"ap/SchedLog": lines})] == ["new", "old", "rare"]


def test_no_format_says_no_findings_over_errors(tmp_path):
    found = report(write(tmp_path, {"ap/SchedLog": every(1, 0, 12, quota(7))}))
    for page in ("\n".join(line for line, _ in text.lines(found, 200)), html.render(found)):
        assert "No findings" not in page and "12 error lines" in page and "quota server said 7" in page
    assert 'class="good"' not in html.render(found)


def test_a_sites_counter_shows_there_and_its_ignore_rule_silences(tmp_path):
    write(tmp_path / "pool", {"ap/SchedLog": at(0, "Licence pool is empty", quota(1))})
    rules = "rules: [{id: a, starts: Licence, counter: licences}, {id: b, starts: Failed to charge, event: ignore}]"
    (tmp_path / "site.yaml").write_text(rules)
    printed = json.loads(
        run("diagnose", tmp_path / "pool", "--config", tmp_path / "site.yaml", "--format", "json").stdout
    )
    assert [(entry["counter"], entry["count"]) for entry in printed["other_errors"]] == [("licences", 1)]


def test_the_quote_is_text_and_has_no_secret(tmp_path):
    line = f"Failed to forward <192.0.2.30:9618>#1700000000#7#{SECRET}) {HOSTILE}"
    found = report(write(tmp_path, {"ap/SchedLog": at(0, line)}))
    assert found.error_lines == 1
    for page in (json.dumps(found.as_json(), ensure_ascii=False), html.render(found)):
        assert SECRET not in page and "\x1b" not in page
    assert "<script>" not in html.render(found)


def test_memory_is_bounded_and_what_is_left_out_is_said(tmp_path):
    def word(number):
        return "".join(chr(97 + int(digit)) for digit in str(number))

    lines = [line for number in range(3000) for line in at(number, f"Failed to {word(number)}", quota(number))]
    found = report(write(tmp_path, {"ap/SchedLog": lines}))
    journal = found.hosts[0].journal
    assert len(jsonstate.dump(journal)["other_errors"]) <= 200
    assert max(group.lines for group in found.other_errors) == 3000
    assert found.error_lines + journal.dropped_errors == 6000
    assert f"{journal.dropped_errors:,} other error lines" in found.all_notes[0]
