"""Search by example: one search with the examples' strongest terms, and a re-ranking of the best that it finds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from esir import limits, weighting
from esir.corpus import Corpus, Vectors
from esir.corpus.examples import Example, ExampleReader, example_reader
from esir.errors import UnknownDocumentError, UnsupportedError
from esir.records import Document, Hits, Judgments, Query
from esir.records.counts import Counted, Floats
from esir.strategies.feedback import centroid, signed_pulls, unit_cells
from esir.weighting import unit

_TERMS, _TERMS_AN_EXAMPLE, _MOST_TERMS = 40, 15, 150
_TF_POWER, _IDF_POWER = 0.9, 0.6  # a term's weight in the query; bm25 then multiplies by its idf once more
_TYPED = 0.5  # the typed words' weight, where the examples together have 1
_UNLIKE = 0.5  # the unwanted examples' weight
_POOL = 25  # how many hits are re-ranked
_POOL_WITH_UNLIKE = 100  # what is unwanted may fill the usual pool
_POOL_AMONG = 200
_LEADERS = 5
# The most that the cosines with the examples and with the leaders add, where the first search's best score is 1.
_IN_WORDS, _IN_MEANING = (0.3, 0.5), (1.0, 0.7)


class Found(NamedTuple):
    """What a search by example found."""

    hits: Hits
    lifts: dict[str, float]
    """What re-ranking added to each candidate's score."""
    scale: float
    """The first search's best score, which the hits' scores and the lifts are relative to."""

    @property
    def query(self) -> Query:
        """The terms that were searched for."""
        return self.hits.query or Query({})


