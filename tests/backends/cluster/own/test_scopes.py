"""Ranges and a user's own query, on an index whose mapping has no metadata keys."""

import pytest

import esir
from esir import Document
from esir.records import Scope

SHELF = [
    Document("a", "green tea", "Sencha", {"label": "tea", "year": 1993, "tags": ["hot", "green"]}),
    Document("b", "tea green with envy", metadata={"label": "idiom", "year": 2010, "year2": 1, "note": "z" * 300}),
    Document("c", "black tea", metadata={"label": "tea", "year": 987, "note": ""}),
    Document("d", "tea tray"),
]


def test_a_range_over_many_distinct_values_is_a_short_query(new_index):
    numbers = range(1200)
    index = new_index(
        (Document(f"d{n:04}", "tea", metadata={"n": n, "code": f"c{n:04}", "odd": n % 2}) for n in numbers), shards=2
    )
    for where, wanted in [
        ({"n": {"gte": 95, "lt": 1105}}, range(95, 1105)),
        ({"code": {"gt": "c0099", "lte": "c1150"}, "odd": 1}, range(101, 1151, 2)),
        ({"n": {"not": {"gt": 2}}}, range(3)),
        ({"n": {"gt": 5000}}, []),
    ]:
        assert index.corpus(where).ids() == [f"d{n:04}" for n in wanted]
    assert len(str(index.to_dsl("tea", where={"code": {"gt": "c0099"}}))) < 500


def test_a_range_sees_long_and_empty_values_and_later_writes(new_index):
    index = new_index(SHELF)
    assert index.corpus({"note": {"gt": "y"}}).ids() == ["b"]
    assert index.corpus({"note": {"lt": "y"}}).ids() == ["c"]
    assert index.search("tea", where={"year": {"gte": 2000}}).ids == ["b"]
    index.add(Document("e", "tea", metadata={"year": 2020}))
    assert set(index.search("tea", where={"year": {"gte": 2000}}).ids) == {"b", "e"}


def test_a_users_query_reaches_metadata(new_index, caplog):
    index = new_index(SHELF)
    for dsl, ids in [
        ({"term": {"label": "tea"}}, "ac"),
        ({"term": {"metadata.label": {"value": "idiom", "boost": 2}}}, "b"),
        ({"terms": {"tags.keyword": ["hot", "cold"], "boost": 2}}, "a"),
        ({"range": {"year": {"gte": 1000, "lt": None}}}, "ab"),
        ({"exists": {"field": "note"}}, "bc"),
        ({"bool": {"must": {"match_phrase": {"text": "green tea"}}, "filter": [{"term": {"year": 1993}}]}}, "a"),
        ({"bool": {"must_not": {"exists": {"field": "metadata.label"}}}}, "d"),
        ({"query_string": {"query": 'title:sencha OR tray OR "see: this"'}}, "ad"),
    ]:
        assert sorted(index.search(dsl).ids) == list(ids), dsl
        assert index.corpus(Scope.matching(dsl)).ids() == list(ids), dsl
    assert not caplog.records
    assert index.search({"term": {"lable": "tea"}}).ids == []
    assert "the metadata key 'lable'" in caplog.text


def test_a_query_that_cannot_work_is_refused_with_the_cause(new_index):
    index = new_index(SHELF)
    for dsl, cause in [
        ({"macth": {"text": "tea"}}, "macth"),
        ({"match": {"body": "tea"}}, "cannot search 'body'"),
        ({"term": {"title.keyword": "Sencha"}}, "cannot search 'title.keyword'"),
        ({"multi_match": {"query": "tea", "fields": ["title^2", "label"]}}, "cannot search 'label'"),
        ({"query_string": {"query": "tea AND label:idiom"}}, "cannot search 'label'"),
        ({"query_string": {"query": "(tea"}}, "cannot run that query"),
        ({"range": {"year": {"gte": "now-1y"}}}, "date arithmetic"),
        ({"term": {"label": {"value": "TEA", "case_insensitive": True}}}, "case_insensitive"),
    ]:
        with pytest.raises(esir.InputError, match=cause):
            index.search(dsl)
        with pytest.raises(esir.InputError, match=cause):
            index.search("tea", where=Scope.matching(dsl))


def test_lists_of_ids_longer_than_a_terms_query(new_index):
    many = frozenset(map(str, range(70_000)))
    scope = Scope(among=many | {"a", "b", "c"}, excluded=many | {"b"})
    assert sorted(new_index(SHELF).search("tea", where=scope).ids) == ["a", "c"]
