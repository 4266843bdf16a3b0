"""A team's screening in Chromium: duplicates, two reviewers, full texts, sources and the report."""

import csv
import re

import pytest
from playwright.sync_api import expect

import esir
from benchmarks.web import running
from tests.web.steps import button, close_dialog, downloaded, press, search, shown

DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "dropped.ris"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def site(serve, roofs):
    return serve(roofs.index, review="roofs")


@pytest.fixture
def screen(page, site):
    page.goto(site.url)
    expect(page.get_by_text("0 of 5 records screened")).to_be_visible()
    return page


def find(page, text):
    page.get_by_role("searchbox", name="Find a record").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 record found")).to_be_visible()
    return page.locator(".decision")


def test_the_command_with_no_files_starts_an_empty_review_to_drop_exports_into(page, tmp_path):
    with running("screen", "--index", tmp_path / "new", "--web", "--port", 0) as served:
        page.goto(served.url)
        expect(page.get_by_role("heading", name="No records yet")).to_be_visible()
        page.evaluate(DROP, "TY  - JOUR\nTI  - Moss growth\nAB  - Moss grows on wet stone.\nER  - \n")
        page.get_by_label("Database").fill("Embase")
        button(page, "Add to the review").click()
        expect(page.get_by_role("row", name="from Embase")).to_be_attached()
        expect(page.get_by_label("Database")).to_have_value("")
        close_dialog(page)
        expect(page.locator(".record h2")).to_have_text("Moss growth")

        button(page, "Criteria and reviewers").click()
        page.get_by_label("Inclusion criteria").fill("stones")
        button(page, "Save").click()
        expect(page.locator(".record mark")).to_have_text(["stone"])


def test_a_record_is_found_by_doi_or_title_and_its_decision_changed(screen, roofs):
    id = roofs.find("10.1000/tolls")
    roofs.decide(id, "relevant")
    found = find(screen, "https://doi.org/10.1000/TOLLS")
    expect(found.locator(".standing")).to_have_text("Included")
    button(found, "Excluded").click()
    expect(found.locator(".standing")).to_have_text("Excluded")
    assert roofs.standing(id).status == "excluded"
    close_dialog(screen)

    screen.get_by_role("link", name="Search").click()
    search(screen, "bridge tolls")
    screen.get_by_role("link", name="Find this in the screening").click()
    expect(screen.locator(".decision .standing")).to_have_text("Excluded")
    assert [it.name for it in roofs.index.reviews()] == ["roofs"]


def test_doubtful_duplicates_are_compared_and_copies_are_split_and_merged(screen, roofs):
    screen.get_by_role("button", name="Duplicates 1").click()
    expect(screen.get_by_role("row", name="Year (differs)")).to_contain_text("2019")
    button(screen, "The same paper: merge").click()
    expect(screen.get_by_text("No pair is in doubt.")).to_be_visible()
    expect(screen.get_by_text("0 of 4 records screened")).to_be_visible()
    close_dialog(screen)

    found = find(screen, "10.1000/moss")
    found.locator("summary").first.click()
    found.get_by_text("2 copies").click()
    button(found, "Split off the copy from scopus.csv").click()
    expect(screen.get_by_text("0 of 5 records screened")).to_be_visible()

    found = find(screen, "Lichen growth on slate roofs")
    found.locator("summary").first.click()
    found.get_by_text("Merge with another record").click()
    found.get_by_label("The other record's title").fill("10.1000/tolls")
    screen.keyboard.press("Enter")
    found.locator("summary", has_text="A survey of bridge tolls").click()
    button(found, "Merge these two").click()
    expect(screen.get_by_text("0 of 4 records screened")).to_be_visible()
    assert roofs.find("10.1000/tolls") == roofs.find("10.1000/lichen")


def test_a_pair_that_is_kept_apart_leaves_the_queue(screen, roofs):
    screen.get_by_role("button", name="Duplicates 1").click()
    button(screen, "Different papers: keep both").click()
    expect(screen.get_by_text("No pair is in doubt.")).to_be_visible()
    assert (roofs.prisma().records, roofs.possible_duplicates()) == (5, [])


