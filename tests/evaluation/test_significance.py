import numpy as np
import pytest
from scipy import stats

from esir.evaluation.significance import holm, paired_p_value


@pytest.mark.parametrize("topics", [2, 20, 323])
def test_p_value_equals_scipy(topics):
    ours, theirs = np.random.default_rng(topics).random((2, topics))
    assert paired_p_value((ours - theirs).tolist()) == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)


@pytest.mark.parametrize(("differences", "p"), [([], None), ([0.3], None), ([0, 0, 0], 1), ([0.1, 0.1], 0)])
def test_p_value_is_never_nan(differences, p):
    assert paired_p_value(differences) == p


def test_holm_stops_at_the_first_failure():
    # The thresholds are 0.05 / 3, 0.05 / 2 and 0.05.
    assert holm([0.04, None, 0.01, 0.03]) == [False, False, True, False]
    assert holm([0.04, 0.01, 0.02]) == [True, True, True]
