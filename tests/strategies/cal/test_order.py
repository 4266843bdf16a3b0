"""The start of a review, blank records, batches and dense vectors."""

import pytest

import esir
from esir import Cal, Document, Judgments
from esir.screening.simulation import read_labelled, replay


@pytest.fixture
def index(tmp_path):
    with esir.create(tmp_path / "index") as index:
        yield index


def read(review, relevant, count):
    for _ in range(count):
        (id,) = review.next(1).ids
        review.judge(id, relevant(id))
    return [mark.id for mark in review.marks()]


def test_a_start_from_a_query_beats_chance_and_serves_no_blank_record(screening_data):
    labelled = read_labelled(screening_data / "Cohen_Triptans.csv", "included")
    with replay(labelled) as finished:
        for query in ("triptans", "triptans for migraine", "randomized trials of oral triptans in adults"):
            rows = finished.screen(finished.index.review(query, strategy="cal"), [])
            first = [labelled[next(rows)] for _ in range(50)]
            assert any(included for _, included in first[: len(labelled) // 25])  # 24 are included
            assert all(document.content.strip() for document, _ in first)


def test_a_misleading_query_costs_at_most_every_other_record(index):
    index.add(Document(f"decoy {n}", f"green roof trial number{n}") for n in range(300))
    index.add(Document(f"wanted {n}", f"sedum{n}") for n in range(100))
    review = index.review("green roof", strategy="cal")
    order = read(review, lambda _: False, 110)
    assert not any(id.startswith("wanted") for id in order[:30] + order[30::2])
    assert 4 <= sum(id.startswith("wanted") for id in order[31::2]) <= 20  # a quarter of 40, by lot
    second = review.ranking(2, unjudged=True).ids[1]
    assert "at random" in review.why(second)[0].text


@pytest.mark.parametrize("query", ["", "moss"])
def test_blank_records_come_last_while_nothing_is_included(index, query):
    index.add(Document(f"text {n}", f"moss fern{n % 7}") for n in range(50))
    index.add(Document(f"blank {n}", "", " - " * n) for n in range(5))
    order = read(index.review(query, strategy="cal"), lambda _: False, 55)
    assert all(id.startswith("blank") for id in order[50:])


def test_blank_records_come_once_the_ranking_runs_dry_and_before_the_advice_to_stop(index):
    index.add(Document(f"moss {n}", f"moss roof{n}") for n in range(20))
    index.add(Document(f"brick {n}", f"brick wall{n}") for n in range(175))
    index.add(Document(f"blank {n}") for n in range(5))
    order = read(index.review("moss", strategy="cal"), lambda id: id.startswith("moss"), 60)
    # One record in ten is included, so 30 exclusions in a row are fewer finds than chance gives.
    assert [at for at, id in enumerate(order) if id.startswith("blank")] == [50, 51, 52, 53, 54]


def test_an_inclusion_counts_at_once_and_late_exclusions_in_batches(index):
    index.add(Document(f"{n:03}", f"moss{n % 5} fern{n % 7} ivy{n % 11}") for n in range(300))
    corpus = index.corpus()

    def scores(labels):
        judgments = Judgments({f"{n:03}": label for n, label in enumerate(labels)})
        return Cal().rank(corpus, corpus.query(""), judgments, 20).scores

    early, late = [True] + [False] * 20, [True] + [False] * 127
    assert scores(early) != scores([*early, False])
    assert scores(late) == scores(late + [False] * 3) != scores(late + [False] * 4)
    assert scores([*late, True]) != scores(late)


def test_dense_vectors_find_what_shares_no_word(tmp_path):
    texts = ["physicians treat sick patients", "doctors cure ill people", "diesel engine", "tax law", "brick wall"]
    with esir.create(tmp_path / "dense", dense=True) as index:
        index.add(Document(text, text) for text in texts)
        review = index.review("", strategy=Cal(presumptive=0))
        review.judge_many({texts[0]: True, texts[2]: False})
        hits = review.next(2)
        assert hits.ids[0] == texts[1]
        assert hits.scores[0] > hits.scores[1]
        assert "meaning" in review.why(texts[1])[0].text
        assert index.review("automobile motor", strategy="cal", mode="dense").next(1).ids == [texts[2]]


def test_the_users_own_query_bounds_the_pool(make_index, sample_posts):
    index, wanted = make_index(sample_posts), sorted(post.id for post in sample_posts[:3])
    query = {"ids": {"values": wanted}}
    if index.kind == "embedded":
        with pytest.raises(esir.UnsupportedError):
            index.review(query, strategy="cal")
    else:
        assert sorted(index.review(query, strategy="cal").next(10).ids) == wanted
