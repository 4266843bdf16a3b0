"""Marks rule, and a page pays for no more than a page."""

import pytest

import esir


@pytest.fixture(scope="module")
def cars_and_space(tmp_path_factory, posts):
    index = esir.create(tmp_path_factory.mktemp("saturn") / "index")
    index.add(post for post in posts if post.metadata["label"] in ("rec.autos", "sci.space", "sci.med"))
    return index


def in_space(hits):
    return sum(id.startswith("sci.space/") for id in hits.ids)


def test_one_relevant_mark_turns_the_next_page(cars_and_space):
    review = cars_and_space.review("saturn")
    page = review.next(10)
    assert in_space(page) <= 4
    review.judge(cars_and_space.search("saturn", where={"label": "sci.space"}).ids[0], True)
    review.judge_many({id: False for id in page.ids if id.startswith("rec.autos/")})
    assert in_space(review.next(10, fresh=True)) >= 8


def test_rejections_alone_move_the_ranking_away(cars_and_space):
    review = cars_and_space.review("saturn")
    before = in_space(review.ranking(20)[10:])
    review.judge_many({id: False for id in review.next(10).ids if id.startswith("rec.autos/")})
    assert in_space(review.next(10, fresh=True)) >= before + 3


def test_the_query_that_is_shown_is_searched_once_and_has_no_one_off_words(cars_and_space, monkeypatch):
    review = cars_and_space.review("saturn")
    marked = cars_and_space.search("saturn", where={"label": "sci.space"}, k=2).ids
    review.judge_many(dict.fromkeys(marked, True))
    shown, searches, search = review.expansion(), [], esir.Corpus.search
    with monkeypatch.context() as patched:
        patched.setattr(esir.Corpus, "search", lambda *call: searches.append(call[1:]) or search(*call))
        review.next(10)
    assert [(query.terms, k) for query, k in searches] == [(shown.terms, 50)]
    assert len(shown.terms) > 40
    for term in shown.terms:
        assert set(cars_and_space.search(esir.Query({term: 1.0})).ids) - set(marked), term
