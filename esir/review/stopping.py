"""When to stop screening: a test of the exclusions since the last inclusion, which may be made after every record.

Say that those exclusions have left a share q of the records that were unread when they began. If m relevant records
are still missing, random order gives such a run with a chance of at most q^m, and a better order less often.

A review has one run between each two inclusions, and each has one record fewer missing than the run before it. So if
m is the fewest missing records that put recall below the target, all the runs that could end a review too early have
a joint chance of at most q^m + q^(m+1) + ... = q^m / (1 - q). That sum is the p-value. docs/stopping.md has the proof.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from esir.errors import InputError

Draws = Sequence[bool] | NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Advice:
    """Whether to stop, and why. It prints as `message`."""

    stop: bool
    message: str
    p_value: float
    recall: float
    """The target."""
    confidence: float
    assured_recall: float
    """The highest target for which stopping would be advised now."""
    screened: int
    found: int
    remaining: int
    since_last: int
    """Exclusions in a row, up to now."""
    more: int | None
    """The further exclusions in a row after which stopping is advised. None while nothing has been found."""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, slots=True)
class StoppingRule:
    """Stop once a recall below `recall` can be ruled out with this `confidence`.

    `draws` tell which of the records that were read in ranked order were relevant. `found` counts every relevant
    record, however it became known, and `remaining` every record that has not been read.
    """

    recall: float = 0.95
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if not (isinstance(self.recall, Real) and 0 < self.recall <= 1):
            raise InputError(f"recall must be above 0 and at most 1, such as 0.95, not {self.recall!r}.")
        if not (isinstance(self.confidence, Real) and 0 < self.confidence < 1):
            raise InputError(f"confidence must be between 0 and 1, such as 0.95, not {self.confidence!r}.")

    @property
    def method(self) -> str:
        """A sentence for a paper's methods section."""
        return (
            f"The criterion for stopping was that a recall below {_percent(self.recall)} could be rejected with "
            f"{_percent(self.confidence)} confidence, by a sequential test of the exclusions since the last inclusion "
            "that takes random order as its null model and is corrected for repeated looks."
        )

    def p_value(self, draws: Draws, found: int, remaining: int) -> float:
        """A bound on the chance of ever seeing such a run of exclusions while recall is below the target."""
        return _chance(_last_run(draws), self._fewest_missed(found), remaining)

    def stops(self, draws: Draws, found: int, remaining: int) -> bool:
        """Whether stopping is advised."""
        return not remaining or (found > 0 and self.p_value(draws, found, remaining) < 1 - self.confidence)

    def advise(self, draws: Draws, found: int, remaining: int, screened: int) -> Advice:
        """The test's result in full, and in plain words."""
        run, missed, risk = _last_run(draws), self._fewest_missed(found), 1 - self.confidence
        most_missed = bisect_left(range(1, remaining + 1), True, key=lambda n: _chance(run, n, remaining) < risk)
        more = bisect_left(range(remaining), True, key=lambda n: _chance(run + n, missed, remaining - n) < risk)
        empty = not (screened or remaining)
        claim = f"{_percent(self.confidence)} sure that you have found"
        if empty:
            message = "There are no records to screen yet."
        elif not remaining:
            message = "Every record has been screened."
        elif not found:
            message = "Keep going: nothing has been included yet, so there is no telling how much is left to find."
        elif more:
            message = (
                f"Keep going. To be {claim} {_percent(self.recall)} of the relevant records, "
                f"screen {more:,} more in a row without an inclusion."
            )
        else:
            share = "all" if self.recall == 1 else f"at least {_percent(self.recall)}"
            message = f"You can stop, with {remaining:,} unread. You can be {claim} {share} of the relevant records."
        return Advice(
            stop=not empty and self.stops(draws, found, remaining),
            message=message,
            p_value=_chance(run, missed, remaining),
            recall=self.recall,
            confidence=self.confidence,
            assured_recall=found / (found + most_missed) if found + most_missed else 1.0,
            screened=screened,
            found=found,
            remaining=remaining,
            since_last=run,
            more=more if found or (screened and not remaining) else None,
        )

    def _fewest_missed(self, found: int) -> int:
        """The fewest unfound records that put recall below the target."""
        return math.floor(found / self.recall - found + 1e-9) + 1


def _last_run(draws: Draws) -> int:
    """The exclusions since the last inclusion."""
    return len(draws) - 1 - int(np.flatnonzero(draws).max(initial=-1))


def _chance(run: int, missed: int, remaining: int) -> float:
    """The p-value of a run of exclusions, if at least `missed` of the `remaining` records were relevant."""
    if missed > remaining:
        return 0.0
    unread = remaining / (remaining + run)
    return min(1.0, unread**missed / (1 - unread)) if run else 1.0


def _percent(share: float) -> str:
    return f"{share * 100:g}%"
