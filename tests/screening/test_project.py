import shutil
from dataclasses import astuple, replace

import pytest

import esir
from benchmarks.harness import ROOT
from esir import InputError, Screening
from esir.formats import read_references
from esir.screening import citation
from esir.screening.curves import text_chart

REFS, MORE = ROOT / "docs/examples/refs.ris", ROOT / "docs/examples/more.csv"


def written(path, text):
    path.write_text(text)
    return path


def test_files_are_merged_and_counted_on_every_back_end(location):
    with Screening.open(location) as screening:
        assert str(screening.add([REFS, MORE])) == "Read 24 references: 22 new, 2 duplicates merged."
        screening.know(include="10.5555/roofs.2", exclude=["sound insulation of planted walls"])
        screening.review.maybe(screening.review.next(1).ids[0])
    with Screening.open(location) as resumed:
        assert str(resumed.add([MORE, REFS])) == "Read 24 references: 0 new, 24 added before."
        assert astuple(resumed.prisma())[:9] == (24, {"more.csv": 10, "refs.ris": 14}, 2, 22, 3, 1, 1, 1, 19)


def test_a_duplicate_in_mid_review_keeps_the_decision_and_brings_its_abstract(screening):
    screening.add(REFS)
    bare = screening.find("10.5555/roofs.6")
    screening.review.judge(bare, False, note="no abstract")
    screening.add(MORE, labels="Included")
    assert screening.find("Peak flow from vegetated roofs in cloudbursts") == bare
    assert screening.index.get(bare).text.startswith("Flow from three vegetated roofs")
    assert (screening.review.marks()[0].verdict, screening.review.marks()[0].note) == ("nonrelevant", "no abstract")


def test_no_copy_loses_anything(screening, tmp_path, table):
    screening.add([REFS, MORE])
    assert screening.export(tmp_path / "all.csv", duplicates=True) == 24
    rows = table(tmp_path / "all.csv")
    originals = [it for path in (REFS, MORE) for it in read_references(path)]
    expected = [(it.title, it.text, it.metadata.get("included", ""), it.metadata.get("N1", "")) for it in originals]
    assert sorted((row["title"], row["abstract"], row["included"], row["N1"]) for row in rows) == sorted(expected)
    firsts = {row["id"]: row["doi"] for row in rows}
    assert sorted(firsts[row["esir_duplicate_of"]] for row in rows if row["esir_duplicate_of"]) == [
        "10.5555/roofs.1",
        "10.5555/roofs.6",
    ]


def test_clashing_ids_of_two_files_are_two_records(screening, tmp_path, table):
    screening.add(
        [written(tmp_path / "a.csv", "id,title\n1,Moss\n2,Ivy\n"), written(tmp_path / "b.csv", "id,title\n1,Fern\n")]
    )
    with pytest.raises(InputError, match="2 records have"):
        screening.find("1")
    screening.export(tmp_path / "out.csv")
    ids = {row["title"]: row["id (original)"] or row["id"] for row in table(tmp_path / "out.csv")}
    assert ids == {"Moss": "1", "Ivy": "2", "Fern": "1"}


def test_a_file_that_has_grown_adds_only_what_is_new(screening, tmp_path):
    screening.add(written(tmp_path / "a.csv", "title\nEditorial\nEditorial\n"))
    added = screening.add(written(tmp_path / "a.csv", "title,esir\nMoss,x\nEditorial,y\nEditorial,y\nEditorial,y\n"))
    assert (added.new, added.repeated) == (2, 2)
    assert screening.index.values("esir (original)") == {"y": 3, "x": 1}


@pytest.mark.parametrize("suffix", [".ris", ".csv", ".tsv", ".xlsx"])
def test_an_export_carries_the_review_to_a_new_folder(screening, tmp_path, suffix):
    def state(it):
        marks, notes = {mark.id: mark.verdict for mark in it.review.marks()}, it.review.notes()
        return sorted(
            (d.title, d.text, citation(d), marks.get(d.id, ""), notes.get(d.id, "")) for d in it.index.corpus().scan()
        )

    screening.add([REFS, MORE])
    for verdict, note in (("relevant", "=1+1"), ("nonrelevant", "two\nlines"), ("maybe", None)):
        screening.review.mark(screening.review.next(1).ids[0], verdict, note)
    screening.export(tmp_path / f"out{suffix}")
    with Screening.open(tmp_path / "copy") as copy:
        assert copy.add(tmp_path / f"out{suffix}").labelled == 3
        assert state(copy) == state(screening)
        assert all(mark.given for mark in copy.review.marks())


def test_an_export_can_hold_only_some_decisions(screening, tmp_path, table):
    screening.add(MORE, labels="included")
    assert screening.export(tmp_path / "out.csv", only="included") == 4
    assert {(row["included"], row["esir_decision"]) for row in table(tmp_path / "out.csv")} == {("1", "included")}


