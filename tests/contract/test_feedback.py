"""Rocchio's feedback is the same on every back end."""

import math

import pytest

import esir
from tests.corpora import bags_of, documents_of, random_documents
from tests.oracle import Oracle


def test_feedback_adds_a_word_that_finds_another_document(make_index):
    index = make_index(documents_of("tea oolong sencha", "oolong harvest", "brick wall"))
    query = index.expand("tea", relevant="d1")
    assert set(query.terms) == {"tea", "oolong", "sencha"}
    assert (index.search("tea").ids, index.search(query).ids) == (["d1"], ["d1", "d2"])


def test_an_empty_relevant_document_leaves_the_weights_finite(make_index):
    query = make_index(documents_of("žąsis", "", "goose farm")).expand("goose", relevant=["d1", "d2", "d3"])
    assert all(map(math.isfinite, query.terms.values()))
    assert query.terms["farm"] == pytest.approx(math.sqrt(0.5) / 3)


def test_shards_do_not_change_an_expansion(make_index):
    documents = documents_of("fig jam", "fig tart", "plum jam", "oat cake")
    one, five = make_index(documents, shards=1), make_index(documents, shards=5)
    assert one.expand("fig", relevant=["d1", "d2"]) == five.expand("fig", relevant=["d2", "d1"])
    assert five.explain("fig", "d1").terms[0].df == 2


def test_a_bad_judgment_names_its_id(make_index):
    index = make_index(documents_of("salt"))
    with pytest.raises(esir.UnknownDocumentError, match="'d9'"):
        index.expand("salt", relevant=["d1", "d9"])
    with pytest.raises(esir.InputError, match="'d1' is given as both"):
        index.expand("salt", relevant="d1", nonrelevant="d1")
    with pytest.raises(esir.UnknownDocumentError, match="'d9'"):
        index.review("salt").judge("d9", True)


def test_the_expansion_is_the_textbook_formula(make_index):
    documents = random_documents(5, 200)
    index, oracle = make_index(documents, analyzer="plain"), Oracle(bags_of(documents))
    relevant, nonrelevant = [f"d{number}" for number in range(8)], [f"d{number}" for number in range(50, 55)]
    strategy = esir.Rocchio(alpha=1, beta=0.75, gamma=0.4, terms=6)
    query = index.expand("wab wab wcd", relevant=relevant, nonrelevant=nonrelevant, strategy=strategy)

    moved = oracle.rocchio(oracle.weigh(["wab", "wab", "wcd"], "ltc.lnn"), relevant, nonrelevant, 1, 0.75, 0.4)
    strongest = sorted(moved.keys() - {"wab", "wcd"}, key=moved.get)[-6:]
    assert dict(query.terms) == pytest.approx({term: moved[term] for term in ["wab", "wcd", *strongest]})


def test_negative_terms_are_dropped_but_the_users_own_stay(make_index):
    index = make_index(documents_of("jaguar", "cat car", "car engine"))
    strategy = esir.Rocchio(alpha=0.1, gamma=5)
    query = index.expand("jaguar", relevant="d2", nonrelevant=["d1", "d3"], strategy=strategy)
    assert set(query.terms) == {"jaguar", "cat"}
    assert 0 < query.terms["jaguar"] < 0.1


@pytest.mark.parametrize("strategy", ["rocchio", "auto", "cal"])
def test_a_review_shows_the_same_pages_everywhere(make_index, sample_posts, tmp_path, strategy):
    def pages(index):
        review, shown = index.review("space shuttle", strategy=strategy), []
        for _ in range(3):
            for hit in review.next(5):
                review.judge(hit.id, hit.document.metadata["label"] == "sci.space")
                shown.append(hit.id)
        return shown

    embedded = esir.create(tmp_path / "reference")
    embedded.add(reversed(sample_posts))
    shown = pages(make_index(sample_posts, shards=3))
    assert shown == pages(embedded)
    assert len(set(shown)) == 15
    assert sum(id.startswith("sci.space/") for id in shown) >= 10
