import re

import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from esir.errors import InputError
from esir.evaluation.metrics import RECALL_LEVELS, Confusion, Graded, confusion, measure_name, score_run, set_confusion
from esir.formats import read_qrels, read_run

NAMES = ["AP", "AP@5", "nDCG", "nDCG@3", "P@5", "P@50", "R@5", "RR", "Rprec", "SetP", "SetR", "SetF", "Success@2"]
NAMES += ["Bpref", "Judged", "Judged@5", "Judged@50"]
WHOLE_RUN = {
    "map": "AP",
    "bpref": "Bpref",
    "ndcg": "nDCG",
    "Rprec": "Rprec",
    "recip_rank": "RR",
    "set_P": "SetP",
    "set_recall": "SetR",
    "set_F": "SetF",
}
AT_K = {"P": "P", "recall": "R", "ndcg_cut": "nDCG", "map_cut": "AP", "success": "Success"}

ids = st.sampled_from([f"d{number}" for number in range(30)])
rankings = st.lists(ids, min_size=1, unique=True)


def theirs(name, ranking, grades):
    measure = ir_measures.parse_measure(name)
    run = {"t": {id: float(-rank) for rank, id in enumerate(ranking)}}
    return ir_measures.calc_aggregate([measure], {"t": grades}, run)[measure]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(rankings, st.dictionaries(ids, st.integers(0, 4), min_size=1))
def test_measures_and_curve_equal_ir_measures(ranking, grades):
    graded = Graded.of(ranking, grades)
    assert [graded.measure(name) for name in NAMES] == pytest.approx([theirs(n, ranking, grades) for n in NAMES])
    assert graded.curve() == pytest.approx([theirs(f"IPrec@{level}", ranking, grades) for level in RECALL_LEVELS])


def test_a_negative_grade_is_not_relevant():
    ranking, grades = ["a", "b", "c"], {"a": -1, "b": 2, "d": 1}
    graded = Graded.of(ranking, grades)
    assert [graded.measure(name) for name in NAMES] == pytest.approx([theirs(n, ranking, grades) for n in NAMES])


@pytest.mark.parametrize(("results", "output"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")])
def test_measures_equal_the_outputs_of_trec_eval(data, results, output):
    folder = data / "formats" / "trec_eval"
    expected = {}
    for name, topic, value in map(str.split, (folder / output).read_text().splitlines()):
        cut = re.fullmatch(rf"({'|'.join(AT_K)})_(\d+)", name)
        if ours := f"{AT_K[cut[1]]}@{cut[2]}" if cut else WHOLE_RUN.get(name):
            expected[ours, topic] = float(value)
    scores = score_run(read_run(folder / results), read_qrels(folder / "qrels.test"), measures={n for n, _ in expected})
    got = {(n, topic): scores.mean(n) if topic == "all" else scores.by_topic[topic][n] for n, topic in expected}
    assert len(expected) == 47 * 4
    assert got == pytest.approx(expected, abs=5.1e-5)


def test_a_topic_with_no_qrels_is_left_out_and_reported():
    scores = score_run({"t1": ["a"], "t2": ["b"], "t3": ["x", "c"]}, {"t1": {"a": 1}, "t3": {"c": 1}})
    assert (scores.mean(), scores.left_out) == (0.75, ["t2"])


@pytest.mark.parametrize("run", [{"t1": ["a"]}, {"t1": ["a"], "t2": []}])
def test_a_topic_that_finds_nothing_scores_zero(run):
    assert score_run(run, {"t1": {"a": 1}, "t2": {"b": 1}}).mean("MAP") == 0.5


def test_set_precision_divides_by_what_was_returned():
    relevant = [f"r{number}" for number in range(20)]
    matrix = set_confusion([*relevant[:8], *"abcdefghij"], relevant, 100)
    assert matrix == Confusion(tp=8, fp=10, fn=12, tn=70)
    assert (matrix.precision, matrix.recall, matrix.f1) == (8 / 18, 8 / 20, 16 / 38)


def test_f1_at_k_is_the_harmonic_mean_of_precision_and_recall_at_k():
    graded = Graded.of(["a", "x", "b"], dict.fromkeys("abcde", 1))
    assert graded.measure("F1@4") == pytest.approx(2 / (4 / 2 + 5 / 2))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_confusion_equals_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    matrix = confusion(truth, predicted)
    expected = sklearn.precision_recall_fscore_support(truth, predicted, average="binary", zero_division=0)[:3]
    assert (matrix.precision, matrix.recall, matrix.f1) == pytest.approx(expected)
    assert matrix.accuracy == pytest.approx(sklearn.accuracy_score(truth, predicted))


def test_names_are_taken_in_any_case():
    assert [measure_name(name) for name in ("map", "NDCG@10", " p@5 ")] == ["AP", "nDCG@10", "P@5"]


@pytest.mark.parametrize("name", ["P", "P@0", "SetP@5", "infAP", "", "nDCG@x"])
def test_an_unknown_measure_is_refused(name):
    with pytest.raises(InputError, match="unknown measure"):
        measure_name(name)


def test_a_run_of_scores_is_ordered_by_them():
    assert score_run({"q": {"bad": 1.0, "good": 9.0}}, {"q": {"good": 1}}, measures="RR").mean("RR") == 1


@pytest.mark.parametrize(
    ("ranking", "message"),
    [(["a", "a"], "twice"), ({"a": float("nan")}, "must be a number"), ({"a"}, "a ranking is"), ([1], "a string")],
)
def test_a_ranking_with_no_clear_order_is_refused(ranking, message):
    with pytest.raises(InputError, match=message):
        score_run({"q": ranking}, {"q": {"a": 1}})
