"""Several people, tabs and processes on one review."""

import pytest

import esir
from esir.review import Outcome
from tests.corpora import documents_of


@pytest.fixture
def index(tmp_path):
    index = esir.create(tmp_path / "index", analyzer="plain")
    index.add(documents_of(*(f"tea {'leaf ' * n}{'cup' if n % 2 else 'pot'}" for n in range(12))))
    return index


@pytest.fixture
def review(index):
    return index.review("tea", name="ours", strategy="rocchio")


def reopened(review):
    return esir.open(review.location).review(name=review.name)


def verdicts(review):
    return [(it.id, it.reviewer, it.stage, it.verdict, it.reason) for it in reopened(review).all_marks()]


class Dual:
    """Everyone reads everything but d12, and d9 first."""

    blind = True

    def __init__(self, review):
        self.review = review

    def outside(self, corpus):
        return {"d12"}

    def view(self, corpus, reviewer):
        return {}, {it.id for it in self.review.all_marks() if it.reviewer == reviewer}, ["d9"]


def test_undo_takes_back_only_ones_own_last_action(review):
    ann, bob = review.by("ann"), reopened(review).by("bob")
    ann.mark("d1", "nonrelevant", reason="animals")
    ann.mark("d1", "nonrelevant", reason="language")
    bob.mark("d2", "relevant")
    bob.mark("d1", "not_retrieved", stage="full-text")
    assert ann.last().reason == ann.undo().reason == "language"
    assert verdicts(review) == [
        ("d1", "ann", "abstract", "nonrelevant", "animals"),
        ("d2", "bob", "abstract", "relevant", ""),
        ("d1", "bob", "full-text", "not_retrieved", ""),
    ]
    assert (ann.undo().id, ann.undo(), ann.undo("d2"), review.undo()) == ("d1", None, None, None)
    assert len(verdicts(review)) == 2


def test_people_with_no_name_undo_by_seat(review):
    review.by(seat="a").judge("d1", True)
    review.by(seat="b").judge("d2", True)
    assert (review.by(seat="new").undo(), review.by(seat="a").undo().id) == (None, "d1")


def test_a_colleagues_correction_and_a_clearing_can_be_undone(index, review):
    ann, bob = review.by("ann"), review.by("bob")
    ann.judge("d1", True)
    bob.maybe("d1")
    assert (review.judgments().labels, index.reviews()[0].maybe, index.reviews()[0].judged) == ({}, 1, 0)
    bob.undo()
    bob.clear("d1")
    assert (review.marks(), index.reviews()[0].judged) == ([], 0)
    assert bob.undo().verdict == "undecided"
    assert (reopened(review).judgments().labels, index.reviews()[0].relevant) == ({"d1": True}, 1)


def test_a_change_needs_the_verdict_that_stands_and_counts_once(review):
    other = reopened(review)
    assert review.change("d1", "relevant", was=None, note="mine", key="k") == Outcome("relevant", "mine")
    assert other.change("d1", "maybe", was=None, note="theirs") == Outcome("relevant", "mine | theirs", conflict=True)
    assert other.change("d1", None, was="relevant").verdict is None
    assert other.change("d1", "relevant", was=None, key="k").verdict is None


def test_the_round_moves_only_when_the_page_is_turned(review):
    first = review.page(3).ids
    review.judge(first[0], True)
    review.ban("pot")
    other = reopened(review)
    assert (other.page(3).ids, other.round) == (first, 0)
    second = review.turn(0, 3).ids
    assert (other.turn(0, 3).ids, other.round, other.pages()) == (second, 1, {0: first, 1: second})
    review.judge(second[0], False)
    third = review.turn(1, 3).ids
    review.clear(first[0])
    review.judge(third[0], True)
    assert (other.page(3).ids, other.marks()[-1].round) == (third, 2)


