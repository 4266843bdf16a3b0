import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

import esir
from esir.review.stopping import StoppingRule, advise

draws = st.lists(st.sampled_from([True, False, False, False]), min_size=1, max_size=60)


def published_p_value(draws, remaining, recall):
    """The test as its authors state it: the least p over every run of latest draws."""
    found, chances = sum(draws), []
    for size in range(1, len(draws) + 1):
        k = sum(draws[-size:])
        in_urn = math.floor(found / Fraction(recall)) + 1 - (found - k)
        chances.append(hypergeom.cdf(k, remaining + size, in_urn, size) if in_urn - k <= remaining else 0)
    return min(chances)


@settings(max_examples=40)
@given(draws, st.integers(1, 300), st.sampled_from(["0.95", "0.8", "1"]))
def test_the_p_value_is_that_of_the_published_test(draws, remaining, recall):
    ours = StoppingRule(float(recall)).p_value(draws, sum(draws), remaining)
    assert ours == pytest.approx(published_p_value(draws, remaining, recall), abs=1e-9)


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
    assert advice.p_value == pytest.approx(0.04)
    assert str(advice) == (
        "You can stop, with 4 unread. You can be 95% sure that you have found all of the relevant records, "
        "provided that the ranking beats chance."
    )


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


@pytest.fixture
def index(tmp_path):
    index = esir.create(tmp_path / "index")
    index.add(esir.Document(str(n)) for n in range(100))
    return index


def exclusions(first, after):
    return dict.fromkeys(map(str, range(first, after)), False)


def test_nothing_found_is_never_a_reason_to_stop_early(index):
    review = index.review("", strategy="cal")
    review.judge_many(exclusions(0, 99))
    assert (advise(review).stop, advise(review).more) == (False, None)
    review.judge("99", False)
    assert advise(review).stop


@pytest.mark.parametrize("given", [False, True])
def test_given_labels_are_no_evidence(index, given):
    review = index.review("", strategy="cal")
    review.judge_many({"0": True, **exclusions(1, 98)}, given=given)
    assert advise(review).stop != given


def test_a_maybe_breaks_the_run_a_skip_is_unread_and_a_deleted_record_is_gone(index):
    review = index.review("", strategy="cal")
    review.judge_many({"0": True, **exclusions(1, 50)})
    review.maybe("50")
    review.skip("51")
    review.judge_many(exclusions(52, 60))
    index.delete(["59", "99"])
    advice = advise(review)
    assert (advice.found, advice.since_last, advice.screened, advice.remaining) == (1, 7, 58, 40)
