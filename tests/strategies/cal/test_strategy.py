import logging
import shutil

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

import esir
from esir import Cal, Document, Fastread, InputError, Judgments
from esir.strategies import settings_of
from esir.strategies.cal import Prior
from esir.strategies.cal.features import PhraseSpace
from esir.strategies.cal.learners import LinearModel, TrainingSet, ridge, undersampled
from esir.strategies.cal.pool import ScreeningPool
from esir.strategies.cal.training import Labels, training_set

both = pytest.mark.parametrize("recipe", [Cal, Fastread])


@pytest.fixture
def folder_index(tmp_path):
    def make(name, documents):
        index = esir.create(tmp_path / name)
        index.add(documents)
        return index

    return make


def group(id):
    return id.partition("/")[0]


def read(review, wanted, count):
    for _ in range(count):
        (id,) = review.next(1).ids
        review.judge(id, group(id) == wanted)
    return [mark.id for mark in review.marks()]


def random_examples(size=60, positives=8):
    random = np.random.default_rng(0)
    vectors = sparse.random(size, 40, 0.3, "csr", np.float32, random) / np.float32(2)
    weights = random.uniform(1, 3, size)
    return TrainingSet(
        vectors, np.arange(size) < positives, weights, np.ones(size), np.arange(size), np.zeros(size, bool)
    )


def test_the_solver_agrees_with_scikit_learn():
    examples = random_examples()
    relevant, weights = examples.relevant, examples.weights
    costs = 0.22 * 60 * weights * np.where(relevant, 0.9 / weights[relevant].sum(), 0.1 / weights[~relevant].sum())
    columns = np.column_stack([examples.vectors.toarray(), np.full(60, 0.1**0.5)])
    expected = Ridge(fit_intercept=False).fit(columns, np.where(relevant, 1, -1), sample_weight=costs).predict(columns)
    assert ridge(examples).scores(examples.vectors) == pytest.approx(expected, abs=0.02)


def test_undersampling_keeps_the_negatives_farthest_from_the_boundary():
    positions = [5, 4, -1, -9, 3, -7]
    vectors = sparse.csr_matrix(np.array(positions, np.float32)[:, None])
    trained_on = []

    def fit(examples):
        trained_on.append(sorted(examples.vectors.toarray().ravel()))
        return LinearModel(np.ones(1), 0.0, {})

    undersampled(fit, TrainingSet(vectors, np.arange(6) < 2, np.ones(6), np.ones(6), np.full(6, -1), np.zeros(6, bool)))
    assert trained_on == [sorted(positions), [-9, -7, 4, 5]]


def test_presumptive_negatives_are_unlabelled_seeded_and_fresh_each_round(sample_posts):
    pool = ScreeningPool(PhraseSpace(PhraseSpace.fit(sample_posts, "english"), "english"))

    def drawn(labelled, seed):
        judgments = Judgments({post.id: True for post in sample_posts[:labelled]})
        examples = training_set(pool, Labels.of(pool, judgments), [], presumptive=20, seed=seed)
        assert examples.relevant.tolist() == [True] * labelled + [False] * 20
        return {pool.space.ids[row] for row in examples.rows[examples.presumed]}

    assert drawn(50, 0).isdisjoint(post.id for post in sample_posts[:50])
    assert drawn(50, 0) == drawn(50, 0) != drawn(50, 1)
    assert len(drawn(10, 0) & drawn(11, 0)) < 15


@both
def test_it_finds_a_topic_far_sooner_than_chance_and_stores_only_real_judgments(news, recipe):
    review = news.review("space shuttle", strategy=recipe())
    order = read(review, "sci.space", 30)
    assert len(set(order)) == len(review.judgments().labels) == 30
    assert sum(group(id) == "sci.space" for id in order) >= 13  # of 18; chance gives 5


def test_every_back_end_gives_the_same_order(news, make_index, sample_posts):
    other = make_index(reversed(sample_posts))
    orders = [
        read(index.review("hockey", strategy=Cal(presumptive=10)), "rec.sport.hockey", 8) for index in (news, other)
    ]
    assert orders[0] == orders[1]


@both
def test_with_nothing_to_learn_from_the_order_is_random_by_the_seed(news, recipe):
    def first(query, seed):
        return news.review(query, strategy=recipe(seed=seed)).next(10).ids

    assert first("", 1) == first("zzqx", 1) != first("", 2)


@both
@pytest.mark.parametrize("texts", [[], [""], ["", ""], ["salt"], ["salt", "", "žąsis 猫"]])
def test_tiny_and_empty_pools_are_read_to_the_end(folder_index, recipe, texts):
    review = folder_index("tiny", [Document(str(n), text) for n, text in enumerate(texts)]).review(
        "salt", strategy=recipe()
    )
    while hits := review.next(1):
        assert np.isfinite(hits.scores).all()
        review.judge(hits.ids[0], not review.marks())
    assert len(review.marks()) == len(texts)


