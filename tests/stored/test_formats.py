"""What an earlier release stored opens whole. Never change a fixture: add one for each new format version."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import esir
from esir import Document
from tests.oracle import Oracle, assert_same


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "embedded-1", tmp_path / "index")


def test_version_1_of_an_index_opens_and_takes_writes(folder):
    index = esir.open(folder)
    assert index.get("d1") == Document("d1", "tea oolong sencha", "Crème", {"label": "drink", "year": 1993})
    assert index.add([Document("gone", "x"), Document("d9", "tea cup")]).forgotten == ("gone",)
    texts = {"d1": "creme tea oolong sencha", "d2": "oolong harvest", "d3": "stone wall", "d9": "tea cup"}
    oracle = Oracle({id: text.split() for id, text in texts.items()} | {f"f{n}": ["filler"] for n in range(6)})
    assert_same(index.search("tea oolong wall"), oracle.top({"tea": 1, "oolong": 1, "wall": 1}, "ltc.lnn", 10))


def test_version_1_of_a_journal_opens(folder):
    index = esir.open(folder)
    review = index.review(name="tea")
    assert [(it.id, it.verdict, it.note) for it in review.marks()] == [("d1", "relevant", "green"), ("d3", "maybe", "")]
    assert (review.strategy, review.steering(), review.next().ids) == (esir.Rocchio(terms=5), {"sencha": 0}, ["d2"])
    assert [entry.query for entry in index.history("u1")] == ["harvest"]
    assert [index.review(name=name).next(1).ids for name in ("auto", "cal")] == [["d2"], ["d2"]]


def test_a_newer_journal_is_refused_and_left_untouched(folder):
    journal = folder / "journal.sqlite"
    with closing(sqlite3.connect(journal)) as database:
        database.execute("PRAGMA user_version = 3")
    before = journal.read_bytes()
    index = esir.open(folder)
    for use in (
        index.reviews,
        lambda: index.search("tea", user="u1"),
        lambda: index.forget(documents="d1"),
        index.drop,
    ):
        with pytest.raises(esir.FormatVersionError, match="version 3"):
            use()
    assert journal.read_bytes() == before and index.get("d1")


def stored(name, tmp_path):
    return shutil.copytree(Path(__file__).parent / name, tmp_path / name)


def test_version_2_of_an_index_opens(tmp_path):
    index = esir.open(stored("embedded-2", tmp_path))
    assert index.get("d1") == Document("d1", "tea oolong", "Crème", {"year": 1993})
    assert (index.search("tea").ids, index.search("21").ids, index.forgotten(["gone"])) == (["d1"], ["d2"], {"gone"})
    assert index.search(esir.Query({}, mode="dense", vector=(0.0, 1.0))).ids == ["d2", "d1"]
    assert index.info()["format"] == 2


def test_one_command_moves_spelled_numbers_on_and_keeps_the_review(tmp_path, run_cli):
    folder = stored("embedded-1-numbers", tmp_path)
    index = esir.open(folder)
    index.add(Document("f", "nine lives"))
    assert {"a", "b", "f"} <= set(index.search("1993").ids) and "esir upgrade" in run_cli("info", folder).err

    assert run_cli("upgrade", folder).code == 0
    assert (set(index.search("1993").ids), index.search("2").ids) == ({"a", "e"}, ["c"])
    review = index.review(name="year")
    assert (review.judgments().relevant, review.next(1).ids) == (["a"], ["e"])
    assert [entry.query for entry in index.history("u1")] == ["486 motherboard"]
    assert index.info()["format"] == 2 and not run_cli("info", folder).err


def test_an_index_that_pystemmer_2_made_is_refused_until_it_is_upgraded(tmp_path):
    index = esir.open(stored("embedded-1-stemmer-2", tmp_path))
    for use in (lambda: index.search("university"), lambda: index.add(Document("d", "university"))):
        with pytest.raises(esir.StorageError, match="esir upgrade"):
            use()
    index.upgrade()
    assert index.search("university").ids == index.review(name="campus").next().ids == ["a"]
