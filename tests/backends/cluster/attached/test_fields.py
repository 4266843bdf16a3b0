"""The shapes that other people's mappings have."""

import pytest

import esir
from esir.errors import InputError, UnsupportedError
from esir.text.display import highlight
from tests.foreign import KEYWORD, TEXT
from tests.proxy import refuse

TEAS = {"1": "tea oolong sencha", "2": "oolong harvest", "3": "brick wall"}
NESTED = {"type": "nested"}
STORED = TEXT | {"term_vector": "yes"}
SHAPES = {
    "object": ({"a": {"properties": {"b": TEXT}}}, "a.b", lambda text: {"a": {"b": text}}),
    "dotted source": ({"a": {"properties": {"b": TEXT}}}, "a.b", lambda text: {"a.b": text}),
    "list": ({"a": TEXT}, "a", lambda text: {"a": [*text.split(), None]}),
    "nested": (
        {"a": NESTED | {"properties": {"b": STORED}}},
        "a.b",
        lambda text: {"a": [{"b": word} for word in text.split()]},
    ),
    "nested twice": (
        {"a": NESTED | {"properties": {"b": NESTED | {"properties": {"c": TEXT}}}}},
        "a.b.c",
        lambda text: {"a": [{"b": [{"c": word}]} for word in text.split()]},
    ),
    "multi-field": ({"a": KEYWORD | {"fields": {"words": TEXT}}}, "a.words", lambda text: {"a": text}),
    "copied": ({"a": KEYWORD | {"copy_to": "all"}, "all": TEXT}, "all", lambda text: {"a": text}),
    "field alias": ({"a": TEXT, "b": {"type": "alias", "path": "a"}}, "b", lambda text: {"a": text}),
}


def rows(index, *ids):
    counts = index.corpus().snapshot.counts(ids)
    return [counts.row(at) for at in range(len(ids))]


@pytest.mark.parametrize("shape", SHAPES)
def test_feedback_finds_the_second_tea_in_any_shape_of_field(foreign, shape):
    properties, field, source = SHAPES[shape]
    index = foreign.create(properties, {id: source(text) for id, text in TEAS.items()}).attach(field)
    assert index.search("tea").ids == ["1"]
    assert rows(index, "2", "1") == [{"oolong": 1, "harvest": 1}, {"tea": 1, "oolong": 1, "sencha": 1}]
    statistics = index.corpus().snapshot.statistics
    assert (statistics.documents, statistics.average_length) == (3, pytest.approx(7 / 3))
    expanded = index.expand("tea", relevant="1")
    hits = index.search(expanded)
    assert hits.ids == ["1", "2"]
    assert hits[1].document.text.split() == ["oolong", "harvest"]
    assert foreign.scores(index.to_dsl(expanded)) == pytest.approx(dict(zip(hits.ids, hits.scores, strict=True)))


def test_fields_with_their_own_analyzers_keep_their_terms_apart_and_show_words(foreign):
    properties = {"title": TEXT | {"analyzer": "whitespace"}, "body": TEXT}
    sources = {
        "1": {"title": "Tea Sencha", "body": "Oolong TEA"},
        "2": {"title": "tea", "body": "oolong harvest"},
        "3": {"title": "Sencha", "body": "wall"},
    }
    index = foreign.create(properties, sources).attach("title", "body")
    assert index.search("Tea").ids == ["1"]
    expanded = index.expand("Tea", relevant="1")
    assert set(expanded.terms) == {"title:Tea", "title:Sencha", "body:tea", "body:oolong"}
    assert {expanded.word(term) for term in expanded.terms} == {"tea", "sencha", "oolong"}
    assert ":" not in str(expanded) + repr(index.explain(expanded, "1"))
    assert set(index.search(expanded).ids) == {"1", "2", "3"}
    assert set(index.search(esir.Query({"tea": 1.0}, "bm25")).ids) == {"1", "2"}


def test_stems_are_shown_as_words(foreign, connection):
    # Elasticsearch's core server has no stemmer, so there the terms are the words.
    analyzer, stem = ("english", "batteri") if connection.engine.name == "opensearch" else ("standard", "batteries")
    sources = {"1": {"body": "Charging batteries"}, "2": {"body": "walls"}}
    expanded = (
        foreign.create({"body": TEXT | {"analyzer": analyzer}}, sources).attach().expand("charging", relevant="1")
    )
    assert expanded.word(stem) == "batteries"
    assert stem in expanded.terms


