"""Scoring a segment's rows under one scheme, with the statistics of one revision."""

import sys
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from esir import weighting
from esir.backends.embedded.norms import live_norms
from esir.backends.embedded.segment import Segment
from esir.records.counts import Floats, Ints
from esir.threads import lazy

_TRACE = 1e-100  # a term with a weight or an idf of 0 still makes a hit; this leaves a trace that rounds to 0
# Costs, in the postings that could be read in the same time.
_SEARCH_COST = 20_000
_LONG_QUERY = 20_000  # below this, a call into scipy costs more than it saves
_IMPORT_COST = 5_000_000
_FEW_WORDS = 20
_EVERY_16TH = slice(None, None, 16)


class Scorer:
    """Weighs postings as a query reads them or, once searches have cost as much as that will, all of them ahead.

    So a process that searches once never pays for the whole index, or for importing scipy.
    """

    def __init__(self, segment: Segment, scheme: str, df: Ints, statistics: weighting.Statistics) -> None:
        self._segment, self._postings = segment, segment.postings
        self._idf = weighting.idf(scheme, df, statistics.documents) + _TRACE
        self._norms = None if scheme == "bm25" else live_norms(segment, df, statistics.documents)
        self._average_length = statistics.average_length
        self._spent = self._spent_on_long_queries = 0

    def scores(self, weights: Mapping[str, float], k: int) -> tuple[Floats, Ints | slice]:
        """Every row's score, which is 0 if it holds no term, and some rows among which to look for the best k."""
        if len(weights) > _FEW_WORDS and "_matrix" in vars(self):
            return self._product(weights), _EVERY_16TH
        postings = self._postings
        boosts = dict(zip(self._segment.find(weights), weights.values(), strict=True))
        boosts.pop(-1, None)
        spans = postings.spans(boosts)
        sizes = [span.stop - span.start for span in spans]
        size = sum(sizes)
        self._spent += size + _SEARCH_COST
        if self._spent < len(postings.rows) or not size:
            factors = (np.array(list(boosts.values())) + _TRACE) * self._idf[list(boosts)]
            scores = postings.accumulate(spans, factors, self._impact)
        elif size >= _LONG_QUERY and self._worth_scipy(size):
            scores = self._product(weights)
        else:
            ready, pairs = self._weights, zip(spans, boosts.values(), strict=True)
            values = [ready[span] if boost == 1 else ready[span] * (boost + _TRACE) for span, boost in pairs]
            rows = np.concatenate([postings.rows[span] for span in spans], dtype=np.intp)
            scores = cast(Floats, np.bincount(rows, np.concatenate(values), len(self._segment)))
        # Most of the best documents for a few words hold the rarest of them.
        rarest = min([size for size in sizes if size >= k], default=None) if len(sizes) <= _FEW_WORDS else None
        return scores, _EVERY_16TH if rarest is None else postings.rows[spans[sizes.index(rarest)]].astype(np.intp)

    def _product(self, weights: Mapping[str, float]) -> Floats:
        columns, boosts = self._segment.columns(weights), np.fromiter(weights.values(), float, len(weights))
        held = columns >= 0
        scores: Floats = self._matrix[:, columns[held]] @ (boosts[held] + _TRACE)
        return scores

    def _worth_scipy(self, size: int) -> bool:
        self._spent_on_long_queries += size
        return self._spent_on_long_queries >= _IMPORT_COST or "scipy.sparse" in sys.modules

    @lazy
    def _weights(self) -> Floats:
        """The weight of every posting, idf included."""
        return self._postings.weighed(self._idf, self._impact)

    @lazy
    def _matrix(self) -> Any:
        from scipy.sparse import csc_array

        arrays = self._weights, self._postings.rows, self._postings.starts.astype(np.int32)
        return csc_array(arrays, shape=(len(self._segment), len(self._idf)))

    def _impact(self, tf: Ints, rows: Ints) -> Floats:
        if self._norms is None:
            return weighting.bm25_saturation(tf, self._segment.lengths.take(rows), self._average_length)
        weights = self._segment.log_tf(tf)
        weights /= self._norms.take(rows)
        return weights
