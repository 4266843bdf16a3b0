"""Searching, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import esir
from tests.web.steps import best, button, close_dialog, expect_reasons_to_add_up, expect_results, listed, search

BROAD = "new time year space car game key"


@pytest.fixture
def guns(page, serve, tmp_path):
    texts = {
        "phrase": "They argue about Gun-control laws.",
        "apart": "A gun is hard to control.",
        "gun": "Gun, gun, gun.",
        "shuttle": "The space shuttle flew.",
        "station": "The space station turns.",
    }
    with esir.create(tmp_path / "guns") as index:
        index.add(esir.Document(id, text) for id, text in texts.items())
        page.goto(serve(index).url)
        yield page


def test_the_first_results_are_autos_and_a_plain_scheme_is_a_choice(page, site, news):
    page.goto(site.url)
    expect(page.get_by_role("heading", name="Search 100 documents")).to_be_visible()
    expect(page.get_by_label("Meaning")).to_be_disabled()
    search(page, "launches")
    expect_results(page, news.review("launches").next(10).ids)
    assert "launch" in {text.lower()[:6] for text in page.locator("mark").all_inner_texts()}
    expect(button(page, "Copy as engine JSON")).to_be_hidden()
    expect_reasons_to_add_up(page.locator(".result").first)

    search(page, BROAD)
    page.get_by_label("Rank by").select_option("ltc.lnn")
    expect_results(page, news.search(BROAD).ids)
    assert news.search(BROAD).ids != best(news, BROAD)
    page.get_by_text("More options").click()
    page.get_by_label("Add words from the top results").check()
    expect(page.locator(".active li")).to_have_text(["ranked by ltc.lnn", "with words from the top results"])
    expect_results(page, news.search(BROAD, scheme="ltc.lnn", pseudo=True).ids)
    expect_reasons_to_add_up(page.locator(".result").first)
    expect(page.locator(".why tbody tr").last).to_contain_text("smaller parts")


def test_back_forward_reload_and_the_search_link_keep_the_place(page, site):
    page.goto(site.url)
    search(page, BROAD)
    button(page, "More results").click()
    eighteenth = page.locator(".result .title").nth(17)
    eighteenth.click()
    dialog, ids, top = page.get_by_role("dialog"), listed(page), page.evaluate("scrollY")
    text = dialog.locator(".prose").inner_text()
    assert top > 1000

    def expect_the_place():
        expect(dialog).to_be_hidden()
        expect(eighteenth).to_be_focused()
        assert (listed(page), page.evaluate("scrollY")) == (ids, top)

    page.go_back()
    expect_the_place()
    page.go_forward()
    expect(dialog.locator(".prose")).to_have_text(text)
    page.reload()
    expect(dialog.locator(".prose")).to_have_text(text)
    page.keyboard.press("Escape")
    expect_the_place()
    expect(page).not_to_have_url(re.compile("doc="))
    page.reload()
    expect_the_place()

    page.get_by_role("link", name="Reviews").click()
    page.get_by_role("link", name="Search").click()
    expect(page.get_by_role("searchbox")).to_have_value(BROAD)
    expect_results(page, ids)


def test_quotes_and_minus_are_honoured(guns):
    search(guns, '"gun control"')
    expect_results(guns, ["phrase"])
    expect(guns.get_by_text("1 result.")).to_be_visible()
    search(guns, "space -shuttle")
    expect_results(guns, ["station"])
    expect(guns.locator(".active li")).to_have_text(["without “shuttle”"])
    search(guns, 'control -"gun control"')
    expect_results(guns, ["apart"])
    search(guns, '"guns"')
    expect(guns.get_by_role("heading", name="No results")).to_be_visible()
    search(guns, "gun -is -they")
    expect_results(guns, ["gun"])
    search(guns, "-gun")
    expect(guns.locator(".trouble")).to_have_text("A minus only leaves results out. Add a word to search for.")


def test_a_word_that_no_document_holds_is_named_and_respelt(guns):
    search(guns, "space shutle")
    expect(guns.locator(".spelling")).to_have_text("No document holds “shutle”. Did you mean space shuttle?")
    button(guns, "space shuttle").click()
    expect(guns.locator(".result").first).to_have_attribute("data-id", "shuttle")
    expect(guns.locator(".spelling")).to_be_empty()
    search(guns, "space -shutle")
    expect(guns.locator(".spelling")).to_have_text("No document holds “shutle”. Did you mean space -shuttle?")


def test_history_never_stands_in_for_matches(guns):
    guns.get_by_label("Personalise my results").check()
    search(guns, "gun control")
    expect(guns.get_by_role("list", name="History")).to_contain_text("gun control")
    search(guns, "spcae shutle")
    expect(guns.get_by_role("heading", name="No results")).to_be_visible()
    expect(button(guns, "space shuttle")).to_be_visible()
    search(guns, "station")
    expect(guns.locator(".result").first).to_have_attribute("data-id", "station")
    assert not {"gun", "phrase", "apart"}.intersection(listed(guns))


def test_more_results_only_append_and_are_ranked_and_counted(page, site, news):
    page.goto(f"{site.url}#/search?q={BROAD}&diversity=1")
    total = len(news.search(BROAD, k=100))
    expect(page.get_by_text(f"1–10 of {total} results.")).to_be_visible()
    first = listed(page)
    button(page, "More results").click()
    expect(page.locator(".rank")).to_have_text([str(rank) for rank in range(1, 31)])
    thirty = listed(page)
    assert thirty[:10] == first
    page.reload()
    expect_results(page, thirty)


def test_a_filter_applies_to_the_words_in_the_box_and_is_named(page, site, news):
    page.goto(f"{site.url}#/search?q=shuttle")
    expect_results(page, best(news, "shuttle"))
    page.get_by_role("searchbox").fill("doctor")
    page.get_by_label("sci.med").check()
    filtered = best(news, "doctor", where={"label": "sci.med"})
    expect_results(page, filtered)
    expect(page.locator(".active li")).to_have_text(["label: sci.med"])
    page.reload()
    expect_results(page, filtered)
    page.go_back()
    expect_results(page, best(news, "shuttle"))


def test_a_failed_request_leaves_the_list(page, site, news):
    page.goto(f"{site.url}#/search?q=shuttle")
    expect_results(page, best(news, "shuttle"))
    page.route("**/api/search*", lambda route: route.abort(), times=1)
    search(page, "hockey")
    expect(page.get_by_text("The server is not answering")).to_be_visible()
    assert listed(page) == best(news, "shuttle")
    button(page, "Try again").click()
    expect_results(page, best(news, "hockey"))


def test_a_long_document_opens_at_its_match_and_space_scrolls_it(page, serve, tmp_path):
    with esir.create(tmp_path / "long") as index:
        index.add(esir.Document("long", "filler\n" * 200 + "heron\n" + "filler\n" * 200, "Birds"))
        page.goto(serve(index).url)
        search(page, "heron")
        expect(page.get_by_text("Y relevant")).to_be_visible()
        page.keyboard.press("ArrowDown")
        page.keyboard.press("o")
        dialog = page.get_by_role("dialog")
        expect(dialog.locator("mark")).to_be_in_viewport()
        for _ in range(2):
            page.keyboard.press("Space")
        expect(dialog.locator("mark")).not_to_be_in_viewport()
        expect(dialog).to_be_visible()
        page.keyboard.press("y")
        close_dialog(page)
        expect(page.locator(".result.relevant")).to_have_count(1)


def test_nothing_is_recorded_until_personalisation_is_on_and_one_button_erases_it(page, site, news):
    page.goto(site.url)
    search(page, "hockey")
    expect_results(page, best(news, "hockey"))
    page.get_by_label("Personalise my results").check()
    user = page.get_by_label("Whose history").input_value()
    expect(page.get_by_text("Nothing is recorded.")).to_be_visible()

    search(page, "shuttle orbit")
    expect(page.get_by_role("list", name="History")).to_contain_text("shuttle orbit")
    search(page, "launch")
    expect(page.get_by_text("Your history added:")).to_contain_text("shuttle")
    first = button(page.locator(".result").first, "Relevant")
    first.click()
    expect(page.get_by_role("list", name="History")).to_contain_text("marked")
    assert [entry.query for entry in news.history(user)] == [None, "launch", "shuttle orbit"]

    button(page, "Erase this history").click()
    expect(page.get_by_text("Your history added:")).to_be_hidden()
    expect_results(page, best(news, "launch"))
    expect(page.locator(".result.relevant")).to_have_count(1)
    assert news.history(user) == []


def test_off_holds_in_every_tab_in_a_resumed_review_and_for_other_people(new_page, site, news):
    page, colleague = new_page(), new_page()
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(site.url)
        expect(tab.get_by_text("Off: your searches")).to_be_visible()
    page.get_by_label("Personalise my results").check()
    user = page.get_by_label("Whose history").input_value()
    expect(other.get_by_label("Whose history")).to_have_value(user)
    search(page, "shuttle")
    button(page, "Relevant").first.click()
    expect(page.get_by_text("1 mark saved")).to_be_visible()
    recorded = news.history(user)
    assert len(recorded) == 2

    other.get_by_label("Personalise my results").uncheck()
    expect(page.get_by_text("Off: your searches")).to_be_visible()
    button(page, "Relevant").nth(1).click()
    expect(page.get_by_text("2 marks saved")).to_be_visible()
    search(page, "hockey")
    expect_results(page, best(news, "hockey"))
    for count, visitor in enumerate((page, colleague), 3):
        visitor.goto(f"{site.root if visitor is page else site.url}#/feedback?name=shuttle")
        expect(visitor.get_by_text(f"{count - 1} relevant and")).to_be_visible()
        visitor.keyboard.press("y")
        expect(visitor.get_by_text(f"{count} relevant and")).to_be_visible()
    assert news.history(user) == recorded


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
