"""Stored weights go stale as an index changes. Scores must not, and a small write must stay small."""

import numpy as np
import pytest

import esir
from esir import Document
from esir.backends.cluster import drift, frequencies, writer
from esir.records import Query, Scope
from tests.backends.cluster.own.checks import assert_exact, word, written_ids
from tests.corpora import random_documents
from tests.proxy import rewrite


@pytest.fixture
def never_reweighted(monkeypatch):
    def from_now_on():
        monkeypatch.setattr(writer, "_STALE_SHARE", np.inf)

    return from_now_on


def prose(seed, count, first=0, prefix="x"):
    """Zipf's law over a vocabulary so large that most words are rare, as in real text."""
    random = np.random.default_rng(seed)
    texts = (" ".join(word(n, prefix) for n in random.zipf(1.3, random.integers(2, 25)) % 1500) for _ in range(count))
    return [Document(f"{prefix}{first + at}", text) for at, text in enumerate(texts)]


def crowd(count):
    """Documents that score for `q` in fine steps, so that an underrated one lies far down the engine's order."""
    return [Document(f"c{n}", " ".join(["q", word(n, "a"), *[word(n, "b")] * (1 + n % 5)])) for n in range(count)]


@pytest.mark.parametrize("outliers", [128, 0])
def test_an_old_document_rises_when_its_other_words_become_common(new_index, monkeypatch, outliers):
    monkeypatch.setattr(drift, "_OUTLIERS", outliers)
    sleepers = [Document(f"sleeper{n}", f"q {'fad ' * 9} craze", metadata={"n": n}) for n in range(2)]
    documents = [*crowd(300), *prose(0, 900), *sleepers]
    index = new_index(documents)
    assert "sleeper0" not in index.search("q", k=50).ids
    fashion = [Document(f"new{n}", "fad craze") for n in range(100)]
    index.add(fashion)
    assert index.info()["changes_since_weighting"] == 100
    assert index.search("q", k=2).ids == ["sleeper1", "sleeper0"]
    assert index.search("q", k=1, where={"n": 0}).ids == ["sleeper0"]
    corpus = index.corpus().without(["sleeper1"])
    assert corpus.search(corpus.query("q"), 1).ids == ["sleeper0"]
    assert_exact(index, documents + fashion, ["q"], ks=(1, 10))


def test_a_late_document_rises_when_its_other_words_become_common(new_index):
    documents = [*crowd(300), *prose(0, 900)]
    index = new_index(documents)
    late = [Document("sleeper", f"q {'fad ' * 9} craze"), *(Document(f"new{n}", "fad craze") for n in range(100))]
    index.add(late[0])
    index.add(late[1:])
    assert index.search("q", k=1).ids == ["sleeper"]
    assert_exact(index, documents + late, ["q"], ks=(1, 10))


def test_long_documents_gain_under_bm25_as_the_average_length_grows(new_index):
    short = [Document(f"s{n}", "q") for n in range(150)]
    documents = [*short, Document("long", "q q q " + "pad " * 12), *(Document(f"o{n}", "other") for n in range(150))]
    index = new_index(documents)
    giants = [Document(f"giant{n}", "filler " * 3000) for n in range(10)]
    index.add(giants)
    assert index.search("q", k=1, scheme="bm25").ids == ["long"]
    assert_exact(index, documents + giants, ["q"], ks=(1,))


def test_scores_stay_exact_however_stale_the_weights(new_index, never_reweighted):
    live = {document.id: document for document in prose(1, 700)}
    index = new_index(live.values(), shards=3)
    never_reweighted()
    queries = [word(1), f"{word(2)} {word(9)} {word(30)}", f"{word(3)} {word(1, 'y')} {word(4, 'y')}"]
    steps = [(prose(2, 1, 700), 0), (prose(3, 150, prefix="y"), 0), (prose(4, 60), 40), ([], 620)]
    for added, deleted in steps:
        index.add(added)
        live |= {document.id: document for document in added}
        index.delete([live.pop(id).id for id in list(live)[:deleted]])
        assert_exact(index, live.values(), queries, ks=(1, 20), schemes=("ltc.lnn", "bm25"))
    assert index.info()["changes_since_weighting"] > 700


