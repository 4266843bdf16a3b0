"""The screening journey in Chromium, and all that could lose a decision or put it on the wrong record."""

import csv
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import esir
from benchmarks.web import running
from tests.web.steps import button, close_dialog, press, shown

DECIDE = "**/api/screening/decide*"
RELOAD = re.compile(r"/api/screening\?")


@pytest.fixture
def review(news):
    return news.review("space shuttle launch", name="r", strategy="cal")


@pytest.fixture
def site_url(serve, news, review):
    return serve(news, review="r").url


@pytest.fixture
def screen(page, site_url):
    page.goto(site_url)
    shown(page)
    return page


def saved(review):
    return [(mark.id, mark.verdict) for mark in review.marks()]


def reload_on_return(page):
    with page.expect_response(RELOAD) as answer:
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    return answer.value


def test_from_an_empty_index_to_an_export(page, serve, tmp_path):
    ris, table = tmp_path / "pubmed.ris", tmp_path / "scopus.csv"
    titles = ["Moss growth on stone walls", "Lichen growth on slate roofs", "Tax law in the eighties"]
    ris.write_text("".join(f"TY  - JOUR\nTI  - {title}\nAB  - On {title.lower()}.\nER  - \n" for title in titles))
    table.write_text("title,abstract\nMoss growth on stone walls,\nA survey of bridge tolls,Tolls rose.\n")
    with esir.create(tmp_path / "refs") as index:
        page.goto(f"{serve(index).url}#/reviews")
        page.get_by_label("Name", exact=True).fill("moss")
        page.get_by_label("Query or inclusion criteria").fill("moss on stone")
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("heading", name="No records yet")).to_be_visible()

        page.get_by_role("button", name="Add files").click()
        page.get_by_label("Reference files").set_input_files([ris, table])
        page.get_by_role("button", name="Add to the review").click()
        expect(page.get_by_text("0 of 4 records screened")).to_be_visible()
        close_dialog(page)
        expect(page.locator(".record h2")).to_have_text(titles[0])
        expect(page.get_by_role("row", name=re.compile("^Duplicate")).get_by_role("cell")).to_have_text("1")

        page.keyboard.press("n")
        page.keyboard.type("meets item ii")
        page.keyboard.press("Enter")
        first = press(page, "e")
        press(page, "u")
        assert shown(page) == first
        expect(page.get_by_label("Note")).to_have_value("meets item ii")
        for key in "imee":
            press(page, key)
        expect(page.get_by_role("heading", name="Every record is screened")).to_be_visible()
        expect(page.get_by_role("img", name="Recall curve: 1 included")).to_be_visible()
        expect(page.locator(".advice")).to_have_text(esir.Screening(index, "moss").advice().message)

        page.get_by_role("button", name="All decisions").click()
        page.get_by_role("radio", name="Maybe").check()
        expect(page.locator(".decision")).to_have_count(1)
        button(page.locator(".decision"), "Included").click()
        expect(page.get_by_text("screened · 2 included")).to_be_visible()
        close_dialog(page)

        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert download.value.suggested_filename == "moss.csv"
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file) if not row.get("esir_duplicate_of")]
        assert sorted(row["esir_decision"][:6] for row in rows) == ["exclud", "exclud", "includ", "includ"]
        assert [row["title"] for row in rows if row["esir_note"] == "meets item ii"] == [titles[0]]


def test_a_review_begun_in_the_terminal_goes_on_and_a_reload_keeps_record_and_note(page, serve, news, review):
    review.judge(begun := review.next(1).ids[0], True)
    page.goto(serve(news, review="r").url)
    assert shown(page) == review.ranking(1, unjudged=True).ids[0]
    second = press(page, "e")
    third = shown(page)
    page.get_by_label("Note").fill("half a thought")
    page.reload()
    assert shown(page) == third
    expect(page.get_by_label("Note")).to_have_value("half a thought")
    assert saved(review) == [(begun, "relevant"), (second, "nonrelevant")]
    press(page, "u")
    assert saved(review) == [(begun, "relevant")]


def test_the_advice_follows_the_recall_that_is_aimed_for(page, serve, news, review, sample_posts):
    read = sorted((post.id for post in sample_posts), key=lambda id: "sci.space" not in id)[:85]
    review.judge_many({id: "sci.space" in id for id in read})
    page.goto(serve(news, review="r").url)
    expect(page.locator(".advice")).to_contain_text("Keep going")
    page.get_by_label("Aim for").select_option("80%")
    expect(page.get_by_role("heading", name="You can stop")).to_be_visible()


