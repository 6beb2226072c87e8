"""An exporter that has logs of its own, as the pool and its page see it."""

import json
import time

from exporter.web.app import App
from tests.live.rig import HOST, NOISE, Log, Rig, banner
from tests.support import Served, free_port


def test_its_own_host_is_shown_while_prometheus_has_never_answered(tmp_path):
    log = Log(tmp_path / "log" / "MasterLog", time.time)
    log.say(*banner("master"), NOISE)
    flags = ("--host", "lonely", "--prometheus", f"http://127.0.0.1:{free_port()}")
    with Served(tmp_path / "work", log.path.parent, *flags) as served:
        page = served.ready().request("/")[1].decode()
    assert 'href="?host=lonely"' in page and "The pool cannot be seen" in page
    assert 'h1 class="good"' not in page


def test_its_state_is_sent_without_a_diagnosis(tmp_path, monkeypatch):
    rig = Rig(tmp_path)
    rig.log().fail()
    rig.start()
    monkeypatch.setattr("exporter.report.report.find_causes", lambda *_: 1 / 0)
    try:
        answer = App(rig.live, lambda: None)._state({"exporter.authenticated": False})
    finally:
        rig.crash()
    assert [host["name"] for host in json.loads(answer.body)["hosts"]] == [HOST]
