"""Choose among what the causes propose: that which lies nearest the root, and of rivals that which explains most.

Each round asks every cause about the clues that are left. So a cause never has to allow for another, and their order
changes nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exporter.diagnose import leftovers, routine
from exporter.diagnose.causes import all_causes
from exporter.diagnose.finding import Finding, with_ids
from exporter.diagnose.hypothesis import Cause, Explanation, Hypothesis, Impact
from exporter.model.fallout import episodes_among
from exporter.model.pool import Clue, Pool

_UNEXPLAINED = "unexplained"


class _Proposal(NamedTuple):
    cause: str
    explanation: Explanation
    basis: frozenset[Clue]
    symptoms: frozenset[Clue]


def find_causes(pool: Pool, causes: Sequence[Cause] | None = None) -> list[Finding]:
    findings: list[Finding] = []
    known = [*(all_causes() if causes is None else causes), Cause("", routine.propose)]
    for asked in (known, [Cause(_UNEXPLAINED, leftovers.propose)]):
        while proposals := sorted(_ask(asked, pool), key=_rank):
            pool = _accept(pool, proposals, findings)
    return with_ids(findings)


def worst_first(findings: list[Finding]) -> list[Finding]:
    """What goes on comes before what is past, then the graver kind, the greater harm, and the later one."""
    return sorted(findings, key=lambda each: (not each.ongoing, each.impact, -each.harm, -each.last))


def _ask(causes: Sequence[Cause], pool: Pool) -> Iterator[_Proposal]:
    for cause in causes:
        for each in cause.propose(pool):
            basis, symptoms = frozenset(pool.left(each.rests_on)), frozenset(pool.left(each.explains))
            if basis or (symptoms and not each.rests_on):
                yield _Proposal(cause.id, each, basis, symptoms)


def _rank(proposal: _Proposal) -> tuple[object, ...]:
    """The name comes last, and only keeps the result the same where nothing else tells two apart."""
    each, size = proposal.explanation, len(proposal.basis | proposal.symptoms)
    impact, first = (each.impact, each.period.first) if isinstance(each, Hypothesis) else (Impact.LITTLE + 1, 0.0)
    return -size, impact, first, proposal.cause


def _roots(proposals: list[_Proposal]) -> list[_Proposal]:
    """Those that need not wait for another. Where each waits for the next, the one that explains most goes first."""
    claimed_by: dict[Clue, list[int]] = defaultdict(list)
    for place, each in enumerate(proposals):
        for clue in each.basis | each.symptoms:
            claimed_by[clue].append(place)

    def waits(place: int) -> bool:
        own = proposals[place]
        for rival in {other for clue in own.basis for other in claimed_by[clue]} - {place}:
            other = proposals[rival]
            is_symptom, is_root = bool(own.basis & other.symptoms), bool(other.basis & own.symptoms)
            if is_symptom if is_symptom != is_root else rival < place:
                return True
        return False

    return [each for place, each in enumerate(proposals) if not waits(place)] or proposals[:1]


def _accept(pool: Pool, proposals: list[_Proposal], findings: list[Finding]) -> Pool:
    roots = _roots(proposals)
    # A socket error goes with the failure that it led to, unless it is a clue in its own right.
    reserved = {clue for each in proposals for clue in each.basis}
    taken: set[Clue] = set()
    for cause, each, _, _ in roots:
        clues = [clue for clue in pool.left([*each.rests_on, *each.explains]) if clue not in taken]
        own = dict.fromkeys(episodes_among(clues))
        episodes = [one for one in pool.with_connections(own) if one in own or not (one in taken or one in reserved)]
        taken.update(clues, episodes)
        if isinstance(each, Hypothesis):
            findings.append(Finding(cause, each, episodes, pool))
    return pool.without(taken)
