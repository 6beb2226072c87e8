"""Our `dataclass` behaves as the library's does."""

import dataclasses

import pytest

from exporter import records


@pytest.mark.parametrize("options", [{}, {"frozen": True}, {"eq": False}, {"frozen": True, "slots": True}])
def test_records_compare_hash_and_print_as_the_librarys_do(options):
    def behaviour(dataclass):
        @dataclass(**options)
        class Run:
            worker: str
            note: str = dataclasses.field(default="", compare=False)

        @dataclass(**options)
        class Rerun(Run):
            pass

        runs = [Run("n07"), Run("n07", "again"), Run("n08"), Rerun("n07"), "n07"]
        return [runs[0] == each for each in runs], Run.__hash__ and len(set(runs)), repr(runs[1]).rpartition(".")[2]

    assert behaviour(records.dataclass) == behaviour(dataclasses.dataclass)
