"""A model as the judge."""

import math

import numpy as np
import pytest

import esir
from esir import Document
from esir.review import JudgeError
from tests.foreign import Foreign

# Only the first three hold the query's word. The others can be reached only by learning from those.
WANTED = {f"w{n}": f"{'roof' if n < 3 else 'sedum'} membrane leak drainage w{n}" for n in range(6)}
OTHERS = {f"o{n}": f"roof roof rack car o{n}" for n in range(6)} | {f"f{n}": f"filler f{n}" for n in range(30)}
DOCUMENTS = [Document(id, text) for id, text in (WANTED | OTHERS).items()]


class Counting:
    def __init__(self, score=lambda wanted: wanted):
        self.score, self.batches = score, []

    def __call__(self, query, documents):
        assert query == "roof"
        self.batches.append([it.id for it in documents])
        return [self.score(it.id in WANTED) for it in documents]

    @property
    def seen(self):
        return [id for batch in self.batches for id in batch]


@pytest.fixture
def index(tmp_path):
    index = esir.create(tmp_path / "index", analyzer="plain")
    index.add(DOCUMENTS)
    return index


@pytest.mark.parametrize("strategy", ["auto", "rocchio"])
def test_it_finds_what_the_first_search_cannot(make_index, strategy):
    index, judge = make_index(DOCUMENTS), Counting()
    hits = index.review("roof", strategy=strategy).run(judge, budget=12, k=6)
    assert {hit.id for hit in hits} == WANTED.keys() > WANTED.keys() & set(index.search("roof", k=50).ids)
    assert len(set(judge.seen)) == len(judge.seen) == 12 and len(judge.batches) == 3


@pytest.mark.parametrize("query", ["roof", {"match": {"body": "roof"}}])
def test_it_runs_on_an_attached_index(connection, index_name, query):
    index = Foreign(connection, index_name).of_texts(WANTED | OTHERS).attach()
    found = set(index.review(query).run(Counting(), budget=12, k=6).ids)
    # A query in DSL decides what matches.
    assert found == WANTED.keys() if query == "roof" else found > {"w0", "w1", "w2"}


def test_it_runs_with_a_strategy_that_trains_a_classifier(index):
    assert set(index.review("roof", strategy="cal").run(Counting(), budget=18, k=6).ids) == WANTED.keys()


def test_the_scale_of_the_scores_does_not_matter(index):
    scales = (bool, np.bool_, lambda it: 1e300 * (it + 1), lambda it: np.float32(it / 1000 - 7))
    found = [index.review("roof").run(Counting(scale), budget=18, k=9, batch=9).ids for scale in scales]
    assert found == [found[0]] * 4


def test_a_judge_that_rejects_everything_sends_it_down(index):
    index.add(Document(f"r{n}", f"roof r{n}") for n in range(60))
    judge = Counting(lambda _: False)
    hits = index.review("roof", strategy="rocchio").run(judge, budget=30, k=6)
    assert len(hits) == 6 and not set(hits.ids) & set(judge.seen)


def test_a_judge_may_reorder_its_list(index):
    def judge(query, documents):
        scores = Counting()(query, documents)
        documents.reverse()
        return scores

    review = index.review("roof")
    review.run(judge, budget=9, batch=9)
    assert review.scores() == {id: id in WANTED for id in review.scores()}


def test_runs_that_overlap_judge_nothing_twice(index):
    counting = Counting()

    def judge(query, documents):
        esir.open(index.location).review(name="saved").run(counting, budget=4)
        return counting(query, documents)

    index.review("roof", name="saved").run(judge, budget=4, batch=4)
    assert len(set(counting.seen)) == len(counting.seen) == 8


def test_scores_for_a_query_that_was_revised_meanwhile_are_dropped(index):
    review = index.review("roof")
    review.run(lambda _, documents: review.revise("filler") or [1] * len(documents), budget=3, batch=3)
    assert review.scores() == {}


@pytest.mark.parametrize("budget", [0, 1, 7, 500])
def test_the_budget_is_never_passed_and_a_judge_that_says_nothing_changes_nothing(index, budget):
    judge = Counting(lambda _: 0.5)
    hits = index.review("roof", strategy="rocchio").run(judge, budget=budget, k=20)
    assert len(set(judge.seen)) == len(judge.seen) == min(budget, 9)
    assert hits.ids == index.search("roof", k=20).ids


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError"),
        (lambda: [1, math.nan, 0], "the score nan"),
        (lambda: [1], "1 scores for 3 documents"),
        (lambda: ["yes"] * 3, "numbers or booleans"),
        (lambda: None, "not None"),
        (lambda: {1, 2, 3}, "numbers or booleans"),
        (lambda: [10**400] * 3, "numbers or booleans"),
    ],
)
def test_a_judge_that_fails_loses_no_earlier_score(index, answer, message):
    judge = Counting()
    with pytest.raises(JudgeError, match=message):
        index.review("roof", name="saved").run(lambda *it: answer() if judge.batches else judge(*it), budget=9)
    resumed = esir.open(index.location).review(name="saved")
    assert list(resumed.scores()) == judge.seen
    resumed.run(judge, budget=6)
    assert len(set(judge.seen)) == len(judge.seen) == 9


def test_scores_are_neither_marks_nor_history_and_people_overrule_them(index):
    review, judge = index.review("roof", name="saved", user="u1"), Counting()
    review.judge_many({"o1": True, "w1": False})
    ids = review.run(judge, budget=12, k=12).ids
    assert ids[0] == "o1" and "w1" not in ids[:-1] and not {"o1", "w1"} & set(judge.seen)
    assert (len(review.all_marks()), index.reviews()[0].judged, len(review.judgments().labels)) == (2, 2, 2)
    assert [it.query or it.document for it in index.history("u1")] == ["o1", "roof"]


def test_the_filter_holds_and_a_forgotten_document_leaves_no_score(index, tmp_path):
    review = index.review("roof", name="saved", where=esir.records.Scope(excluded=frozenset({"w0", "w2"})))
    assert not {"w0", "w2"} & set(review.run(Counting(), budget=12, k=50).ids)
    index.forget(documents=["w1", "w2"])
    assert "w1" not in review.scores()
    assert not [it for it in (tmp_path / "index").glob("journal*") if b'"w2"' in it.read_bytes()]
