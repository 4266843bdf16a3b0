"""An index's journals: starting and resuming reviews, and users' history."""

from collections.abc import Mapping
from pathlib import Path
from weakref import WeakKeyDictionary

from esir.backends.protocol import Backend
from esir.corpus import LiveCorpus
from esir.errors import InputError
from esir.index.priors import Opener, prior_source
from esir.journal import History, Journal, ReviewLog, Reviews, SavedReview
from esir.journal.reviews import checked_name
from esir.records import Query, Scope
from esir.review import Review
from esir.review.marking import checked_reviewer
from esir.review.origins import held_by_documents
from esir.review.profile import UserProfile
from esir.strategies import Strategy, get_strategy, name_of, settings_of
from esir.threads import ForkSafeLock

_DEFAULT_STRATEGY = "auto"
_unnamed: WeakKeyDictionary[Journal, Path | None] = WeakKeyDictionary()
"""The journals in memory, each with the path of its index's journal, so that `forget` through any handle finds them."""
_lock = ForkSafeLock()


class Journals:
    """The journal on disk, and one in memory for each review that has no name.

    It sees the reviews and history of one namespace. An index that is scoped to a tenant has a namespace of its own.
    """

    def __init__(self, backend: Backend, live: LiveCorpus, open_index: Opener, namespace: str = "") -> None:
        self.journal = Journal(backend.journal_path)
        self.history = History(self.journal, namespace)
        self.reviews = Reviews(self.journal, namespace)
        self.namespace = namespace
        self._backend, self._live, self._open_index = backend, live, open_index

    def all(self) -> list[Journal]:
        """The journal on disk, then those that any handle on this index has in memory."""
        with _lock:
            return [self.journal, *(it for it, path in _unnamed.items() if path == self.journal.path)]

    def profile(self, user: str) -> UserProfile:
        """A user, as their history stands now."""
        return UserProfile(self.history, user)

    def review(
        self,
        name: str | None,
        query: Query | None,
        strategy: str | Strategy | None,
        scope: Scope,
        user: str | None,
        requested: Mapping[str, object],
        *,
        id: str | None = None,
        reviewer: str = "",
    ) -> Review:
        """Resume the review of this name or id, or start one. `requested` holds what the caller said of the query."""
        if name is not None and id is not None:
            raise InputError("give a review's name or its id, not both.")
        profile, reviewer = None if user is None else self.profile(user), checked_reviewer(reviewer)
        key = "" if name is None else checked_name(name)
        is_saved = bool(key) or id is not None
        reviews = self.reviews if is_saved else self._in_memory()
        found = reviews.find(key, id)
        if found is None and id is not None:
            raise InputError(f"no review has the id {id!r:.40}. It may have been deleted.")
        if found is None and query is None:
            names = ", ".join(summary.name for summary in self.reviews.summaries()) or "none"
            raise InputError(f"give a query to start a review, or the name of one to resume (saved: {names}).")

        chosen = _strategy_for(found[1], strategy) if found else get_strategy(strategy or _DEFAULT_STRATEGY)
        prior = prior_source(chosen, self._open_index)
        if found is None and query is not None:
            # Listing a filter's values may take a request, which a review that leaves nothing on disk can spare.
            held = held_by_documents(self._live.now(Scope()), query, scope if is_saved else Scope())
            new = SavedReview(key, query, name_of(chosen), settings_of(chosen), scope, user)
            reviews.start(new, held, self._analyzer)
            found = reviews.find(key)
        if found is None:
            raise InputError("this review has been deleted.")

        log, saved = found
        if is_saved:
            _refuse_conflict(saved, query, scope, user, requested)
        if (name_of(chosen), settings_of(chosen)) != (saved.strategy, saved.parameters):
            log.update(strategy=name_of(chosen), parameters=settings_of(chosen))
            log.outdate_pages()
        if profile and query is not None:
            profile.searched(self._live.now(Scope()), query)
        location = self._backend.location
        review = Review(
            location, chosen, self._live, log, self.history, reviewer=reviewer, profile=profile, prior=prior
        )
        self._follow_analyzer(review, log)
        return review

    @property
    def _analyzer(self) -> str:
        return str(getattr(self._backend.analyzer, "fingerprint", ""))

    def _follow_analyzer(self, review: Review, log: ReviewLog) -> None:
        """Analyse the typed query and the steered words again if the index's analyzer gives them other terms."""
        if log.column("analyzer") == self._analyzer:
            return
        state, corpus = log.state(), review.corpus()
        query, steering, analyse = state.query, dict(state.steering), corpus.analyzer.terms
        typed = query.text and query.dsl is None and not query.is_expanded and log.column("held") == "[]"
        if typed and not query.terms.keys() <= set(analyse(query.text)):
            review.revise(query.text)
        for term, (word, weight) in steering.items():
            if (terms := analyse(word)) and term not in terms and (word != term or not corpus.held([term])):
                log.steer({term: word}, None, (), released=True)
                log.steer(dict.fromkeys(terms, word), weight, corpus.held(terms), released=False)

    def _in_memory(self) -> Reviews:
        journal = Journal(None)
        with _lock:
            _unnamed[journal] = self.journal.path
        return Reviews(journal, self.namespace)


def _refuse_conflict(
    saved: SavedReview, query: Query | None, scope: Scope, user: str | None, requested: Mapping[str, object]
) -> None:
    """Judgments answer one need, so a name that is taken cannot be used for another."""
    if user is not None and user != saved.user:
        raise InputError(f"the review {saved.name!r} was not started by {user!r}. Choose another name.")
    if query is not None and query.text != saved.query.text:
        raise InputError(
            f"the review {saved.name!r} is about {saved.query.text!r}. Leave out the query to resume it, "
            "or choose another name."
        )
    if query is not None and query.dsl != saved.query.dsl:
        raise InputError(f"the review {saved.name!r} has another query. Leave it out, or choose another name.")
    if scope and scope != saved.scope:
        raise InputError(f"the review {saved.name!r} has another filter. Leave it out, or choose another name.")
    for field, value in requested.items():
        if value is not None and value != getattr(saved.query, field):
            raise InputError(f"the review {saved.name!r} differs in its {field}. Give the name alone, or another name.")


def _strategy_for(saved: SavedReview, asked: str | Strategy | None) -> Strategy:
    """The strategy that was asked for. The saved one's name, or none, brings back its settings."""
    if asked is not None and (not isinstance(asked, str) or asked.lower() != saved.strategy):
        return get_strategy(asked)
    if saved.parameters is None:
        raise InputError(f"the review {saved.name!r} uses your own strategy, {saved.strategy}. Pass it as strategy=.")
    return get_strategy(saved.strategy, saved.parameters)
