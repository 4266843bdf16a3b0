"""A model as the judge: asking it, turning its scores into feedback, and combining them with the strategy's order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from esir.errors import InputError
from esir.records import Document, Judgments
from esir.records.counts import Floats

Judge = Callable[[str, Sequence[Document]], Sequence[float]]
"""Scores documents for a query. Higher is better, on any scale, or True and False."""

_SHARPNESS = 1.5
_LEAST_WEIGHT = 0.2
_JUDGE_WEIGHT = 0.7
_RANK_OFFSET = 3
_KEPT = "Its earlier scores are kept, and run() goes on from them."


class JudgeError(InputError):
    """The judge raised an error, or did not return one finite score for each document."""


def ask(judge: Judge, text: str, documents: Sequence[Document]) -> dict[str, float]:
    """The judge's scores by id."""
    try:
        answer = judge(text, documents)
        # The work of a generator is done here, so its errors are the judge's too.
        answer = list(answer) if isinstance(answer, Iterator) else answer
    except Exception as error:
        raise JudgeError(f"the judge raised {error!r:.200}. {_KEPT}") from error
    try:
        if isinstance(answer, (str, Mapping)):
            raise TypeError
        scores = [float(score) for score in answer]
    except (TypeError, ValueError) as error:
        raise JudgeError(f"the judge must return a list of numbers or booleans, not {answer!r:.60}. {_KEPT}") from error
    if len(scores) != len(documents):
        raise JudgeError(f"the judge returned {len(scores)} scores for {len(documents)} documents. {_KEPT}")
    for document, score in zip(documents, scores, strict=True):
        if not np.isfinite(score):
            raise JudgeError(f"the judge gave {document.id!r} the score {score}. {_KEPT}")
    return {document.id: score for document, score in zip(documents, scores, strict=True)}


def with_scores(judgments: Judgments, scores: Mapping[str, float]) -> Judgments:
    """People's judgments, and the model's scores as weighted labels. A person's label overrules the model."""
    z = _z_scores(scores)
    if not z.any():
        return judgments
    softmax = dict(zip(scores, np.exp(_SHARPNESS * (z - z.max())).tolist(), strict=True))
    labels = {id: True for id, weight in softmax.items() if weight >= _LEAST_WEIGHT}
    weights = {id: softmax[id] for id in labels if id not in judgments.labels}
    return replace(judgments, labels={**labels, **judgments.labels}, weights=weights)


def fused(before: Sequence[str], after: Sequence[str], scores: Mapping[str, float]) -> dict[str, float]:
    """Final scores, from the strategy's orders before and after it learnt from the judge, and from the judge."""
    place_before, place_after = ({id: rank for rank, id in enumerate(ids)} for ids in (before, after))
    z = dict(zip(scores, _z_scores(scores).tolist(), strict=True))
    unjudged = min(z.values(), default=0.0) / 2
    final = {}
    for id in dict.fromkeys([*after, *scores]):
        ranks = [place_after.get(id, len(after))] + ([place_before.get(id, len(before))] if id in z else [])
        final[id] = _JUDGE_WEIGHT * z.get(id, unjudged) - float(np.log(np.array(ranks) + _RANK_OFFSET).mean())
    return final


def _z_scores(scores: Mapping[str, float]) -> Floats:
    values = np.fromiter(scores.values(), float)
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    values /= np.abs(values).max()  # Squares of very large scores would overflow.
    z: Floats = (values - values.mean()) / values.std()
    return z
