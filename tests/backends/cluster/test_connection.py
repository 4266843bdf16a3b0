"""Requests, retries and errors, on real servers behind a proxy that adds the faults."""

import multiprocessing
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from esir.backends.cluster import retries
from esir.backends.cluster.connection import Connection
from esir.backends.cluster.responses import ResponseError, check_complete
from esir.errors import InputError, ServerError, UnsupportedError
from tests import proxy as faults
from tests.foreign import Foreign

HEALTH = "/_cluster/health"
ALL = {"query": {"match_all": {}}}


@pytest.fixture
def proxied(proxy):
    return Connection.from_url(proxy.url)


@pytest.fixture
def five(connection, index_name):
    Foreign(connection, index_name).of_texts(dict.fromkeys("abcde", "tea"))
    return index_name


@pytest.fixture
def closed_port():
    """A port that this test holds, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_the_engine_is_known_with_or_without_a_root_page(connection, proxy, proxied):
    (node,) = connection.request("GET", "/_nodes/_local")["nodes"].values()
    modules = " ".join(module["classname"] for module in node["modules"])
    proxy.inject(faults.refuse(404), "GET /$")
    for engine in (connection.engine, proxied.engine):
        assert f"org.{engine.name}." in modules
        assert node["version"].startswith(".".join(map(str, engine.version)))


@pytest.mark.parametrize(
    ("root", "error", "cause"),
    [
        ({"version": {"number": "7.17.0"}}, UnsupportedError, "is Elasticsearch 7.17.0"),
        ({"version": {"number": "1.3.2", "distribution": "opensearch"}}, UnsupportedError, "is OpenSearch 1.3.2"),
        ({"version": {}}, ServerError, "neither"),
        (b"<html>Welcome</html>", ServerError, "not a search server"),
    ],
)
def test_an_old_or_foreign_server_is_refused(proxy, proxied, root, error, cause):
    proxy.inject(lambda request, forward: faults.Response(200, root))
    with pytest.raises(error, match=cause):
        proxied.engine  # noqa: B018


def test_an_error_has_the_engines_status_kind_and_root_cause(connection, five):
    with pytest.raises(ResponseError, match=r"no such index \[absent-index\]") as caught:
        connection.search("absent-index", ALL)
    assert (caught.value.status, caught.value.kind) == (404, "index_not_found_exception")
    with pytest.raises(ResponseError, match="Result window is too large"):
        connection.search(five, {"size": 10_001})
    assert connection.request("GET", "/absent-index", ok=(404,))["status"] == 404
    with pytest.raises(InputError, match="JSON"):
        connection.search(five, {"query": object()})


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_passing_failures_are_retried_a_bounded_number_of_times(proxy, proxied, status):
    proxy.inject(faults.refuse(status), times=6)
    assert "cluster_name" in proxied.request("GET", HEALTH)
    rule = proxy.inject(faults.refuse(status), times=None)
    with pytest.raises(ResponseError, match=f"with {status} 7 times"):
        proxied.request("GET", HEALTH)
    assert rule.fired == 7


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (faults.refuse(400, reason="bad\x1b[2J\nthing"), r"400: bad \[2J thing\.$"),
        (faults.refuse(500), "500: injected"),
        (lambda request, forward: faults.Response(410, {"message": "Deleted resource."}), "410: Deleted resource"),
        (faults.limit_size(1), "413: the request is larger"),
        (faults.refuse(429, "cluster_block_exception", "disk usage exceeded flood-stage watermark"), "429: disk usage"),
        (faults.refuse(307, Location="/elsewhere"), "follows no redirect"),
    ],
)
def test_lasting_failures_are_one_line_and_not_retried(proxy, proxied, fault, cause):
    proxy.inject(fault, times=None)
    with pytest.raises(ResponseError, match=cause):
        proxied.search("any", ALL)
    assert len(proxy.requests) == 1


def test_retry_after_is_honoured_up_to_a_limit(proxy, proxied, monkeypatch):
    slept = []
    monkeypatch.setattr(retries, "sleep", slept.append)
    proxy.inject(faults.refuse(429, Retry_After="3"))
    proxy.inject(faults.refuse(503, Retry_After="86400"))
    proxied.request("GET", HEALTH)
    assert slept == [3, 10]


@pytest.mark.parametrize("fault", [faults.lose_answer(), faults.lose_answer(504)], ids=["closed", "gateway"])
def test_a_lost_answer_is_asked_for_again_only_where_that_is_safe(proxy, proxied, fault):
    proxied.request("GET", HEALTH)
    proxy.inject(fault)
    assert "cluster_name" in proxied.request("GET", HEALTH)
    proxy.inject(faults.refuse(429))
    proxy.inject(fault)
    with pytest.raises(ServerError):
        proxied.request("GET", HEALTH, repeatable=False)
    assert len(proxy.requests) == 5


def test_a_server_that_is_down_gives_one_line_with_no_wait(closed_port, monkeypatch):
    monkeypatch.setattr(retries, "sleep", pytest.fail)
    url = f"http://127.0.0.1:{closed_port}"
    with pytest.raises(ServerError) as caught:
        Connection.from_url(url).request("GET", HEALTH)
    assert str(caught.value) == f"no answer from {url}: connection refused. Is the server running?"


def test_a_silent_server_times_out_once(proxy, monkeypatch):
    monkeypatch.setenv("ESIR_TIMEOUT", "0.1")
    release = threading.Event()
    proxy.inject(lambda request, forward: release.wait(30) and None)
    with pytest.raises(ServerError, match=r"timed out.*ESIR_TIMEOUT"):
        Connection.from_url(proxy.url).request("GET", HEALTH)
    release.set()
    monkeypatch.setenv("ESIR_TIMEOUT", "soon")
    with pytest.raises(InputError, match="ESIR_TIMEOUT"):
        Connection.from_url(proxy.url)


@pytest.mark.parametrize(("fault", "cause"), [(faults.fail_shard, "the node left"), (faults.time_out, "timed out")])
def test_partial_results_are_errors(proxy, proxied, five, fault, cause):
    proxy.inject(fault)
    with pytest.raises(ServerError, match=cause):
        proxied.search(five, ALL)
    assert proxied.search(five, ALL)["hits"]["hits"]


def test_a_shard_that_no_node_holds_is_an_error(connection, index_name, short_pauses):
    settings = {"number_of_shards": 2, "number_of_replicas": 0, "routing.allocation.total_shards_per_node": 1}
    connection.request("PUT", f"/{index_name}", params={"wait_for_active_shards": 0}, body={"settings": settings})
    connection.request("GET", f"{HEALTH}/{index_name}", params={"wait_for_active_shards": 1})
    with pytest.raises(ServerError, match="shard"):
        connection.search(index_name, ALL)
    lenient = connection.request("POST", f"/{index_name}/_search", body=ALL)
    with pytest.raises(ServerError, match="1 of 2 shards"):
        check_complete(lenient)


def test_connections_are_kept_alive_and_threads_get_their_own_answers(proxy, proxied):
    def echo(number):
        return proxied.request("POST", "/_analyze", body={"text": str(number)})["tokens"][0]["token"]

    assert [echo(number) for number in range(5)] == list("01234")
    assert proxy.connections == 1
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(echo, range(64))) == list(map(str, range(64)))
    proxied.close()
    assert echo(7) == "7"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_opens_a_connection_of_its_own(proxy, proxied):
    proxied.request("GET", HEALTH)
    child = multiprocessing.get_context("fork").Process(target=proxied.request, args=("GET", HEALTH))
    child.start()
    child.join(60)
    assert (child.exitcode, proxy.connections) == (0, 2)


def test_a_connection_that_the_server_closed_while_idle_is_not_used(proxy, proxied):
    proxied.request("GET", HEALTH)
    proxy.close_connections()
    assert "cluster_name" in proxied.request("GET", HEALTH, repeatable=False)


def test_only_the_searches_that_a_busy_server_turned_away_are_sent_again(proxy, proxied, five):
    def turn_the_second_away(body):
        body["responses"][1] = {"status": 429, "error": {"type": "rejected_execution_exception"}}

    proxy.inject(faults.rewrite(turn_the_second_away), "_msearch")
    answers = proxied.searches(five, [{"size": size} for size in (1, 2, 3)], preference="mine")
    assert [len(answer["hits"]["hits"]) for answer in answers] == [1, 2, 3]
    assert [request.body.count(b"mine") for request in proxy.sent("_msearch")] == [3, 1]
    with pytest.raises(ResponseError, match="Result window is too large") as caught:
        proxied.searches(five, [ALL, {"size": 10_001}])
    assert caught.value.status == 400
    proxy.inject(faults.fail_shard)
    with pytest.raises(ServerError, match="the node left"):
        proxied.searches(five, [ALL])


def test_a_callers_headers_take_the_place_of_the_connections_login(proxy):
    own = Connection.from_url(proxy.url.replace("://", "://owner:secret@"))
    for headers in ({"Authorization": "Bearer ann", "Content-Length": "99", "X-Tenant": "t1"}, {}):
        callers = own.with_headers(headers)
        callers.request("GET", HEALTH)
        callers.close()
    own.request("GET", HEALTH)
    sent = [(it.headers.get("authorization"), it.headers.get("x-tenant")) for it in proxy.requests]
    assert sent == [("Bearer ann", "t1"), (None, None), ("Basic b3duZXI6c2VjcmV0", None)]
    assert proxy.connections == 1
