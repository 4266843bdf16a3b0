"""Continuous active learning: train a classifier on the labels so far, and read what it ranks highest."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import partial
from numbers import Integral
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache

from esir.corpus import Corpus
from esir.corpus.derived import Arrays
from esir.errors import InputError
from esir.records import Hits, Judgments, Query
from esir.records.labelled import LabelledDocuments
from esir.strategies.cal.features import VERSION, PhraseSpace, WordSpace, strings
from esir.strategies.cal.learners import LinearModel, TrainingSet, ridge, svm, undersampled
from esir.strategies.cal.order import Order, classified, from_query, with_blanks_placed, with_meaning, with_random_picks
from esir.strategies.cal.pool import ScreeningPool
from esir.strategies.cal.prior import Prior
from esir.strategies.cal.training import ExternalExamples, Labels, synthetic, training_set
from esir.strategies.protocol import Reason
from esir.threads import ForkSafeLock
from esir.weighting import contenders

TRANSFERS = ("reuse", "update", "update-reuse")
_TRANSFER = "update-reuse"
_SWITCH = 5
_MOST_REASONS = 20
_ORDERS_KEPT = 4
_LEAST_ODDS, _MOST_ODDS = 4.0, 30.0
_TYPICAL = 0.75  # standard deviations of centrality

log = logging.getLogger("esir.strategies")


class _PoolCache:
    """What was derived from one pool lately. A prior's vectors go when the examples that they were made from do."""

    def __init__(self) -> None:
        self.lock = ForkSafeLock()
        self.orders: LRUCache[Hashable, Order] = LRUCache(_ORDERS_KEPT)
        self.priors: WeakKeyDictionary[LabelledDocuments, ExternalExamples] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True, kw_only=True)
class _ActiveLearning(ABC):
    """What both recipes share. The same judgments and seed always give the same ranking."""

    seed: int = 0
    presumptive: int = 100
    """How many unlabelled documents each round draws afresh and trains on as negatives."""
    prior: Any = None
    """An earlier review to learn from: a `Review`, a `Screening`, its folder or URL, its export, or a `Prior`."""
    transfer: str = _TRANSFER
    """reuse: the old labels alone, then the new alone. update: both. update-reuse: both, then the new alone."""
    switch: int = _SWITCH
    """The number of relevant documents at which reuse and update-reuse leave the old labels behind."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if field.type is int):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < 0:
                raise InputError(f"{name} must be a whole number of 0 or more, not {value!r}.")
            object.__setattr__(self, name, int(value))
        object.__setattr__(self, "transfer", str(self.transfer).lower().replace("_", "-"))
        if self.transfer not in TRANSFERS:
            raise InputError(f"unknown transfer {self.transfer!r}. Choose from {', '.join(TRANSFERS)}.")
        if self.prior is not None:
            object.__setattr__(self, "prior", Prior.of(self.prior))
        if self.prior is None and self.transfer != _TRANSFER:
            log.warning("transfer=%r has no effect without a prior.", self.transfer)
        if self.switch != _SWITCH and (self.prior is None or self.transfer == "update"):
            log.warning("switch=%d has an effect only with a prior, under reuse or update-reuse.", self.switch)

    def rank(self, corpus: Corpus, query: Query, judgments: Judgments, k: int) -> Hits:
        """The k documents to read next. With nothing relevant to learn from yet, a seeded random order."""
        pool, order = self._ordered(corpus, query, judgments)
        open_rows = pool.others(pool.rows(corpus.excluded))
        top = open_rows[contenders(order.scores[open_rows], k)]
        return corpus.hits([pool.space.ids[row] for row in top.tolist()], order.scores[top], k)

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """The document's words and phrases that weigh most with the classifier, for it and against it."""
        pool, order = self._ordered(corpus, query, judgments)
        if (row := pool.row.get(id)) is None:
            return [Reason("is not among the documents under review", 0.0)]
        if pool.blank[row]:
            return [Reason("has no words to go by, so it comes once the ranking finds less than chance would", 0.0)]
        if order.model is None or (order.drawn is not None and order.drawn[row]):
            return [Reason("was drawn at random, as nothing relevant is known yet", 0.0)]
        vector, phrases = pool.space.matrix[row], pool.space.phrases(corpus.documents([id])[id])
        parts = vector.data * (order.model.weights[vector.indices] - order.model.own_pull.get(row, 0.0) * vector.data)
        parts *= 1 if order.factors is None else order.factors[row]
        weights = {text: float(added[row]) for text, added in order.added.items()}
        for column, part in zip(vector.indices.tolist(), parts.tolist(), strict=True):
            text = f"has “{phrases[column]}”" if column in phrases else "the spelling of the title's words"
            weights[text] = weights.get(text, 0.0) + part
        strongest = sorted(weights.items(), key=lambda item: -abs(item[1]))[:_MOST_REASONS]
        return [Reason(text, weight) for text, weight in sorted(strongest, key=lambda item: -item[1]) if weight]

    @abstractmethod
    def _new_pool(self, corpus: Corpus, language: str) -> ScreeningPool: ...

    @abstractmethod
    def _classify(self, pool: ScreeningPool, examples: TrainingSet, labels: Labels) -> Order: ...

    def _labels(self, pool: ScreeningPool, judgments: Judgments) -> Labels:
        return Labels.of(pool, judgments)

    def _ordered(self, corpus: Corpus, query: Query, judgments: Judgments) -> tuple[ScreeningPool, Order]:
        """The pool and its order, which is worked out again only when what it is made from has changed."""
        corpus = corpus.matching(query.dsl)
        kind, _, language = corpus.analyzer.name.partition(":")
        pool = corpus.memo(type(self), lambda: self._new_pool(corpus, language if kind == "stem" else "english"))
        cached = corpus.memo((type(self), _PoolCache, self.seed), _PoolCache)
        labels, first = self._labels(pool, judgments), synthetic(query)
        asked = corpus.memo(
            (type(self), first), lambda: ExternalExamples.of(pool.space, LabelledDocuments([first], [True]))
        )
        with cached.lock:
            earlier = self._earlier(pool, cached, labels, judgments.prior)
            key = (self, asked, earlier, query.vector, labels.key)
            if (order := cached.orders.get(key)) is None:
                order = self._learnt(pool, labels, asked, earlier, query)
                order = cached.orders[key] = with_blanks_placed(pool, order, labels, self.seed)
        return pool, order

    def _earlier(
        self, pool: ScreeningPool, cached: _PoolCache, labels: Labels, prior: LabelledDocuments | None
    ) -> ExternalExamples | None:
        if prior is None and self.prior is not None:
            raise InputError("a strategy with a prior must be given to Index.review, which reads the prior for it.")
        if prior is None or (self.transfer != "update" and labels.found >= self.switch):
            return None
        if prior not in cached.priors:
            cached.priors[prior] = ExternalExamples.of(pool.space, prior, self.seed)
        return cached.priors[prior] if len(cached.priors[prior].relevant) else None

    def _learnt(
        self,
        pool: ScreeningPool,
        labels: Labels,
        asked: ExternalExamples,
        earlier: ExternalExamples | None,
        query: Query,
    ) -> Order:
        taught = earlier is not None and bool(earlier.relevant.any())
        learn = not (taught and self.transfer == "reuse")
        if labels.found or taught:
            external = [*[asked] * learn, *filter(None, [earlier])]
            examples = training_set(pool, labels, external, presumptive=self.presumptive, seed=self.seed, learn=learn)
            alone = examples.relevant.all()
            order = classified(pool, ridge(examples)) if alone else self._classify(pool, examples, labels)
        elif asked.relevant.any():
            order = from_query(pool, asked.vectors, labels.rows)
        elif query.vector is not None and pool.embeddings is not None:
            order = Order(np.zeros(len(pool), np.float32), LinearModel(np.zeros_like(pool.centroid), 0.0, {}))
        else:
            return Order(pool.random_scores(self.seed))
        if learn:
            order = with_meaning(pool, order, labels, query.vector)
        return with_random_picks(pool, order, labels, self.seed)