@pytest.mark.parametrize("command", ["screen", "serve"])
def test_the_advice_aims_for_what_the_command_says(page, news, review, command):
    review.judge(review.next(1).ids[0], True)
    arguments = ["--index", news.location, "--web", "--name"] if command == "screen" else [news.location, "--review"]
    with running(command, *arguments, "r", "--port", 0, "--recall", 0.975, "--confidence", 0.99) as served:
        page.goto(served.url)
        expect(page.locator(".advice")).to_contain_text("To be 99% sure that you have found 97.5%")
        expect(page.get_by_label("Aim for").locator(":checked")).to_have_text("97.5%")


def test_a_held_key_a_double_click_and_a_browser_shortcut_decide_no_further_record(screen, review):
    first = shown(screen)
    screen.keyboard.down("e")
    expect(screen.locator(".record")).not_to_have_attribute("data-id", first)
    for _ in range(5):
        screen.keyboard.down("e")
    screen.keyboard.up("e")
    screen.keyboard.press("Control+i")
    second = shown(screen)
    screen.get_by_role("button", name="Include").click()
    expect(screen.locator(".record")).not_to_have_attribute("data-id", second)
    screen.mouse.down(click_count=2)
    screen.mouse.up(click_count=2)
    third = press(screen, "m")
    assert saved(review) == [(first, "nonrelevant"), (second, "relevant"), (third, "maybe")]


def test_keys_pressed_before_the_next_record_shows_land_on_no_record(screen, review):
    first = shown(screen)
    screen.route(DECIDE, lambda route: None)
    with screen.expect_request(DECIDE):
        screen.keyboard.type("ieeu")
    screen.unroute(DECIDE)  # which lets the held request go
    expect(screen.locator(".record")).not_to_have_attribute("data-id", first)
    second = press(screen, "m")
    assert saved(review) == [(first, "relevant"), (second, "maybe")]


def test_a_note_begun_before_the_next_record_shows_keeps_every_letter(screen, review):
    first = shown(screen)
    screen.route(DECIDE, lambda route: None)
    with screen.expect_request(DECIDE):
        screen.keyboard.type("inti")
    screen.unroute(DECIDE)
    expect(screen.locator(".record")).not_to_have_attribute("data-id", first)
    screen.keyboard.type("me limit\n")
    second = press(screen, "m")
    assert [(mark.id, mark.note) for mark in review.marks()] == [(first, ""), (second, "time limit")]


def test_a_note_that_meets_a_conflict_is_saved(screen, review):
    first = press(screen, "i")
    button(screen, "All decisions").click()
    note = screen.get_by_label("Note on")
    note.fill("second thoughts")
    review.judge(first, False)
    with screen.expect_response(RELOAD):
        note.press("Enter")
    expect(button(screen.locator(".decision"), "Excluded")).to_have_attribute("aria-pressed", "true")
    assert [(mark.verdict, mark.note) for mark in review.marks()] == [("nonrelevant", "second thoughts")]
    note.fill("typed, then closed")
    # The page asks for its record after each correction, and must have it before that record is judged elsewhere.
    with screen.expect_response("**/api/screening/correct*"), screen.expect_response(RELOAD):
        close_dialog(screen)
    assert review.notes() == {first: "typed, then closed"}

    second = shown(screen)
    screen.get_by_label("Note", exact=True).fill("mine")
    review.judge(second, False)
    screen.get_by_role("button", name="Include", exact=True).click()
    expect(screen.locator(".toast")).to_contain_text("Your note is saved")
    assert (review.notes()[second], review.judgments().labels[second]) == ("mine", False)


def test_arrows_in_all_decisions_change_nothing_and_a_correction_keeps_its_place(screen, review):
    first, second = press(screen, "i"), press(screen, "e")
    button(screen, "All decisions").click()
    oldest = screen.locator(".decision").nth(1)
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "ArrowUp"):
        button(oldest, "Included").press(key)
    button(oldest, "Maybe").press("Enter")
    expect(oldest.locator(".standing")).to_have_text("Maybe")
    assert saved(review) == [(first, "maybe"), (second, "nonrelevant")]
    close_dialog(screen)
    expect(screen.locator(".last .tag")).to_have_text("Maybe")
    screen.keyboard.press("u")
    expect(screen.locator(".last .tag")).to_have_text("Excluded")
    assert saved(review) == [(first, "relevant"), (second, "nonrelevant")]


