import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import esir
from esir import Document, Hit, Hits, Query
from esir.records.counts import TermCounts

terms = st.dictionaries(st.text(min_size=1), st.floats(0, 1e6), max_size=8)
rows = st.lists(st.dictionaries(st.sampled_from("abcdefé"), st.integers(1, 9)), max_size=6)


@given(terms, st.text(), st.none() | st.tuples(st.floats(-1, 1)))
def test_a_query_survives_json_and_copying(terms, text, vector):
    query = Query(terms, "bm25", text=text, vector=vector)
    assert Query.from_json(query.to_json()) == copy.deepcopy(query) == query


def test_a_query_cannot_be_changed():
    weights = {"salt": 1.0}
    query = Query(weights)
    weights["salt"] = 2
    with pytest.raises(TypeError):
        query.terms["salt"] = 3
    assert (query.with_terms({"marsh": 1}).terms, query.terms) == ({"marsh": 1}, {"salt": 1})


@pytest.mark.parametrize("text", ["", "[]", '{"terms": {"a": -1}}', '{"terms": {"a": NaN}}', '{"terms": 3}', "{}"])
def test_bad_query_json_is_refused(text):
    with pytest.raises(esir.InputError):
        Query.from_json(text)


def test_a_newer_query_is_refused():
    with pytest.raises(esir.FormatVersionError):
        Query.from_json('{"version": 3, "terms": {}}')


def test_hits_print_a_documents_text_as_text():
    hits = Hits([Hit("d1", 0.5, Document("d1", title="<img src=x>\x1b[2J\nnext"))])
    assert str(hits).splitlines()[1].split() == ["1", "0.5000", "d1", "<img", "src=x>", "[2J", "next"]
    assert "&lt;img src=x&gt;" in hits._repr_html_()


def test_deferred_hits_fetch_once_and_only_what_is_taken():
    asked = []
    hits = Hits.deferred("abc", [3, 2, 1], lambda ids: asked.append(ids) or {id: Document(id) for id in ids})
    tail = hits[1:]
    assert (tail.ids, asked) == (["b", "c"], [])
    assert ([hit.score for hit in tail], tail[-1].document.id, asked) == ([2, 1], "c", [["b", "c"]])


@given(rows, rows)
def test_counts_keep_their_rows_through_stacking_and_taking(first, second):
    both = (first + second)[::-1]
    counts = TermCounts.stack([TermCounts.from_rows(first), TermCounts.from_rows(second)])
    taken = counts.take(np.arange(len(both))[::-1])
    assert [taken.row(at) for at in range(len(taken))] == both
    assert taken.row_sums(taken.tf).tolist() == [sum(row.values()) for row in both]


def test_every_public_name_exists_and_is_documented():
    assert [name for name in esir.__all__ if not getattr(esir, name).__doc__] == []
    for kind in (esir.Index, esir.Review, esir.Query, esir.Hits):
        assert [name for name, it in vars(kind).items() if callable(it) and name[0] != "_" and not it.__doc__] == []


def test_hits_in_place_of_ids_get_a_hint(tmp_path):
    index = esir.create(tmp_path)
    index.add(Document("a", "fig"))
    with pytest.raises(esir.EsirError, match=r"not Hit\. Pass its `id`, or `hits\.ids`"):
        index.expand("fig", relevant=index.search("fig"))
