"""Personalisation: a user's recent queries and relevant documents add terms to a query."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from esir import limits
from esir.corpus import Corpus
from esir.journal.history import HistoryEntry
from esir.records import Query
from esir.strategies.feedback import strongest
from esir.weighting import idf, unit

RECENT_ENTRIES = 20
_TERMS = 10
_BOUND = 0.4  # the added terms' length, as a share of the query's: what was typed always counts for more
_DECAY_PER_ENTRY = 0.7
_HALF_LIFE_DAYS = 14


def personalise(corpus: Corpus, query: Query, history: Sequence[HistoryEntry]) -> tuple[Query, dict[str, float]]:
    """The query with terms from the history (newest first), and the words that were added, with their weights.

    They reorder what the query matches, and match nothing themselves.
    """
    room = min(_TERMS, limits.QUERY_TERMS - len(query.terms))
    profile: defaultdict[str, float] = defaultdict(float)
    texts = _texts(corpus, history)
    counts = corpus.analyzer.count([text for text, _ in texts])
    rarity = idf("bm25", corpus.df(counts.terms), len(corpus))
    cells = np.sqrt(counts.tf) * rarity[counts.columns]
    for row, (_, recency) in enumerate(texts):
        span = slice(counts.indptr[row], counts.indptr[row + 1])
        for column, weight in zip(counts.columns[span], unit(cells[span]), strict=True):
            if weight > 0 and counts.terms[column] not in query.terms:
                profile[counts.terms[column]] += recency * weight
    chosen = strongest(profile, room)
    length = math.hypot(*chosen.values())
    if not (length and (corpus.held(query.terms) if query.mode == "terms" else query.terms)):
        return query, {}

    strength = _BOUND * min(length, 1.0)
    scale = strength * (math.hypot(*query.terms.values()) or 1.0) / length
    added = {term: weight * scale for term, weight in chosen.items()}
    tilted = replace(query, terms={**query.terms, **added}, personal=query.personal.union(added))
    tilted = corpus.worded(tilted, texts=[text for text, _ in texts])
    words = {tilted.word(term): weight for term, weight in added.items()}
    if query.mode != "terms":
        vector = unit(corpus.query_vector(query) + strength * corpus.space.of_text(" ".join(words)))
        tilted = replace(tilted, vector=tuple(vector.tolist()))
    return tilted, words


def _texts(corpus: Corpus, history: Sequence[HistoryEntry]) -> list[tuple[str, float]]:
    """Each entry's text, and how much it still counts."""
    documents = corpus.documents([entry.document for entry in history if entry.document])
    now = datetime.now(UTC)
    return [
        (
            documents[entry.document].content if entry.document in documents else entry.query or "",
            _DECAY_PER_ENTRY**age * 0.5 ** (max((now - entry.time).days, 0) / _HALF_LIFE_DAYS),
        )
        for age, entry in enumerate(history)
    ]
