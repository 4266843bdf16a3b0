"""A forgotten document or user leaves everything, on every back end."""

from pathlib import Path

import pytest

import esir
from esir import Document
from tests.corpora import documents_of
from tests.oracle import Oracle, assert_same

pytestmark = pytest.mark.usefixtures("own_home")

CANARY = "zqxcanary"
SECRET = Document("secretid", f"tea {CANARY} oolong", metadata={"name": CANARY})
OTHERS = documents_of("tea oolong sencha", "oolong harvest", "brick wall")


def files_holding(index, text):
    """The journal's folder is also the embedded index's."""
    folder = Path(index.info()["journal"]).parent
    return [path.name for path in folder.iterdir() if text.encode() in path.read_bytes()]


def test_a_forgotten_document_leaves_results_statistics_reviews_and_history(make_index):
    index = make_index([*OTHERS, Document("secretid", f"an earlier {CANARY}")])
    index.add(SECRET)
    expanded = index.expand("tea", relevant="secretid", user="u1")
    named, unnamed = index.review(expanded, name="saved", strategy="rocchio"), index.review("tea", strategy="rocchio")
    for review in (named, unnamed):
        review.next(3)
        review.judge("secretid", True, note=f"about {CANARY}")
        review.judge("d1", True)
        review.pin(CANARY)
    index.search(CANARY, user="u1")
    assert files_holding(index, CANARY) and files_holding(index, "secretid")

    receipt = index.forget(documents=["secretid", "never"])

    assert (receipt.removed, receipt.not_found, receipt.marks, receipt.history) == (("secretid",), ("never",), 2, 2)
    assert receipt.purged or index.info()["backend"] == "cluster"  # its purge has a test of its own
    assert any("exports" in place for place in receipt.out_of_reach)
    assert files_holding(index, CANARY) == files_holding(index, "secretid") == []
    assert (index.get("secretid"), list(index.search(CANARY)), index.values("name")) == (None, [], {})
    oracle = Oracle({document.id: document.text.split() for document in OTHERS})
    assert_same(index.search("tea oolong"), oracle.top({"tea": 1, "oolong": 1}, "ltc.lnn", 10))
    assert [entry.query for entry in index.history("u1")] == ["tea"]
    for review in (named, unnamed):
        assert ([mark.id for mark in review.marks()], review.notes(), review.next(3).ids) == (["d1"], {}, ["d2"])
        assert CANARY not in review.expansion().terms

    loaded = esir.open(index.location).add([*OTHERS, SECRET, Document("never", "x")])
    assert (loaded.added, set(loaded.forgotten), len(index)) == (3, {"secretid", "never"}, 3)
    index.add(SECRET, restore=True)
    assert index.add([SECRET, Document("never", "x")]).forgotten == ("never",)
    assert index.search(CANARY).ids == ["secretid"]


@pytest.mark.parametrize("first", ["delete", "replace"])
def test_traces_of_an_earlier_version_go_too_and_nothing_else_does(make_index, first):
    index = make_index([*OTHERS, SECRET])
    index.search(CANARY, user="u1")
    index.search("a word that never was held", user="u1")
    review = index.review(esir.Query({"tea": 1, "quince": 2}), name="unrelated", strategy="rocchio")
    review.ban("spam")
    index.delete("secretid") if first == "delete" else index.add(Document("secretid", "redacted"))
    index.forget(documents="secretid")
    assert files_holding(index, CANARY) == []
    assert (len(index.history("u1")), review.steering(), review.query.terms["quince"]) == (1, {"spam": 0}, 2)


def test_a_forgotten_user_leaves_the_journal_and_others_stay(make_index):
    index = make_index(OTHERS)
    index.search("tea userquerycanary", user="usernamecanary")
    review = index.review("oolong", name="theirs", user="usernamecanary")
    review.judge("d1", True)
    index.search("brick", user="u2")
    assert files_holding(index, "usernamecanary")

    receipt = index.forget(users="usernamecanary")

    assert (receipt.history, receipt.reviews, receipt.purged) == (3, 1, True)
    assert files_holding(index, "usernamecanary") == files_holding(index, "userquerycanary") == []
    assert ([entry.query for entry in index.history("u2")], index.reviews(), len(index)) == (["brick"], [], 3)
    with pytest.raises(esir.InputError, match="deleted"):
        review.judge("d2", True)


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_saved_filter_loses_only_the_values_of_the_forgotten_document(make_index, deleted_first):
    index = make_index([SECRET, Document("kept", "tea", metadata={"name": "ann"}), *OTHERS])
    review = index.review("tea", name="saved", where={"name": [CANARY, "ann", "future"]}, strategy="rocchio")
    review.next()
    if deleted_first:
        index.delete("secretid")
    index.forget(documents="secretid")
    assert files_holding(index, CANARY) == files_holding(index, "secretid") == []
    index.add(Document("new", "tea", metadata={"name": "future"}))
    assert sorted(index.review(name="saved").next().ids) == ["kept", "new"]


def test_what_was_not_found_is_not_reported_as_a_success(tmp_path, run_cli):
    index = esir.create(tmp_path / "index")
    index.add([*OTHERS, Document("paper", "tea", metadata={"doi": "10.1000/b2"})])
    index.review("tea", name="saved").judge("d1", True)
    index.delete("d1")
    for names in (["d22"], ["10.1000/b3"], ["--user", "nobody"]):
        ran = run_cli("forget", index.location, *names)
        assert ran.code == 2 and names[-1] in ran.err and "purged: yes" not in ran.out
    ran = run_cli("forget", index.location, "d1", "https://doi.org/10.1000/B2")
    assert ran.code == 0 and "purged: yes" in ran.out and "paper" not in index