def test_a_small_write_neither_rewrites_nor_reads_the_index(new_index, proxy):
    documents = prose(5, 1500)
    index = new_index(documents, url=proxy.url)
    proxy.requests.clear()
    fetched = []
    proxy.inject(
        rewrite(lambda body: fetched.extend(body.get("responses", [body])[-1]["hits"]["hits"])), "_m?search", times=None
    )
    index.add(new := prose(6, 1, 1500))
    assert_exact(index, documents + new, [f"{word(2)} {word(7)}"], schemes=["ltc.lnn"])
    assert written_ids(proxy.sent("_bulk")) == ["x1500"]
    assert len(fetched) < 150


def test_a_client_keeps_the_df_of_the_base_through_an_add_but_not_a_replacement(new_index, proxy):
    documents = [Document(f"d{n}", "tea" if n % 2 else "cup") for n in range(40)]
    index = new_index(documents, url=proxy.url)

    def df_and_whether_the_base_was_counted():
        proxy.requests.clear()
        (df,) = index.corpus().snapshot.df(["tea"])
        return df, any(b'"df"' in it.body and b"must_not" not in it.body for it in proxy.requests)

    assert df_and_whether_the_base_was_counted() == (20, True)
    index.add(Document("new", "tea"))
    assert df_and_whether_the_base_was_counted() == (21, False)
    index.add(Document("d1", "cup"))
    assert df_and_whether_the_base_was_counted() == (20, True)


def test_hits_bring_the_df_of_their_terms_while_the_base_is_whole(new_index, proxy):
    documents = prose(9, 300)
    index = new_index(documents, url=proxy.url, shards=2)

    def requests_for_the_df_of_hits():
        snapshot = index.corpus().snapshot
        ids = snapshot.search(Query({word(2): 1}, "bm25"), 10, Scope()).ids
        proxy.requests.clear()
        counts, df = snapshot.counts_and_df(ids)
        assert df.tolist() == [sum(term in it.text.split() for it in documents) for term in counts.terms]
        return len(proxy.requests)

    assert requests_for_the_df_of_hits() == 0
    documents.append(Document("new", f"{word(0)} {word(1)}"))
    index.add(documents[-1])
    assert requests_for_the_df_of_hits() == 1
    index.delete(documents.pop(0).id)
    assert requests_for_the_df_of_hits() == 2


def test_the_index_is_weighted_anew_once_a_tenth_of_it_has_changed(new_index, caplog):
    documents = random_documents(0, 230)
    index = new_index(documents[:200])
    index.add(documents[200:215])
    assert index.info()["changes_since_weighting"] == 15
    for start in range(215, 225, 2):
        index.add(documents[start : start + 2])
    assert index.info()["changes_since_weighting"] == 25  # past a tenth, but no write was of a hundredth
    assert "weight it anew" in caplog.text
    index.add(documents[225:])
    assert index.info()["changes_since_weighting"] == 0
    index.delete([document.id for document in documents[:40]])
    assert index.info()["changes_since_weighting"] == 0
    assert_exact(index, documents[40:])
    assert sorted(index.corpus().scan(), key=repr) == sorted(documents[40:], key=repr)


def test_a_delete_by_another_program_is_seen(new_index, connection, index_name):
    documents = random_documents(1, 60)
    index = new_index(documents)
    assert_exact(index, documents)
    connection.request("DELETE", f"/{index_name}/_doc/d0", params={"refresh": True})
    connection.request("PUT", f"/{index_name}/_doc/alien", params={"refresh": True}, body={"text": "waa"})
    assert_exact(index, documents[1:])
    assert index.info()["foreign"] == 1


def test_an_add_and_its_delete_do_not_bring_back_an_old_revision(new_index):
    index = new_index(random_documents(2, 60))
    before = index.corpus().snapshot
    other = esir.open(index.location)
    other.add(Document("brief", "mayfly"))
    before.df(["mayfly"])  # a search that overlaps the write caches what it sees
    other.delete("brief")
    assert index.corpus().snapshot.df(["mayfly"]).tolist() == [0]


def test_every_way_of_counting_df_agrees(new_index, monkeypatch):
    documents = prose(7, 400)
    index = new_index(documents, shards=3)
    index.delete([document.id for document in documents[:10]])
    index.add(late := prose(8, 15, 400))
    bags = [set(document.text.split()) for document in documents[10:] + late]
    terms = [word(n) for n in range(1500)]
    expected = [sum(term in bag for bag in bags) for term in terms]

    def counted(count):
        return esir.open(index.location).corpus().snapshot.df(terms[:count]).tolist()

    assert counted(20) == expected[:20]
    assert counted(1500) == expected
    monkeypatch.setattr(frequencies, "_BUCKETS", 100)  # the whole table, in parts that overflow and are split
    assert counted(1500) == expected
