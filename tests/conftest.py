import gc
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from exporter.classify import matcher

pytest_plugins = ["tests.tiers"]

# Seeded, so that a run fails only if the code is wrong. `--hypothesis-profile=deep` searches further.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def scanners_are_compiled_once():
    """Compiling one takes longer than the rest of most tests, and it keeps nothing from one scan to the next."""
    compiled = cache(matcher.make_scanner)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            matcher, "make_scanner", lambda groups, *rest, **how: compiled(tuple(map(tuple, groups)), *rest, **how)
        )
        yield


def pytest_collection_finish():
    """Otherwise each full garbage collection walks through thousands of collected tests."""
    gc.freeze()
