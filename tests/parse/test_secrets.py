import re
import time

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


# What stands in «» is secret.
MARKED = [
    "( URL file = http://«carol:s3same»@web.example.net:8099/in.dat?«...» )|",
    "https://«ghp0s3same»@git.example.net/a,ftp://«bob:p@s3same»@ftp.example.net/b",
    "https://«carol:s3/sa?me»@web.example.net/in.dat",
    "docker://«carol:s3same»@hub.example.net/solver:2",
    "cut off at https://«carol:s3sa»",
    r'{"url": "https:\/\/«carol:s3same»@web.example.net\/in.dat?x=«s3same»"}',
    "from=https%3A%2F%2F«carol%3As3same»%40web.example.net%2Fin.dat%3F«x%3Ds3same» failed",
    "cut off at https%3a%2f%2f«carol%3as3sa»",
    "Cannot get s3://store/in.dat?X-Amz-Signature=«0a1b2c»&se=«2025»&«czNzYW1l==»: Permission denied",
    "Cannot get 'https://web.example.net/?mail=«a@b»&x=«s3same»', giving up",
    "GET /in.dat?sv=1&sig=«s3same»",
    "Cannot verify «eyJhbGciOiJub25lIn0.eyJzdWIiOiJjIn0.c2ln-_x».",
    "cut off at «eyJhbGciOiJub»",
    "x%20«eyJhbGciOiJub25lIn0.eyJzdWIiOiJjIn0.c2ln»",
    "Authorization: Bearer «s3same» password=«s3same»",
    "-H 'authorization: basic «czNzYW1l»' and Bearer%20«s3same»",
    '{"Authorization": "Bearer «s3same»", "client_secret":"«a \\" b»", "user": "carol"}',
    "AWS_SECRET_ACCESS_KEY=«/Ab3/s3same+x» SECRET_KEY_BASE = «s3same» apiKeyValue=«s3same»",
    "access_token=«s3same»&user=carol&Signature=«s3&same»;credentials=«s3same»",
    "(passwd='«open sesame»') DB_PASS=«123456», passphrase => «sesame»",
    'Note = "token=\\"«open sesame»\\" -v"',
    "%22password%22%3A%22«s3same»%22 token%3D«s3same»",
    'cut off at password="«open ses»',
    "password: «sesame» was refused",
    "X-Api-Key: «s3same» was refused, as was token:«sesame» and Secret: «Sesame»",
    "hook --access-token «s3same» --password «sesame» --token-file pool",
    "HOOK:1:bad token=«s3same»|HOOK:2:gave up",
]


@pytest.mark.parametrize("marked", MARKED)
def test_a_secret_is_cut_and_the_rest_stays(marked):
    line, cut = re.sub("[«»]", "", marked).encode(), re.sub("«.*?»", "...", marked).encode()
    assert cut_secrets(line) == cut
    assert cut_secrets(cut) == cut


@pytest.mark.parametrize(
    "line",
    [
        "TOKEN: No token found.",
        "AUTHENTICATE:1004:Failed to authenticate using PASSWORD|SCITOKENS:2:Failed to verify token|TOKEN:1:none",
        "PASSWORD: unable to read the pool's",
        "Failed to request a new token: DAEMON:1:failed to start command",
        "Cannot read /etc/condor/tokens.d/pool_token: Read-only file system",
        "Cannot write the password: No space left on device",
        "Cannot open '/etc/condor/passwords.d/key': (errno 13)",
        "SEC_PASSWORD_FILE = pool, token=/etc/condor/tokens.d/pool, HasToken = true, key=88.2",
        "KeyboardIdle = 86400, KEYWORD=solver, surveyJanuary2025",
        "Condor_Auth_Passwd::key_strength failed with no bearer token",
        "connect to <10.1.0.7:9618?addrs=10.1.0.7-9618&alias=key1.example.net&sock=startd_1_a> or key1:9618",
        "Cannot get https://web.example.net:8443/by/carol@example.net/in.dat from http://[fd00::1]:80",
        "Cannot reach https://web.example.net:8443",
        "Cannot pull docker://solver@sha256:0a1b2c nor docker://solver:latest",
    ],
)
def test_what_helps_an_admin_stays(line):
    assert cut_secrets(line.encode()) == line.encode()


PIECES = ["://", "://a:", "://a?", "%3A%2F%2F", "%3A%2F%2Fa%3A", "eyJ", "key", "key_", "key=", "key: a ", "key ", "a"]
PIECES += ['key="', "key=\\'", "key=%22", "key=<1", "bearer ", " ", "@", "&", "\\", "#", ":", "-", "/a"]


@pytest.mark.parametrize("start", ["", "://", "://a:", "%3A%2F%2F", "key=", 'key="', "key=/a/"])
def test_hostile_text_takes_linear_time(start):
    for piece in PIECES:
        line, began = (start + piece * (60_000 // len(piece)) + " /").encode(), time.thread_time()
        cut_secrets(line)
        assert time.thread_time() - began < 0.5, piece
