"""Scoring a segment's rows under one scheme, with the statistics of one revision."""

from typing import Any

import numpy as np

from esir import weighting
from esir.backends.embedded.norms import live_norms
from esir.backends.embedded.segment import Segment
from esir.records.counts import Floats, Ints

_TRACE = 1e-100  # a term of weight 0 still makes a hit; this leaves a trace that rounds to 0
_LONG_QUERY = 20_000  # postings; below this, a call into scipy costs more than it saves
_IMPORT_COST = 5_000_000  # postings
_EVERY_16TH = slice(None, None, 16)


class Scorer:
    """Sums postings as they are stored or, for long queries, through a matrix of their weights.

    The matrix makes those two to three times faster. It is built only when they have already cost as much as
    building it will, so that a short-lived process never pays for it.
    """

    def __init__(self, segment: Segment, scheme: str, df: Ints, statistics: weighting.Statistics) -> None:
        self._segment, self._postings = segment, segment.postings
        self._idf = np.append(weighting.idf(scheme, df, statistics.documents), 0)  # the last is for column -1
        self._norms = None if scheme == "bm25" else live_norms(segment, df, statistics.documents)
        self._average_length = statistics.average_length
        self._matrix: Any = None
        self._read = 0

    def scores(self, columns: Ints, weights: Floats, k: int) -> tuple[Floats, Ints | slice]:
        """Every row's score, which is 0 if it holds no term, and some rows among which to look for the best k."""
        postings = self._postings
        boosts = np.maximum(weights * self._idf[columns], _TRACE)
        sizes = postings.sizes(columns)
        if (size := sum(sizes)) >= _LONG_QUERY:
            self._read += size
            if self._matrix is None and self._read >= len(postings.rows) + _IMPORT_COST:
                self._matrix = postings.matrix(self._impact)
            if self._matrix is not None:
                return self._matrix[:, columns[columns >= 0]] @ boosts[columns >= 0], _EVERY_16TH
        spans = postings.spans(columns)
        scores = postings.accumulate(spans, boosts, self._impact)
        # Most of the best documents hold the rarest term.
        _, rarest = min([(size, at) for at, size in enumerate(sizes) if size >= k], default=(0, None))
        return scores, _EVERY_16TH if rarest is None else postings.rows[spans[rarest]]

    def _impact(self, tf: Ints, rows: Ints) -> Floats:
        if self._norms is None:
            return weighting.bm25_saturation(tf, self._segment.lengths.take(rows), self._average_length)
        weights = self._segment.log_tf(tf)
        weights /= self._norms.take(rows)
        return weights
