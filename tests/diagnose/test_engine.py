"""The engine's result follows from what the causes propose, and not from their order or their names."""

import ast
import random
from pathlib import Path

import pytest

from exporter import diagnose
from exporter.diagnose.causes import advice_on, all_causes
from exporter.diagnose.engine import find_causes, worst_first
from exporter.diagnose.hypothesis import Cause, Hypothesis, Impact
from exporter.events.families import CollectorFailure, SocketError
from tests.diagnose.support import every, failed_update, report, write
from tests.support import RECORDED
from tests.tiers import sampled


def told(pool, causes=None):
    found = worst_first(find_causes(pool, causes))
    return [(each.summary, each.period, each.hosts, each.symptoms, each.evidence) for each in found]


@pytest.mark.parametrize("recording", sampled(RECORDED, every=5), ids=lambda path: path.name)
def test_shuffled_and_renamed_causes_give_the_same_findings(recording):
    (pool,) = report(recording).pools
    expected = told(pool)
    for seed in range(3):
        causes = random.Random(seed).sample(all_causes(), len(all_causes()))
        assert told(pool, [Cause(f"cause{place:02}", each.propose) for place, each in enumerate(causes)]) == expected


def proposing(name, rests_on, explains=()):
    def propose(pool):
        if basis := pool.episodes(*rests_on):
            yield Hypothesis(
                rests_on=basis,
                explains=pool.episodes(*explains),
                summary=name,
                impact=Impact.SOME,
                period=pool.period(basis),
            )

    return Cause(name, propose)


@pytest.mark.parametrize(
    ("causes", "kept"),
    [
        ([("symptom", [CollectorFailure]), ("root", [SocketError], [CollectorFailure])], ["root"]),
        ([("little", [CollectorFailure]), ("much", [CollectorFailure, SocketError])], ["much"]),
        ([("one", [CollectorFailure]), ("other", [SocketError])], ["one", "other"]),
    ],
    ids=["nearest the root", "explains most", "no rivals"],
)
def test_what_is_kept(causes, kept, tmp_path):
    (pool,) = report(write(tmp_path, {"ep/StartLog": every(60, 0, 300, *failed_update())})).pools
    for order in (causes, causes[::-1]):
        assert sorted(each.summary for each in find_causes(pool, [proposing(*cause) for cause in order])) == kept


def test_what_no_cause_takes_is_unexplained(tmp_path):
    (pool,) = report(write(tmp_path, {"ep/StartLog": every(60, 0, 300, *failed_update())})).pools
    assert [each.cause.id for each in find_causes(pool, [])] == ["unexplained"]


@pytest.mark.parametrize("cause", all_causes(), ids=lambda cause: cause.id)
def test_each_variant_of_the_advice_is_named_by_its_cause(cause):
    files = (f"causes/{cause.id}.py", *["last_words.py"] * (cause.id == "daemon_crashed"))
    source = ast.parse(b"".join((Path(diagnose.__file__).parent / name).read_bytes() for name in files))
    named = {node.value for node in ast.walk(source) if isinstance(node, ast.Constant)}
    assert advice_on(cause.id).variants.keys() <= named
