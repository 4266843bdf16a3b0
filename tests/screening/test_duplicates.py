import random
from itertools import permutations

import pytest

from benchmarks.duplicates import SETS, measure
from esir import Document, InputError, Screening
from esir.references.grouping import group
from esir.references.matching import Relation, compare
from esir.references.traits import Traits

TITLE = "Moss growth on wet stone walls"
MOSS = " ".join(f"moss{letter}{other}" for letter in "abcdefg" for other in "abcdef")
FERN = MOSS.replace("moss", "fern")
ASH = {"authors": ["Ash, B.", "Cole, D."]}
PLACE = {"journal": "Journal of Urban Ecology", "volume": "12", "pages": "101-9", "year": 2020}
SUPPLEMENT = {"doi": "10.5555/suppl.1", **ASH}


def ref(title=TITLE, text="", **fields):
    return Traits(Document("x", text, title, fields))


SAME = {
    "a DOI as a link": (ref("Moss", doi="10.5555/A1"), ref("MOSS.", doi="https://doi.org/10.5555/a1")),
    "a translated title on the same pages": (ref(**ASH, **PLACE), ref("La mousse des murs humides", **ASH, **PLACE)),
    "a subtitle": (ref(doi="10.5555/a1"), ref(f"{TITLE}: a survey", doi="10.5555/a1")),
    "case and punctuation": (ref(), ref("[MOSS growth on wet stone-walls].")),
    "accents and markup": (ref("Café <i>Bryum</i> growth &amp; decay"), ref("Cafe Bryum growth and decay")),
    "a database's remarks": (ref(), ref(f"{TITLE}. [Review] [45 refs]")),
    "a language": (ref(), ref(f"[{TITLE}]. [German]")),
    "a pointer to an erratum": (ref(), ref(f"{TITLE}.[Erratum appears in Moss. 2020;3:4 Note: Ash [added]]")),
    "a Greek letter": (ref("TNF-α in the wet moss"), ref("TNF-alpha in the wet moss")),
    "British spelling": (ref("Haemolysis and tumour growth", **ASH), ref("Hemolysis and tumor growth", **ASH)),
    "an umlaut": (ref(authors=["Müller, J."]), ref(authors=["Mueller J"])),
    "a name in Cyrillic": (ref(authors=["Чайковский, П."]), ref(authors=["Tchaikovsky P"])),
    "names in another form": (ref(authors=["Åsh, B."]), ref(authors=["Bo Ash", "D Cole"])),
    "one PMID": (ref(pmid="1234567"), ref("La mousse des murs humides", pmid="1234567")),
    "R's NA": (ref(**ASH, **PLACE, doi="10.5555/a"), ref(text="NA", authors="NA", doi="NA", volume="NA", year="NA")),
    "only one has a DOI": (ref(doi="10.5555/a1"), ref()),
    "online a year early": (ref(year=2019, doi="10.5555/a1"), ref(year=2020, doi="10.5555/a1")),
    "a short title on one page": (ref("Moss", **PLACE), ref("Moss.", **PLACE | {"journal": "J Urban Ecol"})),
    "a short title and an author": (ref("Moss", authors=["Ash B"]), ref("Moss", authors=["Ash, Bo"])),
    "a short title and an abstract": (ref("Moss", "It grows."), ref("MOSS.", "It grows")),
    "a generic title and an abstract": (ref("Editorial", MOSS), ref("Editorial", MOSS)),
    "a rare language": (ref(), ref(f"[{TITLE}] [Article in Lithuanian]")),
    "the original title in brackets": (ref(), ref(f"{TITLE} [Le développement de la mousse des murs humides]")),
    "a sharp s for beta": (ref("ß-carotene in the wet moss"), ref("beta-carotene in the wet moss")),
    "a Roman numeral": (ref(f"{TITLE} of type II", **ASH), ref(f"{TITLE} of type 2", **ASH)),
    "a number as a word": (ref(f"{TITLE} at two sites", **ASH), ref(f"{TITLE} AT 2 SITES", **ASH)),
    "grouped digits": (ref(f"{TITLE}: 31 000 plots"), ref(f"{TITLE}: 31,000 plots")),
    "a name as one word": (ref(authors=["van der Berg, J."]), ref(authors=["Vanderberg J"])),
    "a PMID and a number": (ref(f"{TITLE} of type 2", pmid="1234567"), ref("La mousse", pmid="1234567")),
    "a script without spaces": (ref("绿色屋顶的雨水径流研究"), ref("绿色屋顶的雨水径流研究。")),
}
DOUBTFUL = {
    "an abstract and next year's article": (ref(**ASH, year=2019), ref(**ASH, year=2020)),
    "a conference and a journal": (ref(**ASH, TY="CONF"), ref(**ASH, TY="JOUR")),
    "parts under one DOI": (ref(f"{TITLE}, part I", **SUPPLEMENT), ref(f"{TITLE}, part II", **SUPPLEMENT)),
    "a second part under one DOI": (ref(**SUPPLEMENT), ref(f"{TITLE} 2", **SUPPLEMENT)),
    "trials under one DOI": (ref("Aspirin after a stroke", **SUPPLEMENT), ref("Heparin after a stroke", **SUPPLEMENT)),
    "a subgroup under one DOI": (ref(**SUPPLEMENT), ref(f"{TITLE}: shaded walls", **SUPPLEMENT)),
    "a longer title under one DOI": (ref(doi="10.5555/s1"), ref(f"{TITLE} in shade", doi="10.5555/s1")),
    "an erratum with its article's DOI": (ref(**SUPPLEMENT), ref(f"Erratum: {TITLE}", **SUPPLEMENT)),
    "abstracts on one page": (
        ref(f"{TITLE} in men", **ASH, **PLACE | {"pages": "S12"}),
        ref(f"{TITLE} in women", **ASH, **PLACE | {"pages": "S12"}),
    ),
    "an abstract and its article before print": (
        ref(**ASH, **PLACE | {"pages": "S12"}),
        ref(**ASH, journal=PLACE["journal"], year=2020, doi="10.5555/a1"),
    ),
    "an abstract and an article of one journal": (ref(**ASH, **PLACE, issue="1"), ref(**ASH, volume="12 Suppl 1")),
    "a page in the supplement and in the volume": (ref(**ASH, **PLACE), ref(**ASH, **PLACE | {"pages": "S101"})),
    "Embase's conference abstract": (ref(**ASH, TY="JOUR", M3="Conference Abstract"), ref(**ASH, **PLACE, TY="JOUR")),
    "a preprint": (ref(**ASH, TY="UNPB"), ref(**ASH, **PLACE, TY="JOUR")),
    "a thesis": (ref(**ASH, TY="THES"), ref(**ASH, **PLACE, TY="JOUR")),
    "an erratum by its type": (ref(**ASH, **PLACE), ref(**ASH, TY="JOUR", M3="Erratum")),
    "an erratum on an electronic page": (ref(**ASH, **PLACE), ref(**ASH, **PLACE | {"pages": "e5"})),
    "an expression of concern": (ref(doi="10.5555/a1"), ref(f"Expression of concern: {TITLE}", doi="10.5555/a1")),
    "another prefix": (ref(f"{TITLE}: microscopic", **SUPPLEMENT), ref(f"{TITLE}: macroscopic", **SUPPLEMENT)),
    "another dose": (ref(f"{TITLE} at 1.5 mg", **SUPPLEMENT), ref(f"{TITLE} at 15 mg", **SUPPLEMENT)),
    "trials with the whole issue's pages": tuple(
        ref(title, **ASH, doi="10.5555/a1", pages="1-600") for title in ("Aspirin after a stroke", "Heparin for veins")
    ),
    "trials under a supplement's PMID": tuple(
        ref(title, **ASH, pmid="1234567", pages="S12") for title in ("Aspirin after a stroke", "Heparin for veins")
    ),
    "a subgroup of a meeting abstract": tuple(
        ref(title, **ASH, doi="10.5555/a1", M3="Meeting Abstract") for title in (TITLE, f"{TITLE}: in shade")
    ),
    "a subgroup on one page": tuple(ref(it, **ASH, **PLACE | {"pages": "88"}) for it in (TITLE, f"{TITLE}: in shade")),
    "letters under one DOI": tuple(ref(authors=[it], doi="10.5555/c1", pages="88") for it in ("Ash, B.", "Eyre, F.")),
    "letters with their own PMIDs": tuple(ref(pmid=it, doi="10.5555/c1") for it in ("1234567", "1234568")),
    "a column's next month": (ref(**ASH, **PLACE, issue="Jan"), ref(**ASH, **PLACE, issue="February")),
    "a column in the front matter": tuple(ref(**ASH, **PLACE | {"pages": it}) for it in ("iii", "vii")),
    "a shared forename": (ref(authors=["Maria Ash"]), ref(authors=["Maria Cole"])),
    "a shared particle": (ref(authors=["van Dijk, A."]), ref(authors=["van Berg, A."])),
    "two DOIs": (ref(doi="10.5555/a1"), ref(doi="10.5555/a2")),
    "unrelated abstracts": (ref(text=MOSS), ref(text=FERN)),
    "a column's next issue": (ref(**ASH, **PLACE, issue="1"), ref(**ASH, **PLACE, issue="2")),
}
DIFFERENT = {
    "an abstract and its article": (ref(**ASH, journal="Moss Days", volume="3", year=2019), ref(**ASH, **PLACE)),
    "an update years later": (ref(year=2010), ref(year=2015)),
    "a yearly survey": (ref(f"{TITLE}: 2019", **ASH), ref(f"{TITLE}: 2020", **ASH)),
    "a recurring column": (ref(**ASH, **PLACE, issue="1"), ref(**ASH, **PLACE | {"pages": "301-5"}, issue="3")),
    "an erratum": (ref(**ASH, **PLACE), ref(f"Erratum: {TITLE}", **ASH, **PLACE | {"pages": "400"})),
    "parts": (ref(f"{TITLE}, part I"), ref(f"{TITLE}, part II")),
    "languages": (ref("Finding memory faults in C++"), ref("Finding memory faults in C#")),
    "opposites": (ref("Hypertension in the old moss"), ref("Hypotension in the old moss")),
    "a short title alone": (ref("Hypertension", year=2003), ref("Hypertension", year=2003)),
    "a generic title": (ref("Editorial", **ASH), ref("Editorial", **ASH)),
    "a long generic title": (ref("Letter to the editor", "No abstract."), ref("Letter to the editor", "No abstract.")),
    "no titles": (ref("", MOSS), ref("", FERN)),
    "nothing at all": (ref(""), ref("")),
    "a placeholder for a DOI": (ref(doi="n/a"), ref("Ferns of the north coast", doi="n/a")),
    "a supplement's DOI": (ref(**SUPPLEMENT), ref("Ferns of the north coast", **SUPPLEMENT | {"authors": ["Eyre F"]})),
}


