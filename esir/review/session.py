"""One information need and its judgments, round by round."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from esir import limits
from esir.corpus import Corpus, LiveCorpus
from esir.errors import InputError
from esir.journal import History, ReviewLog
from esir.journal.pages import Leases, StoredPage, being_judged, claimed
from esir.journal.reviews import rename
from esir.records import Document, Hits, Judgments, Query, Scope, Where
from esir.records.labelled import LabelledDocuments
from esir.review.feedback import Feedback, RankingInput
from esir.review.judge import Judge, ask, fused, is_informative, with_scores
from esir.review.marking import checked_reviewer
from esir.review.origins import held_by_documents
from esir.review.profile import UserProfile
from esir.review.progress import Progress
from esir.strategies import Strategy, name_of
from esir.strategies.auto import Auto
from esir.strategies.searching import among

# Others may take records while this seat's are being ranked.
_SPARE_RECORDS = 4
_FUSED_DEPTH = 100


class Review(Feedback):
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
        reviewer: str,
        profile: UserProfile | None,
        prior: Callable[[], LabelledDocuments | None],
    ) -> None:
        super().__init__(strategy, live, log, reviewer, profile, prior)
        self.location = location
        self._history = history

    @property
    def id(self) -> str:
        """Stays the same when the review is renamed, and is never given to another."""
        return f"{self._log.number:016x}"

    @property
    def name(self) -> str | None:
        """None for a review that is not saved."""
        return self._log.column("name") or None

    @property
    def round(self) -> int:
        """The number of the page in hand. Round 0 has had no feedback."""
        return int(self._log.column("round"))

    def by(self, reviewer: str = "", *, seat: str = "", user: str | None = None) -> Self:
        """The same review as another person sees it. It reads and writes the history of `user` alone.

        A `seat` names one terminal or browser tab, for `lease`, and for `undo` when the reviewer has no name.
        """
        other = copy(self)
        other.reviewer, other._seat = checked_reviewer(reviewer), seat
        other._profile = None if user is None else UserProfile(self._history, user)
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
        scope = state.scope if where is None else Scope.of(where)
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

        hits, before, after = self._live.read(self._log.state().scope, choose)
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
        leases = Leases(self._log, self.reviewer, self._seat)
        wanted = [prefer] if prefer else leases.mine()
        while True:
            corpus, round = self.corpus(), self.round
            view = self._view(corpus)
            if not (ids := corpus.existing([id for id in wanted if id not in view.done])):
                ids = self._unseen(corpus, view, len(leases.taken(same_reviewer=self._blind)) + _SPARE_RECORDS).ids
            if not ids:
                return None
            with self._log.journal.writing(synced=False):
                # Others may have taken or decided some of these during the ranking.
                corpus, taken = self.corpus(), leases.taken(same_reviewer=self._blind)
                done = self._view(corpus).done
                undecided = [id for id in ids if id not in done]
                for id in [id for id in undecided if id not in taken] or (undecided if undecided == ids else []):
                    if document := corpus.documents([id]).get(id):
                        leases.take(id)
                        if self.round == round <= self._log.state().last_round:
                            self._log.update(round=round + 1)
                        return document
            if undecided == ids:  # The strategy names documents that the index does not have.
                return None

    def lease_one_of(self, ids: Sequence[str], *, prefer: str | None = None) -> str | None:
        """`lease` from the caller's own queue: the id that this seat has, or else the first that no other seat has."""
        leases = Leases(self._log, self.reviewer, self._seat)
        with self._log.journal.writing(synced=False):
            wanted, taken = [prefer] if prefer else leases.mine(), leases.taken(same_reviewer=self._blind)
            chosen = min(ids, key=lambda id: (id not in wanted, id in taken), default=None)
            if chosen is not None:
                leases.take(chosen)
        return chosen

    def end_lease(self) -> None:
        """Let others have this seat's document."""
        Leases(self._log, self.reviewer, self._seat).give_back()

    def run(self, judge: Judge, *, budget: int = 30, k: int = 10, batch: int | None = None) -> Hits:
        """Have a model judge up to `budget` more documents, `batch` at a time, and return the best k.

        `judge(query, documents)` gives a number or a boolean for each document, and higher is better.
        """
        limits.check_k(k)
        if not callable(judge):
            raise InputError(f"a judge is a function of a query and its documents, not {judge!r:.60}.")
        if budget != 0:
            limits.check_k(budget, "budget")
        batch = min(max(budget // 3, 1), 10) if batch is None else batch
        limits.check_k(batch, "batch")
        while budget:
            corpus = self.corpus()
            view, scores = self._view(corpus), self.scores()
            with_judge = view._replace(judgments=with_scores(view.judgments, scores))
            hits = self._rank(corpus, with_judge, min(batch, budget), view.done.union(scores, being_judged(self._log)))
            if not (found := {hit.id: hit.document for hit in hits}):
                break
            with claimed(self._log, list(found)) as ids:
                budget -= len(ids)
                answers = ask(judge, _as_text(view.query), [found[id] for id in ids]) if ids else {}
                with self.together():
                    # While the judge was reading, a document may have been forgotten, or the query changed.
                    if self._log.state().query.text == view.query.text:
                        self._log.score({id: answers[id] for id in self.corpus().existing(ids)})
        return self._final_order(k)

    def scores(self) -> dict[str, float]:
        """What a model has said in `run`, in the order of judging. These are never marks."""
        with self._lock:
            scores = dict(self._log.state().scores)
        return {id: scores[id] for id in self.corpus().existing(list(scores))}

    def progress(self) -> Progress:
        """How many documents have each verdict."""
        corpus, marks = self.corpus(), {mark.id: mark.verdict for mark in self.marks()}
        outside = set(self._outside(corpus))
        verdicts = Counter(marks[id] for id in corpus.existing(list(marks)) if id not in outside)
        documents = len(set(corpus.ids()) - outside) if corpus.where or outside else len(corpus)
        relevant, nonrelevant, maybe, skipped = (verdicts[it] for it in ("relevant", "nonrelevant", "maybe", "skipped"))
        return Progress(self.round, relevant, nonrelevant, maybe, skipped, documents)

    def __repr__(self) -> str:
        return f"Review({self.query.text!r}, name={self.name!r}, strategy={name_of(self.strategy)!r})"

    def _final_order(self, k: int) -> Hits:
        """What people found relevant, then the rest by the judge and the strategy, then what people rejected."""
        corpus = self.corpus()
        view, scores, outside = self._view(corpus), self.scores(), set(self._outside(corpus))
        if scores and corpus.where:  # The filter may have been revised since.
            scores = {id: scores[id] for id in among(corpus, scores).ids()}
        if not is_informative(scores):
            return self._rank(corpus, view, k, outside).loaded()
        depth = min(max(k, _FUSED_DEPTH) + len(scores), limits.K)
        with_judge = view._replace(judgments=with_scores(view.judgments, scores))
        final = fused(self._rank(corpus, with_judge, depth, outside).ids, scores, _matches(corpus, view, scores))
        spread = max(final.values()) - min(final.values()) + 1
        for id in view.judgments.labels.keys() & final.keys():
            final[id] += spread if view.judgments.labels[id] else -spread
        return corpus.hits(list(final), np.fromiter(final.values(), float), k, exact=False).loaded()

    def _unseen(self, corpus: Corpus, view: RankingInput, k: int, shown: Collection[str] = ()) -> Hits:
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
            # A page can be ranked again, so it is not worth waiting for the disk.
            with self._log.journal.writing(synced=False):
                if self._pages.current() == before:
                    self._pages.store(after)


def _matches(corpus: Corpus, view: RankingInput, ids: Collection[str]) -> dict[str, float]:
    """Some documents' scores for the query without feedback: by its own DSL, or by BM25 over its words' forms."""
    query = view.query
    if query.dsl is None:
        query = Auto().expand(corpus, query, Judgments(steering=view.judgments.steering))
    hits = among(corpus, ids).search(query, min(len(ids), limits.K))
    return dict(zip(hits.ids, hits.scores, strict=True))


def _as_text(query: Query) -> str:
    return query.text or " ".join(query.word(term) for term, _ in query.strongest(20))


def _page_of(hits: Hits, round: int) -> StoredPage:
    return StoredPage(round, dict(zip(hits.ids, hits.scores, strict=True)), hits.exact)


def _hits_of(corpus: Corpus, scores: Mapping[str, float], exact: bool) -> Hits:
    return Hits.deferred(scores, scores.values(), corpus.documents, exact=exact)
