"""ltc.lnn, ltc.ltc and bm25. In each, a score is the dot product of document weights and query weights."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from esir.records.counts import Floats, Ints, TermCounts

K1 = 1.2
B = 0.75


@dataclass(frozen=True, slots=True)
class Statistics:
    """What scores need to know of the whole index. Empty documents count."""

    documents: int
    average_length: float


def log_tf(tf: Ints) -> Floats:
    """1 + log tf."""
    weights: Floats = np.log10(tf, dtype=np.float64)
    weights += 1
    return weights


def idf(scheme: str, df: Ints, documents: int) -> Floats:
    """The scheme's inverse document frequency. It is 0 for a term that no document holds."""
    held = np.maximum(df, 1)
    if scheme == "bm25":
        return np.where(df > 0, np.log1p((documents - held + 0.5) / (held + 0.5)), 0.0)
    weights: Floats = np.log10(max(documents, 1) / held) * (df > 0)
    return weights


def unit(vector: Floats) -> Floats:
    """The vector, or each row of a matrix, at length 1. Zero stays zero."""
    length = np.sqrt((vector * vector).sum(axis=-1, keepdims=True))
    scaled: Floats = vector / np.where(length > 0, length, 1)
    return scaled


def ltc_norms(counts: TermCounts, term_idf: Floats) -> Floats:
    """The length of each document's (1 + log tf) · idf vector, or 1 where that vector is zero."""
    return _norms(counts, log_tf(counts.tf) * term_idf[counts.columns])


def _norms(counts: TermCounts, cells: Floats) -> Floats:
    norms = np.sqrt(counts.row_sums(cells * cells))
    norms[norms == 0] = 1
    return norms


def bm25_saturation(tf: Ints, lengths: Floats | Ints, average_length: float) -> Floats:
    """Lucene's tf / (tf + k1 · (1 − b + b · length / average length)), with exact lengths."""
    saturation: Floats = tf / (tf + (K1 * (1 - B) + K1 * B / (average_length or 1.0) * lengths))
    return saturation


def document_weights(scheme: str, counts: TermCounts, df: Ints, statistics: Statistics) -> Floats:
    """The weight of every cell of `counts`, idf included. `df` is aligned with `counts.terms`."""
    weights: Floats = idf(scheme, df, statistics.documents)[counts.columns]
    if scheme == "bm25":
        lengths = counts.per_cell(counts.row_sums(counts.tf))
        return weights * bm25_saturation(counts.tf, lengths, statistics.average_length)
    weights *= log_tf(counts.tf)
    weights /= counts.per_cell(_norms(counts, weights))
    return weights


def query_weights(scheme: str, tf: Ints, term_idf: Floats | None = None) -> Floats:
    """The weights of a typed query's terms. Only ltc.ltc needs their idf."""
    if scheme == "bm25":
        return tf.astype(np.float64)
    return log_tf(tf) if term_idf is None else unit(log_tf(tf) * term_idf)


def typed_weights(scheme: str, terms: Sequence[str], term_idf: Callable[[list[str]], Floats]) -> dict[str, float]:
    """`query_weights` by term, from the terms as they were typed."""
    weights = dict.fromkeys(terms, 1.0)
    if len(weights) == len(terms) and scheme != "ltc.ltc":  # most queries repeat no word
        return weights
    tf = np.fromiter(Counter(terms).values(), int)
    found = query_weights(scheme, tf, term_idf(list(weights)) if scheme == "ltc.ltc" else None)
    return dict(zip(weights, found.tolist(), strict=True))
