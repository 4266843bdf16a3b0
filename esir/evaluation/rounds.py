"""What one strategy scored in one round, topic by topic."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from esir.errors import InputError
from esir.evaluation.metrics import RECALL_LEVELS, Confusion, Graded, measure_name, set_confusion
from esir.evaluation.simulation import Step, remaining_grades


@dataclass(frozen=True, slots=True)
class TopicScores:
    """One topic's run and its scores."""

    run: list[str] = field(repr=False)
    judged: Mapping[str, bool] = field(repr=False)
    scores: Mapping[str, float]
    baseline: float
    """AP with no feedback, under the same protocol."""
    curve: Sequence[float] = field(repr=False)
    confusion: Confusion

    @property
    def gain(self) -> float:
        """What feedback added to AP."""
        return self.scores["AP"] - self.baseline


@dataclass(frozen=True, slots=True)
class StepScorer:
    """Scores a topic's round. The confusion matrix takes the first `cutoff` results as returned, of all `documents`."""

    protocol: str
    measures: Sequence[str]
    cutoff: int
    documents: int

    def score(self, step: Step, all_grades: Mapping[str, int]) -> TopicScores | None:
        """The step's outcome, or None when the protocol has left nothing to find."""
        grades = remaining_grades(all_grades, step.judged, self.protocol)
        if not grades:
            return None
        graded = Graded.of(step.run, grades)
        documents = self.documents - (len(step.judged) if self.protocol == "residual" else 0)
        relevant = (id for id, grade in grades.items() if grade >= 1)
        return TopicScores(
            step.run,
            step.judged,
            {name: graded.measure(name) for name in self.measures},
            Graded.of(step.baseline, grades).measure("AP"),
            graded.curve(),
            set_confusion(step.run[: self.cutoff], relevant, documents),
        )


@dataclass(frozen=True, slots=True)
class Round:
    """One strategy after `number` rounds of feedback. Means are over topics, and 0 when no topic is left."""

    strategy: str
    number: int
    topics: Mapping[str, TopicScores] = field(repr=False)

    def mean(self, measure: str = "AP") -> float:
        """The mean of a measure. That of `AP` is MAP."""
        name = measure_name(measure)
        if any(name not in outcome.scores for outcome in self.topics.values()):
            raise InputError(f"{name} was not measured. Ask for it with measures=[{name!r}].")
        return _mean(outcome.scores[name] for outcome in self.topics.values())

    @property
    def baseline(self) -> float:
        """MAP with no feedback, under the same protocol. Only under `residual` does it differ from round 0's."""
        return _mean(outcome.baseline for outcome in self.topics.values())

    @property
    def curve(self) -> list[float]:
        """Mean interpolated precision at each of `metrics.RECALL_LEVELS`."""
        curves = [outcome.curve for outcome in self.topics.values()] or [[0.0] * len(RECALL_LEVELS)]
        return [float(precision) for precision in np.mean(curves, axis=0)]

    @property
    def confusion(self) -> Confusion:
        """The sum of the topics' confusion matrices."""
        return sum((outcome.confusion for outcome in self.topics.values()), Confusion())


def _mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [0.0])
