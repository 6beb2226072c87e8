"""Reading the web configuration."""

import ssl

import pytest

from exporter.errors import UsageError
from exporter.web.guard import Guard
from exporter.web.limits import Busy
from tests.support import run
from tests.web.support import basic, log_folder, users

REQUIRED = "RequireAndVerifyClientCert"


def read(tmp_path, text):
    (tmp_path / "web.yml").write_text(text)
    return Guard(tmp_path / "web.yml").policy()


def refusal(tmp_path, text):
    with pytest.raises(UsageError) as raised:
        read(tmp_path, text)
    assert "\n" not in str(raised.value)
    return str(raised.value).removeprefix(str(tmp_path / "web.yml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", " sets nothing"),
        ("basic_auth_users: {}\ntls_server_config:\n", " sets nothing"),
        ("basic_auth_users: [", ":2: not valid YAML"),
        ("- tls_server_config", ":1: the file must be a mapping"),
        ("tls_config: {}", ":1: unknown key 'tls_config'; did you mean 'tls_server_config'?"),
        ("basic_auth_users:\n  prometheus:", ":2: prometheus has no value"),
        ("basic_auth_users:\n  a: $2y$10$short", ":2: the password of 'a' is not a bcrypt hash"),
        ("tls_server_config:\n  cert_file: a", ":2: this entry of tls_server_config needs the key 'key_file'"),
        ("tls_server_config:\n  cert_file: a\n  key_file: b", ":2: cannot read the cert_file"),
        ("http_server_config:\n  http2: true", ":2: http2 is not supported"),
        ("http_server_config:\n  headers:\n    Server: x", ":3: unknown key 'Server'"),
        ("http_server_config:\n  headers:\n    X-Frame-Options: allow", ":3: X-Frame-Options cannot be 'allow'"),
        (
            "http_server_config:\n  headers:\n    X-XSS-Protection: |\n      1\n      A: b",
            ":3: X-XSS-Protection must be one line",
        ),
        ("rate_limit:\n  interval: 5\n  burst: 1", ":2: interval: '5' is not a time span"),
        ("rate_limit:\n  interval: 1s\n  burst: 0", ":3: burst must be a whole number of at least 1"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    assert refusal(tmp_path, text).startswith(message)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("cert: x", "cert is not supported; put it in a file"),
        ("curve_preferences: [X25519]", "curve_preferences is not supported"),
        ("client_ca_fil: x", "unknown key 'client_ca_fil'; did you mean 'client_ca_file'?"),
        ("client_auth_type: RequireAnyClientCert", "client_auth_type RequireAnyClientCert is not supported"),
        ("client_auth_type: RequestClientCert", "client_auth_type RequestClientCert is not supported"),
        (f"client_auth_type: {REQUIRED}", "client_auth_type needs client_ca_file"),
        ("client_ca_file: web.yml", "client_ca_file alone checks nobody"),
        (f"client_ca_file: web.yml|client_auth_type: {REQUIRED}", "web.yml holds no certificate"),
        ("client_allowed_sans: [a]", "client_allowed_sans needs a name, and client_auth_type"),
        ("min_version: TLS10", "TLS10 is not supported"),
        ("min_version: 1.2", "min_version cannot be '1.2'"),
        ("min_version: TLS13|max_version: TLS12", "min_version is above max_version"),
        ("cipher_suites: [TLS_RSA_WITH_RC4_128_SHA]", "cipher_suites cannot be 'TLS_RSA_WITH_RC4_128_SHA'"),
        ("cipher_suites: [TLS_AES_128_GCM_SHA256]|max_version: TLS12", "cipher_suites has none for TLS12"),
    ],
)
def test_a_fault_of_tls_is_named_with_its_line(tmp_path, certificates, lines, message):
    line = refusal(tmp_path, certificates.section(*lines.split("|")))
    assert line.startswith(":4: ") and message in line


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("renewed.key", "a certificate and its own key"),
        ("ca.crt", "holds no private key"),
        ("locked.key", "passphrase"),
    ],
)
def test_a_key_that_cannot_be_used(tmp_path, certificates, key, message):
    certificates.openssl("pkey", "-in", "server.key", "-aes128", "-passout", "pass:secret", "-out", "locked.key")
    assert message in refusal(tmp_path, certificates.section().replace("server.key", key))


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"cannot read the web configuration .*web\.yml: No such file"):
        Guard(tmp_path / "web.yml")


def test_a_secret_in_the_wrong_place_is_not_repeated(tmp_path):
    assert "hunter2" not in refusal(tmp_path, "basic_auth_users:\n  prometheus: hunter2")
    assert "hunter2" not in refusal(tmp_path, "tls_server_config: {cert_file: '-----BEGIN hunter2', key_file: b}")


def test_the_protocol_settings_reach_openssl(tmp_path, certificates):
    assert read(tmp_path, certificates.section()).tls.context.minimum_version == ssl.TLSVersion.TLSv1_2
    suites = "cipher_suites: [TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256]"
    text = certificates.section(suites, "max_version: TLS12", "prefer_server_cipher_suites: false")
    context = read(tmp_path, text).tls.context
    names = [cipher["name"] for cipher in context.get_ciphers() if cipher["protocol"] != "TLSv1.3"]
    assert names == ["ECDHE-RSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305"]
    assert context.maximum_version == ssl.TLSVersion.TLSv1_2
    assert not context.options & ssl.OP_CIPHER_SERVER_PREFERENCE


def test_the_rate_limit_is_a_token_bucket(tmp_path):
    limit = read(tmp_path, "rate_limit: {interval: 1m30s, burst: 2}").rate_limit

    def passes(now):
        try:
            limit.take(now)
        except Busy:
            return False
        return True

    assert [now for now in (0, 1, 2, 89, 90, 91, 900, 901, 902) if passes(now)] == [0, 1, 90, 900, 901]


@pytest.mark.parametrize("prefix", ["$2a$", "$2b$", "$2y$"])
def test_each_kind_of_bcrypt_hash(tmp_path, prefix):
    passwords = read(tmp_path, users(jörg="pä:ss").replace("$2b$", prefix)).passwords
    assert passwords.accept(basic("jörg", "pä:ss")["Authorization"])


def test_a_verdict_is_hashed_once_and_outlasts_wrong_guesses(tmp_path, monkeypatch):
    import bcrypt

    passwords, hashed, real = read(tmp_path, users(a="right")).passwords, [], bcrypt.checkpw
    monkeypatch.setattr(bcrypt, "checkpw", lambda word, its: hashed.append(word) or real(word, its))
    words = ["right", "wrong", "wrong", *map(str, range(120)), "right"]
    assert [word for word in words if passwords.accept(basic("a", word)["Authorization"])] == ["right", "right"]
    assert (hashed.count(b"right"), hashed.count(b"wrong")) == (1, 1)


def test_check_reads_it_too(tmp_path):
    arguments = ("check", log_folder(tmp_path), "--web.config.file", tmp_path / "web.yml")
    (tmp_path / "web.yml").write_text(users(a="b"))
    assert "web.yml, valid; basic auth" in run(*arguments).stdout
    (tmp_path / "web.yml").write_text("basic_auth: {}")
    done = run(*arguments, check=False)
    assert done.returncode == 2 and "web.yml:1: unknown key 'basic_auth'" in done.stderr
