"""From scores to an order, the same on every back end."""

import math
from collections.abc import Sequence

import numpy as np

from esir.records.counts import Floats, Ints

_GRAIN = 1e10
_SAMPLE_MARGIN = 1e-3  # wider than the rounding of single precision


def settle(scores: Floats) -> Floats:
    """Round away floating-point noise, so that scores that are equal on paper tie however they were summed."""
    settled: Floats = np.rint(np.multiply(scores, _GRAIN, dtype=np.float64)) / _GRAIN
    return settled


def contenders(scores: Floats, k: int, above: float = -np.inf) -> Ints:
    """The positions of the k best scores above a floor and of the whole tie at the cut, in no order."""
    return _cut(scores, _near_the_top(scores, k, above, None), k)


def shortlist(scores: Floats, k: int, above: float, likely: Ints | None) -> Ints:
    """`contenders`, and perhaps a few more. It is quickest when most of the best are at the `likely` positions."""
    near = _near_the_top(scores, k, above, likely)
    return near if len(near) <= 3 * k else _cut(scores, near, k)


def _near_the_top(scores: Floats, k: int, above: float, sampled: Ints | None) -> Ints:
    """The kth best of a sample is no better than the kth best of all, and finding it is far cheaper."""
    if sampled is not None:
        sample = scores[sampled]
    else:
        sample = scores[::16] if len(scores) > 64 * k else scores[:0]
        sample = sample[sample > above]
    if len(sample) >= k:
        above = max(above, _kth(sample, k) - _SAMPLE_MARGIN)
    return (scores > above).nonzero()[0]


def _cut(scores: Floats, near: Ints, k: int) -> Ints:
    if len(near) <= k:
        return near
    settled = settle(scores[near])
    cut: Ints = near[settled >= _kth(settled, k)]
    return cut


def _kth(scores: Floats, k: int) -> float:
    copied = scores.copy()
    copied.partition(-k)
    return float(copied[-k])


def best(ids: Sequence[str], scores: Floats, k: int) -> tuple[list[str], list[float]]:
    """The top k by score. Ties fall as in trec_eval, by descending id."""
    if len(ids) > 3 * k:
        at = contenders(scores, k)
        ids, scores = list(map(ids.__getitem__, at.tolist())), scores[at]
    pairs = zip(settle(scores).tolist(), ids, strict=True)
    ranked = sorted([pair for pair in pairs if pair[0] > -math.inf], reverse=True)[:k]
    return [id for _, id in ranked], [score for score, _ in ranked]
