"""Pins, weights and bans, which in `auto` reach a word's other forms too."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from esir import limits
from esir.corpus import Corpus, Vectors
from esir.records import Query
from esir.strategies.stems import forms, stems
from esir.weighting import idf


@dataclass(frozen=True, slots=True)
class Bans:
    """Banned terms. A ban covers a word's other forms too, unless one of those is pinned or re-weighted."""

    terms: frozenset[str]
    stems: frozenset[str]

    @classmethod
    def of(cls, corpus: Corpus, steering: Mapping[str, float | None]) -> "Bans":
        """The bans among a review's steered terms."""
        banned = frozenset(term for term, weight in steering.items() if weight == 0)
        if not banned:
            return cls(banned, banned)
        return cls(banned, frozenset(stems(corpus, banned)).difference(stems(corpus, steering.keys() - banned)))

    def allow(self, corpus: Corpus, terms: Iterable[str]) -> list[bool]:
        """Whether each term may be used."""
        listed = list(terms)
        pairs = zip(listed, stems(corpus, listed), strict=True)
        return [term not in self.terms and stem not in self.stems for term, stem in pairs]

    def applied_to(self, corpus: Corpus, weights: Mapping[str, float]) -> dict[str, float]:
        """The weights without the banned terms."""
        return dict(compress(weights.items(), self.allow(corpus, weights)))

    def silence(self, corpus: Corpus, vectors: Vectors) -> Vectors:
        """The documents' vectors, in which a banned term weighs nothing."""
        if not self.terms:
            return vectors
        allowed = np.array(self.allow(corpus, vectors.counts.terms), bool)
        return replace(vectors, weights=vectors.weights * allowed[vectors.counts.columns])


def steered(corpus: Corpus, query: Query, steering: Mapping[str, float | None], other_forms: float) -> Query:
    """`Query.steered`, with the other forms of a word moved in proportion, and never above it.

    Forms that the query lacks join it, and a match of one scores at most `other_forms` of the word's.
    """
    moved = query.steered(steering)
    words = [term for term, weight in steering.items() if weight != 0]
    if not words:
        return moved
    word_of, terms = dict(zip(stems(corpus, words), words, strict=True)), dict(moved.terms)
    for form, stem in zip(moved.terms, stems(corpus, moved.terms), strict=True):
        if form not in steering and (word := word_of.get(stem)):
            terms[form] = terms[word] * min(terms[form] / (query.terms.get(word) or terms[form] or 1.0), 1)
    for form, (word, share) in _other_forms(corpus, words).items():
        if form not in steering and word in terms and len(terms) < limits.QUERY_TERMS:
            terms.setdefault(form, terms[word] * other_forms * share)
    return moved.with_terms(terms)


def _other_forms(corpus: Corpus, words: list[str]) -> dict[str, tuple[str, float]]:
    """Each form's word, and the share of its weight at which a rarer form has no advantage."""
    word_of = {form: group[0] for group in forms(corpus, words) for form in group}
    rarity = dict(zip(word_of, idf("bm25", corpus.df(list(word_of)), len(corpus)).tolist(), strict=True))
    return {
        form: (word, min(rarity[word] / rarity[form], 1) if rarity[word] and rarity[form] else 1)
        for form, word in word_of.items()
    }
