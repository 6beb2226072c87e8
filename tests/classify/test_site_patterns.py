"""A site's patterns give the results of `re` within a time limit, and its fixed texts fit both scanners."""

import re
import subprocess
import sys
import warnings

import pytest

from exporter.classify import sitepatterns
from exporter.classify.scanner import ENGINES, make_scanner
from exporter.classify.sitepatterns import SitePattern, check_literals, compile_site_pattern
from tests.support import ROOT

HOOK = b"Hook /opt/hooks/prepare (pid 4121) exited with status 1"
MESSAGES = [HOOK, HOOK.upper(), b"aa ab {e} a{i<=1} x]", b"a] :] a{1, 2}", b"caf\xe9 CAF\xc9 \xc3\xa0\x0b", b"a\nx y"]


@pytest.mark.parametrize(
    "source",
    [
        rb"",
        rb".* exited with status (?P<code>[1-9])(?P<rest> .*)?",
        rb"(?<=pid )(?P<pid>\d+)(?!\d)",
        rb"(?P<twice>\w)(?P=twice)",
        rb"(\w)\1",
        rb"\w++ (?>/\w+)+",
        rb"\d\Z",
        rb"(?i)hook (?-i:/opt)",
        rb"(?i)(?P<word>caf\xc9)",
        b"caf\xe9",
        rb"\xa0\s$",
        b"(?x) \xc3\xa0 \\s # [ {",
        rb"(\()?pid \d+(?(1)\))",
        rb"(?P<run>a{,2})b",
        rb"b {e}",
        rb"a{i<=1}",
        rb"(?x)a{1, 2}|a{}",
        rb"[[:alpha:]]",
        rb".*?(?P<last>\w) y",
        rb".*zzz|status",
        rb".{0,3}status",
    ],
)
def test_the_results_are_those_of_re(source):
    with warnings.catch_warnings(action="ignore"):
        reference = re.compile(source)
    pattern = compile_site_pattern(source)
    assert pattern.group_names == set(reference.groupindex)
    for message in MESSAGES:
        expected = [found and found.groupdict(b"") for found in (reference.match(message), reference.search(message))]
        assert [pattern.match(message), pattern.search(message)] == expected


def test_a_repeat_in_a_repeat_counts_right_among_thousands_of_other_lines():
    pattern = compile_site_pattern(rb"(\S+ ?)+ exited")
    lines = [b"Hook /opt/hooks/prepare (pid %d) is still running after a minute" % pid for pid in range(5000)]
    for find in (pattern.match, pattern.search):
        assert [line for line in [*lines, HOOK, *lines] if find(line) is not None] == [HOOK]


def test_a_leading_wildcard_gives_an_answer_on_the_longest_line():
    pattern = compile_site_pattern(rb".*x.*y")
    assert [pattern.search(b"yx" + b"a" * 65000 + end) for end in (b"", b"y")] == [None, {}]


def test_a_pattern_that_would_run_for_years_is_stopped_and_still_works_afterwards():
    pattern = compile_site_pattern(rb"(a|aa)+$")
    with pytest.raises(TimeoutError, match="avoid a repeat inside a repeat"):
        pattern.search(b"a" * 100 + b"b")
    assert pattern.search(b"aaa") == {}


class SlowEngine:
    """This stands in for a compiled pattern. A message is the number of seconds that matching it takes."""

    groupindex = ()
    spent = 0.0

    def match(self, message, timeout, concurrent):
        self.spent += min(timeout, float(message))
        if float(message) > timeout:
            raise TimeoutError


def test_a_log_of_hostile_lines_gets_little_time_for_each_and_the_reserve_comes_back():
    engine = SlowEngine()
    pattern = SitePattern(engine, starts_with_any_text=False)
    assert pattern.match(b"0.4") is None
    for _ in range(10_000):
        with pytest.raises(TimeoutError):
            pattern.match(b"inf")
    assert engine.spent < 3 + 10_000 * 0.0015
    assert [pattern.match(message) for message in [b"0"] * 3000 + [b"0.45"]] == [None] * 3001


def test_a_slow_line_that_repeats_is_paid_for_once():
    engine = SlowEngine()
    pattern = SitePattern(engine, starts_with_any_text=False)
    assert [pattern.match(message) for message in [b"0.02", b"0.03"] * 200] == [None] * 400
    assert engine.spent == pytest.approx(0.01 + 0.02 + 0.01 + 0.03)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (rb"(oops", "not a valid regular expression"),
        (rb"\p{L}", "not a valid regular expression"),
        (rb"(?u)a", "not a valid regular expression"),
        (rb"(?a)(?L)a", "not a valid regular expression"),
        (rb"a{99999999999}", "not a valid regular expression"),
        (rb"b|(?=(a{2000}){2000})", "use smaller counts"),
        (b"x(" + b"a" * 1001 + b")", "at most 1000 bytes of plain text"),
        (b"(" * 40 + b"a" + b")+" * 40, "too large"),
        (b"(" * 2000 + b")" * 2000, "split it into several rules"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_pattern_that_cannot_run_is_refused(source, words):
    with pytest.raises(ValueError, match=words):
        compile_site_pattern(source)


@pytest.mark.parametrize("engine", ENGINES)
def test_fixed_texts_at_the_limits_compile(engine):
    branching_at_each_byte = [b"a" * shared + b"b" for shared in range(4, sitepatterns.MAX_SHARED_START_BYTES + 1)]
    literals = [*branching_at_each_byte, b"a" * sitepatterns.MAX_LITERAL_BYTES]
    check_literals(literals * 2)
    assert make_scanner([literals], engine).scan(b"no\naaaab\n") == [[8]]


@pytest.mark.parametrize(
    ("literals", "words"),
    [
        ([b"x" * 16_001], "has 16001 bytes, and the limit is 16000; give a short part"),
        ([b"x" * 451 + b"a", b"other", b"x" * 451 + b"b"], "the same for more than 450 bytes"),
        ([b"x" * 451, b"x" * 600], "the same for more than 450 bytes"),
        ([b"%05d" % number for number in range(50_001)], "50001 fixed texts"),
    ],
)
def test_fixed_texts_beyond_the_limits_are_refused(literals, words):
    with pytest.raises(ValueError, match=words):
        check_literals(literals)


def test_the_library_is_not_imported_for_a_site_without_patterns():
    code = "import sys, exporter.classify.sitepatterns as site; site.check_literals([b'text']); print('regex' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "False\n"
