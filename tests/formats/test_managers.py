"""The formats of reference managers and databases. The small samples are model-written."""

import tarfile

import pytest
import rispy

from esir.errors import InputError
from esir.formats import read, read_references, write_references
from esir.formats.bibliography import CITATION, normalised
from esir.formats.names import family_first, split_authors
from esir.records import Document

BIBTEX = r"""% Exported for a review
@string{bry = {Bryology}}
@ARTICLE{ash2019,
  Author = {Ash, Bea and C{\^o}le, Dan and others},
  title = {{Moss} on
           \textit{green} roofs},
  abstract = {Cover rose by 5% \& then 9\% (p{\textless}0.05) at $\alpha$ sites.},
  journal = bry, year = 2019, volume = {12}, number = {3}, pages = {97--105}, doi = {10.1000/A\_1}, pmid = {31}
}
@book{ash2019, title = "Ponds", url = {a}, url = {b}}
"""
ABSTRACT = "Cover rose by 5% & then 9% (p<0.05) at α sites."
ENDNOTE = f"""%0 Journal Article
%A Ash, Bea
%A Côle, Dan
%T Moss on
green roofs
%X {ABSTRACT}
%J Bryology
%D 2019
%V 12
%N 3
%P 97-105
%R 10.1000/A_1
%M 31
%~ PubMed

%0 Book
%T Ponds
"""
XML = """<?xml version="1.0" encoding="UTF-8" ?><xml><records><record><source-app name="EndNote">EndNote</source-app>
<rec-number>7</rec-number><ref-type name="Journal Article">17</ref-type><contributors><authors>
<author><style face="normal">Ash, Bea</style></author><author>Côle, Dan</author></authors>
<secondary-authors><author>Editor, Ed</author></secondary-authors></contributors>
<titles><title><style>Moss on </style><style face="italic">green</style><style> roofs</style></title>
<secondary-title>Bryology</secondary-title></titles><pages>97–105</pages><volume>12</volume><number>3</number>
<dates><year>2019</year></dates><accession-num>31</accession-num>
<abstract>Cover rose by 5% &amp; then 9%\x0b(p&lt;0.05)&#xD;at α sites.</abstract>
<electronic-resource-num>10.1000/A_1</electronic-resource-num><remote-database-provider>NLM</remote-database-provider>
</record><record><titles><title>Ponds</title></titles></record></records></xml>"""
WOS = f"""FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Ash, B
   Cole, D
AF Ash, Bea
   Côle, Dan
TI Moss on
   green roofs
SO Bryology
AB {ABSTRACT}
PY 2019
VL 12
IS 3
BP 97
EP 105
PG 9
DI 10.1000/A_1
PM 31
UT WOS:0001
DA 2024-01-01
ER

PT B
TI Ponds
ER

EF"""
EBSCO = f"""TY  - JOUR
AU  - Ash, Bea
AU  - Côle, Dan
T1  - Moss on green roofs
T2  - A subtitle
JF  - Bryology
Y1  - 2019/03//
VL  - 12
IS  - 3
SP  - 97
EP  - 105
AB  - {ABSTRACT}
L3  - 10.1000/A_1
AN  - 31
DB  - MEDLINE
ER  -
TY  - BOOK
T1  - Ponds
ER  -
"""
FROM_R = f"""title,abstract,author,year,journal,volume,number,pages,doi,pubmed_id
Moss on green roofs,{ABSTRACT},"Ash, Bea and Côle, Dan",2019,Bryology,12,3,97--105,10.1000/A_1,31
Ponds,NA,NA,NA,NA,NA,NA,NA,NA,NA
"""
SAMPLES = {"a.bib": BIBTEX, "a.enw": ENDNOTE, "a.xml": XML, "a.ciw": WOS, "a.ris": EBSCO, "a.csv": FROM_R}
MOSS = {
    "authors": ["Ash, Bea", "Côle, Dan"],
    "year": 2019,
    "doi": "10.1000/a_1",
    "journal": "Bryology",
    "volume": "12",
    "issue": "3",
    "pages": "97-105",
    "pmid": "31",
}


def citation(document):
    return {name: document.metadata[name] for name in CITATION if name in document.metadata}


