"""A site rule counts the same in each encoding that YAML allows. Any other is refused with its line."""

import pytest

from tests.oneshot.support import refusal, scan, write

RULE = "rules:\n  - id: full\n    contains: Gerät voll\n    counter: full\n"
LOG = "06/03/24 09:00:00 Hook: Gerät voll\n".encode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_the_rule_counts(mark, encoding, ending, tmp_path):
    write(tmp_path, {"config.yaml": (mark + RULE.replace("\n", ending)).encode(encoding), "log/StartLog": LOG})
    assert scan(tmp_path / "log", "--config", tmp_path / "config.yaml").total("full") == 1


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (RULE.encode() + b"# f\xfcr uns\n", "5: cannot read the byte 0xFC"),
        (RULE.replace("\n", "\r\n").encode("cp1252"), "3: cannot read the byte 0xE4"),
        (RULE.encode("utf-16-le"), "3: cannot read the byte 0xE4"),
        ("host: a\n".encode("utf-16-be"), "1: cannot read the character U+0000"),
        (RULE.encode("utf-16") + b"#", "5: cannot read the byte 0x23"),
        (f"# {'ü' * 40}\n{RULE}\x1a".encode(), "6: cannot read the character U+001A"),
        (f"{RULE}\x1a".encode("utf-16"), "5: cannot read the character U+001A"),
        ("host: a\n\tprobe: on".encode("utf-16"), "2: not valid YAML"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_line(content, words, tmp_path):
    write(tmp_path, {"config.yaml": content, "log/StartLog": LOG})
    assert f"config.yaml:{words}" in refusal("scan", tmp_path / "log", "--config", tmp_path / "config.yaml")
