"""Marks, reviews and rounds of feedback, in Chromium."""

import csv
import json

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

import esir
from tests.web.steps import (
    best,
    button,
    close_dialog,
    downloaded,
    expect_reasons_to_add_up,
    expect_results,
    listed,
    search,
    wait_until,
)

PRESSED = ".result [aria-pressed=true]"


@pytest.fixture
def review(news):
    review = news.review("shuttle", name="r")
    review.judge_many(dict(zip(review.page(10).ids, [True, True, False], strict=False)))
    review.turn(0)
    return review


@pytest.fixture
def round_one(page, serve, news, review):
    page.goto(serve(news, review="r").url)
    expect(page.locator(".map .stop text")).to_have_text(["0", "1"])
    return page


def place_of(page, selector):
    return page.locator(selector).first.evaluate("(it) => [it.getAttribute('cx'), it.getAttribute('cy')]")


def test_marks_on_a_search_become_rounds_with_words_to_steer(page, site, news):
    page.goto(site.url)
    search(page, "shuttle")
    first = best(news, "shuttle")
    expect_results(page, first)
    button(page.locator(".result").nth(0), "Relevant").dblclick()
    button(page.locator(".result").nth(1), "Not relevant").click()
    expect(page.get_by_text("2 marks saved")).to_be_visible()
    page.reload()
    expect(page.locator(PRESSED)).to_have_text(["Relevant", "Not relevant"])

    button(page, "Next round").click()
    expect(page.get_by_text("Round 1 · 1 relevant and 1 not")).to_be_visible()
    review, twin = news.review(name="shuttle"), news.review("shuttle")
    twin.judge_many({first[0]: True, first[1]: False})
    assert review.judgments().labels == twin.judgments().labels
    second = twin.next(10).ids
    expect_results(page, second)

    page.keyboard.type("yyn")
    expect(page.get_by_text("3 relevant and 2 not")).to_be_visible()
    assert [review.judgments().labels[id] for id in second[:3]] == [True, True, False]
    for at in (0, 5):
        expect_reasons_to_add_up(page.locator(".result").nth(at))
    page.keyboard.press("r")
    expect(page.locator(".map .stop text")).to_have_text(["0", "1", "2"])
    expect(page.locator(".map .point.relevant")).to_have_count(3)

    query = review.expansion()
    (pinned, was), (weighted, _), (removed, _) = ((query.word(term), it) for term, it in query.strongest(4)[1:])
    button(page, f"Pin {pinned}").click()
    expect(button(page, f"Pin {pinned}")).to_have_attribute("aria-pressed", "true")
    page.get_by_label(f"Weight of {weighted}", exact=True).fill("70")
    page.keyboard.press("Enter")
    expect(page.locator(".words li").first).to_contain_text(weighted)
    button(page, f"Remove {removed}").click()
    expect(button(page, f"Restore {removed}")).to_be_visible()
    page.get_by_label("A word to add").fill("surgery")
    page.keyboard.press("Enter")
    expect(button(page, "Pin surgery")).to_be_visible()
    assert review.steering() == {pinned: pytest.approx(was), weighted: 70, removed: 0, "surgery": None}
    expect_results(page, review.page(10).ids)
    expect(page.get_by_text("Round 2 ·")).to_be_visible()


def test_marks_stay_through_filters_options_and_a_repeated_search(page, site, news):
    page.goto(f"{site.url}#/search?q=orbit")
    button(page, "Relevant").first.click()
    page.get_by_label("sci.space").check()
    expect(page.locator(".active li")).to_have_count(1)
    expect(page.locator(PRESSED)).to_have_count(1)
    search(page, "hockey")
    expect(page.get_by_text("mark saved")).to_be_hidden()
    search(page, "Orbit")
    expect(page.locator(PRESSED)).to_have_count(1)
    page.locator(".result:not(.relevant)").first.get_by_role("button", name="Not relevant").click()
    expect(page.get_by_text("2 marks saved in the review orbit")).to_be_visible()
    button(page, "Next round").click()
    expect(page.get_by_text("label: sci.space")).to_be_visible()
    expect(page.get_by_text("Round 1 ·")).to_be_visible()
    assert [it.name for it in news.reviews()] == ["orbit"]
    assert {id.partition("/")[0] for id in listed(page)} == {"sci.space"}


