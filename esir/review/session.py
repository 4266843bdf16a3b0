"""One information need and its judgments, round by round."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from esir import limits
from esir.corpus import Corpus, LiveCorpus
from esir.errors import InputError, UnsupportedError
from esir.journal import VERDICTS, Mark, ReviewLog
from esir.journal.log import State
from esir.records import Hits, Judgments, Query, Scope, as_ids
from esir.records.query import checked_weight
from esir.review.progress import Progress
from esir.review.reader import Reader
from esir.strategies import Expanding, Explaining, Reason, Strategy, name_of


class Review:
    """Get one from `Index.review`. With a name, every mark is on disk before the call returns.

    Threads and processes may work on the same review at once.
    """

    def __init__(
        self,
        location: str,
        name: str | None,
        strategy: Strategy,
        live: LiveCorpus,
        scope: Scope,
        log: ReviewLog,
        reader: Reader | None,
    ) -> None:
        self.location = location
        self.name = name
        self.strategy = strategy
        self._live, self._scope = live, scope
        self._log = log
        self._reader = reader
        self._lock = log.journal.lock
        self._page: dict[str, float] = {}
        self._page_steering: Mapping[str, float | None] = {}
        self._round: int | None = None

    @property
    def query(self) -> Query:
        """The original query, personalised if the review was opened with a user."""
        query = self._log.state().query
        return self._tilted(self.corpus(), query) if self._reader else query

    @property
    def round(self) -> int:
        """The number of the page in hand. Round 0 has had no feedback."""
        return self._log.state().last_round + 1 if self._round is None else self._round

    def corpus(self) -> Corpus:
        """The index as it is now, under the review's filter."""
        return self._live.now(self._scope)

    def next(self, k: int = 10, *, fresh: bool = False) -> Hits:
        """The next k documents to judge: the same ones until they are marked, and then the best unmarked.

        `fresh` ranks anew at once, without waiting for the rest of the page to be marked.
        """
        limits.check_k(k)
        hits, steering, new_round = self._live.read(self._scope, partial(self._choose, k, fresh))
        with self._lock:
            if new_round is not None:
                self._page, self._round = {}, new_round
            self._page_steering = steering
            self._page.update(zip(hits.ids, hits.scores, strict=True))
        return hits

    def ranking(self, k: int = 100, *, unjudged: bool = False) -> Hits:
        """The best k in the light of all judgments. `unjudged` leaves out every document that has a mark."""
        limits.check_k(k)
        corpus = self.corpus()
        with self._lock:
            state = self._log.state()
            marked, judgments = set(state.marks if unjudged else ()), self._judgments(corpus, state)
        return self._rank(corpus, state.query, judgments, k, marked)

    def judge(self, id: str, relevant: bool, *, note: str | None = None) -> None:
        """Mark a document as relevant or not."""
        self.mark(id, _verdict(relevant), note)

    def judge_many(self, labels: Mapping[str, bool], *, given: bool = False) -> None:
        """Mark several documents, all or none. `given` labels were known beforehand, not reached through `next`."""
        if not isinstance(labels, Mapping):
            raise InputError(f"judge_many takes a mapping of id to True or False, not {labels!r:.60}.")
        self.mark_many({id: _verdict(relevant) for id, relevant in labels.items()}, given=given)

    def skip(self, id: str) -> None:
        """Pass over a document: it is not shown again, and teaches nothing."""
        self.mark(id, "skipped")

    def maybe(self, id: str) -> None:
        """Set a document aside as undecided: it is not shown again, and teaches nothing."""
        self.mark(id, "maybe")

    def mark(self, id: str, verdict: str, note: str | None = None) -> None:
        """Give a document one of the verdicts relevant, nonrelevant, maybe and skipped. A new one replaces the old."""
        self._mark(dict.fromkeys(as_ids([id]), verdict), False, {} if note is None else {id: note})

    def mark_many(self, verdicts: Mapping[str, str], *, given: bool = False) -> None:
        """Give several documents their verdicts, all or none."""
        self._mark(verdicts, given)

    def note(self, id: str, text: str) -> None:
        """Keep a note on a document, marked or not. An empty text removes it."""
        self._mark({}, False, {id: text})

    def undo(self, id: str | None = None) -> Mark | None:
        """Take back the last mark, or this document's last, and return it. The document comes up again."""
        with self._lock:
            undone = self._log.undo(id)
            if undone is not None:
                if undone.id not in self._page:
                    self._page, self._round = {undone.id: 0.0}, undone.round
                self._tell_history([undone.id], [undone.id] if undone.verdict == "relevant" else [])
            return undone

    def marks(self) -> list[Mark]:
        """Every marked document's verdict and note, in the order of reading."""
        with self._lock:
            return list(self._log.state().marks.values())

    def notes(self) -> dict[str, str]:
        """Every note, by document."""
        with self._lock:
            return dict(self._log.state().notes)

    def judgments(self) -> Judgments:
        """What the strategy learns from. Documents that have left the index are left out."""
        corpus = self.corpus()
        with self._lock:
            return self._judgments(corpus, self._log.state())

    def progress(self) -> Progress:
        """How many documents have each verdict."""
        corpus, marks = self.corpus(), {mark.id: mark.verdict for mark in self.marks()}
        verdicts = Counter(map(marks.get, corpus.existing(list(marks))))
        documents = len(corpus.ids() if corpus.where else corpus)
        relevant, nonrelevant, maybe, skipped = (verdicts[verdict] for verdict in VERDICTS)
        return Progress(self.round, relevant, nonrelevant, maybe, skipped, documents)

    def expansion(self, round: int | None = None) -> Query:
        """The query as feedback has made it: now, or at the start of an earlier round."""
        if not isinstance(self.strategy, Expanding):
            raise UnsupportedError(
                f"the {name_of(self.strategy)} strategy does not work by terms. Use auto or rocchio."
            )
        corpus = self.corpus()
        with self._lock:
            state = self._log.state()
            judgments = self._judgments(corpus, state)
            words = {term: word for term, (word, _) in state.steering.items()}
        if round is not None:
            if not hasattr(round, "__index__") or round < 0:
                raise InputError(f"a round is a whole number from 0, not {round!r}.")
            labels = self._log.labels_before(int(round))
            judgments = replace(judgments, labels={id: labels[id] for id in corpus.existing(list(labels))})
        query = self.strategy.expand(corpus, self._tilted(corpus, state.query), judgments)
        return corpus.worded(replace(query, words={**query.words, **words}), ids=judgments.relevant)

    def query_in_force(self, round: int | None = None) -> Query:
        """The `expansion`, or the original query under a strategy that does not work by terms."""
        return self.expansion(round) if isinstance(self.strategy, Expanding) else self.query

    def why(self, id: str) -> list[Reason]:
        """Why a document ranks as it does now, strongest reason first."""
        if not isinstance(self.strategy, Explaining):
            raise UnsupportedError(f"the {name_of(self.strategy)} strategy has no `why` method.")
        corpus = self.corpus()
        corpus.require(as_ids([id]))
        return self.strategy.why(corpus, self.query, self.judgments(), id)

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
        self._log.release(self._terms_of(word))

    def steering(self) -> dict[str, float | None]:
        """The steered words: None for a pinned one, 0 for a banned one, or its weight."""
        with self._lock:
            return dict(self._log.state().steering.values())

    def __repr__(self) -> str:
        return f"Review({self.query.text!r}, name={self.name!r}, strategy={name_of(self.strategy)!r})"

    def _choose(self, k: int, fresh: bool, corpus: Corpus) -> tuple[Hits, Mapping[str, float | None], int | None]:
        """The next page, the steering that it follows, and its round if it starts one."""
        with self._lock:
            state = self._log.state()
            marked, judgments, last_round = set(state.marks), self._judgments(corpus, state), state.last_round
            fresh = fresh or judgments.steering != self._page_steering
            unmarked = [] if fresh else [id for id in self._page if id not in marked]
            waiting = {id: self._page[id] for id in corpus.existing(unmarked)[:k]}
        hits = Hits()
        if len(waiting) < k:
            hits = self._rank(corpus, state.query, judgments, k - len(waiting), marked.union(waiting))
        if waiting:
            ids, scores = [*waiting, *hits.ids], [*waiting.values(), *hits.scores]
            hits = Hits.deferred(ids, scores, corpus.documents, exact=hits.exact)
        corpus.known.update(hits.ids)
        return hits, judgments.steering, None if waiting else last_round + 1

    def _mark(self, verdicts: Mapping[str, str], given: bool, notes: Mapping[str, str] | None = None) -> None:
        notes = notes or {}
        if unknown := [verdict for verdict in verdicts.values() if verdict not in VERDICTS]:
            raise InputError(f"unknown verdict {unknown[0]!r}. Choose from {', '.join(VERDICTS)}.")
        for text in notes.values():
            limits.check_note(text)
        with self._log.together():
            # Checked under the journal's lock, so that `forget` either stops this mark or erases it.
            self.corpus().require(as_ids([*verdicts, *notes]))
            labels = self._log.state().labels
            was_relevant = [id for id in verdicts if labels.get(id)]
            for id, text in notes.items():
                self._log.note(id, text)
            self._round = self.round
            self._log.mark(verdicts, self._round, given)
            self._tell_history(verdicts, was_relevant)

    def _tell_history(self, ids: Collection[str], was_relevant: Collection[str]) -> None:
        if self._reader:
            labels = self._log.state().labels
            self._reader.marked([id for id in ids if labels.get(id)], [id for id in was_relevant if not labels.get(id)])

    def _tilted(self, corpus: Corpus, query: Query) -> Query:
        return self._reader.tilt(corpus, query)[0] if self._reader else query

    def _steer(self, word: str, weight: float | None) -> None:
        words = self._terms_of(word)
        self._log.steer(words, weight, self.corpus().held(words))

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

    def _judgments(self, corpus: Corpus, state: State) -> Judgments:
        labels = dict(state.labels)
        if not corpus.known.issuperset(labels):
            labels = {id: labels[id] for id in corpus.existing(list(labels))}
        return Judgments(labels, {term: weight for term, (_, weight) in state.steering.items()})

    def _rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int, unwanted: set[str]) -> Hits:
        corpus, query = corpus.without(unwanted), self._tilted(corpus, query)
        hits = self.strategy.rank(corpus, query, judgments, k)
        if not isinstance(hits, Hits):
            hits = Hits(hits)
        if unwanted.isdisjoint(hits.ids):
            return hits if len(hits) <= k else hits[:k]
        # A user's strategy need not honour `excluded`.
        hits = Hits(self.strategy.rank(corpus, query, judgments, min(k + len(unwanted), limits.K)))
        return hits.take([at for at, id in enumerate(hits.ids) if id not in unwanted][:k])


def _verdict(relevant: bool) -> str:
    if relevant not in (True, False):
        raise InputError(f"relevant must be True or False, not {relevant!r}.")
    return "relevant" if relevant else "nonrelevant"
