"""What the rest of esir needs from an analyzer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from esir.records.counts import TermCounts


class Token(NamedTuple):
    """A term, and the span of the text that it came from."""

    term: str
    start: int
    end: int


class Analyzer(Protocol):
    """Turns text into terms. Safe to share between threads."""

    @property
    def name(self) -> str:
        """What `get_analyzer` takes."""

    @property
    def version(self) -> int:
        """Raised whenever a change to esir makes the same text give other terms."""

    def terms(self, text: str) -> list[str]:
        """The terms in their order, repeats included."""

    def tokens(self, text: str) -> Iterator[Token]:
        """The same terms with their places, for highlighting and for showing words in place of stems."""

    def count(self, texts: Sequence[str]) -> TermCounts:
        """One row of counts for each text, with only terms that occur: the fast way to analyse many."""


class OwnAnalyzer(Analyzer, Protocol):
    """An analyzer that runs in esir, and not in a cluster."""

    @property
    def fingerprint(self) -> str:
        """Differs whenever the terms may differ, also where a library or a word list is the cause."""
