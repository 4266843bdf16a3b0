import json

import ir_measures
import numpy as np
import pytest
from scipy import stats

import esir
from esir.evaluation import sample
from esir.evaluation.metrics import Confusion
from tests.foreign import KEYWORD, TEXT, Foreign


def rocchio(index, topics=sample.TOPICS, qrels=None, **options):
    return esir.evaluate(index, topics, qrels, **{"strategies": "rocchio", "maps": 0, **options})


def test_frozen_ranks_equal_a_review_done_by_hand(news):
    review, shown = news.review("space shuttle", strategy="rocchio"), []
    for _ in range(2):
        for hit in review.next(4):
            review.judge(hit.id, hit.document.metadata["label"] == "sci.space")
            shown.append(hit.id)
    report = rocchio(news, [esir.Topic("s", "space shuttle", "sci.space")], rounds=2, page=4)
    assert report.run(round=0) == {"s": news.search("space shuttle", k=1000).ids}
    assert report.run() == {"s": shown + review.next(1000).ids}


@pytest.mark.parametrize("protocol", ["frozen", "residual", "classic"])
def test_run_files_give_the_same_scores_in_ir_measures(news, tmp_path, protocol):
    report = rocchio(news, protocol=protocol, measures="AP@20")
    report.save_runs(tmp_path / "runs")
    names = ["AP", "AP@20", "nDCG", "nDCG@10", "P@40", "R@40", "SetP", "SetR", "SetF"]
    for number in range(4):
        stem = tmp_path / "runs" / f"rocchio.{protocol}.round{number}"
        qrels, run = ir_measures.read_trec_qrels(f"{stem}.qrels"), ir_measures.read_trec_run(f"{stem}.run")
        theirs = ir_measures.calc_aggregate(map(ir_measures.parse_measure, names), qrels, run)
        assert {name: report.mean(name, round=number) for name in names} == pytest.approx(
            {str(measure): value for measure, value in theirs.items()}
        )


def test_ids_with_spaces_match_between_run_and_qrels(index_of, tmp_path):
    report = rocchio(index_of({"a b": "fig", "c": "fig jam tart"}), {"t 1": "fig"}, {"t 1": {"a b": 1}}, rounds=0)
    run, qrels = map(str, report.save_runs(tmp_path))
    theirs = ir_measures.calc_aggregate(
        [ir_measures.AP], ir_measures.read_trec_qrels(qrels), ir_measures.read_trec_run(run)
    )
    assert theirs[ir_measures.AP] == report.mean() == 0.5


def test_feedback_helps_every_topic_of_the_sample(news):
    [comparison] = rocchio(news).comparisons
    assert (comparison.wins, comparison.losses, comparison.significant) == (6, 0, True)
    assert comparison.difference > 0.4


def test_rocchio_lifts_the_newsgroup_topics_to_the_floor(tmp_path, posts, data):
    with esir.create(tmp_path / "news") as index:
        index.add(posts)
        report = rocchio(index, data / "newsgroups-topics.tsv")
    assert report.mean(round=0) == pytest.approx(0.245, abs=0.01)
    assert report.mean() >= 0.36


def test_every_back_end_gives_the_same_runs(make_index, sample_posts, news):
    index = make_index(sample_posts)
    report, embedded = rocchio(index, maps=1), rocchio(news, maps=1)
    assert report.run() == embedded.run()
    assert report.traces[0].states == embedded.traces[0].states
    assert index.reviews() == []


def test_an_attached_index_is_evaluated_by_its_own_field(connection, index_name, sample_posts):
    sources = {post.id: {"body": post.content, "group": post.metadata["label"]} for post in sample_posts}
    with Foreign(connection, index_name).create({"body": TEXT, "group": KEYWORD}, sources).attach() as index:
        topics = esir.read_topics(sample.TOPICS)[:2]
        report = rocchio(index, topics, label="group", rounds=1, maps=1)
    assert [len(grades) for grades in report.qrels().values()] == [18, 16]
    assert report.mean() > report.mean(round=0) + 0.1
    assert len(report.traces[0].sample.ids) > 20


def test_a_topic_with_no_qrels_is_left_out_and_reported(index_of):
    index = index_of({"a": "apple", "b": "brick", "x": "cedar", "c": "cedar oak elm"})
    report = rocchio(index, {"t1": "apple", "t2": "brick", "t3": "cedar"}, {"t1": {"a": 1}, "t3": {"c": 1}}, rounds=0)
    assert (report.mean(), report.left_out) == (0.75, ["t2"])
    assert "'t2'" in str(report)


def test_a_topic_that_finds_nothing_scores_zero_in_every_round(index_of):
    index = index_of({"a": "apple", "b": "brick"})
    report = rocchio(index, {"t1": "apple", "t2": "the zzqx"}, {"t1": {"a": 1}, "t2": {"b": 1}}, maps=2)
    assert [round.mean() for round in report.results["rocchio"]] == [0.5] * 4
    assert "found nothing for 1 topic" in report.to_html()


def test_the_confusion_matrix_counts_what_was_returned(index_of):
    texts = {f"r{n}": "fig" if n < 8 else "oat" for n in range(20)} | {f"x{n}": "fig" for n in range(10)} | {"y": "elm"}
    report = rocchio(index_of(texts), {"t": "fig"}, {"t": {f"r{n}": 1 for n in range(20)}}, rounds=0, cutoff=50)
    assert report.at().confusion == Confusion(tp=8, fp=10, fn=12, tn=1)
    assert (report.mean("SetP"), report.mean("SetR"), report.mean("P@50")) == (8 / 18, 8 / 20, 8 / 50)


