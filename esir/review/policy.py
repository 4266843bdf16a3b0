"""How a team shares out a review's documents."""

from collections.abc import Collection, Mapping, Sequence
from typing import Protocol

from esir.corpus import Corpus


class Policy(Protocol):
    """A review with no policy reads each document once, and learns from the latest verdict on it."""

    @property
    def blind(self) -> bool:
        """Whether reviewers work apart: two may hold the same record, and neither sees the other's verdict."""

    def outside(self, corpus: Corpus) -> Collection[str]:
        """The documents that are not this review's. They are never ranked, counted or marked."""

    def view(self, corpus: Corpus, reviewer: str) -> tuple[Mapping[str, bool], Collection[str], Sequence[str]]:
        """The labels to learn from, the ids not to show this reviewer, and the ids to show before any other."""
