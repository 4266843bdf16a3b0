"""A spelling that the index holds, for a word that it does not."""

from string import ascii_lowercase
from typing import TYPE_CHECKING

from esir.records import Query

if TYPE_CHECKING:
    from esir.corpus.view import Corpus

_SHORTEST, _LONGEST = 3, 30
_TRIED = 5


def suggest(corpus: "Corpus", word: str) -> str | None:
    """The commonest word in scope that is one edit from this one, as a document spells it."""
    if not (word.isalpha() and _SHORTEST <= len(word) <= _LONGEST):
        return None
    terms = corpus.analyzer.count([" ".join(_edits(word.lower()))]).terms
    own = set(corpus.analyzer.terms(word))
    by_df = sorted(zip(corpus.df(terms).tolist(), terms, strict=True), reverse=True)
    for term in [term for df, term in by_df if df and term not in own][:_TRIED]:
        query = Query({term: 1.0}, "bm25")
        if ids := corpus.search(query, 1).ids:
            return corpus.worded(query, ids=ids).word(term)
    return None


def _edits(word: str) -> list[str]:
    """Every word with one letter left out, added, changed, or swapped with the next."""
    letters = sorted({*ascii_lowercase, *word})
    edits = []
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        edits += [head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]]
        edits += [head + letter + rest for letter in letters for rest in (tail, tail[1:])]
    return list(dict.fromkeys(edits))
