"""How `auto` asks the back end for candidates: one query, moved by Rocchio's formula."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, zip_longest

import numpy as np

from esir.corpus import Corpus
from esir.records import Hits, Query
from esir.records.counts import Floats
from esir.strategies.auto.need import Need
from esir.strategies.auto.steering import steered
from esir.strategies.feedback import beyond_chance, leading_columns, pulls, rocchio, tf_idf
from esir.strategies.searching import search_deep
from esir.weighting import idf, unit


@dataclass(frozen=True, slots=True, eq=False)
class Expansion:
    """The query after feedback: by terms and, where vectors are in use, by meaning."""

    query: Query
    vector: Floats | None

    @classmethod
    def of(cls, corpus: Corpus, need: Need, presumed: Sequence[str] = ()) -> "Expansion":
        """The need, moved by the judged documents and towards those that are presumed to be relevant."""
        model, terms, vector = need.model, need.words.weights, need.vector
        # Rejections alone cannot say where to go. They act when the candidates are scored.
        if need.evidence or presumed:
            pulled = pulls(need.examples, towards=1.0, away=need.brevity)
            pulled |= dict.fromkeys(presumed, model.presumed / (len(presumed) or 1))
            ids, pull = list(pulled), np.fromiter(pulled.values(), float)
            trust = math.sqrt(max(need.evidence, 1) if presumed else need.evidence)
            count = model.deep_terms if presumed else model.terms
            documents = need.bans.silence(corpus, tf_idf(corpus.vectors(ids, "bm25"), len(corpus)))
            feedback = beyond_chance(documents, pull, len(corpus), model.chance)
            # A word that no other document holds can find nothing.
            feedback *= documents.df > np.bincount(documents.counts.columns, minlength=len(feedback))
            # The length is that of the terms that stay, with the idf that BM25 will give them.
            kept = leading_columns(feedback, count)
            length = float(np.linalg.norm(feedback[kept] * idf("bm25", documents.df[kept], len(corpus)))) or 1.0
            # A short example has few words to give, and each of them says no more for that.
            wanted = model.feedback * trust * math.sqrt(min(len(kept) / model.terms, 1))
            terms = rocchio(terms, need.alpha, documents.counts, feedback * (wanted / length), count)
            if vector is not None:
                vector = unit(need.alpha * vector + trust * pull @ corpus.embeddings(ids)).astype(np.float32)
        query = replace(need.query, terms=terms, scheme="bm25")
        return cls(steered(corpus, query, need.examples.steering, model.other_forms), vector)

    def search(self, corpus: Corpus, k: int) -> Hits:
        """The k best, taken in turn from the two rankings. Only their order has a meaning."""
        # Beside a user's DSL, every term is one that feedback added.
        query = replace(self.query, mode="terms", vector=None, asked=self.query.asked if self.query.dsl is None else {})
        by_terms = search_deep(corpus, query, k)
        if self.vector is None:
            return by_terms
        nearest = corpus.matching(query.dsl).nearest(self.vector, k)
        # A blank document has the zero vector, and is near to nothing.
        turns = chain.from_iterable(zip_longest(by_terms.ids, compress(nearest.ids, nearest.scores)))
        ids = [id for id in dict.fromkeys(turns) if id is not None][:k]
        return Hits.deferred(ids, [0.0] * len(ids), corpus.documents)
