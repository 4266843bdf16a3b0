"""Screening's features are kept between processes, follow writes, and are erased with their documents."""

import stat
from pathlib import Path

import numpy as np
import pytest

import esir
from esir import Document
from esir.corpus import Corpus, derived

pytestmark = pytest.mark.usefixtures("own_home")

DOCUMENTS = [
    Document("secretid", "green roof runoff", metadata={"tenant": "a"}),
    Document("sedum", "green roof sedum", metadata={"tenant": "a"}),
    Document("wall", "brick wall", metadata={"tenant": "a"}),
    Document("moss", "roof moss", metadata={"tenant": "b"}),
    Document("tea", "oolong tea", metadata={"tenant": "b"}),
]


@pytest.fixture
def scans(monkeypatch):
    """Has an entry for each time that the documents were read."""
    monkeypatch.setattr(derived, "FEWEST_DOCUMENTS", 2)
    made, scan = [], Corpus.scan
    monkeypatch.setattr(Corpus, "scan", lambda corpus: made.append(corpus.where) or scan(corpus))
    return made


def ranking(index, strategy="cal", tenant=None):
    """Through a new handle, which shares no cache in memory with the earlier ones."""
    with esir.open(index.location) as opened:
        review = (opened.scoped({"tenant": tenant}) if tenant else opened).review("green roof", strategy=strategy)
        hits = review.next(10)
        return dict(zip(hits.ids, hits.scores, strict=True))


def saved(journal):
    return [path for path in Path(journal).parent.glob("*") if "derived" in path.name]


@pytest.mark.parametrize("strategy", ["cal", "fastread"])
def test_a_later_process_ranks_alike_without_reading_the_documents(make_index, scans, strategy):
    index = make_index(DOCUMENTS)
    assert ranking(index, strategy) == ranking(index, strategy)
    assert len(scans) == 1
    (path,) = saved(index.info()["journal"])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_write_outdates_the_file_and_the_next_start_replaces_it(make_index, scans):
    index = make_index(DOCUMENTS)
    assert next(iter(ranking(index))) != "tea"
    index.add(Document("tea", "green roof"))
    assert next(iter(ranking(index))) == "tea"
    assert len(saved(index.info()["journal"])) == 1


def test_each_scope_has_features_of_its_own_documents_alone(make_index, scans):
    index = make_index(DOCUMENTS)
    ranking(index)
    for _ in range(2):
        assert ranking(index, tenant="a").keys() == {"secretid", "sedum", "wall"}
        assert ranking(index, tenant="b").keys() == {"moss", "tea"}
    assert len(scans) == 3


def test_the_oldest_files_make_room(make_index, scans):
    index = make_index(DOCUMENTS)
    for number in range(6):
        index.corpus().saved(str(number), dict)
    assert len(saved(index.info()["journal"])) == 4


@pytest.mark.parametrize(
    "erase",
    [lambda it: it.forget(documents="secretid"), lambda it: it.drop(), lambda it: it.drop(keep_reviews=True)],
    ids=["forget", "drop", "drop-documents"],
)
def test_erasing_documents_erases_the_files(make_index, scans, erase):
    index = make_index(DOCUMENTS)
    journal = index.info()["journal"]
    ranking(index)
    assert b"secretid" in saved(journal)[0].read_bytes()
    erase(index)
    assert saved(journal) == []


def test_a_document_that_is_forgotten_while_features_are_built_is_not_saved(make_index, scans):
    index = make_index(DOCUMENTS)
    index.corpus().saved("slow", lambda: esir.open(index.location).forget(documents="secretid") and {})
    assert saved(index.info()["journal"]) == []


def test_a_damaged_file_is_built_anew(tmp_path, scans):
    index = esir.create(tmp_path / "index")
    index.add(DOCUMENTS)
    expected, (path,) = ranking(index), saved(index.info()["journal"])
    whole = path.read_bytes()
    for damaged in (b"", whole[:-30], whole.replace(b"secretid", b"secretie")):
        path.write_bytes(damaged)
        assert ranking(index) == expected
    assert len(scans) == 4


def shortened(whole):
    return whole.replace(b"(9000,)", b"(1000,)")


def last_array_hidden(whole):
    """A comment in the zip's first directory entry that is long enough to swallow the others."""
    comment_length = whole.index(b"PK\x01\x02") + 32
    return whole[:comment_length] + b"\xff" + whole[comment_length + 1 :]


@pytest.mark.parametrize("damage", [shortened, last_array_hidden])
def test_damage_that_the_zip_format_misses_is_noticed(tmp_path, scans, damage):
    index = esir.create(tmp_path / "index")
    index.add(DOCUMENTS)
    arrays = {"values": np.arange(9000), "embeddings": np.ones((5, 3))}
    index.corpus().saved("key", lambda: arrays)
    (path,) = saved(index.info()["journal"])
    path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_equal(index.corpus().saved("key", lambda: arrays), arrays)


def test_a_small_index_leaves_no_file(tmp_path):
    index = esir.create(tmp_path / "index")
    index.add(DOCUMENTS)
    assert len(ranking(index)) == 5
    assert saved(index.info()["journal"]) == []
