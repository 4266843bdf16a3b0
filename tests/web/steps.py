"""What the browser tests do again and again."""

import time

from playwright.sync_api import expect

from esir.records import Judgments
from esir.strategies.auto import Auto


def button(place, name):
    return place.get_by_role("button", name=name, exact=True)


def search(page, text):
    page.get_by_role("searchbox", name="Search the index").fill(text)
    page.keyboard.press("Enter")


def best(index, text, k=10, where=None):
    """The ids that `auto` ranks first with no marks."""
    corpus = index.corpus(where)
    return Auto().rank(corpus, corpus.query(text), Judgments(), k).ids


def listed(page):
    return page.locator(".result").evaluate_all("(all) => all.map((it) => it.dataset.id)")


def expect_results(page, ids):
    expect(page.locator(".result")).to_have_count(len(ids))
    for at, id in enumerate(ids):
        expect(page.locator(".result").nth(at)).to_have_attribute("data-id", id)


def expect_reasons_to_add_up(result):
    button(result, "Why this result").click()
    expect(result.locator("tfoot")).to_be_visible()
    parts = [float(text) for text in result.locator("tbody td:nth-child(2)").all_inner_texts()]
    score = float(result.locator(".score").inner_text())
    # Each figure is shown to three digits.
    assert abs(sum(parts) - score) <= 0.005 * (abs(score) + sum(map(abs, parts)))
    return parts


def shown(page):
    return page.locator(".record[data-id]").get_attribute("data-id")


def press(page, key):
    """Press a key, wait for the record to change, and return the one that the key was for."""
    id = shown(page)
    page.keyboard.press(key)
    expect(page.locator(".record")).not_to_have_attribute("data-id", id)
    return id


def wait_until(page, ready):
    """Wait for something outside the page, such as a route's handler, which runs only while Playwright is called."""
    deadline = time.monotonic() + 30
    while not ready():
        assert time.monotonic() < deadline
        page.wait_for_timeout(50)


def close_dialog(page):
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).first.click()
    return download.value
