"""Clients that are silent, slow or wrong.

Where a scrape must get through, the server's time-outs are an hour, so that none can be what lets it through.
"""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

import bcrypt
import pytest

from exporter.web import connections, conversation, server
from exporter.web.guard import Guard
from tests.support import PATIENCE, wait_for
from tests.web.support import (
    ask,
    ask_on,
    basic,
    connect,
    open_socket,
    read_all,
    replace,
    serving,
    total,
    users,
    write_line,
)

BIG = b"x" * (16 << 20)  # more than the kernel buffers


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts the real server, with 24 places, before a small application."""
    monkeypatch.setattr(server, "MOST_CONNECTIONS", 24)
    for name in ("REQUEST_SECONDS", "ANSWER_SECONDS", "IDLE_SECONDS", "GOODBYE_SECONDS"):
        monkeypatch.setattr(conversation, name, 3600)

    def app(request, start_response):
        path = request["PATH_INFO"]
        body = BIG if path == "/big" else str(1 / 0).encode() if path == "/bug" else b"ok"
        start_response("200 OK", [("Content-Length", str(len(body)))])
        return [body]

    with ExitStack() as stack:

        def start(web=None):
            replace(tmp_path / "web.yml", web or "")
            running = server.Server(["127.0.0.1:0"], Guard(tmp_path / "web.yml" if web else None))
            stack.callback(running.stop)
            running.start(app)
            return int(running.urls[0].rpartition(":")[2])

        yield start


@contextmanager
def crowd(port, data=b"", tls=None, size=72):
    with ExitStack() as stack:
        yield [stack.enter_context(open_socket(port, data, tls)) for _ in range(size)]


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"", id="silent"),
        pytest.param(b"GET / HTTP/1.1\r\nHost: a", id="half a request"),
        pytest.param(b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nx", id="half a body"),
        pytest.param(b"GET / HTTP/1.1\r\n\r\n", id="idle after a request"),
        pytest.param(b"GET /big HTTP/1.1\r\n\r\n", id="never reads"),
    ],
)
def test_a_crowd_does_not_stall_a_scrape(start, certificates, secure, data):
    port, tls = (start(certificates.section()), certificates.client()) if secure else (start(), None)
    with crowd(port, data, tls, size=36):
        assert ask(port, tls=tls).body == b"ok"


@pytest.mark.parametrize("data", [b"", b"\x16\x03\x01\x02\x00\x01"], ids=["none", "half"])
def test_unfinished_handshakes_do_not_stall_a_scrape(start, certificates, data):
    port = start(certificates.section())
    with crowd(port, data):
        assert ask(port, tls=certificates.client()).body == b"ok"


def test_a_crowd_from_one_address_pushes_out_only_its_own(start):
    port = start()
    with closing(connect(port)) as prometheus:
        prometheus.source_address = ("127.0.0.2", 0)
        assert ask_on(prometheus).body == b"ok"
        with crowd(port) as sockets:
            assert sockets[0].recv(1) == b""
            assert ask(port).body == ask_on(prometheus).body == b"ok"


def test_a_byte_at_a_time_does_not_extend_the_deadline(start, monkeypatch):
    monkeypatch.setattr(conversation, "REQUEST_SECONDS", 0.2)
    with open_socket(start(), b"GET /") as sock:
        sock.settimeout(0.02)

        def closed():
            with suppress(TimeoutError):
                sock.sendall(b"a")
                return sock.recv(1) == b""
            return False

        wait_for(closed)


def test_answers_that_nobody_reads_do_not_pile_up(start, monkeypatch):
    monkeypatch.setattr(connections, "MOST_UNSENT", 1 << 20)
    port = start()
    with ExitStack() as stack:
        sockets = []
        for _ in range(7):
            sockets.append(stack.enter_context(open_socket(port, b"GET /big HTTP/1.0\r\n\r\n")))
            wait_for(lambda: b"xxxx" in sockets[-1].recv(4096, socket.MSG_PEEK))  # The headers alone hold no room.
        assert len(read_all(sockets[0])) < len(BIG) < len(read_all(sockets[-1]))


def test_a_small_answer_under_way_is_not_dropped_for_large_ones_that_began_later():
    pool = connections.ConnectionPool(size=24, grace=1)
    with ExitStack() as stack:
        writers = [stack.enter_context(pool.admit(socket.socket(), "127.0.0.1")) for _ in range(8)]
        for began, (writer, size) in enumerate(zip(writers, [2] + [len(BIG)] * 7, strict=True)):
            writer.waiting_since = began
            pool.make_room_for(writer, size)
        assert [writer.dropped for writer in writers] == [False, True, True, False, False, False, False, False]


def test_a_bug_in_a_route_is_a_500_and_is_logged(start, caplog):
    port = start()
    assert [ask(port, path).status for path in ("/bug", "/")] == [500, 200]
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        pytest.param(b"GET /" + b"a" * 1_000_000, b"414", id="long path"),
        pytest.param(b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 100_000, b"413", id="many headers"),
        pytest.param(b"POST / HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n" + b"a" * 100_000, b"413", id="big body"),
        (b"GET / HTTP/1.1\r\nContent-Length: x\r\n\r\n", b"400"),
        (b"GET / HTTP/1.1\r\n folded\r\n\r\n", b"400"),
        (b"GET //[ HTTP/1.1\r\n\r\n", b"400"),
        (b"GET /\xff HTTP/1.1\r\n\r\n", b"400"),
        (b"\x00\xff\xfe\r\n\r\n", b"400"),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"505"),
    ],
)
def test_a_bad_request_is_answered_and_not_logged(start, caplog, request_, status):
    port = start()
    assert read_all(open_socket(port, request_)).split()[1] == status
    assert ask(port).body == b"ok"
    assert not caplog.text


def test_wrong_passwords_do_not_hold_up_a_known_one(tmp_path, monkeypatch):
    replace(tmp_path / "web.yml", users(a="right"))
    passwords, hashing_ends = Guard(tmp_path / "web.yml").policy().passwords, threading.Event()

    def accept(word):
        return passwords.accept(basic("a", word)["Authorization"])

    assert accept("right")
    monkeypatch.setattr(bcrypt, "checkpw", lambda *_: not hashing_ends.wait(PATIENCE))
    with ThreadPoolExecutor(40) as threads:
        guesses = [threads.submit(accept, number) for number in range(40)]
        wait_for(lambda: sum(guess.done() for guess in guesses) == 24)
        assert accept("right")
        hashing_ends.set()
    assert (
        sorted(type(guess.exception() or guess.result()).__name__ for guess in guesses) == ["Busy"] * 24 + ["bool"] * 16
    )


def test_clients_cannot_take_the_descriptors_of_the_logs(tmp_path):
    resource = pytest.importorskip("resource")
    with (
        serving(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))) as served,
        crowd(served.port, size=300),
    ):
        os.rename(tmp_path / "log" / "SchedLog", tmp_path / "log" / "SchedLog.old")
        write_line(tmp_path / "log")
        wait_for(lambda: total(ask(served.port), "socket_errors") == 1)
        answer = ask(served.port)
        assert total(answer, "process_open_fds") < 48
        assert total(answer, "exporter_read_errors") == total(answer, "exporter_checkpoint_errors") == 0
