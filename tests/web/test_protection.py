"""TLS and authentication on the real `serve`."""

import ssl

import pytest

from tests.support import wait_for
from tests.web.support import ROUTES, ask, basic, open_socket, read_all, serving, total, users, write_line

RIGHT = basic("prometheus", "secret")
HEADERS = "http_server_config:\n  http2: false\n  headers:\n    Strict-Transport-Security: max-age=60\n"
REFUSED = (ssl.SSLError, ConnectionError)


class TestTlsWithPasswords:
    @pytest.fixture(scope="class")
    @staticmethod
    def port(tmp_path_factory, certificates):
        web = certificates.section("min_version: TLS13") + users(prometheus="secret", long="x" * 72) + HEADERS
        with serving(tmp_path_factory.mktemp("passwords"), web=web) as served:
            assert f"https://127.0.0.1:{served.port}/metrics (TLS, basic auth)" in served.log
            yield served.port

    def test_the_right_password(self, port, certificates):
        answer = ask(port, headers=RIGHT, tls=certificates.client())
        assert total(answer, "exporter_ready") == 1
        assert answer.headers["Strict-Transport-Security"] == "max-age=60"

    @pytest.mark.parametrize("path", ROUTES)
    @pytest.mark.parametrize("method", ["GET", "HEAD", "POST"])
    def test_every_route_asks_for_it(self, port, certificates, path, method):
        answer = ask(port, path, method=method, tls=certificates.client())
        assert answer.status == 401 and answer.headers["WWW-Authenticate"].startswith("Basic ")

    @pytest.mark.parametrize(
        "headers",
        [
            basic("prometheus", "wrong"),
            basic("prometheus", ""),
            basic("prometheus", "secret\0"),
            basic("nobody", "secret"),
            basic("long", "secret"),
            basic("long", "x" * 73),
            {"Authorization": "Basic"},
            {"Authorization": "Basic é!"},
            {"Authorization": RIGHT["Authorization"].replace("Basic", "Bearer")},
            {"exporter.authenticated": "1", "exporter.certified": "1"},
        ],
    )
    def test_anything_else(self, port, certificates, headers):
        assert ask(port, headers=RIGHT, tls=certificates.client()).status == 200
        assert ask(port, headers=headers, tls=certificates.client()).status == 401

    def test_plain_http_is_told_what_to_do(self, port):
        answer = ask(port, headers=RIGHT)
        assert answer.status == 400 and b"scheme: https" in answer.body

    def test_an_older_protocol_is_refused(self, port, certificates):
        client = certificates.client()
        client.maximum_version = ssl.TLSVersion.TLSv1_2
        with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
            ask(port, headers=RIGHT, tls=client)


@pytest.mark.parametrize("allowed", ["prometheus.example.org", "2001:db8::1"])
def test_client_certificates(tmp_path, certificates, allowed):
    web = certificates.section(f"client_allowed_sans: ['{allowed}']", clients="RequireAndVerifyClientCert")
    with serving(tmp_path, web=web) as served:
        assert ask(served.port, tls=certificates.client("prometheus")).status == 200
        assert ask(served.port, tls=certificates.client("laptop")).status == 403
        for name in (None, "stranger"):
            with pytest.raises(REFUSED):
                ask(served.port, tls=certificates.client(name))


def test_https_to_a_plain_port_fails_at_once(tmp_path):
    with serving(tmp_path) as served:
        assert b"speaks plain HTTP" in read_all(open_socket(served.port, b"\x16\x03\x01"))


def test_the_rate_limit(tmp_path):
    with serving(tmp_path, web="rate_limit: {interval: 1h, burst: 2}") as served:
        assert [ask(served.port).status for _ in range(3)] == [200, 200, 429]


class TestLogLinesOnTheStatusPage:
    QUOTE = b"Connection refused (connect errno = 111)"

    def wait_for_the_quote(self, tmp_path, port, **how):
        write_line(tmp_path / "log")
        wait_for(lambda: self.QUOTE in ask(port, "/", **how).body)

    def test_a_certificate_shows_them_and_tls_alone_does_not(self, tmp_path, certificates):
        with serving(tmp_path, web=certificates.section(clients="VerifyClientCertIfGiven")) as served:
            self.wait_for_the_quote(tmp_path, served.port, tls=certificates.client("laptop"))
            anonymous = ask(served.port, "/", RIGHT, tls=certificates.client())
            assert anonymous.status == 200 and self.QUOTE not in anonymous.body

    def test_a_password_shows_them(self, tmp_path):
        with serving(tmp_path, web=users(prometheus="secret")) as served:
            self.wait_for_the_quote(tmp_path, served.port, headers=RIGHT)

    def test_the_flag_shows_them(self, tmp_path):
        with serving(tmp_path, "--web.show-log-lines") as served:
            self.wait_for_the_quote(tmp_path, served.port)
