import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import esir
from benchmarks.stopping import chance_of_stopping_short
from esir.review.stopping import StoppingRule, advise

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
