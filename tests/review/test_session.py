import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import esir
from esir import Document, Hit, Hits
from tests.corpora import documents_of, random_documents


@pytest.fixture
def index(tmp_path, sample_posts):
    index = esir.create(tmp_path / "news")
    index.add(sample_posts)
    return index


@pytest.fixture
def review(index):
    return index.review("space shuttle", strategy="rocchio", name="shuttle")


def test_the_first_page_of_rocchio_is_the_search(index, review):
    assert review.next(5) == index.search("space shuttle", k=5)


def test_a_page_stays_until_it_is_marked(review):
    page = review.next(4).ids
    assert review.next(4).ids == page
    review.judge(page[0], True)
    review.skip(page[1])
    topped_up = review.next(4).ids
    assert topped_up[:2] == page[2:] and not set(topped_up[2:]) & set(page)
    assert review.next(4, fresh=True).ids == review.ranking(4, unjudged=True).ids
    assert page[0] in review.ranking(4).ids


def test_rounds_count_pages_and_earlier_queries_can_be_had_again(review):
    queries = []
    for number in range(3):
        page = review.next(3)
        assert review.round == number
        queries.append(review.expansion())
        review.judge_many(dict.fromkeys(page.ids, True))
    assert [review.expansion(number) for number in range(3)] == queries
    assert len(set(queries)) == 3
    assert [mark.round for mark in review.marks()] == [0, 0, 0, 1, 1, 1, 2, 2, 2]


def test_feedback_always_starts_from_the_original_query(index, review):
    for relevant in (True, False, True):
        review.judge(review.next(1)[0].id, relevant)
    judgments = review.judgments()
    expected = index.expand("space shuttle", relevant=judgments.relevant, nonrelevant=judgments.nonrelevant)
    assert review.expansion() == expected


def test_undo_brings_back_the_document_and_its_earlier_verdict(review):
    assert review.undo() is None
    first = review.next(1)[0].id
    review.judge(first, True, note="kept")
    review.judge(first, True)
    review.judge(first, False)
    assert review.next(1).ids != [first]
    assert review.undo().verdict == "nonrelevant"
    assert [(mark.verdict, mark.note) for mark in review.marks()] == [("relevant", "kept")]
    assert review.undo().verdict == "relevant"
    assert (review.marks(), review.next(1).ids, review.notes()) == ([], [first], {first: "kept"})


def test_undo_leaves_labels_that_were_given(review):
    review.judge_many({"sci.space/60101": True}, given=True)
    assert (review.undo(), review.judgments().relevant) == (None, ["sci.space/60101"])


def test_several_marks_are_all_or_none(review):
    with pytest.raises(esir.UnknownDocumentError):
        review.judge_many({"sci.space/60101": True, "nothing": False})
    with pytest.raises(esir.InputError, match="True or False"):
        review.judge("sci.space/60101", "no")
    assert review.marks() == []


def test_a_name_resumes_with_its_strategy_filter_and_marks(index):
    strategy = esir.Rocchio(terms=3)
    first = index.review("launch", strategy=strategy, name="mine", where={"label": "sci.space"})
    first.judge(first.next(1)[0].id, True)
    first.maybe(first.next(1)[0].id)
    again = esir.open(index.location).review(name="mine")
    assert (again.strategy, again.marks(), again.next(5)) == (strategy, first.marks(), first.next(5))
    assert str(again.progress()) == "1 relevant, 0 not, 1 maybe, of 18 documents"
    assert [(it.name, it.query, it.judged, it.relevant) for it in index.reviews()] == [("mine", "launch", 1, 1)]


def test_a_name_is_not_reused_for_another_need(index, review):
    with pytest.raises(esir.InputError, match="is about 'space shuttle'"):
        index.review("hockey", name="shuttle")
    with pytest.raises(esir.InputError, match="saved: shuttle"):
        index.review(name="shutle")


def test_a_review_with_no_name_writes_nothing(index, tmp_path):
    review = index.review("space shuttle")
    review.judge(review.next(1)[0].id, True)
    assert not list((tmp_path / "news").glob("journal*"))


