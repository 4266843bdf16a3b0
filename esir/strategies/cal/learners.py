"""Linear classifiers for a few relevant examples among many others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from esir.records.counts import Floats, Ints
from esir.strategies.matrices import Flags, Matrix

_MEAN_COST = 0.22
_INTERCEPT_FEATURE_SQUARED = 0.1
_TOLERANCE = 0.01
_MOST_STEPS = 30


@dataclass(frozen=True, slots=True, eq=False)
class TrainingSet:
    """The vectors that a classifier learns from, with their labels."""

    vectors: Matrix
    relevant: Flags
    weights: Floats
    """How much each counts beside the others of its class, by its kind and its age."""
    strengths: Floats
    """How much the caller says that each label counts."""
    rows: Ints
    """Each one's row in the pool, or -1 for one from outside."""
    presumed: Flags
    """Which are presumptive negatives."""

    def take(self, at: Ints) -> "TrainingSet":
        """Only these."""
        return TrainingSet(*(getattr(self, field.name)[at] for field in fields(self)))


@dataclass(frozen=True, slots=True, eq=False)
class LinearModel:
    """A score is `vector @ weights + intercept`, and the boundary between the classes is at 0."""

    weights: Floats
    intercept: float
    own_pull: dict[int, float]
    """By row in the pool: how much of its own vector a presumptive negative has put into `weights`."""

    def scores(self, vectors: Matrix) -> Floats:
        """One score a row."""
        scores: Floats = vectors @ self.weights
        return scores + np.float32(self.intercept)


def ridge(examples: TrainingSet, odds: float = 9.0) -> LinearModel:
    """Weighted ridge regression on labels of ±1, in which the relevant examples weigh `odds` times the others.

    It solves the dual, (X·Xᵀ + diag(1 / cost))·a = y, by conjugate gradients. The penalty is strong enough that a
    handful of steps suffice, so each model is trained from nothing.
    """
    vectors, transposed, relevant = examples.vectors, examples.vectors.T, examples.relevant
    counts = examples.weights * examples.strengths
    totals = np.bincount(relevant, counts, minlength=2) * (1 + odds) / [1, odds]
    slack = (totals[relevant.astype(int)] / (counts * _MEAN_COST * len(relevant))).astype(np.float32)

    dual, weights = np.zeros(len(relevant), np.float32), np.zeros(vectors.shape[1], np.float32)
    residual = np.where(relevant, np.float32(1), np.float32(-1))
    diagonal = slack + 1
    direction = residual / diagonal
    error = first_error = residual @ direction
    for _ in range(_MOST_STEPS):
        moved = transposed @ direction
        response = vectors @ moved + _INTERCEPT_FEATURE_SQUARED * direction.sum() + slack * direction
        step = error / (direction @ response)
        dual += step * direction
        weights += step * moved
        residual -= step * response
        previous, error = error, residual @ (residual / diagonal)
        if error <= _TOLERANCE**2 * first_error:
            break
        direction = residual / diagonal + error / previous * direction

    own_pull = dict(zip(examples.rows[examples.presumed].tolist(), dual[examples.presumed].tolist(), strict=True))
    return LinearModel(weights, _INTERCEPT_FEATURE_SQUARED * float(dual.sum()), own_pull)


def svm(examples: TrainingSet) -> LinearModel:
    """A soft-margin linear support vector machine, with both classes weighing the same."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    machine = LinearSVC(loss="hinge", class_weight="balanced", tol=0.01, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(examples.vectors, examples.relevant, examples.strengths)
    return LinearModel(machine.coef_[0].astype(np.float32), float(machine.intercept_[0]), {})


def undersampled(fit: Callable[[TrainingSet], LinearModel], examples: TrainingSet) -> LinearModel:
    """Fit again with only as many negatives as there are positives: those farthest from the first boundary."""
    model = fit(examples)
    positives, negatives = np.flatnonzero(examples.relevant), np.flatnonzero(~examples.relevant)
    if len(negatives) <= len(positives):
        return model
    farthest = np.argsort(model.scores(examples.vectors)[negatives], kind="stable")[: len(positives)]
    return fit(examples.take(np.concatenate([positives, negatives[farthest]])))
