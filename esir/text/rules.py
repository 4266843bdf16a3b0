"""What each analyzer makes of the words and numbers in folded text."""

import re
from collections.abc import Iterator
from typing import Protocol

from esir.limits import TERM_CHARACTERS
from esir.text.folding import INNER_PUNCTUATION, Folding, compose, strip_accents
from esir.text.numbers import number_term, number_words
from esir.text.wordlists import lemma, lemma_table, stop_words
from esir.threads import ForkSafeLock

# Folded text holds nothing but word characters, spaces and inner punctuation.
_LETTER = f"[^ {re.escape(INNER_PUNCTUATION)}]"
_WORD = re.compile(rf"{_LETTER}++(?:(?:'|(?<=[0-9])[.,](?=[0-9])){_LETTER}++)*+")
_NUMBER_OR_WORD = rf"""
    (?P<minus>(?<![^ ,])-)?                       # not the hyphen of 10-20, 5%-9% or F-16
    (?=[0-9]|(?<![^ -])\.[0-9])                   # .05, but not the last dot of an ellipsis or of Fig.5
    (?P<whole>[0-9]{{1,3}}(?:,[0-9]{{3}}(?![0-9]))++|[0-9]*+)
    (?:\.(?P<fraction>[0-9]++)|(?P<ordinal>st|nd|rd|th)(?!{_LETTER}))?
    |(?P<word>{_LETTER}++(?:'{_LETTER}++)*+)
    """
# A version or an address, such as 1.2.3, and a run of superscript digits.
_OTHER_NUMBERS = r"(?P<dotted>[0-9]++(?:\.[0-9]++){2,})|(?P<raised>(?:\^[0-9])++)|"
_NO_OTHER_NUMBERS = "(?P<dotted>(?!))|(?P<raised>(?!))|"
# The comma of 5,1 and 0,125, but not of 1,000 or 1,2,3.
_DECIMAL_COMMA = re.compile(
    r"(?<![0-9])(?<![0-9][.,])(0(?=,[0-9]++(?![.,][0-9]))|[0-9]++(?=,[0-9]{1,2}(?![.,]?[0-9]))),"
)
# Superscripts are marked, so that 10⁵ is not read as 105.
_NUMBER_SIGNS = {"·": ".", "٫": ".", **{raised: f"^{digit}" for digit, raised in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}}
_SAMPLE = (
    "university universal organization organic lateral emergency international pasted evening added dying skies "
    "geologist generously communism arsenal relational hopefulness ponies agreed controlling succeeded"
)
_STOP_LIST_OF = {"porter": "english", "dutch_porter": "dutch"}


class AnalysisRules(Protocol):
    """The part in which analyzers differ."""

    folding: Folding
    joins_numbers: bool
    """Whether a number that is spelled in several words is one term."""

    def inputs(self) -> list[str]:
        """What the terms depend on that is not esir's own code: word lists and a library's behaviour."""

    def term(self, word: str) -> str:
        """The term for one folded word, or "" for a word that is dropped."""

    def scan(self, folded: str) -> Iterator[tuple[str, int, int]]:
        """Each term of a folded text, with its span there."""


class English:
    """One term for a number, no accents, no stop words, nouns in the singular. Version 1 spells every number out."""

    def __init__(self, version: int = 2) -> None:
        self.folding = Folding(_NUMBER_SIGNS if version > 1 else {})
        self.joins_numbers = version > 1
        self._stop_words = frozenset(stop_words("english"))
        self._pattern = re.compile((_OTHER_NUMBERS if version > 1 else _NO_OTHER_NUMBERS) + _NUMBER_OR_WORD, re.VERBOSE)
        self._number_terms = number_term if version > 1 else number_words

    def inputs(self) -> list[str]:
        return [*sorted(self._stop_words), lemma_table()]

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
        if self.joins_numbers and "," in folded:
            folded = _DECIMAL_COMMA.sub(r"\1.", folded)
        for found in self._pattern.finditer(folded):
            dotted, raised, minus, whole, fraction, ordinal, word = found.groups("")
            start, end = found.span()
            if dotted:
                yield dotted[:TERM_CHARACTERS], start, end
            elif not word:
                digits = raised.replace("^", "") or whole.replace(",", "")
                for name in self._number_terms(digits, fraction, bool(minus), bool(ordinal)):
                    yield name[:TERM_CHARACTERS], start, end
            elif term := self.term(word.replace("^", "")):
                yield term, start, end


class Plain:
    """Case-folded words. Accents and digits stay."""

    joins_numbers = False

    def __init__(self) -> None:
        self.folding = Folding({})

    def inputs(self) -> list[str]:
        return []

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
        self._stemming = ForkSafeLock()
        self._release = str(Stemmer.version())

    def inputs(self) -> list[str]:
        # No sample of words shows every change to a stemmer, so each feature release of the library counts as one.
        listed = sorted(self._stop_words)
        with self._stemming:
            return [*self._release.split(".")[:2], *listed, *map(self._stemmer.stemWord, listed + _SAMPLE.split())]

    def term(self, word: str) -> str:
        word = self._respell(word[: 4 * TERM_CHARACTERS])[:TERM_CHARACTERS]
        if word in self._stop_words:
            return ""
        with self._stemming:
            stem: str = self._stemmer.stemWord(word)
        return (stem or word).replace("'", "")[:TERM_CHARACTERS]
