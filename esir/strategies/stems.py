"""Treat "launch", "launched" and "launching" as one word, where the analyzer has kept them apart."""

from collections.abc import Iterable, Mapping

import Stemmer

from esir import limits
from esir.corpus import Corpus
from esir.weighting import idf

# Only candidates: a form counts when it has the same stem and some document holds it.
_ENDINGS = (
    *("", "e", "y", "s", "es", "ed", "ing", "er", "or", "al", "ic", "ical", "ly", "ally", "ion", "ation", "ate"),
    *("ated", "ating", "ive", "ity", "ous", "ment", "ness", "ance", "ence", "ant", "ent", "able", "ize", "ized"),
    *("ization", "ism", "ful"),
)


def stems(corpus: Corpus, terms: Iterable[str]) -> list[str]:
    """The Snowball stem of each of the `english` analyzer's lemmas. Other analyzers' terms stay as they are."""
    if corpus.analyzer.name != "english":
        return list(terms)
    # A stemmer is not safe to share between threads, and is faster without its cache.
    stemmed: list[str] = Stemmer.Stemmer("english", 0).stemWords(list(terms))
    return stemmed


def with_other_forms(corpus: Corpus, weights: Mapping[str, float]) -> dict[str, float]:
    """The terms, and the other forms of them that the index holds.

    A rare form weighs less than the term, by the ratio of their idfs, so that its rarity gives it no advantage.
    """
    if corpus.analyzer.name != "english":
        return dict(weights)
    term_of = dict(zip(stems(corpus, weights), weights, strict=True))
    guesses = {
        root + ending: stem
        for stem in term_of
        for root in (stem, stem + stem[-1:], stem.removesuffix("i"))
        for ending in _ENDINGS
    }
    forms = [form for form, stem in zip(guesses, stems(corpus, guesses), strict=True) if guesses[form] == stem]
    terms = list(dict.fromkeys([*weights, *forms]))
    rarity = dict(zip(terms, idf("bm25", corpus.snapshot.df(terms), len(corpus)).tolist(), strict=True))
    widened = dict(weights)
    for form in forms:
        if form not in weights and rarity[form] and len(widened) < limits.QUERY_TERMS:
            term = term_of[guesses[form]]
            widened[form] = weights[term] * min(1.0, (rarity[term] or rarity[form]) / rarity[form])
    return widened
