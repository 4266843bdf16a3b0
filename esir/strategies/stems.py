"""Find "launched" and "launching" for "launch", where the analyzer has kept them apart."""

from collections.abc import Iterable

import Stemmer

from esir.corpus import Corpus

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


def forms(corpus: Corpus, terms: Iterable[str]) -> list[list[str]]:
    """The terms grouped by stem. Each group goes on with the other forms of its stem that the index holds."""
    given = list(terms)
    groups: dict[str, list[str]] = {}
    for term, stem in zip(given, stems(corpus, given), strict=True):
        groups.setdefault(stem, []).append(term)
    if corpus.analyzer.name == "english":
        roots = dict.fromkeys(root for stem in groups for root in (stem, stem + stem[-1:], stem.removesuffix("i")))
        guesses = sorted({root + ending for root in roots for ending in _ENDINGS}.difference(given))
        stem_of = {form: stem for form, stem in zip(guesses, stems(corpus, guesses), strict=True) if stem in groups}
        for form in corpus.held(stem_of):
            groups[stem_of[form]].append(form)
    return list(groups.values())