@pytest.mark.parametrize("case", [*SAME, *DOUBTFUL, *DIFFERENT])
def test_only_the_same_paper_is_merged_and_only_a_doubt_is_queued(case):
    pair = (SAME | DOUBTFUL | DIFFERENT)[case]
    for references in (pair, pair[::-1]):
        found = group(references)
        assert (len(found.papers), len(found.doubts)) == (1 if case in SAME else 2, case in DOUBTFUL)


@pytest.mark.parametrize("field", [{"doi": ("10.5555/a1", "10.5555/a2")}, {"year": (2019, 2020)}])
def test_a_bare_copy_does_not_tie_two_papers_together(field):
    ((name, values),) = field.items()
    for references in permutations([ref(), *(ref(**{name: value}) for value in values)]):
        assert sorted(map(len, group(references).papers)) == [1, 2]


def test_real_searches_lose_no_paper_and_keep_few_duplicates(data):
    results = [measure(name) for name in SETS]
    assert [result.wrong for result in results] == [0, 0, 0]
    assert sum(result.merged for result in results) >= 1225
    assert sum(result.merged + result.queued for result in results) >= 1260
    assert all(result.queue < 0.03 * result.records for result in results)


def test_the_order_and_the_batches_of_files_change_no_count(tmp_path, file):
    chance = random.Random(0)
    choices = {"year": ["", 2019, 2020], "doi": ["", "", "10.5555/a", "10.5555/b"], "authors": ["", "Ash B", "Cole D"]}
    rows = [
        {"title": f"{TITLE} {chance.choice(['', 'in winter'])}"} | {k: chance.choice(v) for k, v in choices.items()}
        for _ in range(15)
    ]
    files = [file(f"{n}/saved.csv", *rows[n::3]) for n in range(3)]
    counts = set()
    for number, batches in enumerate([[files], *permutations(files)]):
        with Screening.open(tmp_path / f"review{number}") as screening:
            for batch in batches:
                screening.add(batch)
            prisma = screening.prisma()
            counts.add((prisma.identified, prisma.records, prisma.possible_duplicates))
    assert len(counts) == 1 and min(counts)[0] == 15


