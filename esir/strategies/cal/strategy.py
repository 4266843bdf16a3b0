"""Continuous active learning: train a classifier on every label so far, and read what it ranks highest."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from importlib import import_module
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from esir.corpus import Corpus
from esir.errors import InputError
from esir.records import Document, Hits, Judgments, Query
from esir.records.counts import Floats
from esir.records.labelled import LabelledDocuments
from esir.strategies.cal.features import PhraseSpace, Space, WordSpace
from esir.strategies.cal.learners import Model, TrainingSet, ridge, svm, undersampled
from esir.strategies.cal.prior import Prior
from esir.strategies.cal.training import Outside, Pool, synthetic
from esir.strategies.protocol import Reason
from esir.weighting import contenders

TRANSFERS = ("reuse", "update", "update-reuse")
_TRANSFER = "update-reuse"
_SWITCH = 5
_MOST_REASONS = 20

log = logging.getLogger("esir.strategies")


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
        pool = self._pool(corpus)
        model = self._model(corpus, pool, query, judgments)
        if model is None:
            scores: Floats = np.empty(len(pool.row))
            scores[pool.by_id] = np.random.default_rng(self.seed).random(len(scores))
        else:
            scores = self._priorities(pool.scores(model), sum(judgments.labels.values()))
        open_rows = pool.others(pool.rows(corpus.excluded))
        top = open_rows[contenders(scores[open_rows], k)]
        return corpus.hits([pool.space.ids[row] for row in top.tolist()], scores[top], k)

    def why(self, corpus: Corpus, query: Query, judgments: Judgments, id: str) -> list[Reason]:
        """The document's words and phrases that weigh most with the classifier, for it and against it."""
        pool = self._pool(corpus)
        model = self._model(corpus, pool, query, judgments)
        if model is None:
            return [Reason("was drawn at random, as nothing relevant is known yet", 0.0)]
        document = corpus.documents([id])[id]
        vector, phrases = pool.space.embed([document]), pool.space.phrases(document)
        own_pull = model.own_pull.get(pool.row.get(id, -1), 0.0)
        parts = vector.data * (model.weights[vector.indices] - own_pull * vector.data)
        weights: dict[str, float] = {}
        for column, part in zip(vector.indices.tolist(), parts.tolist(), strict=True):
            text = f"has “{phrases[column]}”" if column in phrases else "the spelling of the title's words"
            weights[text] = weights.get(text, 0.0) + part
        strongest = sorted(weights.items(), key=lambda item: -abs(item[1]))[:_MOST_REASONS]
        return [Reason(text, weight) for text, weight in sorted(strongest, key=lambda item: -item[1]) if weight]

    @abstractmethod
    def _space(self, documents: Iterable[Document], language: str) -> Space: ...

    @abstractmethod
    def _fit(self, examples: TrainingSet, found: int) -> Model: ...

    def _priorities(self, scores: Floats, found: int) -> Floats:
        return scores

    def _pool(self, corpus: Corpus) -> Pool:
        kind, _, language = corpus.analyzer.name.partition(":")
        language = language if kind == "stem" else "english"
        return corpus.memo(type(self), lambda: Pool(self._space(corpus.scan(), language)))

    def _model(self, corpus: Corpus, pool: Pool, query: Query, judgments: Judgments) -> Model | None:
        first, found = synthetic(query), sum(judgments.labels.values())
        outside = [
            corpus.memo((type(self), first), lambda: Outside.of(pool.space, LabelledDocuments([first], [True]), 0))
        ]
        learn = True
        if self.prior is not None and (self.transfer == "update" or found < self.switch):
            given = (
                getattr(judgments, "prior", None)
                or corpus.memo(
                    self.prior,
                    lambda: import_module("esir.index.priors").prior_source(self, import_module("esir").open),
                )()
            )
            earlier = pool.outside(given, self.seed)
            if self.transfer == "reuse" and earlier.relevant.any():
                outside, learn = [], False
            outside.append(earlier)
        examples = pool.examples(judgments, outside, presumptive=self.presumptive, seed=self.seed, learn=learn)
        if not examples.relevant.any():
            return None
        return ridge(examples) if examples.relevant.all() else self._fit(examples, found)


@dataclass(frozen=True, slots=True, kw_only=True)
class Cal(_ActiveLearning):
    """Ridge regression over stems, pairs of stems and the title's spelling. The likeliest document is read first."""

    name: ClassVar[str] = "cal"
    undersample: bool = False
    """Train a second time, with only the negatives that lie farthest from the boundary."""

    def _space(self, documents: Iterable[Document], language: str) -> Space:
        return PhraseSpace(documents, language)

    def _fit(self, examples: TrainingSet, found: int) -> Model:
        return undersampled(ridge, examples) if self.undersample else ridge(examples)


@dataclass(frozen=True, slots=True, kw_only=True)
class Fastread(_ActiveLearning):
    """The recipe of Yu, Kraft and Menzies: a linear SVM over word counts.

    Until `stable` documents are relevant, it reads where the classifier is least sure. From then on it undersamples
    aggressively, and reads where the classifier is surest.
    """

    name: ClassVar[str] = "fastread"
    stable: int = 10

    def _space(self, documents: Iterable[Document], language: str) -> Space:
        return WordSpace(documents, language)

    def _fit(self, examples: TrainingSet, found: int) -> Model:
        return undersampled(svm, examples) if found >= self.stable else svm(examples)

    def _priorities(self, scores: Floats, found: int) -> Floats:
        # Before the first find there is no boundary to be unsure about, only a query or an old model to follow.
        return -np.abs(scores) if 0 < found < self.stable else scores
