"""`esir proxy`, driven by the official clients, curl and plain HTTP."""

import gzip
import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import elasticsearch
import opensearchpy
import pytest
import urllib3

from benchmarks.proxies import running_proxy
from tests.foreign import KEYWORD, TEXT, Foreign
from tests.security import attach_role

SPACE = "sci.space/60101"
TEAS = {
    "1": "tea tea oolong sencha leaf",
    "2": "oolong harvest leaf",
    "3": "tea pot",
    "4": "sencha leaf oolong tea",
    "5": "brick wall",
}


def clause(like="1", name="relevance_feedback", **parameters):
    return {name: {"fields": ["body"], "like": [{"_id": like}] if isinstance(like, str) else like, **parameters}}


def post(url, body, **options):
    return urllib3.request("POST", url, json=body, retries=False, **options)


def ids(answer):
    return [hit["_id"] for hit in (answer.json() if hasattr(answer, "status") else answer)["hits"]["hits"]]


@pytest.fixture
def posts_index(foreign, sample_posts):
    sources = {post.id: {"title": post.title, "body": post.text, **post.metadata} for post in sample_posts}
    return foreign.create({"title": TEXT, "body": TEXT, "label": KEYWORD}, sources)


@pytest.fixture
def search(front, foreign):
    return lambda query, **more: post(f"{front}/{foreign.name}/_search", {"query": query, **more})


def test_the_clause_ranks_as_similar_does_and_the_engine_does_the_rest(posts_index, search):
    index, like = posts_index.attach("title", "body"), clause(SPACE, fields=["title", "body"])
    expected = index.similar(SPACE, k=40).ids
    assert ids(search(like, size=20)) + ids(search(like, size=20, **{"from": 20})) == expected
    assert ids(search(clause(SPACE, "more_like_this", fields=["title", "body"]))) == expected[:10]
    assert ids(search({"relevance_feedback": {"like": {"_id": SPACE}}})) == expected[:10]

    filtered = {"bool": {"filter": {"term": {"label": "sci.med"}}, "must": like}}
    answer = search(filtered, aggs={"labels": {"terms": {"field": "label"}}}, highlight={"fields": {"body": {}}}).json()
    assert ids(answer) == index.similar(SPACE, where={"label": "sci.med"}).ids
    assert [bucket["key"] for bucket in answer["aggregations"]["labels"]["buckets"]] == ["sci.med"]
    assert "<em>" in answer["hits"]["hits"][0]["highlight"]["body"][0]


@pytest.mark.parametrize("shards", [1, 3])
def test_a_short_page_that_is_fetched_by_id_is_that_of_the_whole_ranking(foreign, sample_posts, proxy, shards):
    sources = {post.id: {"title": post.title, "body": post.text, **post.metadata} for post in sample_posts}
    sources |= {f"copy{number}": sources["sci.space/60102"] for number in range(14)}  # they tie across a page's end
    foreign.create({"title": TEXT, "body": TEXT, "label": KEYWORD}, sources, settings={"number_of_shards": shards})
    like = clause(SPACE, fields=["title^2", "body"], boost=2)
    medical = {"term": {"label": "sci.med"}}
    with running_proxy(proxy.url) as front:

        def search(query, parameters="", **more):
            hits = post(f"{front}/{foreign.name}/_search{parameters}", {"query": query, **more}).json()["hits"]
            scores = {hit["_id"]: hit["_score"] for hit in hits["hits"]}
            return scores, hits.get("total"), b'"term":{"body"' not in proxy.requests[-1].body

        for query in [
            like,
            clause("copy3"),
            clause(SPACE, unlike={"_id": "sci.med/58001"}),
            {"bool": {"must": [like], "filter": medical}},
            {"bool": {"must": like, "must_not": medical}},
        ]:
            whole, total, by_id = search(query, size=40)
            assert not by_id
            for start, counted in [(0, True), (10, False), (20, True)]:
                page, page_total, by_id = search(query, track_total_hits=counted, **{"from": start})
                assert (by_id, page_total) == (True, total if counted else None)
                assert list(page) == list(whole)[start : start + 10]
                assert page == pytest.approx({id: whole[id] for id in page}, rel=1e-5)

        for query, parameters, more in [
            (like, "?size=40", {}),
            (like, "?search_type=dfs_query_then_fetch", {}),
            (like, "", {"post_filter": medical}),
            (like, "", {"highlight": {"fields": {"body": {}}}}),
            (like, "", {"sort": ["label"]}),
            ({"bool": {"must": [like, medical]}}, "", {}),
            ({"bool": {"must": like, "should": medical}}, "", {}),
            ({"function_score": {"query": like, "random_score": {}}}, "", {}),
            (clause(SPACE, minimum_should_match="20%"), "", {}),
        ]:
            assert not search(query, parameters, **more)[2]
        assert search(clause(["unheardof"]))[:2] == ({}, {"value": 0, "relation": "eq"})