def test_steering_ranks_anew_within_the_round_and_spares_earlier_rounds(review):
    review.judge(review.next(1)[0].id, True)
    review.judge(review.next(3)[0].id, True)
    earlier = review.expansion(0)
    review.reweight("pot", 9)
    assert all("pot" in hit.document.text for hit in review.next(3))
    assert (review.round, review.expansion(0), review.expansion(1).terms["pot"]) == (1, earlier, 9)


def test_why_adds_up_to_the_score_on_a_rounds_page(review):
    review.judge("d2", True)
    page = review.page(3)
    review.judge(page.ids[0], False)
    assert sum(it.weight for it in review.why(page.ids[1], review.round)) == pytest.approx(page.scores[1])


def test_two_seats_hold_different_records_until_they_are_marked(review):
    here, there = review.by(seat="a"), reopened(review).by(seat="b")
    mine, theirs = here.lease().id, there.lease().id
    assert mine != theirs and reopened(review).by(seat="a").lease().id == mine
    here.judge(mine, True)
    assert here.lease().id not in (mine, theirs)


def test_a_policy_decides_what_each_reviewer_sees(review):
    review.policy = Dual(review)
    ann, bob = review.by("ann"), review.by("bob")
    assert ann.lease().id == bob.lease().id == "d9"
    ann.judge("d9", True, note="sure")
    assert (bob.standing("d9"), bob.notes(), bob.next(1).ids) == (Outcome(None, ""), {}, ["d9"])
    assert not {"d9", "d12"} & set(ann.next(20).ids) and ann.progress().documents == 11
    with pytest.raises(esir.InputError, match="not part of this review"):
        ann.judge("d12", True)


def test_moved_marks_fill_only_empty_slots(review):
    review.by("ann").mark("d1", "relevant", "one")
    review.by("bob").mark("d1", "maybe")
    review.by("ann").mark("d2", "nonrelevant", "two")
    review.move_marks({"d1": "d2"})
    assert [it[:2] + it[3:4] for it in verdicts(review)] == [("d2", "bob", "maybe"), ("d2", "ann", "nonrelevant")]
    assert review.all_notes() == {("d2", "ann"): "two | one"}


def test_a_review_keeps_its_id_marks_and_settings_through_renaming_and_revising(index, review):
    review.judge("d2", True)
    review.configure(mode="dual", reasons=["animals"])
    reopened(review).configure(mode="shared")
    review.rename("theirs")
    review.revise("pot")
    again = index.review(name="theirs")
    assert (again.id, index.reviews()[0].id, again.query.text, len(again.marks())) == (review.id, review.id, "pot", 1)
    assert again.settings() == {"mode": "shared", "reasons": ["animals"]}
    with pytest.raises(esir.InputError, match="another review is named 'theirs'"):
        index.review("cup", name="other").rename("theirs")


def test_history_is_written_only_through_the_handle_that_named_its_user(index):
    mine = index.review("tea", name="mine", user="u1", strategy="rocchio")
    mine.judge("d1", True)
    mine.by("bob").judge("d2", True)
    index.review(name="mine").judge("d3", True)
    mine.mark_many({"d4": "relevant"}, reviewer="bob")
    mine.by(user="u2").judge("d5", True)
    assert [it.query or it.document for it in index.history("u1")] == ["d1", "tea"]
    assert [it.query or it.document for it in index.history("u2")] == ["d5"]


def test_a_record_that_is_decided_during_the_ranking_is_not_leased(index, review):
    class Overtaken:
        def rank(self, corpus, query, judgments, k):
            hits = corpus.search(query, k)
            if not judgments.labels:
                review.judge_many(dict.fromkeys(hits.ids, False))
            return hits

    assert index.review(name="ours", strategy=Overtaken()).lease().id not in review.judgments().labels


def test_two_seats_share_out_a_queue_of_their_own(review):
    here, there, queue = review.by(seat="a"), reopened(review).by(seat="b"), ["d3", "d1"]
    assert [seat.lease_one_of(queue) for seat in (here, there, here)] == ["d3", "d1", "d3"]
    assert (there.lease_one_of(["d3"]), there.lease_one_of([])) == ("d3", None)
