"""The user for whom a search or a review is personalised."""

from collections.abc import Iterable

from esir.corpus import Corpus
from esir.journal import History
from esir.records import Query
from esir.strategies.personal import RECENT_ENTRIES, personalise


class UserProfile:
    """A user's history as it stood when the search or review began. The words that it adds are never stored."""

    def __init__(self, history: History, user: str) -> None:
        self._history = history
        self.user = user
        self._entries = history.of(user, RECENT_ENTRIES)

    def personalised(self, corpus: Corpus, query: Query) -> tuple[Query, dict[str, float]]:
        """The personalised query, and the words that were added. Entries that have been erased do not count."""
        return personalise(corpus, query, [it for it in self._entries if self._history.holds(self.user, it)])

    def searched(self, corpus: Corpus, query: Query) -> None:
        """Add a query to the history."""
        if query.text.strip():
            self._history.record(self.user, query=query.text, held=corpus.held(corpus.analyzer.terms(query.text)))

    def marked(self, relevant: Iterable[str], retracted: Iterable[str] = ()) -> None:
        """Add relevant documents to the history, and take out those whose mark was changed."""
        with self._history.journal.writing():
            for id in relevant:
                self._history.record(self.user, document=id)
            for id in retracted:
                self._history.retract(self.user, document=id)
