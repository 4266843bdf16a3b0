"""Rocchio's arithmetic, which all feedback by terms shares. A pull is a document's weight in a sum of documents."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from esir import limits
from esir.corpus import Vectors
from esir.records import Judgments
from esir.records.counts import Floats, Ints, TermCounts
from esir.weighting import best, contenders, idf, settle

_OWN_TERM_FLOOR = 0.01
_UNSEEN_DOCUMENTS = 100  # in a tiny index, even a word that one document holds would look common
_NOISE = 1e-12  # what is left when equal pulls cancel


def signed_pulls(weights: Floats, towards: float, away: float) -> Floats:
    """Each document's part in towards · centroid(wanted) − away · centroid(unwanted). The unwanted weigh below 0."""
    wanted, unwanted = np.maximum(weights, 0), np.maximum(-weights, 0)
    parts: Floats = wanted * (towards / (wanted.sum() or 1)) - unwanted * (away / (unwanted.sum() or 1))
    return parts


def pulls(judgments: Judgments, towards: float, away: float) -> dict[str, float]:
    """The `signed_pulls` of the judged documents, in the order of their ids."""
    ids = sorted(judgments.labels)
    weights = np.array([judgments.weight(id) * (1 if judgments.labels[id] else -1) for id in ids], float)
    return dict(zip(ids, signed_pulls(weights, towards, away).tolist(), strict=True))


def tf_idf(vectors: Vectors, documents: int) -> Vectors:
    """The same documents weighted by (1 + ln tf) · idf, which sets their subject apart better than BM25 does."""
    counts, rarity = vectors.counts, idf("bm25", vectors.df, documents)
    return replace(vectors, weights=(1 + np.log(counts.tf, dtype=np.float64)) * rarity[counts.columns])


def unit_cells(vectors: Vectors) -> Floats:
    """The weight of each cell once every document has length 1."""
    lengths = np.sqrt(vectors.counts.row_sums(vectors.weights**2))
    cells: Floats = vectors.weights / vectors.counts.per_cell(np.where(lengths > 0, lengths, 1))
    return cells


def centroid(vectors: Vectors, pull: Floats) -> Floats:
    """Σ pull · document, with every document at length 1: one weight for each of their terms."""
    counts = vectors.counts
    cells = unit_cells(vectors) * counts.per_cell(pull)
    return np.bincount(counts.columns, cells, len(counts.terms)).astype(np.float64)


def beyond_chance(vectors: Vectors, pull: Floats, documents: int, times: float) -> Floats:
    """The `centroid`, less `times` what documents drawn by chance would give each term, and never below 0."""
    counts = vectors.counts
    held = np.bincount(counts.columns, minlength=len(counts.terms))
    typical = centroid(vectors, np.ones(len(counts))) / np.maximum(held, 1)
    # Only the other documents show what chance gives, which matters when the feedback is much of the index.
    elsewhere = np.maximum(vectors.df - held, 0) / (documents + _UNSEEN_DOCUMENTS)
    chance = times * pull.clip(min=0).sum() * typical * elsewhere
    weights: Floats = (centroid(vectors, pull) - chance).clip(min=0)
    return weights


def leading_columns(weights: Floats, count: int) -> Ints:
    """Where the `count` heaviest terms are that weigh more than nothing, heaviest first."""
    columns = contenders(weights, max(count, 1), above=_NOISE)
    # The terms are sorted, so a tie at the cut falls the same way on every back end.
    return columns[(-settle(weights[columns])).argsort(kind="stable")[:count]]


def leading_terms(counts: TermCounts, weights: Floats, count: int) -> dict[str, float]:
    """The terms of the `leading_columns`, with their weights."""
    columns = leading_columns(weights, count)
    return dict(zip(counts.terms_at(columns), weights[columns].tolist(), strict=True))


def rocchio(
    own: Mapping[str, float], alpha: float, counts: TermCounts, feedback: Floats, count: int
) -> dict[str, float]:
    """α · own + feedback, cut to the user's own terms and the `count` strongest others.

    Terms that end below zero go, but the user's own keep a little weight.
    """
    others, moved = feedback.copy(), {}
    for (term, weight), column in zip(own.items(), counts.find(own), strict=True):
        pulled = 0.0
        if column >= 0:
            pulled, others[column] = float(others[column]), 0.0
        moved[term] = max(alpha * weight + pulled, _OWN_TERM_FLOOR * weight)
    return moved | leading_terms(counts, others, min(count, limits.QUERY_TERMS - len(own)))


def strongest(weights: Mapping[str, float], count: int) -> dict[str, float]:
    """The `count` heaviest terms, heaviest first. A tie at the cut falls the same way on every back end."""
    if not count:
        return {}
    return dict(zip(*best(list(weights), np.fromiter(weights.values(), float), count), strict=True))
