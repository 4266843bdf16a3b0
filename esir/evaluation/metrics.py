"""Effectiveness measures, with the names and values of ir_measures and trec_eval. No I/O."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from esir.errors import InputError
from esir.formats.runs import Ranking, ranked
from esir.records import Qrels
from esir.records.counts import Floats

RECALL_LEVELS = tuple(step / 20 for step in range(21))
NEED_QRELS = ("Judged", "Bpref")
"""The measures that tell a document judged not relevant from one that nobody judged."""


@dataclass(frozen=True, slots=True)
class Confusion:
    """The four counts of a yes-or-no decision. Matrices add up. A ratio with nothing under it is 0."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0

    @property
    def precision(self) -> float:
        """The share of what was returned that is relevant."""
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        """The share of what is relevant that was returned."""
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def accuracy(self) -> float:
        """The share of all decisions that were right."""
        return _ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn, self.tn + other.tn)


def confusion(truth: Iterable[object], predicted: Iterable[object]) -> Confusion:
    """Compare two equally long series of true and false values."""
    pairs = Counter(zip(map(bool, truth), map(bool, predicted), strict=True))
    return Confusion(pairs[True, True], pairs[False, True], pairs[True, False], pairs[False, False])


def set_confusion(returned: Iterable[str], relevant: Iterable[str], documents: int = 0) -> Confusion:
    """Compare a set of results with the relevant set, in a collection of so many documents."""
    got, wanted = set(returned), set(relevant)
    return Confusion(len(got & wanted), len(got - wanted), len(wanted - got), max(documents - len(got | wanted), 0))


@dataclass(frozen=True, slots=True, eq=False)
class Graded:
    """A ranking as the measures see it: the gain at each rank, and the gains of all relevant documents, best first."""

    gains: Floats
    ideal: Floats
    grades: Floats
    """The grade at each rank, or NaN where there is none."""
    rejected: int
    """How many documents have the grade 0. To trec_eval's bpref, a negative grade is no judgment."""

    @classmethod
    def of(cls, ranking: Sequence[str], grades: Mapping[str, int]) -> "Graded":
        """Grade a ranking. A document is relevant from grade 1 up, and one with no grade is not."""
        found = np.array([grades.get(id, np.nan) for id in ranking], float)
        given = np.sort(np.fromiter(grades.values(), float))[::-1]
        rejected = int(np.count_nonzero((given >= 0) & (given < 1)))
        return cls(np.where(found >= 1, found, 0), given[given >= 1], found, rejected)

    def measure(self, name: str) -> float:
        """One measure by its name, such as `AP` or `nDCG@10`."""
        function, k = _parse(name)
        return function(self, k)

    def found(self, k: int | None = None) -> int:
        """How many of the first k are relevant."""
        return int(np.count_nonzero(self.gains[:k]))

    def precisions(self, k: int | None = None) -> Floats:
        """The precision at each relevant document among the first k."""
        ranks = np.flatnonzero(self.gains[:k]) + 1
        return np.arange(1, len(ranks) + 1, dtype=float) / ranks

    def curve(self, levels: Sequence[float] = RECALL_LEVELS) -> list[float]:
        """Interpolated precision: the best precision at each level of recall or beyond."""
        best = np.maximum.accumulate(self.precisions()[::-1])[::-1]
        # Adding 0.9 is how trec_eval 9, and so ir_measures, rounds a level up to a number of documents.
        needed = (max(int(level * len(self.ideal) + 0.9), 1) for level in levels)
        return [float(best[count - 1]) if count <= len(best) else 0.0 for count in needed]


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _dcg(gains: Floats) -> float:
    return float(np.sum(gains / np.log2(np.arange(len(gains)) + 2)))


def _precision(graded: Graded, k: int | None) -> float:
    return _ratio(graded.found(k), k or len(graded.gains))


def _recall(graded: Graded, k: int | None) -> float:
    return _ratio(graded.found(k), len(graded.ideal))


