"""The routes of the real `serve`."""

import gzip
import re
import socket
from contextlib import closing

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

from tests.support import Page, free_port, wait_for
from tests.web.support import ask, ask_on, connect, open_socket, read_all, serving, total, write_line


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("routes")


@pytest.fixture(scope="module")
def port(work):
    with serving(work) as served:
        yield served.port


@pytest.mark.parametrize(("path", "text"), [("/-/healthy", b"Healthy.\n"), ("/-/ready", b"Ready.\n")])
def test_probes(port, path, text):
    answer = ask(port, path)
    assert (answer.status, answer.body) == (200, text)


def test_a_written_failure_is_counted(work, port):
    assert total(ask(port), "socket_errors") == 0
    write_line(work / "log")
    wait_for(lambda: total(ask(port), "socket_errors") == 1)


@pytest.mark.parametrize("path", ["/metric", "/metrics/", "/favicon.ico", "/-/", "/../metrics", "/%00", "/%ff"])
def test_other_paths_are_not_found(port, path):
    answer = ask(port, path)
    assert (answer.status, answer.body) == (404, b"Not found. The metrics are at /metrics.\n")


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("POST", "/metrics", "GET, HEAD"),
        ("DELETE", "/", "GET, HEAD"),
        ("PUT", "/-/ready", "GET, HEAD"),
        ("OPTIONS", "/-/healthy", "GET, HEAD"),
        ("GET", "/-/reload", "POST, PUT"),
    ],
)
def test_other_methods_are_refused(port, method, path, allowed):
    answer = ask(port, path, method=method)
    assert (answer.status, answer.headers["Allow"]) == (405, allowed)


@pytest.mark.parametrize("path", ["/", "/metrics", "/-/healthy", "/-/ready"])
def test_head_has_the_headers_and_no_body(port, path):
    answer = read_all(open_socket(port, f"HEAD {path} HTTP/1.0\r\n\r\n".encode()))
    head, _, body = answer.partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200") and b"Content-Length: " in head and b"Content-Length: 0" not in head
    assert body == b""


def test_reload_is_off_by_default(port):
    answer = ask(port, "/-/reload", method="POST")
    assert answer.status == 403 and b"--web.enable-lifecycle" in answer.body


def test_the_status_page_may_run_and_load_nothing(port):
    answer = ask(port, "/")
    assert answer.status == 200 and answer.headers["Content-Type"] == "text/html; charset=utf-8"
    policy = answer.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none';") and re.search(
        r"script-src 'sha256-[\w+/=]+'; connect-src 'self'", policy
    )
    assert (answer.headers["X-Content-Type-Options"], answer.headers["Cache-Control"]) == ("nosniff", "no-store")


def test_gzip_only_for_those_who_ask(port):
    packed, plain = ask(port, headers={"Accept-Encoding": "br, gzip"}), ask(port)
    assert (packed.headers["Content-Encoding"], plain.headers["Content-Encoding"]) == ("gzip", None)
    assert Page(gzip.decompress(packed.body)).total("exporter_ready") == total(plain, "exporter_ready") == 1


@pytest.mark.parametrize(
    ("accept", "content_type"),
    [
        ("*/*", "text/plain; version=0.0.4"),
        ("text/html,application/xhtml+xml", "text/plain; version=0.0.4"),
        ("application/openmetrics-text;version=rubbish;;=", "text/plain; version=0.0.4"),
        # Those of Prometheus 2 and 3.
        (
            "application/openmetrics-text;version=1.0.0,application/openmetrics-text;version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
            "application/openmetrics-text; version=1.0.0",
        ),
        (
            "application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.5,text/plain;version=1.0.0;q=0.3",
            "application/openmetrics-text; version=1.0.0",
        ),
    ],
)
def test_the_format_is_negotiated(port, accept, content_type):
    answer = ask(port, headers={"Accept": accept})
    assert answer.headers["Content-Type"].startswith(content_type)
    if "openmetrics" in content_type:
        assert "htcondor_log_socket_errors" in [
            each.name for each in text_string_to_metric_families(answer.body.decode())
        ]
    else:
        assert b"# EOF" not in answer.body and total(answer, "exporter_ready") == 1


def test_a_connection_serves_many_scrapes(port):
    with closing(connect(port)) as connection:
        ask_on(connection)
        first = connection.sock
        assert [ask_on(connection).status for _ in range(3)] == [200] * 3
        assert first and connection.sock is first


def test_a_body_is_never_taken_for_the_next_request(port):
    hidden = b"GET /-/ready HTTP/1.1\r\n\r\n"
    for framing in (b"Content-Length: %d" % len(hidden), b"Transfer-Encoding: chunked"):
        answer = read_all(open_socket(port, b"GET /-/healthy HTTP/1.1\r\n%b\r\n\r\n%b" % (framing, hidden)))
        assert answer.count(b"HTTP/1.1 ") == 1 and answer.endswith(b"Healthy.\n")


def test_ipv6_beside_ipv4(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    six = free_port()
    with serving(tmp_path, "--web.listen-address", f"[::1]:{six}") as served:
        assert ask(six, host="::1").status == ask(served.port).status == 200
        assert f"http://[::1]:{six}/metrics" in served.log
