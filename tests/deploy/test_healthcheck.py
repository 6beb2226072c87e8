"""The image's health check, against the real exporter."""

import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import bcrypt
import pytest
import yaml

from tests.support import RECORDINGS, ROOT, Served, free_port, need, wait_for
from tests.tiers import Topic, slow

TLS = {"cert_file": "cert.pem", "key_file": "key.pem"}
CLIENTS = TLS | {"client_ca_file": "cert.pem", "client_auth_type": "RequireAndVerifyClientCert"}
USERS = {"prometheus": bcrypt.hashpw(b"secret", bcrypt.gensalt(4)).decode()}


def check(port):
    argv = [sys.executable, ROOT / "deploy/container/healthcheck.py"]
    done = subprocess.run(argv, env={"HEALTHCHECK_ADDRESS": f"127.0.0.1:{port}"}, capture_output=True, text=True)
    assert done.stderr == ""
    return done.returncode, done.stdout.split()[-1]


@slow(Topic.DEPLOYMENT)
@pytest.mark.parametrize(
    ("web", "answer"),
    [
        pytest.param(None, "200", id="plain"),
        pytest.param({"basic_auth_users": USERS}, "401", id="password"),
        pytest.param({"tls_server_config": TLS}, "200", id="TLS"),
        pytest.param({"tls_server_config": CLIENTS}, "401", id="client certificate"),
        pytest.param({"tls_server_config": CLIENTS | {"max_version": "TLS12"}}, "401", id="the same in TLS 1.2"),
    ],
)
def test_a_running_exporter_is_healthy(web, answer, tmp_path):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=ep -keyout key.pem -out cert.pem"
    subprocess.run([need("openssl", "openssl"), *make.split()], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "web.yaml").write_text(yaml.safe_dump(web))
    flags = ["--web.config.file", tmp_path / "web.yaml"] if web else []
    with Served(tmp_path, *flags, RECORDINGS / "healthy/cm") as served:
        wait_for(lambda: "serves" in served.log or served.process.poll() is not None)
        assert check(served.port) == (0, answer), served.log


def test_a_closed_port_is_unhealthy():
    assert check(free_port()) == (1, "HEALTHCHECK_ADDRESS")


def test_an_exporter_that_says_it_has_stalled_is_unhealthy():
    class Stalled(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(503 if self.path == "/-/healthy" else 404)

    with HTTPServer(("127.0.0.1", 0), Stalled) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert check(server.server_port) == (1, "503")
