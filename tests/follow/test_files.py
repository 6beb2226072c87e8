import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporter.follow.files import LogFile

CONTENT = random.Random(1).randbytes(400_000)


@pytest.fixture(scope="module", params=[bytes, gzip.compress], ids=["plain", "gzip"])
def path(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "StartLog.1"
    path.write_bytes(request.param(CONTENT))
    return path


@given(reads=st.lists(st.tuples(st.integers(0, 410_000), st.integers(0, 300_000)) | st.none(), max_size=6))
def test_any_order_of_reads_gives_the_content(path, reads):
    with LogFile(path) as file:
        for read in reads:
            if read is None:
                assert file.size() == len(CONTENT)
            else:
                assert file.read(*read) == CONTENT[read[0] : sum(read)]


def test_gzip_that_is_cut_short_is_an_os_error(tmp_path):
    path = tmp_path / "StartLog.1.gz"
    path.write_bytes(gzip.compress(CONTENT)[:1000])
    with LogFile(path) as file, pytest.raises(OSError, match="damaged or cut short"):
        file.size()
