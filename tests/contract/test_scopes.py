"""Ranges, negation and scoped indexes mean the same on every back end."""

from datetime import date

import pytest

from esir import Document, InputError, UnknownDocumentError, UnsupportedError
from esir.records import Scope

ROOFS = [
    Document("a", "green roof sedum", metadata={"year": 9, "day": "2010-06-01", "tenant": "t1", "tags": ["x", "y"]}),
    Document("b", "green roof moss", metadata={"year": 2010, "day": "2010-12-31T23:00:00", "tenant": "t1"}),
    Document("c", "tiled roof secret", metadata={"year": "2011", "day": "2011-01-01", "tenant": "t2", "tags": ["y"]}),
    Document("d", "green roof sedum secret", metadata={"year": "soon", "tenant": "t2"}),
    Document("e", "roof"),
]


def test_ranges_and_negations(make_index):
    index = make_index(ROOFS)
    for where, ids in [
        ({"year": {"gte": 10}}, "bc"),
        ({"year": {"gt": 9, "lt": "2011"}}, "b"),
        ({"year": {"lte": 9.5}}, "a"),
        ({"year": {"not": {"gte": 10}}}, "ade"),
        ({"day": {"lte": date(2010, 12, 31)}}, "ab"),
        ({"day": {"gt": 2010}}, "c"),
        ({"day": {"gte": "2010-07", "lt": "2011"}}, "b"),
        ({"tenant": {"not": "t1"}}, "cde"),
        ({"tenant": {"not": ["t1", "t2"]}}, "e"),
        ({"tags": {"in": ["y"], "not": "x"}}, "c"),
        ({"tenant": "t2", "year": {"gte": 0}}, "c"),
    ]:
        assert sorted(index.search("roof", where=where).ids) == index.corpus(where).ids() == list(ids), where
        assert index.corpus(where).total() == len(ids)


def test_required_and_forbidden_terms_and_true_totals(make_index):
    index = make_index(ROOFS)
    scope = Scope(required=frozenset({"green"}), forbidden=frozenset({"secret"}))
    assert sorted(index.search("roof", where=scope).ids) == ["a", "b"]
    corpus = index.corpus()
    assert [corpus.total(corpus.query(text)) for text in ("sedum moss", "zzz", "")] == [3, 0, 0]
    assert [corpus.suggest(word) for word in ("sedmu", "gren", "qqqq")] == ["sedum", "green", None]


@pytest.mark.parametrize("wanted", [None, {}, {"over": 1}, {"gte": None}, {"gte": [1, 2]}, {"not": {"not": 1}}])
def test_a_malformed_condition_is_named(news, wanted):
    with pytest.raises(InputError, match=r"where\['year'\]"):
        news.search("space", where={"year": wanted})


@pytest.mark.parametrize(
    "filter", [{"term": {"metadata.tenant.keyword": "t1"}}, {"tenant": "t1"}], ids=["dsl", "where"]
)
def test_a_scoped_index_sees_nothing_else(make_index, filter):
    index = make_index(ROOFS)
    assert index.get("d") and index.similar("d")
    shop = index.scoped(filter)
    assert (len(shop), shop.get("d"), "d" in shop, shop.values("tenant")) == (2, None, False, {"t1": 2})
    assert sorted(shop.search("roof secret").ids) == ["a", "b"]
    assert shop.search("roof", where={"tenant": "t2"}).ids == shop.scoped({"tenant": "t2"}).search("roof").ids == []
    assert shop.corpus().suggest("secrte") is None
    hits = shop.similar(["a", "d"], among=["b", "c"])
    assert (hits.ids, hits.missing, "secret" in hits.query.terms) == (["b"], ("d",), False)
    for call in (
        lambda: shop.similar("d"),
        lambda: shop.expand("roof", relevant="d"),
        lambda: shop.explain("roof", "d"),
        lambda: shop.review("roof").judge("d", True),
    ):
        with pytest.raises(UnknownDocumentError, match="'d'"):
            call()
    for strategy in ("auto", "rocchio", "cal"):
        review = shop.review("roof", strategy=strategy)
        review.judge("a", True)
        assert review.next(10).ids == ["b"]
    for call in (lambda: shop.add(ROOFS), lambda: shop.delete("d"), lambda: shop.forget(documents="d"), shop.drop):
        with pytest.raises(UnsupportedError, match="read-only"):
            call()
    shop.close()
    assert len(index) == 5


def test_each_scope_has_its_own_reviews_and_history_and_forget_reaches_them_all(make_index):
    index = make_index(ROOFS)
    ours, theirs = index.scoped({"tenant": "t1"}), index.scoped({"tenant": "t2"})
    ours.review("sedum", name="roofs", user="ann").judge("a", True)
    assert (theirs.reviews(), theirs.history("ann")) == ([], [])
    assert theirs.forget(users="ann").reviews == 0
    assert len(index.scoped({"tenant": "t1"}).review(name="roofs").marks()) == 1
    assert index.forget(documents="a").marks == 1


def test_a_scope_that_would_let_everything_through_by_mistake_is_refused(news):
    for arguments in ((), ({},), (None,)):
        with pytest.raises(InputError):
            news.scoped(*arguments)
    with pytest.raises(UnsupportedError, match="no engine"):
        news.scoped({"match": {"label": "sci"}})
