"""Dense vectors in the index, with the engine's nearest-neighbour search and without."""

import numpy as np
import pytest

import esir
from esir import Document
from esir.backends.cluster import ClusterBackend, nearest
from esir.backends.cluster.connection import Connection
from esir.backends.protocol import DenseModel
from esir.records import Scope
from tests.backends.cluster.own.checks import MODEL, add, encode, reindex
from tests.corpora import random_documents
from tests.proxy import rewrite

DOCUMENTS = [Document(it.id, f"{it.text} {it.id}", metadata=it.metadata) for it in random_documents(0, 150)]


@pytest.fixture
def backend(connection, index_name):
    options = {"analyzer": "plain", "shards": 2, "replicas": 0, "exist_ok": False}
    made = ClusterBackend.create(connection, index_name, dense=True, **options)
    add(made, DOCUMENTS[:100])
    made.embed(MODEL, encode)
    return made


def assert_nearest(snapshot, documents, where=None, exclude=(), dimensions=8):
    query = encode([Document("q", "query")], dimensions)[0]
    cosines = dict(zip((it.id for it in documents), (encode(documents, dimensions) @ query).tolist(), strict=True))
    hits = snapshot.nearest(query, 7, Scope.of(where).without(exclude))
    assert hits.ids == sorted(set(cosines) - set(exclude), key=cosines.get, reverse=True)[:7]
    np.testing.assert_allclose(hits.scores, [cosines[id] for id in hits.ids], atol=1e-6)
    return hits


@pytest.mark.parametrize("memory", [nearest._CACHE_BYTES, 5_000])
def test_the_nearest_are_found_whether_or_not_all_vectors_fit_in_memory(backend, monkeypatch, memory):
    monkeypatch.setattr(nearest, "_CACHE_BYTES", memory)
    monkeypatch.setattr(nearest, "_WHOLE_INDEX_BYTES", memory)
    monkeypatch.setattr(nearest, "_PAGE", 16)
    snapshot, live = backend.snapshot(), DOCUMENTS[:100]
    assert_nearest(snapshot, [it for it in live if it.metadata["group"] == 2], where={"group": ("2",)})
    first = assert_nearest(snapshot, live)
    assert_nearest(snapshot, live, exclude=first.ids[:5])
    assert first.exact is not backend.describe()["knn"]


def test_vectors_survive_writes_and_reweighting(backend):
    blank = Document("d1", "")
    add(backend, [blank])
    add(backend, DOCUMENTS[100:])
    backend.delete(["d0"])
    live = [blank, *DOCUMENTS[2:]]
    assert backend.describe()["changes_since_weighting"] == 1
    np.testing.assert_array_equal(backend.snapshot().vectors([it.id for it in live]), encode(live))
    assert_nearest(backend.snapshot(), live)
    with pytest.raises(esir.UnknownDocumentError, match="d0"):
        backend.snapshot().vectors(["d0"])


def test_another_model_takes_over_only_when_it_has_encoded_everything(backend):
    def broken(documents):
        raise esir.InputError("no model")

    wider = DenseModel("random:twelve", 12)
    with pytest.raises(esir.InputError):
        backend.embed(wider, broken)
    assert backend.snapshot().dense_model == MODEL
    assert_nearest(backend.snapshot(), DOCUMENTS[:100])

    def overtaken(documents):
        if len(documents) == 100:
            add(backend, DOCUMENTS[100:103])
        return encode(documents, 12)

    backend.embed(wider, overtaken)
    assert backend.snapshot().dense_model == wider
    ids = [it.id for it in DOCUMENTS[:103]]
    np.testing.assert_array_equal(backend.snapshot().vectors(ids), encode(DOCUMENTS[:103], 12))
    assert_nearest(backend.snapshot(), DOCUMENTS[:103], dimensions=12)
    with pytest.raises(esir.ServerError, match="another dense model"):
        add(backend, DOCUMENTS[103:])


def test_the_nearest_are_found_in_a_copy_that_the_engine_made(backend, connection, index_name):
    options = {"analyzer": "plain", "shards": 1, "replicas": 0, "exist_ok": False}
    copy = ClusterBackend.create(connection, f"{index_name}-copy", **options)
    try:
        reindex(connection, index_name, into=f"{index_name}-copy")
        assert assert_nearest(copy.snapshot(), DOCUMENTS[:100]).exact
    finally:
        copy.drop()


def test_a_new_client_does_not_fetch_every_vector_where_the_engine_runs_scripts(new_index, proxy, monkeypatch):
    monkeypatch.setattr(nearest, "_PAGE", 16)
    monkeypatch.setattr(nearest, "_SCRIPTED_SEARCHES", 2)
    backend = ClusterBackend.open(Connection.from_url(proxy.url), new_index(DOCUMENTS).location.rpartition("/")[2])
    backend.embed(MODEL, encode)
    snapshot, fetched = backend.snapshot(), []
    proxy.inject(rewrite(lambda body: fetched.extend(body["hits"]["hits"])), "_search", times=None)
    assert_nearest(snapshot, DOCUMENTS)
    assert_nearest(snapshot, [it for it in DOCUMENTS if it.metadata["group"] == 2], where={"group": 2})
    assert len(fetched) < len(DOCUMENTS) / 2
    assert_nearest(snapshot, DOCUMENTS, exclude=["d1"])


def test_another_programs_scroll_leaves_a_dense_index_searchable(backend, connection, index_name):
    page = connection.search(index_name, {"size": 50, "sort": ["_doc"]}, scroll="1m")
    connection.request("POST", "/_search/scroll", body={"scroll": "1m", "scroll_id": page["_scroll_id"]})
    connection.request("DELETE", "/_search/scroll", body={"scroll_id": [page["_scroll_id"]]}, ok=(404,))
    assert_nearest(backend.snapshot(), DOCUMENTS[:100])
    assert len(connection.search(index_name, {"size": 5})["hits"]["hits"]) == 5
