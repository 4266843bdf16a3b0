"""Is a difference in MAP more than luck? A paired t-test over topics, with Holm's correction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from esir.evaluation.rounds import Round

NO_FEEDBACK = "no feedback"
ALPHA = 0.05
_TIE = 1e-9


@dataclass(frozen=True, slots=True)
class Comparison:
    """One strategy's last round against another's, or against its own ranking with no feedback, by AP."""

    strategy: str
    against: str
    difference: float
    wins: int
    ties: int
    losses: int
    p_value: float | None
    """Two-sided and uncorrected. None with fewer than two topics."""
    significant: bool
    """At the 5% level, after Holm's correction for all the comparisons of the report."""


def paired_p_value(differences: Sequence[float]) -> float | None:
    """The two-sided p-value of Student's t-test that the mean difference is 0."""
    if len(differences) < 2:
        return None
    mean, spread = float(np.mean(differences)), float(np.std(differences, ddof=1))
    if spread < _TIE:
        return float(abs(mean) < _TIE)

    from scipy.special import stdtr

    return float(2 * stdtr(len(differences) - 1, -abs(mean) / spread * math.sqrt(len(differences))))


def holm(p_values: Sequence[float | None]) -> list[bool]:
    """Which results stand when the chance of any false alarm among them is held to `ALPHA`."""
    stands = [False] * len(p_values)
    ordered = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    for rank, (p, at) in enumerate(ordered):
        if p > ALPHA / (len(ordered) - rank):
            break
        stands[at] = True
    return stands


def compare(last_rounds: Sequence[Round]) -> list[Comparison]:
    """Each strategy against no feedback, and each against those before it, on the topics that both were scored on."""
    pairs: dict[tuple[str, str], list[float]] = {
        (each.strategy, NO_FEEDBACK): [outcome.gain for outcome in each.topics.values()]
        for each in last_rounds
        if each.number > 0
    }
    for earlier, later in combinations(last_rounds, 2):
        ours, theirs = _average_precisions(later), _average_precisions(earlier)
        pairs[later.strategy, earlier.strategy] = [ours[topic] - theirs[topic] for topic in ours if topic in theirs]
    pairs = {names: differences for names, differences in pairs.items() if differences}
    p_values = [paired_p_value(differences) for differences in pairs.values()]
    return [
        Comparison(
            *names,
            difference=float(np.mean(differences)),
            wins=sum(each > _TIE for each in differences),
            ties=sum(abs(each) <= _TIE for each in differences),
            losses=sum(each < -_TIE for each in differences),
            p_value=p_value,
            significant=stands,
        )
        for (names, differences), p_value, stands in zip(pairs.items(), p_values, holm(p_values), strict=True)
    ]


def _average_precisions(round: Round) -> Mapping[str, float]:
    return {topic: outcome.scores["AP"] for topic, outcome in round.topics.items()}
