"""Dense vectors follow every write, on every back end."""

import numpy as np
import pytest

import esir
from esir import Document
from tests.corpora import documents_of

TEXTS = ("pineapple fruit", "diesel engine repair", "the orchestra played a symphony", "a tax return")


def test_meaning_finds_what_terms_cannot(make_index):
    index = make_index(documents_of(*TEXTS))
    with pytest.raises(esir.UnsupportedError, match="--dense"):
        index.search("apple", mode="dense")
    index.embed()
    assert list(index.search("apple")) == []
    best = index.search("apple", mode="dense")[0]
    assert best.id == index.search("apple", mode="hybrid")[0].id == "d1"
    assert 0.3 < best.score < 0.9
    assert list(index.search("", mode="dense")) == []


def test_vectors_follow_adds_replaces_deletes_and_forget(make_index):
    index = make_index(documents_of(*TEXTS), dense=True, shards=2)
    other = esir.open(index.location)
    other.add([Document("d1", "a hockey goal"), Document("d5", "ripe pears", metadata={"kind": "food"})])
    other.delete("d2")
    other.forget(documents="d3")

    live = {"d1": "a hockey goal", "d4": "a tax return", "d5": "ripe pears"}
    encoder = index.corpus().space.encoder
    cosines = dict(zip(live, encoder.encode(list(live.values())) @ encoder.encode_query("apple"), strict=True))
    hits = index.search("apple", mode="dense")
    assert hits.ids == sorted(live, key=cosines.get, reverse=True)
    np.testing.assert_allclose(hits.scores, [cosines[id] for id in hits.ids], atol=1e-5)
    assert index.search("tax", mode="dense", where={"kind": "food"}).ids == ["d5"]


def test_rocchio_moves_the_query_in_the_dense_space(make_index):
    texts = ("Apple released a new iPhone", "an orchard of ripe pears", "Android handsets", "peaches and plums")
    index = make_index(documents_of(*texts), dense=True)

    def next_after(relevant, nonrelevant):
        review = index.review("apple", strategy="rocchio", mode="dense")
        review.judge_many({relevant: True, nonrelevant: False})
        return review.next(2).ids

    assert (next_after("d1", "d2"), next_after("d2", "d1")) == (["d3", "d4"], ["d4", "d3"])
