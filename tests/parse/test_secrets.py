import pytest

from exporter.parse.secrets import cut_secrets, display

CLAIM = b"<10.1.0.7:9618?sock=startd_1_a>#1600000000#3#"


@pytest.mark.parametrize("secret", [b"5ec7e7", b'[Encryption="YES";Note="a) b";]5ec7e7', b"..."])
def test_every_claim_secret_in_a_line_is_cut(secret):
    line = b"ClaimId (%b) doesn't match (%b), nor %b"
    assert cut_secrets(line % ((CLAIM + secret,) * 3)) == line % ((CLAIM + b"...",) * 3)


def test_a_secret_is_cut_when_the_line_ends_inside_its_settings():
    assert cut_secrets(CLAIM + b'[Note="a) 5ec7e7') == CLAIM + b"..."


@pytest.mark.parametrize("line", [b"GlobalJobId submit#88.2#1600000000 not found", b"as ccbid 10.1.0.1:9618#17"])
def test_other_ids_are_left(line):
    assert cut_secrets(line) == line


def test_a_displayed_line_cannot_steer_a_terminal():
    line = "caf\u00e9\t\x1b[2J\u202e ".encode() + b"\xff " + CLAIM + b"5ec7e7\r"
    assert display(line) == f"caf\u00e9 \ufffd[2J\ufffd \ufffd {CLAIM.decode()}..."
