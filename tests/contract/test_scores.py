"""Every back end returns what plain numpy gives."""

import numpy as np
import pytest

import esir.text
from esir import Document
from tests.corpora import WORDS, WORKED_EXAMPLE, bags_of, documents_of, random_documents
from tests.oracle import SCHEMES, Oracle, assert_same


def test_the_worked_examples(make_index):
    index = make_index(WORKED_EXAMPLE)

    def scores(text, **options):
        return [(hit.id, round(hit.score, 3)) for hit in index.search(text, **options)]

    assert scores("apple") == [("doc1", 0.75)]
    assert scores("apple phone") == [("doc2", 1.0), ("doc1", 0.75)]
    assert scores("apple phone", scheme="ltc.ltc") == [("doc2", 0.707), ("doc1", 0.531)]  # 0.75042 · 0.70711


@pytest.mark.parametrize("shards", [1, 3])
def test_random_corpora_match_the_oracle(make_index, shards):
    documents = random_documents(shards, 900)
    index, oracle = make_index(documents, analyzer="plain", shards=shards), Oracle(bags_of(documents))
    group = {document.id for document in documents if document.metadata["group"] == 1}
    random = np.random.default_rng(0)
    for k in (1, 3, 10, 50, 1000):
        for scheme in SCHEMES:
            for size in (1, 2, 6):
                words = random.choice([*WORDS[:20], "unknown"], size).tolist()
                weights, text = oracle.weigh(words, scheme), " ".join(words)
                assert_same(index.search(text, k=k, scheme=scheme), oracle.top(weights, scheme, k))
                filtered = index.search(text, k=k, scheme=scheme, where={"group": 1})
                assert_same(filtered, oracle.top(weights, scheme, k, group))


@pytest.fixture(scope="module")
def real(posts):
    """Posts with their twins from other groups, and the oracle over them."""
    twinned = [post for post in posts if post.metadata["label"] in ("alt.atheism", "talk.religion.misc")]
    documents = list({post.id: post for post in posts[::40] + sorted(twinned, key=lambda p: p.text)[500:900]}.values())
    analyzer = esir.text.get_analyzer("english")
    return documents, Oracle({post.id: analyzer.terms(f"{post.title}\n{post.text}") for post in documents})


@pytest.mark.parametrize("shards", [1, 3])
def test_real_posts_match_the_oracle(make_index, real, data, shards):
    documents, oracle = real
    index = make_index(documents, shards=shards)
    ties = 0
    for topic in esir.read_topics(data / "newsgroups-topics.tsv"):
        for scheme in SCHEMES:
            hits = index.search(topic.query, k=30, scheme=scheme)
            assert_same(hits, oracle.top(oracle.weigh(index.analyzer.terms(topic.query), scheme), scheme, 30))
            expanded = index.expand(topic.query, relevant=hits.ids[:3], nonrelevant=hits.ids[3:5], scheme=scheme)
            assert_same(index.search(expanded), oracle.top(expanded.terms, scheme, 10))
            ties += len(hits) - len(set(hits.scores))
    assert ties > 20


def test_a_term_in_every_document_scores_zero_and_still_finds_them(make_index):
    index = make_index(documents_of("salt"))
    for scheme in ("ltc.lnn", "ltc.ltc"):
        assert_same(index.search("salt", scheme=scheme), [("d1", 0)])
    index.add([Document("d2", "salt marsh"), Document("d3", "salt flat")])
    assert_same(index.search("salt marsh"), [("d2", 1), ("d3", 0), ("d1", 0)])


def test_the_whole_tie_at_the_cut_is_considered(make_index):
    order = np.random.default_rng(0).permutation(700)
    # Each has one term, so all score 1 on paper, whatever its count.
    documents = [Document(f"d{number:03}", "salt " * (1 + number % 7)) for number in order]
    index = make_index([*documents, Document("other", "marsh")], shards=3)
    assert_same(index.search("salt", k=3), [("d699", 1), ("d698", 1), ("d697", 1)])


def test_explain_takes_the_score_apart(make_index):
    explanation = make_index(WORKED_EXAMPLE).explain("apple fruit phone", "doc1")
    apple, fruit, phone = explanation.terms
    assert (apple.term, apple.tf, apple.df, round(apple.idf, 3), round(apple.weight, 3)) == ("apple", 3, 1, 0.301, 0.75)
    assert (round(fruit.weight, 3), phone.tf, phone.df, phone.score) == (0.661, 0, 1, 0)
    assert explanation.score == pytest.approx(1.411, abs=1e-3)
    assert apple.share + fruit.share == pytest.approx(1)


def test_a_query_object_is_never_weighted_again(make_index):
    index = make_index(WORKED_EXAMPLE)
    assert_same(index.search(esir.Query({"phone": 0.125}, "ltc.ltc")), [("doc2", 0.125)])
    with pytest.raises(esir.InputError, match=r"weighted for ltc\.ltc"):
        index.search(esir.Query({"phone": 1}, "ltc.ltc"), scheme="bm25")
