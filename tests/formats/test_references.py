import re

import pytest

from esir.errors import InputError
from esir.formats import read, read_references, write_references
from esir.formats.cells import as_text
from esir.formats.names import family_first
from esir.records import Document

SUFFIXES = ["ris", "csv", "tsv", "xlsx"]
MOSS = "TY  - JOUR\nTI  - Moss growth\nSP  -\nAB  - Moss grows\non wet stone.\nER  -\n"
PONDS = "TY  - JOUR\nT1  - Ponds\nN2  - Ponds freeze.\nER  - \n"
PUBMED = """
PMID- 12
IS  - 1234-5678 (Print)
DP  - 2019 Jan 5
TI  - Moss
      growth
LID - 10.1000/ABC [doi]
AB  - Moss grows
      MS - on wet stone.
FAU - Ash, Bea
AU  - Ash B
FAU - Cole, Dan
AU  - Cole D

PMID- 13
BTI - Ponds
"""
# Records, and those with an abstract, counted from the files' own tags and rows.
REAL = {
    (100, 98): "baseline.csv baseline.ris baseline.xlsx _citavi.ris _refworks.tsv",
    (3, 3): "_cochrane.csv _cochrane_endnote.ris _cochrane_refman.ris",
    (10, 8): "_abstrackr.csv _covidence.csv _covidence_endnote.ris _covidence_refworks.ris _covidence_zotero.ris "
    "_endnote.ris _eppireviewer.ris _excel.csv _rayyan.csv _rayyan.ris _refworks.ris _zotero.csv _zotero.ris",
    (10, 0): "_eppireviewer.xlsx _googlescholar.csv _googlescholar.ris _pubmed.csv",
    (11, 11): "_mdpi.ris",
    (9, 9): "_openalex.ris",
    (10, 10): "_psychInfo_ovid.ris",
    (10, 7): "_webofscience.ris",
}
COUNTS = {"baseline" + name.removeprefix("baseline"): key for key, names in REAL.items() for name in names.split()}


@pytest.mark.parametrize(
    "content",
    [
        MOSS + PONDS,
        "\ufeff" + MOSS + "\ufeff" + PONDS,
        f"1.\n{MOSS}\nLink to the text: https://example.org/1\n\n2.\n{PONDS}https://example.org/2\n",
        f"{MOSS}UR  - https://example.org/1\n{PONDS}",
        (MOSS + PONDS).replace("  -", " -"),
        (MOSS + PONDS).replace("  - ", "\xa0\xa0–\xa0"),
        MOSS.replace("ER  -\n", "") + PONDS,
        MOSS.rstrip() + PONDS,
    ],
    ids=["clean", "marks", "numbers and links", "tagged link", "one space", "word processor", "no ER", "joined"],
)
@pytest.mark.parametrize("name", ["refs.ris", "refs.txt"])
def test_ris_records_have_their_titles_and_whole_abstracts(save, content, name):
    documents = list(read_references(save(name, content)))
    assert [(d.title, d.text) for d in documents] == [
        ("Moss growth", "Moss grows on wet stone."),
        ("Ponds", "Ponds freeze."),
    ]
    assert all(set(document.metadata) <= {"TY"} for document in documents)


def test_a_line_of_an_abstract_that_resembles_a_tag_stays_in_it(save):
    (document,) = read(save("a.ris", MOSS.replace("on wet", "ER - on wet")))
    assert document.text == "Moss grows ER - on wet stone."


def test_a_ris_file_that_is_cut_short_names_the_line(save):
    with pytest.raises(InputError, match=r"a\.ris, line 7: .* cut short"):
        list(read(save("a.ris", MOSS + PONDS[:30])))


@pytest.mark.parametrize("name", ["pubmed.nbib", "pubmed-set.txt"])
def test_pubmed_records(save, name):
    moss, ponds = read_references(save(name, PUBMED))
    assert (moss.id, moss.title, moss.text) == ("12", "Moss growth", "Moss grows MS - on wet stone.")
    assert [moss.metadata[key] for key in ("authors", "year", "doi")] == [
        ["Ash, Bea", "Cole, Dan"],
        2019,
        "10.1000/abc",
    ]
    assert (ponds.id, ponds.title, ponds.text) == ("13", "Ponds", "")


