import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from esir.errors import InputError
from esir.probing import Lists, probe

WORDS = [f"w{number}" for number in range(120)]
TRUTH = np.arange(120) % 3 == 0
LABELS = dict(zip(WORDS, TRUTH.tolist(), strict=True))
SPLIT = Lists({word: LABELS[word] for word in WORDS[:60]}, {word: LABELS[word] for word in WORDS[60:]})


def vectors(signal, dimensions=10):
    rows = np.random.default_rng(1).normal(size=(120, dimensions))
    rows[:, 0] += signal * TRUTH
    return rows, dict(zip(WORDS, rows, strict=True))


def pipeline():
    return make_pipeline(Normalizer(), StandardScaler(), LogisticRegression())


def measures(answers):
    return [answers.spread(name).mean for name in ("precision", "recall", "f1")]


def test_scores_on_a_test_list_equal_scikit_learns():
    rows, by_word = vectors(1.5)
    said = pipeline().fit(rows[:60], TRUTH[:60]).predict(rows[60:])
    scores = probe(by_word, SPLIT, seeds=[0])
    assert measures(scores.probe) == pytest.approx(
        precision_recall_fscore_support(TRUTH[60:], said, average="binary")[:3]
    )
    assert measures(scores.always_yes) == pytest.approx([1 / 3, 1, 1 / 2])
    assert scores.shuffled.spread().mean < 0.4 < scores.probe.spread().mean < 1


def test_without_a_test_list_it_cross_validates_and_gives_the_spread_over_seeds():
    rows, by_word = vectors(1.5)
    expected = []
    for seed in (3, 4, 5):
        said = cross_val_predict(pipeline(), rows, TRUTH, cv=StratifiedKFold(5, shuffle=True, random_state=seed))
        expected.append(precision_recall_fscore_support(TRUTH, said, average="binary")[2])
    spread = probe(by_word, Lists(LABELS), seeds=[3, 4, 5]).probe.spread()
    assert spread == pytest.approx((np.mean(expected), np.std(expected, ddof=1)))
    assert spread.sd > 0


@pytest.mark.parametrize(("signal", "dimensions", "clear"), [(0, 200, False), (4, 10, True)])
def test_only_a_real_signal_is_clearly_above_the_control(signal, dimensions, clear):
    scores = probe(vectors(signal, dimensions)[1], SPLIT, seeds=[0])
    gain = scores.probe.gain_over(scores.shuffled)
    assert gain.low < gain.mean < gain.high
    assert (gain.low > 0) == clear


def test_unknown_words_are_left_out_and_reported():
    known = {word: vector for word, vector in vectors(1)[1].items() if word not in ("w0", "w61", "w62")}
    scores = probe(known, SPLIT, seeds=[0])
    assert [(part.known, part.listed, part.missing) for part in scores.coverage] == [
        (59, 60, ["w0"]),
        (58, 60, ["w61", "w62"]),
    ]
    assert scores.always_yes.spread("precision").mean == pytest.approx(20 / 58)


def test_too_few_known_words_of_one_kind_are_refused():
    known = {word: vector for word, vector in vectors(1)[1].items() if int(word[1:]) < 70 or not LABELS[word]}
    with pytest.raises(InputError, match=r"44 of 60 test words \(4 with the property, 40 without\)"):
        probe(known, SPLIT)


@pytest.mark.parametrize("bad", [np.full(10, np.nan), np.ones(3)])
def test_broken_vectors_are_refused(bad):
    with pytest.raises(InputError, match="finite and all of one length"):
        probe({**vectors(1)[1], "w1": bad}, SPLIT)
