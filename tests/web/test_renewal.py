"""Changes to the web configuration while the exporter runs."""

import ssl
from contextlib import closing

import pytest
import yaml

from exporter.errors import UsageError
from exporter.web.guard import Guard
from tests.support import wait_for
from tests.web.support import ask, ask_on, basic, connect, open_socket, replace, serving, total, users

RELOADED = "exporter_config_last_reload_successful"
ANN, BOB = basic("ann", "a"), basic("bob", "b")


def test_a_renewed_certificate_is_served_and_a_half_renewed_one_is_not(tmp_path, certificates):
    def install(name, suffix):
        replace(tmp_path / f"tls.{suffix}", certificates[f"{name}.{suffix}"].read_bytes())

    def presented():
        with open_socket(served.port, tls=certificates.client()) as sock:
            return sock.getpeercert()["subject"][0][0][1]

    install("server", "crt")
    install("server", "key")
    with serving(tmp_path, web="tls_server_config: {cert_file: tls.crt, key_file: tls.key}") as served:
        assert presented() == "server"
        install("renewed", "crt")
        assert presented() == "server"
        wait_for(lambda: total(ask(served.port, tls=certificates.client()), RELOADED) == 0)
        install("renewed", "key")
        assert presented() == "renewed"
        wait_for(lambda: total(ask(served.port, tls=certificates.client()), RELOADED) == 1)
        assert served.log.count("ERROR") == 1


def test_users_change_even_on_an_open_connection(tmp_path):
    with serving(tmp_path, web=users(ann="a")) as served, closing(connect(served.port)) as connection:

        def statuses():
            return [ask_on(connection, headers=who).status for who in (ANN, BOB, None)]

        assert statuses() == [200, 401, 401]
        replace(tmp_path / "web.yml", users(ann="changed", bob="b"))
        assert statuses() == [401, 200, 401]
        for broken in ("", "basic_auth_users: [", "rate_limit: {interval: 1s, burst: 9}"):
            replace(tmp_path / "web.yml", broken)
            assert statuses() == [503, 503, 503]
        (tmp_path / "web.yml").unlink()
        assert statuses() == [503, 503, 503]
        assert served.log.count("every request is refused for now") == 4


@pytest.mark.parametrize("bob", ["", "  # bob: {bob}\n", "  bob: {ann}\n", "  jimbob: {bob}\n"])
def test_a_removed_user_is_out_even_if_the_edit_breaks_the_file(tmp_path, bob):
    hashes = yaml.safe_load(users(ann="a", bob="b"))["basic_auth_users"]
    file = tmp_path / "web.yml"
    file.write_text("basic_auth_users:\n  ann: {ann}\n  bob: {bob}\n".format(**hashes))
    guard = Guard(file)

    def admitted():
        return [guard.policy().passwords.accept(who["Authorization"]) for who in (ANN, BOB)]

    assert admitted() == [True, True]
    file.write_text(("basic_auth_users:\n  ann: '{ann}'\n" + bob + " oops: [").format(**hashes))
    assert (admitted(), guard.policy().closed) == ([True, False], False)


def test_a_removed_certificate_is_out_even_if_the_edit_breaks_the_file(tmp_path, certificates):
    file = tmp_path / "web.yml"
    web = certificates.section("client_allowed_sans: [a.example, b.example]", clients="RequireAndVerifyClientCert")
    file.write_text(web)
    guard = Guard(file)
    file.write_text(web.replace(", b.example]", ""))
    assert (guard.policy().tls.allowed_names, guard.policy().closed) == ({"a.example"}, False)
    for broken in (web.replace("a.example, b.example]", ""), web.replace("ca.crt", "missing.crt")):
        file.write_text(broken)
        assert guard.policy().closed


def test_an_open_connection_does_not_outlive_the_trust_in_its_certificate(tmp_path, certificates):
    web = certificates.section(clients="RequireAndVerifyClientCert")
    with serving(tmp_path, web=web) as served, closing(connect(served.port, certificates.client("laptop"))) as old:
        assert ask_on(old).status == 200
        replace(tmp_path / "web.yml", web.replace("ca.crt", "other-ca.crt"))
        with pytest.raises((ssl.SSLError, ConnectionError)):
            ask_on(old)
        assert ask(served.port, tls=certificates.client("stranger")).status == 200


def test_a_mistake_in_the_first_password_closes_the_port(tmp_path):
    config = tmp_path / "config.yml"
    config.write_text("web: {enable_lifecycle: true}")
    with serving(tmp_path, "--config", config) as served:
        assert ask(served.port).status == 200
        replace(tmp_path / "web.yml", "basic_auth_users: {ann: a}")
        config.write_text("web: {enable_lifecycle: true, config_file: web.yml}")
        answer = ask(served.port, "/-/reload", method="POST")
        assert answer.status == 500 and b"not a bcrypt hash" in answer.body
        assert ask(served.port).status == 503
        replace(tmp_path / "web.yml", users(ann="a"))
        assert [ask(served.port, headers=who).status for who in (ANN, None)] == [200, 401]
        assert ask(served.port, "/-/reload", ANN, "POST").status == 200


def test_no_beginning_of_the_file_lowers_the_protection(tmp_path, certificates):
    path = tmp_path / "web.yml"
    text = certificates.section("client_allowed_sans: [a]", clients="RequireAndVerifyClientCert") + users(ann="a")
    path.write_text(text)
    guard = Guard(path)
    for length in range(len(text) + 1):
        path.write_text(text[:length])
        assert str(guard.policy()) == "TLS, client certificates, allowed names, basic auth"
    assert not guard.fault


def test_a_reload_cannot_take_the_file_away(tmp_path):
    replace(tmp_path / "web.yml", users(ann="a"))
    guard = Guard(tmp_path / "web.yml")
    with pytest.raises(UsageError, match="restart the exporter"):
        guard.move_to(None)
    assert guard.policy().passwords
