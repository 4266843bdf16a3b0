"""The probe: logistic regression from a word's vector to whether it has the property, beside two controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esir.errors import InputError
from esir.evaluation.metrics import confusion
from esir.probing.lists import Coverage, Lists
from esir.probing.steps import check_seed
from esir.records.counts import Floats

MEASURES = ("precision", "recall", "f1", "accuracy")
FOLDS = 5
SHUFFLES = 10  # for each seed, as one shuffle of a short list says little
_RESAMPLES = 2000

Bools = NDArray[np.bool_]
WordVectors = Mapping[str, Floats]


class Spread(NamedTuple):
    """A measure's mean over the seeds, and its sample standard deviation (None for one seed)."""

    mean: float
    sd: float | None

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.sd is None else f" ± {self.sd:.2f}")


class F1Difference(NamedTuple):
    """A difference in F1, with its 95% interval from resampling the scored words and the seeds."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.2f} (95% interval {self.low:+.2f} to {self.high:+.2f})"


@dataclass(frozen=True, slots=True, eq=False)
class Predictions:
    """One predictor's output, `predicted[seed, repeat, word]`, and the true labels, `truth[word]`."""

    truth: Bools
    predicted: Bools

    def by_seed(self, measure: str = "f1") -> list[float]:
        """Precision, recall, f1 or accuracy under each seed."""
        if measure not in MEASURES:
            raise InputError(f"unknown measure {measure!r}. Choose from {', '.join(MEASURES)}.")
        return [
            fmean(getattr(confusion(self.truth, predicted), measure) for predicted in repeats)
            for repeats in self.predicted
        ]

    def spread(self, measure: str = "f1") -> Spread:
        """A measure over all seeds."""
        values = self.by_seed(measure)
        return Spread(fmean(values), stdev(values) if len(values) > 1 else None)

    def gain_over(self, other: "Predictions") -> F1Difference:
        """How much higher its F1 is than another's on the same words and seeds.

        Short lists make F1 far less certain than the spread over seeds suggests, and this interval shows that.
        """
        seeds, _, words = self.predicted.shape
        if len(other.predicted) != seeds or not np.array_equal(self.truth, other.truth):
            raise InputError("predictions can be compared only on the same words and seeds.")
        random = np.random.default_rng(0)
        gains = []
        for _ in range(_RESAMPLES):
            drawn = np.bincount(random.integers(words, size=words), minlength=words)
            gains.append((self._f1(drawn) - other._f1(drawn))[random.integers(seeds, size=seeds)].mean())
        low, high = np.quantile(gains, [0.025, 0.975])
        return F1Difference(self.spread().mean - other.spread().mean, float(low), float(high))

    def _f1(self, drawn: NDArray[Any]) -> Floats:
        """F1 by seed, where each word counts as often as it was drawn."""
        positives = drawn * self.truth
        f1: Floats = (2 * (self.predicted @ positives) / np.maximum(self.predicted @ drawn + positives.sum(), 1)).mean(
            axis=1
        )
        return f1


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """The probe and its controls on the `words` that were scored."""

    words: Sequence[str]
    coverage: Sequence[Coverage]
    probe: Predictions
    shuffled: Predictions
    always_yes: Predictions

    @property
    def predictors(self) -> dict[str, Predictions]:
        """All three, by name."""
        return {"probe": self.probe, "shuffled labels": self.shuffled, "always yes": self.always_yes}


def probe(vectors: WordVectors | Sequence[WordVectors], lists: Lists, *, seeds: Sequence[int] = (0, 1, 2)) -> Scores:
    """Learn the property from the train list and score the test list; with no test list, cross-validate.

    `vectors` maps the lists' words to vectors: one mapping for all seeds, or one for each. Unknown words are left out.
    """
    from threadpoolctl import threadpool_limits

    check_seeds(seeds)
    models = [vectors] * len(seeds) if isinstance(vectors, Mapping) else vectors
    if len(models) != len(seeds):
        raise InputError(f"there are {len(models)} sets of vectors for {len(seeds)} seeds.")
    known = {word for word in lists.words if all(word in model for model in models)}
    coverage = lists.require_coverage(known)
    train, test = ([word for word in labels if word in known] for labels in (lists.train, lists.test))
    truth = np.array([lists.labels[word] for word in train + test])
    first_scored = len(train) if test else 0
    predicted = []
    with threadpool_limits(1):
        for model, seed in zip(models, seeds, strict=True):
            features = _unit_rows([model[word] for word in train + test])
            predicted.append(_predict(features, truth, _splits(truth, len(train), seed), seed)[:, first_scored:])
    predictions, truth = np.array(predicted), truth[first_scored:]
    real, shuffled = predictions[:, :1], predictions[:, 1:]
    return Scores(test or train, coverage, *(Predictions(truth, part) for part in (real, shuffled, np.ones_like(real))))


def check_seeds(seeds: Sequence[int]) -> None:
    """Refuse seeds that are missing, repeated or out of range."""
    for seed in seeds:
        check_seed(seed)
    if not seeds or len(set(seeds)) < len(seeds):
        raise InputError("give one seed or more, all different.")


def _unit_rows(vectors: Sequence[Floats]) -> Floats:
    """A vector's length mostly tells how frequent its word is, so the probe does not see it."""
    from sklearn.preprocessing import normalize

    if len({np.shape(vector) for vector in vectors}) > 1 or not np.isfinite(vectors).all():
        raise InputError("word vectors must be finite and all of one length.")
    rows: Floats = normalize(np.array(vectors, float))
    return rows


def _splits(truth: Bools, trained: int, seed: int) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    from sklearn.model_selection import StratifiedKFold

    if trained < len(truth):
        return [(np.arange(trained), np.arange(trained, len(truth)))]
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(truth, truth))


def _predict(features: Floats, truth: Bools, splits: list[tuple[NDArray[Any], NDArray[Any]]], seed: int) -> Bools:
    """One row of predictions learnt from the true labels, then one for each shuffle of them."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    random = np.random.default_rng(seed)
    predicted = np.zeros((1 + SHUFFLES, len(truth)), bool)
    for train_rows, test_rows in splits:
        # Unscaled, unit vectors are so short that the penalty leaves only the majority answer.
        scaled = StandardScaler().fit(features[train_rows]).transform(features)
        for row in range(len(predicted)):
            labels = random.permutation(truth[train_rows]) if row else truth[train_rows]
            predicted[row, test_rows] = (
                LogisticRegression(max_iter=1000).fit(scaled[train_rows], labels).predict(scaled[test_rows])
            )
    return predicted
