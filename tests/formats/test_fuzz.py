"""Whatever the bytes, a reader gives records or a one-line EsirError; and what is written is read back."""

import gzip
import io
import os
import re
import tarfile
import zipfile

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from esir.errors import EsirError
from esir.formats import (
    read,
    read_qrels,
    read_references,
    read_run,
    read_table,
    read_topics,
    write_qrels,
    write_references,
    write_run,
    write_table,
)
from esir.formats.bibliography import is_empty
from esir.records import Document

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=int(os.getenv("ESIR_FUZZ", "100")))

TABLE = b'id,title,abstract,authors,year\n1,Moss,"It grows,\nslowly",Ash B; Cole D,2019\n2,Ponds,They freeze,,\n'
SAMPLES = {
    "a.csv": (read_references, TABLE),
    "a.tsv": (read, TABLE.replace(b",", b"\t")),
    "a.ris": (read, b'TY  - JOUR\nTI  - Moss\nAU  - Ash\nAB  - It\ngrows\nN1  - esir: note = "a"\nER  - \n'),
    "a.nbib": (read, b"PMID- 1\nTI  - Moss\n      grows\nAU  - Ash B\nLID - 10.1000/a [doi]\n\nPMID- 2\n"),
    "a.bib": (
        read_references,
        b'@string{j = "B"}\n@article{a, title = {M\\"{o}ss}, author = {A, B and C D}, journal = j}',
    ),
    "a.enw": (read_references, b"%0 Book\n%A Ash B\n%T Moss\ngrows\n%P 1-2\n"),
    "a.xml": (read_references, b"<xml><records><record><title><style>a</style></title></record></records></xml>"),
    "a.ciw": (read_references, b"FN x\nVR 1.0\nPT J\nAU Ash, B\n   Cole, D\nTI Moss\nER\nEF"),
    "a.jsonl": (read_references, b'{"id": 1, "text": "a", "authors": ["b"], "metadata": {"year": 1e3}}\n'),
    "a.json": (read, b'[{"id": "a", "title": "b"}, {"text": NaN}]'),
    "a.trec": (read, b"<DOC>\n<DOCNO>a</DOCNO><HEAD>b &#38; c</HEAD>\n<TEXT>d</TEXT></DOC>\n"),
    "101": (read, b"From: a@example.org\nSubject: b\n c\n\nd\n-- \ne\n\n[f]\n"),
    "topics.txt": (read_topics, b"<top>\n<num> Number: 051\n<title> a\n</top>\n"),
    "topics.tsv": (read_topics, b"1\ta\n2\tb\n"),
    "qrels.txt": (read_qrels, b"1 0 a 1\n1 0 b 0\n"),
    "qrels.tsv": (read_qrels, b"query-id\tcorpus-id\tscore\n1\ta\t1\n"),
    "run": (read_run, b"1 Q0 a 1 2.5 r\n1 Q2 b%20 2 1 r\n"),
}
PIECES = [
    *(bytes([byte]) for byte in b'\n\r\t ,;|"<>{}[]\\\0-#\xff'),
    b"\xef\xbb\xbf",
    b"\\ud800",
    b"ER  - \n",
    b"9" * 5000,
]
edits = st.lists(
    st.tuples(st.integers(0, 10_000), st.integers(0, 12), st.sampled_from([b"", *PIECES]) | st.binary(max_size=4)),
    min_size=1,
    max_size=5,
)
texts = st.text(st.sampled_from("a1 ,;\t\n\"'=-#_é") | st.characters(exclude_categories=["Cs", "Cc"]), max_size=12)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def undated(workbook):
    """A workbook's bytes with a fixed time of writing, so that the same edits do the same damage in every run."""
    packed = io.BytesIO()
    with zipfile.ZipFile(workbook) as source, zipfile.ZipFile(packed, "w") as archive:
        for name in source.namelist():
            content = re.sub(rb"\d{4}-\d\d-\d\dT[\d:]{8}", b"2020-01-01T00:00:00", source.read(name))
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


@pytest.fixture(scope="module")
def samples(folder):
    tarred, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("é/a.csv")
        member.size = len(TABLE)
        archive.addfile(member, io.BytesIO(TABLE))
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), TABLE, zipfile.ZIP_DEFLATED)
    write_table(folder / "a.xlsx", ["id", "text"], [[1, "moss"]])
    return SAMPLES | {
        "a.tar": (read, tarred.getvalue()[:3072]),
        "a.tgz": (read, gzip.compress(tarred.getvalue(), mtime=0)),
        "a.zip": (read, zipped.getvalue()),
        "a.xlsx": (read, undated(folder / "a.xlsx")),
    }


@pytest.mark.parametrize("name", [*SAMPLES, "a.tar", "a.tgz", "a.zip", "a.xlsx"])
@seeded
@given(edits=edits)
def test_a_damaged_file_gives_records_or_one_clear_line(folder, samples, name, edits):
    reader, content = samples[name]
    for position, length, piece in edits:
        position %= len(content) + 1
        content = content[:position] + piece + content[position + length :]
    (folder / name).write_bytes(content)
    try:
        assert list(reader(folder / name))
    except EsirError as error:
        assert name in str(error)
        assert "\n" not in str(error)


@pytest.mark.parametrize("suffix", ["ris", "csv", "tsv", "xlsx"])
@settings(seeded, max_examples=seeded.max_examples // 2)
@given(rows=st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=3))
def test_exported_references_come_back(folder, suffix, rows):
    assume(not any(part.strip() and is_empty(part) for row in rows for part in row[:2]))  # such as NA
    documents = [Document(f"d{number}", text, title) for number, (title, text, _) in enumerate(rows)]
    notes = {f"d{number}": {"note": note} for number, (_, _, note) in enumerate(rows)}
    write_references(folder / f"out.{suffix}", documents, notes)
    back = list(read_references(folder / f"out.{suffix}"))
    assert [(d.id, d.title.split(), d.text.split()) for d in back] == [
        (d.id, d.title.split(), d.text.split()) for d in documents
    ]
    assert [d.metadata.get("note", "").strip() for d in back] == [note.strip() for _, _, note in rows]


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@seeded
@given(rows=st.lists(st.tuples(texts, texts), max_size=4))
def test_a_written_table_comes_back(folder, suffix, rows):
    write_table(folder / f"out.{suffix}", ["id", "a", "b"], [(number, *row) for number, row in enumerate(rows)])
    back = read_table(folder / f"out.{suffix}", columns=["id"]).rows
    assert [cells[1:] for _, cells in back] == [[cell.strip() for cell in row] for row in rows]


@seeded
@given(run=st.dictionaries(st.text(min_size=1), st.lists(st.text(min_size=1), min_size=1, unique=True), min_size=1))
def test_a_written_run_and_its_qrels_come_back(folder, run):
    qrels = {topic: dict.fromkeys(documents, 1) for topic, documents in run.items()}
    write_qrels(folder / "out.qrels", qrels)
    assert read_qrels(folder / "out.qrels") == qrels
    write_run(folder / "out.run", run, "name")
    assert read_run(folder / "out.run") == run
