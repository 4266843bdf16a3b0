"""Pseudo-relevance feedback."""

from statistics import fmean

import ir_measures
import pytest

import esir
from esir import Query, limits
from esir.formats import read_qrels, read_topics
from tests.corpora import documents_of

TEXTS = ("tea oolong sencha", "oolong harvest", "brick wall", "diesel engine", "tax return", "hockey goal", "")


@pytest.mark.parametrize("scheme", ["bm25", "ltc.lnn", "ltc.ltc"])
def test_a_document_without_the_word_is_found(make_index, scheme):
    index = make_index(documents_of(*TEXTS))
    hits = index.search("tea", pseudo=True, scheme=scheme)
    assert hits.ids == ["d1", "d2"]
    assert (hits.query.scheme, hits.query.strongest(1)[0][0]) == (scheme, "tea")
    assert index.search("zzqx", pseudo=True, scheme=scheme).ids == []


@pytest.fixture
def index(tmp_path):
    index = esir.create(tmp_path / "index")
    index.add(documents_of(*TEXTS))
    return index


def test_a_number_says_how_many_documents_to_learn_from(index):
    assert set(index.expand("tea sencha", pseudo=1).terms) == {"tea", "oolong", "sencha"}
    assert "harvest" in index.expand("tea sencha", pseudo=2).terms


@pytest.mark.parametrize("mode", ["dense", "hybrid"])
def test_the_vector_moves_towards_the_best_document(index, mode):
    index.embed()
    plain, moved = index.search("tea", mode=mode).query, index.expand("tea", mode=mode, pseudo=1)
    best = index.corpus().embeddings(["d1"])[0]
    assert moved.mode == mode
    assert best @ moved.vector > best @ plain.vector


def test_a_query_at_the_limit_keeps_its_own_terms(index):
    terms = {"tea": 1.0} | {f"w{number}": 1e-6 for number in range(limits.QUERY_TERMS - 1)}
    assert index.expand(Query(terms, "bm25"), pseudo=True).terms.keys() == terms.keys()


def test_it_gains_on_a_real_collection(tmp_path, collections):
    index = esir.create(tmp_path / "med")
    index.add(esir.read(collections / "med"))
    topics, qrels = read_topics(collections / "med"), read_qrels(collections / "med")

    def mean_ap(**options):
        found = {topic.id: index.search(topic.query, k=1000, scheme="bm25", **options) for topic in topics}
        run = {topic: dict(zip(hits.ids, hits.scores, strict=True)) for topic, hits in found.items()}
        return fmean(result.value for result in ir_measures.iter_calc([ir_measures.AP], qrels, run))

    assert mean_ap(pseudo=True) > mean_ap() + 0.1
