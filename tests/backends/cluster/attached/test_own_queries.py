"""The user's own query DSL, synonyms, tags and vectors, and what must never happen to their index."""

import json

import pytest

import esir
from esir.errors import InputError, UnknownDocumentError, UnsupportedError
from tests import proxy as faults
from tests.foreign import KEYWORD, TEXT

ROOFS = {
    "1": "green roof sedum drainage",
    "2": "roof green paint",
    "3": "a green roof with sedum and moss, drainage too",
    "4": "green roof tiles",
    "5": "sedum drainage moss",
}
PHRASE = {"match_phrase": {"body": "green roof"}}


@pytest.fixture(params=["attached", "own"])
def roofs(request, foreign):
    """An index of the roofs, its text field, and plain requests to it."""
    if request.param == "attached":
        return foreign.of_texts(ROOFS).attach(), "body"
    index = esir.create(foreign.url)
    index.add(esir.Document(id, text) for id, text in ROOFS.items())
    return index, "text"


def test_my_query_decides_what_matches_and_feedback_orders(foreign, roofs):
    index, field = roofs
    phrase = {"match_phrase": {field: "green roof"}}
    hits = index.search(phrase)
    assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(foreign.scores(phrase))
    assert hits.ids == ["4", "1", "3"]
    assert index.similar("5", query=phrase).ids[2:] == ["4"]
    expanded = index.expand(phrase, relevant="5")
    assert index.search(esir.Query.from_json(expanded.to_json())).ids[2:] == ["4"]
    for strategy in ("auto", "rocchio"):
        review = index.review(phrase, strategy=strategy, name=strategy)
        assert review.next(1).ids == ["4"]
        review.judge_many({"4": False, "5": True})
        assert sorted(index.review(name=strategy).next(10).ids) == ["1", "3"]
    for bad in ({"matsh": {field: "x"}}, {"match": {field: {"quary": "x"}}}, {"query": phrase, "size": 1}):
        with pytest.raises(InputError):
            index.search(bad)
    for call in (lambda: index.search(phrase, scheme="ltc.ltc"), lambda: index.explain(expanded, "1")):
        with pytest.raises(InputError, match="the engine scores query DSL"):
            call()


def test_with_a_base_totals_and_highlights_stay_its_own_at_any_scale(foreign, roofs):
    index, field = roofs
    expanded = index.expand("roof", relevant="5")

    def answer(query):
        body = {"query": query, "highlight": {"fields": {field: {}}}}
        return {hit["_id"]: hit["highlight"] for hit in foreign.connection.search(foreign.name, body)["hits"]["hits"]}

    orders = set()
    for boost in (0.001, 1, 1000):
        base = {"match_phrase": {field: {"query": "green roof", "boost": boost}}}
        found = answer(index.to_dsl(expanded, base=base))
        assert found == answer(base)
        orders.add(tuple(found))
        assert list(answer(index.to_dsl(expanded, base=base, weight=0.01))) == ["4", "1", "3"]
    assert [order[-1] for order in orders] == ["4"]


def test_to_dsl_leaves_room_under_the_clause_limit(foreign):
    words = [f"w{number}" for number in range(900)]
    index = foreign.of_texts({str(at): " ".join(words[at::3]) for at in range(3)} | {"x": "w0"}).attach()
    query, mine = esir.Query(dict.fromkeys(words, 1.0), "bm25"), {"match": {"body": " ".join(words[:500])}}
    assert len(foreign.scores({"bool": {"must": mine, "should": index.to_dsl(query)}})) == 4
    assert len(foreign.scores(index.to_dsl(query, base=mine))) == 4


def test_typed_words_match_as_the_engine_does_with_synonyms(foreign, connection):
    if connection.engine.name != "opensearch":  # Elasticsearch's core server has no synonym filter
        analyzer, filters = {"tokenizer": "standard", "filter": ["lowercase"]}, {}
    else:
        analyzer = {"tokenizer": "standard", "filter": ["lowercase", "places"]}
        filters = {"places": {"type": "synonym_graph", "synonyms": ["nyc, new york city"]}}
    texts = {"1": "new city bike", "2": "new york city marathon", "3": "nyc subway", "4": "subway map"}
    foreign.create(
        {"body": TEXT | {"analyzer": "standard", "search_analyzer": "typed"}},
        {id: {"body": text} for id, text in texts.items()},
        settings={"analysis": {"analyzer": {"typed": analyzer}, "filter": filters}},
    )
    index, expected = foreign.attach(), foreign.scores({"match": {"body": "nyc"}})
    hits = index.search("nyc")
    assert dict(zip(hits.ids, hits.scores, strict=True)) == pytest.approx(expected)
    assert foreign.scores(index.to_dsl("nyc")) == pytest.approx(expected)
    assert set(index.search("nyc", scheme="ltc.lnn").ids) == set(expected)
    assert set(index.search(index.expand("nyc", relevant="4")).ids) == {*expected, "4"}
    assert set(index.similar("4", query="nyc").ids) == set(expected)