def test_each_parameter_means_what_it_does_in_more_like_this(foreign, search):
    foreign.of_texts(TEAS)
    other = foreign.beside("other").of_texts({"9": "brick"})
    no_limits = {"min_term_freq": 1, "min_doc_freq": 1, "minimum_should_match": 1}
    seen = set()
    for parameters in [
        {},
        {"include": True},
        {"min_term_freq": 2},
        {"min_doc_freq": 4},
        {"max_doc_freq": 2},
        {"max_query_terms": 1},
        {"min_word_length": 5},
        {"max_word_length": "3"},
        {"stop_words": ["tea", "leaf", "oolong"]},
        {"minimum_should_match": "75%"},
        {"like": ["a brick"]},
        {"like": ["tea pot unseen"], "minimum_should_match": "100%"},
        {"like": ["Brick"], "analyzer": "whitespace"},
        {"like": [{"doc": {"body": "pot"}}]},
        {"like": [{"_index": other.name, "_id": "9"}, {"_index": foreign.name, "_id": "3"}]},
    ]:
        expected = set(foreign.scores(clause(name="more_like_this", **no_limits | parameters)))
        assert set(ids(search(clause(**parameters)))) == expected, parameters
        seen.add(frozenset(expected))
    assert len(seen) >= 9

    def best(**parameters):
        return search(clause(**parameters)).json()["hits"]["hits"][0]

    assert best(boost=3)["_score"] == pytest.approx(3 * best()["_score"], rel=1e-4)
    assert best(boost_terms=2)["_score"] == pytest.approx(2 * best(boost_terms=1)["_score"], rel=1e-4)
    assert "4" not in ids(search(clause(unlike={"_id": "4"})))
    assert best(_name="mine")["matched_queries"] == ["mine"]
    assert best(like=["oolong pot"], unlike=["harvest leaf oolong"])["_id"] == "3"
    assert best(like=[{"_id": "3", "weight": 0.01}, {"doc": {"body": "brick"}}])["_id"] == "5"


def test_the_clause_works_anywhere_and_its_name_is_free_for_fields(foreign, front, search):
    foreign.create({"body": TEXT, "relevance_feedback": KEYWORD}, {id: {"body": text} for id, text in TEAS.items()})
    assert ids(search({"bool": {"must_not": [clause(include=True)]}})) == ["5"]
    assert ids(search({"function_score": {"query": {"dis_max": {"queries": [clause()]}}}}))[0] == "4"
    answer = search(
        {"match_all": {}}, post_filter=clause(), aggs={"relevance_feedback": {"filter": clause("5")}}
    ).json()
    assert (sorted(ids(answer)), answer["aggregations"]["relevance_feedback"]["doc_count"]) == (["2", "3", "4"], 0)
    assert ids(search({"term": {"relevance_feedback": {"value": "like"}}})) == []
    assert post(f"{front}/{foreign.name}/_count", {"query": clause()}).json()["count"] == 3


