"""Whatever goes wrong, an index is exact for what it holds, and running the write again completes it."""

import json
import subprocess
import sys

import pytest

import esir
from esir import Document
from esir.backends.cluster import bulk, writer
from tests.backends.cluster.own.checks import assert_exact, written_ids
from tests.corpora import random_documents
from tests.proxy import fail_shard, limit_size, lose_answer, refuse, reject_items, time_out

DOCUMENTS = random_documents(0, 120)


@pytest.fixture
def small_requests(monkeypatch):
    monkeypatch.setattr(bulk, "_REQUEST_BYTES", 10_000)


@pytest.mark.parametrize("status", [429, 503])
def test_items_that_the_engine_was_too_busy_for_are_sent_again(new_index, proxy, status):
    proxy.inject(reject_items(lambda position, id: position % 2, status), "_bulk", times=3)
    assert_exact(new_index(DOCUMENTS, url=proxy.url), DOCUMENTS)
    assert [len(written_ids([request])) for request in proxy.sent("_bulk")] == [120, 60, 30, 15]


@pytest.mark.parametrize(("status", "most_tries"), [(429, 8), (400, 1)])
def test_an_item_that_is_always_refused_is_named(new_index, proxy, status, most_tries):
    index = new_index(url=proxy.url)
    proxy.inject(reject_items(lambda position, id: id == "d7", status), "_bulk", times=None)
    with pytest.raises(esir.ServerError, match=f"'d7' with status {status}"):
        index.add(DOCUMENTS)
    assert len(proxy.sent("_bulk")) <= most_tries
    assert_exact(index, DOCUMENTS[:7] + DOCUMENTS[8:])
    proxy.clear()
    index.add(DOCUMENTS)
    assert_exact(index, DOCUMENTS)


def test_a_write_whose_answer_was_lost_is_not_doubled(new_index, proxy):
    index = new_index(DOCUMENTS[:100], url=proxy.url)
    proxy.inject(lose_answer(), "_bulk")
    index.add(DOCUMENTS[100:])
    proxy.inject(lose_answer(504), "_bulk")
    assert index.delete(["d0", "absent"]) == ["d0"]
    assert_exact(index, DOCUMENTS[1:])


def test_a_request_that_is_too_large_is_split(new_index, proxy):
    proxy.inject(limit_size(9_000), "_bulk", times=None)
    index = new_index(DOCUMENTS, url=proxy.url)
    assert_exact(index, DOCUMENTS)
    with pytest.raises(esir.ServerError, match=r"'giant' takes .* bytes"):
        index.add(Document("giant", "waa " * 3_000))


@pytest.mark.parametrize(("fault", "words"), [(fail_shard, "shards failed"), (time_out, "timed out")])
def test_a_partial_answer_is_an_error_at_every_step_and_is_not_cached(new_index, proxy, fault, words):
    index = new_index(DOCUMENTS[:115], url=proxy.url, shards=2)
    index.add(DOCUMENTS[115:])
    proxy.requests.clear()
    esir.open(index.location).search("waa wac wbb wca", k=8)
    for step in range(len(proxy.sent("_search"))):
        cold = esir.open(index.location)
        proxy.inject(fault, "_search", after=step)
        with pytest.raises(esir.ServerError, match=words):
            cold.search("waa wac wbb wca", k=8)
        assert_exact(cold, DOCUMENTS, schemes=["ltc.lnn"])


def test_a_failed_refresh_is_not_taken_for_a_finished_write(new_index, proxy):
    index = new_index(url=proxy.url)
    proxy.inject(fail_shard, "_refresh", after=1)
    with pytest.raises(esir.ServerError, match="failed to refresh"):
        index.add(DOCUMENTS)


def test_a_full_disk_stops_writes_at_once_and_searches_go_on(new_index, proxy, connection, index_name):
    index = new_index(DOCUMENTS[:115], url=proxy.url)
    # The block that the engine sets at its flood stage.
    connection.request("PUT", f"/{index_name}/_settings", body={"index.blocks.read_only_allow_delete": True})
    proxy.requests.clear()
    with pytest.raises(esir.ServerError, match="disk"):
        index.add(DOCUMENTS[115:])
    assert len(proxy.sent("_bulk")) <= 1
    assert_exact(index, DOCUMENTS[:115])
    connection.request("PUT", f"/{index_name}/_settings", body={"index.blocks.read_only_allow_delete": None})
    index.add(DOCUMENTS[115:])
    assert_exact(index, DOCUMENTS)


