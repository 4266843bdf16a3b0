import math
from pathlib import Path

import pytest

import esir
from esir import Document
from esir.journal import Journal

DOCUMENTS = [
    Document("fruit", "apple orchard"),
    Document("phone", "apple phone screen"),
    Document("case", "phone case leather"),
    Document("car", "new car engine"),
]


@pytest.fixture
def index(tmp_path):
    index = esir.create(tmp_path / "shop")
    index.add(DOCUMENTS)
    return index


def test_after_new_phone_apple_leans_to_the_phone(index):
    assert index.search("apple", user="u1", record=False).ids == ["fruit", "phone"]
    index.search("new phone", user="u1")
    hits = index.search("apple", user="u1")
    assert hits.ids[:2] == ["phone", "fruit"]
    assert set(hits.personal) == {"new", "phone"}


def test_history_never_crosses_between_users(index):
    index.search("new phone", user="u1")
    for user in ("u2", "U1", "u%", None):
        assert index.search("apple", user=user) == index.search("apple")
    assert [entry.query for entry in index.history("u1")] == ["new phone"]
    with pytest.raises(esir.InputError, match="blank"):
        index.search("apple", user="")


def test_nothing_is_recorded_without_a_user(own_home, make_index, tmp_path):
    index = make_index(DOCUMENTS)

    def stored():
        return {path: path.read_bytes() for top in (own_home, tmp_path) for path in top.rglob("*") if path.is_file()}

    before = stored()
    index.search(index.expand("private words", relevant="phone"))
    index.search("private words", user="u1", record=False)
    index.review("private words").judge("phone", True)
    assert stored() == before
    index.search("private words", user="u1")
    assert stored() != before


def test_the_added_weight_is_bounded_and_decays(index):
    def added():
        return index.search("apple", user="u1", record=False).personal

    for text in ("phone " * 50, "phone screen", "phone case", "leather", "engine"):
        index.search(text, user="u1")
    fresh = added()
    assert math.hypot(*fresh.values()) <= 0.4 + 1e-9
    assert fresh["engine"] > fresh["leather"]
    Journal(Path(index.info()["journal"])).change("UPDATE history SET time = time - 60 * 86400", [()])
    assert added()["engine"] < fresh["engine"] / 5


def test_relevant_documents_count_until_the_mark_is_undone(index):
    review = index.review("leather", user="u1")
    review.judge("case", True)
    assert "phone" in index.search("apple", user="u1", record=False).personal
    review.undo()
    assert "phone" not in index.search("apple", user="u1", record=False).personal


def test_clearing_history_keeps_reviews(index):
    index.review("leather", user="u1", name="mine").judge("case", True)
    assert (index.clear_history("u1"), index.history("u1"), index.reviews()[0].judged) == (2, [], 1)


def test_a_saved_review_shows_and_takes_a_users_history_only_when_the_user_is_named(index):
    index.search("leather", user="u1")
    mine = index.review("apple", name="r", user="u1")
    anyones = index.review(name="r")
    anyones.judge("car", True)
    assert (set(mine.query.terms), set(anyones.query.terms)) == ({"apple", "leather"}, {"apple"})
    assert [entry.query for entry in index.history("u1")] == ["apple", "leather"]
    index.clear_history("u1")
    assert set(mine.query.terms) == {"apple"}
    assert b"leather" not in Path(index.info()["journal"]).read_bytes()


def test_history_reorders_matches_and_never_stands_in_for_them(make_index):
    index = make_index(DOCUMENTS)
    index.search("new phone", user="u1")
    assert index.search("apple", user="u1", record=False).ids == ["phone", "fruit"]
    misspelt = index.search("aplpe", user="u1", record=False)
    assert (misspelt.ids, misspelt.personal) == ([], {})
    for strategy in ("auto", "rocchio"):
        assert index.review("aplpe", user="u1", strategy=strategy).next().ids == []
        assert index.review("orchard", user="u1", strategy=strategy).next(1).ids == ["fruit"]
        assert "car" not in index.review("orchard", user="u1", strategy=strategy).next().ids
