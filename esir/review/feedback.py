"""The part of a review that learns from its marks: ranking, expansion, reasons and steering."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from esir import limits
from esir.corpus import Corpus, LiveCorpus
from esir.errors import InputError, UnsupportedError
from esir.journal import ReviewLog
from esir.journal.marks import State
from esir.records import Hits, Judgments, Query, as_ids
from esir.records.labelled import LabelledDocuments
from esir.records.query import checked_weight
from esir.review.marking import Marking
from esir.review.profile import UserProfile
from esir.strategies import Expanding, Explaining, Reason, Strategy, name_of


class RankingInput(NamedTuple):
    """What one reviewer's next ranking starts from."""

    query: Query
    judgments: Judgments
    done: set[str]
    first: Sequence[str]


class Feedback(Marking):
    """Hands the query, the marks and the steering to a strategy."""

    def __init__(
        self,
        strategy: Strategy,
        live: LiveCorpus,
        log: ReviewLog,
        reviewer: str,
        profile: UserProfile | None,
        prior: Callable[[], LabelledDocuments | None],
    ) -> None:
        super().__init__(live, log, reviewer, profile)
        self.strategy = strategy
        self._prior = prior

    @property
    def query(self) -> Query:
        """The original query, personalised if the review was opened with a user."""
        query = self._log.state().query
        return self._personalised(self.corpus(), query) if self._profile else query

    def ranking(self, k: int = 100, *, unjudged: bool = False) -> Hits:
        """The best k in the light of all judgments. `unjudged` leaves out every document that has a mark."""
        limits.check_k(k)
        corpus = self.corpus()
        view = self._view(corpus)
        return self._rank(corpus, view, k, view.done if unjudged else set(self._outside(corpus)))

    def judgments(self) -> Judgments:
        """What the strategy learns from. Documents that have left the index are left out."""
        return self._view(self.corpus()).judgments

    def expansion(self, round: int | None = None) -> Query:
        """The query as feedback has made it: now, or for an earlier round's page."""
        if not isinstance(self.strategy, Expanding):
            raise UnsupportedError(
                f"the {name_of(self.strategy)} strategy does not work by terms. Use auto or rocchio."
            )
        corpus = self.corpus()
        with self._lock:
            view = self._view(corpus, round)
            words = {term: word for term, (word, _) in self._log.state().steering.items()}
        query = self.strategy.expand(corpus, self._personalised(corpus, view.query), view.judgments)
        return corpus.worded(replace(query, words={**query.words, **words}), ids=view.judgments.relevant)

    def query_in_force(self, round: int | None = None) -> Query:
        """The `expansion`, or the original query under a strategy that does not work by terms."""
        return self.expansion(round) if isinstance(self.strategy, Expanding) else self.query

    def why(self, id: str, round: int | None = None) -> list[Reason]:
        """Why a document ranks as it does now, or did on a round's page, strongest reason first."""
        if not isinstance(self.strategy, Explaining):
            raise UnsupportedError(f"the {name_of(self.strategy)} strategy has no `why` method.")
        corpus = self.corpus()
        corpus.require(as_ids([id]))
        return self.strategy.why(corpus, self.query, self._with_prior(self._view(corpus, round).judgments), id)

    def pin(self, word: str) -> None:
        """Keep a word in the query, as heavy as its heaviest term, in every later round."""
        self._steer(word, None)

    def reweight(self, word: str, weight: float) -> None:
        """Fix a word's weight, on the scale that `expansion` shows, in every later round."""
        self._steer(word, checked_weight(weight, repr(word)))

    def ban(self, word: str) -> None:
        """Keep a word out of the query in every later round. Documents that hold it can still be found."""
        self._steer(word, 0.0)

    def release(self, word: str) -> None:
        """Leave a word's weight to feedback again."""
        self._steer(word, None, released=True)

    def steering(self) -> dict[str, float | None]:
        """The steered words: None for a pinned one, 0 for a banned one, or its weight."""
        with self._lock:
            return dict(self._log.state().steering.values())

    def _view(self, corpus: Corpus, round: int | None = None) -> RankingInput:
        """The review as it is now, or as it was when a round began."""
        if round is not None and (not hasattr(round, "__index__") or round < 0):
            raise InputError(f"a round is a whole number from 0, not {round!r}.")
        with self._lock:
            state = self._log.state() if round is None else self._log.state_at(int(round))
            if self.policy and round is None:
                labels, done, first = self.policy.view(corpus, self.reviewer)
            else:
                labels, done, first = state.labels, state.marks, ()
            return RankingInput(state.query, _judgments(corpus, labels, state), {*done, *self._outside(corpus)}, first)

    def _with_prior(self, judgments: Judgments) -> Judgments:
        prior = self._prior()
        return judgments if prior is None else replace(judgments, prior=prior)

    def _personalised(self, corpus: Corpus, query: Query) -> Query:
        return self._profile.personalised(corpus, query)[0] if self._profile else query

    def _steer(self, word: str, weight: float | None, released: bool = False) -> None:
        words = self._terms_of(word)
        self._log.steer(words, weight, self.corpus().held(words), released)

    def _terms_of(self, word: str) -> dict[str, str]:
        """The terms that a word stands for. One that was shown is looked up, since analysing twice can change it."""
        shown = self.expansion()
        words = {term: shown.word(term) for term in shown.terms}
        with self._lock:
            words.update({term: steered for term, (steered, _) in self._log.state().steering.items()})
        if found := {term: word for term, shown_word in words.items() if shown_word == word}:
            return found
        corpus = self.corpus()
        if not (typed := corpus.worded(corpus.query(word))).terms:
            raise InputError(f"{word!r} is a stop word or has no letters, so it is never in a query.")
        return {term: typed.word(term) for term in typed.terms}

    def _rank(self, corpus: Corpus, view: RankingInput, k: int, unwanted: set[str]) -> Hits:
        corpus, query = corpus.without(unwanted), self._personalised(corpus, view.query)
        judgments = self._with_prior(view.judgments)
        hits = self.strategy.rank(corpus, query, judgments, k)
        if not isinstance(hits, Hits):
            hits = Hits(hits)
        if unwanted.isdisjoint(hits.ids):
            return hits if len(hits) <= k else hits[:k]
        # A user's strategy need not honour `excluded`.
        hits = Hits(self.strategy.rank(corpus, query, judgments, min(k + len(unwanted), limits.K)))
        return hits.take([at for at, id in enumerate(hits.ids) if id not in unwanted][:k])


def _judgments(corpus: Corpus, labels: Mapping[str, bool], state: State) -> Judgments:
    if not corpus.known.issuperset(labels):
        labels = {id: labels[id] for id in corpus.existing(list(labels))}
    return Judgments(dict(labels), {term: weight for term, (_, weight) in state.steering.items()})
