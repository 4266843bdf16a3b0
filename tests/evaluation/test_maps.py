import math

import pytest

import esir
from esir.evaluation.maps import Place, Survey, document_map, locate


def group(place):
    return place.id.partition("/")[0]


def nearest(places, x, y):
    return sorted(places, key=lambda place: math.dist((place.x, place.y), (x, y)))


def test_neighbours_on_the_map_are_mostly_of_one_group(news):
    places = Survey.of(news.corpus(), news.corpus().ids()).layout()
    alike = sum(group(nearest(places, place.x, place.y)[1]) == group(place) for place in places)
    assert alike >= 75  # chance gives 16 of 100
    assert places == Survey.of(news.corpus(), reversed(news.corpus().ids())).layout()


def test_feedback_moves_the_query_towards_the_relevant_documents(news):
    corpus = news.corpus()
    after = news.expand(
        "space shuttle", relevant=["sci.space/60101", "sci.space/60104"], nonrelevant="rec.autos/101503"
    )
    drawn = document_map(corpus, [corpus.query("space shuttle"), after, corpus.query("zzqx")], ids=corpus.ids())
    space = [(place.x, place.y) for place in drawn.documents if group(place) == "sci.space"]
    before, now = (sum(math.dist(point, place) for place in space) for point in drawn.path[:2])
    assert now < before
    assert drawn.path[2] is None


@pytest.mark.parametrize("texts", [[], ["fig"], ["fig", "oat"], ["fig jam"] * 9, [""] * 5, ["a1", "fig", "oat", "elm"]])
def test_few_or_equal_documents_each_get_a_place(index_of, texts):
    index = index_of({str(number): text for number, text in enumerate(texts)})
    places = Survey.of(index.corpus(), [*map(str, range(len(texts))), "gone"]).layout()
    assert len({(place.x, place.y) for place in places}) == len(texts)
    assert all(0 <= place.x <= 1 and 0 <= place.y <= 1 for place in places)


def test_the_first_result_pulls_the_query_most():
    x, _ = locate([Place("a", "", 0, 0), Place("b", "", 1, 0)], ["a", "off the map", "b"])
    assert x == pytest.approx((1 / math.log2(3)) / (1 + 1 / math.log2(3)), abs=1e-4)


def test_too_many_documents_are_refused(news):
    with pytest.raises(esir.LimitError):
        Survey.of(news.corpus(), map(str, range(2001)))
