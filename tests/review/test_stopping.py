import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import esir
from benchmarks.stopping import chance_of_stopping_short
from esir.review.stopping import StoppingRule

draws = st.lists(st.sampled_from([True, False, False, False]), min_size=1, max_size=60)


@pytest.mark.parametrize(
    ("rule", "records", "included", "lead"),
    [
        (StoppingRule(), 300, 10, 0),
        (StoppingRule(), 300, 19, 0),
        (StoppingRule(), 300, 59, 0),
        (StoppingRule(), 1000, 59, 50),
        (StoppingRule(), 1500, 499, 465),
        (StoppingRule(0.8, 0.9), 300, 34, 0),
        (StoppingRule(1, 0.99), 1000, 5, 0),
    ],
)
def test_asked_after_every_record_it_stops_short_no_more_often_than_it_says(rule, records, included, lead):
    risk = 1 - rule.confidence
    assert risk / 4 < chance_of_stopping_short(rule, records, included, lead) <= risk


@settings(max_examples=40)
@given(draws, st.integers(1, 300))
def test_the_advice_says_exactly_how_many_more_exclusions_it_takes(draws, remaining):
    rule, draws = StoppingRule(), [True, *draws]
    advice = rule.advise(draws, sum(draws), remaining, len(draws))
    stops = [rule.stops(draws + [False] * n, sum(draws), remaining - n) for n in range(advice.more + 1)]
    assert stops == [False] * advice.more + [True]
    assert advice.stop == (advice.assured_recall >= 0.95)


def test_one_missing_record_of_few_takes_most_of_the_rest_to_rule_out():
    # With 5 found, one more would break the target. It would have turned up in 96 of 100 draws 96% of the time.
    advice = StoppingRule().advise([True] * 5 + [False] * 96, 5, 4, 101)
    assert advice.p_value == pytest.approx(0.04 / 0.96)
    assert str(advice) == (
        "You can stop, with 4 unread. You can be 95% sure that you have found at least 95% of the relevant records."
    )


def test_an_empty_review_is_no_reason_to_stop():
    advice = StoppingRule().advise([], 0, 0, 0)
    assert (advice.stop, advice.more, str(advice)) == (False, None, "There are no records to screen yet.")


def test_a_poor_ranking_still_reaches_the_target():
    rule, random, reached = StoppingRule(), np.random.default_rng(0), 0
    for _ in range(60):
        relevant = np.argsort(random.normal(size=400) - (np.arange(400) < 60)) < 60
        found = np.cumsum(relevant)
        stop = next(n for n in range(5, 401, 5) if rule.stops(relevant[:n], found[n - 1], 400 - n))
        reached += found[stop - 1] >= 57
    assert reached >= 57


@pytest.mark.parametrize("settings", [{"recall": 95}, {"recall": 0}, {"confidence": 1}, {"confidence": math.nan}])
def test_impossible_targets_are_refused(settings):
    with pytest.raises(esir.InputError, match=next(iter(settings))):
        StoppingRule(**settings)


def test_nothing_found_is_never_a_reason_to_stop_early():
    advice = StoppingRule().advise([False] * 99, 0, 1, 99)
    assert (advice.stop, advice.more) == (False, None)
    assert StoppingRule().advise([False] * 100, 0, 0, 100).stop
