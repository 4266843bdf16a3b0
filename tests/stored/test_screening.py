"""screening-1 was written by release 0.1.0, from refs.ris, more.csv and screening-1-trials.csv (as trials.csv).

It has two reviews over the same records. One of its records is a conference abstract merged with its article, and
"Moss carpets on north facing slopes" is forgotten.
"""

import shutil
from pathlib import Path

import pytest

from benchmarks.harness import ROOT
from esir import Screening

HERE = Path(__file__).parent
EXAMPLES = [ROOT / "docs/examples" / name for name in ("refs.ris", "more.csv")]
TWICE = "Green roof substrates and nutrient leaching"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(HERE / "screening-1", tmp_path / "review")


def decisions(screening):
    return [screening.standing(screening.find(f"10.5555/roofs.{number}")).status for number in (1, 4, 6)]


@pytest.mark.parametrize("names", [("screening", "bees"), ("bees", "screening")])
def test_both_reviews_open_whole_and_the_hidden_article_comes_up(folder, names):
    expected = {"screening": ["included", "excluded", "maybe"], "bees": ["excluded", "included", "unscreened"]}
    for name in names:
        with Screening.open(folder, name=name) as screening:
            counts = screening.prisma()
            assert decisions(screening) == expected[name]
            assert (counts.sources, counts.records) == ({"more.csv": 10, "refs.ris": 14, "trials.csv": 3}, 25)
    with Screening.open(folder) as screening:
        twins = {it.metadata["year"]: screening.standing(it.id).status for it in screening.search(TWICE)}
        assert twins == {2019: "excluded", 2020: "unscreened"}
        assert screening.notes(screening.find("10.5555/roofs.1")) == {"": "key paper"}


def test_its_files_and_its_export_add_nothing_and_the_forgotten_stays_out(folder, tmp_path):
    trials = shutil.copy(HERE / "screening-1-trials.csv", tmp_path / "trials.csv")
    with Screening.open(folder) as screening:
        before = screening.prisma()
        added = screening.add([*EXAMPLES, trials, HERE / "screening-1-export.csv"])
        assert (added.new, added.duplicates, added.forgotten, added.differing) == (0, 0, 1, ())
        assert screening.prisma() == before
        assert screening.export(shutil.copy(HERE / "screening-1-export.csv", tmp_path)) == 25


def test_what_one_review_changes_stays_as_it_was_in_the_other(folder, tmp_path):
    (tmp_path / "new.csv").write_text("title,doi\nHoney from city roofs,\n,10.5555/roofs.4\n")
    with Screening.open(folder) as screening:
        bees = Screening(screening.index, "bees")
        before = screening.prisma(), decisions(screening)
        bees.add(tmp_path / "new.csv")
        bees.remove_source("more.csv")
        assert (screening.prisma(), decisions(screening)) == before
        assert (bees.prisma().identified, decisions(bees)) == (19, ["excluded", "included", "unscreened"])


def test_a_review_that_is_started_later_has_none_of_the_records(folder):
    with Screening.open(folder, name="later") as later:
        assert (later.prisma().records, Screening(later.index).prisma().records) == (0, 25)


def test_forgetting_an_old_record_keeps_no_namesake_out(folder, tmp_path):
    title = "Ivy on brick walls of old warehouses"
    (tmp_path / "new.csv").write_text(f"title,authors\n{title},Eyre F\n{title},Gold H\n")
    with Screening.open(folder) as screening:
        screening.index.forget(documents=title)
        added = screening.add(tmp_path / "new.csv")
        assert (added.forgotten, added.new) == (1, 1)


def test_the_old_file_tells_the_forgotten_paper_from_its_namesake(folder, tmp_path, caplog):
    (tmp_path / "new.csv").write_text("title,authors,year\nMoss carpets on north facing slopes,Gold H,1971\n")
    trials = shutil.copy(HERE / "screening-1-trials.csv", tmp_path / "trials.csv")
    with Screening.open(folder) as screening:
        assert screening.add(tmp_path / "new.csv").forgotten == 1
        assert "left out 'Moss carpets on north facing slopes'" in caplog.text
        added = screening.add([tmp_path / "new.csv", trials])
        assert (added.forgotten, added.new) == (1, 1)
        assert screening.index.get(screening.find("Moss carpets on north facing slopes")).metadata["year"] == 1971


def test_an_export_starts_with_the_columns_that_it_had(folder, tmp_path):
    with Screening.open(folder) as screening:
        screening.export(tmp_path / "now.csv")
    then, now = (
        path.read_text("utf-8-sig").splitlines()[0].split(",")
        for path in (HERE / "screening-1-export.csv", tmp_path / "now.csv")
    )
    assert now[:9] == then[:9]
    assert sorted(now[: len(then)]) == sorted(then)
