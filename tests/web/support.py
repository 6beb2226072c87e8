"""A small log folder, certificates, and HTTP clients that show everything."""

import base64
import http.client
import os
import re
import socket
import ssl
import subprocess
import time
from contextlib import closing, contextmanager
from typing import NamedTuple

import bcrypt

from tests.support import PATIENCE, ROOT, Page, Served, free_port, need, wait_for

FAILURE = "attempt to connect to <192.0.2.7:9618> failed: Connection refused (connect errno = 111)."
ROUTES = ("/", "/metrics", "/-/healthy", "/-/ready", "/-/reload", "/no-such-page")


def write_line(folder, text=FAILURE):
    folder.mkdir(exist_ok=True)
    with (folder / "SchedLog").open("a") as log:
        log.write(f"{time.strftime('%m/%d/%y %H:%M:%S', time.gmtime())} (pid:4242) {text}\n")


def log_folder(work):
    write_line(work / "log", "TransferQueueManager stats: active up=0/100 down=0/100")
    return work / "log"


def replace(path, content):
    """As a deployment tool does, so that the exporter never sees half of it."""
    path.with_name("next").write_bytes(content if isinstance(content, bytes) else content.encode())
    os.replace(path.with_name("next"), path)


def users(**passwords):
    lines = (
        f"  {name}: {bcrypt.hashpw(word.encode(), bcrypt.gensalt(4)).decode()}\n" for name, word in passwords.items()
    )
    return "basic_auth_users:\n" + "".join(lines)


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


class Certificates:
    """The authority `ca` signs `server`, `renewed`, `prometheus` and `laptop`; `other-ca` signs `stranger`."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("ca", "other-ca"):
            self._make(name, "-addext", "keyUsage=keyCertSign")
        for name in ("server", "renewed"):
            self._sign(name, "ca", "DNS:localhost,IP:127.0.0.1,IP:::1")
        self._sign("prometheus", "ca", "DNS:prometheus.example.org,IP:2001:db8::1")
        self._sign("laptop", "ca", "DNS:laptop.example.org")
        self._sign("stranger", "other-ca", "DNS:prometheus.example.org")

    def __getitem__(self, name):
        return self.folder / name

    def openssl(self, *arguments):
        subprocess.run([need("openssl", "openssl"), *arguments], cwd=self.folder, check=True, capture_output=True)

    def _make(self, name, *more):
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key")
        self.openssl("req", "-x509", *key, "-out", f"{name}.crt", "-subj", f"/CN={name}", "-days", "2", *more)

    def _sign(self, name, authority, names):
        extensions = ("-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE")
        self._make(name, "-CA", f"{authority}.crt", "-CAkey", f"{authority}.key", *extensions)

    def section(self, *lines, clients=None):
        own = [f"cert_file: {self['server.crt']}", f"key_file: {self['server.key']}"]
        if clients:
            own += [f"client_ca_file: {self['ca.crt']}", f"client_auth_type: {clients}"]
        return "tls_server_config:\n" + "".join(f"  {line}\n" for line in (*own, *lines))

    def install_for_the_manual(self, folder):
        """Under the names that the examples of docs/security.md use."""
        for name in ("server.crt", "server.key", "prometheus.crt", "prometheus.key", "ca.crt"):
            (folder / name.replace("server", "exporter")).write_bytes(self[name].read_bytes())

    def client(self, name=None):
        context = ssl.create_default_context(cafile=self["ca.crt"])
        if name:
            context.load_cert_chain(self[f"{name}.crt"], self[f"{name}.key"])
        return context


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def connect(port, tls=None, host="127.0.0.1"):
    if tls:
        return http.client.HTTPSConnection(host, port, timeout=PATIENCE, context=tls)
    return http.client.HTTPConnection(host, port, timeout=PATIENCE)


def ask_on(connection, path="/metrics", headers=None, method="GET"):
    connection.request(method, path, headers=headers or {})
    response = connection.getresponse()
    return Answer(response.status, response.headers, response.read())


def ask(port, path="/metrics", headers=None, method="GET", tls=None, host="127.0.0.1"):
    with closing(connect(port, tls, host)) as connection:
        return ask_on(connection, path, headers, method)


def total(answer, name):
    assert answer.status == 200, answer
    return Page(answer.body).total(name)


def open_socket(port, data=b"", tls=None):
    sock = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
    if tls:
        sock = tls.wrap_socket(sock, server_hostname="localhost")
    sock.sendall(data)
    return sock


def read_all(sock):
    with sock, sock.makefile("rb") as stream:
        return stream.read()


def wait_for_log(served, text):
    def said():
        assert served.process.poll() is None, served.log
        return text in served.log

    wait_for(said)


@contextmanager
def serving(work, *arguments, web=None, **options):
    """The real `serve` on the folder work/log. `web` is the text of work/web.yml."""
    if web is not None:
        replace(work / "web.yml", web)
        arguments = (*arguments, "--web.config.file", work / "web.yml")
    with Served(work, log_folder(work), *arguments, **options) as served:
        wait_for_log(served, "ready: following")
        yield served
        assert "Traceback" not in served.log, served.log


@contextmanager
def running(work, *argv):
    """Another program, with its output in the folder `work`."""
    with (work / f"{os.path.basename(argv[0])}.log").open("wb") as log:
        process = subprocess.Popen(list(map(str, argv)), stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def node_exporter(folder):
    """Serves the textfiles in `folder`. Gives its port."""
    program, port = need("prometheus-node-exporter", "prometheus-node-exporter"), free_port()
    collector = ("--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={folder}")
    with running(folder, program, f"--web.listen-address=127.0.0.1:{port}", *collector):
        yield port


def from_the_manual(name):
    """The YAML example of docs/security.md that starts with the comment `name`."""
    manual = (ROOT / "docs" / "security.md").read_text(encoding="utf-8")
    return re.search(rf"```yaml\n(# {re.escape(name)}.*?)```", manual, re.DOTALL)[1]


def once_listening(port, path):
    """The body of a 200 answer from a program that may still be starting, or None."""
    try:
        answer = ask(port, path)
    except ConnectionError:
        return None
    return answer.body if answer.status == 200 else None
