"""A model as the judge: asking it, turning its scores into feedback, and combining them with the strategy's order."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

import numpy as np

from esir.errors import InputError
from esir.records import Document, Judgments
from esir.records.counts import Floats
from esir.records.table import printable

Judge = Callable[[str, Sequence[Document]], Sequence[float]]
"""Scores documents for a query. Higher is better, on any scale, or True and False."""

# `python -m benchmarks.judge` measures these. One set serves every collection and judge.
_SHARPNESS = 2.0
_LEAST_WEIGHT = 0.2
_UNJUDGED = -1.0
_UNANIMOUS = 20.0  # the z-score of verdicts that are all True, which outweighs any rank
_RANK_OFFSET = 3
_KEPT = "Its earlier scores are kept, and run() goes on from them."


class JudgeError(InputError):
    """The judge raised an error, or did not return one finite score for each document."""


def ask(judge: Judge, text: str, documents: Sequence[Document]) -> dict[str, float]:
    """The judge's scores by id."""
    try:
        answer = judge(text, list(documents))
        # The work of a generator is done here, so its errors are the judge's too.
        answer = list(answer) if isinstance(answer, Iterator) else answer
    except Exception as error:
        raise JudgeError(f"the judge raised {error!r:.200}. {_KEPT}") from error
    try:
        if isinstance(answer, (str, Mapping, Set)):
            raise TypeError
        scores = [float(score) for score in answer]
    except (TypeError, ValueError, OverflowError) as error:
        shown = printable(repr(answer), 60)
        raise JudgeError(f"the judge must return a list of numbers or booleans, not {shown}. {_KEPT}") from error
    if len(scores) != len(documents):
        raise JudgeError(f"the judge returned {len(scores)} scores for {len(documents)} documents. {_KEPT}")
    for document, score in zip(documents, scores, strict=True):
        if not math.isfinite(score):
            raise JudgeError(f"the judge gave {document.id!r} the score {score}. {_KEPT}")
    return {document.id: score for document, score in zip(documents, scores, strict=True)}


def with_scores(judgments: Judgments, scores: Mapping[str, float]) -> Judgments:
    """People's judgments, and the model's best documents as relevant, weighted by a softmax of their z-scores.

    Low scores teach nothing. They go to documents that are near the topic, and pushing those away loses recall.
    """
    z = _verdicts(scores)
    if z.max(initial=0) <= 0:
        return judgments
    softmax = zip(scores, np.exp(_SHARPNESS * (z - z.max())).tolist(), strict=True)
    weights = {id: weight for id, weight in softmax if weight >= _LEAST_WEIGHT and id not in judgments.labels}
    return replace(judgments, labels={**dict.fromkeys(weights, True), **judgments.labels}, weights=weights)


def is_informative(scores: Mapping[str, float]) -> bool:
    """Whether the scores say anything about any document."""
    return bool(_verdicts(scores).any())


def fused(ranking: Sequence[str], scores: Mapping[str, float], matches: Mapping[str, float]) -> dict[str, float]:
    """Final scores, from the strategy's ranking, the judge's scores, and how well the judged match the query itself."""
    verdicts, own = _verdicts(scores), _z_scores({id: matches.get(id, 0.0) for id in scores})
    # When the judge rejects the best matches, the query's words are misleading, and the match counts for less.
    trust = np.clip(1 + 2 * np.mean(verdicts * own), 0, 1)
    evidence = dict(zip(scores, (verdicts + trust * own).tolist(), strict=True))
    ranks = dict.fromkeys(scores, len(ranking)) | {id: rank for rank, id in enumerate(ranking)}
    return {id: evidence.get(id, _UNJUDGED) - math.log(rank + _RANK_OFFSET) for id, rank in ranks.items()}


def _verdicts(scores: Mapping[str, float]) -> Floats:
    """The z-scores. Equal scores say nothing, unless they are all True or all False."""
    distinct = set(scores.values())
    if distinct in ({0}, {1}):
        return np.full(len(scores), _UNANIMOUS if distinct == {1} else -_UNANIMOUS)
    return _z_scores(scores)


def _z_scores(scores: Mapping[str, float]) -> Floats:
    values = np.fromiter(scores.values(), float)
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    values /= np.abs(values).max()  # Squares of very large scores would overflow.
    z: Floats = (values - values.mean()) / values.std()
    return z
