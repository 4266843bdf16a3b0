"""What an index remembers of its users: their history, and their reviews."""

from collections.abc import Mapping
from threading import Lock
from weakref import WeakSet

from esir.backends.protocol import Backend
from esir.corpus import LiveCorpus
from esir.errors import InputError
from esir.journal import History, Journal, ReviewLog, Reviews, SavedReview
from esir.records import Query, Scope
from esir.review import Review
from esir.review.reader import Reader
from esir.strategies import Strategy, get_strategy, name_of, settings_of

_DEFAULT_STRATEGY = "auto"


class Memory:
    """The journal on disk, and one in memory for each review that has no name."""

    def __init__(self, backend: Backend, live: LiveCorpus) -> None:
        self.journal = Journal(backend.journal_path)
        self.history = History(self.journal)
        self.reviews = Reviews(self.journal)
        self._location = backend.location
        self._live = live
        self._unnamed: WeakSet[Journal] = WeakSet()
        self._lock = Lock()

    def journals(self) -> list[Journal]:
        """The journal on disk, then those in memory."""
        with self._lock:
            return [self.journal, *self._unnamed]

    def reader(self, user: str) -> Reader:
        """A user, as their history stands now."""
        return Reader(self.history, user)

    def review(
        self,
        name: str | None,
        query: Query | None,
        strategy: str | Strategy | None,
        scope: Scope,
        user: str | None,
        insisted: Mapping[str, object],
    ) -> Review:
        """Resume the review of this name, or start one. `insisted` holds what the caller said of the query's fields."""
        if name is not None and not (isinstance(name, str) and name.strip()):
            raise InputError(f"a review's name must be a string that is not blank, not {name!r}.")
        reader = None if user is None else self.reader(user)
        reviews = self.reviews if name else self._in_memory()
        found = reviews.find(name or "")
        if found is None and query is not None:
            chosen = get_strategy(strategy or _DEFAULT_STRATEGY)
            corpus = self._live.now(Scope())
            held = corpus.held(query.terms.keys() - corpus.analyzer.terms(query.text))
            reviews.start(SavedReview(name or "", query, name_of(chosen), settings_of(chosen), scope, user), held)
            found = reviews.find(name or "")
        if found is None:
            names = ", ".join(summary.name for summary in self.reviews.summaries()) or "none"
            raise InputError(f"give a query to start a review, or the name of one to resume (saved: {names}).")

        number, saved = found
        _refuse_conflict(saved, query, scope, user)
        for field, value in insisted.items():
            if value is not None and value != getattr(saved.query, field):
                raise InputError(f"the review {name!r} differs in its {field}. Give the name alone, or another name.")
        chosen = _strategy_for(saved, strategy)
        if (name_of(chosen), settings_of(chosen)) != (saved.strategy, saved.settings):
            reviews.set_strategy(saved.name, name_of(chosen), settings_of(chosen))
        if reader and query is not None:
            reader.searched(self._live.now(Scope()), query)
        log = ReviewLog(reviews.journal, number)
        return Review(self._location, name, chosen, self._live, saved.scope, log, reader)

    def _in_memory(self) -> Reviews:
        journal = Journal(None)
        with self._lock:
            self._unnamed.add(journal)
        return Reviews(journal)


def _refuse_conflict(saved: SavedReview, query: Query | None, scope: Scope, user: str | None) -> None:
    """Judgments answer one need, so a name that is taken cannot be used for another."""
    if user is not None and user != saved.user:
        raise InputError(f"the review {saved.name!r} was not started by {user!r}. Choose another name.")
    if query is not None and query.text != saved.query.text:
        raise InputError(
            f"the review {saved.name!r} is about {saved.query.text!r}. Leave out the query to resume it, "
            "or choose another name."
        )
    if scope and scope != saved.scope:
        raise InputError(f"the review {saved.name!r} has another filter. Leave it out, or choose another name.")


def _strategy_for(saved: SavedReview, asked: str | Strategy | None) -> Strategy:
    """The strategy that was asked for. The saved one's name, or none, brings back its settings."""
    if asked is not None and (not isinstance(asked, str) or asked.lower() != saved.strategy):
        return get_strategy(asked)
    if saved.settings is None:
        raise InputError(f"the review {saved.name!r} uses your own strategy, {saved.strategy}. Pass it as strategy=.")
    return get_strategy(saved.strategy, saved.settings)