def test_labels_in_any_spelling_and_inclusion_wins_among_copies(screening, tmp_path):
    rows = ["Moss on wet stone walls,No", "Moss on wet stone walls,1.0", "Ivy,EXCLUDE", "Fern,Maybe", "Oak,", "Elm,NA"]
    added = screening.add(written(tmp_path / "a.csv", "\n".join(["title,keep", *rows])), labels="keep")
    assert [(it.theirs, it.ours) for it in added.differing] == [("excluded", "included")]
    assert [mark.verdict for mark in screening.review.marks()] == ["relevant", "nonrelevant", "maybe"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("title,keep\nMoss,1\nIvy,-1\n", r"bad.csv, record 2: keep is '-1'"), ("title,k\nMoss,1\n", "found: .*k")],
)
def test_a_bad_column_of_labels_adds_nothing(screening, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        screening.add([REFS, written(tmp_path / "bad.csv", text)], labels="keep")
    assert len(screening.index) == 0


def test_forgetting_a_record_erases_its_duplicates_and_keeps_them_out(screening, tmp_path):
    screening.add([REFS, MORE])
    screening.index.forget(documents=screening.find("10.5555/roofs.1"))
    stored = b"".join(path.read_bytes() for path in (tmp_path / "review").rglob("*") if path.is_file()).lower()
    assert b"three winters" not in stored
    assert screening.add(shutil.copy(MORE, tmp_path / "again.csv")).forgotten == 1
    assert screening.add(REFS).forgotten == 1
    with pytest.raises(InputError, match="no record has"):
        screening.find("Stormwater retention of sedum green roofs over three winters")


def test_a_new_file_withdraws_the_advice_to_stop_until_its_records_are_read(screening, tmp_path):
    screening.add(written(tmp_path / "a.csv", "\n".join(["title", *(f"Paper {n}" for n in range(200))])))
    first, *others = screening.index.corpus().ids()
    screening.review.judge_many({first: True, **dict.fromkeys(others[:-3], False)})
    assert screening.advice().stop
    screening.add(written(tmp_path / "b.csv", "title\nMoss\n"))
    assert not screening.advice().stop
    assert "because records were added" in screening.advice().message
    screening.review.judge(screening.find("Moss"), False)
    assert screening.advice().stop


def test_the_curve_follows_the_decisions(screening, tmp_path):
    screening.add(REFS)
    for verdict in ("relevant", "nonrelevant", "skipped", "relevant", "maybe"):
        screening.review.mark(screening.review.next(1).ids[0], verdict)
    assert screening.curve() == [(0, 0), (1, 1), (3, 2), (4, 2)]
    assert text_chart(screening.curve(), height=2).splitlines()[:2] == ["2 included │  ██", "         0 │████"]
    assert "records screened, of 14" in screening.plot(tmp_path / "curve.svg").read_text()


def test_an_ordinary_index_can_be_screened(make_index, sample_posts, tmp_path, table):
    screening = Screening(make_index(sample_posts), "space", query="space shuttle")
    (id,) = screening.review.next(1).ids
    screening.review.judge(id, True)
    assert (screening.prisma().identified, screening.advice().remaining) == (100, 99)
    screening.export(tmp_path / "out.csv", only="included")
    assert [(row["id"], row["label"]) for row in table(tmp_path / "out.csv")] == [(id, "sci.space")]


def test_a_record_from_a_newer_esir_is_refused(screening):
    screening.add(REFS)
    record = screening.index.get(screening.find("10.5555/roofs.1"))
    screening.index.add(replace(record, metadata={"esir": {**record.metadata["esir"], "version": 3}}))
    with pytest.raises(esir.FormatVersionError):
        screening.add(MORE)


def test_one_library_exported_by_several_programs_merges_into_itself(screening, data):
    names = ("baseline.ris", "baseline.xlsx", "baseline_citavi.ris", "baseline_refworks.tsv")
    added = screening.add(data / "formats/citations" / name for name in names)
    assert (added.new, added.duplicates) == (100, 300)


def test_two_files_of_one_name_are_two_searches(screening, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
    files = [written(tmp_path / it / "saved.csv", f"title\nMoss on wet stone walls\nIvy {it}\n") for it in "ab"]
    assert str(screening.add([*files, files[0]])) == "Read 4 references: 3 new, 1 duplicate merged."
    assert screening.add(files[::-1]).repeated == 4
    assert screening.prisma().sources == {"saved.csv": 2, "saved.csv (2)": 2}


@pytest.mark.parametrize("duplicates", [False, True])
def test_its_own_export_brings_back_decisions_and_no_records(screening, tmp_path, duplicates):
    screening.add([REFS, MORE])
    before, path = screening.prisma(), tmp_path / "out.csv"
    screening.export(path, duplicates=duplicates)
    written(path, path.read_text().replace(",Editorial,,,", ",Editorial,,excluded,"))
    screening.add(path)
    assert screening.prisma() == replace(before, screened=2, excluded=2, unscreened=20)


def test_a_placeholder_is_no_abstract_and_a_field_is_not_taken_twice(screening, tmp_path, table):
    scopus = "Title,Abstract,Source title\nRunoff from sedum roofs in winter,[No abstract available],Roofs\n"
    other = "Title,Abstract,Source Title\nRunoff from sedum roofs in winter,Frozen roofs hold little.,ROOFS\n"
    screening.add(written(tmp_path / "scopus.csv", scopus))
    id = screening.find("Runoff from sedum roofs in winter")
    assert screening.index.get(id).text == ""
    screening.add(written(tmp_path / "other.csv", other))
    assert screening.index.get(id).text == "Frozen roofs hold little."
    screening.export(tmp_path / "out.ris")
    assert (tmp_path / "out.ris").read_text().lower().count("  - roofs") == 1
    screening.export(tmp_path / "copies.csv", duplicates=True)
    assert table(tmp_path / "copies.csv")[0]["abstract"] == "[No abstract available]"