@pytest.mark.parametrize(
    ("sample", "name"),
    [(it, name) for it in SAMPLES for name in (it, "savedrecs.txt", "b.csv") if name == it or it != "a.csv"],
)
def test_every_format_gives_the_same_citation_under_any_name(save, caplog, sample, name):
    moss, ponds = read_references(save(name, SAMPLES[sample]))
    assert (moss.title, moss.text, citation(moss)) == ("Moss on green roofs", ABSTRACT, MOSS)
    assert (ponds.title, ponds.text, citation(ponds)) == ("Ponds", "", {})
    assert moss.id != ponds.id
    assert not caplog.text


@pytest.mark.parametrize("sample", SAMPLES)
def test_an_independent_parser_reads_the_export(save, tmp_path, sample):
    write_references(tmp_path / "out.ris", read_references(save(sample, SAMPLES[sample])))
    moss, _ = rispy.load(tmp_path / "out.ris", encoding="utf-8")
    assert [moss[key] for key in ("authors", "year", "doi", "volume", "number", "start_page", "end_page")] == [
        MOSS["authors"],
        *("2019", "10.1000/a_1", "12", "3", "97", "105"),
    ]
    assert (moss.get("journal_name") or moss["alternate_title3"]) == "Bryology"
    assert citation(next(read_references(tmp_path / "out.ris"))) == MOSS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bib", BIBTEX[:300], "line 3: cannot read this BibTeX entry"),
        ("a.xml", XML[:-40], "record 2: not valid XML"),
        ("a.txt", WOS[:-7], "line 24: this record has no 'ER' line"),
        ("a.enw", "%T Moss\n", "starts with '%0 '"),
    ],
    ids=range(4),
)
def test_a_damaged_file_names_the_place(save, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_references(save(name, content)))


def test_prose_that_quotes_an_entry_and_other_xml_are_not_references(save, tmp_path):
    save("docs/cite.txt", "Please cite:\n" + BIBTEX)
    save("docs/pom.xml", "<project><record/></project>")
    assert [document.id for document in read(tmp_path / "docs")] == ["docs/cite.txt"]


@pytest.mark.parametrize("before", ["\n", " "])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_record_pasted_in_an_abstract_stays_there_with_a_warning(save, caplog, before, copies):
    pasted = "TY  - JOUR\nTI  - Pasted\nAU  - Other, O.\nER  - \n" * copies
    host = f"TY  - JOUR\nTI  - Moss\nAB  - Cite as:{before}{pasted}It grows.\nAU  - Ash, B.\nPY  - 2019\nER  - \n"
    moss, ponds = read_references(save("a.ris", host + "TY  - JOUR\nTI  - Ponds\nER  - \n"))
    assert (moss.title, citation(moss), ponds.title) == ("Moss", {"authors": ["Ash, B."], "year": 2019}, "Ponds")
    assert moss.text == "Cite as: " + "TY  - JOUR TI  - Pasted AU  - Other, O. " * copies + "It grows."
    assert "a.ris, line 1: another record is pasted in this abstract" in caplog.text


def test_a_table_that_quotes_a_record_in_a_cell_is_a_table(save):
    (moss,) = read_references(save("a.csv", 'title,abstract\nMoss,"See\nTY  - JOUR\nTI  - Pasted\nER  -"\n'))
    assert moss.title == "Moss"


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Ash B, Cole DE.", ["Ash, B.", "Cole, D.E."]),
        ("Ash, B., Cole, D. E., & Li, J.-H.", ["Ash, B.", "Cole, D. E.", "Li, J.-H."]),
        ("Bea M. Ash and Jan van der Berg", ["Ash, Bea M.", "van der Berg, Jan"]),
        ("van der Berg J; Ash B Jr; Černý Č", ["van der Berg, J.", "Ash, B., Jr", "Černý, Č."]),
        ("Ash B, Cole D, Moss Study Group", ["Ash, B.", "Cole, D.", "Moss Study Group"]),
        ("Ash, Bea; ASH, BEA; Larsen, LJ; Plato", ["Ash, Bea", "ASH, BEA", "Larsen, L.J.", "Plato"]),
        ("Department of Health, Education and Welfare", ["Department of Health, Education and Welfare"]),
        ("World Health Organization", ["World Health Organization"]),
    ],
)
def test_names_are_written_family_first(cell, names):
    assert list(map(family_first, split_authors(cell))) == names
    assert list(map(family_first, names)) == names