def test_two_reviewers_read_blind_and_settle_their_conflict(screen, new_page, site, roofs):
    ann, bob = screen, new_page()
    button(ann, "Criteria and reviewers").click()
    ann.get_by_label("Dual").check()
    button(ann, "Save").click()
    bob.goto(site.url)
    for page, name in ((ann, "ann"), (bob, "bob")):
        expect(page.get_by_role("heading", name="Who is screening?")).to_be_visible()
        expect(page.get_by_label("Reviewer", exact=True)).to_be_focused()
        page.keyboard.type(f"{name}\n")
        expect(page.locator(".record h2")).to_contain_text("Green roofs")

    place = bob.locator(".record").bounding_box()
    ann.get_by_label("Note").fill("ann's thought")
    ann.keyboard.press("Enter")
    verdicts = {press(ann, key): key for key in "iieee"}
    disputed = next(iter(verdicts))
    button(bob, "All decisions").click()
    expect(bob.get_by_text("None yet.")).to_be_visible()
    close_dialog(bob)
    expect(find(bob, disputed)).not_to_contain_text("ann")
    close_dialog(bob)
    for _ in verdicts:
        press(bob, "e" if shown(bob) == disputed else verdicts[shown(bob)])

    # They agree on 4 of 5, where chance would give (2·1 + 3·4) / 25.
    kappa = f"{(0.8 - 0.56) / (1 - 0.56):.2f}"
    expect(bob.locator(".progress")).to_contain_text(f"kappa {kappa}")
    assert bob.locator(".record").bounding_box() == place
    bob.get_by_role("button", name="Conflicts 1").click()
    conflict = bob.locator(".decision")
    expect(conflict).to_contain_text("ann: Included · bob: Excluded")
    expect(conflict).to_contain_text("ann noted: ann's thought")
    button(conflict, "Included").click()
    expect(conflict.locator(".standing")).to_have_text("Included")
    assert (roofs.conflicts(), roofs.standing(disputed).status) == ([], "included")


def test_full_texts_with_reasons_lead_to_the_report_and_the_export(screen, roofs):
    page = screen
    button(page, "Criteria and reviewers").click()
    page.get_by_label("Reasons for exclusion").fill("No roof\nNo data")
    button(page, "Save").click()
    expect(page.locator(".reasons button")).to_have_count(2)
    decided = [press(page, key) for key in "iiim1"]
    assert roofs.standing(decided[-1]).reason == "No roof"

    page.get_by_role("link", name="Full texts").click()
    expect(page.get_by_text("0 of 3 full texts assessed")).to_be_visible()
    page.keyboard.press("e")
    expect(page.locator(".toast")).to_contain_text("press its number")
    kept, _, _ = (press(page, key) for key in "i2x")
    expect(page.get_by_role("heading", name="Every full text is assessed")).to_be_visible()
    prisma = roofs.prisma()
    assert (prisma.studies, prisma.reasons, prisma.not_retrieved) == (1, {"No data": 1}, 1)

    button(page, "Report").click()
    expect(page.locator(".methods")).to_have_text(roofs.methods())
    expect(page.locator(".diagram")).not_to_have_js_property("naturalWidth", 0)
    assert "No data" in downloaded(page, "SVG").path().read_text()
    close_dialog(page)

    button(page, "Export").click()
    for choice, ids in {"Included and maybe": decided[:4], "Included by their full text": [kept]}.items():
        page.get_by_label("Records, with").select_option(choice)
        with downloaded(page, "CSV").path().open(encoding="utf-8-sig", newline="") as file:
            assert sorted(row["esir_record"] for row in csv.DictReader(file)) == sorted(ids)


def test_two_people_get_different_full_texts_however_long_they_read(new_page, site, roofs):
    for doi in ("10.1000/moss", "10.1000/tolls"):
        roofs.decide(roofs.find(doi), "relevant")
    ann, bob = new_page(), new_page()
    ann.clock.install()
    for page in (ann, bob):
        page.goto(f"{site.url}#/screening?name=roofs&stage=full-text")
        expect(page.get_by_text("0 of 2 full texts assessed")).to_be_visible()
    assert shown(ann) != shown(bob)
    with ann.expect_request(re.compile(f"reading={shown(ann)}")):
        ann.clock.fast_forward("04:00")


def test_a_source_gets_its_database_and_date_and_can_be_removed(screen, roofs):
    button(screen, "Sources").click()
    form = screen.get_by_role("form", name="pubmed.csv")
    form.get_by_label("Database").fill("PubMed")
    form.get_by_label("Searched on").fill("2024-03-01")
    button(form, "Save").click()
    expect(screen.get_by_text("Saved.", exact=True)).to_be_visible()
    button(screen, "Remove scopus.csv").click()
    button(screen, "Remove the source").click()
    expect(screen.get_by_text("0 of 3 records screened")).to_be_visible()
    expect(screen.get_by_role("row", name=re.compile("^from"))).to_have_text(["from PubMed3"])
    assert [(it.name, it.date) for it in esir.Screening(roofs.index, "roofs").sources()] == [
        ("pubmed.csv", "2024-03-01")
    ]