@dataclass(frozen=True, slots=True, kw_only=True)
class Cal(_ActiveLearning):
    """Ridge regression over stems, pairs of stems and the title's spelling. The likeliest document is read first."""

    name: ClassVar[str] = "cal"
    undersample: bool = False
    """Train a second time, with only the negatives that lie farthest from the boundary."""

    def _new_pool(self, corpus: Corpus, language: str) -> ScreeningPool:
        def fit() -> Arrays:
            fitted = PhraseSpace.fit(corpus.scan(), language)
            ids = strings(fitted, "ids") if corpus.has_dense else []
            return {**fitted, "embeddings": corpus.embeddings(ids)} if ids else fitted

        fitted = corpus.saved(f"{self.name} {VERSION} {language}", fit)
        return ScreeningPool(PhraseSpace(fitted, language), fitted.get("embeddings"))

    def _labels(self, pool: ScreeningPool, judgments: Judgments) -> Labels:
        labels = Labels.of(pool, judgments)
        return labels.in_whole_batches() if labels.found else labels

    def _classify(self, pool: ScreeningPool, examples: TrainingSet, labels: Labels) -> Order:
        # Negatives push a model away from the pool's typical record. Where the included are typical, as in a search's
        # results, that misleads, and where they are a niche it helps. So the finds so far set the negatives' weight.
        central = pool.standard_centrality[examples.rows[examples.relevant & (examples.rows >= 0)]]
        typical = np.clip(central.mean() / _TYPICAL, 0, 1) if len(central) else 0.5
        fit = partial(ridge, odds=_LEAST_ODDS * (_MOST_ODDS / _LEAST_ODDS) ** float(typical))
        return classified(pool, undersampled(fit, examples) if self.undersample else fit(examples))


@dataclass(frozen=True, slots=True, kw_only=True)
class Fastread(_ActiveLearning):
    """The recipe of Yu, Kraft and Menzies: a linear SVM over word counts.

    Until `stable` documents are relevant, it reads where the classifier is least sure. From then on it undersamples
    aggressively, and reads where the classifier is surest.
    """

    name: ClassVar[str] = "fastread"
    stable: int = 10

    def _new_pool(self, corpus: Corpus, language: str) -> ScreeningPool:
        fitted = corpus.saved(f"{self.name} {VERSION} {language}", lambda: WordSpace.fit(corpus.scan(), language))
        return ScreeningPool(WordSpace(fitted))

    def _classify(self, pool: ScreeningPool, examples: TrainingSet, labels: Labels) -> Order:
        if labels.found >= self.stable:
            return classified(pool, undersampled(svm, examples))
        order = classified(pool, svm(examples))
        # Before the first find there is no boundary to be unsure about, only an old model to follow.
        return replace(order, scores=-np.abs(order.scores)) if labels.found else order
