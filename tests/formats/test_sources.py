import bz2
import gzip
import lzma
import shutil
import subprocess
import sys
import tarfile

import pytest

from esir.errors import InputError, LimitError
from esir.formats import decoding, read, sources

LINES = '{"id": "a", "text": "moss"}\n{"id": "b", "text": "fern"}\n'


@pytest.fixture
def notes(save):
    save("notes/plants/moss.txt", "Moss grows.\n")
    save("notes/more.jsonl.gz", gzip.compress(LINES.encode()))
    save("notes/.git/config", "hidden")
    save("notes/photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    save("notes/rows.csv", "id,text\nc,reed\n")
    return save("notes/memo.md", "Subject:\tPonds").parent


@pytest.mark.parametrize("packing", [None, "zip", "tar", "gztar", "bztar", "xztar"])
def test_a_folder_and_its_archive_give_the_same_documents(notes, packing, caplog):
    source = shutil.make_archive(notes.with_name("packed"), packing, notes.parent, "notes") if packing else notes
    before = sorted(notes.parent.rglob("*"))
    assert [(document.id, document.text, document.metadata) for document in read(source)] == [
        ("notes/memo.md", "Subject:\tPonds", {"label": "notes"}),
        ("a", "moss", {}),
        ("b", "fern", {}),
        ("notes/plants/moss.txt", "Moss grows.", {"label": "plants"}),
        ("c", "reed", {}),
    ]
    assert "photo.png: skipped" in caplog.text
    assert sorted(notes.parent.rglob("*")) == before


def test_files_of_one_name_in_two_folders_differ_in_id(save):
    first, second = save("2023/report.txt", "moss"), save("2024/report.txt", "fern")
    assert [next(read(source)).id for source in (first, first.parent, second.parent)] == [
        "2023/report.txt",
        "2023/report.txt",
        "2024/report.txt",
    ]


def test_a_link_back_up_the_tree_is_not_followed(save):
    folder = save("notes/a.txt", "moss").parent
    (folder / "loop").symlink_to(folder)
    assert [document.id for document in read(folder)] == ["notes/a.txt"]


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_is_read_unless_cut_short(save, suffix, codec):
    packed = codec.compress(LINES.encode())
    assert [document.id for document in read(save(f"a.jsonl.{suffix}", packed))] == ["a", "b"]
    with pytest.raises(InputError, match=r"cannot read .*cut\.jsonl"):
        list(read(save(f"cut.jsonl.{suffix}", packed[:-6])))


@pytest.mark.parametrize("keep", [515, 1024, 1100])
def test_a_tar_that_is_cut_short_is_refused(save, tmp_path, keep):
    with tarfile.open(tmp_path / "whole.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for name in "ab":
            archive.add(save(f"{name}.txt", "moss grows"), f"{name}.txt")
    with pytest.raises(InputError, match=r"cannot read .*cut\.tar"):
        list(read(save("cut.tar", (tmp_path / "whole.tar").read_bytes()[:keep])))


@pytest.mark.parametrize("packing", ["gz", "zip", "gztar"])
def test_a_file_that_unpacks_past_the_limit_is_refused(save, monkeypatch, packing):
    monkeypatch.setattr(sources, "UNPACKED_BYTES", 1000)
    plain = save("in/a.jsonl", "\n" * 2_000_000)
    if packing == "gz":
        packed = save("a.jsonl.gz", gzip.compress(plain.read_bytes()))
    else:
        packed = shutil.make_archive(plain.parent, packing, plain.parent)
    with pytest.raises(LimitError, match="unpacks to more than"):
        read(packed)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.pdf", "%PDF-1.7", {}, "cannot tell the format of .*a.pdf"),
        ("a.csv", "id,text\n1,a\n", {"format": "xml"}, "unknown format 'xml'"),
        ("a.csv", "id,text\n1,a\n", {"encoding": "rot13"}, "unknown encoding"),
        ("a.csv", "id,text\n", {}, "holds no documents"),
        ("a.csv", "id,text\n1,a\n".encode("utf-16-le"), {}, "--encoding utf-16-le"),
        ("a.csv", b"id,text\n1,a\n2,caf\xe9\n", {"encoding": "utf-8"}, "line 3: this is not utf-8"),
        ("a.zip", "not a zip", {}, "cannot read .*a.zip"),
        ("a.xlsx", "not a workbook", {}, "cannot read .*a.xlsx"),
        ("a.ris", "Moss grows.", {}, "no records in the ris format"),
        ("a.txt", "a" * 5_000_001, {}, "a.txt is longer than the limit"),
    ],
    ids=range(10),
)
def test_a_bad_source_raises_at_the_call(save, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(save(name, content), **options)


def test_a_missing_path_and_an_empty_folder_raise_at_the_call(tmp_path):
    with pytest.raises(InputError, match="no such file or folder"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match="holds no documents"):
        read(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_characters_and_line_ends_survive_the_edges_of_blocks(save, monkeypatch, encoding):
    for module in (sources, decoding):
        monkeypatch.setattr(module, "BLOCK_BYTES", 64)
    texts = [f"é ž {'語' * size}" for size in range(1, 60)]
    content = "id,text\r\n" + "".join(f"{number},{text}\r\n" for number, text in enumerate(texts))
    assert [document.text for document in read(save("a.csv", content.encode(encoding)))] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["é", "OTTO verkauft Möbel", "“Moss” – 5 €", "\x1b[1mcafé\x1b[0m\x08 au lait"])
def test_short_and_odd_text_is_decoded(save, text, encoding):
    assert next(read(save("a.txt", text.encode(encoding)))).text == text


def test_a_guessed_encoding_is_reported_and_can_be_overruled(save, caplog):
    path = save("a.csv", "id,text\n1,мох\n".encode("cp1251"))
    assert next(read(path, encoding="cp1251")).text == "мох"
    assert not caplog.text
    read(path)
    assert "read as Windows-1252" in caplog.text


def test_importing_the_readers_loads_no_heavy_library():
    heavy = ("numpy", "chardet", "pandas", "bibtexparser", "openpyxl", "python_calamine", "tarfile")
    code = f"import sys, esir.formats; print([name for name in {heavy} if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