def test_a_deleted_document_no_longer_teaches_or_shows(index, review):
    first, second, third = review.next(3).ids
    review.judge(first, True)
    index.delete([first, second])
    assert (review.judgments().labels, review.next(1).ids) == ({}, [third])


def test_steering_holds_in_later_rounds_and_shows_words_not_stems(tmp_path):
    index = esir.create(tmp_path / "stems", analyzer="stem:english")
    index.add(documents_of("batteries charging universities", "universities tuition", "batteries recycling", "solar"))
    review = index.review("charging", strategy="rocchio", name="steered")
    review.judge("d1", True)
    query = review.expansion()
    assert {query.word(term) for term in query.terms} == {"charging", "batteries", "universities"}

    review.ban("universities")
    review.pin("Solar")
    review.reweight("battery", 0.125)
    review.judge("d3", True)
    resumed = index.review(name="steered")
    query = resumed.expansion()
    weights = {query.word(term).lower(): weight for term, weight in query.terms.items()}
    assert weights["battery"] == 0.125 and weights["solar"] == max(weights.values())
    assert resumed.next(5).ids == ["d4"]
    resumed.release("universities")
    assert review.next(5).ids == ["d4", "d2"]
    with pytest.raises(esir.InputError, match="stop word"):
        review.pin("the")


def test_why_names_the_words(review):
    review.judge("sci.space/60101", True)
    hit = review.next(1)[0]
    reasons = review.why(hit.id)
    assert sum(reason.weight for reason in reasons) == pytest.approx(hit.score)
    assert any("the added word" in reason.text for reason in reasons)


def test_a_users_own_strategy_need_not_know_what_was_judged(index):
    class Alphabetical:
        def rank(self, corpus, query, judgments, k):
            return Hits(Hit(id, 1.0, Document(id)) for id in corpus.ids()[:k])

    review = index.review("anything", strategy=Alphabetical(), name="own")
    review.judge_many(dict.fromkeys(review.next(3).ids, False))
    assert review.next(3).ids == index.corpus().ids()[3:6]
    with pytest.raises(esir.InputError, match="your own strategy, Alphabetical"):
        index.review(name="own")


def test_handles_that_start_and_mark_one_review_at_once_lose_and_double_nothing(tmp_path):
    index = esir.create(tmp_path / "shared", analyzer="plain")
    index.add(random_documents(0, 60))

    def work(number):
        review = esir.open(index.location).review("waa", strategy="rocchio", name="ours")
        for id in (f"d{number}", f"d{number + 1}"):
            review.judge(id, True)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(30)))
    assert index.review(name="ours").progress().relevant == 31
    with closing(sqlite3.connect(index.info()["journal"])) as database:
        assert database.execute("SELECT count(*) FROM marks").fetchone() == (31,)


def test_a_changed_verdict_does_not_rewrite_an_earlier_rounds_query(review):
    first = review.next(1)[0].id
    review.judge(first, True)
    review.next(1)
    then = review.expansion(1)
    review.judge(first, False)
    assert review.expansion(1) == then != review.expansion()


def test_resuming_with_another_scheme_or_expansion_is_refused(index, review):
    with pytest.raises(esir.InputError, match="differs in its scheme"):
        index.review("space shuttle", name="shuttle", scheme="bm25")
    with pytest.raises(esir.InputError, match="differs in its terms"):
        index.review(index.expand("space shuttle", relevant="sci.space/60101"), name="shuttle")


def test_judgments_reach_the_new_journal_of_an_index_that_was_made_anew(index, review, sample_posts):
    esir.open(index.location).drop()
    esir.create(index.location).add(sample_posts)
    index.review("moon", name="later").judge("sci.space/60101", True)
    assert [(it.name, it.judged) for it in esir.open(index.location).reviews()] == [("later", 1)]
    with pytest.raises(esir.InputError, match="deleted"):
        review.judge("sci.space/60101", True)
