"""What each analyzer makes of the words and numbers in folded text."""

import re
import threading
from collections.abc import Iterator
from typing import Protocol

from esir.limits import TERM_CHARACTERS
from esir.text.folding import INNER_PUNCTUATION, Folding, compose, strip_accents
from esir.text.numbers import spell
from esir.text.wordlists import lemma, stop_words

# Folded text holds nothing but word characters, spaces and inner punctuation.
_LETTER = f"[^ {re.escape(INNER_PUNCTUATION)}]"
_WORD = re.compile(rf"{_LETTER}++(?:(?:'|(?<=[0-9])[.,](?=[0-9])){_LETTER}++)*+")
_NUMBER_OR_WORD = re.compile(
    rf"""
    (?P<minus>(?<![^ ,])-)?                       # not the hyphen of 10-20, 5%-9% or F-16
    (?=[0-9]|(?<![^ -])\.[0-9])                   # .05, but not the last dot of an ellipsis or of Fig.5
    (?P<whole>[0-9]{{1,3}}(?:,[0-9]{{3}}(?![0-9]))++|[0-9]*+)
    (?:\.(?P<fraction>[0-9]++)|(?P<ordinal>st|nd|rd|th)(?!{_LETTER}))?
    |(?P<word>{_LETTER}++(?:'{_LETTER}++)*+)
    """,
    re.VERBOSE,
)
_STOP_LIST_OF = {"porter": "english", "dutch_porter": "dutch"}


class Rules(Protocol):
    """The part in which analyzers differ."""

    folding: Folding

    def term(self, word: str) -> str:
        """The term for one folded word, or "" for a word that is dropped."""

    def scan(self, folded: str) -> Iterator[tuple[str, int, int]]:
        """Each term of a folded text, with its span there."""


class English:
    """Numbers as words, no accents, no stop words, nouns in the singular."""

    def __init__(self) -> None:
        self.folding = Folding({})
        self._stop_words = frozenset(stop_words("english"))

    def term(self, word: str) -> str:
        if word.isascii() and "'" not in word:
            return "" if word in self._stop_words else lemma(word[:TERM_CHARACTERS])
        # Cutting comes first because normalising a long run of marks takes quadratic time.
        word = strip_accents(word[: 4 * TERM_CHARACTERS])
        joined = word.replace("'", "")
        if word in self._stop_words or joined in self._stop_words:
            return ""
        return lemma(joined[:TERM_CHARACTERS])

    def scan(self, folded: str) -> Iterator[tuple[str, int, int]]:
        for found in _NUMBER_OR_WORD.finditer(folded):
            minus, whole, fraction, ordinal, word = found.groups("")
            start, end = found.span()
            if not word:
                for name in spell(whole.replace(",", ""), fraction, negative=bool(minus), ordinal=bool(ordinal)):
                    yield name[:TERM_CHARACTERS], start, end
            elif term := self.term(word):
                yield term, start, end


class Plain:
    """Case-folded words. Accents and digits stay."""

    def __init__(self) -> None:
        self.folding = Folding({})

    def term(self, word: str) -> str:
        return compose(word[: 4 * TERM_CHARACTERS]).replace("'", "")[:TERM_CHARACTERS]

    def scan(self, folded: str) -> Iterator[tuple[str, int, int]]:
        for found in _WORD.finditer(folded):
            if term := self.term(found[0]):
                yield term, *found.span()


class Snowball(Plain):
    """The stems of one language's words, without its stop words."""

    def __init__(self, language: str) -> None:
        import Stemmer

        listed_as = _STOP_LIST_OF.get(language, language)
        english = listed_as == "english"
        # The English stemmer reads apostrophes itself. Elsewhere one parts two words, as in l'école.
        overrides = {} if language == "english" else dict.fromkeys("'’ʼ＇", " ")
        if language == "turkish":
            overrides["I"] = "ı"
        self.folding = Folding(overrides)
        self._respell = strip_accents if english else compose
        self._stop_words = frozenset(self._respell(word.translate(self.folding)) for word in stop_words(listed_as))
        self._stemmer = Stemmer.Stemmer(language, 0)
        self._stemming = threading.Lock()

    def term(self, word: str) -> str:
        word = self._respell(word[: 4 * TERM_CHARACTERS])[:TERM_CHARACTERS]
        if word in self._stop_words:
            return ""
        with self._stemming:
            stem: str = self._stemmer.stemWord(word)
        return (stem or word).replace("'", "")[:TERM_CHARACTERS]
