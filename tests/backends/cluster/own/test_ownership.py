"""esir changes only indexes that it made and can read."""

import json
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import esir
from esir import Document
from esir.backends.cluster.connection import Connection
from tests.backends.cluster.own.checks import assert_exact, reindex
from tests.corpora import random_documents


def test_an_index_of_another_program_is_left_alone(connection, server_url, index_name):
    connection.request("PUT", f"/{index_name}/_doc/1", params={"refresh": True}, body={"text": "mine"})
    location = f"{server_url}/{index_name}"
    with pytest.raises(esir.IndexExistsError):
        esir.create(location)
    for use in (esir.open, lambda location: esir.create(location, exist_ok=True)):
        with pytest.raises(esir.InputError, match=r"did not make.*--text-field"):
            use(location)
    assert connection.request("GET", f"/{index_name}/_doc/1")["_source"] == {"text": "mine"}


def test_a_handle_does_not_touch_an_index_that_took_its_name(new_index, connection, index_name):
    index = new_index([Document("1", "tea")])
    connection.request("DELETE", f"/{index_name}")
    for use in (lambda: index.search("tea"), lambda: index.add(Document("2", "tea"))):
        with pytest.raises(esir.IndexNotFoundError):
            use()
    connection.request("PUT", f"/{index_name}/_doc/1", params={"refresh": True}, body={"text": "mine"})
    for use in (index.drop, lambda: index.delete("1"), lambda: index.search("tea")):
        with pytest.raises(esir.InputError, match="did not make"):
            use()
    assert connection.request("GET", f"/{index_name}/_count")["count"] == 1


def test_patterns_and_bad_names_are_refused(new_index, server_url, index_name):
    new_index()
    for name in (f"{index_name}*", f"{index_name},{index_name}", "_all"):
        with pytest.raises(esir.InputError, match="not the name of one index"):
            esir.open(f"{server_url}/{name}")
    with pytest.raises(esir.InputError, match="lowercase"):
        esir.create(f"{server_url}/{index_name}-Upper")


def test_an_alias_is_the_index_itself(new_index, connection, server_url, index_name):
    documents = random_documents(0, 50)
    index = new_index(documents[:45])
    connection.request("PUT", f"/{index_name}/_alias/{index_name}-alias")
    aliased = esir.open(f"{server_url}/{index_name}-alias")
    aliased.add(documents[45:])
    assert_exact(aliased, documents)
    assert aliased.expand("waa", relevant="d1") == index.expand("waa", relevant="d1")
    assert aliased.info()["journal"] == index.info()["journal"]

    esir.create(f"{server_url}/{index_name}-next")
    connection.request("PUT", f"/{index_name}-next/_alias/{index_name}-alias")
    with pytest.raises(esir.InputError, match="stands for 2 indexes"):
        aliased.drop()
    connection.request("DELETE", f"/{index_name}/_alias/{index_name}-alias")
    with pytest.raises(esir.ServerError, match="Open it again"):
        aliased.search("waa")


@pytest.mark.parametrize("extra", [{"filter": {"term": {"esir.id": "1"}}}, {"routing": "x"}])
def test_an_alias_of_a_part_of_the_index_is_refused(new_index, connection, server_url, index_name, extra):
    new_index()
    connection.request("PUT", f"/{index_name}/_alias/{index_name}-part", body=extra)
    with pytest.raises(esir.InputError, match="filter or routing"):
        esir.open(f"{server_url}/{index_name}-part")


def test_an_index_that_the_engine_rewrote_is_whole(new_index, connection, index_name):
    documents = random_documents(0, 40)
    index = new_index(documents)
    index.forget(documents="d0")
    reindex(connection, index_name)
    assert_exact(esir.open(index.location), documents[1:])
    assert index.add(documents[0]).forgotten == ("d0",)


def test_records_that_lost_esirs_fields_are_reported_and_forgetting_holds(new_index, connection, index_name, caplog):
    documents = random_documents(0, 3)
    index = new_index(documents)
    index.forget(documents="d0")
    reindex(connection, index_name, source=["title", "text"])
    assert len(index) == 0
    assert "another program wrote or rewrote" in caplog.text
    index.forget(documents="d1")
    assert not connection.request("GET", f"/{index_name}/_doc/d1", ok=(404,)).get("found")
    assert index.add(documents).forgotten == ("d0", "d1")
    assert_exact(index, documents[2:])


