"""The search and feedback journeys, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

import esir

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script> &amp; </title>"
UNNAMED_CONTROLS = """() => [...document.querySelectorAll("input, select, textarea, button, a")]
  .filter((it) => it.checkVisibility() && !(it.ariaLabel || it.labels?.length || it.innerText.trim()))
  .map((it) => it.outerHTML)"""


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def expect_results(page, ids):
    expect(page.locator(".result")).to_have_count(len(ids))
    for at, id in enumerate(ids):
        expect(page.locator(".result").nth(at)).to_have_attribute("data-id", id)


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def test_search_filter_read_and_ask_why(page, site, news):
    page.goto(site.url)
    expect(page.get_by_role("heading", name="Search 100 documents")).to_be_visible()
    expect(page.get_by_label("Meaning")).to_be_disabled()
    expect(page.get_by_text("needs dense vectors")).to_be_visible()

    search(page, "launches")
    hits = news.search("launches")
    expect_results(page, hits.ids)
    assert {text.lower()[:6] for text in page.locator("mark").all_inner_texts()} == {"launch"}
    expect(button(page, "Copy as engine JSON")).to_be_hidden()

    first = page.locator(".result").first
    button(first, "Why this result").click()
    expect(first.get_by_role("row", name=re.compile("launch.*100%"))).to_be_visible()
    first.locator(".title").click()
    expect(page.get_by_role("dialog").locator(".prose")).to_have_text(hits[0].document.text)
    page.keyboard.press("Escape")
    expect(first.locator(".title")).to_be_focused()

    search(page, "new time year")
    expect_results(page, news.search("new time year").ids)
    button(page, "More results").click()
    expect_results(page, news.search("new time year", k=30).ids)
    page.get_by_label("sci.med").check()
    filtered = news.search("new time year", where={"label": "sci.med"}).ids
    expect_results(page, filtered)
    page.reload()
    expect_results(page, filtered)
    button(page, "Clear filters").click()
    page.get_by_label("Diversity").fill("0.8")
    expect_results(page, news.search("new time year", k=11, diversity=0.8).ids[:10])
    page.go_back()
    expect_results(page, hits.ids)

    search(page, "zzqx")
    expect(page.get_by_role("heading", name="No results")).to_be_visible()


def test_matching_by_meaning_finds_what_words_miss(page, serve, tmp_path):
    with esir.create(tmp_path / "pets", dense=True) as index:
        index.add([esir.Document("dog", "A puppy barks."), esir.Document("tax", "Quarterly tax returns.")])
        page.goto(serve(index).url)
        search(page, "canine")
        expect(page.get_by_role("heading", name="No results")).to_be_visible()
        page.get_by_label("Meaning").check()
        expect_results(page, ["dog", "tax"])
        button(page, "Why this result").first.click()
        expect(page.get_by_text("closeness of meaning")).to_be_visible()


def test_nothing_is_recorded_until_personalisation_is_on_and_one_button_erases_it(page, site, news):
    page.goto(site.url)
    search(page, "hockey")
    expect_results(page, news.search("hockey").ids)
    page.get_by_label("Personalise my results").check()
    user = page.get_by_label("Whose history").input_value()
    expect(page.get_by_text("Nothing is recorded.")).to_be_visible()

    search(page, "shuttle orbit")
    expect(page.get_by_role("list", name="History")).to_contain_text("shuttle orbit")
    search(page, "launch")
    expect(page.get_by_text("Your history added:")).to_contain_text("shuttle")
    assert [entry.query for entry in news.history(user)] == ["launch", "shuttle orbit"]

    button(page, "Erase this history").click()
    expect(page.get_by_text("Nothing is recorded.")).to_be_visible()
    expect_results(page, news.search("launch").ids)
    assert news.history(user) == []


def test_marks_on_a_search_become_rounds_with_words_to_steer_and_a_map(page, site, news):
    page.goto(site.url)
    search(page, "shuttle")
    first = news.search("shuttle").ids
    expect_results(page, first)
    button(page.locator(".result").nth(0), "Relevant").dblclick()
    button(page.locator(".result").nth(1), "Not relevant").click()
    expect(page.get_by_text("2 marks saved")).to_be_visible()
    page.reload()
    expect(page.locator(".result [aria-pressed=true]")).to_have_text(["Relevant", "Not relevant"])

    button(page, "Next round").click()
    expect(page.locator(".map .stop text")).to_have_text(["0", "1"])
    expect(page.get_by_text("Round 1 · 1 relevant and 1 not")).to_be_visible()
    review = news.review(name="shuttle")
    assert review.judgments().labels == {first[0]: True, first[1]: False}
    second = review.next(10).ids
    assert review.round == 1
    expect_results(page, second)

    page.keyboard.type("yyn")
    expect(page.get_by_text("3 relevant and 2 not")).to_be_visible()
    assert [review.judgments().labels[id] for id in second[:3]] == [True, True, False]
    page.keyboard.press("r")
    expect(page.locator(".map .stop")).to_have_count(3)
    expect(page.locator(".map .point.relevant")).to_have_count(3)

    query = review.expansion()
    pinned, weighted, removed = (query.word(term) for term, _ in query.strongest(4)[1:])
    button(page, f"Pin {pinned}").click()
    expect(button(page, f"Pin {pinned}")).to_have_attribute("aria-pressed", "true")
    page.get_by_label(f"Weight of {weighted}", exact=True).fill("7")
    page.keyboard.press("Enter")
    expect(page.locator(".words li").first).to_contain_text(weighted)
    button(page, f"Remove {removed}").click()
    expect(button(page, f"Restore {removed}")).to_be_visible()
    page.get_by_label("A word to add").fill("goalie")
    page.keyboard.press("Enter")
    expect(button(page, "Pin goalie")).to_be_visible()
    assert review.steering() == {pinned: None, weighted: 7, removed: 0, "goalie": None}
    expect_results(page, review.next(10, fresh=True).ids)

    page.get_by_role("link", name="Reviews").click()
    expect(page.get_by_text("5 marked · 3 relevant")).to_be_visible()
    button(page, "Delete shuttle").click()
    button(page, "Delete the review").click()
    expect(page.get_by_role("heading", name="No reviews yet")).to_be_visible()
    assert news.reviews() == []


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
    ids = news.search("shuttle").ids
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


def test_markup_stays_text_everywhere(page, serve, tmp_path):
    with esir.create(tmp_path / "odd") as index:
        fields = [{MARKUP: MARKUP if n else "other"} for n in range(5)]
        index.add(esir.Document(f"{MARKUP}{n}", f"salt {MARKUP} w{'x' * n}", MARKUP, fields[n]) for n in range(5))
        index.review(MARKUP, name=MARKUP).judge(f"{MARKUP}0", True, note=MARKUP)

        def stays_text(place):
            expect(place.first).to_contain_text(MARKUP)
            assert page.locator("body img:not(.brand img), body script").count() == 0

        page.goto(serve(index).url)
        search(page, MARKUP)
        stays_text(page.locator(".result .title"))
        stays_text(page.locator(".facet"))
        page.locator(".result .title").first.click()
        stays_text(page.locator("dialog .prose"))
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Reviews").click()
        stays_text(page.locator(".listing"))
        page.get_by_role("link", name="Resume").click()
        stays_text(page.locator(".map"))
        page.goto(page.url.replace("feedback", "screening"))
        stays_text(page.locator(".record h2"))
        button(page, "All decisions").click()
        stays_text(page.locator("dialog summary"))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_view_fits_its_width_and_names_its_controls(new_page, site, news, scheme, width):
    news.add(esir.Document("long", "shuttle " + "w" * 300, "shuttle " + "t" * 300))
    news.review("shuttle", name="r").judge("sci.space/60101", True)
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 740})
    views = {
        "search?q=shuttle": ".facet",
        "feedback?name=r": ".map",
        "screening?name=r": ".curve",
        "reviews": ".listing",
    }
    for view, last_part in views.items():
        page.goto(f"{site.url}#/{view}")
        expect(page.locator(last_part)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(UNNAMED_CONTROLS) == []

    def is_dark():
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    assert is_dark() == (scheme == "dark")
    page.get_by_role("button", name="theme").click()
    page.reload()
    assert is_dark() == (scheme != "dark")


def test_a_visitor_without_the_link_is_asked_for_the_token(page, serve, news):
    site = serve(news)
    page.goto(site.root)
    page.get_by_label("Token").fill(site.access.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Search 100 documents")).to_be_visible()
    page.goto(site.url)
    expect(page.get_by_role("heading", name="Search 100 documents")).to_be_visible()
    assert "token" not in page.url
    assert page.context.cookies() == []  # which the browser would send to every other port


def test_a_review_that_is_gone_says_so(page, site):
    page.goto(f"{site.url}#/feedback?name=nope")
    expect(page.get_by_text("no review named 'nope'")).to_be_visible()


def test_a_slow_first_round_shows_that_it_is_under_way(page, site):
    page.goto(site.url)
    search(page, "shuttle")
    button(page, "Relevant").first.click()
    held = []
    page.route("**/api/feedback/next*", lambda route: held.append(route))
    with page.expect_request("**/api/feedback/next*"):
        button(page, "Next round").click()
    expect(button(page, "Ranking…")).to_be_disabled()
    held[0].abort()
    expect(button(page, "Next round")).to_be_enabled()
