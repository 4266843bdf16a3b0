import math

import pytest

import esir
from esir.evaluation.maps import MapPoint, MapSample, extend_map, locate


def group(place):
    return place.id.partition("/")[0]


def nearest(places, x, y):
    return sorted(places, key=lambda place: math.dist((place.x, place.y), (x, y)))


def test_neighbours_on_the_map_are_mostly_of_one_group(news):
    places = MapSample.of(news.corpus(), news.corpus().ids()).layout()
    alike = sum(group(nearest(places, place.x, place.y)[1]) == group(place) for place in places)
    assert alike >= 75  # chance gives 16 of 100
    assert places == MapSample.of(news.corpus(), reversed(news.corpus().ids())).layout()


def test_documents_added_to_a_map_land_among_their_group_and_move_no_other(news):
    corpus = news.corpus()
    later = corpus.ids()[::5]
    before = MapSample.of(corpus, set(corpus.ids()) - set(later)).layout()
    after = extend_map(corpus, before, [*later, "gone"])
    assert after[:80] == before
    assert sum(group(nearest(before, place.x, place.y)[0]) == group(place) for place in after[80:]) >= 12  # chance: 3


@pytest.mark.parametrize("texts", [[], ["fig"], ["fig", "oat"], ["fig jam"] * 9, [""] * 5, ["a1", "fig", "oat", "elm"]])
def test_few_or_equal_documents_each_get_a_place(index_of, texts):
    index = index_of({str(number): text for number, text in enumerate(texts)})
    places = MapSample.of(index.corpus(), [*map(str, range(len(texts))), "gone"]).layout()
    assert len({(place.x, place.y) for place in places}) == len(texts)
    assert all(0 <= place.x <= 1 and 0 <= place.y <= 1 for place in places)


def test_the_first_result_pulls_the_query_most():
    x, _ = locate([MapPoint("a", "", 0, 0), MapPoint("b", "", 1, 0)], ["a", "off the map", "b"])
    assert x == pytest.approx((1 / math.log2(3)) / (1 + 1 / math.log2(3)), abs=1e-4)


def test_too_many_documents_are_refused(news):
    with pytest.raises(esir.LimitError):
        MapSample.of(news.corpus(), map(str, range(2001)))