def test_a_review_of_a_phrase_takes_in_documents_that_come_later(page, serve, tmp_path):
    with esir.create(tmp_path / "guns") as index:
        index.add([esir.Document("first", "Gun control laws."), esir.Document("other", "Space flight.")])
        page.goto(serve(index).url)
        search(page, '"gun control" -rifles -"state laws"')
        button(page, "Relevant").click()
        button(page, "Next round").click()
        expect(page.get_by_role("heading", name="Nothing more to mark")).to_be_visible()
        expect(page.locator(".heading p")).to_have_text(
            "Round 1 · 1 relevant and 0 not, so far · with “gun control” · without “rifles” · without “state laws”"
        )
        later = {"phrase": "On gun control.", "apart": "Control the gun.", "unwanted": "Gun control: state laws."}
        index.add(esir.Document(id, text) for id, text in later.items())
        page.keyboard.press("r")
        expect_results(page, ["phrase"])


def test_two_browsers_that_search_one_word_get_two_reviews_unless_they_ask(new_page, site, news):
    pages = [new_page(), new_page()]
    for page in pages:
        page.goto(f"{site.url}#/search?q=orbit")
        expect(page.locator(".result").first).to_be_visible()
    for at, (page, name) in enumerate(zip(pages, ["orbit", "orbit (2)"], strict=True)):
        button(page, "Relevant").nth(at).click()
        expect(page.locator(".dock strong")).to_have_text(name)
    assert [it.judged for it in news.reviews()] == [1, 1]
    button(pages[0], "Start afresh").click()
    expect(pages[0].locator(PRESSED)).to_have_count(0)
    button(pages[0], "Go on with it").click()
    expect(pages[0].locator(".result.relevant")).to_have_attribute("data-id", listed(pages[1])[1])


def test_a_tab_never_marks_into_the_review_that_took_its_reviews_name(round_one, news):
    news.delete_review("r")
    successor = news.review("shuttle", name="r")
    round_one.keyboard.press("y")
    expect(round_one.locator(".toast")).to_contain_text("may have been deleted")
    expect(round_one.locator(PRESSED)).to_have_count(0)
    assert successor.marks() == []


def test_a_review_is_renamed_and_deleted_and_its_maybes_count(round_one, news, review):
    page = round_one
    review.maybe("rec.autos/101501")
    button(page, "Rename").click()
    page.get_by_label("New name").fill(" ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("name")
    page.get_by_label("New name").fill("launches")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("launches")
    expect(page.get_by_text("2 relevant, 1 maybe and 1 not")).to_be_visible()
    page.get_by_role("link", name="Reviews").click()
    expect(page.get_by_text("4 marked · 2 relevant · 1 maybe")).to_be_visible()
    button(page, "Delete launches").click()
    button(page, "Delete the review").click()
    expect(page.get_by_role("heading", name="No reviews yet")).to_be_visible()
    assert news.reviews() == []


def test_a_mark_made_while_the_next_round_is_on_its_way_shows_on_it(round_one, review):
    page, first, held = round_one, listed(round_one)[0], []
    page.route("**/api/feedback/next*", lambda route: held.append((route, route.fetch())))
    page.keyboard.press("r")
    wait_until(page, lambda: held)
    page.keyboard.press("y")
    expect(page.get_by_text("3 relevant and")).to_be_visible()
    held[0][0].fulfill(response=held[0][1])
    expect(page.get_by_text("Round 2 · 3 relevant and")).to_be_visible()
    expect(page.locator(".result.relevant")).to_have_attribute("data-id", first)


def test_clearing_an_old_mark_or_a_restart_leaves_the_round_alone(round_one, serve, news, review):
    page = round_one
    page.keyboard.press("y")
    page.keyboard.press("r")
    expect(page.get_by_text("Round 2 ·")).to_be_visible()
    button(page, "All marks").click()
    button(page.locator(".decision").last, "Relevant").click()
    expect(page.get_by_text("Round 2 · 2 relevant")).to_be_visible()
    close_dialog(page)
    ids = listed(page)
    button(page, "Not relevant").first.click()
    expect(page.get_by_text("and 2 not")).to_be_visible()
    assert (review.marks()[-1].id, review.marks()[-1].round) == (ids[0], 2)
    with esir.open(news.location) as reopened:
        page.goto(serve(reopened, review="r").url)
        expect(page.get_by_text("Round 2 ·")).to_be_visible()
        expect_results(page, ids)


def test_words_that_no_document_holds_are_named(page, serve, news):
    review = news.review("zzqqxx", name="r")
    page.goto(serve(news, review="r").url)
    expect(page.locator(".empty")).to_contain_text("No document holds “zzqqxx”")
    page.get_by_label("A word to add").fill("shutle")
    page.keyboard.press("Enter")
    trouble = page.locator(".panel").get_by_role("alert")
    expect(trouble).to_have_text("No document holds “shutle”. Did you mean “shuttle”?")
    assert review.steering() == {}
    page.get_by_label("A word to add").fill("shuttle")
    page.keyboard.press("Enter")
    expect(page.locator(".result").first).to_be_visible()
    expect(trouble).to_have_count(0)


def test_down_in_a_weight_box_lowers_the_weight_and_keeps_the_word(round_one, review):
    box = round_one.get_by_label("Weight of shuttle", exact=True)
    before = float(box.input_value())
    box.press("ArrowDown")
    expect(button(round_one, "Pin shuttle")).to_have_attribute("aria-pressed", "true")
    assert review.steering() == {"shuttle": pytest.approx(0.8 * before, rel=0.01)}


def test_the_map_explains_itself_keeps_its_past_and_lets_one_mark(round_one, review):
    page = round_one
    expect(page.get_by_text("Each point is a document")).to_be_visible()
    kinds = page.locator(".map .point").evaluate_all("(all) => all.map((it) => it.classList[1])")
    assert all(page.locator(f".legend .{kind}").count() == 1 for kind in set(kinds))

    start, path = place_of(page, ".map .stop circle"), page.locator(".trail").get_attribute("points")
    page.get_by_label("A word to add").fill("goalie")
    page.keyboard.press("Enter")
    expect(page.locator(".trail")).not_to_have_attribute("points", path)
    assert place_of(page, ".map .stop circle") == start

    point = page.locator(".map .point.other").first
    id = point.get_attribute("data-id")
    point.dispatch_event("click")
    button(page.get_by_role("dialog"), "Relevant").click()
    expect(page.locator(f".map .point.relevant[data-id='{id}']")).to_be_attached()
    assert review.judgments().labels[id]


def test_an_export_speaks_of_relevance_and_says_when_it_cut_a_cell(page, serve, news):
    news.add(esir.Document("long", "shuttle " * 5000))
    news.review("shuttle", name="r").judge_many({"long": True, "sci.space/60101": False})
    page.goto(serve(news, review="r").url)
    button(page, "Export").click()
    with downloaded(page, "CSV").path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["id"], row["verdict"]) for row in rows] == [("long", "relevant"), ("sci.space/60101", "nonrelevant")]
    assert (rows[0]["text"], rows[1]["label"]) == ("shuttle " * 5000, "sci.space")
    with downloaded(page, "Excel").path().open("rb") as file:
        assert load_workbook(file).active.max_row == 3
    expect(page.get_by_role("dialog").get_by_role("status").first).to_contain_text("cut")


