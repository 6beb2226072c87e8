from contextlib import closing
from pathlib import Path

import pytest

from tests.live.collector import Collector
from tests.oneshot.support import write
from tests.support import Page, Served, wait_for

LOGS = Path(__file__).with_name("logs")


@pytest.fixture(scope="package")
def full_page(tmp_path_factory):
    """The real /metrics of a one-machine pool that has had every kind of failure."""
    work = tmp_path_factory.mktemp("full")
    with closing(Collector().open()) as listener:
        collector = listener.name
        logs = {f"log/{file.name}": file.read_text().replace("127.0.0.1:9618", collector) for file in LOGS.iterdir()}
        write(work, logs)
        with Served(
            work, work / "log", "--from-start", "--host", "all.example.net", "--collector", collector
        ) as served:
            served.ready()
            wait_for(lambda: served.page().total("collector_probe_success"))
            wait_for(lambda: served.page().total("daemon_restarts"))
            wait_for(lambda: served.page().total("finding"))
            return Page(served.page().text.replace(f'"{collector}"', '"127.0.0.1:9618"'))
