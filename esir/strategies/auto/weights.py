"""How much each signal counts, which depends on what the judgments so far look like."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from esir.records.counts import Floats
from esir.strategies.auto.signals import Evidence, Signals

FITTED = Path(__file__).with_suffix(".json")
SITUATIONS = ("start", "dry", "narrow", "broad")
_STRESSED = 8.0  # a person's own choice, so it is not fitted

Table = Mapping[str, Sequence[float]]
"""A signal's weight in each of the situations. None is negative, so each signal always means what it says."""


def situation(evidence: Evidence) -> Floats:
    """How far a review is in each situation: nothing judged, nothing found, a little found, or much. They sum to 1."""
    relevant, nonrelevant = len(evidence.relevant), len(evidence.nonrelevant)
    found, tried = relevant / (relevant + 1.5), nonrelevant / (nonrelevant + 10)
    breadth = min(1.0, 1.4 * relevant / (relevant + nonrelevant + 2) * relevant / (relevant + 8))
    return np.array([(1 - found) * (1 - tried), (1 - found) * tried, found * (1 - breadth), found * breadth])


def weighed(table: Table, signals: Signals, shares: Floats) -> Signals:
    """Each signal's part of every candidate's score."""
    parts = {name: float(shares @ weights) * signals[name] for name, weights in table.items()}
    return parts | {"stressed": _STRESSED * signals["stressed"]}


def total(parts: Signals) -> Floats:
    """The scores."""
    scores: Floats = np.sum(list(parts.values()), axis=0)
    return scores


@dataclass(frozen=True, slots=True)
class Weights:
    """The weights of a first ranking, and of a second that also hears the first one's echoes in the graph."""

    first: Table
    second: Table

    def parts(self, evidence: Evidence) -> Signals:
        """Each signal's part of every candidate's final score."""
        shares = situation(evidence)
        echoes = evidence.echoes(total(weighed(self.first, evidence.signals, shares)))
        return weighed(self.second, evidence.signals | echoes, shares)


@cache
def fitted(*, dense: bool) -> Weights:
    """The weights that esir ships. `python -m benchmarks.tuning --write` makes them."""
    return Weights(**json.loads(FITTED.read_bytes())["dense" if dense else "terms"])
