import re

import openpyxl
import pandas
import pytest
import rispy

from esir import InputError, Screening

TITLE = "Moss growth on wet stone walls"
RIS = f"""TY  - JOUR
TI  - {TITLE}
AU  - Ash, Bea
PY  - 2020
JO  - Urban Ecology
VL  - 12
SP  - 101
EP  - 109
DO  - 10.5555/moss
AB  - Moss grows.
ER  - \n"""


@pytest.mark.parametrize("year", [2019, 2020])
def test_a_merged_record_is_one_citation_to_another_parser(screening, file, tmp_path, year):
    (tmp_path / "b.ris").write_text(RIS)
    first = {"Title": TITLE, "Authors": "Ash B, Cole DE", "Year": year, "DOI": "10.5555/moss"}
    screening.add([file("a.csv", first | ({"Volume": 12} if year == 2020 else {})), tmp_path / "b.ris"])
    screening.export(tmp_path / "out.ris")
    text = (tmp_path / "out.ris").read_text(encoding="utf-8-sig")
    (entry,) = rispy.loads(text)
    assert (entry["authors"], entry["year"], entry["abstract"]) == (["Ash, B.", "Cole, D.E."], str(year), "Moss grows.")
    assert re.findall(r"^(?:VL|SP|EP)  - (.*)", text, re.MULTILINE) == (["12", "101", "109"] if year == 2020 else [])


def test_an_export_names_the_reviewer_and_the_time(screening, file, tmp_path, table):
    screening.add(file("a.csv", "Moss", "Ivy", "Fern"))
    for title, decision in (("Moss", "included"), ("Ivy", "maybe"), ("Fern", "excluded")):
        screening.by("ann").decide(screening.find(title), decision)
    screening.export(tmp_path / "out.csv", only="included and maybe")
    rows = table(tmp_path / "out.csv")
    assert [(row["title"], row["esir_reviewer"]) for row in rows] == [("Moss", "ann"), ("Ivy", "ann")]
    assert abs(pandas.Timestamp(rows[0]["esir_time"]) - pandas.Timestamp.now("UTC")) < pandas.Timedelta(minutes=10)


def test_rayyans_decisions_keep_their_reviewers_reasons_and_notes(screening, file):
    notes = [
        'Cited by: 3 | RAYYAN-INCLUSION: {"Ann"=>"Excluded", "Bob"=>"Excluded"} | RAYYAN-LABELS: a,b | '
        'RAYYAN-EXCLUSION-REASONS: wrong outcome,foreign language | USER-NOTES: {"Ann"=>["no data"]}',
        'RAYYAN-INCLUSION: {"Ann"=>"Included", "Bob"=>"Excluded"}',
        "",
    ]
    screening.add(file("articles.csv", *({"title": it, "notes": n} for it, n in zip("ABC", notes, strict=True))))
    first, second, third = map(screening.standing, map(screening.find, "ABC"))
    assert (first.status, first.reason, second.status, third.status) == (
        "excluded",
        "Wrong outcome",
        "conflict",
        "unscreened",
    )
    assert [mark.reviewer for mark in first.marks] == ["Ann", "Bob"]
    assert screening.notes(screening.find("A")) == {"": "Ann: no data"}


ASREVIEW = {
    "out.csv": "title,asreview_note,asreview_label\nMoss,key,1\nIvy,,0\nFern,,\n",
    "old.csv": "title,asreview_note,included,asreview_ranking\nMoss,key,1,1\nIvy,,0,2\nFern,,-1,3\n",
    "out.ris": 'TY  - JOUR\nTI  - Moss\nN1  - ASReview_relevant\nN1  - asreview_note: "key"\nER  - \n\n'
    "TY  - JOUR\nTI  - Ivy\nN1  - ASReview_irrelevant\nER  - \n\n"
    "TY  - JOUR\nTI  - Fern\nN1  - ASReview_not_seen\nER  - \n",
}


@pytest.mark.parametrize("name", ASREVIEW)
def test_asreviews_decisions_and_notes_are_read(screening, tmp_path, name):
    (tmp_path / name).write_text(ASREVIEW[name])
    screening.add(tmp_path / name)
    ids = list(map(screening.find, ("Moss", "Ivy", "Fern")))
    assert [screening.standing(id).status for id in ids] == ["included", "excluded", "unscreened"]
    assert screening.notes(ids[0]) == {"": "key"}


@pytest.fixture
def sheet(screening, file, tmp_path):
    """Sets a cell of an export's last row, as a spreadsheet would."""
    screening.add(file("a.csv", "Moss", "Ivy"))
    screening.decide(screening.find("Moss"), "included")
    screening.export(path := tmp_path / "out.xlsx")

    def fill(column, value, row=3):
        book = openpyxl.load_workbook(path)
        names = [cell.value for cell in book.active[1]]
        at = names.index(column) + 1 if column in names else len(names) + 1
        book.active.cell(1, at, column), book.active.cell(row, at, value)
        book.save(path)
        return path

    return fill


@pytest.mark.parametrize("column", ["esir_decision", "esir_note"])
def test_what_was_filled_in_is_not_overwritten_until_the_review_has_it(screening, sheet, column):
    before = (path := sheet(column, "excluded")).read_bytes()
    with pytest.raises(InputError, match="Add it to the review first"):
        screening.export(path)
    assert path.read_bytes() == before
    screening.add(path)
    assert screening.export(path) == 2


@pytest.mark.parametrize(
    ("edit", "message"),
    [(("esir_decision", "no", 2), "differs"), (("esir_decision", "incl"), "not a decision"), (("keep", "1"), "'keep'")],
)
def test_no_other_work_in_an_export_is_overwritten(screening, sheet, edit, message):
    with pytest.raises(InputError, match=message):
        screening.export(sheet(*edit))


def test_an_untouched_export_is_replaced_whatever_has_changed_since(screening, sheet):
    path = sheet("esir_note", None)
    screening.undo()
    screening.index.forget(documents="Ivy")
    assert screening.export(path) == 1


def test_a_fresh_review_does_not_overwrite_the_decisions_of_a_lost_one(sheet, tmp_path):
    with Screening.open(tmp_path / "again") as again:
        again.add(tmp_path / "a.csv")
        with pytest.raises(InputError, match="review lacks"):
            again.export(sheet("esir_note", None))


def test_an_export_is_read_whatever_became_of_its_header(screening, file):
    screening.add(file("a.csv", {"Title": "Moss", "Esir Decision": "Included.", "ESIR_REVIEWER": "ann"}))
    assert [(mark.reviewer, mark.verdict) for mark in screening.review.all_marks()] == [("ann", "relevant")]
