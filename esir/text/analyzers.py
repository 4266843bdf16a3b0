"""The analyzers, by name."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from zlib import crc32

from esir.errors import InputError, require_version
from esir.records.counts import TermCounts
from esir.text.folding import INNER_PUNCTUATION
from esir.text.lexicon import Lexicon
from esir.text.numbers import spelled_numbers
from esir.text.protocol import OwnAnalyzer, Token
from esir.text.rules import AnalysisRules, English, Plain, Snowball
from esir.threads import lazy

GROUP_CHARACTERS = 8_000_000  # counting takes some 20 bytes of scratch memory a character

_VERSIONS = {"english": 2}  # the others are at 1
_SEPARATORS = "".join(mark for mark in map(chr, range(128)) if not mark.isalnum() and mark not in INNER_PUNCTUATION)
_CHUNK = re.compile(f"[^{re.escape(_SEPARATORS)}]+")
_FOLDED_WORD = re.compile("[^ ]+")
_PROBE = "The Quizzes, QUÉBEC’s quaﬁ-qß q² Αθήνα Книги がっこう"


def get_analyzer(name: str = "english", version: int | None = None) -> OwnAnalyzer:
    """The analyzer called `english`, `plain` or `stem:LANGUAGE`, in its latest version or the one an index stored."""
    name = str(name).strip().lower()
    latest = _VERSIONS.get(name, 1)
    if version is not None:
        require_version(f"the index's analyzer '{name}'", version, latest)
    return _build(name, version or latest)


def languages() -> list[str]:
    """What can follow `stem:`."""
    import Stemmer

    return sorted(Stemmer.algorithms())


@cache
def _build(name: str, version: int) -> OwnAnalyzer:
    if name == "english":
        return RuleAnalyzer(name, English(version), version)
    if name == "plain":
        return RuleAnalyzer(name, Plain())
    kind, _, language = name.partition(":")
    if kind != "stem":
        hint = f"stem:{name}" if name in languages() else "stem:LANGUAGE"
        raise InputError(f"there is no analyzer {name!r}. Choose english, plain or {hint}.")
    if language not in languages():
        raise InputError(f"there is no stemmer for {language!r}. After 'stem:', name one of {', '.join(languages())}.")
    return RuleAnalyzer(name, Snowball(language))


class RuleAnalyzer:
    """An analyzer that applies `AnalysisRules`."""

    def __init__(self, name: str, rules: AnalysisRules, version: int = 1) -> None:
        self.name = name
        self.version = version
        self._rules = rules
        self._lexicon = Lexicon(rules)

    @lazy
    def fingerprint(self) -> str:
        """Differs whenever the terms may differ, also where a library or a word list is the cause."""
        parts = [self.name, str(self.version), *self._rules.inputs(), *self.terms(_PROBE)]
        return f"{crc32(' '.join(parts).encode()):08x}"

    def terms(self, text: str) -> list[str]:
        """The terms in their order, repeats included."""
        return self._lexicon.terms(text)

    def count(self, texts: Sequence[str]) -> TermCounts:
        """One row of counts for each text. The terms are sorted, and so is each row."""
        from more_itertools import constrained_batches  # a process that only searches is spared the import

        parts = list(map(self._lexicon.count, constrained_batches(texts, GROUP_CHARACTERS, strict=False)))
        return parts[0] if len(parts) == 1 else TermCounts.stack(parts)

    def tokens(self, text: str) -> Iterator[Token]:
        """The terms with their places."""
        done = 0
        for digits, start, end in spelled_numbers(text) if self._rules.joins_numbers else ():
            yield from self._tokens(text, done, start)
            yield Token(digits, start, end)
            done = end
        yield from self._tokens(text, done, len(text))

    def _tokens(self, text: str, start: int, end: int) -> Iterator[Token]:
        folding, term_of = self._rules.folding, self._lexicon.term
        for found in _CHUNK.finditer(text, start, end):
            chunk, at = found[0], found.start()
            if not chunk.isascii():
                yield from self._unicode_tokens(chunk, at)
            elif not chunk.isalpha():
                for term, first, last in self._rules.scan(chunk.translate(folding)):
                    yield Token(term, at + first, at + last)
            elif term := term_of(chunk):
                yield Token(term, at, found.end())

    def _unicode_tokens(self, chunk: str, at: int) -> Iterator[Token]:
        """A character may fold to none, or to several words, so places in the folded text are traced back."""
        folding = self._rules.folding
        ends = array("i", accumulate(len(folding[ord(character)]) for character in chunk))
        scanned: dict[str, list[tuple[str, int, int]]] = {}
        for found in _FOLDED_WORD.finditer(chunk.translate(folding)):
            word, offset = found[0], found.start()
            if word not in scanned:
                scanned[word] = list(self._rules.scan(word))
            for term, start, end in scanned[word]:
                yield Token(term, at + bisect_right(ends, offset + start), at + bisect_left(ends, offset + end) + 1)

    def __repr__(self) -> str:
        return f"get_analyzer({self.name!r})"
