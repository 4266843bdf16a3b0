"""The marks that `auto` learns from, and how far it believes each."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from esir.corpus import Corpus
from esir.records import Judgments
from esir.strategies.auto.likeness import Likeness
from esir.strategies.auto.steering import Bans
from esir.strategies.feedback import tf_idf, unit_cells

_LATEST = 300  # marks of each verdict, which bounds the cost of a round
_ODDS = 20  # that a mark is right, before the others are looked at


def latest(judgments: Judgments) -> Judgments:
    """The latest marks in the order of their ids. The strongest of each verdict has a weight of 1."""
    strengths = {}
    for ids in (judgments.relevant, judgments.nonrelevant):
        kept = [id for id in ids if judgments.weight(id) > 0][-_LATEST:]
        greatest = max(map(judgments.weight, kept), default=1.0)
        strengths.update({id: judgments.weight(id) / greatest for id in kept})
    return Judgments({id: judgments.labels[id] for id in sorted(strengths)}, judgments.steering, strengths)


def doubted(corpus: Corpus, examples: Judgments, typed: Collection[str], bans: Bans, doubt: float) -> Judgments:
    """The examples, with less weight for a mark when the documents that are like it have the other verdict."""
    if not (doubt and examples.relevant and examples.nonrelevant):
        return examples
    ids = list(examples.labels)
    documents = bans.silence(corpus, tf_idf(corpus.vectors(ids, "bm25"), len(corpus)))
    # All results have the typed words, whatever they are about.
    untyped = ~np.isin(documents.counts.columns, documents.counts.find(typed))
    likeness = Likeness(documents.counts, unit_cells(documents) * untyped).rows(np.arange(len(ids)))
    np.fill_diagonal(likeness, 0)
    signs, strengths = np.where(list(examples.labels.values()), 1, -1), np.array(list(map(examples.weight, ids)))
    against = np.clip(-doubt * signs * (likeness @ (signs * strengths)), 0, 10)
    belief = (_ODDS + 1) / (_ODDS + np.exp(against))
    return replace(examples, weights=dict(zip(ids, (strengths * belief).tolist(), strict=True)))
