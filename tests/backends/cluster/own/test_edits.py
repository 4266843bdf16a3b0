"""An edit through the engine is shown and reported, and esir never undoes it."""

import pytest

import esir
from esir import Document
from esir.backends.cluster import ClusterBackend
from tests.backends.cluster.own.checks import MODEL, add, assert_exact, encode
from tests.corpora import random_documents

DOCUMENTS = random_documents(0, 40)


@pytest.fixture
def edit(connection, index_name):
    def update(id, **values):
        connection.request("POST", f"/{index_name}/_update/{id}", params={"refresh": True}, body={"doc": values})

    return update


def test_an_edit_is_shown_at_once_and_reported_once(new_index, edit, caplog):
    index = new_index([Document("a", "tea cup", "Crème", {"year": 1993}), Document("b", "tea pot pot")])
    assert index.search("cup")[0].document.text == "tea cup"
    assert not caplog.records
    edit("a", text="tea mug")
    assert index.search("cup")[0].document == index.get("a") == Document("a", "tea mug", "Crème", {"year": 1993})
    (warning,) = caplog.messages
    assert "edited 'a'" in warning
    index.add(index.get("a"))
    assert (index.search("cup").ids, index.search("mug").ids, len(caplog.records)) == ([], ["a"], 1)


@pytest.mark.parametrize("metadata", ["not JSON", "[1]", None])
def test_an_edit_that_leaves_odd_values_is_still_read(new_index, edit, metadata):
    index = new_index([Document("a", "tea", "Title", {"year": 1993})])
    edit("a", title=None, text=["one", "two"], metadata=metadata)
    assert index.get("a") == Document("a", "one\ntwo", metadata={"metadata": metadata} if metadata else {})


def test_weighting_anew_takes_an_edit_up(new_index, edit, caplog):
    index = new_index(DOCUMENTS[:20])
    edit("d0", text="waa waa wbb", metadata='{"edited": true}')
    index.add(DOCUMENTS[20:])
    assert index.info()["changes_since_weighting"] == 0
    assert_exact(index, [Document("d0", "waa waa wbb"), *DOCUMENTS[1:]])
    assert index.search("waa", where={"edited": True}).ids == ["d0"]
    assert not caplog.records


def test_an_edit_is_still_reported_while_its_vector_is_the_earlier_one(new_index, connection, index_name, edit, caplog):
    location = new_index(DOCUMENTS[:20]).location
    backend = ClusterBackend.open(connection, index_name)
    backend.embed(MODEL, encode)
    edit("d0", text="waa waa wbb")
    add(backend, DOCUMENTS[20:])
    index = esir.open(location)
    assert index.info()["changes_since_weighting"] == 0
    assert_exact(index, [Document("d0", "waa waa wbb"), *DOCUMENTS[1:]])
    assert index.get("d0").text == "waa waa wbb"
    assert "edited 'd0'" in caplog.text


@pytest.mark.parametrize("metadata", ["seen", f'{{"n": {10**30}}}', '{"a":' * 300 + "1" + "}" * 300], ids=len)
def test_weighting_anew_writes_edited_metadata_back_as_it_is(new_index, connection, index_name, edit, metadata):
    index = new_index(DOCUMENTS[:20])
    edit("d0", metadata=metadata)
    index.add(DOCUMENTS[20:])
    assert index.info()["changes_since_weighting"] == 0
    assert connection.request("GET", f"/{index_name}/_doc/d0")["_source"]["metadata"] == metadata


def test_weighting_anew_keeps_the_fields_of_other_programs(new_index, connection, index_name, edit, caplog):
    index, own = new_index(DOCUMENTS[:20]), {"views": 7, "shelf": {"title": "B", "rows": [1, 2.5]}}
    edit("d0", **own)
    index.add(DOCUMENTS[20:])
    assert index.info()["changes_since_weighting"] == 0
    assert connection.request("GET", f"/{index_name}/_doc/d0")["_source"].items() >= own.items()
    assert index.get("d0") == DOCUMENTS[0] and not caplog.records


def test_weighting_anew_keeps_a_vector_field_that_searches_hide(new_index, connection, index_name, edit):
    index, elastic = new_index(DOCUMENTS[:20]), connection.engine.name == "elasticsearch"
    mapping = {"properties": {"taste": {"type": "sparse_vector" if elastic else "rank_features"}}}
    connection.request("PUT", f"/{index_name}/_mapping", body=mapping)
    edit("d0", taste={"sweet": 2.0})
    index.add(DOCUMENTS[20:])
    assert index.info()["changes_since_weighting"] == 0
    sweet = {"term": {"taste": "sweet"}} if elastic else {"rank_feature": {"field": "taste.sweet"}}
    assert [hit["_id"] for hit in connection.search(index_name, {"query": sweet})["hits"]["hits"]] == ["d0"]


def test_an_index_that_lacks_a_field_is_refused(new_index, connection, server_url, index_name):
    made = new_index()
    mappings = connection.request("GET", f"/{index_name}/_mapping")[index_name]["mappings"]
    made.drop()
    own = mappings["properties"]["esir"]
    del own["properties"]["checksum"]
    connection.request("PUT", f"/{index_name}", body={"mappings": mappings | {"properties": {"esir": own}}})
    with pytest.raises(esir.InputError, match=r"no field esir\.checksum"):
        esir.open(f"{server_url}/{index_name}")
