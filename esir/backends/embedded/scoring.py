"""Scoring a segment's rows under one scheme, with the statistics of one revision."""

import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import cast

import numpy as np

from esir import weighting
from esir.backends.embedded.norms import live_norms
from esir.backends.embedded.segment import Segment
from esir.records.counts import Floats, Ints, offsets
from esir.threads import lazy

# A term with a weight or an idf of 0 still makes a hit. Adding this marks the hit, with a score that rounds to 0.
_EPSILON = 1e-100
_FEW_TERMS = 20
_MANY_POSTINGS = 10_000  # with fewer, numpy is as quick as scipy
# Costs, each as the number of postings that could be read in the same time.
_SEARCH_COST = 20_000
_SCIPY_IMPORT_COST = 5_000_000


class Scorer:
    """Weighs postings as a query reads them. Once searches have cost as much as weighing all would, it does that.

    So a process that searches once never pays for the whole index, or for importing scipy.
    """

    def __init__(self, segment: Segment, scheme: str, df: Ints, statistics: weighting.Statistics) -> None:
        self._segment, self._postings = segment, segment.postings
        self._idf = weighting.idf(scheme, df, statistics.documents) + _EPSILON
        self._norms = None if scheme == "bm25" else live_norms(segment, df, statistics.documents)
        self._average_length = statistics.average_length
        self._spent = self._spent_on_large_searches = 0

    def scores(self, weights: Mapping[str, float], k: int) -> tuple[Floats, Ints | None]:
        """Every row's score, which is 0 if it holds no term, and perhaps some rows that hold most of the best k."""
        postings, is_warm = self._postings, self._spent >= len(self._postings.rows)
        is_long = len(weights) > _FEW_TERMS
        if is_long and is_warm and (kernels := self._kernels()):
            return self._product(kernels, weights), None
        boosts = dict(zip(self._segment.find(weights), weights.values(), strict=True))
        boosts.pop(-1, None)
        spans = postings.spans(boosts)
        size = sum(sizes := [span.stop - span.start for span in spans])
        self._spent += size + _SEARCH_COST
        if not (is_warm and size):
            factors = (np.array(list(boosts.values())) + _EPSILON) * self._idf[list(boosts)]
            scores = postings.accumulate(spans, factors, self._impact)
        elif size >= _MANY_POSTINGS and (kernels := self._kernels(size)):
            scores = self._product(kernels, weights)
        else:
            impacts, pairs = self._impacts, zip(spans, boosts.values(), strict=True)
            values = [impacts[span] if boost == 1 else impacts[span] * (boost + _EPSILON) for span, boost in pairs]
            rows = np.concatenate([postings.rows[span] for span in spans], dtype=np.intp)
            scores = cast(Floats, np.bincount(rows, np.concatenate(values), len(self._segment)))
        # Most of the best documents for a few words hold the rarest of them.
        rarest = None if is_long else min([size for size in sizes if size >= k], default=None)
        return scores, None if rarest is None else postings.rows[spans[sizes.index(rarest)]].astype(np.intp)

    def _kernels(self, postings: int = 0) -> ModuleType | None:
        """scipy's sparse kernels, once it is imported or large searches have cost as much as importing it will."""
        self._spent_on_large_searches += postings
        worth_it = self._spent_on_large_searches >= _SCIPY_IMPORT_COST or "scipy.sparse" in sys.modules
        return _sparse_kernels() if worth_it else None

    def _product(self, kernels: ModuleType, weights: Mapping[str, float]) -> Floats:
        """What `matrix[:, columns] @ boosts` runs, without the checks that make up a seventh of a feedback round."""
        columns, boosts = self._segment.columns(weights), np.fromiter(weights.values(), float, len(weights))
        held, starts = columns >= 0, self._starts
        columns, boosts = columns[held].astype(np.int32), boosts[held] + _EPSILON
        bounds = offsets(starts[1:][columns] - starts[columns]).astype(np.int32)
        rows, values, scores = np.empty(bounds[-1], np.int32), np.empty(bounds[-1]), np.zeros(len(self._segment))
        kernels.csr_row_index(len(columns), columns, starts, self._postings.rows, self._impacts, rows, values)
        kernels.csc_matvec(len(scores), len(columns), bounds, rows, values, boosts, scores)
        return scores

    @lazy
    def _starts(self) -> Ints:
        return self._postings.starts.astype(np.int32)

    @lazy
    def _impacts(self) -> Floats:
        """The weight of every posting, idf included."""
        return self._postings.weighed(self._idf, self._impact)

    def _impact(self, tf: Ints, rows: Ints) -> Floats:
        if self._norms is None:
            return weighting.bm25_saturation(tf, self._segment.lengths.take(rows), self._average_length)
        weights = self._segment.log_tf(tf)
        weights /= self._norms.take(rows)
        return weights


@cache
def _sparse_kernels() -> ModuleType | None:
    """They are private to scipy. Should a release move them, numpy gives the same scores more slowly."""
    try:
        kernels = import_module("scipy.sparse._sparsetools")
    except ImportError:
        return None
    return kernels if {"csr_row_index", "csc_matvec"} <= vars(kernels).keys() else None
