"""Every back end stores, filters and refuses alike."""

from datetime import date

import numpy as np
import pytest

import esir
from esir import Document, limits
from tests.corpora import documents_of


def test_an_empty_index_finds_nothing(make_index):
    index = make_index()
    assert (len(index), list(index.search("salt")), index.get("d1"), index.delete("d1")) == (0, [], None, [])
    assert list(index.review("salt").next()) == []


def test_unknown_words_and_stop_words_find_nothing(make_index):
    index = make_index(documents_of("salt marsh", ""))
    assert [index.search(text).ids for text in ("zzqx", "the of", "", "salt")] == [[], [], [], ["d1"]]
    assert len(index) == 2


def test_query_syntax_is_searched_as_plain_words(make_index):
    index = make_index(documents_of("the bakers creme", "wet paint", "ph seven", "fifty", "other"))
    assert set(index.search("baker's crème (50/50)? pH:7 \"wet").ids) == {"d1", "d2", "d3", "d4"}


def test_odd_ids_are_kept_as_they_are(make_index):
    ids = ["a/b", "a b", "é", "..", "_all", "007", "a,b", "*", "%2F", "x" * limits.ID_BYTES]
    index = make_index([Document(id, "salt") for id in ids])
    assert index.search("salt", k=20).ids == sorted(ids, reverse=True)
    assert [index.get(id).id for id in ids] == ids
    assert "salt" in index.expand("marsh", relevant=ids, scheme="bm25").terms
    assert (index.delete("_all"), index.delete(["*", "nothing"]), len(index)) == (["_all"], ["*"], len(ids) - 2)


def test_awkward_text_is_indexed(make_index):
    texts = ["7" * 400, "x²", "z" * 40_000, "nul\0byte", "half \ud83d pair", "salt " * 70_000]
    index = make_index(documents_of(*texts))
    assert [index.search(text[:50_000]).ids[:1] for text in texts] == [[f"d{n}"] for n in range(1, 7)]
    assert index.explain("salt", "d6").terms[0].tf == 70_000
    assert index.get("d5").text == "half \ufffd pair"


def test_a_document_comes_back_whole(make_index):
    metadata = {"label": "x", "a.b": 1.5, "": None, "nested": {"list": [1, "two", True]}, "_id": "mine"}
    document = Document("d1", "Crème\n\tbrûlée 🍮", "A <b>title</b>", metadata)
    index = make_index([document, Document("d2", metadata={"label": 7, "day": date(2020, 1, 2), "pair": (1, 2)})])
    assert index.get("d1") == index.search("title")[0].document == document
    assert index.get("d2").metadata == {"label": 7, "day": "2020-01-02", "pair": [1, 2]}


def test_where_matches_values_as_text_and_any_of_a_list(make_index):
    tags = [{"year": 1993, "tags": ["a", "b"]}, {"year": "1993", "ok": True}, {"year": 1994, "tags": "a"}, {}]
    index = make_index([Document(f"d{at}", "salt", metadata=metadata) for at, metadata in enumerate(tags, 1)])

    def found(**where):
        return sorted(index.search("salt", where=where).ids)

    assert found(year=1993) == found(year="1993") == ["d1", "d2"]
    assert found(year=[1993, 1994], tags="a") == ["d1", "d3"]
    assert found(ok=True) == found(ok=np.True_) == found(ok=iter([True])) == ["d2"]
    assert found(tags="A") == found(missing="x") == found(year=[]) == []
    assert index.values("tags") == {"a": 2, "b": 1}
    assert (
        index.corpus({"tags": "a"}).ids() == sorted(it.id for it in index.corpus({"tags": "a"}).scan()) == ["d1", "d3"]
    )


def test_the_same_id_replaces_and_duplicates_are_reported(make_index):
    index = make_index(documents_of("salt", "marsh"))
    filler = [Document(f"f{number}", "filler") for number in range(2_100)]
    loaded = index.add([Document("d1", "pepper"), Document("f0", "x"), *filler, Document("d1", "mustard")])
    assert (loaded.added, loaded.duplicates, len(index)) == (2_101, ("f0", "d1"), 2_102)
    assert [index.search(text).ids for text in ("salt", "pepper", "mustard")] == [[], [], ["d1"]]


def test_creating_over_an_index_destroys_nothing(location):
    esir.create(location).add(documents_of("salt"))
    with pytest.raises(esir.IndexExistsError):
        esir.create(location)
    with pytest.raises(esir.InputError, match="english analyzer"):
        esir.create(location, exist_ok=True, analyzer="plain")
    assert len(esir.create(location, exist_ok=True)) == 1


def test_the_analyzer_is_stored_with_the_index(location):
    esir.create(location, analyzer="stem:german").add(documents_of("Die Häuser", "Der Baum"))
    assert esir.open(location).search("Haus").ids == ["d1"]


def test_a_dropped_index_is_gone_with_its_reviews(location):
    index = esir.create(location)
    index.add(documents_of("salt"))
    index.review("salt", name="mine").judge("d1", True)
    index.drop()
    with pytest.raises(esir.IndexNotFoundError):
        esir.open(location)
    assert esir.create(location).reviews() == []


def test_input_past_the_limits_is_refused(make_index):
    index = make_index(documents_of("salt"), analyzer="plain")
    words = [f"w{number}" for number in range(limits.QUERY_TERMS)]
    assert index.search(" ".join(["salt", *words[1:]]), k=limits.K).ids == ["d1"]
    for refused in (
        lambda: index.search("salt", k=limits.K + 1),
        lambda: index.search(" ".join(["salt", *words])),
        lambda: index.search("a" * (limits.QUERY_CHARACTERS + 1)),
        lambda: Document("big", "a" * (limits.DOCUMENT_CHARACTERS + 1)),
        lambda: Document("é" * limits.ID_BYTES),
    ):
        with pytest.raises(esir.LimitError, match="limit"):
            refused()
