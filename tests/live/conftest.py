import logging

import pytest

from tests.live.rig import Rig


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    rig.crash()


@pytest.fixture
def log(rig):
    """A StartLog that is being followed, and has one failure counted."""
    log = rig.log()
    rig.start()
    log.fail()
    assert rig.failures() == 1
    return log


@pytest.fixture
def logged(caplog):
    """How many of the exporter's own log lines hold a text."""
    caplog.set_level(logging.INFO, "exporter")
    return lambda text: sum(text in message for message in caplog.messages)
