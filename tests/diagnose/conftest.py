import pytest

from tests.browser import chromium


@pytest.fixture(scope="module")
def running():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(running):
    yield running
    for context in running.contexts:
        context.close()