def test_relevant_documents_that_the_index_lacks_count_as_missed(index_of):
    report = rocchio(index_of({"a": "fig", "b": "oat"}), {"t": "fig"}, {"t": {"a": 1, "gone": 1}, "u": {"b": 1}})
    assert report.mean() == 0.5
    assert ["'gone'" in report.notes[0], "'u'" in report.notes[1]] == [True, True]


def test_residual_drops_a_topic_once_nothing_is_left_to_find(index_of):
    index = index_of({"a": "fig", "b": "oat", "c": "oat cake", "d": "elm"})
    qrels = {"t1": {"a": 1}, "t2": {"b": 1, "c": 1}}
    report = rocchio(index, {"t1": "fig", "t2": "oat"}, qrels, protocol="residual", page=1, rounds=2, maps=2)
    assert [report.run(round=number) for number in range(3)] == [{"t1": ["a"], "t2": ["b", "c"]}, {"t2": ["c"]}, {}]
    assert report.at(round=1).confusion == Confusion(tp=1, fp=0, fn=0, tn=2)
    assert "nothing left to find for 2 topics" in report.to_html()
    assert "rocchio 2 0 - - -" in " ".join(str(report).split())
    assert "NaN" not in report.to_json()


class Backwards:
    """A user's own strategy, which neither expands nor honours `excluded`."""

    def rank(self, corpus, query, judgments, k):
        hits = corpus.search(query, 1000)
        return hits.take(range(len(hits))[::-1][:k])


def test_strategies_are_compared_topic_by_topic(news):
    report = rocchio(news, strategies=["rocchio", esir.Rocchio(terms=1), Backwards(), "auto"], page=2, maps=1)
    assert list(report.results) == ["rocchio", "rocchio-2", "Backwards", "auto"]
    first, second = ([o.scores["AP"] for o in report.at(strategy=s).topics.values()] for s in ("rocchio", "rocchio-2"))
    [duel] = [each for each in report.comparisons if (each.strategy, each.against) == ("rocchio-2", "rocchio")]
    assert duel.p_value == pytest.approx(stats.ttest_rel(second, first).pvalue)
    assert duel.losses == sum(ours < theirs for ours, theirs in zip(second, first, strict=True)) > 0
    assert len(report.comparisons) == 4 + 6


def test_the_scheme_is_passed_on(news):
    report = rocchio(news, scheme="bm25", rounds=0)
    assert (
        report.run()["s1"]
        == news.search("space shuttle", scheme="bm25", k=1000).ids
        != rocchio(news, rounds=0).run()["s1"]
    )


@pytest.mark.parametrize("protocol", ["frozen", "residual", "classic"])
def test_every_output_names_its_protocol(news, tmp_path, protocol):
    report = rocchio(news, protocol=protocol, rounds=1)
    assert json.loads(report.save(tmp_path / "r.json").read_text())["protocol"] == protocol
    for text in (str(report), report._repr_html_(), report.save_run(tmp_path / "run").read_text()):
        assert protocol in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"qrels": {"s1": {"60101": 1}}}, r"such as '60101'.*such as '\w+\.[\w.]+/\d+'"),
        ({"qrels": {"1": {"sci.space/60101": 1}}}, r"'s1'.*'1'"),
        ({"qrels": {"s1": {"sci.space/60101": 0}}}, "no document as relevant"),
        ({"qrels": {"s1": ["sci.space/60101"]}}, "qrels must be"),
        ({"qrels": "missing.qrels"}, "missing.qrels"),
        ({"topics": {"t": "space"}}, "nothing says what is relevant"),
        ({"topics": [esir.Topic("t", "space", "Space")]}, r"'Space'.*'sci\.space'"),
        ({"topics": [esir.Topic("t", "space", "sci.space")] * 2}, "2 topics have the id 't'"),
        ({"topics": ["space"]}, "must be an esir.Topic"),
        ({"topics": []}, "no topics"),
        ({"label": "group"}, "no document has that field"),
        ({"strategies": []}, "at least one strategy"),
        ({"strategies": "magic"}, "unknown strategy"),
        ({"measures": ["infAP"]}, "unknown measure"),
        ({"cutoff": 0}, "cutoff"),
        ({"maps": 1000}, "limit"),
        ({"mode": "dense"}, "no dense vectors"),
    ],
)
def test_bad_input_is_named(news, arguments, message):
    with pytest.raises(esir.InputError, match=message):
        rocchio(news, **arguments)


def test_an_empty_index_is_refused(index_of):
    with pytest.raises(esir.InputError, match="no documents"):
        rocchio(index_of({}))


@pytest.mark.parametrize("options", [{"strategy": "auto"}, {"round": 2}, {"measure": "P@7"}])
def test_asking_a_report_for_what_it_lacks_is_an_error(news, options):
    with pytest.raises(esir.InputError):
        rocchio(news, rounds=1).mean(**options)


def test_the_report_names_rocchios_settings_where_they_differ(index_of):
    strategies = {"usual": "rocchio", "textbook": esir.Rocchio(alpha=1, beta=0.75, gamma=0.15)}
    index = index_of({"a": "fig", "b": "oat"})
    report = esir.evaluate(index, {"t": "fig"}, {"t": {"a": 1}}, strategies=strategies, rounds=np.int64(1), maps=0)
    assert json.loads(report.to_json())["notes"][1:] == ["textbook has α = 1, β = 0.75, γ = 0.15 and 200 terms."]
