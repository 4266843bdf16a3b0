"""An index that the released version wrote opens whole, takes sources, and can be analysed anew."""

import json
from pathlib import Path

import pytest

import esir
from esir import Document
from esir.backends.cluster import ClusterBackend
from esir.backends.cluster.connection import Connection
from esir.backends.writing import Batch
from esir.text import get_analyzer
from tests.backends.cluster.own.checks import MODEL, encode
from tests.proxy import refuse


@pytest.fixture
def released(connection, index_name):
    """Restores what commit 5ae220e stored, and gives what it found. Never change those files."""
    stored = json.loads((Path(__file__).parent / f"released-1-{connection.engine.name}.json").read_text())
    connection.request("PUT", f"/{index_name}", body=stored["index"])
    lines = "".join(f"{json.dumps({'index': {'_id': id}})}\n{json.dumps(it)}\n" for id, it in stored["records"].items())
    connection.request("POST", f"/{index_name}/_bulk", params={"refresh": True}, body=lines.encode())
    return stored["found"]


def batch(backend, texts, sources):
    documents = [Document(*item) for item in texts.items()]
    return Batch(documents, backend.analyzer.count(list(texts.values())), None, sources)


def test_a_released_index_gives_what_it_gave(released, server_url, index_name):
    index = esir.open(f"{server_url}/{index_name}")
    for text, hits in released.items():
        assert [[hit.id, hit.score] for hit in index.search(text)] == hits
    assert index.get("a").metadata == {"label": "note", "year": 1993}
    assert index.corpus({"year": {"gte": 1000}}).ids() == ["a", "b"]
    assert index.add(Document("gone", "secret")).forgotten == ("gone",)
    assert index.info()["format"] == 1


def test_sources_are_kept_through_weighting_embedding_and_analysing(released, connection, index_name):
    backend = ClusterBackend.open(connection, index_name)
    assert backend.sources(["a", "absent"]) == {"a": ""}
    backend.add([batch(backend, {"x": "tea", "y": "cup"}, ["/data/x.txt", "/other/y.txt"])], restore=False)
    backend.add([batch(backend, {"z": "pot"}, None)], restore=False)
    backend.embed(MODEL, encode)
    backend.reanalyze(get_analyzer("english"))
    assert backend.sources(["x", "y", "z"]) == {"x": "/data/x.txt", "y": "/other/y.txt", "z": ""}
    assert backend.ids_from("/data/") == {"x": "/data/x.txt"}
    assert list(backend.ids_from("")) == ["a", "b", "c", "d", "z"]
    assert (backend.snapshot().vectors(["x"]) == encode([Document("x", "tea")])).all()
    backend.clear()
    assert (backend.snapshot().statistics.documents, backend.forgotten(["gone", "a"])) == (0, {"gone"})


def test_a_broken_reanalysis_never_mixes_two_analyzers(released, proxy, server_url, index_name):
    reader = esir.open(f"{server_url}/{index_name}")
    reader.review("geese", name="kept")
    assert sorted(reader.search("1993").ids) == ["a", "b"]
    backend = ClusterBackend.open(Connection.from_url(proxy.url), index_name)
    late = ClusterBackend.open(Connection.from_url(server_url), index_name)
    counted_earlier = batch(late, {"e": "1993"}, None)

    proxy.inject(refuse(500), "_bulk", after=1)
    with pytest.raises(esir.ServerError):
        backend.reanalyze(get_analyzer("english"))
    with pytest.raises(esir.StorageError, match="esir upgrade"):
        reader.search("1993")

    backend.reanalyze(get_analyzer("english"))
    assert reader.search("1993").ids == ["a"]
    assert (reader.info()["format"], [review.name for review in reader.reviews()]) == (2, ["kept"])
    with pytest.raises(esir.ServerError, match="another analyzer"):
        late.add([counted_earlier], restore=False)
    assert len(reader) == 4
