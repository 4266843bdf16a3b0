"""What holds for every view: it fits, it is accessible, and text stays text."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import esir
from tests.web.steps import button, close_dialog, search

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script> &amp; </title>"
OVERFLOWING = """() => [document.documentElement, document.querySelector("dialog")]
  .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.tagName)"""


def check(page):
    assert page.evaluate(OVERFLOWING) == []
    violations = Axe().run(page).response["violations"]
    assert [(it["id"], node["html"][:200]) for it in violations for node in it["nodes"]] == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 320)])
def test_searching_and_feedback_fit_and_pass_axe(new_page, site, news, scheme, width):
    news.add(esir.Document("long", "shuttle " + "w" * 300, "shuttle " + "t" * 300))
    news.review("shuttle", name="r").judge("sci.space/60101", True)
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 640})
    page.goto(f"{site.url}#/search?q=shuttle shutle")
    button(page, "Why this result").first.click()
    expect(page.locator(".why tfoot")).to_be_visible()
    page.get_by_role("searchbox").focus()
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.locator(".panel :focus")).to_be_in_viewport()
    if width < 800:
        page.keyboard.press("Enter")
    expect(page.locator(".facet")).to_be_visible()
    check(page)
    page.locator(".result .title").first.click()
    expect(page.locator("dialog .prose")).to_be_visible()
    check(page)

    page.goto(f"{site.root}#/feedback?name=r")
    if width < 800:
        expect(page.get_by_text("words and the map")).to_be_in_viewport()
        page.get_by_text("words and the map").click()
    expect(page.locator(".map")).to_be_visible()
    check(page)
    page.get_by_role("link", name="Reviews").click()
    expect(page.locator(".listing")).to_be_visible()
    check(page)

    def is_dark():
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    assert is_dark() == (scheme == "dark")
    page.get_by_role("button", name="theme").click()
    page.reload()
    assert is_dark() == (scheme != "dark")


@pytest.mark.parametrize(("scheme", "width"), [("dark", 1280), ("light", 320)])
def test_screening_and_its_dialogs_fit_and_pass_axe(new_page, serve, roofs, scheme, width):
    roofs.configure(mode="dual")
    id = roofs.find("Lichen growth on slate roofs")
    roofs.by("ann").decide(id, "relevant")
    roofs.by("bob").decide(id, "nonrelevant")
    page = new_page(color_scheme=scheme, viewport={"width": width, "height": 640})
    page.goto(serve(roofs.index, review="roofs", reviewer="ann").url)
    expect(page.locator(".curve")).to_be_visible()
    expect(button(page, "Export")).to_be_in_viewport()
    check(page)
    dialogs = {
        "Conflicts": ".decision",
        "Duplicates": ".side-by-side",
        "Sources": ".source",
        "Add files": ".source",
        "Criteria and reviewers": ".segments",
        "Report": ".diagram",
    }
    for name, last_part in dialogs.items():
        page.get_by_role("button", name=name).click()
        expect(page.locator(f"dialog {last_part}").first).to_be_visible()
        check(page)
        close_dialog(page)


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
        close_dialog(page)
        expect(page).not_to_have_url(re.compile("doc="))
        page.get_by_role("link", name="Reviews").click()
        stays_text(page.locator(".listing"))
        page.get_by_role("link", name="Resume").click()
        stays_text(page.locator(".map"))
        page.goto(page.url.replace("feedback", "screening"))
        stays_text(page.locator(".record h2"))
        button(page, "All decisions").click()
        stays_text(page.locator("dialog summary"))
