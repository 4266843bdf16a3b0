"""What a strategy is. Users can pass their own."""

from typing import NamedTuple, Protocol, runtime_checkable

from esir.corpus import Corpus
from esir.records import Hits, Judgments, Query


class Reason(NamedTuple):
    """One cause of a document's rank, in readable words, with its part of the score."""

    text: str
    weight: float


@runtime_checkable
class Strategy(Protocol):
    """Ranks a corpus in the light of judgments. It keeps no state: what is costly to build goes in `corpus.memo`."""

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The top k. `query` is the original one. `corpus.excluded` holds the ids that the caller does not want."""


@runtime_checkable
class Expanding(Protocol):
    """A strategy that works by terms."""

    def expand(self, corpus: Corpus, query: Query, judgments: Judgments) -> Query:
        """The query after feedback, with `judgments.steering` applied."""


@runtime_checkable
class Explaining(Protocol):
    """A strategy that can say why it ranks a document as it does."""

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """The reasons, strongest first."""