def test_more_like_this_is_left_to_the_engine_where_esir_would_break_it(foreign, connection, search, server_url):
    foreign.of_texts(TEAS, refresh_interval=-1)
    connection.request("PUT", f"/{foreign.name}/_doc/late", body={"body": "brick"})
    loose = {"min_term_freq": 1, "min_doc_freq": 1}
    mlt = clause(name="more_like_this")
    assert ids(search(mlt, min_score=0)) == []
    assert ids(search(mlt)) and not foreign.scores(mlt)
    assert ids(search({"bool": {"filter": mlt}})) == ids(search(mlt, sort=["_doc"])) == []
    assert ids(search(clause("late", "more_like_this", **loose))) == ["5"]
    assert ids(search(clause(name="more_like_this", fields=["unmapped"]))) == []
    with running_proxy(server_url) as plain:
        assert ids(post(f"{plain}/{foreign.name}/_search", {"query": mlt})) == []


def test_errors_have_the_engines_shape(foreign, front, search):
    foreign.create({"body": TEXT, "n": {"type": "long"}}, {id: {"body": text} for id, text in TEAS.items()})
    for answer, status, cause in [
        (search(clause(min_doc_frq=1)), 400, "Did you mean [min_doc_freq]?"),
        (search(clause(max_query_terms=0)), 400, "[max_query_terms] must be"),
        (search(clause(unlike={"_id": "1"})), 400, "both [like] and [unlike]"),
        (search(clause([])), 400, "[like] must hold"),
        (search(clause([{"id": "1"}])), 400, "either [_id] or [doc]"),
        (search(clause("gone")), 400, "'gone'"),
        (search(clause(fields=["body", "n"])), 400, "has the type long"),
        (search({"nested": {"path": "a", "query": clause()}}), 400, "inside [nested]"),
        (post(f"{front}/{foreign.name}-absent/_search", {"query": clause()}), 404, "no index"),
        (post(f"{front}/_search", {}, headers={"Host": "elsewhere.example"}), 400, "only to localhost"),
    ]:
        body = answer.json()
        assert (answer.status, body["status"]) == (status, status)
        assert cause in body["error"]["reason"] == body["error"]["root_cause"][0]["reason"]
    assert ids(search(clause(fields=["body", "n"], fail_on_unsupported_field=False)))
    partly = search(clause([{"_id": "1"}, {"_id": "gone"}]))
    assert (ids(partly), "examples not found: 1" in partly.headers["Warning"]) == (ids(search(clause())), True)


def test_the_official_client_of_each_engine(foreign, front, connection):
    if connection.engine.name == "opensearch":
        client = opensearchpy.OpenSearch(front, http_compress=True)
        refusal = opensearchpy.RequestError
    elif connection.engine.version[0] == elasticsearch.__version__[0]:
        client = elasticsearch.Elasticsearch(front, http_compress=True)
        refusal = elasticsearch.BadRequestError
    else:  # the client talks only to a server of its own major version
        client, refusal = opensearchpy.OpenSearch(front), opensearchpy.RequestError
    name = foreign.name
    client.indices.create(index=name)
    lines = [line for id, text in TEAS.items() for line in ({"index": {"_id": id}}, {"body": text})]
    client.bulk(index=name, body=lines, refresh=True)
    assert client.indices.exists(index=name) and client.get(index=name, id="5")["_source"] == {"body": TEAS["5"]}
    assert ids(client.search(index=name, body={"query": clause()}))[0] == "4"
    assert client.count(index=name, body={"query": clause()})["count"] == 3
    searches = [clause(), clause("gone"), {"match": {"body": "wall"}}]
    first, second, third = client.msearch(body=[it for q in searches for it in ({"index": name}, {"query": q})])[
        "responses"
    ]
    assert (ids(first)[0], second["status"], ids(third)) == ("4", 400, ["5"])
    with pytest.raises(refusal, match="gone"):
        client.search(index=name, body={"query": clause("gone")})