@pytest.mark.parametrize(
    ("query", "wanted"), [("zebras", "The zebra herd"), ("creme", "Crème brûlée"), ("屋顶", "绿色屋顶的雨水径流")]
)
def test_a_query_finds_the_one_record_with_its_word(folder_index, query, wanted):
    titles = ["The zebra herd", "Crème brûlée", "绿色屋顶的雨水径流", "城市交通噪声", "The brick wall", "Oat cake"]
    index = folder_index("words", [Document(title, title=title) for title in titles])
    assert index.review(query, strategy="cal").next(1).ids == [wanted]


def test_a_title_alone_can_outrank_records_with_abstracts(folder_index, sample_posts):
    bare = Document("bare", title="Space shuttle launch reaches orbit")
    review = folder_index("bare", [*sample_posts, bare]).review("", strategy="cal")
    review.judge_many({f"sci.space/6010{n}": True for n in (1, 2, 3)} | {"sci.med/58001": False})
    assert "bare" in review.next(5).ids


def test_metadata_never_reaches_the_model(news, folder_index, sample_posts):
    stripped = folder_index("stripped", [Document(post.id, post.text, post.title) for post in sample_posts])
    assert (
        news.review("orbit", strategy="cal").next(20).scores == stripped.review("orbit", strategy="cal").next(20).scores
    )


def test_a_filter_bounds_the_pool(news):
    hits = news.review("space shuttle", strategy="cal", where={"label": "sci.med"}).next(100)
    assert {group(id) for id in hits.ids} == {"sci.med"}


@both
def test_why_names_the_words_that_count(news, recipe):
    review = news.review("shuttle", strategy=recipe())
    assert review.why("sci.space/60101")[0].text == "has “shuttle”"
    review.judge_many({"sci.space/60101": True, "sci.med/58001": False})
    assert review.why("sci.space/60101")[0].weight > 0 > review.why("sci.med/58001")[-1].weight


def test_fastread_reads_at_the_boundary_until_it_is_stable(news):
    def top(stable):
        review = news.review("", strategy=Fastread(stable=stable))
        review.judge_many({f"sci.space/6010{n}": True for n in (1, 2, 3)})
        return review.ranking(3)

    assert set(top(3).ids) == {f"sci.space/6010{n}" for n in (1, 2, 3)}
    assert all(-0.9 < score <= 0 for score in top(4).scores)  # the judged lie on the margin, at distance 1
    assert set(top(4).ids).isdisjoint(top(3).ids)


