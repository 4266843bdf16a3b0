"""Arithmetic that all feedback by terms shares. A pull is a document's weight in a sum of documents."""

from collections.abc import Mapping

import numpy as np

from esir.corpus import Corpus, Vectors
from esir.records.counts import Floats
from esir.weighting import best

_CHANCE = 1.5  # a term must be this many times commoner in the feedback than in the index


def mean_pulls(labels: Mapping[str, bool], towards: float, away: float) -> dict[str, float]:
    """Each document's part in towards · mean(relevant) − away · mean(nonrelevant)."""
    relevant = sum(labels.values())
    return {id: towards / relevant if label else -away / (len(labels) - relevant) for id, label in labels.items()}


def unit_cells(vectors: Vectors) -> Floats:
    """The weight of each cell once every document has length 1."""
    lengths = np.sqrt(vectors.counts.row_sums(vectors.weights**2))
    cells: Floats = vectors.weights / vectors.counts.per_cell(np.where(lengths > 0, lengths, 1))
    return cells


def strongest(weights: Mapping[str, float], count: int) -> dict[str, float]:
    """The `count` heaviest terms, heaviest first. A tie at the cut falls the same way on every back end."""
    if not count:
        return {}
    return dict(zip(*best(list(weights), np.fromiter(weights.values(), float), count), strict=True))


def telling_terms(corpus: Corpus, pulls: Mapping[str, float], count: int) -> dict[str, float]:
    """The heaviest terms of Σ pull · document, less what as many documents drawn by chance would give them."""
    ids = sorted(pulls)
    if not ids:
        return {}
    vectors, pull = corpus.vectors(ids, "bm25"), np.array([pulls[id] for id in ids])
    counts, cells, size = vectors.counts, unit_cells(vectors), len(vectors.counts.terms)
    held = np.bincount(counts.columns, minlength=size)
    typical = np.bincount(counts.columns, cells, size) / np.maximum(held, 1)
    # Only the other documents show what chance gives, which matters when the feedback is much of the index.
    elsewhere = np.maximum(vectors.df - held, 0) / max(len(corpus), 1)
    chance = _CHANCE * pull.clip(min=0).sum() * typical * elsewhere
    weights = np.bincount(counts.columns, cells * counts.per_cell(pull), size) - chance
    return {term: weight for term, weight in zip(*best(counts.terms, weights, count), strict=True) if weight > 0}
