"""From scores to an order, the same on every back end."""

from collections.abc import Sequence

import numpy as np

from esir.records.counts import Floats, Ints

_DECIMALS = 10
_SAMPLE_MARGIN = 1e-3  # wider than the rounding of single precision


def settle(scores: Floats) -> Floats:
    """Round away floating-point noise, so that scores that are equal on paper tie however they were summed."""
    return np.asarray(scores, np.float64).round(_DECIMALS)


def contenders(scores: Floats, k: int, above: float = -np.inf) -> Ints:
    """The positions of the k best scores above a floor and of the whole tie at the cut, in no order."""
    if len(scores) > 64 * k:
        # The kth best of a sample is no better than the kth best of all, and finding it is far cheaper.
        above = max(above, float(np.partition(scores[::16], -k)[-k]) - _SAMPLE_MARGIN)
    near = np.flatnonzero(scores > above)
    if len(near) <= k:
        return near
    settled = settle(scores[near])
    cut: Ints = near[settled >= np.partition(settled, -k)[-k]]
    return cut


def best(ids: Sequence[str], scores: Floats, k: int) -> tuple[list[str], list[float]]:
    """The top k by score. Ties fall as in trec_eval, by descending id."""
    at = contenders(scores, k)
    ranked = sorted(zip(settle(scores[at]).tolist(), map(ids.__getitem__, at.tolist()), strict=True), reverse=True)[:k]
    return [id for _, id in ranked], [score for score, _ in ranked]
