"""Adds feedback to a user's own query, which goes on deciding what matches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from esir.backends.protocol import EngineSnapshot
from esir.records import Scope
from esir.records.dsl import Dsl

WEIGHT = 2.0
"""How far feedback's scores spread among the best matches, as a multiple of how far the base's own do."""

_PROBED = 50
_LISTED = 1_000
_OWN_CLAUSES = 60
_SHARED_CLAUSES = 40


def blended(
    engine: EngineSnapshot, base: Dsl, feedback: Dsl, scope: Scope, weight: float = WEIGHT, *, by_id: bool = False
) -> dict[str, Any]:
    """A query that matches what `base` does, and adds feedback's score to its own, whatever the scale of either.

    With `by_id` it names the best documents in place of feedback's words, which the engine would highlight.
    """
    own = engine.run(base, _PROBED, scope).scores
    added = engine.run(feedback, _LISTED if by_id else _PROBED, scope & Scope.matching(base))
    boost = weight * _spread(own) / _spread([*added.scores[:_PROBED], *[0.0] * (len(added) < len(own))])
    if by_id:
        lifts = {id: boost * score for id, score in zip(added.ids, added.scores, strict=True)}
        return {"bool": {"must": base, "should": lifting(lifts)}}
    return {"bool": {"must": base, "should": {"bool": {"must": feedback, "boost": boost}}}}


def lifting(lifts: Mapping[str, float]) -> list[dict[str, Any]]:
    """Clauses that add an amount to the score of each of some documents."""
    return [
        {"constant_score": {"filter": {"ids": {"values": ids}}, "boost": sum(map(lifts.__getitem__, ids)) / len(ids)}}
        for ids in _groups(sorted((id for id in lifts if lifts[id] > 0), key=lifts.__getitem__, reverse=True))
    ]


def _groups(ids: Sequence[str]) -> Iterator[list[str]]:
    """The first documents get a clause each. Later ones share theirs, to leave room under the engine's limit."""
    yield from ([id] for id in ids[:_OWN_CLAUSES])
    size = -(-max(len(ids) - _OWN_CLAUSES, 1) // _SHARED_CLAUSES)
    yield from (list(ids[at : at + size]) for at in range(_OWN_CLAUSES, len(ids), size))


def _spread(scores: Sequence[float]) -> float:
    """From the best score to the worst. Where all tie, any scale will do that their size does not swamp."""
    return (scores[0] - scores[-1] or scores[0] or 1.0) if scores else 1.0
