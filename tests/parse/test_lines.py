import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporter.parse.lines import LineCutter


def cut(*pieces, **options):
    cutter = LineCutter(**options)
    return b"".join(map(cutter.feed, pieces)) + cutter.flush()


def test_an_unfinished_line_is_held_back():
    cutter = LineCutter()
    assert [cutter.feed(piece) for piece in (b"first line\nsec", b"ond", b"\nthi")] == [
        b"first line\n",
        b"",
        b"second\n",
    ]
    assert cutter.flush() == b"thi\n"
    assert cutter.feed(b"rd\nfourth\n") == b"fourth\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_byte_by_byte(encoding):
    text = "\ufeff06/02/25 \u0a41\u4100\u0a41 caf\u00e9\r\nnext\n"  # those three hold the bytes of a line break
    assert cut(*(bytes([byte]) for byte in text.encode(encoding))) == text.encode()


def test_a_run_of_nuls_ends_a_line():
    assert cut(b"the first line\nhalf\0\0\0\0next\n") == b"the first line\nhalf\nnext\n"


def test_the_line_after_a_hole_longer_than_any_line_is_kept():
    assert cut(b"the first line\n", b"\0" * 99, b"\0" * 99 + b"ne", b"xt\n", max_line=50).split()[-1] == b"next"


def test_an_overlong_line_is_cut_and_takes_no_memory():
    cutter = LineCutter(max_line=20)
    assert cutter.feed(b"x" * 99) == b"x" * 20 + b"\n"
    assert (cutter.feed(b"x" * 99), cutter.held) == (b"", b"")
    assert cutter.feed(b"x\nnext\n") == b"next\n"


@given(st.lists(st.binary(max_size=40)))
def test_any_bytes_come_out_as_whole_lines(pieces):
    cutter = LineCutter(max_line=16)
    for piece in pieces:
        block = cutter.feed(piece)
        assert block[-1:] in (b"", b"\n")
        assert b"\0" not in block
        assert len(cutter.held) <= 2 * 16