@pytest.mark.parametrize("settings", [{"seed": -1}, {"presumptive": 1.5}, {"transfer": "borrow"}, {"prior": 7}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Cal(**settings)


@pytest.fixture
def earlier(folder_index, sample_posts):
    """A finished review of every other post, in which hockey was wanted."""
    review = folder_index("earlier", sample_posts[::2]).review("", strategy="cal", name="screening")
    review.judge_many({post.id: group(post.id) == "rec.sport.hockey" for post in sample_posts[::2]})
    return review


@pytest.fixture
def later(folder_index, sample_posts):
    return folder_index("later", sample_posts[1::2])


@both
def test_a_prior_ranks_its_topic_first_before_any_label(earlier, later, recipe):
    assert set(map(group, later.review("", strategy=recipe(prior=earlier)).next(4).ids)) == {"rec.sport.hockey"}


@pytest.mark.parametrize(
    ("transfer", "learns_early", "keeps_the_old"),
    [("reuse", False, False), ("update", True, True), ("update-reuse", True, False)],
)
def test_each_transfer_uses_the_labels_that_it_should(earlier, later, transfer, learns_early, keeps_the_old):
    space = [id for id in later.corpus().ids() if group(id) == "sci.space"]

    def scores(found, **settings):
        review = later.review("", strategy=Cal(presumptive=0, switch=3, **settings))
        review.judge_many(dict.fromkeys(space[:found], True))
        return review.ranking(50).scores

    assert (scores(2, prior=earlier, transfer=transfer) != scores(0, prior=earlier, transfer=transfer)) == learns_early
    assert scores(2, prior=earlier, transfer=transfer) != scores(2)
    assert (scores(3, prior=earlier, transfer=transfer) != scores(3)) == keeps_the_old


def test_a_resumed_review_has_its_prior_less_what_was_forgotten(earlier, later, tmp_path):
    def resumed():
        with esir.open(later.location) as index:
            return index.review(name="new").ranking(10).scores

    before = later.review("", strategy=Cal(prior=earlier), name="new").ranking(10).scores
    assert resumed() == before

    gone = earlier.judgments().relevant[0]
    title = earlier.corpus().documents([gone])[gone].title
    esir.open(earlier.location).forget(documents=gone)
    assert resumed() != before
    stored = b"".join(path.read_bytes() for path in (tmp_path / "later").rglob("journal*"))
    assert b"update-reuse" in stored
    assert gone.encode() not in stored and title.encode() not in stored


@pytest.mark.parametrize("as_given", [lambda review: review, lambda review: review.location], ids=["review", "folder"])
def test_an_open_review_stops_learning_from_a_record_once_it_is_forgotten(folder_index, as_given):
    old = folder_index("old", [Document("a", "zebra herds"), Document("b", "oat cakes"), Document("c", "brick walls")])
    earlier = old.review("", strategy="cal", name="screening")
    earlier.judge_many({"a": True, "b": True, "c": False})
    new = folder_index("new", [Document(word, word) for word in ("zebra", "oat", "brick", "moss")])
    review = new.review("", strategy=Cal(prior=as_given(earlier), presumptive=0))
    assert review.why("zebra")[0].weight > 0
    with esir.open(old.location) as other:
        other.forget(documents="a")
    assert review.why("zebra") == []
    earlier.judge("b", False)
    earlier.judge("c", True)
    assert review.ranking(1).ids == ["brick"]


def test_an_open_review_follows_its_priors_file(later, tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("title,keep\nHockey playoff goal,yes\nShuttle launch orbit,no\n")
    review = later.review("", strategy=Cal(prior=Prior(path, labels="keep")))
    assert group(review.ranking(1).ids[0]) == "rec.sport.hockey"
    path.write_text("title,keep\nShuttle launch orbit,yes\n")
    assert group(review.ranking(1).ids[0]) == "sci.space"


@pytest.mark.parametrize("settings", [{"transfer": "update"}, {"switch": 2}])
def test_a_setting_that_needs_a_prior_says_so(settings, caplog):
    Cal(**settings)
    assert next(iter(settings)) in caplog.text


def test_a_part_of_a_priors_address_that_does_not_apply_is_refused(earlier, tmp_path):
    (tmp_path / "old.csv").write_text("title,keep\nHockey,yes\n")
    with pytest.raises(InputError, match="no column 'keep'"):
        Prior(earlier.location, labels="keep").checked()
    with pytest.raises(InputError, match="no review named 'mine'"):
        Prior(tmp_path / "old.csv", "mine", "keep").checked()


@both
def test_a_stronger_label_teaches_more(folder_index, recipe):
    words = {"a": "zebra", "b": "oat", "like a": "zebra", "like b": "oat", "c": "moss"}
    corpus = folder_index("weights", [Document(*item) for item in words.items()]).corpus().without("abc")
    strategy = Fastread(presumptive=0, stable=0) if recipe is Fastread else Cal(presumptive=0)
    for strong, weak in ("ab", "ba"):
        judgments = Judgments({"a": True, "b": True, "c": False}, weights={weak: 0.1})
        assert strategy.rank(corpus, corpus.query(""), judgments, 2).ids == [f"like {strong}", f"like {weak}"]


def test_words_that_were_added_to_the_query_count(folder_index):
    index = folder_index("added", [Document(text, text) for text in ("apple pie", "apple phone", "moss", "fern")])
    asked = index.corpus().query("apple")
    for word in ("pie", "phone"):
        query = asked.with_terms({**asked.terms, word: 0.5})
        assert index.review(query, strategy=Cal(presumptive=0)).next(1).ids == [f"apple {word}"]


def test_a_review_outlives_its_prior(earlier, later, caplog):
    later.review("hockey", strategy=Cal(prior=earlier.location), name="new")
    shutil.rmtree(earlier.location)
    with caplog.at_level(logging.WARNING):
        assert later.review(name="new").next(5).ids == later.review("hockey", strategy="cal").next(5).ids
    assert "without the earlier review" in caplog.text


def test_a_prior_can_be_a_file_and_must_have_something_to_teach(later, tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("title,Keep\nHockey playoff goal,yes\nShuttle launch,no\nEngine oil,\n")
    assert group(later.review("", strategy=Cal(prior=Prior(path, labels="keep"))).next(1).ids[0]) == "rec.sport.hockey"
    with pytest.raises(InputError, match="no decisions in a column 'esir_decision'"):
        Cal(prior=path)
    with pytest.raises(InputError, match="no included record"):
        Cal(prior=later.review("", strategy="cal"))


def test_a_prior_from_a_newer_esir_is_refused():
    with pytest.raises(esir.FormatVersionError):
        Cal(prior={"location": "old.esir", "version": 2})


def test_a_password_in_a_priors_url_is_not_saved():
    strategy = Cal(prior=Prior("https://reader:s3cret@search.example/old"))
    assert "https://search.example/old" in settings_of(strategy)
    assert "s3cret" not in settings_of(strategy) + repr(strategy)