def test_a_full_temporary_folder_is_one_clear_error(new_index, monkeypatch, tmp_path):
    index = new_index(DOCUMENTS[:10])
    monkeypatch.setattr(writer, "_MEMORY_BYTES", 1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    with pytest.raises(esir.StorageError, match="TMPDIR"):
        index.add(DOCUMENTS)
    assert_exact(index, DOCUMENTS[:10])


def test_a_loader_that_is_killed_while_it_rewrites_the_index(new_index, proxy, connection, index_name):
    index = new_index(DOCUMENTS[:60])
    script = """
import sys, esir
from esir.backends.cluster import bulk
from tests.corpora import random_documents
bulk._REQUEST_BYTES, bulk._IN_FLIGHT = 10_000, 1
esir.open(sys.argv[1]).add(random_documents(0, 120)[60:])
"""

    def kill_once_stored_documents_are_rewritten(request, forward):
        answer = forward(request)
        if "d0" in written_ids([request]):
            loader.kill()
            loader.wait()
        return answer

    proxy.inject(kill_once_stored_documents_are_rewritten, "_bulk", times=None)
    loader = subprocess.Popen([sys.executable, "-c", script, f"{proxy.url}/{index_name}"])
    assert loader.wait() == -9
    connection.request("POST", f"/{index_name}/_refresh")
    assert index.info()["changes_since_weighting"] > 0
    assert_exact(index, DOCUMENTS)
    index.add(DOCUMENTS[60:])
    assert index.info()["changes_since_weighting"] == 0
    assert_exact(index, DOCUMENTS)


def test_a_first_load_that_broke_off_is_exact_for_what_it_holds(new_index, proxy, small_requests):
    index = new_index(url=proxy.url)
    proxy.inject(refuse(503), "_bulk", times=None, after=2)
    with pytest.raises(esir.ServerError, match="503"):
        index.add(DOCUMENTS)
    held = list(index.corpus().scan())
    assert 0 < len(held) < 120
    assert_exact(index, held)
    proxy.clear()
    index.add(DOCUMENTS)
    assert_exact(index, DOCUMENTS)


def test_reweighting_does_not_undo_what_another_writer_did_meanwhile(new_index, proxy):
    other = new_index(DOCUMENTS[:90])
    changed = Document("d1", "wbb wbb wca")

    def overtake(request, forward):
        other.add(changed)
        other.delete("d2")
        other.forget(documents=["d3", "d100"])
        return forward(request)

    rule = proxy.inject(overtake, "_bulk")
    loaded = new_index(url=proxy.url, exist_ok=True).add(DOCUMENTS[90:])
    assert (rule.fired, loaded.forgotten) == (1, ("d100",))
    assert_exact(other, [changed, *(it for it in DOCUMENTS if it.id not in ("d1", "d2", "d3", "d100"))])
    assert other.get("d1") == changed


def test_a_load_and_its_handle_outlive_a_crash_of_the_server(private_node, small_requests, short_pauses):
    node = private_node(settings={"http.max_content_length": "8kb"})
    index = esir.create(f"{node.url}/news", analyzer="plain", shards=2)
    index.add(DOCUMENTS[:60])
    assert_exact(index, DOCUMENTS[:60])
    with pytest.raises(esir.ServerError, match="no answer"):
        index.add(DOCUMENTS[60:], progress=lambda done, total: node.kill())
    node.start()
    held = list(index.corpus().scan())
    assert set(DOCUMENTS[:60]) < set(held)
    assert_exact(index, held)
    index.add(DOCUMENTS[60:])
    assert_exact(index, DOCUMENTS)
    node.close()


def test_the_marks_of_a_review_with_no_name_outlive_its_server(new_index, proxy, run_cli, monkeypatch, tmp_path):
    proxy.inject(refuse(403), "_settings", times=None)  # a review must not need that privilege
    location = new_index(DOCUMENTS, url=proxy.url).location
    asked = []

    def answer(question):
        if asked:
            proxy.inject(refuse(403), times=None)
        asked.append(question)
        return "1"

    monkeypatch.setattr("esir.cli.asking.ask", answer)
    ran = run_cli("review", location, "waa", "--rounds", 3, "-k", 2, "--export", tmp_path / "marks.csv", "--json")
    assert ran.code == 1 and "403" in ran.err
    assert [mark["verdict"] for mark in json.loads(ran.out)] == ["relevant", "nonrelevant"]
    assert len((tmp_path / "marks.csv").read_text().splitlines()) == 3
