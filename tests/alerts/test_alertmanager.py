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
import yaml

from exporter.alerts.render import defaults
from tests.alerts.promtool import ALERTMANAGER, PAGE
from tests.alerts.samples import ALERTS
from tests.support import ROOT, free_port, need, wait_for
from tests.tiers import Topic, slow

pytestmark = slow(Topic.PAGING)

GUIDE = (ROOT / "docs/alerting.md").read_text()
STOPPED, WATCHDOG = "HTCondorPoolStopped", "HTCondorWatchdog"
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
    return {"alertname": name, "severity": defaults()[name]["severity"], "installation": "condor", **labels}


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"ok": true, "result": {"message_id": 1, "chat": {"id": 1}}}')  # as Telegram answers

    def log_message(self, *_):
        pass


class Alertmanager:
    def __init__(self, port, received):
        self.url, self._received = f"http://127.0.0.1:{port}", received
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def _call(self, path, body=None):
        request = urllib.request.Request(self.url + path, body, {"Content-Type": "application/json"})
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
        return self._muted("inhibitedBy")

    def silenced(self):
        return self._muted("silencedBy")

    def _muted(self, how):
        return _sorted(each["labels"] for each in json.loads(self._call("/api/v2/alerts")) if each["status"][how])

    def chat_messages(self):
        return [each["text"] for each in self._received if "chat_id" in each]

    def notifications(self, receiver):
        return [each for each in self._received if each["receiver"] == receiver]


def _sorted(label_sets):
    return sorted(label_sets, key=lambda labels: sorted(labels.items()))


@pytest.fixture
def alertmanager(tmp_path, request):
    """With the shipped file or the one given, but shorter waits and our own webhook."""
    program = shutil.which("alertmanager") or need("prometheus-alertmanager", "prometheus-alertmanager")
    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as webhook:
        webhook.received = []
        threading.Thread(target=webhook.serve_forever, daemon=True).start()
        text = getattr(request, "param", ALERTMANAGER.read_text())
        text = re.sub(r"http://[^/\s]+", f"http://127.0.0.1:{webhook.server_port}", text)
        config, port = tmp_path / "alertmanager.yml", free_port()
        text = text.replace("repeat_interval: 1m", "repeat_interval: 2s")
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


