import csv
import datetime

import openpyxl
import pytest

from esir.errors import InputError, LimitError
from esir.formats import delimited, read, read_references, read_table, write_table

CLEAN = 'title,abstract,year\nCafé moss,"Moss grows, on “wet” stone.",2019\nPonds,Ponds freeze.,2020\n'
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\ntitle;abstract;year\nCafé moss;Moss grows, on “wet” stone.;2019\nPonds;Ponds freeze.;2020",
    "tabs": "year\tTITLE\tAbstract\n2019\tCafé moss\tMoss grows, on “wet” stone.\n2020\tPonds\tPonds freeze.\n",
    "title rows": f"Title,My review,\n,,\n\n{CLEAN},,\n\n",
    "spaces": 'title , abstract, year\nCafé moss , "Moss grows, on “wet” stone.", 2019\nPonds, Ponds freeze., 2020\n',
    "joined": CLEAN.replace("Ponds,", "title,abstract,year\n# part two\nPonds,"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_saved_another_way_gives_the_same_documents_and_ids(save, content):
    documents = list(read(save("other.csv", content)))
    assert [(document.title, document.text, document.metadata) for document in documents] == [
        ("Café moss", "Moss grows, on “wet” stone.", {"year": "2019"}),
        ("Ponds", "Ponds freeze.", {"year": "2020"}),
    ]
    assert documents == list(read(save("clean.csv", CLEAN)))


def test_made_ids_tell_apart_records_with_one_title(save):
    first = read_references(save("a.csv", "title,year\nEditorial,2019\nEditorial,2019\n"))
    second = read_references(save("b.csv", "title,year\nEditorial,2020\n"))
    assert len({document.id for document in [*first, *second]}) == 3


def test_ids_are_kept_as_typed(save):
    ids = ["a/b", "a b", "é", "..", "_all", "007", "1.0"]
    path = save("a.csv", "id,text\n" + "".join(f"{name},moss\n" for name in ids))
    assert [document.id for document in read(path)] == ids


def test_columns_can_be_named(save):
    path = save("refs.csv", "Name,Summary,Year,Key\nMoss,It grows.,2019,k1\n")
    with pytest.raises(InputError, match=r"no title or abstract column \(found: Name, Summary, Year, Key\)"):
        read_references(path)
    with pytest.raises(InputError, match="has no column 'Story'"):
        read(path, text_column="Story")
    (document,) = read(path, id_column="key", title_column="Name", text_column="summary")
    assert (document.id, document.title, document.text, document.metadata["Year"]) == (
        "k1",
        "Moss",
        "It grows.",
        "2019",
    )


def test_a_table_with_no_known_text_column_says_so(save, caplog):
    assert next(read(save("a.csv", "title,story\nMoss,It grows.\n"))).metadata == {"story": "It grows."}
    assert "only titles are read" in caplog.text


def test_one_column_may_hold_commas(save):
    assert [document.text for document in read(save("a.csv", "text\nmoss, fern\nreed\n"))] == ["moss, fern", "reed"]


def test_web_of_science_keywords_are_not_taken_for_ids(save):
    (document,) = read_references(save("savedrecs.txt", "PT\tTI\tID\tAB\tUT\nJ\tMoss\tGROWTH\tIt grows.\tWOS:1\n"))
    assert (document.id, document.title, document.text) == ("WOS:1", "Moss", "It grows.")


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ('1;"Green" roofs;Roofs cool.\n2;Ponds;"Ponds freeze\n3;Lakes;Lakes thaw.\n', 3),
        ('1;Ponds;"Ponds freeze\n2;Lakes;Ice of 5"\n', 2),
        ('1;Ponds;"Ponds freeze\n2;"Lakes";Lakes thaw.\n', 2),
        ('1;Ponds;"Two\nlines"\n2;Lakes;Lakes thaw; then fill\n', 4),
        ("1;Ponds;Ponds\nfreeze\n", 3),
        ("1;Frozen\nponds;Ponds freeze\n", 3),
        (f"1;Ponds;Freeze\n{'9' * 600};Lakes;Thaw\n", 3),
    ],
    ids=range(7),
)
def test_a_broken_row_is_named_and_never_swallows_another(save, rows, line):
    with pytest.raises(InputError, match=rf"refs\.csv, line {line}: "):
        list(read_references(save("refs.csv", "id;title;abstract\n" + rows)))


def test_quotation_marks_in_unquoted_cells_are_text(save):
    path = save("a.tsv", 'id\ttext\n1\t"Green" roofs\n2\t"Ponds freeze\n3\tLakes thaw\n')
    assert [document.text for document in read(path)] == ['"Green" roofs', '"Ponds freeze', "Lakes thaw"]


def test_a_long_cell_is_read(save):
    assert len(next(read(save("a.csv", f'id,text\n1,"{"a" * 300_000}"\n'))).text) == 300_000


def test_rows_keep_their_lines_after_marks_left_open(save):
    table = read_table(save("a.tsv", 'id\ttext\n1\t"moss\n2\tponds\n3\t"ferns\n4\tstone\n'), columns=["text"])
    assert list(table.rows) == [(2, ["1", '"moss']), (3, ["2", "ponds"]), (4, ["3", '"ferns']), (5, ["4", "stone"])]


def test_the_limit_on_a_row_counts_all_its_lines_and_no_others(save, monkeypatch):
    monkeypatch.setattr(delimited, "RECORD_CHARACTERS", 30)
    with pytest.raises(LimitError, match="line 12: the row is longer than the limit"):
        list(read(save("a.csv", "id,text\n" + "1,moss\n" * 10 + '2,"' + "ponds\n" * 10 + '"\n')))


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("rows")
    for row in ([], ["My review"], ["ID", "Title", "Day", "Seen"], [], [7, 1984, datetime.date(2020, 1, 2), True]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", columns=["title"])
    assert (table.column("title"), list(table.rows)) == (1, [(5, ["7", "1984", "2020-01-02", "true"])])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_formula_stays_text_and_comes_back_unchanged(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=1", "-0.7", "#N/A", "a\x01b", "_x0041_", "007"]
    write_table(path, ["=id", "text"], enumerate(texts))
    if suffix == "xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["B"]} == {"s"}
    else:
        rows = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter="," if suffix == "csv" else "\t")
        assert [text for _, text in rows][1:7] == ["'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "''=1", "-0.7"]
    assert [cells[1] for _, cells in read_table(path).rows] == texts


def test_a_row_too_wide_for_a_workbook_is_refused(save):
    path = save("a.xlsx", "earlier")
    with pytest.raises(LimitError, match="Write CSV instead"):
        write_table(path, ["text"], [["moss"] * 16_385])
    assert path.read_text() == "earlier"
