"""The shipped routing, in amtool and in a real Alertmanager with a webhook on loopback."""

import json
import re
import shutil
import subprocess
import threading
import urllib.request
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.alerts.promtool import ALERTMANAGER, PAGE, alerts
from tests.support import free_port, need, wait_for

CUT_OFF = "HTCondorHostCannotReachCollector"
SYMPTOMS = (
    *(CUT_OFF, "HTCondorCollectorRedundancyLost", "HTCondorClaimsFailing", "HTCondorNegotiationFailing"),
    *("HTCondorAuthFailing", "HTCondorSocketErrorsHigh", "HTCondorSharedPortStalled"),
)
OF_DAEMONS = ("HTCondorDaemonDown", "HTCondorDaemonCrashLooping", "HTCondorDaemonHung")


def amtool(*arguments):
    argv = [need("amtool", "prometheus-alertmanager"), *map(str, arguments)]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def alert(name, **labels):
    severity = "critical" if name == PAGE else "warning"
    return {"alertname": name, "severity": severity, "installation": "condor", **labels}


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Alertmanager:
    def __init__(self, port, received):
        self._url, self._received = f"http://127.0.0.1:{port}", received
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def _call(self, path, body=None):
        request = urllib.request.Request(self._url + path, body, {"Content-Type": "application/json"})
        with self._opener.open(request, timeout=30) as response:
            return response.read()

    def is_ready(self):
        try:
            return self._call("/-/ready")
        except OSError:
            return None

    def send(self, label_sets, **fields):
        self._call("/api/v2/alerts", json.dumps([{"labels": each, **fields} for each in label_sets]).encode())

    def inhibited(self):
        known = json.loads(self._call("/api/v2/alerts"))
        return _sorted(each["labels"] for each in known if each["status"]["inhibitedBy"])

    def notifications(self, receiver):
        return [each for each in self._received if each["receiver"] == receiver]


def _sorted(label_sets):
    return sorted(label_sets, key=lambda labels: sorted(labels.items()))


@pytest.fixture
def alertmanager(tmp_path):
    """With the shipped file, but shorter waits and our own webhook."""
    program = shutil.which("alertmanager") or need("prometheus-alertmanager", "prometheus-alertmanager")
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        webhook.received = []
        threading.Thread(target=webhook.serve_forever, daemon=True).start()
        text = re.sub(r"http://[^/]+", f"http://127.0.0.1:{webhook.server_port}", ALERTMANAGER.read_text())
        config, port = tmp_path / "alertmanager.yml", free_port()
        config.write_text(re.sub(r"(group_wait|group_interval): \w+", r"\1: 2s", text))
        flags = [f"--config.file={config}", f"--storage.path={tmp_path}", f"--web.listen-address=127.0.0.1:{port}"]
        with subprocess.Popen([program, *flags, "--cluster.listen-address="]) as process:
            try:
                started = Alertmanager(port, webhook.received)
                wait_for(started.is_ready)
                yield started
            finally:
                process.kill()
                webhook.shutdown()


def test_amtool_accepts_the_file_and_routes_only_the_page_to_the_pager():
    amtool("check-config", ALERTMANAGER)
    for name, rule in alerts().items():
        labels = (f"alertname={name}", f"severity={rule['labels']['severity']}")
        receiver = amtool("config", "routes", "test", f"--config.file={ALERTMANAGER}", *labels)
        assert receiver.strip() == ("pager" if name == PAGE else "tickets")


@pytest.mark.parametrize("pool", [{"pool": "physics"}, {}], ids=["named", "unnamed"])
def test_an_outage_is_one_page_and_mutes_only_its_own_symptoms(alertmanager, pool):
    page = alert(PAGE, **pool)
    muted = [alert(name, host=name, **pool) for name in SYMPTOMS]
    muted += [alert(name, host=name, daemon="collector", **pool) for name in OF_DAEMONS]
    news = [alert(name, host=name, daemon="startd", **pool) for name in (*OF_DAEMONS, "HTCondorHostErrors")]
    news += [each | other for each in muted for other in ({"pool": "biology"}, {"installation": "condor-ce"})]

    alertmanager.send([page])
    wait_for(lambda: alertmanager.notifications("pager"))
    alertmanager.send([page, *muted, *news])

    def ticketed():
        return _sorted(each["labels"] for sent in alertmanager.notifications("tickets") for each in sent["alerts"])

    wait_for(lambda: len(ticketed()) >= len(news))
    assert ticketed() == _sorted(news)
    assert alertmanager.inhibited() == _sorted(muted)

    alertmanager.send([page], endsAt=datetime.now(UTC).isoformat())
    wait_for(lambda: len(alertmanager.notifications("pager")) > 1)
    assert [each["status"] for each in alertmanager.notifications("pager")] == ["firing", "resolved"]


def test_a_building_is_one_group_and_mutes_the_noise_of_its_own_hosts(alertmanager):
    building = [alert(CUT_OFF, host=f"ep{n}") for n in range(60)]
    noise, elsewhere = (alert("HTCondorSocketErrorsHigh", host=host) for host in ("ep7", "ap"))
    alertmanager.send([*building, noise, elsewhere])

    def whole():
        return [each for each in alertmanager.notifications("tickets") if len(each["alerts"]) == len(building)]

    assert len(wait_for(whole)) == 1
    wait_for(lambda: alertmanager.inhibited() == [noise])
    assert not alertmanager.notifications("pager")
