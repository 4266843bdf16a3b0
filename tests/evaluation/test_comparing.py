"""Is this better than what I run today? Baselines, a model as the judge, search by example, and DSL topics."""

import json
from pathlib import Path

import ir_measures
import pandas as pd
import pytest

import esir
from esir.errors import InputError
from esir.evaluation import sample
from esir.formats import read_topics, write_qrels, write_run
from tests.foreign import Foreign

TOPICS = {"a": "moss", "b": "pond"}
QRELS = {"a": {"m1": 1, "m2": 2, "m3": 1, "p1": 0}, "b": {"p1": 1, "p2": 1}}
TEXTS = {
    "m1": "moss on a roof",
    "m2": "moss and lichen on slate",
    "m3": "lichen on slate",
    "p1": "a pond freezes",
    "p2": "ice on a pond in winter",
    "x1": "trains run late",
}
RUN = {"a": ["p1", "x1", "m1"], "b": ["p2"]}


@pytest.fixture
def index(index_of):
    return index_of(TEXTS)


def saved(tmp_path):
    write_run(tmp_path / "today.run", RUN)
    return tmp_path / "today.run"


def as_frame(_):
    rows = [(topic, 7, id, -rank) for topic, ids in RUN.items() for rank, id in enumerate(ids)]
    return pd.DataFrame(rows[::-1], columns=["qid", "docid", "docno", "score"])


def as_function(_):
    return lambda text: RUN["a" if text == "moss" else "b"]


@pytest.mark.parametrize("given", [saved, as_frame, as_function, lambda _: RUN])
def test_a_baseline_is_scored_as_it_is_and_compared_at_its_own_depth(index, tmp_path, given):
    report = esir.evaluate(index, TOPICS, QRELS, strategies="rocchio", page=1, baseline=given(tmp_path), maps=1)
    assert report.run(strategy="baseline", round=0) == report.run(strategy="baseline") == RUN
    assert report.mean(strategy="baseline") == pytest.approx((1 / 3 / 3 + 1 / 2) / 2)
    against = report.comparisons[-1]
    assert (against.strategy, against.against, against.measure, against.wins) == ("rocchio", "baseline", "AP@3", 2)
    assert against.difference == pytest.approx(report.mean("AP@3") - report.mean(strategy="baseline"))
    assert str(report).count("\nbaseline ") == 1
    assert "AP@3 against the baseline" in report.to_html()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"baseline": {"z": ["m1"]}}, "ranks none of the topics"),
        ({"baseline": 3}, "must be a run or a function"),
        ({"baseline": lambda text: 1 / 0}, "failed on topic 'a': ZeroDivisionError"),
        ({"baseline": lambda text: None}, "must return query DSL"),
        ({"baseline": lambda text: {"match": {"text": text}}}, "an embedded index has no engine"),
        ({"budget": 5}, "budget needs a judge"),
        ({"judge": "gpt"}, "judge must be a function"),
        ({"judge": print, "rounds": 2}, "rounds cannot be used with a judge"),
        ({"protocol": "similar", "strategies": "rocchio"}, "strategies cannot be used"),
        ({"label": "group"}, "label has no use beside qrels"),
    ],
    ids=range(10),
)
def test_an_argument_that_cannot_be_used_is_named(index, arguments, message):
    with pytest.raises(InputError, match=message):
        esir.evaluate(index, TOPICS, QRELS, **arguments)


def test_sparse_judgments_get_judged_and_bpref(index):
    report = esir.evaluate(index, TOPICS, QRELS, strategies="rocchio", rounds=0, baseline=RUN)
    assert {"Judged@10", "Bpref"} <= set(str(report).split())
    assert report.mean("Judged@10", strategy="baseline") == pytest.approx((2 / 3 + 1) / 2)
    assert report.mean("Bpref", strategy="baseline") == pytest.approx((0 + 1 / 2) / 2)


def test_qrels_that_reject_nothing_make_bpref_recall_and_the_notes_say_so(index):
    report = esir.evaluate(index, TOPICS, {"a": {"m1": 1, "x1": 1}}, strategies="rocchio", rounds=0, maps=0)
    assert report.mean("Bpref") == report.mean("SetR") == 0.5
    assert "Bpref is only the recall" in report.notes[-1]


def test_topics_and_qrels_may_be_frames(index):
    topics = pd.DataFrame({"qid": list(TOPICS), "query": list(TOPICS.values())})
    rows = [(topic, id, grade) for topic, grades in QRELS.items() for id, grade in grades.items()]
    qrels = pd.DataFrame(rows, columns=["qid", "docno", "label"])
    ours, plain = (
        esir.evaluate(index, *given, strategies="rocchio", maps=0) for given in [(topics, qrels), (TOPICS, QRELS)]
    )
    assert ours.to_dict() == plain.to_dict()


@pytest.mark.parametrize("strategy", ["rocchio", "auto"])
def test_a_query_that_is_a_document_does_not_find_itself(index, strategy):
    topics, qrels = {"m2": "Moss and lichen on slate.", "p1": "pond"}, {"m2": {"m3": 1}, "p1": {"p2": 1}}
    report = esir.evaluate(index, topics, qrels, strategies=strategy, page=1, baseline={"m2": ["m2", "m3"]}, maps=0)
    for round in range(4):
        assert "m2" not in report.run(round=round)["m2"]
        assert "p1" in report.run(round=round)["p1"]  # it only shares an id with the topic
    assert report.run(strategy="baseline")["m2"] == ["m3"]


