import os
import signal
import subprocess
import sys

import openpyxl
import pytest

import esir
from esir.errors import InputError
from esir.formats import read, read_run, write_references, write_run, write_table
from esir.formats.files import make_folder
from esir.records import Document

PMC = "PMC - PMC1\nPMID- 11\nTI  - Moss\nAB  - It grows.\n\nPMC - PMC2\nTI  - Ponds\n\n"
PUBMED = "PMID- 13\nOWN - NLM\nTI  - Roofs\nPMC - PMC3\nSO  - Roofs. 2019.\n\nPMID- 14\nOWN - NLM\nTI  - Bees\n\n"
TITLES = {"11": "Moss", "PMC2": "Ponds", "13": "Roofs", "14": "Bees"}


@pytest.mark.parametrize("name", ["pmc_result.txt", "a.nbib", "a.ris"])
@pytest.mark.parametrize("content", [PMC + PUBMED, PUBMED + PMC, (PMC + PUBMED).replace("\n", "\n\n")])
def test_medline_records_may_start_with_pmc(save, name, content):
    assert {document.id: document.title for document in read(save(name, content))} == TITLES


def test_only_a_real_index_is_skipped_and_it_is_named(save, tmp_path, caplog):
    save("docs/settings/esir.json", '{"theme": "dark"}')
    save("docs/settings/a.txt", "moss")
    with esir.create(tmp_path / "docs/index") as index:
        index.add([Document("x", "ponds")])
    assert [document.id for document in read(tmp_path / "docs")] == ["docs/settings/a.txt"]
    assert "index: skipped, since it is an esir index" in caplog.text
    assert [document.text for document in read(tmp_path / "docs/settings")] == ["moss"]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [("csv", b"title,x\ncaf\xe9,1\n"), ("json", b"[1]"), ("pdf", b"%PDF"), ("txt", b"caf\xe9 "), ("jsonl", b"{")],
)
def test_a_files_name_cannot_steer_the_terminal(save, tmp_path, caplog, suffix, content):
    save("docs/a.txt", "moss")
    save(f"docs/b\x1b[2J\x9b\u202e.{suffix}", content)
    try:
        list(read(tmp_path / "docs"))
        messages = caplog.messages
    except InputError as error:
        messages = [str(error)]
    assert messages
    assert all(message.isprintable() and r"b\x1b[2J" in message for message in messages)


def test_each_documents_file_is_known(save, tmp_path, monkeypatch):
    save("docs/a.csv", "id,text\n1,moss\n2,ponds\n")
    save("docs/sub/b.txt", "roofs")
    monkeypatch.chdir(tmp_path / "docs")
    for source in (".", "../docs/", tmp_path / "docs"):
        reading = read(source)
        assert [reading.file for _ in reading] == [
            str(tmp_path / "docs" / it) for it in ("a.csv", "a.csv", "sub/b.txt")
        ]
    assert read("a.csv").file == str(tmp_path / "docs/a.csv")


def test_a_column_option_that_cannot_apply_is_reported(save, caplog):
    list(read(save("a.nbib", PMC), text_column="Summary"))
    assert "has no columns, so Summary was not used" in caplog.text


@pytest.mark.parametrize("stray", ["Z1048576", "XFD1048576", "XFD1"])
def test_a_stray_cell_far_down_a_sheet_takes_no_memory(tmp_path, stray):
    book = openpyxl.Workbook()
    for row in [("id", "text", "year"), (1, "moss", 2019.0), *((n, "ponds", None) for n in range(2, 200))]:
        book.active.append(row)
    book.active[stray] = " "
    book.save(tmp_path / "a.xlsx")
    code = (
        "import esir, sys; first, *others = esir.read(sys.argv[1]); print(first, len(others));"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    result = subprocess.run([sys.executable, "-c", code, tmp_path / "a.xlsx"], capture_output=True, text=True)
    documents, kilobytes = result.stdout.splitlines()
    assert documents == f"{Document('1', 'moss', '', {'year': '2019'})} 198"
    assert int(kilobytes) < 120_000


@pytest.mark.parametrize("letter", ["a", "😀", "\x01"])
def test_a_cell_too_long_for_excel_is_cut_and_says_so(tmp_path, caplog, letter):
    assert write_table(tmp_path / "a.xlsx", ["id", "text"], [["1", letter * 40_000], ["2", "b" * 32_767]]) == 1
    _, (_, long), (_, whole) = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    assert 32_700 < len(long.encode("utf-16-le")) // 2 <= 32_767
    assert long.endswith("too long for a workbook's cell]")
    assert whole == "b" * 32_767
    assert "cut 1 cell(s)" in caplog.text


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_signal_during_an_export_leaves_no_file(tmp_path, suffix):
    code = f"""
import os, signal, sys
from esir.formats import write_table
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
def rows():
    yield ["private"]
    signal.raise_signal({signal.SIGTERM.value})
try:
    write_table("a.{suffix}", ["text"], rows())
except SystemExit as stop:
    os._exit(stop.code)  # so that no exit handler tidies up
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment).returncode == 143
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["ris", "csv", "xlsx"])
def test_a_new_export_is_private_and_one_that_was_shared_stays_so(tmp_path, suffix):
    path = make_folder(tmp_path / "out") / f"a.{suffix}"
    write_references(path, [Document("1", "moss")])
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    path.chmod(0o640)
    write_references(path, [Document("1", "moss")])
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_run_given_as_scores_is_written_in_their_order(tmp_path):
    write_run(tmp_path / "a.run", {"q": {"bad": 1.0, "good": 9.0}})
    assert read_run(tmp_path / "a.run") == {"q": ["good", "bad"]}


def test_an_encoding_given_for_a_workbook_is_reported(tmp_path, caplog):
    write_table(tmp_path / "a.xlsx", ["id", "query"], [["1", "moss"]])
    esir.read_topics(tmp_path / "a.xlsx", encoding="cp1251")
    assert "'cp1251' was not used" in caplog.text