@dataclass(frozen=True, slots=True, kw_only=True)
class Similar:
    """A score adds up three things: the first search's, likeness to the examples, and likeness to the leaders.

    The leaders are the candidates that the first two put on top. They share a subject, where a stray match does not.
    """

    name: ClassVar[str] = "similar"
    pasted: Mapping[Document, float] = field(default_factory=dict)
    """Examples that are not in the index, with their weights. A negative one is unwanted."""
    mode: str = "terms"
    terms: int | None = None
    """How many of the examples' terms are searched for."""
    admits: Callable[[str, int, int], bool] | None = None
    """Whether a term may be searched for, given its count in the examples and its df."""
    weighted: bool = True
    """Whether the stronger terms weigh more."""

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The top k. The query's text is matched as it is, and its DSL decides what can match."""
        return self.find(corpus, query, judgments, k).hits

    def find(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Found:
        """`rank`, with what the re-ranking did."""
        reader = example_reader(corpus)
        given: dict[Example, float] = {
            id: judgments.weight(id) * (1 if label else -1) for id, label in sorted(judgments.labels.items())
        }
        given.update(self.pasted.items())
        size = _POOL_WITH_UNLIKE if min(given.values(), default=0) < 0 else _POOL
        size = min(max(size, min(len(corpus.scope.among or ()), _POOL_AMONG)), corpus.most_hits)
        typed = Query({}, "bm25", text="" if query.terms else query.text, dsl=query.dsl)
        while True:  # the search can show that an example was hidden or overlooked, and then both steps are repeated
            examples = _without_missing(given, reader.missing)
            counted = reader.counted(list(examples))
            weights = np.fromiter(examples.values(), float) * (counted.counts.sizes > 0)
            terms = self._terms(list(examples), counted, signed_pulls(weights, 1.0, _UNLIKE), query)
            first = reader.search(terms, typed, _TYPED / (len(typed.text.split()) or 1) ** 0.5, max(k, size))
            if not reader.must_recount:
                break

        examples = _without_missing(given, reader.missing)
        pulls = signed_pulls(np.fromiter(examples.values(), float), 1.0, _UNLIKE)
        vectors = None if self.mode == "terms" else self._vectors(corpus, list(examples))
        nearest = Hits()
        if vectors is not None and self.mode == "dense":
            first = nearest = _nearest(corpus, replace(query, mode="dense"), pulls.clip(min=0) @ vectors, max(k, size))
        elif vectors is not None:
            nearest = _nearest(corpus, query, pulls.clip(min=0) @ vectors, size)
        best = max(first.scores, default=0.0) or 1.0
        scores = {id: score / abs(best) for id, score in zip(first.ids, first.scores, strict=True)}
        pool = {id: scores[id] for id in first.ids[:size]}
        # What only the vectors found scores no more by its words than the last of the pool.
        pool = dict.fromkeys(nearest.ids[:size], min(pool.values()) if len(pool) == size else 0.0) | pool
        lifts = self._lifts(reader, list(examples), pulls, vectors, pool)
        scores |= {id: score + lifts.get(id, 0.0) for id, score in pool.items()}
        # Ties keep the first search's order, which is the same at any depth.
        settled = dict(zip(scores, weighting.settle(np.fromiter(scores.values(), float)).tolist(), strict=True))
        ids = sorted(settled, key=lambda id: (-settled[id], id not in pool))[:k]
        hits = Hits.deferred(ids, map(settled.__getitem__, ids), reader.documents, exact=first.exact and nearest.exact)
        hits.query, hits.missing = Query(terms, "bm25", asked={}), tuple(sorted(reader.missing))
        return Found(hits, lifts, best)

    def _terms(self, examples: Sequence[Example], counted: Counted, pulls: Floats, query: Query) -> dict[str, float]:
        """The examples' strongest terms, as a vector of length 1, and the terms that the query came with."""
        counts, df = counted.counts, counted.df
        idf = weighting.idf("bm25", np.maximum(df, 1), max(counted.documents, int(df.max(initial=0))))
        strength = centroid(Vectors(counts, df, counts.tf**_TF_POWER * idf[counts.columns]), pulls)
        held = counts.per_cell(pulls > 0)
        if self.admits:
            tf = np.bincount(counts.columns, counts.tf * held, len(counts.terms)).astype(int)
            strength *= np.fromiter(map(self.admits, counts.terms, tf.tolist(), df.tolist()), bool, len(df))
        # A term that only the examples hold finds nothing, unless the statistics were those of one shard.
        indexed = counts.per_cell(np.array([isinstance(example, str) for example in examples], bool))
        finds = df > np.bincount(counts.columns, indexed, len(df))
        room = self.terms or min(_TERMS + _TERMS_AN_EXAMPLE * max(int((pulls > 0).sum()) - 1, 0), _MOST_TERMS)
        chosen = np.lexsort((-weighting.settle(strength), ~finds | (strength <= 0)))[:room]
        chosen = chosen[strength[chosen] > 0]
        weights = unit(strength[chosen] * idf[chosen] ** (_IDF_POWER - 1) if self.weighted else np.ones(len(chosen)))
        terms = dict(zip(counts.terms_at(chosen), weights.tolist(), strict=True))
        own = dict(query.strongest(limits.QUERY_TERMS - len(terms)))
        for term, weight in zip(own, unit(np.fromiter(own.values(), float)).tolist(), strict=True):
            terms[term] = terms.get(term, 0.0) + _TYPED * weight
        return terms

    def _vectors(self, corpus: Corpus, examples: Sequence[Example]) -> Floats:
        ids = [example for example in examples if isinstance(example, str)]
        stored = dict(zip(ids, corpus.embeddings(ids), strict=True))
        rows = [stored[it] if isinstance(it, str) else corpus.space.of_document(it) for it in examples]
        if self.mode == "dense" and rows and not np.any(rows):
            raise UnsupportedError("the examples have no vectors. Give a pasted document its vector, or an encoder.")
        return np.array(rows, np.float32).reshape(len(examples), corpus.space.model.dimensions)

    def _lifts(
        self,
        reader: ExampleReader,
        examples: Sequence[Example],
        pulls: Floats,
        examples_vectors: Floats | None,
        pool: Mapping[str, float],
    ) -> dict[str, float]:
        """What each candidate gains. It is never negative, so the pool stays ahead of the results beyond it."""
        ids, size = list(pool), len(examples)
        if len(ids) < 2:
            return {}
        spaces = []
        if self.mode != "dense":
            spaces.append((_IN_WORDS, _cosines(reader.comparable([*examples, *ids]), size)))
        if examples_vectors is not None:
            vectors = np.concatenate([examples_vectors, reader.corpus.embeddings(ids)])
            spaces.append((_IN_MEANING, np.einsum("ik,jk->ij", vectors[size:], vectors).astype(np.float64)))
        # The first search knows little of what is unwanted, so likeness must be able to overrule it.
        least = 1.0 if (pulls < 0).any() else 0.0
        likeness = [max(weight, least) * _normalised(cosines[:, :size] @ pulls) for (weight, _), cosines in spaces]
        lifts = np.sum(likeness, axis=0)
        first = weighting.settle(lifts + np.fromiter(pool.values(), float))
        # A candidate is compared with each leader but itself, weighted by that leader's score so far.
        votes = np.where(first >= np.sort(first)[-_LEADERS:][0], first, 0.0) * (1 - np.eye(len(ids)))
        votes /= np.maximum(votes.sum(axis=1, keepdims=True), 1e-12)
        trust = np.clip(len(ids) / _LEADERS - 1, 0, 1)  # among a few candidates, nearly all are leaders
        for (_, weight), cosines in spaces:
            lifts += trust * weight * _normalised((cosines[:, size:] * votes).sum(axis=1))
        return dict(zip(ids, lifts.tolist(), strict=True))


def _without_missing(given: Mapping[Example, float], missing: set[str]) -> dict[Example, float]:
    """The examples that are not missing. There must be some, and some that are wanted if any were."""
    left = {example: weight for example, weight in given.items() if example not in missing}
    if given and (not left or max(left.values()) <= 0 < max(given.values())):
        named = ", ".join(map(repr, sorted(missing)[:5]))
        raise UnknownDocumentError(
            f"the index has no document with the id {named}. One that was just written is found after a refresh."
        )
    return left


def _nearest(corpus: Corpus, query: Query, vector: Floats, k: int) -> Hits:
    if query.text or query.vector:
        vector = vector + _TYPED * corpus.query_vector(query)
    return corpus.matching(query.dsl).nearest(unit(vector), k)


def _cosines(counted: Counted, examples: int) -> Floats:
    """Each candidate's tf-idf cosine with every document, the examples first."""
    counts = counted.counts
    idf = np.log((counted.documents + 1) / (counted.df + 0.5))
    cells = unit_cells(Vectors(counts, counted.df, (1 + np.log(counts.tf, dtype=np.float64)) * idf[counts.columns]))
    # Only terms that two documents hold matter, and so few of those fit a dense matrix, which needs no scipy.
    shared = np.bincount(counts.columns, minlength=len(counts.terms)) > 1
    kept = shared[counts.columns]
    matrix = np.zeros((len(counts), int(shared.sum())))
    rows = counts.per_cell(np.arange(len(counts)))
    matrix[rows[kept], (np.cumsum(shared) - 1)[counts.columns[kept]]] = cells[kept]
    cosines: Floats = matrix[examples:] @ matrix.T
    return cosines


def _normalised(values: Floats) -> Floats:
    """From 0 for the least to 1 for the greatest. Values that hardly differ are not pulled that far apart."""
    values = weighting.settle(values)
    stretched: Floats = (values - values.min()) / (max(np.ptp(values), np.abs(values).max() / 2) or 1.0)
    return stretched