def test_conditions_on_one_nested_path_hold_in_one_object(foreign):
    inner = {"type": "nested", "properties": {"r": KEYWORD}}
    acl = {"type": "nested", "properties": {"g": KEYWORD, "p": KEYWORD, "in": inner}}
    rules = {
        "denied": [{"g": "eng", "p": "deny", "in": [{"r": "eu"}]}, {"g": "hr", "p": "allow", "in": [{"r": "us"}]}],
        "allowed": [{"g": "eng", "p": "allow", "in": [{"r": "us"}]}],
    }
    index = foreign.create(
        {"body": TEXT, "acl": acl}, {id: {"body": "x", "acl": it} for id, it in rules.items()}
    ).attach()
    for where in (
        {"acl.g": "eng", "acl.p": "allow"},
        {"acl.g": "eng", "acl.p": {"not": "deny"}},
        {"acl.g": "eng", "acl.in.r": "us"},
        {"acl.p": {"not": "deny"}},
    ):
        assert index.search("x", where=where).ids == index.scoped(where).corpus().ids() == ["allowed"], where


def test_ranges_on_numbers_dates_and_keywords(foreign):
    rows = {"a": (9, "2010-06-01"), "b": (10, "2010-12-31T23:00:00"), "c": (2011, "2011-01-01")}
    sources = {
        id: {"body": "x", "n": n, "n_text": str(n), "day": day, "day_text": day} for id, (n, day) in rows.items()
    }
    properties = {"body": TEXT, "n": {"type": "long"}, "day": {"type": "date"}, "n_text": KEYWORD, "day_text": KEYWORD}
    index = foreign.create(properties, sources).attach()
    for key, wanted, ids in [
        ("n", {"gte": 10}, "bc"),
        ("n", {"not": {"gt": 9, "lt": 2011}}, "ac"),
        ("day", {"lte": "2010-12-31"}, "ab"),
        ("day", {"gt": 2010}, "c"),
        ("day", {"gt": "2010-06", "lte": "2010"}, "b"),
    ]:
        assert index.corpus({key: wanted}).ids() == index.corpus({f"{key}_text": wanted}).ids() == list(ids), wanted


def test_similar_takes_two_requests_once_warm(foreign, proxy):
    sources = {id: {"body": text, "shop": "theirs" if id == "3" else "ours"} for id, text in ROOFS.items()}
    foreign.create({"body": TEXT, "shop": KEYWORD}, sources, settings={"number_of_shards": 2})
    index = esir.attach(f"{proxy.url}/{foreign.name}", text_fields="body")
    index.similar(list(ROOFS)[:2])
    index.similar(list(ROOFS)[2:4])
    for call, best in [
        (lambda: index.similar("5"), "3"),
        (lambda: index.similar(["5", "gone"]), "3"),
        (lambda: index.similar(esir.Document("x", "paint"), unlike="4", query="green"), "2"),
        (lambda: index.scoped({"term": {"shop": "ours"}}).similar("5"), "1"),
    ]:
        before = len(proxy.requests)
        assert call()[0].id == best
        assert len(proxy.requests) - before == 2


