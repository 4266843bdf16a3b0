"""Rocchio's feedback: move the query towards what is relevant and away from what is not."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from esir import limits
from esir.corpus import Corpus, explain
from esir.errors import InputError
from esir.records import Hits, Judgments, Query
from esir.records.query import checked_weight
from esir.strategies.feedback import centroid, pulls, rocchio, unit_cells
from esir.strategies.protocol import Reason
from esir.strategies.searching import among, search_deep
from esir.weighting import best, unit

_ALTERNATIVES = 30
_MEANING = "is close in meaning to the query"


@dataclass(frozen=True, slots=True, kw_only=True)
class Rocchio:
    """q' = α·q + β·mean(relevant) − γ·mean(nonrelevant), keeping the user's terms and the `terms` strongest others.

    The query and each document are vectors of length 1, weighted by the query's scheme. The means are weighted
    by the strengths of the judgments.
    """

    name: ClassVar[str] = "rocchio"
    alpha: float = 0.25
    beta: float = 1.0
    gamma: float = 0.25
    terms: int = 200

    def __post_init__(self) -> None:
        for name in ("alpha", "beta", "gamma"):
            object.__setattr__(self, name, checked_weight(getattr(self, name), f"Rocchio's {name}"))
        if not hasattr(self.terms, "__index__") or not 0 <= self.terms <= limits.QUERY_TERMS:
            raise InputError(f"Rocchio's terms must be from 0 to {limits.QUERY_TERMS:,}, not {self.terms!r}.")
        object.__setattr__(self, "terms", int(self.terms))

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The top k for the expanded query."""
        return corpus.search(self._searched(corpus, query, judgments), k)

    def expand(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        """The query after feedback. In the dense and hybrid modes its vector moves by the same formula."""
        pulled = pulls(judgments, self.beta, self.gamma)
        if judgments.labels and not judgments.relevant and self.gamma:
            pulled |= self._alternatives(corpus, query, judgments)
        ids, pull = list(pulled), np.fromiter(pulled.values(), float)
        documents = corpus.vectors(ids, query.scheme)
        own = dict(zip(query.terms, unit(np.fromiter(query.terms.values(), float)).tolist(), strict=True))
        moved = query.with_terms(rocchio(own, self.alpha, documents.counts, centroid(documents, pull), self.terms))
        if query.mode != "terms":
            vector = unit(self.alpha * corpus.query_vector(query) + pull @ corpus.embeddings(ids))
            moved = replace(moved, vector=tuple(vector.tolist()))
        return moved.steered(judgments.steering)

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """The parts of the document's score, which they add up to: one for each word, and one for its meaning."""
        searched = self._searched(corpus, query, judgments)
        if query.mode == "dense":
            return [Reason(_MEANING, float(corpus.embeddings([id])[0] @ corpus.query_vector(searched)))]
        explanation, reasons = explain(corpus, replace(searched, dsl=None), id), []
        by_words = explanation.score
        if query.mode == "hybrid":
            by_words, by_meaning = corpus.hybrid_parts_of(searched, [id])[:, 0].tolist()
            reasons.append(Reason(_MEANING, by_meaning))
        elif query.dsl is not None:
            own = sum(among(corpus, [id]).search(Query({}, dsl=query.dsl), 1).scores, 0.0)
            by_words = (_score(corpus, searched, id) or own) - own
            reasons.append(Reason("matches your query", own))
        for part in explanation.matched:
            origin = "your word" if part.term in query.asked else "the added word"
            reasons.append(Reason(f"has {origin} “{part.word}”", part.share * by_words))
        if by_words and not explanation.score:
            reasons.append(Reason("has none of the words", by_words))
        return sorted(reasons, key=lambda reason: -reason.weight)

    def _searched(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        return self.expand(corpus, query, judgments) if judgments.labels else query.steered(judgments.steering)

    def _alternatives(self, corpus: Corpus, query: Query, judgments: Judgments) -> dict[str, float]:
        """Pulls towards the query's best results that are least like the rejected ones.

        A query has no negative weights, so rejections alone can move it only by adding what tells the others apart.
        """
        found = search_deep(corpus.without(judgments.labels), query, _ALTERNATIVES).ids
        away = pulls(judgments, 0.0, 1.0)
        documents = corpus.vectors([*found, *away], query.scheme)
        rejected = centroid(documents, -np.array([*[0.0] * len(found), *away.values()]))
        likeness = documents.counts.row_sums(unit_cells(documents) * rejected[documents.counts.columns])
        unlike, _ = best(found, -likeness[: len(found)], max(len(found) // 3, 1))
        return dict.fromkeys(sorted(unlike), self.gamma / (len(unlike) or 1))


def _score(corpus: Corpus, query: Query, id: str) -> float | None:
    """A document's score in a search of all documents, since feedback is scaled to a user's DSL by the best matches."""
    for k in (100, limits.K):
        if id in (hits := search_deep(corpus.without(()), query, k)).ids:
            return hits.scores[hits.ids.index(id)]
    return None
