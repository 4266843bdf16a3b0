"""How `auto` asks the back end for candidates: Rocchio over BM25, widened by its own first results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.errors import LimitError
from esir.records import Query
from esir.records.counts import Floats
from esir.strategies.auto.need import Need
from esir.strategies.stems import with_other_forms
from esir.weighting import best, unit

PRESUMED = 60
_QUERY_WEIGHT = 0.3
_NONRELEVANT_WEIGHT = 0.25
_PRESUMED_WEIGHT = 2.0
_TERMS = 300
_CHANCE = 1.5  # a term must be this many times commoner in the feedback than in the index


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    """A query by terms and, where a model is in use, one by meaning."""

    terms: Query
    vector: Floats | None

    @classmethod
    def of(cls, corpus: Corpus, need: Need, *, presumed: Sequence[str]) -> "Probe":
        """The need, moved by the judged documents and towards those that are presumed to be relevant."""
        relevant = sum(need.examples.values())
        pulls = {
            id: 1 / relevant if label else -_NONRELEVANT_WEIGHT / (len(need.examples) - relevant)
            for id, label in need.examples.items()
        }
        pulls |= {id: _PRESUMED_WEIGHT / len(presumed) for id in presumed}
        own = with_other_forms(corpus, need.words)
        weights = telling_terms(corpus, pulls, _TERMS)
        for term, weight in zip(own, unit(np.fromiter(own.values(), float)).tolist(), strict=True):
            weights[term] = weights.get(term, 0.0) + _QUERY_WEIGHT * weight
        allowed = need.bans.lifted_from(corpus, weights)
        strongest = best(list(allowed), np.fromiter(allowed.values(), float), limits.QUERY_TERMS)
        terms = Query(dict(zip(*strongest, strict=True)), "bm25")
        if need.vector is None:
            return cls(terms, None)
        ids = sorted(pulls) if need.vector.any() or max(pulls.values(), default=0) > 0 else []
        pulled = np.array([pulls[id] for id in ids]) @ corpus.embeddings(ids)
        return cls(terms, unit(_QUERY_WEIGHT * need.vector + pulled).astype(np.float32))

    def search(self, corpus: Corpus, k: int) -> list[str]:
        """The ids of the k best, taken in turn from the two rankings."""
        by_terms = _top(corpus, self.terms, k)
        if self.vector is None:
            return by_terms
        turns = chain.from_iterable(zip_longest(by_terms, corpus.nearest(self.vector, k).ids))
        return [id for id in dict.fromkeys(turns) if id is not None][:k]


def candidates(corpus: Corpus, need: Need, count: int) -> list[str]:
    """Up to `count` ids that the corpus does not exclude, roughly the best first."""
    first = Probe.of(corpus, need, presumed=[]).search(corpus, max(count // 8, min(count, PRESUMED)))
    if not first:
        return []
    widened = Probe.of(corpus, need, presumed=first[:PRESUMED]).search(corpus, count)
    return list(dict.fromkeys([*first, *widened]))[:count]


def telling_terms(corpus: Corpus, pulls: Mapping[str, float], count: int) -> dict[str, float]:
    """The heaviest terms of Σ pull · document, less what as many documents drawn by chance would give them."""
    ids = sorted(pulls)
    if not ids:
        return {}
    vectors, pull = corpus.vectors(ids, "bm25"), np.array([pulls[id] for id in ids])
    counts, size = vectors.counts, len(vectors.counts.terms)
    lengths = np.sqrt(counts.row_sums(vectors.weights**2))
    cells = vectors.weights / counts.per_cell(np.where(lengths > 0, lengths, 1))
    typical = np.bincount(counts.columns, cells, size) / np.maximum(np.bincount(counts.columns, minlength=size), 1)
    # Only the other documents show what chance gives, which matters when the feedback is much of the index.
    elsewhere = np.maximum(vectors.df - np.bincount(counts.columns, minlength=size), 0) / max(len(corpus), 1)
    chance = _CHANCE * pull.clip(min=0).sum() * typical * elsewhere
    weights = np.bincount(counts.columns, cells * counts.per_cell(pull), size) - chance
    return {term: weight for term, weight in zip(*best(counts.terms, weights, count), strict=True) if weight > 0}


def _top(corpus: Corpus, query: Query, k: int) -> list[str]:
    """The ids of the k best, in several searches where an attached index allows fewer results in one."""
    try:
        return corpus.search(query, k).ids
    except LimitError:
        if k == 1:
            raise
    first = _top(corpus, query, half := k // 2)
    return first if len(first) < half else first + _top(corpus.without({*corpus.excluded, *first}), query, k - half)
