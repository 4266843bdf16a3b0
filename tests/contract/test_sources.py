"""Each document's source is remembered: clashes are refused, and what has left a source is found."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

import esir
from esir import Document
from esir.index.sources import ClashError

FRUIT = {"1": "apple pie", "2": "pear tart", "3": "plum jam", "4": "fig roll"}


def table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("id,text\n" + "".join(f"{id},{text}\n" for id, text in rows.items()))
    return path


def notes(folder, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text)
    return folder


def held(index):
    return {document.id: document.text for document in index.corpus().scan()}


def test_a_clash_is_refused_and_then_both_are_kept_for_good(location, tmp_path, run_cli):
    first = table(tmp_path / "a.csv", {"1": "apple pie"})
    second = table(tmp_path / "b.csv", {"0": "coal mine", "1": "nuclear reactor"})
    run_cli("index", location, first)
    refused = run_cli("index", location, second)
    assert refused.code == 2 and all(word in refused.err for word in ("a.csv", "b.csv", "--keep-both", "--replace"))
    index = esir.open(location)
    assert held(index) == {"1": "apple pie"}

    assert "'b.csv:1'" in run_cli("index", location, second, "--keep-both").err
    table(second, {"0": "coal mine", "1": "fusion reactor"})
    again = json.loads(run_cli("index", location, second, "--sync", "--json").out)
    assert (again["replaced"], again["replaced_ids"], again["removed"]) == (2, ["0", "b.csv:1"], [])
    assert held(index) == {"0": "coal mine", "1": "apple pie", "b.csv:1": "fusion reactor"}

    index.forget(documents="b.csv:1")
    assert index.load(second, on_clash="replace").forgotten == ("b.csv:1",) and index.get("1").text == "apple pie"


def test_of_two_clashing_loads_at_once_one_is_refused(make_index, tmp_path):
    location, files = make_index().location, [table(tmp_path / name, {"1": name}) for name in ("a.csv", "b.csv")]
    with ThreadPoolExecutor(2) as threads:
        loads = [threads.submit(esir.open(location).load, file) for file in files]
    assert {type(load.exception()) for load in loads} == {type(None), ClashError}


def test_add_replaces_by_id_and_says_what(make_index, tmp_path, caplog):
    index = make_index()
    index.load(table(tmp_path / "a.csv", FRUIT))
    loaded = index.add(esir.read(table(tmp_path / "b.csv", {"1": "nuclear reactor", "2": "pear tart", "9": "new"})))
    assert (loaded.replaced, loaded.clashed, index.get("1").text) == (("1", "2"), ("1",), "nuclear reactor")
    assert "b.csv replaced 1 document" in caplog.text
    assert index.add([Document("3", "other"), Document("8", "new")]).replaced == ("3",)


def test_folders_of_one_name_and_files_of_one_load_clash(make_index, tmp_path):
    index = make_index()
    index.load(notes(tmp_path / "2023/notes", {"a": "apple"}))
    later = notes(tmp_path / "2024/notes", {"a": "atom"})
    tables = [table(tmp_path / "both" / name, {"1": name}).parent for name in ("a.csv", "b.csv")]
    for source in (later, tables[0]):
        with pytest.raises(ClashError):
            index.load(source)
    assert len(index) == 1
    assert index.load(later, tables[0], on_clash="keep-both").renamed == ("2024/notes/a.txt", "b.csv:1")
    assert index.load(later, tables[0]).added == 3 and len(index) == 4


def test_a_source_that_was_deleted_keeps_its_ids_and_documents(make_index, tmp_path):
    index = make_index()
    index.load(table(tmp_path / "a.csv", FRUIT))
    (tmp_path / "a.csv").unlink()
    with pytest.raises(ClashError):
        index.load(table(tmp_path / "b.csv", {"1": "nuclear reactor", "2": "pear tart"}))
    assert index.load(table(tmp_path / "b.csv", {"2": "pear tart"}), sync=True).removed == ()
    assert held(index) == FRUIT


def test_removed_and_renamed_files_and_edited_rows_are_reported_and_synced(location, tmp_path, run_cli):
    folder = notes(tmp_path / "notes", {"kept": "kiwi", "removed": "rye", "renamed": "rice"})
    (folder / "rows.csv").write_text("text\nfirst draft\n")
    hidden = table(folder / ".hidden" / "more.csv", {"h": "hops"})
    run_cli("index", location, folder, notes(tmp_path / "notes2", {"other": "oats"}), hidden)
    (folder / "removed.txt").unlink()
    (folder / "renamed.txt").rename(folder / "named.txt")
    (folder / "rows.csv").write_text("text\nsecond draft\n")
    told = run_cli("index", location, folder).err
    assert "3 documents" in told and "--sync" in told and len(esir.open(location)) == 8
    assert "Removed 3 documents" in run_cli("index", location, folder, "--sync").err
    assert sorted(held(esir.open(location)).values()) == ["hops", "kiwi", "oats", "rice", "second draft"]


@pytest.mark.parametrize("target", ["elsewhere/notes", "memos"])
def test_a_moved_or_renamed_folder_is_the_same_source(make_index, tmp_path, target):
    index, folder = make_index(), notes(tmp_path / "notes", FRUIT)
    index.load(folder)
    (tmp_path / "elsewhere").mkdir()
    folder = notes(folder.rename(tmp_path / target), {"1": "apple crumble"})
    (folder / "2.txt").unlink()
    stale = index.load(folder).stale
    assert "notes/2.txt" in stale and index.load(folder, sync=True).removed == stale
    assert sorted(held(index).values()) == ["apple crumble", "fig roll", "plum jam"]


def test_a_member_that_left_an_archive_is_stale(make_index, tmp_path):
    index = make_index()
    for names in (["a", "b"], ["a"]):
        with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
            for name in names:
                archive.writestr(f"posts/{name}.txt", name * 3)
        loaded = index.load(tmp_path / "posts.zip")
    assert loaded.stale == ("posts/b.txt",)


def test_row_numbers_that_have_shifted_are_refused(make_index, tmp_path):
    index = make_index()
    index.load(table(tmp_path / "a.csv", FRUIT))
    with pytest.raises(ClashError, match="row numbers"):
        index.load(table(tmp_path / "a.csv", {"1": FRUIT["4"]}), sync=True)
    shifted = table(tmp_path / "a.csv", dict(enumerate(["lime curd", *FRUIT.values()], 1)))
    with pytest.raises(ClashError, match="row numbers"):
        index.load(shifted)
    assert held(index) == FRUIT and index.load(shifted, on_clash="replace").added == 5


def test_documents_with_no_source_are_adopted_only_by_a_file_that_mostly_agrees(make_index, tmp_path):
    index = make_index([Document(id, text) for id, text in FRUIT.items()])
    with pytest.raises(ClashError, match="no recorded source"):
        index.load(table(tmp_path / "b.csv", {"1": "nuclear reactor"}))
    loaded = index.load(table(tmp_path / "a.csv", {"1": "apple crumble", "2": "pear tart", "3": "plum jam"}), sync=True)
    assert (loaded.clashed, loaded.unsourced, len(index)) == ((), 1, 4)


def test_sources_outlast_other_writes_and_an_upgrade(make_index, tmp_path):
    index = make_index()
    index.load(table(tmp_path / "a.csv", FRUIT))
    index.add([Document(f"x{number}", "filler") for number in range(20)])
    index.forget(documents="4")
    index.upgrade()
    assert index.load(table(tmp_path / "a.csv", {"1": "apple pie"}), sync=True).removed == ("2", "3")


def test_emptying_an_index_keeps_its_reviews_and_tombstones(location, tmp_path, run_cli):
    source = table(tmp_path / "a.csv", FRUIT)
    run_cli("index", location, source)
    index = esir.open(location)
    index.review("jam", name="mine", strategy="rocchio").judge("3", True)
    index.forget(documents="4")
    assert run_cli("drop", location, "--keep-reviews").code == 0 and len(index) == 0
    assert index.load(source).forgotten == ("4",)
    assert index.review(name="mine").judgments().relevant == ["3"]


def test_documents_bring_their_own_vectors(make_index):
    index = make_index([Document("x", "east", vector=[3, 0]), Document("y", "north", vector=[0, 1])])
    index.add(Document("z", "between", vector=[3, 4]))
    hits = index.search(esir.Query({}, mode="dense", vector=(1.0, 0.0)))
    assert [(hit.id, round(hit.score, 4)) for hit in hits] == [("x", 1), ("z", 0.6), ("y", 0)]
    for odd in (Document("w", "none"), Document("w", "wide", vector=[1, 2, 3])):
        with pytest.raises(esir.InputError, match=r"'w' has .* needs one of 2"):
            index.add(odd)
    with pytest.raises(esir.InputError, match="new index"):
        make_index([Document("a", "salt")]).add(Document("b", "pepper", vector=[1, 0]))
