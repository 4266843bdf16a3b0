from xml.etree import ElementTree

import pytest

import esir
from esir.evaluation.page import figure_html, save_figure

HOSTILE = "</title></svg><img src=x onerror=alert(1)> $\\frac{$ 猫"


@pytest.fixture(scope="module")
def saved(tmp_path_factory, sample_posts):
    folder = tmp_path_factory.mktemp("report")
    with esir.create(folder / "news") as index:
        index.add([*sample_posts, esir.Document(HOSTILE, "space shuttle", HOSTILE, {"label": "sci.space"})])
        topics = [esir.Topic(HOSTILE, f"space shuttle {HOSTILE}", "sci.space"), esir.Topic("c", "car", "rec.autos")]
        report = esir.evaluate(index, topics, strategies={HOSTILE: "rocchio"}, rounds=2, page=5)
        index.drop()
    return report, report.save(folder / "report.html")


def test_the_report_in_a_browser(saved, browser):
    report, path = saved
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(path.as_uri())

    assert events == [path.as_uri()]
    assert page.locator("img, script").count() == 0
    assert HOSTILE in page.inner_text("main")
    charts = " ".join(page.locator(".chart text").all_text_contents())
    assert all(f"Round {number}: MAP {report.mean(round=number):.3f}" in charts for number in range(3))

    assert page.locator(".sheet").count() == 2
    for sheet in page.locator(".sheet").all():
        assert sheet.locator("circle.relevant").count() in (16, 19)
        assert sheet.locator("circle.other").count() > 10
        panels = sheet.locator("figure").all()
        assert [panel.locator(".query").count() for panel in panels] == [1, 2, 3]
        assert [panel.locator(".yes, .no").count() for panel in panels] == [0, 5, 10]
        assert panels[0].locator("use").bounding_box()["width"] > 100

    ink = "getComputedStyle(document.querySelector('.chart text')).fill"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ink) != light
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_notebook_and_terminal_forms_keep_text_as_text(saved, index_of):
    assert "<img" not in saved[0]._repr_html_()
    report = esir.evaluate(index_of({"a": "fig"}), {"t": "fig"}, {"t": {"a": 1}}, strategies={"\x1b[2J": "rocchio"})
    assert "\x1b" not in str(report)


@pytest.mark.filterwarnings("error")
def test_text_in_a_figure_is_not_mathematics_or_markup():
    markup = figure_html(lambda figure: figure.subplots().set_title(HOSTILE), HOSTILE)
    root = ElementTree.fromstring(markup)
    assert root.get("aria-label") == HOSTILE
    assert HOSTILE in root.itertext()


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_a_figure_is_saved_by_its_suffix(tmp_path, name, start):
    assert save_figure(lambda figure: figure.subplots(), tmp_path / name).read_bytes().startswith(start)


def test_a_name_that_promises_another_format_is_refused(saved, tmp_path):
    with pytest.raises(esir.InputError, match=r"\.html"):
        saved[0].save(tmp_path / "report.pdf")
    with pytest.raises(esir.InputError, match=r"\.png"):
        save_figure(print, tmp_path / "figure.txt")
    assert list(tmp_path.iterdir()) == []
