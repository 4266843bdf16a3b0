"""The user for whom a search or a review is personalised."""

from collections.abc import Iterable

from esir.corpus import Corpus
from esir.journal import History
from esir.records import Query
from esir.strategies.personal import RECENT_ENTRIES, personalise


class Reader:
    """A user, with their history as it stood when they began. Nothing that it adds to a query is ever stored."""

    def __init__(self, history: History, user: str) -> None:
        self._history = history
        self.user = user
        self._entries = history.of(user, RECENT_ENTRIES)

    def tilt(self, corpus: Corpus, query: Query) -> tuple[Query, dict[str, float]]:
        """The query as the history tilts it, and the words that were added. Entries erased since no longer count."""
        return personalise(corpus, query, [it for it in self._entries if self._history.holds(self.user, it)])

    def searched(self, corpus: Corpus, query: Query) -> None:
        """Add a query to the history."""
        if query.text.strip():
            self._history.record(self.user, query=query.text, held=corpus.held(corpus.analyzer.terms(query.text)))

    def marked(self, relevant: Iterable[str], no_longer: Iterable[str] = ()) -> None:
        """Add relevant documents to the history, and take out those that no longer are."""
        with self._history.journal.writing():
            for id in relevant:
                self._history.record(self.user, document=id)
            for id in no_longer:
                self._history.retract(self.user, document=id)
