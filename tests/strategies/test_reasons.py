"""What auto and Rocchio both promise: reasons that add up, rankings that only grow, and marks with strengths."""

import pytest

import esir
from esir.records import Judgments
from tests.corpora import documents_of
from tests.foreign import Foreign

MARKS = {
    "none": {},
    "rejections": {"rec.autos/101503": False},
    "both": {"sci.space/60101": True, "sci.space/60104": True, "rec.autos/101503": False},
}
STRATEGIES = pytest.mark.parametrize("strategy", [esir.Auto(), esir.Auto(pool=25), esir.Rocchio()], ids=repr)


@pytest.fixture(scope="module")
def with_vectors(tmp_path_factory, sample_posts):
    index = esir.create(tmp_path_factory.mktemp("vectors") / "index", dense=True)
    index.add(sample_posts)
    return index


def assert_reasons_add_up(review, hits):
    assert hits
    for id, score in zip(hits.ids, hits.scores, strict=True):
        assert sum(reason.weight for reason in review.why(id)) == pytest.approx(score, abs=1e-5), id


@STRATEGIES
@pytest.mark.parametrize("marks", MARKS.values(), ids=MARKS)
@pytest.mark.parametrize("mode", ["terms", "dense", "hybrid"])
def test_reasons_add_up_to_the_score(with_vectors, strategy, mode, marks):
    review = with_vectors.review("launching shuttles", strategy=strategy, mode=mode)
    review.judge_many(marks)
    review.pin("orbit")
    review.ban("nasa")
    for id in review.next(3).ids:
        review.skip(id)
    everything = review.ranking(1000)
    for hits in (review.next(5), everything[::12], everything[-1:]):
        assert_reasons_add_up(review, hits)


@STRATEGIES
@pytest.mark.parametrize("marks", MARKS.values(), ids=MARKS)
@pytest.mark.parametrize("query", ["shuttle launch", {"match": {"body": "shuttle launch"}}], ids=["words", "dsl"])
def test_reasons_add_up_on_an_attached_index(connection, index_name, sample_posts, strategy, query, marks):
    texts = {post.id: post.content for post in sample_posts if post.id[:7] in ("sci.spa", "rec.aut")}
    review = Foreign(connection, index_name).of_texts(texts).attach().review(query, strategy=strategy)
    review.judge_many(marks)
    assert_reasons_add_up(review, review.next(3))


@STRATEGIES
@pytest.mark.parametrize("marks", MARKS.values(), ids=MARKS)
def test_a_longer_ranking_only_appends(news, strategy, marks):
    def ranking(k):
        news.close()  # no ranking may lean on what an earlier one left behind
        review = news.review("space", strategy=strategy)
        review.judge_many(marks)
        hits = review.ranking(k)
        return list(zip(hits.ids, hits.scores, strict=True))

    longest = ranking(1000)
    assert [score for _, score in longest] == sorted((score for _, score in longest), reverse=True)
    for k in (1, 10, 21, 60):
        assert ranking(k) == longest[:k]


@STRATEGIES
def test_the_stronger_example_has_more_say(tmp_path, strategy):
    index = esir.create(tmp_path / "index")
    index.add(documents_of("tea oolong", "tea mint", "oolong harvest", "mint harvest", *["brick wall"] * 20))
    corpus = index.corpus().without(["d1", "d2"])

    def ranked(**weights):
        return strategy.rank(corpus, corpus.query("tea"), Judgments({"d1": True, "d2": True}, weights=weights), 2)

    assert ranked(d1=1, d2=0.3).ids == ["d3", "d4"]
    assert ranked(d1=0.3, d2=1).ids == ["d4", "d3"]
    assert ranked(d1=10, d2=3).scores == pytest.approx(ranked(d1=1, d2=0.3).scores)


@pytest.mark.parametrize("strategy", ["auto", "rocchio", "cal"])
@pytest.mark.parametrize("attached", [False, True], ids=["own", "attached"])
def test_another_client_may_delete_a_candidate_between_two_requests(
    connection, index_name, sample_posts, monkeypatch, strategy, attached
):
    if attached:
        index = Foreign(connection, index_name).of_texts({post.id: post.content for post in sample_posts}).attach()
    else:
        index = esir.create(f"{connection.url}/{index_name}")
        index.add(sample_posts)
    review = index.review("space shuttle", strategy=strategy)
    review.judge("sci.space/60101", True)
    doomed = [post.id for post in sample_posts if post.id.startswith("sci.space/")][1:7]
    search = esir.Corpus.search

    def search_then_delete(corpus, query, k):
        hits = search(corpus, query, k)
        for id in doomed[-2:]:
            connection.request("DELETE", f"/{index_name}/_doc/{id.replace('/', '%2F')}", params={"refresh": "true"})
            doomed.remove(id)
        return hits

    monkeypatch.setattr(esir.Corpus, "search", search_then_delete)
    assert len(list(review.next(10))) >= 5
    assert len(list(review.ranking(60))) >= 20
