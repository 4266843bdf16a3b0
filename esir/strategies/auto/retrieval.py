"""How `auto` asks the back end for candidates: Rocchio over BM25, widened by its own first results."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.errors import LimitError
from esir.records import Query
from esir.records.counts import Floats
from esir.strategies.auto.need import Need
from esir.strategies.feedback import mean_pulls, strongest, telling_terms
from esir.strategies.stems import with_other_forms
from esir.weighting import unit

PRESUMED = 60
_QUERY_WEIGHT = 0.3
_NONRELEVANT_WEIGHT = 0.25
_PRESUMED_WEIGHT = 2.0
_TERMS = 300


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    """A query by terms and, where a model is in use, one by meaning."""

    terms: Query
    vector: Floats | None

    @classmethod
    def of(cls, corpus: Corpus, need: Need, *, presumed: Sequence[str]) -> "Probe":
        """The need, moved by the judged documents and towards those that are presumed to be relevant."""
        pulls = mean_pulls(need.examples, 1.0, _NONRELEVANT_WEIGHT)
        pulls |= {id: _PRESUMED_WEIGHT / len(presumed) for id in presumed}
        own = with_other_forms(corpus, need.words)
        weights = telling_terms(corpus, pulls, _TERMS)
        for term, weight in zip(own, unit(np.fromiter(own.values(), float)).tolist(), strict=True):
            weights[term] = weights.get(term, 0.0) + _QUERY_WEIGHT * weight
        terms = Query(strongest(need.bans.lifted_from(corpus, weights), limits.QUERY_TERMS), "bm25")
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


def _top(corpus: Corpus, query: Query, k: int) -> list[str]:
    """The ids of the k best, in several searches where an attached index allows fewer results in one."""
    try:
        return corpus.search(query, k).ids
    except LimitError:
        if k == 1:
            raise
    first = _top(corpus, query, half := k // 2)
    return first if len(first) < half else first + _top(corpus.without({*corpus.excluded, *first}), query, k - half)
