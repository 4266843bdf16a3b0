"""Attached indexes through the public API and the command line, and what they refuse."""

import json
import re

import pytest

import esir
from esir.errors import IndexNotFoundError, InputError, LimitError, ServerError, UnsupportedError
from esir.evaluation import sample
from tests import proxy as faults
from tests.foreign import KEYWORD, TEXT, Foreign

TEAS = {"1": "tea oolong sencha", "2": "oolong harvest", "3": "brick wall"}
READS = r"GET /|POST /([^/]+/)?_(search|msearch|mtermvectors|analyze)"


def test_reviews_and_evaluation_work_and_nothing_is_written(foreign, proxy, sample_posts):
    sources = {post.id: {"title": post.title, "body": post.text, **post.metadata} for post in sample_posts}
    foreign.create({"title": TEXT, "body": TEXT, "label": KEYWORD}, sources)
    url, topics = f"{proxy.url}/{foreign.name}", esir.formats.read_topics(sample.TOPICS)[:2]
    with esir.attach(url, text_fields=["title", "body"]) as index:
        report = esir.evaluate(index, topics, rounds=1, page=5, maps=0)
        for strategy in ("rocchio", "auto"):
            before, after = (sum(each.scores["AP"] for each in r.topics.values()) for r in report.results[strategy])
            assert after > before > 0
        for strategy in ("auto", "cal"):
            review = index.review(topics[0].query, strategy=strategy, name=strategy)
            page = review.next(3)
            review.judge_many({hit.id: hit.document.metadata["label"] == topics[0].label for hit in page})
            assert len(set(review.next(3).ids) - set(page.ids)) == 3
        assert len(index.search(topics[0].query, pseudo=True, diversity=0.3, user="u1")) == 10
    with esir.attach(url, text_fields=["title", "body"]) as again:
        assert len(again.review(name="auto").marks()) == 3
    assert [request.path for request in proxy.requests if not re.match(READS, f"{request.method} {request.path}")] == []


def test_a_review_goes_on_after_someone_deletes_a_judged_document(foreign):
    review = foreign.of_texts(TEAS | {"4": "tea"}).attach().review("tea", strategy="rocchio")
    review.judge_many({"1": True, "4": True})
    foreign.delete("4")
    assert review.next(5).ids == ["2"]


def test_the_command_line_takes_text_fields(foreign, run_cli):
    foreign.of_texts(TEAS)
    found = run_cli("search", foreign.url, "Oolong", "--text-field", "body", "--json")
    assert [hit["id"] for hit in json.loads(found.out)] == ["2", "1"]
    expanded = run_cli("expand", foreign.url, "tea", "--text-field", "body", "--relevant", "1")
    assert "sencha" in expanded.out
    refused = run_cli("search", foreign.url, "tea", "--text-field", "Body")
    assert (refused.code, refused.err) == (2, f"error: {foreign.name} has no field 'Body'. Its text fields: body.\n")


def test_queries_are_plain_words_and_may_find_nothing(foreign):
    index = foreign.of_texts({"a": "salt marsh", "b": ""}).attach()
    assert [index.search(text).ids for text in ("zzqx", "", "?!", "sal*")] == [[], [], [], []]
    assert index.search('salt (50/50)? "wet').ids == ["a"]
    assert foreign.scores(index.to_dsl("?!")) == {}
    assert set(index.expand("salt", relevant=["a", "b"]).terms) == {"salt", "marsh"}
    empty = foreign.beside("empty").create({"body": TEXT}).attach()
    assert (len(empty), empty.search("salt", scheme="ltc.ltc").ids) == (0, [])


def test_fields_that_cannot_work_are_refused_with_the_cause(foreign):
    properties = {
        "body": TEXT,
        "code": {"type": "integer", "fields": {"words": TEXT}},
        "dark": TEXT | {"index": False},
        "secret": {"properties": {"note": TEXT}},
    }
    foreign.create(properties, _source={"excludes": ["secret"]})
    for field, cause in [
        ("bodies", "no field 'bodies'. Its text fields: body"),
        ("code", "type integer.*Try code.words"),
        ("secret", "type object.*Try secret.note"),
        ("dark", "index: false"),
        ("secret.note", "no _source for 'secret.note'"),
    ]:
        with pytest.raises(InputError, match=cause):
            foreign.attach("body", field)
    for options, cause in [({"title_field": "head"}, "no field 'head'"), ({"depth": 0}, "depth")]:
        with pytest.raises(InputError, match=cause):
            foreign.attach(**options)
    with pytest.raises(InputError, match="one field or more"):
        esir.attach(foreign.url, text_fields=[])
    with pytest.raises(UnsupportedError, match="no _source"):
        foreign.beside("bare").create({"body": TEXT}, _source={"enabled": False}).attach()


