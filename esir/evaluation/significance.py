"""Is a difference more than luck? A paired t-test over topics, with Holm's correction."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from esir.evaluation.rounds import Round

NO_FEEDBACK = "no feedback"
ALPHA = 0.05
_TIE = 1e-9


@dataclass(frozen=True, slots=True)
class Comparison:
    """One strategy's last round against another's, the baseline, or its own ranking with no feedback."""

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
    measure: str = "AP"


def paired_p_value(differences: Sequence[float]) -> float | None:
    """The two-sided p-value of Student's t-test that the mean difference is 0."""
    from scipy.stats import ttest_1samp

    if len(differences) < 2:
        return None
    if max(map(abs, differences)) < _TIE:
        return 1.0
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # when all the differences are the same
        return float(ttest_1samp(differences, 0).pvalue)


def holm(p_values: Sequence[float | None]) -> list[bool]:
    """Which results are significant by Holm's method, at a family-wise error rate of `ALPHA`."""
    significant = [False] * len(p_values)
    ordered = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    for rank, (p, at) in enumerate(ordered):
        if p > ALPHA / (len(ordered) - rank):
            break
        significant[at] = True
    return significant


def compare(
    last_rounds: Sequence[Round], baseline: tuple[Round, str] | None, parents: Mapping[str, str]
) -> list[Comparison]:
    """Each strategy against no feedback, those before it, and the baseline by its measure, on the topics both have.

    Examples with one parent are not independent, so their mean counts as one topic.
    """
    pairs = {
        (each.strategy, NO_FEEDBACK, "AP"): [outcome.gain for outcome in each.topics.values()]
        for each in last_rounds
        if each.number > 0
    }
    contrasts = [(later, earlier, "AP") for earlier, later in combinations(last_rounds, 2)]
    for ours, theirs, measure in contrasts + [(each, *baseline) for each in last_rounds if baseline]:
        by_topic = defaultdict(list)
        for topic, outcome in ours.topics.items():
            if other := theirs.topics.get(topic):
                by_topic[parents.get(topic, topic)].append(outcome.scores[measure] - other.scores[measure])
        pairs[ours.strategy, theirs.strategy, measure] = list(map(fmean, by_topic.values()))
    pairs = {names: differences for names, differences in pairs.items() if differences}
    p_values = [paired_p_value(differences) for differences in pairs.values()]
    tested = zip(pairs.items(), p_values, holm(p_values), strict=True)
    return [
        Comparison(
            strategy,
            against,
            difference=fmean(differences),
            wins=sum(each > _TIE for each in differences),
            ties=sum(abs(each) <= _TIE for each in differences),
            losses=sum(each < -_TIE for each in differences),
            p_value=p_value,
            significant=significant,
            measure=measure,
        )
        for ((strategy, against, measure), differences), p_value, significant in tested
    ]
