"""How often the stopping rule stops short in random order: python -m benchmarks.stopping"""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from benchmarks.harness import markdown
from esir.review.stopping import StoppingRule

REVIEWS = [*((1_000, included) for included in (10, 19, 20, 39, 59, 100, 199, 500)), (5_000, 10), (5_000, 59)]


def chance_of_stopping_short(rule, records, included, lead=0):
    """Exactly, over every possible review. The first `lead` finds come at once, and the rest in random order."""
    going, short = {lead: 1.0}, 0.0  # the chance of having made the latest find after so many records
    for found in range(lead, math.ceil(Fraction(str(rule.recall)) * included)):
        missing, later = included - found, np.zeros(records + 1)
        for read, chance in going.items():
            left = records - read
            runs = range(left - missing + 1)
            run = bisect_left(runs, True, key=lambda n: rule.stops(np.zeros(n, bool), found, left - n))
            no_find = np.cumprod([1, *(1 - missing / np.arange(left, left - run, -1))])
            later[read + 1 : read + 1 + run] += chance * -np.diff(no_find)
            short += chance * no_find[-1]
        going = {read: chance for read, chance in enumerate(later) if chance > 1e-9}
    return short


def main():
    rows = [
        [f"{n:,}", included, f"{chance_of_stopping_short(StoppingRule(), n, included):.1%}"] for n, included in REVIEWS
    ]
    print(markdown(["Records", "Included", "Chance of stopping short of 95% recall"], rows))


if __name__ == "__main__":
    main()
