"""`diagnose URL...` against real exporters, and against servers that misbehave."""

import gzip
import json
import shutil
import time
from contextlib import ExitStack

import bcrypt
import pytest

from exporter.pool.client import Round
from exporter.pool.httpconfig import HttpConfig
from tests.oneshot.support import refusal
from tests.pool.support import diagnosis, exporters, hangs, says, server, unplugged
from tests.support import PATIENCE, TROUBLES, Served, free_port, run, wait_for
from tests.web.support import Certificates

RECORDING = TROUBLES / "manager-password-replaced-25"


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    work = tmp_path_factory.mktemp("pool")
    shutil.copytree(RECORDING, work / "logs", copy_function=shutil.copy)
    with exporters(work, [work / "logs" / name for name in ("cm", "ap", "ep", "ep2")], "--web.show-log-lines") as all:
        yield all


def gist(report):
    found = [each for each in report["findings"] if each["cause"] == "authentication_failed"]
    return [
        (each["hosts"], each["first"], each["symptoms"], [line["text"] for line in each["evidence"]]) for each in found
    ]


def test_it_finds_what_it_would_in_the_gathered_logs(pool):
    urls = [pool["cm"].url + "/metrics", pool["ap"].url + "/", pool["ep"].url, pool["ep2"].url, pool["cm"].url]
    asked = diagnosis(*urls)
    assert gist(asked) == gist(diagnosis(RECORDING)) != []
    assert (asked["read"]["hosts"], asked["read"]["unanswered"]) == (["ap", "cm", "ep", "ep2"], [])


def drips(connection, _):
    connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        connection.sendall(b" ")
        time.sleep(0.2)


def floods(connection, _):
    connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    while True:
        connection.sendall(bytes(1 << 20))


def test_no_bad_exporter_holds_up_the_others_and_each_is_named(pool):
    with ExitStack() as stack:
        elsewhere, followed = stack.enter_context(server(says(b"{}")))
        bad = {
            "no whole answer": (hangs, drips),
            "older release": (says(b"Not found.", 404),),
            "not an exporter's state": (says(b"<html>"),),
            "does not speak HTTP": (lambda connection, _: connection.sendall(b"SSH-2.0\r\n"),),
            "not followed": (says(b"", 302, f"Location: {elsewhere}/api/v1/state"),),
        }
        expected = {stack.enter_context(server(each))[0]: words for words, ways in bad.items() for each in ways}
        expected[f"http://{stack.enter_context(unplugged())}"] = "took no connection"
        expected[f"http://127.0.0.1:{free_port()}"] = "refused"
        asked = diagnosis(*expected, *(each.url for each in pool.values()))
    errors = {each["url"]: each["error"] for each in asked["read"]["unanswered"]}
    assert {url: words for url, words in expected.items() if words not in errors.get(url, "")} == {}, errors
    assert gist(asked) == gist(diagnosis(RECORDING))
    assert followed == []


@pytest.mark.parametrize("packed", [False, True])
def test_an_endless_answer_is_cut_off(packed):
    """The deadline is long, so that a busy machine cannot reach it first."""
    bomb = says(gzip.compress(bytes(20 << 20), 1), 200, "Content-Encoding: gzip")
    with server(bomb if packed else floods) as (url, _):
        (failure,) = Round(HttpConfig(), PATIENCE, 8 << 20).fetch([url]).values()
    assert "too much" in str(failure)


def test_a_state_that_makes_no_sense_takes_no_other_with_it(pool):
    state = json.loads(pool["ep"].request("/api/v1/state")[1])
    state["hosts"][0]["name"] = "odd"
    state["probes"] = [{"host": "odd", "installation": "condor", "collector": "?!", "connects": False, "failing": 9}]
    state["hosts"][0]["journal"] = {}
    with server(says(json.dumps(state).encode())) as (odd, _):
        asked = diagnosis(odd, *(each.url for each in pool.values()))
    assert [(each["url"], each["error"]) for each in asked["read"]["unanswered"]] == [
        (odd, "sent a state that makes no sense")
    ]
    assert gist(asked) == gist(diagnosis(RECORDING))