def test_a_citation_is_written_once_whatever_other_copies_said(tmp_path):
    fields = {"TY": "JOUR", "VL": "13", "SP": "1", "PY": "2018", "A1": ["Ash B"], **MOSS, "pages": "289-99"}
    write_references(tmp_path / "a.ris", [Document("1", "", "Moss", fields)])
    lines = (tmp_path / "a.ris").read_text(encoding="utf-8").splitlines()
    tags = ("AU", "A1", "PY", "VL", "SP", "EP")
    assert [line[6:] for line in lines if line[:2] in tags] == ["Ash, Bea", "Côle, Dan", "2019", "12", "289", "299"]
    assert "N1  - esir: VL (original) = 13" in lines


@pytest.mark.parametrize(
    "fields",
    [{"AN": "31", "DB": "Embase Medline"}, {"C2": "31"}, {"pubmed id": "0"}, {"Source": "Scopus", "Number": "1"}],
)
def test_a_field_that_may_mean_something_else_is_not_taken(fields):
    assert normalised(fields) == {}


@pytest.fixture(scope="module")
def managers(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("managers")
    with tarfile.open(data / "managers.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "managers"


def test_a_real_library_is_the_same_as_bibtex_and_as_ris(managers):
    bibtex, ris = (
        [(it.title, it.text.split(), citation(it)) for it in read_references(managers / f"zotero_export.{suffix}")]
        for suffix in ("bib", "ris")
    )
    assert len(bibtex) == 1000
    # Zotero gave its three conference papers another book title in each format.
    different = [(ours, theirs) for ours, theirs in zip(bibtex, ris, strict=True) if ours != theirs]
    assert len(different) == 3
    assert all(ours[2] | {"journal": ""} == theirs[2] | {"journal": ""} for ours, theirs in different)


def test_real_endnote_xml_gives_every_record(managers):
    documents = list(read_references(managers / "mendeley_export.xml"))
    counts = [sum(name in it.metadata for it in documents) for name in ("doi", "pages", "pmid")]
    assert (len(documents), sum(bool(it.text) for it in documents), counts) == (1233, 1128, [1064, 1195, 1233])


def test_one_search_has_the_same_citations_through_every_tool(data):
    def cited_in(name):
        documents = read_references(data / f"formats/citations/baseline_{name}")
        return {it.metadata["doi"]: [it.metadata.get(key) for key in ("year", "volume", "pages")] for it in documents}

    names = ("endnote.ris", "eppireviewer.ris", "rayyan.csv", "rayyan.ris", "refworks.ris", "zotero.csv", "zotero.ris")
    assert all(cited_in(name) == cited_in("excel.csv") for name in names)


def test_every_real_export_is_one_citation_to_an_independent_parser(data, tmp_path):
    for path in (data / "formats/citations").iterdir():
        documents = list(read_references(path))[:10]
        write_references(tmp_path / "out.ris", documents)
        text = (tmp_path / "out.ris").read_text(encoding="utf-8")
        for document, record, lines in zip(documents, rispy.loads(text), text.split("\nER  - "), strict=False):
            assert all(lines.count(f"\n{tag}  - ") <= 1 for tag in ("PY", "DO", "JO", "VL", "IS", "SP", "EP"))
            assert record.get("doi") == document.metadata.get("doi"), path.name
            assert len(record.get("authors", [])) == len(document.metadata.get("authors", [])), path.name
        assert len(rispy.loads(text)) == len(documents)


@pytest.mark.parametrize(("name", "tag"), [("a.enw", "%X"), ("a.ciw", "AB")])
def test_a_no_break_space_may_follow_a_tag(save, name, tag):
    assert next(read_references(save(name, SAMPLES[name].replace(f"{tag} ", f"{tag}\xa0")))).text == ABSTRACT


@pytest.mark.parametrize(("field", "keywords"), [("a b, c", ["a b", "c"]), ("a, b; c", ["a, b", "c"])])
def test_bibtex_keywords_are_a_list(save, field, keywords):
    (document,) = read_references(save("a.bib", f"@misc{{a, title = {{Moss}}, keywords = {{{field}}}}}"))
    assert document.metadata["keywords"] == keywords
