"""How the real `serve` starts, refuses to start, and stops."""

import signal
import socket

import pytest

from tests.support import PATIENCE, Served, run, wait_for
from tests.web.support import ask, log_folder, open_socket, serving, wait_for_log, write_line


def refusal(tmp_path, *arguments, status=2):
    """The one line with which `serve` gives up."""
    done = run("serve", log_folder(tmp_path), "--state-dir", tmp_path / "state", *arguments, check=False)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (status, "", 1), done.stderr
    assert not (tmp_path / "state").exists()
    return done.stderr


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGQUIT"])
def test_a_signal_stops_it_cleanly_whatever_the_clients_do(tmp_path, name):
    with serving(tmp_path) as served, open_socket(served.port), open_socket(served.port, b"GET /met"):
        assert ask(served.port).status == 200
        served.process.send_signal(getattr(signal, name))
        assert served.process.wait(PATIENCE) == 0
        assert served.log.endswith("stopped\n")
        socket.create_server(("127.0.0.1", served.port)).close()  # a restart can have the port at once


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        line = refusal(tmp_path, "--web.listen-address", address, status=1)
    assert f"cannot listen on {address}: the port is already in use" in line and "--web.listen-address" in line


def test_a_broken_web_configuration_opens_no_port(tmp_path):
    (tmp_path / "web.yml").write_text("\nbasic_auth_user:\n  prometheus: x\n")
    line = refusal(tmp_path, "--web.listen-address", "127.0.0.1:0", "--web.config.file", tmp_path / "web.yml")
    assert "web.yml:2: unknown key 'basic_auth_user'; did you mean 'basic_auth_users'?" in line


def test_a_textfile_that_node_exporter_would_not_read(tmp_path):
    assert "ends in .prom" in refusal(tmp_path, "--textfile", tmp_path / "log" / "SchedLog")


def test_a_wrong_flag(tmp_path):
    assert "did you mean --web.config.file?" in refusal(tmp_path, "--web.config-file=web.yml")


def test_it_waits_for_a_missing_folder_and_says_so(tmp_path):
    with Served(tmp_path, tmp_path / "later") as served:
        wait_for_log(served, "waiting")
        assert any("later" in line and "waiting" in line for line in served.log.splitlines())
        assert served.ready().page().total("exporter_read_problems", reason="missing") == 1
        assert ask(served.port, "/-/healthy").status == 200
        write_line(tmp_path / "later")
        wait_for(lambda: served.page().total("socket_errors") == 1)
        wait_for(lambda: served.page().total("exporter_read_problems") == 0)