def test_queries_use_the_search_analyzer_and_documents_the_default_one(foreign):
    analyzers = {"default": {"tokenizer": "standard"}, "default_search": {"type": "standard"}}
    foreign.of_texts({"1": "tea Oolong", "2": "Tea"}, analysis={"analyzer": analyzers})
    index = foreign.attach()
    assert index.search("TEA").ids == list(foreign.scores({"match": {"body": "TEA"}})) == ["1"]
    assert index.analyzer.count(["tea Oolong"]).row(0) == rows(index, "1")[0] == {"tea": 1, "Oolong": 1}


def test_highlights_stay_in_place_after_emoji(foreign):
    index = foreign.of_texts(TEAS).attach()
    pieces = highlight(index.analyzer, "🍵🍵 Tea, 𝔞nd 🫖 oolong", {"tea", "oolong"})
    assert [text for text, match in pieces if match] == ["Tea", "oolong"]


def test_texts_past_the_token_limit_are_analysed_whole(foreign):
    index = foreign.of_texts(TEAS, **{"analyze.max_token_count": 500}).attach()
    long = "🍵 " + "a b " * 1_000 + "oolong"
    counts = index.analyzer.count(["tea", "", long, "🫖 wall tea"])
    assert [counts.row(at) for at in range(4)] == [
        {"tea": 1},
        {},
        {"🍵": 1, "a": 1_000, "b": 1_000, "oolong": 1},
        {"🫖": 1, "wall": 1, "tea": 1},
    ]
    assert all(long[start:end] == term for term, start, end in index.analyzer.tokens(long))


def test_documents_have_a_title_a_text_and_dotted_metadata(foreign):
    properties = {"title": TEXT, "lead": TEXT, "body": TEXT, "blob": {"type": "binary"}}
    source = {"title": "T", "lead": 7, "body": "B", "blob": "AA==", "by": {"name": "N"}, "tags": [{"t": 1}, {"t": [2]}]}
    foreign.create(properties, {"1": source, "2": {}})
    assert foreign.attach("lead", "body").get("1") == esir.Document(
        "1", "7\n\nB", "T", {"by.name": "N", "tags.t": [1, 2]}
    )
    assert foreign.attach("body", title_field="by.name").get("1").title == "N"
    assert foreign.attach("body").get("2") == esir.Document("2")


def test_odd_ids_and_broken_unicode_survive(foreign):
    ids = ["a/b", "a b", "é", "..", "_all", "007"]
    foreign.create(
        {"body": KEYWORD | {"fields": {"words": TEXT}}, "note": KEYWORD}, {id: {"body": "tea"} for id in ids}
    )
    index = foreign.put({"half": b'{"body": "tea \\ud83c cup"}'}).attach("body.words")
    assert sorted(index.search("tea \udc00").ids) == sorted([*ids, "half"])
    assert "cup" in index.expand("tea", relevant=[*ids, "half"]).terms
    assert index.get("half").text == "tea ? cup"


def test_custom_routing(foreign):
    sources = {id: {"body": text} for id, text in TEAS.items()}
    options = {"settings": {"number_of_shards": 5}, "routing": "shop-{}".format, "_routing": {"required": True}}
    index = foreign.create({"body": TEXT}, sources, **options).attach()
    assert index.search(index.expand("tea", relevant="1")).ids == ["1", "2"]
    assert index.get("3").text == "brick wall"


@pytest.mark.parametrize("routing", [{"routing": "other"}, {"index_routing": "other"}])
def test_an_alias_with_routing_of_its_own(foreign, proxy, routing):
    sources = {id: {"body": text} for id, text in TEAS.items()}
    whole = foreign.beside("whole").create({"body": TEXT}, sources, routing="shop-{}".format)
    foreign.alias(whole, **routing)
    proxy.inject(refuse(403), "/_analyze", times=None)
    index = esir.attach(f"{proxy.url}/{foreign.name}", text_fields="body")
    assert index.search(index.expand("tea", relevant="1")).ids == ["1", "2"]


