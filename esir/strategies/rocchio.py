"""Rocchio's feedback: move the query towards what is relevant and away from what is not."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from esir import limits
from esir.corpus import Corpus, Vectors, explain
from esir.errors import InputError
from esir.records import Hits, Judgments, Query
from esir.records.counts import Floats
from esir.records.query import checked_weight
from esir.strategies.feedback import mean_pulls, unit_cells
from esir.strategies.protocol import Reason
from esir.weighting import contenders, settle, unit

_OWN_TERM_FLOOR = 0.01
_NOISE = 1e-12  # what is left when equal pulls cancel


@dataclass(frozen=True, slots=True, kw_only=True)
class Rocchio:
    """q' = α·q + β·mean(relevant) − γ·mean(nonrelevant), keeping the user's terms and the `terms` strongest others.

    The query and each document are vectors of length 1, weighted by the query's scheme.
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
        ids = sorted(judgments.labels)
        pulls = mean_pulls(judgments.labels, self.beta, self.gamma)
        pull = np.array([pulls[id] for id in ids])
        moved = query.with_terms(self.move(query, corpus.vectors(ids, query.scheme), pull))
        if query.mode != "terms":
            vector = unit(self.alpha * corpus.query_vector(query) + pull @ corpus.embeddings(ids))
            moved = replace(moved, vector=tuple(vector.tolist()))
        return moved.steered(judgments.steering)

    def move(self, query: Query, documents: Vectors, pull: Floats) -> dict[str, float]:
        """The terms of α·q + Σ pull·document. Terms that end below zero go, but the user's own keep a little weight."""
        counts = documents.counts
        cells = unit_cells(documents) * counts.per_cell(pull)
        feedback = np.bincount(counts.columns, cells, minlength=len(counts.terms)).astype(np.float64)

        own = dict(zip(query.terms, unit(np.fromiter(query.terms.values(), float)).tolist(), strict=True))
        moved = {}
        for (term, weight), column in zip(own.items(), counts.find(own), strict=True):
            pulled = 0.0
            if column >= 0:
                pulled, feedback[column] = float(feedback[column]), 0.0
            moved[term] = max(self.alpha * weight + pulled, _OWN_TERM_FLOOR * weight)

        if room := min(self.terms, limits.QUERY_TERMS - len(own)):
            columns = contenders(feedback, room, above=_NOISE)
            # The terms are sorted, so a tie at the cut falls the same way on every back end.
            columns = columns[np.argsort(-settle(feedback[columns]), kind="stable")[:room]]
            moved.update(zip(map(counts.terms.__getitem__, columns.tolist()), feedback[columns].tolist(), strict=True))
        return moved

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """The words of the expanded query that the document holds, and its nearness in the dense space."""
        searched = self._searched(corpus, query, judgments)
        reasons = []
        if query.mode != "terms":
            nearness = float(corpus.embeddings([id])[0] @ corpus.query_vector(searched))
            reasons.append(Reason("is close in meaning to the query", nearness))
        if query.mode != "dense":
            for part in explain(corpus, searched, id).matched:
                origin = "your word" if part.term in query.terms else "the added word"
                reasons.append(Reason(f"has {origin} “{part.word}”", part.score))
        return sorted(reasons, key=lambda reason: -reason.weight)

    def _searched(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        return self.expand(corpus, query, judgments) if judgments.labels else query.steered(judgments.steering)
