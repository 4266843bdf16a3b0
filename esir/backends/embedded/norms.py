"""Exact ltc norms after writes, without reading every document again."""

import math

import numpy as np

from esir import weighting
from esir.backends.embedded.segment import Segment
from esir.records.counts import Floats, Ints

_CANCELLATION = 1e-2


def live_norms(segment: Segment, df: Ints, documents: int) -> Floats:
    """The norms of a segment's rows, given the whole index's N and its df for each of the segment's terms.

    A change of N shifts every idf alike, and the stored moments give that in closed form.
    Only the terms whose df changed have their postings read.
    """
    shift = math.log10(documents / len(segment))
    plain, linear, squared = segment.file["moments"]
    squares = squared + 2 * shift * linear + shift**2 * plain
    changed = np.flatnonzero(df != segment.df)
    shifted = weighting.idf("ltc.lnn", segment.df[changed], len(segment)) + shift
    actual = weighting.idf("ltc.lnn", df[changed], documents)
    spans = segment.postings.spans(changed.tolist())
    squares += segment.postings.accumulate(spans, actual**2 - shifted**2, lambda tf, _rows: segment.log_tf(tf) ** 2)

    norms: Floats = np.sqrt(np.where(squares > 0, squares, 1.0))
    # Where large sums nearly cancel, digits are lost, so those few rows are summed afresh.
    if len(imprecise := np.flatnonzero(squares < _CANCELLATION * (squared + shift**2 * plain))):
        counts = segment.counts.take(imprecise)
        term_idf = weighting.idf("ltc.lnn", df[segment.columns(counts.terms)], documents)
        norms[imprecise] = weighting.ltc_norms(counts, term_idf)
    return norms
