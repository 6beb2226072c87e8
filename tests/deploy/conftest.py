import os
import sys
from pathlib import Path

import pytest

from tests.support import ROOT


@pytest.fixture(autouse=True, scope="module")
def checkers_on_path():
    """Those of .ci/tools, and those that pip has installed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "PATH", os.pathsep.join([str(ROOT / ".tools/bin"), os.environ["PATH"], str(Path(sys.executable).parent)])
        )
        yield
