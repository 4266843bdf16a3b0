"""`forget` says "purged" only when the bytes have left the server's data folder."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from uuid import uuid4

import numpy as np
import pytest

import esir
from esir import Document
from esir.backends.cluster import ClusterBackend
from esir.backends.cluster.connection import Connection
from esir.backends.protocol import DenseModel
from scripts.servers import Node
from tests.backends.cluster.own.checks import assert_exact
from tests.corpora import random_documents
from tests.proxy import refuse

MARKED_VECTOR = np.array([0.3141592, 0.2718281, 0.5772156, 0.7030113], np.float32)
CANARIES = {b"canaryid", b"canaryold", b"canarytext", b"canarymeta", MARKED_VECTOR.tobytes()}


def canaries_in(folder):
    found = set()
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            content = path.read_bytes()
            found.update(canary for canary in CANARIES if canary in content)
    return found


def prove_erasure(url, data):
    name, documents = f"esir-test-{uuid4().hex}", random_documents(0, 200)
    connection = Connection.from_url(url)
    index = esir.create(f"{url}/{name}", analyzer="plain", shards=2)
    try:
        index.add([*documents, Document("canaryid", "canaryold waa")])
        connection.request("POST", f"/{name}/_flush")
        index.add(Document("canaryid", "canarytext waa", metadata={"secret": "canarymeta"}))
        backend = ClusterBackend.open(connection, name)
        backend.embed(
            DenseModel("by hand", 4),
            lambda some: np.array([MARKED_VECTOR if it.id == "canaryid" else np.eye(4)[0] for it in some], np.float32),
        )
        connection.request("POST", f"/{name}/_flush")
        uuid = connection.request("GET", f"/{name}/_settings")[name]["settings"]["index"]["uuid"]
        (folder,) = [*data.glob(f"indices/{uuid}"), *data.glob(f"nodes/*/indices/{uuid}")]
        assert index.search("canarytext").ids == ["canaryid"]
        assert canaries_in(folder) == CANARIES

        erasure = backend.forget(["canaryid"])
        assert (erasure.removed, erasure.purged) == (["canaryid"], True)
        assert canaries_in(folder) == set()
        assert connection.request("GET", f"/{name}/_stats/docs")["_all"]["total"]["docs"]["deleted"] == 0
        assert index.corpus().snapshot.df(["canarytext", "canaryold"]).tolist() == [0, 0]
        assert_exact(index, documents)

        again = backend.forget(["canaryid"])
        assert (again.removed, again.purged, canaries_in(folder)) == ([], True, set())
    finally:
        index.drop()


def test_no_version_of_a_forgotten_document_stays_on_the_disk(servers, monkeypatch):
    monkeypatch.setenv("ESIR_PURGE_WAIT", "150")
    with ExitStack() as stack:
        readable = []
        for server in servers.values():
            if server.data is None:
                with closing(Connection.from_url(server.url)) as connection:
                    server = stack.enter_context(Node(connection.engine.name, quick=True))
            readable.append(server)
        # Side by side, because each engine makes a purge wait half a minute.
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda server: prove_erasure(server.url, server.data), readable))


def test_a_purge_that_did_not_finish_says_so(new_index, proxy, index_name):
    index = new_index(random_documents(1, 30))
    backend = ClusterBackend.open(Connection.from_url(proxy.url), index_name)
    impatient = backend.forget(["d0"])
    assert (impatient.removed, impatient.purged) == (["d0"], False)
    assert "forget the same ids again" in impatient.out_of_reach[0]

    proxy.inject(refuse(403, "security_exception", "no maintenance privilege"), "_flush", times=None)
    refused = backend.forget(["d1"])
    assert (refused.removed, refused.purged) == (["d1"], False)
    assert "no maintenance privilege" in refused.out_of_reach[0]
    assert index.add(random_documents(1, 3)).forgotten == ("d0", "d1")
    assert len(index) == 28


def test_a_replica_that_is_not_online_cannot_be_called_purged(new_index):
    receipt = new_index(replicas=5).forget(documents="never-added")
    assert not receipt.purged
    assert "not online" in str(receipt)


def test_a_wait_that_is_no_number_is_refused_before_anything_is_done(new_index, monkeypatch):
    index = new_index([Document("d1", "tea")])
    monkeypatch.setenv("ESIR_PURGE_WAIT", "soon")
    with pytest.raises(esir.InputError, match="ESIR_PURGE_WAIT"):
        index.forget(documents="d1")
    assert len(index) == 1