@pytest.fixture
def on_call(alertmanager):
    """Runs one block of commands under a heading of docs/alerting.md, against our own Alertmanager alone."""
    need("amtool", "prometheus-alertmanager")
    setting = re.search(r"(?m)^(AM=\S+=).*", GUIDE)
    address = setting[1] + alertmanager.url

    def run(heading, block=0):
        section = GUIDE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        commands = re.findall(r"(?s)```sh\n(.*?)```", section)[block].replace(setting[0], "")
        assert "AM=" not in commands
        assert commands.count("amtool ") == commands.count("amtool $AM ")
        done = subprocess.run(["sh", "-ec", f"{address}\n{commands}"], capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_amtool_accepts_the_file_and_routes_only_the_pages_to_the_pager():
    def receiver(name, severity):
        labels = (f"alertname={name}", f"severity={severity}")
        return amtool("config", "routes", "test", f"--config.file={ALERTMANAGER}", *labels).strip()

    amtool("check-config", ALERTMANAGER)
    expected = dict.fromkeys(ALERTS, "tickets") | {PAGE: "pager", STOPPED: "pager", WATCHDOG: "watchdog"}
    assert {name: receiver(name, alert(name)["severity"]) for name in ALERTS} == expected
    assert receiver(WATCHDOG, "critical") == "watchdog"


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


def test_a_stopped_pool_mutes_the_symptoms_of_its_reason_and_gives_way_to_a_dead_collector(alertmanager):
    of_rejection = [alert(f"HTCondor{kind}Failing", host="ap") for kind in ("Auth", "Claims", "Negotiation")]
    of_matching = [alert(name, host=name, daemon="negotiator") for name in (*OF_DAEMONS, "HTCondorNegotiationSlow")]
    news = [alert(name, host=name, daemon="startd") for name in (*OF_DAEMONS, "HTCondorBlackHole")]
    symptoms = {"rejected": of_rejection, "no_matchmaking": of_matching}
    pages = [alert(STOPPED, reason=reason, pool=reason) for reason in symptoms]
    places = [{"pool": pool, "installation": name} for pool in (*symptoms, "well") for name in ("condor", "condor-ce")]
    alertmanager.send([*pages, *(each | place for each in (*of_rejection, *of_matching, *news) for place in places)])

    muted = [each | {"pool": reason} for reason, its in symptoms.items() for each in its]
    muted.append(alert("HTCondorClaimsFailing", host="ap", pool="no_matchmaking"))  # Every reason explains this.
    wait_for(lambda: alertmanager.inhibited() == _sorted(muted))
    wait_for(lambda: len(alertmanager.notifications("pager")) == len(pages))

    alertmanager.send([alert(PAGE, pool="rejected")])
    wait_for(lambda: [each for each in alertmanager.inhibited() if each in pages] == pages[:1])


def test_the_guides_first_example_shows_real_output():
    example = re.search(r"(?s)```console\n(.*?)```", GUIDE)[1]
    shown = re.findall(r"(?m)^\$ amtool (.*)\n(.*)", example.replace("deploy/", f"{ROOT}/deploy/"))
    assert [amtool(*command.split()).strip() for command, _ in shown] == [output for _, output in shown] != []


def test_one_matcher_silences_a_machine_until_it_is_ended(alertmanager, on_call):
    names = ("HTCondorBlackHole", "HTCondorLogExporterDown")
    machine, others = ([alert(name, host=f"{host}.example.org") for name in names] for host in ("ep7", "ep8"))
    alertmanager.send([*machine, *others, alert(PAGE)])
    on_call("Silences")
    wait_for(lambda: alertmanager.silenced() == _sorted(machine))
    assert "New disk" in on_call("Silences", 1)
    wait_for(lambda: not alertmanager.silenced())


def test_planned_work_pages_nobody_and_its_symptoms_stay_muted(alertmanager, on_call):
    on_call("Silences", 2)
    planned = [alert(name, pool="main") for name in (PAGE, STOPPED)]
    planned.append(alert("HTCondorLogExporterDown", pool="main", host="cm.example.org"))
    symptom = alert(CUT_OFF, pool="main", host="ep7.example.org")
    alertmanager.send([*planned, symptom, alert(PAGE, pool="other")])
    wait_for(lambda: alertmanager.notifications("pager"))
    assert alertmanager.silenced() == _sorted(planned)
    assert symptom in alertmanager.inhibited()
    assert [each["groupLabels"]["pool"] for each in alertmanager.notifications("pager")] == ["other"]


def test_the_test_page_reaches_the_pager_and_ends(alertmanager, on_call):
    on_call("Send a test alert")
    (sent,) = wait_for(lambda: alertmanager.notifications("pager"))
    assert (sent["status"], sent["commonAnnotations"]) == ("firing", {"summary": "This is a test."})
    on_call("Send a test alert", 1)
    wait_for(lambda: alertmanager.notifications("pager")[-1]["status"] == "resolved")


def with_the_guides_phone():
    """The fixture points `api_url` at our own webhook, so nothing goes to Telegram."""
    config = yaml.safe_load(ALERTMANAGER.read_text())
    (phone,) = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", GUIDE)[1])
    phone["telegram_configs"][0]["api_url"] = "http://127.0.0.1"
    config["receivers"] = [phone if each["name"] == phone["name"] else each for each in config["receivers"]]
    return yaml.safe_dump(config)


@pytest.mark.parametrize("alertmanager", [with_the_guides_phone()], ids=["telegram"], indirect=True)
def test_the_guides_receiver_takes_the_test_page_to_the_phone(alertmanager, on_call):
    on_call("Send a test alert")
    assert "This is a test." in wait_for(alertmanager.chat_messages)[0]


def test_the_watchdog_is_repeated_to_its_own_receiver_alone(alertmanager, on_call):
    alertmanager.send([{"alertname": WATCHDOG, "severity": "none"}, alert(PAGE)])
    wait_for(lambda: len(alertmanager.notifications("watchdog")) > 1)
    route, listing = on_call("The watchdog").split("\n", 1)
    assert route == "watchdog" and WATCHDOG in listing
    assert [each["groupLabels"]["alertname"] for each in alertmanager.notifications("pager")] == [PAGE]
    assert not alertmanager.notifications("tickets")
