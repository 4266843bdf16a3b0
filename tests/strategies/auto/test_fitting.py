"""The benchmark that fits auto's constants."""

from dataclasses import fields

import numpy as np
import pytest

from benchmarks import fitting
from esir.strategies.auto.model import Model

POINTS = np.random.default_rng(0).random((40, 2))
TITLE, VARIETY = POINTS.T


def trials(**leads):
    phase = fitting.Phase({"title": 2, "variety": 1}, len(POINTS), topics=1)
    return fitting.Trials(phase, POINTS, {f"{corpus}/{corpus}/": values for corpus, values in leads.items()})


def test_a_corpus_that_is_left_out_has_no_say():
    both = trials(a=np.sqrt(TITLE) - TITLE - 0.1 * VARIETY, b=VARIETY - TITLE)
    assert both.fit(left_out="b")[0] == pytest.approx({"title": 0.5, "variety": 0}, abs=0.03)
    assert both.fit(left_out="a")[0] == pytest.approx({"title": 0, "variety": 1}, abs=0.03)


def test_a_narrow_lead_counts_for_more_than_a_wide_one():
    constants, worth = trials(wide=0.3 + 0.2 * TITLE, narrow=0.1 * (VARIETY - TITLE - 1)).fit()
    assert constants == pytest.approx({"title": 0, "variety": 1}, abs=0.03)
    assert worth["variety"] == pytest.approx(0.1 * (1 + fitting.CAUTION) / 2, abs=0.01)


def test_every_weight_is_fitted():
    unfitted = {field.name for field in fields(Model)} - fitting.MIDDLE.keys()
    assert unfitted == {"nonrelevant", "terms", "deep_terms", "neighbours"}


def test_a_constant_reaches_the_ranking(news):
    def reasons(**constants):
        review = news.review("space shuttle", strategy=fitting.auto_with(constants))
        return [reason.text for reason in review.why(review.next(1).ids[0])]

    assert "is like the best results" in reasons()
    assert "is like the best results" not in reasons(leaders=0)