def test_a_missing_or_closed_index_is_named(foreign, connection):
    for absent in (foreign, foreign.beside("*"), foreign.beside("UPPER case"), Foreign(connection, "_search")):
        with pytest.raises(IndexNotFoundError, match="there is no index or alias"):
            absent.attach()
    index = foreign.of_texts(TEAS).attach()
    connection.request("POST", f"/{foreign.name}/_close")
    with pytest.raises(UnsupportedError, match="is closed"):
        index.search("tea")
    foreign.drop()
    with pytest.raises(IndexNotFoundError):
        index.search("tea")


def test_writes_and_dense_modes_are_refused(foreign):
    index = foreign.of_texts(TEAS).attach()
    for call, cause in [
        (lambda: index.add([esir.Document("4", "x")]), "read-only"),
        (lambda: index.delete("1"), "read-only"),
        (lambda: index.forget(documents="1"), "attached"),
        (lambda: index.search("tea", mode="dense"), "dense vectors"),
        (index.drop, "read-only"),
    ]:
        with pytest.raises(UnsupportedError, match=cause):
            call()
    assert foreign.attach().corpus().ids() == ["1", "2", "3"]


def test_a_small_result_window_is_respected_or_named(foreign):
    index = foreign.of_texts({str(number): "tea" for number in range(30)}, max_result_window=8).attach()
    assert len(index.search("tea", k=8, scheme="ltc.lnn")) == 8
    assert len(index.corpus().snapshot.counts(index.corpus().ids())) == len(list(index.corpus().scan())) == 30
    with pytest.raises(LimitError, match="max_result_window of 8"):
        index.search("tea", k=9)


def _refuse_parts(status):
    def change(body):
        key = "responses" if "responses" in body else "docs"
        body[key][0] = {"error": {"type": "rejected_execution_exception", "reason": "queue is full"}, "status": status}

    return faults.rewrite(change)


def test_partial_answers_are_errors_and_are_not_remembered(foreign, proxy):
    expected = foreign.of_texts(TEAS).attach().expand("tea", relevant="1")
    for fault, pattern, cause in [
        (faults.fail_shard, "/_search", "shards failed"),
        (faults.time_out, "/_msearch", "timed out"),
        (_refuse_parts(429), "/_msearch", "queue is full"),
        (_refuse_parts(500), "/_mtermvectors", "queue is full"),
    ]:
        index = esir.attach(f"{proxy.url}/{foreign.name}", text_fields="body")
        proxy.inject(fault, pattern, times=None)
        with pytest.raises(ServerError, match=cause):
            index.expand("tea", relevant="1")
        proxy.clear()
        assert index.expand("tea", relevant="1") == expected


@pytest.mark.parametrize("pattern", ["/_msearch", "/_mtermvectors"])
def test_parts_that_a_busy_server_turns_away_are_asked_again(foreign, proxy, pattern):
    expected = foreign.of_texts(TEAS).attach().expand("tea", relevant="1")
    rule = proxy.inject(_refuse_parts(429), pattern, times=3)
    assert esir.attach(f"{proxy.url}/{foreign.name}", text_fields="body").expand("tea", relevant="1") == expected
    assert rule.fired == 3


def test_a_document_deleted_after_it_was_listed_has_no_terms(foreign):
    corpus = foreign.of_texts(TEAS).attach().corpus()
    ids = corpus.ids()
    foreign.delete("3")
    counts = corpus.snapshot.counts(ids)
    assert [len(counts.row(at)) for at in range(3)] == [3, 2, 0]


def test_the_command_line_takes_a_title_field_and_tells_of_a_slow_first_round(foreign, run_cli):
    foreign.create({"name": TEXT, "body": TEXT}, {"1": {"name": "Sencha", "body": "green tea"}})
    options = ("--text-field", "body", "--text-field", "name", "--title-field", "name")
    assert json.loads(run_cli("search", foreign.url, "tea", *options, "--json").out)[0]["title"] == "Sencha"
    assert "text_fields  body, name\n" in run_cli("info", foreign.url, *options).out
    assert "reads every document" in run_cli("review", foreign.url, "tea", *options, "--strategy", "cal", input="").err


def test_esirs_own_fields_are_no_metadata(server_url, index_name):
    location = f"{server_url}/{index_name}"
    esir.create(location).add(esir.Document("1", "oolong harvest", "Tea"))
    (hit,) = esir.attach(location, text_fields=["title", "text"]).search("oolong")
    assert hit.document == esir.Document("1", "oolong harvest", "Tea", {"metadata": "{}"})