@pytest.fixture
def pair(screening, file):
    screening.add(file("a.csv", {"title": TITLE, "year": 2019}, {"title": TITLE, "year": 2020}))
    (pair,) = screening.possible_duplicates()
    assert "differ in year" in pair.why
    return pair.one.id, pair.other.id


def test_a_join_keeps_decisions_and_notes_and_outlasts_later_files(screening, pair, file):
    screening.decide(pair[1], "included", note="key paper")
    kept = screening.join(*pair)
    screening.add(file("b.csv", "Ivy"))
    assert (screening.standing(kept).status, screening.notes(kept)) == ("included", {"": "key paper"})
    assert (screening.prisma().records, screening.possible_duplicates(), screening.find(pair[1])) == (2, [], kept)


def test_records_that_are_decided_differently_are_not_joined(screening, pair):
    screening.decide(pair[0], "included")
    screening.decide(pair[1], "excluded")
    with pytest.raises(InputError, match="decided differently"):
        screening.join(*pair)


def test_a_pair_that_is_kept_apart_is_not_asked_about_again(screening, pair, file):
    screening.keep_apart(*pair)
    screening.add(file("b.csv", "Ivy"))
    assert (screening.prisma().records, screening.possible_duplicates()) == (3, [])


def test_a_copy_that_is_split_off_is_unread_and_stays_apart(screening, file):
    screening.add(file("a.csv", TITLE, TITLE.upper(), f"{TITLE}.", "Green roofs and stormwater runoff"))
    id = screening.find(TITLE)
    screening.decide(id, "excluded")
    kept, other = screening.split(id, screening.record(id).copies[1].key)
    assert screening.next().id == other
    screening.add(file("b.csv", "Ivy"))
    assert [screening.standing(it).status for it in (kept, other)] == ["excluded", "unscreened"]
    assert [copy.document.title for copy in screening.record(other).copies] == [TITLE.upper()]
    assert (screening.prisma().duplicates, screening.possible_duplicates()) == (1, [])


def test_a_plus_and_a_minus_in_a_title_are_two_papers():
    plus, minus, bare = (
        Traits(Document("1", title=f"Neratinib in HER2{sign} metastatic breast cancer", metadata=SUPPLEMENT))
        for sign in ("+", "-", "")
    )
    assert compare(plus, minus).relation is Relation.DOUBTFUL
    assert compare(plus, bare).relation is Relation.SAME
