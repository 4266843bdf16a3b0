"""One information need and its judgments, round by round."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

from esir import limits
from esir.corpus import Corpus, LiveCorpus
from esir.errors import InputError, UnsupportedError
from esir.journal import History, ReviewLog
from esir.journal.marks import State
from esir.journal.pages import Leases, StoredPage
from esir.journal.reviews import rename
from esir.records import Document, Hits, Judgments, Query, Scope, Where, as_ids
from esir.records.labelled import LabelledDocuments
from esir.records.query import checked_weight
from esir.review.marking import Marking, checked_reviewer
from esir.review.origins import held_by_documents
from esir.review.progress import Progress
from esir.review.reader import Reader
from esir.strategies import Expanding, Explaining, Reason, Strategy, name_of

# Others may take records while this seat's are being ranked.
_SPARE_RECORDS = 4


class _View(NamedTuple):
    """What one reviewer's next ranking starts from."""

    query: Query
    judgments: Judgments
    done: set[str]
    first: Sequence[str]


class Review(Marking):
    """Get one from `Index.review`. With a name, every mark is on disk before the call returns.

    Threads and processes may work on the same review at once.
    """

    def __init__(
        self,
        location: str,
        strategy: Strategy,
        live: LiveCorpus,
        log: ReviewLog,
        history: History,
        *,
        scope: Scope,
        reviewer: str = "",
        reader: Reader | None = None,
        prior: Callable[[], LabelledDocuments | None] | None = None,
    ) -> None:
        super().__init__(live, log, reviewer, reader)
        self.location = location
        self.strategy = strategy
        self._history = history
        self._prior = prior
        self._listed = Scope(among=scope.among, excluded=scope.excluded)

    @property
    def id(self) -> str:
        """Stays the same when the review is renamed, and is never given to another."""
        return f"{self._log.number:016x}"

    @property
    def name(self) -> str | None:
        """None for a review that is not saved."""
        return self._log.column("name") or None

    @property
    def query(self) -> Query:
        """The original query, personalised if the review was opened with a user."""
        query = self._log.state().query
        return self._tilted(self.corpus(), query) if self._reader else query

    @property
    def round(self) -> int:
        """The number of the page in hand. Round 0 has had no feedback."""
        return int(self._log.column("round"))

    def by(self, reviewer: str = "", *, seat: str = "", user: str | None = None) -> Self:
        """The same review in another person's hands. It reads and writes the history of `user` alone.

        A `seat` names one terminal or browser tab, for `lease`, and for `undo` when the reviewer has no name.
        """
        other = copy(self)
        other.reviewer, other._seat = checked_reviewer(reviewer), seat
        other._reader = None if user is None else Reader(self._history, user)
        return other

    def rename(self, name: str) -> None:
        """Give a saved review another name."""
        if self.name is None:
            raise InputError("this review is not saved, so it cannot be renamed. Start it with name=.")
        rename(self._log, name)

    def revise(self, query: str | Query | None = None, *, where: Where | Scope | None = None) -> None:
        """Change the query or the filter, and keep the marks. Text keeps the scheme and mode; `{}` is no filter."""
        corpus, state = self.corpus(), self._log.state()
        if not isinstance(query, Query):
            query = state.query if query is None else corpus.query(query, state.query.scheme, state.query.mode)
        scope = state.scope if where is None else storable(Scope.of(where))
        self._log.revise(query, scope, held_by_documents(corpus, query, scope))

    def next(self, k: int = 10, *, fresh: bool = False) -> Hits:
        """The next k documents to judge: the same ones until they are marked, and then the best unmarked.

        `fresh` ranks anew at once, without waiting for the rest of the page to be marked.
        """
        limits.check_k(k)

        def choose(corpus: Corpus) -> tuple[Hits, StoredPage, StoredPage]:
            with self._lock:
                view, page, last_round = self._view(corpus), self._pages.current(), self._log.state().last_round
            unmarked = [] if fresh else corpus.existing([id for id in page.scores if id not in view.done])
            if not unmarked or page.outdated:
                hits = self._unseen(corpus, view, k)
                finished = not unmarked and last_round >= page.round
                return hits, page, _page_of(hits, page.round + finished)
            waiting = {id: page.scores[id] for id in unmarked[:k]}
            more = _page_of(self._unseen(corpus, view, k - len(waiting), waiting), page.round)
            longer = replace(page, scores={**page.scores, **more.scores}, exact=page.exact and more.exact)
            return _hits_of(corpus, {**waiting, **more.scores}, longer.exact), page, longer

        hits, before, after = self._live.read(self._scope, choose)
        self._replace_page(before, after)
        return hits

    def page(self, k: int = 10) -> Hits:
        """The results of the round in hand, marked or not. They stay until `turn`, steering or `revise`."""
        limits.check_k(k)
        corpus = self.corpus()
        with self._lock:
            page, last_round = self._pages.current(), self._log.state().last_round
        if page.outdated or not corpus.existing(list(page.scores)):
            # Marks that were made with no page on show, as on a search's results, are a round of their own.
            finished = not page.scores and last_round >= page.round
            view = self._view(corpus, None if self.policy else page.round + finished)
            self._replace_page(page, _page_of(self._unseen(corpus, view, k), page.round + finished))
            page = self._pages.current()
        return _hits_of(corpus, {id: page.scores[id] for id in corpus.existing(list(page.scores))[:k]}, page.exact)

    def turn(self, seen: int, k: int = 10) -> Hits:
        """The page of the round after `seen`. However many people ask, the review moves on once."""
        limits.check_k(k)
        corpus = self.corpus()
        if (page := self._pages.current()).round <= seen:
            self._replace_page(page, _page_of(self._unseen(corpus, self._view(corpus), k), page.round + 1))
        return self.page(k)

    def pages(self) -> dict[int, list[str]]:
        """The ids that each round showed."""
        return self._pages.shown()

    def lease(self, *, prefer: str | None = None) -> Document | None:
        """One document for this seat: the same until it is marked, and if possible one that no other seat has."""
        corpus, leases = self.corpus(), Leases(self._log, self.reviewer, self._seat)
        view, round = self._view(corpus), self.round
        ids = corpus.existing([id for id in ([prefer] if prefer else leases.mine()) if id not in view.done])
        if not ids:
            taken = leases.taken(same_reviewer=self._blind)
            ids = self._unseen(corpus, view, len(taken) + _SPARE_RECORDS).ids
        with self.together():
            taken = leases.taken(same_reviewer=self._blind)
            for id in sorted(ids, key=taken.__contains__):
                if document := self.corpus().documents([id]).get(id):
                    leases.take(id)
                    if self.round == round <= self._log.state().last_round:
                        self._log.update(round=round + 1)
                    return document
        return None

    def end_lease(self) -> None:
        """Let others have this seat's document."""
        Leases(self._log, self.reviewer, self._seat).give_back()

    def ranking(self, k: int = 100, *, unjudged: bool = False) -> Hits:
        """The best k in the light of all judgments. `unjudged` leaves out every document that has a mark."""
        limits.check_k(k)
        corpus = self.corpus()
        view = self._view(corpus)
        return self._rank(corpus, view, k, view.done if unjudged else set(self._outside(corpus)))

    def judgments(self) -> Judgments:
        """What the strategy learns from. Documents that have left the index are left out."""
        return self._view(self.corpus()).judgments

    def progress(self) -> Progress:
        """How many documents have each verdict."""
        corpus, marks = self.corpus(), {mark.id: mark.verdict for mark in self.marks()}
        outside = set(self._outside(corpus))
        verdicts = Counter(marks[id] for id in corpus.existing(list(marks)) if id not in outside)
        documents = len(set(corpus.ids()) - outside) if corpus.where or outside else len(corpus)
        relevant, nonrelevant, maybe, skipped = (verdicts[it] for it in ("relevant", "nonrelevant", "maybe", "skipped"))
        return Progress(self.round, relevant, nonrelevant, maybe, skipped, documents)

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
        query = self.strategy.expand(corpus, self._tilted(corpus, view.query), view.judgments)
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

    def __repr__(self) -> str:
        return f"Review({self.query.text!r}, name={self.name!r}, strategy={name_of(self.strategy)!r})"

    def _view(self, corpus: Corpus, round: int | None = None) -> _View:
        """The review as it is now, or as it was when a round began."""
        if round is not None and (not hasattr(round, "__index__") or round < 0):
            raise InputError(f"a round is a whole number from 0, not {round!r}.")
        with self._lock:
            state = self._log.state() if round is None else self._log.state_at(int(round))
            if self.policy and round is None:
                labels, done, first = self.policy.view(corpus, self.reviewer)
            else:
                labels, done, first = state.labels, state.marks, ()
            return _View(state.query, _judgments(corpus, labels, state), {*done, *self._outside(corpus)}, first)

    def _unseen(self, corpus: Corpus, view: _View, k: int, shown: Collection[str] = ()) -> Hits:
        """The k documents to show next, after those on show."""
        unwanted = view.done.union(shown)
        first = corpus.existing([id for id in view.first if id not in unwanted][:k])
        hits = self._rank(corpus, view, k - len(first), unwanted.union(first)) if k > len(first) else Hits()
        corpus.known.update(hits.ids)
        if not first:
            return hits
        return _hits_of(corpus, {**dict.fromkeys(first, 0.0), **_page_of(hits, 0).scores}, hits.exact)

    def _replace_page(self, before: StoredPage, after: StoredPage) -> None:
        """Store a page, unless someone else changed the round or its page while it was being ranked."""
        if after != before:
            with self.together():
                if self._pages.current() == before:
                    self._pages.store(after)

    def _with_prior(self, judgments: Judgments) -> Judgments:
        prior = self._prior() if self._prior else None
        return judgments if prior is None else replace(judgments, prior=prior)

    def _tilted(self, corpus: Corpus, query: Query) -> Query:
        return self._reader.tilt(corpus, query)[0] if self._reader else query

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

    def _rank(self, corpus: Corpus, view: _View, k: int, unwanted: set[str]) -> Hits:
        corpus, query = corpus.without(unwanted), self._tilted(corpus, view.query)
        judgments = self._with_prior(view.judgments)
        hits = self.strategy.rank(corpus, query, judgments, k)
        if not isinstance(hits, Hits):
            hits = Hits(hits)
        if unwanted.isdisjoint(hits.ids):
            return hits if len(hits) <= k else hits[:k]
        # A user's strategy need not honour `excluded`.
        hits = Hits(self.strategy.rank(corpus, query, judgments, min(k + len(unwanted), limits.K)))
        return hits.take([at for at, id in enumerate(hits.ids) if id not in unwanted][:k])


def storable(scope: Scope) -> Scope:
    """Refuse a filter that would let more documents through once it is saved."""
    if scope.among is not None or scope.excluded:
        raise InputError("a list of ids cannot be saved as a review's filter. Filter by metadata instead.")
    return scope


def _judgments(corpus: Corpus, labels: Mapping[str, bool], state: State) -> Judgments:
    if not corpus.known.issuperset(labels):
        labels = {id: labels[id] for id in corpus.existing(list(labels))}
    return Judgments(dict(labels), {term: weight for term, (_, weight) in state.steering.items()})


def _page_of(hits: Hits, round: int) -> StoredPage:
    return StoredPage(round, dict(zip(hits.ids, hits.scores, strict=True)), hits.exact)


def _hits_of(corpus: Corpus, scores: Mapping[str, float], exact: bool) -> Hits:
    return Hits.deferred(scores, scores.values(), corpus.documents, exact=exact)
