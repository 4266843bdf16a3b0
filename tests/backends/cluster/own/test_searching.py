"""Where the engines' limits and ways could show through."""

import elasticsearch
import numpy as np
import opensearchpy
import pytest

import esir
from esir import Document, Query
from esir.backends.cluster import rows
from tests.backends.cluster.own.checks import assert_exact, word
from tests.corpora import WORDS, bags_of, random_documents
from tests.oracle import SCHEMES, Oracle, assert_same


def test_ties_wider_than_the_result_window_fall_by_id(new_index):
    tied = [Document(f"t{n:05}", "all tie") for n in range(10_400)]
    index = new_index([*np.random.default_rng(0).permutation(tied), Document("odd", "all")], shards=2)
    by_id = [document.id for document in reversed(tied)]
    assert index.search("tie", k=3).ids == by_id[:3]
    assert index.search("all", k=3).ids == by_id[:3]
    corpus = index.corpus()
    assert corpus.search(corpus.query("tie", "bm25"), 10_000).ids == by_id[:10_000]
    assert corpus.ids() == ["odd", *reversed(by_id)]
    beyond_a_terms_query = corpus.without([*by_id[:5], *map(str, range(70_000))])
    assert beyond_a_terms_query.search(corpus.query("all"), 2).ids == by_id[5:7]


def test_scores_closer_than_the_engine_can_tell_are_put_in_order(new_index):
    documents = [Document(f"d{n:03}", "q " + "pad " * (2000 + n)) for n in range(120)] + [Document("other", "z")]
    shuffled = np.random.default_rng(0).permutation(documents).tolist()
    assert_exact(new_index(shuffled), documents, ["q"], ks=(1, 7))


def test_the_longest_query_and_extreme_weights(new_index):
    documents = [Document(f"d{n}", " ".join(word(m) for m in range(n, 1000, 7 + n % 5))) for n in range(40)]
    index, oracle = new_index(documents), Oracle(bags_of(documents))
    for weights in ({word(n): 1 + n % 9 for n in range(1000)}, {word(30): 1e-60, word(31): 0, word(32): 1}):
        assert_same(index.search(Query(weights), k=5), oracle.top(weights, "ltc.lnn", 5))
    huge = index.search(Query({word(32): 1e60}), k=3)
    assert huge.ids == [id for id, _ in oracle.top({word(32): 1}, "ltc.lnn", 3)]


def test_awkward_terms_and_counts(new_index):
    astral = "\U00020000" * 200
    documents = [Document("a", f"{astral} tea"), Document("b", "tea " * 70_000), Document("c", "cup")]
    index = new_index(documents)
    terms = index.analyzer.terms(astral)
    assert index.search(astral).ids == ["a"]
    assert index.corpus().snapshot.df([*terms[:1], "tea", "no such.term"]).tolist() == [1, 2, 0]
    assert index.corpus().snapshot.counts(["b"]).row(0) == {"tea": 70_000}


def test_metadata_never_reaches_the_mapping(new_index, connection, index_name):
    odd = {"": [], "a.b": {}, "a": 1, "a=b": "c", "é (x)*": "y" * 40_000, "z": [{"deep": None}], "big": 2**63}
    documents = [Document("wide", "tea", metadata={f"key{n}": n for n in range(1500)}), Document("odd", "tea", "", odd)]
    index = new_index()
    before = connection.request("GET", f"/{index_name}/_mapping")
    index.add([*documents, Document("trap", "tea", metadata={"a": "b=c"})])
    assert connection.request("GET", f"/{index_name}/_mapping") == before
    assert list(index.get("odd").metadata.items()) == list(odd.items())
    for where, ids in [({"key1499": 1499}, ["wide"]), ({"a=b": "c"}, ["odd"]), ({"é (x)*": "y" * 40_000}, ["odd"])]:
        assert index.search("tea", where=where).ids == ids
    assert index.search("tea", where={"a": []}).ids == []
    assert (index.values("a"), index.values("é (x)*")) == ({"1": 1, "b=c": 1}, {"y" * 40_000: 1})


def test_a_round_costs_a_check_and_a_search_and_writes_nothing(new_index, proxy):
    new_index([Document(f"d{n}", " ".join(WORDS[n % 9 : 12 + n % 31]) + " waa" * n) for n in range(80)])
    index = new_index(url=proxy.url, exist_ok=True)
    proxy.requests.clear()
    hits = index.search("wab")
    index.expand("wab", relevant=hits.ids[:3], nonrelevant=hits.ids[3:])
    warm = len(proxy.requests)
    found = index.search(index.expand("wab", relevant=hits.ids[:2], nonrelevant=hits.ids[2:]))
    assert all(hit.document.text for hit in found)
    assert len(proxy.requests) - warm == 2
    assert proxy.sent(r"^POST /[^/]+/_m?search\?|^GET /[^/]+/_(mapping|settings)") == proxy.requests


def test_large_pools_that_overlap_are_exact(new_index):
    documents = random_documents(3, 700)
    assert_exact(new_index(documents), documents, ["waa", "wab wac wad"], ks=(250,), schemes=["bm25", "ltc.lnn"])


def test_a_full_cache_changes_no_result(new_index, monkeypatch):
    monkeypatch.setattr(rows, "_CACHE_BYTES", 3_000)
    documents = random_documents(0, 100)
    index = new_index(documents)
    assert_exact(index, documents, ks=(3, 60))
    counts = index.corpus().snapshot.counts([document.id for document in documents])
    assert [sum(counts.row(at).values()) for at in range(100)] == [len(it.text.split()) for it in documents]


@pytest.fixture
def client(connection, server_url):
    if connection.engine.name == "opensearch":
        return opensearchpy.OpenSearch(server_url)
    if connection.engine.version[0] < elasticsearch.__version__[0]:
        pytest.skip("the installed Elasticsearch client cannot talk to an older server")
    return elasticsearch.Elasticsearch(server_url)


def test_the_dsl_runs_unchanged_through_the_official_client(client, index_name):
    documents = random_documents(1, 90)
    index = esir.create(client=client, index=index_name, analyzer="plain", shards=3)
    index.add(documents)
    oracle, among = Oracle(bags_of(documents)), {it.id for it in documents if it.metadata["group"] == 1}

    def engine_hits(query):
        return client.search(index=index_name, body={"query": query, "size": 100})["hits"]["hits"]

    for scheme in SCHEMES:
        query = index.expand("wab wba", relevant=["d3", "d4"], scheme=scheme)
        hits = engine_hits(index.to_dsl(query, where={"group": 1}))
        expected = dict(oracle.top(query.terms, scheme, 100, among))
        assert {hit["_id"]: hit["_score"] for hit in hits} == pytest.approx(expected, rel=0.005)
    assert hits[0]["_source"]["text"] == index.get(hits[0]["_id"]).text
    assert engine_hits(index.to_dsl("unheard")) == []
    holders = {it.id for it in documents if "wba" in it.text.split()}
    assert {hit["_id"] for hit in engine_hits({"match": {"text": "WBA"}})} == holders
    vector = client.termvectors(index=index_name, id="d3", body={"fields": ["terms"]})["term_vectors"]["terms"]["terms"]
    words = documents[3].text.split()
    assert {term: about["term_freq"] for term, about in vector.items()} == {it: words.count(it) for it in words}