def _f1(graded: Graded, k: int | None) -> float:
    return _ratio(2 * graded.found(k), (k or len(graded.gains)) + len(graded.ideal))


def _judged(graded: Graded, k: int | None) -> float:
    return _ratio(np.isfinite(graded.grades[:k]).sum(), len(graded.grades[:k]))


def _bpref(graded: Graded, _: int | None) -> float:
    relevant = len(graded.ideal)
    rejected_above = np.cumsum((graded.grades >= 0) & (graded.grades < 1))[graded.gains > 0]
    return _ratio(np.sum(1 - np.minimum(rejected_above, relevant) / max(min(graded.rejected, relevant), 1)), relevant)


_Measure = Callable[[Graded, int | None], float]
_ANY_DEPTH: dict[str, _Measure] = {
    "AP": lambda graded, k: _ratio(graded.precisions(k).sum(), len(graded.ideal)),
    "nDCG": lambda graded, k: _ratio(_dcg(graded.gains[:k]), _dcg(graded.ideal[:k])),
    "RR": lambda graded, k: float(graded.precisions(k)[:1].sum()),
    "Judged": _judged,
}
_AT_K: dict[str, _Measure] = {
    **_ANY_DEPTH,
    "P": _precision,
    "R": _recall,
    "F1": _f1,
    "Success": lambda graded, k: float(graded.found(k) > 0),
}
_WHOLE_RUN: dict[str, _Measure] = {
    **_ANY_DEPTH,
    "SetP": _precision,
    "SetR": _recall,
    "SetF": _f1,
    "Bpref": _bpref,
    "Rprec": lambda graded, _: _recall(graded, len(graded.ideal)),
}
_SPELLINGS = {name.lower(): name for name in (*_AT_K, *_WHOLE_RUN)} | {"map": "AP", "mrr": "RR"}


def measure_name(name: str) -> str:
    """A measure's one spelling: `map` gives `AP`, and `ndcg@10` gives `nDCG@10`. Refuses an unknown one."""
    if match := re.fullmatch(r"(\w+)(@[1-9][0-9]{0,8})?", str(name).strip()):
        family = _SPELLINGS.get(match[1].lower(), "")
        if family in (_AT_K if match[2] else _WHOLE_RUN):
            return family + (match[2] or "")
    known = ", ".join([*_WHOLE_RUN, *(f"{family}@k" for family in _AT_K)])
    raise InputError(f"unknown measure {name!r}. Choose from {known}.")


def _parse(name: str) -> tuple[_Measure, int | None]:
    family, _, k = measure_name(name).partition("@")
    return (_AT_K[family], int(k)) if k else (_WHOLE_RUN[family], None)


@dataclass(frozen=True, slots=True)
class RunScores:
    """A run's measures by topic, and the topics that were left out because nothing is judged for them."""

    by_topic: Mapping[str, Mapping[str, float]]
    left_out: Sequence[str]

    def mean(self, measure: str = "AP") -> float:
        """The mean over the topics that were scored."""
        name = measure_name(measure)
        return fmean([scores[name] for scores in self.by_topic.values()] or [0.0])


def score_run(run: Mapping[str, Ranking], qrels: Qrels, *, measures: str | Iterable[str] = ("AP",)) -> RunScores:
    """Score every topic of the qrels, as `trec_eval -c` does: one that the run lacks scores 0.

    A topic's ranking is its ids, best first, or a mapping of ids to scores.
    """
    names = list(map(measure_name, [measures] if isinstance(measures, str) else measures))
    graded = {topic: Graded.of(ranked(topic, run.get(topic, [])), grades) for topic, grades in qrels.items() if grades}
    by_topic = {topic: {name: ranking.measure(name) for name in names} for topic, ranking in graded.items()}
    return RunScores(by_topic, [topic for topic in run if topic not in by_topic])
