"""Marks rule, and a page pays for no more than a page."""

from dataclasses import replace
from statistics import fmean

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
    assert in_space(cars_and_space.review("saturn").next(10)) <= 4
    pages = []
    for id in cars_and_space.search("saturn", where={"label": "sci.space"}, k=100).ids:
        review = cars_and_space.review("saturn")
        review.judge(id, True)
        pages.append(in_space(review.next(10)))
    assert len(pages) > 20
    assert min(pages) >= 5
    assert fmean(pages) >= 9


def test_a_mark_that_the_others_contradict_counts_for_little(cars_and_space, monkeypatch):
    """Each car in turn is marked relevant by mistake, among nine that are rejected."""
    cars, planets = (cars_and_space.search("saturn", where={"label": it}).ids for it in ("rec.autos", "sci.space"))

    def cars_on_the_next_page(mistake):
        review = cars_and_space.review("saturn")
        review.judge_many(dict.fromkeys(cars, False) | {mistake: True, planets[0]: True})
        return 10 - in_space(review.next(10))

    doubting = sum(map(cars_on_the_next_page, cars))
    monkeypatch.setattr(esir.Auto, "model", replace(esir.Auto.model, doubt=0))
    assert doubting < sum(map(cars_on_the_next_page, cars)) / 2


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


@pytest.mark.parametrize("text", ["saturn", "launching probes to saturn"])
def test_the_query_that_is_shown_gives_the_scores_for_words(cars_and_space, text):
    review = cars_and_space.review(text)
    review.judge(cars_and_space.search("saturn", where={"label": "sci.space"}).ids[0], True)
    for id in review.next(5).ids:
        by_words = sum(it.weight for it in review.why(id) if it.text.endswith(("your query", "feedback added")))
        assert by_words == pytest.approx(cars_and_space.explain(review.expansion(), id).score, abs=1e-6)
