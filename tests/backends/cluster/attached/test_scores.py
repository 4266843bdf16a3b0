"""An attached index's scores and statistics, against the engine itself and the dense oracle."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import esir
from esir.backends.cluster.attached import backend, statistics
from tests.foreign import TEXT
from tests.oracle import Oracle, assert_same

FIGS = {"a": "fig jam", "b": "fig tart", "c": "plum jam", "d": "oat cake"}


def random_texts(count, seed=0):
    draw = random.Random(seed)
    words = [f"w{number}" for number in range(150)]
    zipf = [1 / rank for rank in range(1, 151)]
    return {f"d{at}": " ".join(draw.choices(words, zipf, k=draw.randrange(25))) for at in range(count)}


def df(index, *terms):
    return index.corpus().snapshot.df(terms).tolist()


def test_the_default_scheme_gives_the_engines_own_scores_and_explains_them(foreign):
    texts = random_texts(60)
    sources = {id: {"title": texts[f"d{59 - at}"][:12], "body": text} for at, (id, text) in enumerate(texts.items())}
    foreign.create({"title": TEXT, "body": TEXT}, sources, settings={"number_of_shards": 3})
    index = foreign.attach("title^2", "body")
    hits = index.search("W3 w7, w7!", k=100)
    theirs = foreign.scores(
        {"multi_match": {"query": "W3 w7, w7!", "fields": ["title^2", "body"], "type": "most_fields"}}
    )
    assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(theirs, rel=1e-5)
    assert (hits.exact, hits.query.scheme) == (False, "bm25")
    assert index.explain("W3 w7, w7!", hits[0].id).score == pytest.approx(hits[0].score, rel=1e-5)


@pytest.mark.parametrize(("shards", "stored"), [(1, "yes"), (5, "no")])
def test_statistics_and_ltc_scores_equal_the_oracle(foreign, shards, stored):
    texts = random_texts(120)
    sources = {id: {"body": text} for id, text in texts.items()}
    foreign.create({"body": TEXT | {"term_vector": stored}}, sources, settings={"number_of_shards": shards})
    index, oracle = foreign.attach(), Oracle({id: text.split() for id, text in texts.items()})
    for scheme in ("ltc.lnn", "ltc.ltc"):
        expected = oracle.top(oracle.weigh(["w2", "w9", "w40"], scheme), scheme, 15)
        assert_same(index.search("w2 w9 w40", k=15, scheme=scheme), expected)
    assert index.corpus().snapshot.statistics.average_length == pytest.approx(oracle.tf.sum() / 120, rel=1e-5)


def test_ltc_re_ranks_only_the_engines_top_depth(foreign):
    foreign.of_texts(random_texts(120))
    index = foreign.attach(depth=5)
    assert set(index.search("w2 w9", k=5, scheme="ltc.lnn").ids) == set(index.search("w2 w9", k=5).ids)
    assert set(foreign.attach().search("w2 w9", k=5, scheme="ltc.lnn").ids) != set(index.search("w2 w9", k=5).ids)


def test_expansion_is_the_same_on_one_and_five_shards(foreign):
    one, five = (foreign.beside(n).of_texts(FIGS, number_of_shards=n).attach() for n in (1, 5))
    assert df(one, "fig", "jam", "oat", "absent") == df(five, "fig", "jam", "oat", "absent") == [2, 2, 1, 0]
    expanded = one.expand("fig", relevant="a", nonrelevant="d")
    assert set(expanded.terms) == {"fig", "jam"}
    assert five.expand("fig", relevant="a", nonrelevant="d").terms == pytest.approx(dict(expanded.terms))
    assert one.search(expanded).ids == five.search(expanded).ids == ["a", "b", "c"]


def test_df_is_exact_when_searches_give_up_on_common_terms(foreign, proxy, monkeypatch):
    monkeypatch.setattr(statistics, "_DOCUMENTS_A_SEARCH", 24)
    monkeypatch.setattr(statistics, "_TERMS_A_SEARCH", 8)
    titles, bodies = random_texts(200, seed=1), random_texts(200, seed=2)
    sources = {id: {"title": titles[id], "body": bodies[id]} for id in titles}
    foreign.create({"title": TEXT, "body": TEXT}, sources, settings={"number_of_shards": 2}).delete("d0", "d1")
    expected = Counter(term for id in list(titles)[2:] for term in {*titles[id].split(), *bodies[id].split()})
    index = esir.attach(f"{proxy.url}/{foreign.name}", text_fields=["title", "body"])
    assert df(index, *expected) == list(expected.values())
    assert b'"track_total_hits":true' in proxy.sent("_msearch")[-1].body


def test_ties_fall_by_descending_id_on_any_shard(foreign):
    foreign.of_texts({f"t{number:02}": "twin" for number in range(40)}, number_of_shards=3)
    assert foreign.attach().search("twin", k=3).ids == ["t39", "t38", "t37"]


def test_a_query_past_the_clause_limit_scores_all_its_terms(foreign):
    words = [f"w{number}" for number in range(700)]
    sources = {"long": {"title": "w0", "body": " ".join(words)}, "short": {"title": "w1 w699", "body": "w0"}}
    index = foreign.create({"title": TEXT, "body": TEXT}, sources).attach("title", "body")
    query = esir.Query({word: 1000.0 - at for at, word in enumerate(words)}, "bm25")
    expected = Counter()
    for field in ("title", "body"):
        clauses = [{"term": {field: {"value": term, "boost": weight}}} for term, weight in query.terms.items()]
        expected.update(foreign.scores({"bool": {"should": clauses}}))
    hits = index.search(query)
    assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(expected, rel=1e-5)
    assert set(foreign.scores(index.to_dsl(query))) == {"long", "short"}


def test_other_peoples_writes_are_seen(foreign):
    index = foreign.of_texts(FIGS, number_of_shards=2).attach()
    assert "jam" in index.expand("fig", relevant="a").terms
    assert index.corpus().snapshot is index.corpus().snapshot

    foreign.put({"a": {"body": "fig roll"}})
    assert set(index.expand("fig", relevant="a").terms) == {"fig", "roll"}
    assert df(index, "jam") == [1]

    foreign.delete("b").put({"e": {"body": "pear jam", "shop": "north"}})
    assert (len(index), df(index, "fig", "jam"), index.get("b")) == (4, [1, 2], None)
    assert index.search("jam", where={"shop": "north"}).ids == ["e"]


def test_an_index_made_again_under_the_same_name_is_read_again(foreign):
    index = foreign.of_texts({"a": "fig jam", "b": "oat"}).attach()
    assert "jam" in index.expand("fig", relevant="a").terms
    foreign.drop()
    foreign.create({"body": TEXT | {"analyzer": "whitespace"}}, {"a": {"body": "Fig Roll"}, "b": {"body": "oat"}})
    assert set(index.expand("Fig", relevant="a").terms) == {"Fig", "Roll"}


def test_a_large_index_keeps_its_frequencies_through_a_few_writes(foreign, monkeypatch):
    monkeypatch.setattr(backend, "_LARGE_FOR_DRIFT", 50)
    monkeypatch.setattr(backend, "_DRIFT", 0.05)
    index = foreign.of_texts({str(number): "fig" for number in range(100)}).attach()
    assert df(index, "fig", "new") == [100, 0]
    foreign.put({"x": {"body": "fig new"}})
    assert df(index, "fig", "new") == [100, 1]
    foreign.put({f"y{number}": {"body": "fig"} for number in range(5)})
    assert df(index, "fig") == [106]


def test_a_second_round_asks_only_for_what_is_new(foreign, proxy):
    foreign.of_texts(random_texts(60))
    index = esir.attach(f"{proxy.url}/{foreign.name}", text_fields="body")
    first = index.expand("w3", relevant=["d1", "d2"])
    proxy.requests.clear()
    assert index.expand("w3", relevant=["d1", "d2"]) == first
    assert not proxy.sent("_mtermvectors|_msearch|_analyze")


def test_threads_share_an_attached_index(foreign):
    index = foreign.of_texts(random_texts(80)).attach()

    def expansion(shared, number):
        return shared.expand("w3", relevant=[f"d{number}", f"d{number + 1}"])

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(expansion, [index] * 12, range(12)))
    alone = foreign.attach()
    assert together == [expansion(alone, number) for number in range(12)]


def test_once_every_document_is_read_the_engine_counts_no_term(foreign, proxy):
    texts = random_texts(60)
    foreign.of_texts(texts)
    index = esir.attach(f"{proxy.url}/{foreign.name}", text_fields="body")
    snapshot = index.corpus().snapshot
    snapshot.counts(["d1"] * 60)
    assert df(index, "w0") == [sum("w0" in text.split() for text in texts.values())]
    snapshot.counts(list(texts))
    proxy.requests.clear()
    expected = Counter(term for text in texts.values() for term in set(text.split()))
    assert df(index, *expected) == list(expected.values())
    assert not proxy.sent("_msearch")
