"""The analyzers, by name."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from esir.errors import InputError, require_version
from esir.records.counts import TermCounts
from esir.text.folding import INNER_PUNCTUATION
from esir.text.lexicon import Lexicon
from esir.text.protocol import Analyzer, Token
from esir.text.rules import English, Plain, Rules, Snowball

VERSION = 1
LEXICON_BYTES = 128_000_000
GROUP_CHARACTERS = 8_000_000  # counting takes some 20 bytes of scratch memory a character

_SEPARATORS = "".join(mark for mark in map(chr, range(128)) if not mark.isalnum() and mark not in INNER_PUNCTUATION)
_CHUNK = re.compile(f"[^{re.escape(_SEPARATORS)}]+")


def get_analyzer(name: str = "english", version: int | None = None) -> Analyzer:
    """The analyzer called `english`, `plain` or `stem:LANGUAGE`. Pass the version that an index stored to check it."""
    analyzer = _build(str(name).strip().lower())
    if version is not None:
        require_version(f"the index's analyzer '{analyzer.name}'", version, analyzer.version)
    return analyzer


def languages() -> list[str]:
    """What can follow `stem:`."""
    import Stemmer

    return sorted(Stemmer.algorithms())


@cache
def _build(name: str) -> Analyzer:
    if name == "english":
        return RuleAnalyzer(name, English())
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
    """Applies rules to a text chunk by chunk. A chunk's terms never depend on its neighbours, so they are cached."""

    version = VERSION

    def __init__(self, name: str, rules: Rules) -> None:
        self.name = name
        self._rules = rules
        self._lexicon = Lexicon(rules)
        self._lock = threading.Lock()

    def terms(self, text: str) -> list[str]:
        """The terms in their order, repeats included."""
        with self._borrow_lexicon() as lexicon:
            return lexicon.terms(text)

    def count(self, texts: Sequence[str]) -> TermCounts:
        """One row of counts for each text. The terms are sorted, and so is each row."""
        from more_itertools import constrained_batches  # a process that only searches is spared the import

        parts = []
        for group in constrained_batches(texts, GROUP_CHARACTERS, strict=False):
            with self._borrow_lexicon() as lexicon:
                parts.append(lexicon.count(group))
        return parts[0] if len(parts) == 1 else TermCounts.stack(parts)

    def tokens(self, text: str) -> Iterator[Token]:
        """The terms with their places. The words of one number share its span."""
        folding, term_of = self._rules.folding, self._rules.term
        for found in _CHUNK.finditer(text):
            chunk = found[0]
            if chunk.isascii() and chunk.isalpha():
                if term := term_of(chunk if chunk.islower() else chunk.translate(folding)):
                    yield Token(term, *found.span())
            else:
                yield from self._chunk_tokens(chunk, found.start())

    def _chunk_tokens(self, chunk: str, at: int) -> Iterator[Token]:
        folding = self._rules.folding
        origin: Sequence[int] = range(at, at + len(chunk))
        if not chunk.isascii():  # a character may fold to none or to several
            origin = [place for place, character in enumerate(chunk, at) for _ in folding[ord(character)]]
        for term, start, end in self._rules.scan(chunk.translate(folding)):
            yield Token(term, origin[start], origin[end - 1] + 1)

    @contextmanager
    def _borrow_lexicon(self) -> Iterator[Lexicon]:
        with self._lock:
            try:
                yield self._lexicon
            finally:
                if self._lexicon.size > LEXICON_BYTES:
                    self._lexicon = Lexicon(self._rules)

    def __repr__(self) -> str:
        return f"get_analyzer({self.name!r})"
