"""When to stop screening: the hypergeometric test of Callaghan and Müller-Hansen.

Suppose that recall were still below the target. Then at least so many relevant records remain, and the test asks how
likely the latest records would have been to hold as few as they did, had they been drawn at random. The test is
repeated over many windows and after every record, so its confidence holds only where the ranking beats chance.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from esir.errors import InputError
from esir.records.counts import Floats, Ints
from esir.review.session import Review

Draws = Sequence[bool] | NDArray[np.bool_]

_MOST_WINDOWS = 100  # leaving out the longest windows can only delay a stop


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
    """The recall that can be claimed now, at that confidence."""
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

    def p_value(self, draws: Draws, found: int, remaining: int) -> float:
        """The chance of so few late finds if recall were below the target."""
        return _chance(_windows(draws), self._fewest_missed(found), remaining)

    def stops(self, draws: Draws, found: int, remaining: int) -> bool:
        """Whether stopping is advised."""
        return not remaining or (found > 0 and self.p_value(draws, found, remaining) < 1 - self.confidence)

    def advise(self, draws: Draws, found: int, remaining: int, screened: int) -> Advice:
        """The test's result in full, and in plain words."""
        windows, missed, risk = _windows(draws), self._fewest_missed(found), 1 - self.confidence
        most_missed = bisect_left(range(1, remaining + 1), True, key=lambda n: _chance(windows, n, remaining) < risk)
        more = bisect_left(range(remaining), True, key=lambda n: _chance(windows + n, missed, remaining - n) < risk)
        assured = found / (found + most_missed) if found + most_missed else 1.0
        sure, share = f"{_percent(self.confidence)} sure", math.floor(assured * 100 + 1e-9)
        if not remaining:
            message = "Every record has been screened."
        elif not found:
            message = "Keep going: nothing has been included yet, so there is no telling how much is left to find."
        elif more:
            message = (
                f"Keep going. To be {sure} that you have found {_percent(self.recall)} of the relevant records, "
                f"screen {more:,} more in a row without an inclusion."
            )
            message += f" So far you can be that sure of having found {share}%." if share else ""
        else:
            found_share = f"at least {share}%" if most_missed else "all"
            message = (
                f"You can stop, with {remaining:,} unread. "
                f"You can be {sure} that you have found {found_share} of the relevant records, "
                "provided that the ranking beats chance."
            )
        return Advice(
            stop=self.stops(draws, found, remaining),
            message=message,
            p_value=_chance(windows, missed, remaining),
            recall=self.recall,
            confidence=self.confidence,
            assured_recall=assured,
            screened=screened,
            found=found,
            remaining=remaining,
            since_last=int(windows[0]),
            more=more if found or not remaining else None,
        )

    def _fewest_missed(self, found: int) -> int:
        """The fewest unfound records that put recall below the target."""
        return math.floor(found / self.recall - found + 1e-9) + 1


def advise(
    review: Review, *, recall: float = 0.95, confidence: float = 0.95, arrived: Mapping[str, float] | None = None
) -> Advice:
    """Advice for a review that was read in ranked order. `arrived` is the time at which each document joined it.

    Labels that were given beforehand are no evidence about what is left. A maybe counts against stopping in both
    ways: it breaks a run of exclusions, and it is not a find.
    """
    rule, corpus = StoppingRule(recall, confidence), review.corpus()
    ids = corpus.memo("id set", lambda: frozenset(corpus.ids()))
    marks = [mark for mark in review.marks() if mark.verdict != "skipped" and mark.id in ids]
    draws = [mark for mark in marks if not mark.given]
    if arrived:
        # Reading says nothing about records that were not there to be read. So the evidence starts when the newest
        # unread record came, and is about the records that were there by then.
        read = {mark.id for mark in marks}
        newest_first = corpus.memo("arrivals", lambda: sorted(arrived, key=arrived.__getitem__, reverse=True))
        start = next((arrived[id] for id in newest_first if id not in read), 0.0)
        draws = [mark for mark in draws if arrived.get(mark.id, 0.0) <= start <= mark.time.timestamp()]
    found = sum(mark.verdict == "relevant" for mark in marks)
    return rule.advise([mark.verdict != "nonrelevant" for mark in draws], found, len(ids) - len(marks), len(marks))


def _windows(draws: Draws) -> Ints:
    """For k = 0, 1, ...: the length of the longest run of latest draws that holds k relevant ones."""
    return np.append(np.flatnonzero(np.asarray(draws, bool)[::-1]), len(draws))[:_MOST_WINDOWS]


def _chance(windows: Ints, missed: int, remaining: int) -> float:
    """The least, over the windows, of P(at most k relevant in it), if `missed` more were among the `remaining`."""
    if missed > remaining:
        return 0.0
    size, k, drawn = windows[:, None], np.arange(len(windows))[:, None], np.arange(len(windows))
    log_factorial = _log_factorials(int(remaining + windows[-1]).bit_length())

    def log_choose(n: Ints | int, r: Ints) -> Floats:
        valid = (r >= 0) & (r <= n)
        r = np.where(valid, r, 0)
        return np.where(valid, log_factorial[n] - log_factorial[r] - log_factorial[n - r], -np.inf)

    ways = log_choose(size, drawn) + log_choose(remaining, k + missed - drawn)
    chances = np.exp(ways - log_choose(size + remaining, k + missed))
    return min(1.0, float(np.tril(chances).sum(axis=1).min()))


@lru_cache(maxsize=4)
def _log_factorials(bits: int) -> Floats:
    return np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, 2**bits)))])


def _percent(share: float) -> str:
    return f"{share * 100:g}%"