def test_with_no_answer_at_all_it_fails_and_gives_no_all_clear():
    done = run("diagnose", f"http://admin:hunter2@127.0.0.1:{free_port()}", check=False)
    assert done.returncode == 1
    assert "refused" in done.stdout and "No findings." not in done.stdout and "hunter2" not in done.stdout + done.stderr


def test_lines_leave_only_with_a_password_which_comes_in_prometheuss_format(tmp_path):
    Certificates(tmp_path)
    hashed = bcrypt.hashpw(b"hunter2", bcrypt.gensalt(4)).decode()
    web = {
        "tls_server_config": {"cert_file": "server.crt", "key_file": "server.key"},
        "basic_auth_users": {"admin": hashed},
    }
    (tmp_path / "web.yml").write_text(json.dumps(web))
    (tmp_path / "password").write_text("hunter2\n")
    tls = {"tls_config": {"ca_file": "ca.crt", "server_name": "localhost"}}

    def asked(url, **config):
        (tmp_path / "http.yml").write_text(json.dumps(config))
        return diagnosis(url, "--http.config.file", tmp_path / "http.yml", check=False)

    def lines(report):
        return [line["text"] for each in report["findings"] for line in each["evidence"]]

    def error(report):
        return "".join(each["error"] for each in report["read"]["unanswered"])

    with (
        Served(tmp_path / "open", RECORDING / "ep") as plain,
        Served(tmp_path / "guarded", RECORDING / "ep", "--web.config.file", tmp_path / "web.yml") as guarded,
    ):
        assert set(lines(asked(plain.ready().url))) == {""}
        url = guarded.url.replace("http:", "https:")
        wait_for(lambda: " ready: " in guarded.log)
        assert "not trusted" in error(asked(url))
        assert "wants other credentials" in error(asked(url, **tls))
        assert (
            all(found := lines(asked(url, **tls, basic_auth={"username": "admin", "password_file": "password"})))
            and found
        )


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("basic_auth: {password: x}", "needs a username"),
        ("basic_auth: {username: a, password_file: nowhere}", "cannot read the password_file"),
        ("basic_auth: {username: a}\nbearer_token: x", "exclude each other"),
        ("follow_redirects: true", "no redirect is followed"),
        ("proxy_url: http://proxy.example.org", "not supported"),
        ("tls_config: {ca_file: http.yml}", "no certificate"),
        ("tls_config: {cert_file: http.yml}", "go together"),
        ("tls_confg: {}", "did you mean 'tls_config'"),
    ],
)
def test_a_bad_http_configuration_is_explained(tmp_path, config, words):
    (tmp_path / "http.yml").write_text(config)
    line = refusal("diagnose", f"http://127.0.0.1:{free_port()}", "--http.config.file", tmp_path / "http.yml")
    assert words in line and "http.yml:" in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["diagnose", "http://127.0.0.1:1", "."], "give either"),
        (["diagnose", ".", "--prometheus", "http://127.0.0.1:1"], "give either"),
        (["diagnose", "http://127.0.0.1:1", "--until", "1h"], "--until needs log folders"),
        (["diagnose", "http://127.0.0.1:port"], "is not a URL"),
        (["diagnose", "--prometheus", "prometheus:9090"], "is not a URL"),
        (["scan", "http://127.0.0.1:1"], "only `diagnose`"),
    ],
)
def test_a_wrong_call_is_explained(arguments, words):
    assert words in refusal(*arguments)


@pytest.mark.parametrize("password", ["hun/ter2", "1/hunter2", "1?hunter2", "1#hunter2"])
def test_a_password_that_breaks_the_url_is_refused_and_not_printed(password):
    line = refusal("diagnose", f"http://127.0.0.1:{password}@127.0.0.1:1")
    assert "percent-encode" in line and "hun" not in line and "ter2" not in line