def test_a_model_judges_within_its_budget_and_the_qrels_only_score(news):
    topics, seen = read_topics(sample.TOPICS), []
    label = {topic.query: topic.label for topic in topics}

    def judge(query, documents):
        seen.extend((query, it.id) for it in documents)
        return [it.metadata["label"] == label[query] for it in documents]

    def wrong(query, documents):
        return [not verdict for verdict in judge(query, documents)]

    report = esir.evaluate(news, topics, judge=judge, budget=12)
    assert len(set(seen)) == len(seen) <= 12 * len(topics)
    assert report.mean() > report.mean(round=0) > esir.evaluate(news, topics, judge=wrong, budget=12).mean()
    assert "a budget of 12 judgments, judge protocol" in str(report)
    assert "MAP with the judge" in report.to_html()


def test_a_judge_never_sees_the_query_itself(index):
    seen = []
    judge = lambda _, documents: [seen.append(it.id) or 1.0 for it in documents]  # noqa: E731
    report = esir.evaluate(index, {"m2": TEXTS["m2"]}, {"m2": {"m3": 1}}, judge=judge)
    assert "m3" in seen
    assert "m2" not in seen + report.run()["m2"]


def test_similar_is_scored_by_example(news):
    report = esir.evaluate(news, sample.TOPICS, protocol="similar", depth=10, baseline=lambda text: text[:30])
    expected = []
    for topic in read_topics(sample.TOPICS):
        ids = [it.id for it in esir.read(sample.POSTS) if it.metadata["label"] == topic.label]
        for example in (ids[round(step * (len(ids) - 1) / 4)] for step in range(5)):
            run = {hit.id: -float(rank) for rank, hit in enumerate(news.similar(example, k=10))}
            others = {id: 1 for id in ids if id != example}
            expected += ir_measures.calc_aggregate([ir_measures.nDCG @ 10], {"q": others}, {"q": run}).values()
    assert report.mean("nDCG@10") == pytest.approx(sum(expected) / 30)
    (against,) = report.comparisons
    assert (against.measure, against.wins + against.ties + against.losses) == ("nDCG@10", 6)
    assert all(name.partition(":")[2] not in ids for name, ids in report.run(strategy="baseline").items())
    assert "nDCG@10 from one example" in report.to_html()


def test_examples_have_binary_gains_and_need_three_relevant_documents(index):
    report = esir.evaluate(index, TOPICS, QRELS, protocol="similar")
    assert report.left_out == ["b"]
    assert report.qrels()["a:m1"] == {"m2": 1, "m3": 1, "p1": 0}


def test_the_command_takes_a_judge_and_a_baseline(index, run_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("topics.tsv").write_text("id\tquery\na\tmoss\nb\tpond\n")
    Path("mine.py").write_text("def judge(query, documents):\n    return ['slate' in it.text for it in documents]\n")
    write_qrels("qrels", QRELS)
    command = ("evaluate", index.location, "--topics", "topics.tsv", "--qrels", "qrels", "--baseline", saved(tmp_path))
    report = json.loads(run_cli(*command, "--judge", "mine.py:judge", "--budget", "4", "--json").out)
    assert (report["protocol"], report["page"], list(report["strategies"])) == ("judge", 4, ["auto", "baseline"])
    assert "has no function named 'jduge'" in run_cli(*command, "--judge", "mine.py:jduge").err
    assert "named twice" in run_cli(*command, "--run", tmp_path / "today.run").err


def test_topics_and_a_baseline_may_be_query_dsl(connection, index_name, tmp_path):
    foreign = Foreign(connection, index_name).of_texts(TEXTS)
    phrase = {"match_phrase": {"body": "lichen on slate"}}
    (tmp_path / "topics.jsonl").write_text(json.dumps({"id": "a", "query": phrase}))
    (tmp_path / "today.json").write_text('{"query": {"match_phrase": {"body": "{{query}}"}}}')
    scores = foreign.scores(phrase)
    engines = {"a": sorted(scores, key=scores.get, reverse=True)}
    assert engines == {"a": ["m3", "m2"]}
    with foreign.attach() as index:
        report = esir.evaluate(index, tmp_path / "topics.jsonl", QRELS, strategies="rocchio", page=2)
        assert report.run(round=0) == engines
        assert "match_phrase" in report.to_html()
        today = esir.evaluate(index, {"a": 'lichen on "slate'}, QRELS, rounds=0, baseline=tmp_path / "today.json")
        assert (today.run(strategy="baseline"), today.comparisons[-1].measure) == (engines, "AP")

        def more_like_this(text):
            return {"more_like_this": {"fields": ["body"], "like": text, "min_term_freq": 1, "min_doc_freq": 1}}

        by_example = esir.evaluate(index, TOPICS, QRELS, protocol="similar", baseline=more_like_this)
        assert by_example.run(strategy="baseline")["a:m3"][0] == by_example.run()["a:m3"][0] == "m2"
