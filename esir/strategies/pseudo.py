"""Pseudo-relevance feedback: learn from the first results as if they were relevant."""

import math
from dataclasses import replace

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.records import Judgments, Query
from esir.strategies.auto import Auto
from esir.strategies.feedback import strongest, telling_terms
from esir.strategies.stems import with_other_forms
from esir.weighting import unit

_DEPTH = 20
_POOL = 300
_TERMS = 100
_FEEDBACK = 1.5  # the added terms' length, beside a query of length 1
_DENSE_FEEDBACK = 1.0


def expand_blindly(corpus: Corpus, query: Query, depth: int | None = None) -> Query:
    """The query, with the other forms of its words, moved towards its best `depth` documents.

    Those are chosen as `auto` chooses a first page, which is more often right than the plain search.
    """
    if depth is not None:
        limits.check_k(depth, "pseudo")
    ids = Auto(pool=_POOL, dense=False).rank(corpus, query, Judgments(), depth or _DEPTH).ids
    if not ids:
        return query
    # The earlier a document comes, the likelier it is to be relevant.
    pull = 1 / (np.arange(len(ids)) + len(ids) / 4)
    pull /= pull.sum()

    length = math.hypot(*query.terms.values()) or 1.0
    weights = {term: weight / length for term, weight in with_other_forms(corpus, query.terms).items()}
    telling = telling_terms(corpus, dict(zip(ids, pull.tolist(), strict=True)), _TERMS)
    scale = _FEEDBACK / (math.hypot(*telling.values()) or 1.0)
    for term, weight in telling.items():
        weights[term] = weights.get(term, 0.0) + scale * weight
    own = {term: weights.pop(term) for term in query.terms}
    moved = query.with_terms(own | strongest(weights, limits.QUERY_TERMS - len(own)))
    if query.mode != "terms":
        vector = unit(corpus.query_vector(query) + _DENSE_FEEDBACK * pull @ corpus.embeddings(ids))
        moved = replace(moved, vector=tuple(vector.tolist()))
    return corpus.worded(moved, ids=ids)
