"""The advisory lock holds between clients that share nothing but the index."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import esir
from esir import Document
from esir.backends.cluster import ClusterBackend, lease, purge


@pytest.fixture
def client(new_index, connection, index_name, monkeypatch):
    monkeypatch.setattr(lease, "_POLL_SECONDS", 0.01)
    new_index([Document("a", "tea")])
    return lambda: ClusterBackend.open(connection, index_name)


def test_one_client_at_a_time_holds_the_lock(client):
    inside, most = [], []

    def visit(backend):
        with backend.exclusive(), backend.exclusive():
            inside.append(backend)
            time.sleep(0.05)
            most.append(len(inside))
            inside.remove(backend)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(visit, [client(), client()] * 2))
    assert most == [1] * 4


def test_the_lock_is_no_document_and_no_revision(client, connection, index_name):
    backend = client()
    before = backend.snapshot().census
    with backend.exclusive():
        connection.request("POST", f"/{index_name}/_refresh")
        assert client().snapshot().census == before


def test_a_holder_that_waits_for_a_purge_keeps_the_lock(client, monkeypatch):
    monkeypatch.setattr(lease, "_LEASE_SECONDS", 0.05)

    def purge_while_another_tries(remote, wait):
        monkeypatch.setattr(lease, "_WAIT_SECONDS", 0.5)
        with pytest.raises(esir.ServerError, match="another process"), client().exclusive():
            pass

    monkeypatch.setattr(purge, "purge", purge_while_another_tries)
    backend = client()
    with backend.exclusive():
        assert backend.forget(["a"]).removed == ["a"]


def test_a_living_holder_keeps_the_lock_and_a_dead_one_loses_it(client, monkeypatch):
    with client().exclusive():
        monkeypatch.setattr(lease, "_WAIT_SECONDS", 0.2)
        with pytest.raises(esir.ServerError, match="another process"), client().exclusive():
            pass
    monkeypatch.setattr(lease, "_WAIT_SECONDS", 60)
    monkeypatch.setattr(lease, "_LEASE_SECONDS", 0.2)
    monkeypatch.setattr(lease.Lease, "_keep_renewing", lambda self, done: None)
    with client().exclusive():
        start = time.monotonic()
        with client().exclusive():
            assert time.monotonic() - start >= 0.2