def test_an_alias_gives_the_same_feedback_as_the_index_even_over_several(foreign):
    whole = foreign.beside("whole").of_texts(TEAS)
    first, rest = foreign.beside("p1").of_texts({"1": TEAS["1"]}), foreign.beside("p2").of_texts(TEAS).delete("1")
    # Until a merge, the engine's lengths count the deleted document.
    rest.connection.request("POST", f"/{rest.name}/_forcemerge", params={"max_num_segments": 1})
    expected = whole.attach().expand("tea", relevant="1", nonrelevant="3", scheme="ltc.lnn")
    for named in (foreign.beside("one").alias(whole), foreign.beside("two").alias(first, rest), foreign.beside("p*")):
        index = named.attach()
        assert index.expand("tea", relevant="1", nonrelevant="3", scheme="ltc.lnn") == expected
        assert index.search(expected).ids == ["1", "2"]


def test_a_filtered_alias_hides_its_other_documents_from_everything(foreign):
    sources = {id: {"body": text, "shop": "ours" if id != "2" else "theirs"} for id, text in TEAS.items()}
    whole = foreign.beside("whole").create({"body": TEXT, "shop": KEYWORD}, sources)
    index = foreign.alias(whole, filter={"term": {"shop": "ours"}}).attach()
    assert (len(index), index.get("2"), index.search("oolong").ids) == (2, None, ["1"])
    assert index.corpus().snapshot.df(["oolong", "harvest"]).tolist() == [1, 0]
    with pytest.raises(InputError, match="'2'"):
        index.expand("tea", relevant="2")


def test_indexes_behind_an_alias_must_agree_and_have_distinct_ids(foreign):
    one, twin = foreign.beside("a").of_texts(TEAS), foreign.beside("b").of_texts({"1": "tea"})
    other = foreign.beside("c").of_texts({"9": "tea"}, analysis={"analyzer": {"default": {"tokenizer": "standard"}}})
    with pytest.raises(UnsupportedError, match="different analyzers"):
        foreign.beside("mixed").alias(one, other).attach()
    index = foreign.beside("twins").alias(one, twin).attach()
    for call in (lambda: index.search("sencha"), lambda: index.get("1"), lambda: index.corpus().ids()):
        with pytest.raises(UnsupportedError, match="two documents have the id '1'"):
            call()


def test_where_and_values_work_on_each_kind_of_field(foreign):
    properties = {"body": TEXT, "note": TEXT, "by": NESTED | {"properties": {"name": KEYWORD}}}
    sources = {
        "1": {"body": "tea", "shop": "North End", "year": 1993, "open": True, "by": [{"name": "x"}, {"name": "x"}]},
        "2": {"body": "tea", "shop": "North", "year": 1994, "open": False, "by": [{"name": "x"}, {"name": "y"}]},
        "3": {"body": "wall", "shop": "North", "year": 1993, "open": True},
    }
    index = foreign.create(properties, sources).attach()
    for where, ids in [
        ({"shop": "North"}, ["2"]),
        ({"year": 1993}, ["1"]),
        ({"year": ["1993", 1994], "open": False}, ["2"]),
        ({"by.name": "y"}, ["2"]),
        ({"shop": []}, []),
    ]:
        assert index.search("tea", where=where).ids == ids
        assert list(foreign.scores(index.to_dsl("tea", where=where))) == ids
    assert index.corpus({"open": True}).ids() == ["1", "3"]
    assert [document.id for document in index.corpus({"year": 1994}).scan()] == ["2"]
    assert [index.values(key) for key in ("shop", "year", "open", "by.name")] == [
        {"North": 2, "North End": 1},
        {"1993": 2, "1994": 1},
        {"true": 2, "false": 1},
        {"x": 2, "y": 1},
    ]
    for where, cause in [
        ({"shpo": "North"}, "no field 'shpo'.* shop"),
        ({"note": "x"}, "no keyword sub-field"),
        ({"shop": "n" * 300}, "ignores values of over 256"),
        ({"by": "x"}, "is an object"),
        ({"year": "soon"}, "does not suit its field"),
    ]:
        with pytest.raises(InputError, match=cause):
            index.search("tea", where=where)
