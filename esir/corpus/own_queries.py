"""Writes feedback as query DSL, alone or added to a user's own query, which goes on deciding what matches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from esir.records import Query, Scope
from esir.records.dsl import Dsl

if TYPE_CHECKING:
    from esir.corpus.view import Corpus

WEIGHT = 8.0
"""How far feedback's scores spread among the best matches, as a multiple of how far the base's own do.

An expanded query holds the typed words too. Beside a plain `match`, quality rises up to about this weight.
"""

_CLAUSES = 500  # the engine allows 1,024, and the query that this one goes into needs its share
_CLAUSES_BESIDE_A_BASE = 200
_PROBED = 50
_LISTED = 1_000
_OWN_CLAUSES = 60
_SHARED_CLAUSES = 40


def to_dsl(corpus: "Corpus", query: Query, base: Dsl | None, weight: float) -> dict[str, Any]:
    """The query for the user's own client. A `base`, or its own DSL, decides what matches and what is highlighted."""
    if query.dsl is not None and base is None and not query.is_expanded:
        return corpus.engine.within(corpus.permitted(query.dsl), corpus.scope)
    if (base := base or query.dsl) is None:
        return corpus.engine.query_dsl(query, corpus.scope_for(query), _CLAUSES)
    feedback = corpus.engine.query_dsl(query, Scope(), _CLAUSES_BESIDE_A_BASE)
    # An index that esir made is searched through feature fields, which no highlighter reads.
    both = blended(corpus, corpus.engine.native(base), feedback, weight, by_id=corpus.engine_scored is not None)
    return corpus.engine.within(both, corpus.scope)


def with_feedback(corpus: "Corpus", query: Query, base: Dsl) -> Dsl:
    """What esir itself searches for a query that has DSL of its own."""
    if not query.is_expanded:
        return corpus.permitted(base)
    return blended(corpus, base, corpus.engine.query_dsl(query, Scope(), _CLAUSES_BESIDE_A_BASE))


def blended(
    corpus: "Corpus", base: Dsl, feedback: Dsl, weight: float = WEIGHT, *, by_id: bool = False
) -> dict[str, Any]:
    """A query that matches what `base` does, and adds feedback's score to its own, whatever the scale of either.

    With `by_id` it names the best documents in place of feedback's words, which the engine would highlight.
    """
    probed, listed = (min(size, corpus.most_hits) for size in (_PROBED, _LISTED))
    own = corpus.engine.run(corpus.permitted(base), probed, corpus.where).scores
    added = corpus.engine.run(feedback, listed if by_id else probed, corpus.where & Scope.matching(base))
    unmatched = [0.0] if len(added) < len(own) else []
    boost = weight * _spread(own) / _spread([*added.scores[:_PROBED], *unmatched])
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
    size = math.ceil(len(ids[_OWN_CLAUSES:]) / _SHARED_CLAUSES) or 1
    yield from (list(ids[at : at + size]) for at in range(_OWN_CLAUSES, len(ids), size))


def _spread(scores: Sequence[float]) -> float:
    """From the best score to the worst. Where they all but tie, a scale that their size does not swamp."""
    return (max(scores[0] - scores[-1], scores[0] / 100) if scores else 0.0) or 1.0
