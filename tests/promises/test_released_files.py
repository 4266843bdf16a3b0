"""What the released code stores opens whole. Each test has that code write it."""

import pytest

import esir
from esir import Document
from tests.foreign import KEYWORD, TEXT, Foreign
from tests.promises import programs
from tests.promises.programs import contents, scores


def close_to(expected):
    return pytest.approx(expected, abs=1e-5)


def assert_saved_queries_work(index, made):
    for text, expected in made["queries"]:
        assert scores(index.search(esir.Query.from_json(text))) == close_to(expected)


def test_an_index_is_opened_continued_upgraded_and_continued_again(released, location, run_cli):
    made = released(programs.make_index, location)

    with esir.open(location) as index:
        assert contents(index) == made["contents"]
        assert [index.get(document.id) for document in programs.documents()] == [*programs.documents()[:-1], None]
        assert scores(index.search("space shuttle 1993")) == close_to(made["scores"])
        assert_saved_queries_work(index, made)
        for name in programs.STRATEGIES:
            review = index.review(name=name)
            assert review.strategy == programs.strategy(name)
            assert len(review.next(2)) == 2

        review = index.review(name="shuttle", user="ann")
        assert dict(review.expansion().terms) == close_to(made["expansion"])
        assert review.undo().id == "fuel"
        assert set(review.next(10, fresh=True).ids) == {"fuel", "moon", "probe"}
        review.judge("probe", True, note="after the release")
        review.release("rocket")
        index.add([Document("comet", "A comet left its orbit", metadata={"label": "space"})])
        assert "code" in index.search("1993").ids
        continued = contents(index)
        assert continued["reviews"]["shuttle"]["steering"] == {"orbit": None, "wind": 0}
        assert len(continued["history"]) == len(made["contents"]["history"]) + 1

    assert run_cli("upgrade", location).code == 0

    with esir.open(location) as index:
        assert contents(index) == continued
        assert index.search("1993").ids == ["orbit"]
        assert index.review(name="année 1993").query.terms == index.search("shuttle 1993", scheme="bm25").query.terms
        assert index.add(programs.documents()).forgotten == ("secret",)
        review = index.review(name="shuttle")
        assert set(review.next(10, fresh=True).ids) == {"comet", "fuel", "moon"}
        review.judge("comet", False)
        assert [review.undo().id for _ in range(4)] == ["comet", "probe", "station", "launch"]
        assert review.judgments().labels == {"orbit": True, "launch": False}
        index.forget(users=["ann"])
        assert index.history("ann") == []
        assert {summary.name for summary in index.reviews()} == continued["reviews"].keys() - {"shuttle"}


@pytest.mark.parametrize("analyzer", ["plain", "stem:english"])
def test_the_other_analyzers_need_no_upgrade(released, tmp_path, analyzer):
    expected = released(programs.make_analyzed_index, tmp_path, analyzer)
    with esir.open(tmp_path) as index:
        assert scores(index.search("the circles of rockets in 1993")) == close_to(expected)


def test_a_screening_keeps_its_records_sources_and_decisions(release, released, location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = release / "docs" / "examples"
    made = released(programs.make_screening, location, examples)
    with esir.Screening.open(location) as screening:
        for step in (lambda: None, screening.index.upgrade, lambda: screening.add(examples / "more.csv")):
            step()
            assert programs.screened(screening) == made
        screening.decide(screening.next().id, "excluded")
        assert screening.prisma().excluded == 2


def test_a_dense_index_keeps_its_vectors_and_its_queries(released, location):
    made = released(programs.make_dense_index, location)
    text, expected = made["query"]
    with esir.open(location) as index:
        for step in (lambda: None, index.upgrade):
            step()
            assert scores(index.search("apple", mode="dense", k=5)) == close_to(made["scores"])
            assert scores(index.search(esir.Query.from_json(text), k=5)) == close_to(expected)
            review = index.review(name="fruit")
            assert (review.query.mode, review.next(1).ids) == ("hybrid", ["pears"])
        index.add([Document("goal", "a hockey goal")])
        assert index.search("ice skating", mode="dense")[0].id == "goal"


def test_an_attached_index_keeps_its_journal(released, connection, index_name):
    sources = {id: {"body": text, "label": label} for id, text, label in programs.DOCUMENTS}
    foreign = Foreign(connection, index_name).create({"body": TEXT, "label": KEYWORD}, sources)
    made = released(programs.attach, foreign.url)
    with foreign.attach() as index:
        assert contents(index) == made["contents"]
        review = index.review(name="shuttle", user="ann")
        assert dict(review.expansion().terms) == close_to(made["expansion"])
        assert set(review.next(10).ids) == {"moon", "probe", "secret"}


def test_a_prior_still_teaches(released, tmp_path, caplog):
    released(programs.make_priors, tmp_path)
    for name in ("review", "export"):
        with esir.Screening.open(tmp_path / name) as screening:
            assert screening.review.strategy.transfer == "reuse"
            assert screening.review.next(1)[0].document.title == "Pineapple with ripe pears"
    assert caplog.messages == []


def test_probing_steps_are_reused(released, tmp_path):
    def written():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.iterdir()}

    results, steps = released(programs.probe, tmp_path), written()
    assert {name.partition("-")[0] for name in steps} == {"sentences", "stripped", "restored", "removals", "vectors"}
    assert programs.probe(tmp_path) == results
    assert written() == steps