@pytest.mark.parametrize(("copying", "shards", "dropped"), [("_clone", 1, "copy"), ("_split", 2, "original")])
def test_reviews_follow_a_copy_and_go_only_with_the_last(new_index, connection, index_name, copying, shards, dropped):
    original = new_index([Document("1", "tea")])
    original.review("tea", name="kept")
    connection.request("PUT", f"/{index_name}/_block/write")
    settings = {"settings": {"index.number_of_shards": shards}}
    connection.request("POST", f"/{index_name}/{copying}/{index_name}-next", body=settings)
    connection.request("GET", f"/_cluster/health/{index_name}-next", params={"wait_for_status": "yellow"})
    both = [f"{original.location}-next", original.location]
    first, last = both if dropped == "copy" else reversed(both)
    esir.open(first).drop()
    survivor = esir.open(last)
    assert [review.name for review in survivor.reviews()] == ["kept"]
    journal = Path(survivor.info()["journal"])
    survivor.drop()
    assert list(journal.parent.glob(f"{journal.stem}*")) == []


def test_reviews_outlive_the_original_of_a_copy_on_another_cluster(servers, index_name, connection, server_url):
    if not (others := [it.url for it in servers.values() if it.url != server_url]):
        pytest.skip("there is only one server")
    original, copy = (esir.create(f"{url}/{index_name}") for url in (server_url, others[0]))
    original.review("tea", name="kept")
    # A restored snapshot has the mapping, and so the identity, of its original.
    with closing(Connection.from_url(others[0])) as other:
        path = f"/{index_name}/_mapping"
        mine, theirs = (it.request("GET", path)[index_name]["mappings"]["_meta"] for it in (connection, other))
        theirs["esir"]["identity"] = mine["esir"]["identity"]
        other.request("PUT", path, body={"_meta": theirs})
    esir.open(copy.location).close()
    original.drop()
    survivor = esir.open(copy.location)
    names = [review.name for review in survivor.reviews()]
    survivor.drop()
    assert names == ["kept"]


def test_a_newer_format_is_refused_untouched(new_index, connection, index_name):
    index = new_index([Document("1", "tea")])
    meta = connection.request("GET", f"/{index_name}/_mapping")[index_name]["mappings"]["_meta"]
    meta["esir"]["format"] = 3
    connection.request("PUT", f"/{index_name}/_mapping", body={"_meta": meta})
    uses = (
        lambda: esir.open(index.location),
        lambda: index.add(Document("2", "cup")),
        lambda: index.forget(documents="1"),
        index.drop,
    )
    for use in uses:
        with pytest.raises(esir.FormatVersionError, match="version 3"):
            use()
    assert [hit["_id"] for hit in connection.search(index_name, {})["hits"]["hits"]] == ["1"]


def test_version_1_of_an_index_opens_and_takes_writes(connection, server_url, index_name):
    """The fixture is what version 1 sent to each engine. Never change it: add one for each new version."""
    stored = json.loads((Path(__file__).parent / f"stored-1-{connection.engine.name}.json").read_text())
    connection.request("PUT", f"/{index_name}", body=stored["index"])
    lines = "".join(f"{json.dumps({'index': {'_id': id}})}\n{json.dumps(it)}\n" for id, it in stored["records"].items())
    connection.request("POST", f"/{index_name}/_bulk", params={"refresh": True}, body=lines.encode())

    index = esir.open(f"{server_url}/{index_name}")
    assert index.get("d1") == Document("d1", "tea oolong sencha", "Crème", {"label": "drink", "year": 1993})
    assert index.search("oolong", where={"year": 1993}).ids == ["d1"]
    assert index.corpus().nearest(np.array([0, 1], np.float32), 2).ids == ["d2", "d3"]
    texts = {"d1": "creme tea oolong sencha", "d2": "oolong harvest harvest", "d3": "stone wall"}
    assert_exact(index, [Document(*it) for it in texts.items()], ["tea oolong harvest wall"], ks=(1, 3))
    assert index.info()["forgotten"] == 1
    assert index.delete(["d3", "gone"]) == ["d3"]
    assert_exact(index, [Document(id, texts[id]) for id in ("d1", "d2")], ["tea oolong harvest wall"])