def test_another_tenant_or_an_unrefreshed_document_is_no_example(foreign, connection):
    sources = {id: {"body": text, "shop": "theirs" if id == "5" else "ours"} for id, text in ROOFS.items()}
    whole = foreign.beside("whole").create({"body": TEXT, "shop": KEYWORD}, sources, settings={"refresh_interval": -1})
    connection.request("PUT", f"/{whole.name}/_doc/late", body={"body": "moss", "shop": "ours"})
    filter = {"term": {"shop": "ours"}}
    for index in (whole.attach().scoped(filter), foreign.alias(whole, filter=filter).attach()):
        hits = index.similar(["2", "5", "late"])
        assert (hits.ids, hits.missing) == (index.similar("2").ids, ("5", "late"))
        assert "moss" not in hits.query.terms and "5" not in index.similar("3").ids
        with pytest.raises(UnknownDocumentError):
            index.similar("5")
    shop, theirs = whole.attach().scoped(filter), {"more_like_this": {"like": [{"_id": "5"}], "min_doc_freq": 1}}
    for call in (shop.search, lambda dsl: shop.similar("2", query=dsl), lambda dsl: shop.to_dsl("x", base=dsl)):
        with pytest.raises(UnknownDocumentError, match="'5'"):
            call({"bool": {"should": [theirs]}})


@pytest.mark.parametrize(("liked", "disliked"), [("sedum", "slate"), ("slate", "sedum")])
def test_cal_learns_from_marks_under_my_query(foreign, liked, disliked):
    texts = {f"{word}{n}": f"green roof {word} plot{word}{n}" for word in ("sedum", "slate") for n in range(6)}
    review = foreign.of_texts(texts).attach().review(PHRASE, strategy="cal")
    review.judge_many({f"{liked}0": True, f"{liked}1": True, f"{disliked}0": False})
    assert sorted(review.next(4).ids) == [f"{liked}{n}" for n in range(2, 6)]


def test_an_empty_id_is_a_missing_example(roofs):
    index, _ = roofs
    for options in ({}, {"among": ["", "1", "3"]}):
        hits = index.similar(["", "5"], **options)
        assert (sorted(hits.ids), hits.missing) == (["1", "3"], ("",))


def test_similar_follows_routing_several_indexes_and_a_moved_alias(foreign, connection):
    sources = {id: {"body": text} for id, text in ROOFS.items()}
    routed = foreign.beside("r").create({"body": TEXT}, sources, settings={"number_of_shards": 5}, routing="s{}".format)
    foreign.beside("p1").of_texts(dict(list(ROOFS.items())[:3]))
    foreign.beside("p2").of_texts(dict(list(ROOFS.items())[3:]))
    moving = foreign.beside("now").alias(routed).attach()
    for index in (routed.attach(), foreign.beside("p*").attach(), moving):
        assert sorted(index.similar("5").ids) == ["1", "3"]
    foreign.beside("now").alias(foreign.beside("next").of_texts({"5": "tea", "6": "tea"}))
    routed.drop()
    assert moving.similar("5").ids == ["6"]


def test_tags_and_other_kinds_of_text_field(foreign, connection):
    kinds = ["match_only_text", "search_as_you_type"] if connection.engine.name == "opensearch" else ["text"]
    rows = {"1": ("red fox", ["Wild Life"]), "2": ("fox den", ["pets"]), "3": ("owl", ["Wild Life", "birds"])}
    sources = {id: {"tags": tags, **dict.fromkeys(kinds, text)} for id, (text, tags) in rows.items()}
    foreign.create({"tags": KEYWORD, **{kind: {"type": kind} for kind in kinds}}, sources)
    tags = foreign.attach("tags")
    assert tags.similar("1").ids == tags.search(tags.expand("x", relevant="1"), where={"tags": "birds"}).ids == ["3"]
    assert sorted(tags.similar(esir.Document("x", metadata={"tags": ["Wild Life"]})).ids) == ["1", "3"]
    assert tags.similar(esir.Document("x", "pets")).ids == ["2"]
    for kind in kinds:
        index = foreign.attach(kind)
        assert index.similar("1").ids == ["2"]
        assert sorted(index.search(index.expand("red", relevant="1")).ids) == ["1", "2"]
        assert sorted(foreign.attach(kind, "tags").similar("1").ids) == ["2", "3"]


def test_hits_carry_the_source_fields_that_were_chosen(foreign):
    foreign.create({"body": TEXT}, {"1": {"body": "tea", "sku": "s", "by": {"name": "n"}, "blob": "large"}})
    assert foreign.attach(source_fields=["sku", "by.*"]).get("1").metadata == {"sku": "s", "by.name": "n"}
    assert foreign.attach(source_fields=[]).search("tea")[0].document == esir.Document("1", "tea")