def test_curl_and_32_callers_at_once(foreign, front, search, tmp_path):
    foreign.of_texts(TEAS)
    (tmp_path / "body").write_text(json.dumps({"query": clause()}) + " " * 2_000_000)  # curl then asks before it sends
    options = ["--silent", "--fail", "--compressed", "--noproxy", "*", "-H", "Content-Type: application/json", "-XGET"]
    curl = ["curl", *options, "--data-binary", f"@{tmp_path / 'body'}", f"{front}/{foreign.name}/_search?size=1"]
    assert ids(json.loads(subprocess.run(curl, capture_output=True, check=True).stdout)) == ["4"]
    alone = [ids(search(clause(id))) for id in TEAS]
    with ThreadPoolExecutor(32) as threads:
        assert list(threads.map(lambda id: ids(search(clause(id))), [*TEAS] * 20)) == alone * 20


def test_all_else_passes_unchanged_and_only_the_callers_credentials_are_sent(foreign, proxy, monkeypatch):
    foreign.of_texts({"a/b c": "tea", **TEAS})
    monkeypatch.setenv("ESIR_API_KEY", "the-operators-key")
    sent = b'{ "query" : {"match": {"body": "relevance_feedback"}}, "min_score": 0.10 }'
    caller = {"Authorization": "Bearer mine", "Content-Type": "application/json"}
    with running_proxy(proxy.url) as front:
        url = f"{front}/{foreign.name}"
        assert urllib3.request("GET", f"{url}/_doc/a%2Fb%20c", headers=caller).json()["_id"] == "a/b c"
        assert urllib3.request("POST", f"{url}/_search", body=sent, headers=caller).status == 200
        assert proxy.requests[-1].body == sent
        packed = gzip.compress(json.dumps({"query": clause()}).encode())
        assert ids(
            urllib3.request("POST", f"{url}/_search", body=packed, headers=caller | {"Content-Encoding": "gzip"})
        )
    assert len(proxy.requests) > 5
    assert {request.headers.get("authorization") for request in proxy.requests} == {"Bearer mine"}


def test_nothing_learnt_under_one_callers_rights_reaches_another(secured_opensearch):
    shops = {"1": ("t1", "tea oolong"), "2": ("t1", "tea pot"), "3": ("t2", "pot secret"), "4": ("t2", "secret tea")}
    index = Foreign(secured_opensearch.admin, "proxied-shops")
    index.create({"body": TEXT, "shop": KEYWORD}, {id: {"shop": it[0], "body": it[1]} for id, it in shops.items()})
    ann, bob = (
        secured_opensearch.user(attach_role(index.name, dls=json.dumps({"term": {"shop": shop}})))
        for shop in ("t1", "t2")
    )
    stranger = secured_opensearch.user(attach_role("another"))
    with running_proxy(secured_opensearch.url) as front:

        def search(headers, like):
            return post(f"{front}/{index.name}/_search", {"query": clause(like), "explain": True}, headers=headers)

        assert ids(search(bob.headers, "3")) == ["4"]
        assert ids(search(ann.headers, "1")) == ["2"]
        hidden, absent = search(ann.headers, "3"), search(ann.headers, "9")
        assert (hidden.status, hidden.data) == (400, absent.data.replace(b"'9'", b"'3'"))
        mixed = search(ann.headers, [{"_id": "1"}, {"_id": "3"}])
        assert ids(mixed) == ["2"] and b"body:pot" not in mixed.data
        assert search(stranger.headers, "1").json()["error"]["type"] == "security_exception"
        anonymous = search({}, "1")
        assert (anonymous.status, "Basic" in anonymous.headers["WWW-Authenticate"]) == (401, True)


def test_an_engine_that_is_down_a_busy_port_and_a_login_in_the_url(run_cli):
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as busy:
        closed.bind(("127.0.0.1", 0))
        engine = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with running_proxy(engine) as front:
            for body in ({}, {"query": clause()}):
                assert post(f"{front}/news/_search", body).json()["status"] == 502
        assert "cannot listen" in run_cli("proxy", engine, "--port", busy.getsockname()[1]).err
        refused = run_cli("proxy", engine.replace("//", "//ann:hunter2@"))
        assert (refused.code, "hunter2" in refused.err) == (2, False)
