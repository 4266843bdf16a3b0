"""The `journal-1` folders were written by the first release. Never change them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import esir


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).parent / "journal-1", tmp_path / "index")


def test_version_1_keeps_every_mark_note_steered_word_and_filter(folder):
    review = esir.open(folder).review(name="tea", where={"label": "drink", "year": range(1991, 1996)})
    assert [(it.id, it.verdict, it.round, it.given, it.note, it.reviewer) for it in review.marks()] == [
        ("d5", "nonrelevant", 0, True, "", ""),
        ("d1", "relevant", 0, False, "grün", ""),
        ("d3", "nonrelevant", 1, False, "", ""),
        ("d4", "skipped", 1, False, "", ""),
    ]
    assert review.notes() == {"d1": "grün", "d2": "unmarked"}
    assert review.steering() == {"sencha": 0, "harvest": None, "cup": 0.25}
    assert (review.strategy, review.next().ids, review.round) == (esir.Rocchio(terms=5), ["d2"], 2)
    assert [review.undo().id, review.undo().id, review.standing("d3").verdict] == ["d4", "d3", "maybe"]


def test_version_1_keeps_history_and_can_still_forget(folder):
    index = esir.open(folder)
    assert [(it.query, it.document) for it in index.history("u1")] == [(None, "d2"), ("tea", None), (None, "d1")]
    assert "sencha" in index.review(name="theirs").query.terms
    index.forget(documents="d1")
    assert not [path for path in folder.iterdir() if b"sencha" in path.read_bytes()]
    assert index.forget(users="u1").reviews == 1


def test_handles_that_migrate_at_once_double_nothing(folder):
    with ThreadPoolExecutor(4) as pool:
        listed = list(pool.map(lambda _: [(it.name, it.judged) for it in esir.open(folder).reviews()], range(4)))
    assert listed == [[("theirs", 1), ("tea", 3)]] * 4


def test_a_typed_query_follows_the_index_to_a_new_analyzer_and_an_edited_one_stays(tmp_path):
    index = esir.open(shutil.copytree(Path(__file__).parent / "journal-1-numbers", tmp_path / "index"))
    assert {"a", "b"} <= set(index.review(name="year").ranking().ids)
    index.upgrade()
    assert index.review(name="year").ranking().ids == ["a"]
    assert index.review(name="edited").query.terms == {"wall": 2}