def test_the_keys_work_after_a_control_had_the_focus(page, serve, tmp_path):
    with esir.create(tmp_path / "long") as index:
        index.add(esir.Document(str(n), "moss\n" * 300) for n in range(6))
        review = index.review("moss", name="r", strategy="cal")
        page.goto(serve(index, review="r").url)
        controls = [
            lambda: page.get_by_label("Aim for").focus(),
            lambda: (button(page, "Export").click(), close_dialog(page)),
            lambda: page.locator(".record summary").first.click(),
            lambda: page.get_by_role("heading", name="PRISMA counts").click(),
        ]
        for use, key in zip(controls, "ieme", strict=True):
            use()
            page.locator(".record").evaluate("(record) => record.scrollTo(0, 0)")
            page.keyboard.press("Space")
            expect(page.locator(".record")).not_to_have_js_property("scrollTop", 0)
            use()
            press(page, key)
        assert len(review.marks()) == 4


def test_undo_in_a_reopened_tab_leaves_a_colleagues_decision(screen, new_page, site_url, review):
    first = press(screen, "i")
    colleague = new_page()
    colleague.goto(site_url)
    expect(colleague.get_by_role("button", name="Undo")).to_be_disabled()
    theirs = press(colleague, "e")
    reopened = screen.context.new_page()
    screen.close()
    reopened.goto(site_url)
    press(reopened, "u")
    assert (shown(reopened), saved(review)) == (first, [(theirs, "nonrelevant")])
    expect(reopened.get_by_role("button", name="Undo")).to_be_disabled()


def test_a_record_stays_on_the_screen_of_a_reader_who_comes_back_after_its_lease_ended(screen, review):
    reading, seat = shown(screen), parse_qs(urlsplit(reload_on_return(screen).url).query)["seat"][0]
    review.by(seat=seat).end_lease()
    review.revise("hockey goalie")
    assert review.ranking(1, unjudged=True).ids != [reading]
    reload_on_return(screen)
    expect(screen.locator(".criteria")).to_have_text("hockey goalie")
    assert shown(screen) == reading


def test_a_decision_whose_answer_is_lost_is_sent_again_and_saved_once(screen, review):
    screen.route(DECIDE, lambda route: (route.fetch(), route.abort()), times=1)
    first = press(screen, "i")
    assert saved(review) == [(first, "relevant")]
    expect(screen.locator(".toast")).to_have_count(0)
    press(screen, "u")
    assert saved(review) == []


def test_a_decision_that_never_left_outlives_its_tab(screen, review):
    first, url = shown(screen), screen.url
    screen.route(DECIDE, lambda route: route.abort())
    screen.keyboard.press("i")
    expect(screen.get_by_text("Not saved yet.")).to_be_visible()
    later = screen.context.new_page()
    screen.close()
    assert saved(review) == []
    later.goto(url)
    assert shown(later) != first
    assert saved(review) == [(first, "relevant")]


def test_a_second_tab_never_overwrites_unasked_and_undoes_only_its_own(screen, review):
    other = screen.context.new_page()
    other.goto(screen.url)
    assert shown(other) == shown(screen)
    first = press(screen, "i")
    assert press(other, "e") == first
    expect(other.get_by_text("in another tab or by someone else")).to_be_visible()
    assert saved(review) == [(first, "relevant")]
    other.get_by_role("button", name="Use mine: Excluded").click()
    expect(other.locator(".last .tag")).to_have_text("Excluded")

    second = press(screen, "i")
    review.judge(elsewhere := "rec.autos/101501", False)
    screen.reload()
    press(screen, "u")
    assert shown(screen) == second
    assert saved(review) == [(first, "nonrelevant"), (elsewhere, "nonrelevant")]


def test_a_killed_server_loses_and_doubles_nothing(page, news, review):
    with running("serve", news.location, "--port", 0, "--review", "r") as server:
        page.goto(server.url)
        first = press(page, "i")
        server.process.kill()
        server.process.wait()
    second = shown(page)
    page.keyboard.type("eii")
    expect(page.get_by_text("Not saved yet.")).to_be_visible()
    assert saved(review) == [(first, "relevant")]
    with running("serve", news.location, "--port", urlsplit(server.url).port) as restarted:
        page.context.new_page().goto(restarted.url)
        expect(page.locator(".record")).not_to_have_attribute("data-id", second)
        expect(page.get_by_text("Not saved yet.")).to_be_hidden()
        third = press(page, "m")
    assert saved(review) == [(first, "relevant"), (second, "nonrelevant"), (third, "maybe")]