def test_marks_made_while_the_server_is_away_all_arrive_in_order(page, site, news):
    page.goto(f"{site.url}#/search?q=shuttle")
    page.route("**/api/marks*", lambda route: route.abort())
    for at, name in [(0, "Relevant"), (1, "Relevant"), (0, "Not relevant"), (2, "Relevant"), (1, "Relevant")]:
        button(page.locator(".result").nth(at), name).press("Enter")
    expect(page.get_by_text("Not saved yet.")).to_be_visible()
    assert news.reviews() == []
    later = page.context.new_page()
    page.close()
    later.goto(f"{site.url}#/reviews")
    expect(later.get_by_text("2 marked · 1 relevant")).to_be_visible()
    ids = best(news, "shuttle")
    assert news.review(name="shuttle").judgments().labels == {ids[0]: False, ids[2]: True}


def test_the_copied_json_runs_on_the_engine(new_page, serve, server_url, connection, index_name, sample_posts):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    with esir.create(f"{server_url}/{index_name}") as index:
        index.add(sample_posts)
        review = index.review("shuttle", name="r", strategy="rocchio", where={"label": "sci.space"})
        review.judge("sci.space/60101", True)
        page.goto(serve(index, review="r").url)
        button(page, "Copy as engine JSON").click()
        expect(page.get_by_text("Copied to the clipboard.")).to_be_visible()
        body = json.loads(page.evaluate("navigator.clipboard.readText()"))
        assert body == {"query": index.to_dsl(review.expansion(), where={"label": "sci.space"})}
        assert len(connection.search(index_name, body)["hits"]["hits"]) == 10


def test_a_review_that_is_gone_says_so(page, site):
    page.goto(f"{site.url}#/feedback?name=nope")
    expect(page.get_by_text("no review with the name or id 'nope'")).to_be_visible()


def test_a_slow_first_round_shows_that_it_is_under_way(page, site):
    page.goto(site.url)
    search(page, "shuttle")
    button(page, "Relevant").first.click()
    held = []
    page.route("**/api/feedback/next*", lambda route: held.append(route))
    button(page, "Next round").click()
    wait_until(page, lambda: held)
    expect(button(page, "Ranking…")).to_be_disabled()
    held[0].abort()
    expect(button(page, "Next round")).to_be_enabled()
