import shutil
import subprocess
import sys

import pytest

import esir
from esir import Document, InputError, Screening

MOSS = {"title": "Moss growth on wet stone walls", "authors": "Ash B", "year": 2019, "doi": "10.5555/moss"}
IVY, FERN = "Ivy on old brick walls", "Ferns of the north coast"


def test_an_identical_download_counts_once_and_another_of_its_name_counts_in_full(screening, file, tmp_path):
    first = file("savedrecs.csv", MOSS, IVY)
    screening.add(first)
    assert screening.add(shutil.copy(first, tmp_path / "savedrecs (1).csv")).repeated == 2
    screening.add(file("savedrecs.csv", MOSS, FERN))
    assert (screening.prisma().identified, screening.prisma().duplicates) == (4, 1)


def test_a_source_is_described_removed_and_added_again(screening, file):
    screening.add(file("a.csv", MOSS), database="Scopus")
    screening.add(second := file("b.csv", MOSS, IVY))
    screening.describe_source("b.csv", database="Embase", date="2024-03-31")
    assert [(it.database, it.date, it.references) for it in screening.sources()] == [
        ("Scopus", "", 1),
        ("Embase", "2024-03-31", 2),
    ]
    screening.know(include=[MOSS["doi"], IVY])
    assert "1 record left the review, 1 of them decided" in str(screening.remove_source("embase"))
    assert screening.prisma().rows()[:3] == [("Records identified", 1), ("from Scopus", 1), ("Duplicates removed", 0)]
    screening.add(second)
    screening.remove_source("a.csv")
    assert (screening.prisma().identified, screening.prisma().included) == (2, 2)
    with pytest.raises(InputError, match=r"no source has .*b\.csv"):
        screening.remove_source("a.csv")


def test_a_review_owns_its_records_even_when_it_is_renamed(location, file):
    with Screening.open(location) as first:
        first.add(file("a.csv", MOSS))
        second = Screening(first.index, "second")
        second.add(file("b.csv", MOSS, IVY))
        first.review.rename("first")
        assert (first.prisma().identified, second.prisma().identified, second.prisma().duplicates) == (1, 2, 0)
        assert (len(first.review.next(5)), first.review.progress().documents) == (1, 1)
        assert Screening(first.index).prisma().identified == 0
        with pytest.raises(InputError):
            first.decide(second.find(IVY), "included")


def test_a_review_that_is_started_again_finds_its_records(screening, file):
    screening.add(file("a.csv", MOSS))
    screening.index.delete_review("screening")
    assert Screening(screening.index).prisma().records == 1


def test_a_copy_of_an_ordinary_document_counts_in_one_review_and_leaves_no_trace(screening, file):
    ordinary = Document("mine", "It grows.", MOSS["title"], {"shelf": 3})
    screening.index.add(ordinary)
    other = Screening(screening.index, "other")
    assert screening.add(file("a.csv", MOSS)).duplicates == other.add(file("b.csv", MOSS["title"])).duplicates == 1
    assert [it.name for it in screening.sources()[1:]] == ["a.csv"]
    screening.remove_source("a.csv")
    other.remove_source("b.csv")
    assert screening.index.get("mine") == ordinary


ADD = """
import sys, esir
screening = esir.Screening.open(sys.argv[1])
print(flush=True)
input()
screening.add(sys.argv[2])
"""


def test_two_processes_that_add_at_once_lose_nothing(location, file):
    Screening.open(location).close()
    shared = [f"Shared paper on green roofs {number}" for number in range(300)]
    files = [file(f"{name}.csv", *shared, f"Only in {name}") for name in "ab"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    children = [subprocess.Popen([sys.executable, "-c", ADD, str(location), path], **pipes) for path in files]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.write(b"\n")
        child.stdin.flush()
    assert [(child.communicate(), child.returncode)[1] for child in children] == [0, 0]
    with Screening.open(location) as screening:
        assert (screening.prisma().identified, screening.prisma().records) == (602, 302)


@pytest.mark.parametrize("name", [MOSS["doi"], "https://doi.org/10.5555/MOSS", MOSS["title"].upper(), "m1"])
def test_a_record_is_forgotten_by_any_name_and_in_every_review(screening, file, name):
    screening.add(file("a.csv", {"id": "m1", **MOSS}, {"id": "i1", "title": IVY}))
    other = Screening(screening.index, "other")
    other.add(file("b.csv", MOSS["title"], FERN))
    screening.know(include=name)
    receipt = screening.index.forget(documents=name)
    assert (len(receipt.removed), receipt.not_found, receipt.marks) == (2, (), 1)
    assert sorted(document.title for document in screening.index.corpus().scan()) == [FERN, IVY]


def test_a_title_of_two_papers_forgets_neither(screening, file):
    screening.add(file("a.csv", MOSS, {**MOSS, "year": 2005, "doi": ""}))
    with pytest.raises(InputError, match="2 records have"):
        screening.index.forget(documents=MOSS["title"])
    assert len(screening.index) == 2


def test_a_forgotten_paper_stays_out_in_any_order_and_keeps_no_other_out(location, file):
    variant = {**MOSS, "title": f"{MOSS['title']}: a survey", "pmid": "123"}
    files = [file("a.csv", {**MOSS, "pmid": "123"}), file("b.csv", variant)]
    with Screening.open(location) as screening:
        assert screening.add(files).duplicates == 1
        screening.index.forget(documents=MOSS["doi"])
        assert [screening.add(path).forgotten for path in (*files[::-1], file("c.csv", MOSS["title"]))] == [1, 1, 1]
        namesakes = [{**MOSS, "doi": "", "authors": "Eyre F"}, {**MOSS, "doi": "", "year": 2005}]
        namesakes += [{**MOSS, "doi": "10.5555/other", "year": 2012}, {"title": FERN, "doi": MOSS["doi"]}]
        assert screening.add(file("d.csv", *namesakes)).new == 4
    with esir.open(location) as index:
        assert (len(index), index.info()["forgotten"]) == (4, 1)


def test_two_databases_that_found_the_same_are_two_sources(screening, file):
    for _ in range(2):
        screening.add(file("a.csv", MOSS), database="Scopus")
        screening.add(file("b.csv", MOSS), database="Embase")
    assert screening.prisma().databases == {"Embase": 1, "Scopus": 1}
