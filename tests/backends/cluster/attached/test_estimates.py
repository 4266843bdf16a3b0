"""Rough document frequencies, for `auto`'s pool, against counts of the texts themselves."""

import re
from collections import Counter

import pytest

import esir
from esir.backends.cluster.attached import estimates
from esir.errors import ServerError
from esir.strategies.auto import Auto
from tests.backends.cluster.attached.test_fields import SHAPES, TEAS
from tests.backends.cluster.attached.test_scores import df, random_texts
from tests.backends.cluster.attached.test_use import READS, _refuse_parts
from tests.foreign import KEYWORD, TEXT

TEXTS = random_texts(300)
COMMON = ["w0", "w1", "w2", "w3"]


def rough(index, *terms):
    return index.corpus().estimated().snapshot.df(terms).tolist()


def counted(texts, terms):
    holders = Counter(term for text in texts for term in set(text.split()))
    return [holders[term] for term in terms]


def through(proxy, foreign, *fields):
    return esir.attach(f"{proxy.url}/{foreign.name}", text_fields=fields or "body")


@pytest.mark.parametrize("shards", [1, 2, 3])
def test_estimates_of_a_plain_index_are_its_counts_and_need_no_search_a_term(foreign, proxy, monkeypatch, shards):
    monkeypatch.setattr(estimates, "_TERMS_A_REQUEST", 40)
    index = through(proxy, foreign.of_texts(TEXTS, number_of_shards=shards))
    terms = sorted({*" ".join(TEXTS.values()).split()})
    assert rough(index, *terms, "absent") == [*counted(TEXTS.values(), terms), 1]
    assert not proxy.sent("_msearch")


def test_of_many_shards_three_are_read_and_scaled_up(foreign, proxy):
    sources = {id: {"body": f"all {text}"} for id, text in TEXTS.items()}
    options = {"settings": {"number_of_shards": 7}, "routing": "shop-{}".format, "_routing": {"required": True}}
    index = through(proxy, foreign.create({"body": TEXT}, sources, **options))
    assert rough(index, "all") == [300]
    assert rough(index, *COMMON) == pytest.approx(counted(TEXTS.values(), COMMON), rel=0.25)
    assert proxy.sent("_mtermvectors")[-1].body.count(b'"doc"') == 3


def test_a_large_index_speaks_for_the_small_ones_beside_it(foreign):
    for name in "acde":
        foreign.beside(name).of_texts({name: "oat"})
    foreign.beside("b").of_texts(TEXTS)
    assert rough(foreign.beside("*").attach(), *COMMON) == pytest.approx(counted(TEXTS.values(), COMMON), rel=0.02)


def test_deleted_documents_blur_the_estimate_and_not_the_exact_count(foreign):
    texts = {str(number): "fig jam" if number < 10 else "fig" for number in range(100)}
    index = foreign.of_texts(texts, number_of_shards=2).delete(*"01234").attach()
    fig, jam = rough(index, "fig", "jam")
    assert fig == 95
    assert 5 <= jam <= 10  # a merge may have dropped them
    assert df(index, "fig", "jam") == [95, 5]
    assert index.explain("jam", "9").terms[0].df == 5


@pytest.mark.parametrize(("shown", "expected"), [(80, [80, 8]), (20, [20, 10])])
def test_a_filtered_alias_is_scaled_down_or_if_narrow_counted(foreign, shown, expected):
    sources = {str(at): {"body": "fig jam" if at < 10 else "fig", "at": at} for at in range(100)}
    whole = foreign.beside("whole").create({"body": TEXT, "at": {"type": "integer"}}, sources)
    index = foreign.alias(whole, filter={"range": {"at": {"lt": shown}}}).attach()
    assert (rough(index, "fig", "jam"), df(index, "fig", "jam")) == (expected, [shown, 10])


def test_fields_that_share_a_term_give_the_greater_count(foreign):
    rows = [("fig", "jam", "Fig Jam"), ("fig", "jam", "Fig Jam"), ("jam", "fig jam", "x" * 300), ("oat", "", "x" * 300)]
    sources = {str(at): dict(zip(("title", "body", "tag"), row, strict=True)) for at, row in enumerate(rows)}
    index = foreign.create({"title": TEXT, "body": TEXT, "tag": TEXT | {"analyzer": "keyword"}}, sources)
    terms = ["title:fig", "title:jam", "tag:Fig Jam", "tag:" + "x" * 300]
    attached = index.attach("title", "body", "tag")
    assert (rough(attached, *terms), df(attached, *terms)) == ([2, 3, 2, 2], [3, 3, 2, 2])


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_field_has_estimates(foreign, shape):
    properties, field, source = SHAPES[shape]
    index = foreign.create(properties, {id: source(text) for id, text in TEAS.items()}).attach(field)
    assert rough(index, "oolong", "tea") == [2, 1]


def test_a_field_that_rejects_made_up_text_is_counted(foreign):
    sources = {"a": {"code": 7}, "b": {"code": 7}}
    index = foreign.create({"code": {"type": "integer", "fields": {"words": TEXT}}}, sources).attach("code.words")
    assert rough(index, "7", "8") == [2, 0]


@pytest.mark.parametrize("dynamic", [True, "strict"])
def test_no_mapping_changes_where_an_index_lacks_a_field(foreign, connection, dynamic):
    foreign.beside("a").create({"body": TEXT}, {"1": {"body": "fig"}}, dynamic=dynamic)
    copying = {"title": TEXT | {"copy_to": "unmapped"}, "body": TEXT, "tag": KEYWORD}
    foreign.beside("b").create(copying, {"2": {"body": "fig"}})
    both = foreign.beside("*")
    before = connection.request("GET", f"/{both.name}/_mapping")
    assert rough(both.attach("title", "body"), "fig", "absent") == [2, 1]
    assert connection.request("GET", f"/{both.name}/_mapping") == before


def test_estimates_do_not_depend_on_what_was_asked_before_and_follow_writes(foreign):
    foreign.of_texts(TEXTS, number_of_shards=5)
    used, terms = foreign.attach(), [f"w{number}" for number in range(150)]
    used.corpus().estimated().snapshot.counts(list(TEXTS))
    assert df(used, *terms) == counted(TEXTS.values(), terms)
    assert rough(used, *terms[::-1])[::-1] == rough(foreign.attach(), *terms) != df(used, *terms)
    assert rough(used, "new") == [1]
    foreign.put({f"n{number}": {"body": "new"} for number in range(100)})
    assert rough(used, "new") == pytest.approx([100], rel=0.3)


def test_a_busy_server_is_not_given_the_heavier_work_of_counting(foreign, proxy, short_pauses):
    index = through(proxy, foreign.of_texts(TEAS))
    proxy.inject(_refuse_parts(429), "/_mtermvectors", times=None)
    with pytest.raises(ServerError, match="queue is full"):
        rough(index, "oolong")
    proxy.clear()
    assert rough(index, "oolong", "absent") == [2, 1]


def test_auto_counts_no_term_of_its_pool_and_ranks_alike_whatever_came_before(foreign, proxy):
    def ranked(index, pool):
        hits = index.review("w5 w9", strategy=Auto(pool=pool)).next(10)
        return hits.ids, list(hits.scores)

    foreign.of_texts(TEXTS, number_of_shards=5)
    fresh = ranked(through(proxy, foreign), 50)
    assert not [request for request in proxy.sent("_msearch") if b'"filters"' in request.body]
    assert all(re.match(READS, f"{request.method} {request.path}") for request in proxy.requests)
    used = foreign.attach()
    ranked(used, 300)
    assert ranked(used, 50) == fresh