@pytest.mark.parametrize(
    ("column", "cell", "key", "value"),
    [
        ("DOI", "https://doi.org/10.1000/A%2FB", "doi", "10.1000/a/b"),
        ("Publication Year", "2019.0", "year", 2019),
        ("Date", "03/04/2019", "year", 2019),
        ("Author", "Ash, B.; Cole, D.; ", "authors", ["Ash, B.", "Cole, D."]),
        ("Author", "Ash, B. and Cole, D.", "authors", ["Ash, B.", "Cole, D."]),
        ("Author", "Ash B, Cole DE.", "authors", ["Ash B", "Cole DE."]),
        ("Author", "Ash, Bea M", "authors", ["Ash, Bea M"]),
        ("Author", "Food and Drug Administration", "authors", ["Food and Drug Administration"]),
    ],
)
def test_fields_are_normalised_and_the_original_stays(save, column, cell, key, value):
    (document,) = read_references(save("a.tsv", f"title\t{column}\nMoss\t{cell}\n"))
    assert document.metadata == {column: cell.strip(), key: value}


@pytest.mark.parametrize("first", SUFFIXES)
@pytest.mark.parametrize("second", SUFFIXES)
def test_authors_note_and_label_survive_two_exports(save, tmp_path, first, second):
    source = "TY  - JOUR\nT1  - =1+1\nA1  - Ash, Bea\nA1  - Cole, Dan\nN1  - Read twice\nER  - \n"
    (original,) = read_references(save("refs.ris", source))
    note = 'Two lines\nER  - \n"quoted"'
    write_references(tmp_path / f"a.{first}", [original], {original.id: {"decision": "maybe", "note": note}})
    labelled = read_references(tmp_path / f"a.{first}")
    write_references(tmp_path / f"b.{second}", labelled, {original.id: {"decision": "include"}})
    (back,) = read_references(tmp_path / f"b.{second}")
    assert (back.id, back.title) == (original.id, "=1+1")
    assert [back.metadata[key] for key in ("authors", "N1", "decision", "note")] == [
        ["Ash, Bea", "Cole, Dan"],
        "Read twice",
        "include",
        note,
    ]


def test_a_table_exported_as_ris_uses_the_standard_tags(save, tmp_path):
    table = save("a.csv", "id,Title,Authors,Year,DOI,Journal,Ward\n7,Moss,Ash B; Cole D,2019,10.1000/a,Bryology,East\n")
    write_references(tmp_path / "a.ris", read_references(table), {"7": {"decision": "include"}})
    assert (tmp_path / "a.ris").read_text().strip().splitlines() == [
        "TY  - JOUR",
        "ID  - 7",
        "TI  - Moss",
        "AU  - Ash, B.",
        "AU  - Cole, D.",
        "PY  - 2019",
        "DO  - 10.1000/a",
        "JO  - Bryology",
        "N1  - esir: Ward = East",
        "N1  - esir: decision = include",
        "ER  -",
    ]


def test_metadata_named_like_a_column_of_the_export_is_kept(tmp_path):
    write_references(tmp_path / "a.csv", [Document("r1", "It grows.", "Moss", {"id": "7", "title": "Dr"})])
    (back,) = read(tmp_path / "a.csv")
    assert (back.id, back.title, back.metadata) == ("r1", "Moss", {"id (original)": "7", "title (original)": "Dr"})


def test_an_unknown_suffix_writes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"\.ris, \.csv"):
        write_references(tmp_path / "a.bib", [Document("a")])
    assert not list(tmp_path.iterdir())


def test_every_real_export_gives_its_records(data):
    found = {}
    for path in (data / "formats/citations").iterdir():
        documents = list(read_references(path))
        assert all(document.title for document in documents), path.name
        found[path.name] = (len({document.id for document in documents}), sum(bool(d.text) for d in documents))
    assert found == COUNTS


def test_one_library_in_three_formats_has_the_same_titles_years_and_dois(data):
    first, *others = (
        sorted((d.title, d.metadata["year"], d.metadata["doi"]) for d in read_references(path))
        for path in (data / "formats/citations").glob("baseline.*")
    )
    assert others == [first, first]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_field_of_a_real_export_is_lost_in_any_format(data, tmp_path, suffix):
    def words(value):
        return set(re.findall(r"[^\W\d]{5,}|\d+", as_text(value).lower())) - {"https"}

    for path in (data / "formats/citations").iterdir():
        originals = list(read_references(path))[:10]
        write_references(tmp_path / f"out.{suffix}", originals)
        for before, after in zip(originals, read_references(tmp_path / f"out.{suffix}"), strict=True):
            assert (after.id, after.content.split()) == (before.id, before.content.split())
            assert words(list(before.metadata.values())) <= words(list(after.metadata.values())), path.name
            assert after.metadata.get("authors", []) == list(map(family_first, before.metadata.get("authors", [])))
            for key in ("year", "doi", "journal", "volume", "issue", "pmid"):
                assert after.metadata.get(key) == before.metadata.get(key), path.name