@pytest.fixture
def with_vectors(foreign, connection):
    vectors = {"cat": [1, 0], "kitten": [0.9, 0.1], "car": [0, 1], "bus": [0.1, 0.9]}
    if connection.engine.name == "opensearch":
        method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
        field, settings = {"type": "knn_vector", "dimension": 2, "method": method}, {"index.knn": True}
    else:
        field, settings = {"type": "dense_vector", "dims": 2, "similarity": "cosine"}, {}
    sources = {word: {"body": f"my {word}", "emb": vector, "kind": word[0]} for word, vector in vectors.items()}
    return foreign.create(
        {"body": TEXT, "kind": KEYWORD, "emb": field}, sources | {"bare": {"body": "my"}}, settings=settings
    )


def test_my_own_vectors(with_vectors):
    index = with_vectors.attach(vector_field="emb")
    assert index.similar("cat", k=1).ids == ["kitten"]
    assert index.similar("cat", mode="dense", where={"kind": "c"}).ids == ["car"]
    assert "emb" not in index.get("cat").metadata
    review = index.review("my")
    review.judge("car", True)
    assert review.next(1).ids == ["bus"]
    with pytest.raises(UnsupportedError, match="attach an encoder"):
        index.search("feline", mode="dense")
    worded = with_vectors.attach(vector_field="emb", encoder=lambda text: [3.0, 0.0])
    hits = worded.search("feline", mode="dense", k=2)
    assert (hits.ids, hits.scores) == (["cat", "kitten"], pytest.approx([1, 0.9 / 0.82**0.5], abs=1e-6))
    with pytest.raises(InputError, match="3 dimensions"):
        with_vectors.attach(vector_field="emb", encoder=lambda text: [1, 2, 3]).search("x", mode="dense")
    with pytest.raises(InputError, match="must be a dense_vector or knn_vector"):
        with_vectors.attach(vector_field="kind")


def test_reading_every_document_leaves_a_knn_index_searchable(with_vectors, proxy):
    index = esir.attach(f"{proxy.url}/{with_vectors.name}", text_fields="body")
    for strategy in ("cal", "auto"):
        review = index.review("cat", strategy=strategy)
        review.judge("cat", True)
        assert review.next(3)
    assert not [request for request in proxy.requests if "scroll" in request.path]
    assert len(with_vectors.scores({"match_all": {}})) == 5


def test_a_scan_of_many_shards_in_small_pages_gives_each_document_once(foreign):
    texts = {str(number): "tea" for number in range(60)}
    corpus = foreign.of_texts(texts, number_of_shards=7, max_result_window=4).attach().corpus()
    scan = iter(corpus.scan())
    first = next(scan)
    foreign.put({first.id: {"body": "rewritten"}})
    assert sorted([first.id, *(document.id for document in scan)]) == corpus.ids() == sorted(texts)


def test_a_server_that_hides_its_settings_works_and_one_without_sequence_numbers_is_refused(foreign, proxy):
    def settings(shown):
        return faults.rewrite(lambda body: body[foreign.name].update(settings=shown))

    foreign.of_texts(ROOFS)
    url, described = f"{proxy.url}/{foreign.name}", rf"GET /{foreign.name}$"
    proxy.inject(faults.rewrite(lambda body: body.clear()), "/_settings", times=None)
    proxy.inject(settings({}), described, times=None)
    index = esir.attach(url, text_fields="body")
    assert index.review("moss").next(1) and index.similar("5", k=1).ids == ["3"]
    proxy.clear()
    proxy.inject(settings({"index": {"disable_sequence_numbers": "true"}}), described, times=None)
    with pytest.raises(UnsupportedError, match="disable_sequence_numbers"):
        esir.attach(url, text_fields="body")


def test_query_dsl_on_the_command_line(foreign, run_cli, tmp_path):
    foreign.of_texts(ROOFS)
    (tmp_path / "query.json").write_text(json.dumps({"query": PHRASE}))
    for command, dsl, last in [
        (["search"], json.dumps(PHRASE), "3"),
        (["similar"], tmp_path / "query.json", "4"),
    ]:
        examples = ["5"] * (command == ["similar"])
        ran = run_cli(*command, foreign.url, *examples, "--text-field", "body", "--query-dsl", dsl, "--json")
        assert [hit["id"] for hit in json.loads(ran.out)][2:] == [last]
    assert "cannot read query DSL" in run_cli("search", foreign.url, "--text-field", "body", "--query-dsl", "{x").err
