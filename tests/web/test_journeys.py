"""The main journey on each kind of index: search, filter, mark, another round, and screen."""

import pytest
from playwright.sync_api import expect

import esir
from tests.foreign import KEYWORD, TEXT, Foreign
from tests.web.steps import button, expect_reasons_to_add_up, expect_results, listed, press, search, shown


def journey(page, site, index):
    page.goto(site.url)
    search(page, '"space station" -mir stationn')
    expect(page.locator(".spelling")).to_contain_text("No document holds “stationn”")
    for document in map(index.get, listed(page)):
        assert "space station" in " ".join(document.content.lower().split())
    assert listed(page)

    search(page, "launch orbit")
    page.get_by_label("sci.space").check()
    expect(page.locator(".active li")).to_have_text(["label: sci.space"])
    first = listed(page)
    expect_reasons_to_add_up(page.locator(".result").nth(1))
    page.locator(".result .title").first.focus()
    page.keyboard.type("yyn")
    expect(page.get_by_text("3 marks saved")).to_be_visible()
    page.keyboard.press("r")
    expect(page.get_by_text("Round 1 · 2 relevant and 1 not")).to_be_visible()
    review = index.review(name="launch orbit")
    assert review.judgments().labels == dict(zip(first, [True, True, False], strict=False))
    expect_results(page, review.page(10).ids)
    assert {index.get(id).metadata["label"] for id in listed(page)} == {"sci.space"}
    expect_reasons_to_add_up(page.locator(".result").first)
    expect(page.locator(".map .stop")).to_have_count(2)

    page.get_by_role("link", name="Reviews").click()
    page.get_by_label("Name", exact=True).fill("screen")
    page.get_by_label("Query or inclusion criteria").fill("space shuttle")
    button(page, "Start").click()
    shown(page)
    decided = [press(page, key) for key in "ie"]
    expect(page.get_by_text("2 of 100 records screened · 1 included")).to_be_visible()
    assert index.review(name="screen").judgments().labels == dict(zip(decided, [True, False], strict=True))


def test_on_a_cluster(page, serve, server_url, index_name, sample_posts):
    with esir.create(f"{server_url}/{index_name}") as index:
        index.add(sample_posts)
        journey(page, serve(index), index)


def test_on_an_attached_index(page, serve, connection, index_name, sample_posts):
    sources = {post.id: {"body": post.content, "label": post.metadata["label"]} for post in sample_posts}
    with Foreign(connection, index_name).create({"body": TEXT, "label": KEYWORD}, sources).attach() as index:
        journey(page, serve(index), index)
        expect(button(page, "Add files")).to_be_hidden()


@pytest.fixture(scope="module")
def with_vectors(tmp_path_factory, sample_posts):
    with esir.create(tmp_path_factory.mktemp("dense") / "news", dense=True) as index:
        index.add(sample_posts)
        yield index


def test_on_an_index_with_vectors(page, serve, with_vectors):
    journey(page, serve(with_vectors), with_vectors)


def test_vectors_without_a_model_leave_a_search_by_words(page, serve, tmp_path):
    with esir.create(tmp_path / "own") as index:
        index.add([esir.Document("a", "salt marsh", vector=[1, 0]), esir.Document("b", "sea salt", vector=[0, 1])])
        page.goto(serve(index).url)
        expect(page.get_by_text("Meaning is off")).to_be_visible()
        search(page, "marsh")
        expect(page.locator(".result").first).to_have_attribute("data-id", "a")


def test_meaning_finds_what_words_miss_and_every_score_adds_up(page, serve, with_vectors):
    page.goto(serve(with_vectors).url)
    expect(page.get_by_label("Both")).to_be_checked()
    search(page, "spaceflight")
    assert not with_vectors.search("spaceflight")
    expect(page.locator(".result").first).to_contain_text("sci.space/")
    page.get_by_label("Words", exact=True).check()
    expect(page.get_by_role("heading", name="No results")).to_be_visible()

    page.get_by_role("searchbox").fill("shuttle launch")
    page.get_by_label("Rank by").select_option("ltc.lnn")
    for label, mode, named in (("Meaning", "dense", ["by meaning"]), ("Both", "hybrid", [])):
        page.get_by_label(label, exact=True).check()
        expect(page.locator(".active li")).to_have_text([*named, "ranked by ltc.lnn"])
        expect_results(page, with_vectors.search("shuttle launch", mode=mode).ids)
        expect_reasons_to_add_up(page.locator(".result").nth(1))
        expect(page.get_by_text("closeness of meaning")).to_be_visible()
