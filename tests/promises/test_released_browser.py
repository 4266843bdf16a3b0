"""What the released page left in a browser is taken up by today's page."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

import esir
from tests.promises import programs
from tests.web.conftest import browser, new_page, serve  # noqa: F401
from tests.web.steps import button, press, search, shown


@pytest.fixture(scope="module")
def old_index(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released") / "index"
    released(programs.make_index, folder)
    return folder


@pytest.fixture
def old_page(request, old_index, released_python, tmp_path):
    """The released page, on an index that the release made."""
    shutil.copytree(old_index, tmp_path / "index")
    arguments = released_python("-m", "esir", "serve", tmp_path / "index", "--port", 0)
    with subprocess.Popen(**arguments, stderr=subprocess.PIPE) as server:
        try:
            page = request.getfixturevalue("new_page")()
            page.goto(re.search(r"http://[\d.:]+/", server.stderr.readline())[0])
            yield page
        finally:
            server.kill()


@pytest.fixture
def upgrade(request, old_page, tmp_path):
    """Opens today's page on that index, with all that the released page has stored, at the same place."""
    opened = []

    def open_page():
        stored = old_page.evaluate("[{...localStorage}, {...sessionStorage}]")
        place = old_page.evaluate("location.hash")
        old_page.close()
        opened.append(index := esir.open(tmp_path / "index"))
        site, page = request.getfixturevalue("serve")(index), request.getfixturevalue("new_page")()
        # The port differs, so the storage is carried over, on a blank page of the new origin.
        page.route("**/blank", lambda route: route.fulfill(body="", content_type="text/html"))
        page.goto(f"{site.root}blank")
        page.evaluate("(old) => void [localStorage, sessionStorage].map((it, n) => Object.assign(it, old[n]))", stored)
        page.goto(site.url + place)
        return page, index

    yield open_page
    for index in opened:
        index.close()


def go(page, place):
    page.goto(f"{page.url.partition('#')[0]}#/{place}")


def lose_posts(page):
    page.route("**/api/**", lambda route: route.abort() if route.request.method == "POST" else route.fallback())


def mark(page, at, name):
    result = page.locator(".result").nth(at)
    button(result, name).click()
    return result.get_attribute("data-id")


def wait_until_sent(page):
    page.wait_for_function("() => !Object.keys(localStorage).some((key) => key.includes('.outbox.'))")


def saved(index, name):
    return [(it.id, it.verdict, it.note) for it in index.review(name=name).marks()]


def test_unsent_marks_on_a_search_start_its_review(old_page, upgrade):
    old_page.get_by_label("Personalise my results").check()
    user = old_page.get_by_label("Whose history").input_value()
    search(old_page, "orbit")
    expect(old_page.locator(".result").first).to_be_visible()
    lose_posts(old_page)
    first, second = mark(old_page, 0, "Relevant"), mark(old_page, 1, "Not relevant")

    page, index = upgrade()
    wait_until_sent(page)
    assert saved(index, "orbit") == [(first, "relevant", ""), (second, "nonrelevant", "")]
    expect(page.get_by_label("Personalise my results")).to_be_checked()
    expect(page.get_by_label("Whose history")).to_have_value(user)


def test_an_unsent_mark_on_a_round_is_saved(old_page, upgrade):
    go(old_page, "feedback?name=rocchio")
    expect(old_page.locator(".result").first).to_be_visible()
    lose_posts(old_page)
    id = mark(old_page, 0, "Not relevant")

    page, index = upgrade()
    wait_until_sent(page)
    assert saved(index, "rocchio") == [("moon", "relevant", ""), (id, "nonrelevant", "")]


def test_an_unsent_decision_is_saved_with_its_note(old_page, upgrade):
    go(old_page, "screening?name=cal")
    id = shown(old_page)
    old_page.get_by_label("Note").fill("wrong species")
    old_page.keyboard.press("Enter")
    lose_posts(old_page)
    old_page.keyboard.press("e")
    expect(old_page.get_by_text("Not saved yet.")).to_be_visible()

    page, index = upgrade()
    wait_until_sent(page)
    assert saved(index, "cal") == [("moon", "relevant", ""), (id, "nonrelevant", "wrong species")]


def test_an_unsent_undo_is_carried_out(old_page, upgrade):
    go(old_page, "screening?name=cal")
    shown(old_page)
    lose_posts(old_page)
    old_page.keyboard.press("u")
    expect(old_page.get_by_text("Not saved yet.")).to_be_visible()

    page, index = upgrade()
    wait_until_sent(page)
    assert saved(index, "cal") == []


def test_a_half_written_note_and_the_recall_to_aim_for_come_back(old_page, upgrade):
    go(old_page, "screening?name=cal")
    id = shown(old_page)
    old_page.get_by_label("Aim for").select_option("0.9")
    old_page.get_by_label("Note").fill("ask the authors")

    page, _ = upgrade()
    expect(page.get_by_label("Aim for")).to_have_value("0.9")
    while shown(page) != id:
        press(page, "m")
    expect(page.get_by_label("Note")).to_have_value("ask the authors")
