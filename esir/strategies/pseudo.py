"""Pseudo-relevance feedback: learn from the first results as if they were relevant."""

from dataclasses import replace

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.records import Judgments, Query
from esir.strategies.auto import Auto
from esir.strategies.feedback import beyond_chance, leading_columns, rocchio, tf_idf
from esir.weighting import unit

_DEPTH = 15
_TERMS = 200
_FEEDBACK = 3.0  # the added terms' length, beside a query of length 1
_DENSE_FEEDBACK = 1.0


def expand_blindly(corpus: Corpus, query: Query, depth: int | None = None) -> Query:
    """The query, with the other forms of its words, moved towards its best `depth` documents.

    Those are chosen as `auto` chooses a first page, which is more often right than the plain search.
    """
    if depth is not None:
        limits.check_k(depth, "pseudo")
    auto = Auto(dense=False)
    ids = auto.rank(corpus, query, Judgments(), depth or _DEPTH).ids
    if not ids:
        return query
    # The earlier a document comes, the likelier it is to be relevant.
    pull = 1 / (np.arange(len(ids)) + len(ids) / 10)
    pull /= pull.sum()

    documents = tf_idf(corpus.vectors(ids, "bm25"), len(corpus))
    feedback = beyond_chance(documents, pull, len(corpus), times=1.0)
    feedback *= _FEEDBACK / (np.linalg.norm(feedback[leading_columns(feedback, _TERMS)]) or 1.0)
    own = auto.expand(corpus, replace(query, mode="terms", dsl=None), Judgments()).terms
    length = float(np.linalg.norm([own[term] for term in query.terms])) or 1.0
    own = {term: weight / length for term, weight in own.items()}
    moved = query.with_terms(rocchio(own, 1.0, documents.counts, feedback, _TERMS))
    if query.mode != "terms":
        vector = unit(corpus.query_vector(query) + _DENSE_FEEDBACK * pull @ corpus.embeddings(ids))
        moved = replace(moved, vector=tuple(vector.tolist()))
    return corpus.worded(moved, ids=ids)
