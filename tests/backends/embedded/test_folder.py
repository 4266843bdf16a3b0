"""What is particular to an index in a folder."""

import json
import subprocess
import sys

import pytest

import esir
from esir import Document
from esir.backends.embedded import builder, postings, scoring
from tests.contract.test_changes import assert_exact
from tests.corpora import documents_of, random_documents


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("exist_ok", [False, True])
def test_a_folder_of_other_files_is_left_alone(tmp_path, exist_ok):
    (tmp_path / "thesis.txt").write_text("years of work")
    for location in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(esir.IndexExistsError):
            esir.create(location, exist_ok=exist_ok)
    assert contents(tmp_path) == {"thesis.txt": b"years of work"}


@pytest.mark.parametrize("location", ["localhost:9200/news", "127.0.0.1:9200", "http:/localhost/x", "me:pw@host/news"])
def test_an_address_with_no_scheme_is_not_made_into_a_folder(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(esir.InputError, match="Start it with http://") as error:
        esir.create(location)
    assert contents(tmp_path) == {} and "pw" not in str(error.value)


def test_drop_removes_only_what_esir_made(tmp_path):
    index = esir.create(tmp_path)
    index.add(documents_of("salt"))
    index.search("salt", user="u1")
    (tmp_path / "my.segment").write_text("mine")
    index.drop()
    assert contents(tmp_path) == {"my.segment": b"mine"}


def test_small_writes_leave_the_large_segment_alone_and_do_not_pile_up(tmp_path):
    documents = random_documents(0, 3_000)
    index = esir.create(tmp_path, analyzer="plain")
    index.add(documents[:2_900])
    (large,) = tmp_path.glob("*.segment")
    for document in [*documents[2_900:], documents[0]]:
        index.add(document)
    assert large.exists() and index.info()["segments"] == len(list(tmp_path.glob("*.segment"))) < 9
    assert_exact(index, documents)


def test_scores_stay_exact_across_full_segments_and_long_postings(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "_MOST_DOCUMENTS", 2_000)
    monkeypatch.setattr(builder, "_POSTINGS_AT_ONCE", 700)
    monkeypatch.setattr(postings, "AT_ONCE", 500)
    documents = random_documents(1, 4_100)
    index = esir.create(tmp_path, analyzer="plain")
    index.add(documents + documents[:5])
    assert index.info()["segments"] > 1
    assert_exact(index, documents)


@pytest.mark.parametrize("kernels", [True, False])
def test_scores_stay_exact_with_scipys_kernels_and_without(tmp_path, monkeypatch, kernels):
    assert scoring._sparse_kernels(), "scipy has moved its kernels, and feedback is slower for it"
    if not kernels:
        monkeypatch.setattr(scoring, "_sparse_kernels", lambda: None)
    monkeypatch.setattr(scoring, "_MANY_POSTINGS", 1)
    monkeypatch.setattr(scoring, "_FEW_TERMS", 1)
    documents = random_documents(2, 300)
    index = esir.create(tmp_path, analyzer="plain")
    for size in (280, 300):  # the second load outdates the first one's weights
        index.add(documents[len(index) : size])
        assert_exact(index, documents[:size])


def test_norms_stay_exact_when_a_rare_word_becomes_nearly_universal(tmp_path):
    rare = [Document("only", "waa"), *(Document(f"r{number}", "wab") for number in range(9_000))]
    index = esir.create(tmp_path, analyzer="plain")
    index.add(rare)
    common = [Document("r0", "wab"), *(Document(f"r{number}", "waa") for number in range(1, 4_000))]
    index.add(common)
    assert_exact(index, {document.id: document for document in rare + common}.values(), ["waa"], k=10_000)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_gives_one_line_and_loses_nothing(tmp_path):
    index = esir.create(tmp_path, analyzer="plain")
    index.add(random_documents(0, 20))
    index.review("waa", strategy="rocchio", name="mine").judge("d1", True)
    index.close()
    before = contents(tmp_path)
    script = """
import resource, sys, esir
from tests.corpora import random_documents
index = esir.open(sys.argv[1])
review = index.review(name="mine")
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for write in (lambda: index.add(random_documents(1, 900)), lambda: review.judge("d2", True)):
    try:
        write()
    except esir.StorageError as error:
        print(error)
print(len(index), len(review.marks()))
"""
    lines = subprocess.check_output([sys.executable, "-B", "-c", script, tmp_path], text=True).splitlines()
    assert lines[0].startswith(f"cannot write to {tmp_path}") and lines[1].startswith("cannot use the journal")
    assert (lines[2], contents(tmp_path)) == ("20 1", before)


def test_a_damaged_segment_is_named(tmp_path):
    esir.create(tmp_path).add(documents_of("salt"))
    (path,) = tmp_path.glob("*.segment")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(esir.StorageError, match=f"damaged.*{path.name}"):
        esir.open(tmp_path).search("salt")
    esir.open(tmp_path).drop()
    assert not tmp_path.exists()


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    earlier = esir.create(tmp_path)
    manifest = tmp_path / "esir.json"
    manifest.write_text(json.dumps({"format": 3, "unheard of": True}))
    before = contents(tmp_path)
    for use in (lambda: esir.open(tmp_path), lambda: esir.create(tmp_path, exist_ok=True), earlier.drop):
        with pytest.raises(esir.FormatVersionError, match="version 3"):
            use()
    assert contents(tmp_path) == before


def test_there_is_no_engine_query(tmp_path):
    with pytest.raises(esir.UnsupportedError, match="cluster"):
        esir.create(tmp_path).to_dsl("salt")


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_child_forked_while_other_threads_search_and_write_can_do_both(tmp_path):
    script = """
import os, signal, sys, threading, esir
from tests.corpora import random_documents
index, documents = esir.create(sys.argv[1], analyzer="stem:english"), random_documents(0, 300)
index.add(documents)
def work():
    index.add(documents[:3])
    assert index.search("waa " * 2000)
def forever():
    while True:
        work()
        threading.Event().wait(0.06)
work()
threading.Thread(target=forever, daemon=True).start()
for _ in range(8):
    threading.Event().wait(0.013)
    if not os.fork():
        signal.alarm(60)
        work()
        os._exit(0)
    assert os.wait()[1] == 0
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize("odd", ["plain", 'a "quoted" id', "back\\slash", "line\nbreak", "naïve"])
def test_a_first_search_and_later_ones_read_the_same_ids(tmp_path, odd):
    index = esir.create(tmp_path, analyzer="plain")
    index.add([Document("first", "tea"), Document(odd, "thé tea"), Document("last", "thé")])
    for _ in range(60):  # the lists of ids and terms are parsed whole at some point on the way
        assert [(hit.id, hit.document.id) for hit in index.search("thé zzz")] == [("last", "last"), (odd, odd)]
