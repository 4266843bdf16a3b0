"""The default strategy."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import esir
from esir import Document, Query
from esir.dense import load_encoder
from esir.evaluation import sample
from esir.formats import read_topics
from esir.records import Judgments
from esir.strategies.auto import Auto
from esir.weighting import unit
from tests.corpora import documents_of
from tests.foreign import Foreign

SHUTTLE = "sci.space/60101"
SENSES = (
    "jaguar car engine garage",
    "jaguar cat rainforest prey",
    "jaguar engine garage repair",
    "jaguar rainforest prey night",
    "brick wall",
    "",
)
# The first goes through all stages, and the second goes past its only pool.
BOTH_POOLS = pytest.mark.parametrize("auto", [Auto(), Auto(pool=30)], ids=["staged", "small"])


@pytest.fixture
def embedded(tmp_path):
    def make(documents, **options):
        index = esir.create(tmp_path / f"index{len(list(tmp_path.iterdir()))}", **options)
        index.add(documents)
        return index

    return make


def ranked(index, query, labels=None, *, auto=None, k=10, **options):
    review = index.review(query, strategy=auto or "auto", **options)
    review.judge_many(labels or {})
    return review.ranking(k, unjudged=True)


def test_every_back_end_gives_the_same_ranking(make_index, news, sample_posts):
    other = make_index(reversed(sample_posts), shards=2)
    for auto in (Auto(), Auto(pool=30)):
        for labels in ({}, {SHUTTLE: True, "rec.autos/101503": False}):
            ours, theirs = (ranked(index, "launching shuttles", labels, auto=auto, k=50) for index in (news, other))
            assert len(ours) > 30
            assert ours.ids == theirs.ids
            assert ours.scores == pytest.approx(theirs.scores, abs=1e-4)


def test_a_relevant_document_leads_to_one_without_the_word(embedded):
    index = embedded(documents_of("tea oolong sencha", "oolong harvest", "brick wall"))
    assert ranked(index, "tea").ids[0] == "d1"
    assert ranked(index, "tea", {"d1": True}).ids == ["d2"]


@pytest.mark.parametrize("dense", [False, True])
def test_each_verdict_alone_chooses_a_sense(embedded, dense):
    index = embedded(documents_of(*SENSES), dense=dense)
    for judged, like, unlike in (("d1", "d3", "d4"), ("d2", "d4", "d3")):
        assert ranked(index, "jaguar", {judged: True}).ids[0] == like
        before, after = (
            {hit.id: hit.score for hit in ranked(index, "jaguar", labels)} for labels in ({}, {judged: False})
        )
        assert after[like] - after[unlike] < before[like] - before[unlike] - 0.1
        assert after[like] < after[unlike]


def test_nothing_to_go_on_finds_nothing(embedded):
    index = embedded(documents_of(*SENSES))
    for auto in (Auto(), Auto(pool=2)):
        assert ranked(index, "zzqx", auto=auto).ids == ranked(index, "the of", auto=auto).ids == []
        assert ranked(index, "zzqx", {"d1": False}, auto=auto).ids == []
    assert ranked(embedded([]), "jaguar").ids == []
    assert ranked(embedded(documents_of("jaguar")), "jaguar").ids == ["d1"]


@BOTH_POOLS
def test_examples_can_stand_in_for_a_query(news, auto):
    corpus = news.corpus().without([SHUTTLE])
    hits = auto.rank(corpus, Query({}), Judgments({SHUTTLE: True}), 3)
    assert [hit.document.metadata["label"] for hit in hits] == ["sci.space"] * 3


@BOTH_POOLS
def test_other_forms_of_a_word_match(embedded, auto):
    index = embedded(documents_of("the volcano erupted", *(f"filler{'x' * n}" for n in range(50))))
    assert ranked(index, "erupting", auto=auto).ids == ["d1"]


def test_the_few_documents_that_hold_a_rare_word_come_first(news, sample_posts):
    counts = news.analyzer.count([post.content for post in sample_posts[::10]])
    for word in counts.terms[::15]:
        if len(holders := news.search(word).ids) <= 2:
            assert set(holders) <= set(ranked(news, word).ids), word


def test_the_first_page_is_its_own_whatever_the_scheme(news):
    pages = [ranked(news, "shuttle launch launch", scheme=scheme).scores for scheme in ("ltc.lnn", "ltc.ltc", "bm25")]
    assert pages[0] == pages[1] == pages[2]


def test_weights_set_by_hand_are_kept(embedded):
    index = embedded(documents_of("moss", "fern", "wall"))
    for heavy, light, first in (("moss", "fern", "d1"), ("fern", "moss", "d2")):
        assert ranked(index, Query({heavy: 1, light: 0.1}, text="moss fern")).ids[0] == first


@BOTH_POOLS
def test_filters_and_exclusions_hold(news, auto):
    corpus = news.corpus({"label": "sci.med"})
    query, judgments = corpus.query("doctor"), Judgments({SHUTTLE: True})
    everything = auto.rank(corpus, query, judgments, 100)
    assert {hit.document.metadata["label"] for hit in everything} == {"sci.med"}
    assert auto.rank(corpus.without(everything.ids[:2]), query, judgments, 5).ids == everything.ids[2:7]


def test_pages_go_on_past_the_pool(news):
    review, seen = news.review("space shuttle", strategy=Auto(pool=10)), []
    for _ in range(5):
        for hit in review.next(10):
            seen.append(hit.id)
            review.skip(hit.id)
    assert len(set(seen)) == 50


def test_an_attached_index_with_a_small_result_window_fills_the_pool(connection, index_name):
    texts = {f"d{number}": "tea " + "leaf " * number for number in range(60)}
    foreign = Foreign(connection, index_name).of_texts(texts, max_result_window=12)
    assert len(ranked(foreign.attach(), "tea", auto=Auto(pool=40), k=45)) == 45


def test_judged_documents_take_the_ends_of_a_full_ranking(embedded):
    review = embedded(documents_of(*SENSES)).review("jaguar car")
    review.judge_many({"d1": False, "d4": True})
    assert review.ranking().ids == ["d4", "d2", "d3", "d1"]


@BOTH_POOLS
def test_a_banned_word_drives_nothing_in_any_form(embedded, auto):
    fillers = (f"filler{'x' * n}" for n in range(50))
    index = embedded(documents_of("tea roasting sencha", "roasted coffee", "roasting pan", "sencha leaf", *fillers))
    review = index.review("tea roasting", strategy=auto)
    review.judge("d1", True)
    assert set(review.next().ids) == {"d2", "d3", "d4"}
    review.ban("roasting")
    assert review.next().ids == ["d4"]
    assert not any("roast" in term for term in review.expansion().terms)


def test_a_banned_word_leaves_the_dense_query_too(embedded):
    review = embedded(documents_of("motor vehicles", "ripe peaches", "a tax return"), dense=True).review("car fruit")
    for banned, first in (("car", "d2"), ("fruit", "d1")):
        review.ban(banned)
        assert review.next(1).ids == [first]
        review.release(banned)


def test_pinning_and_weighting_move_documents(embedded):
    review = embedded(documents_of(*SENSES)).review("jaguar engine")
    assert review.next(1).ids[0] in ("d1", "d3")
    review.pin("night")
    assert review.next(1).ids == ["d4"]
    review.reweight("wall", 50)
    assert review.next(1).ids == ["d5"]


@pytest.mark.parametrize("dense", [False, True])
def test_the_weights_that_are_shown_are_those_that_rank(embedded, dense):
    index = embedded(documents_of(*SENSES), dense=dense)
    review = index.review("jaguar")
    review.judge("d1", True)
    by_words = sum(weight for text, weight in review.why("d3") if text.endswith(("your query", "feedback added")))
    assert by_words == pytest.approx({hit.id: hit.score for hit in index.search(review.expansion())}["d3"], abs=1e-5)
    assert review.expansion().vector is None


def test_a_weight_reaches_the_other_forms_of_its_word(embedded):
    review = embedded(documents_of("erupting", "erupted", "geyser", "wall")).review("erupting geyser")
    before = review.expansion().terms
    review.reweight("erupting", before["erupting"] / 100)
    assert review.expansion().terms["erupted"] == pytest.approx(before["erupted"] / 100)
    assert review.next().ids[:3] == ["d3", "d1", "d2"]


def test_a_word_that_is_turned_down_gains_nothing_from_a_title(embedded):
    documents = [Document("a", "wall", "moss"), Document("b", "fern " + "brick mortar " * 6, "garden")]
    review = embedded([*documents, *documents_of(*["path"] * 5)]).review("moss fern")
    review.reweight("moss", 0.001)
    assert review.next(2).ids == ["b", "a"]


def test_a_pinned_word_that_was_not_typed_matches_in_its_other_forms(embedded):
    review = embedded(documents_of("erupting", "erupted", "eruption", "geyser", "wall")).review("geyser")
    review.pin("erupting")
    review.ban("eruption")
    terms = review.expansion().terms
    assert 0 < terms["erupted"] < terms["erupting"]
    assert set(review.next().ids) == {"d1", "d2", "d4"}
    assert dict(review.why("d2"))["has “erupted” from your query"] > 0


def test_opening_words_stand_in_for_a_title(embedded):
    filler = "brick wall mortar " * 10
    review = embedded(documents_of(f"{filler} moss", f"moss {filler}", "fern")).review("moss")
    assert dict(review.why("d2"))["has “moss” in its opening"] > 0
    assert review.next().ids == ["d2", "d1"]


def test_vectors_that_all_point_one_way_rank_as_well_spread_ones_do(embedded, sample_posts):
    """Some models, such as E5, give any two texts a cosine of 0.7 or more."""
    encoder = load_encoder()
    vectors, [asked] = encoder.encode([post.content for post in sample_posts]), encoder.encode(["a rocket"])
    shared = np.linalg.svd(np.vstack([vectors, asked]))[2][-1]  # at right angles to them all

    def top(crowding):
        *crowded, query = unit(np.vstack([vectors, asked]) + crowding * shared)
        index = embedded((replace(it, vector=at) for it, at in zip(sample_posts, crowded, strict=True)), dense=True)
        labels = {SHUTTLE: True, "rec.autos/101503": False}
        return ranked(index, Query({"launch": 1}, mode="hybrid", vector=tuple(query.tolist())), labels, k=20).ids

    assert len({*top(0)} & {*top(2)}) >= 18


def test_vectors_are_used_unless_declined(embedded):
    index = embedded(documents_of("pineapple fruit", "diesel engine repair", ""), dense=True)
    assert ranked(index, "apple").ids == ["d1", "d2"]
    assert ranked(index, "apple", auto=Auto(pool=1), k=1).ids == ["d1"]
    assert ranked(index, "apple", auto=Auto(dense=False)).ids == []
    assert ranked(index, "apple", auto=Auto(dense=False), mode="dense").ids[0] == "d1"


@pytest.mark.parametrize("analyzer", ["english", "stem:english"])
def test_reasons_are_in_the_documents_own_words(embedded, analyzer):
    documents = [
        Document("a", "batteries leaking acid", "Flat cells"),
        Document("b", "a salvage yard sells tyres", "Scrap"),
        Document("c", "leaking acid at the salvage yard", "Charging trouble"),
        Document("d", "brick wall"),
    ]
    review = embedded(documents, analyzer=analyzer).review("charged")
    assert dict(review.why("c"))["has “charging” in its title"] > 0
    review.judge_many({"a": True, "b": False})
    reasons = dict(review.why("c"))
    assert reasons["has “charging” from your query"] > 0
    assert reasons["shares “acid”, “leaking” with “Flat cells”, which you marked relevant"] > 0
    assert reasons["shares “salvage”, “yard” with “Scrap”, which you marked not relevant"] < 0
    assert list(reasons.values()) == sorted(reasons.values(), reverse=True)
    assert review.why("a")[0].text == "is marked relevant"
    assert "nothing in common" in review.why("d")[0].text


@pytest.mark.parametrize(("relevant", "other"), [(True, "marked not relevant"), (False, "marked relevant")])
def test_a_reason_names_no_verdict_that_was_never_given(embedded, relevant, other):
    """The regression gives a document that many examples cover a factor of the opposite sign."""
    words = ["fig", "jam", "tart", "plum", "pear", "lime", "kiwi", "date", "sloe"]
    review = embedded(documents_of(" ".join(words), *words, "fig tart", "wall")).review("fig")
    review.judge_many({f"d{at}": relevant for at in range(1, len(words) + 2)})
    assert not [text for text, _ in review.why("d11") if other in text]


def test_a_marked_document_is_not_said_to_be_like_others_for_being_like_itself(embedded):
    review = embedded(documents_of(*SENSES)).review("jaguar")
    review.judge_many({"d1": True, "d2": False})
    assert dict(review.why("d1"))["is itself an example of what is relevant"] > 0
    assert dict(review.why("d2"))["is itself an example of what is not relevant"] < 0


WORDS = st.lists(st.sampled_from(["fig", "figs", "jam", "tart", "žąsis", "the", "7"]), max_size=4).map(" ".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(WORDS, st.sampled_from([True, False, None])), min_size=1, max_size=6), WORDS, st.booleans())
def test_any_small_corpus_gets_finite_scores_and_reasons(tmp_path_factory, rows, text, searched):
    index = esir.create(tmp_path_factory.mktemp("small") / "index")
    index.add(Document(f"d{at}", words) for at, (words, _) in enumerate(rows))
    labels = {f"d{at}": label for at, (_, label) in enumerate(rows) if label is not None}
    auto, corpus = Auto(pool=1 if searched else 10), index.corpus().without(labels)
    query, judgments = corpus.query(text), Judgments(labels, {"tart": 0, "jam": None} if len(rows) % 2 else {})
    hits = auto.rank(corpus, query, judgments, 10)
    assert labels.keys().isdisjoint(hits.ids)
    assert set(hits.ids) >= set(corpus.search(query.steered(judgments.steering), 10).ids)
    assert all(map(math.isfinite, [*hits.scores, *(weight for _, weight in auto.why(corpus, query, judgments, "d0"))]))


def test_settings_are_checked_and_stored(news):
    for bad in ({"pool": 0}, {"pool": 2.5}, {"pool": 10**6}, {"dense": "no"}):
        with pytest.raises(esir.InputError):
            Auto(**bad)
    news.review("shuttle", strategy=Auto(pool=50, dense=False), name="kept")
    assert news.review(name="kept").strategy == Auto(pool=50, dense=False)


def test_it_beats_rocchio_on_the_sample(news):
    report = esir.evaluate(news, read_topics(sample.TOPICS), strategies=["rocchio", "auto"], rounds=1, page=3, maps=0)
    assert report.mean(strategy="auto") > report.mean(strategy="rocchio")
