import pytest

from esir import Document
from esir.screening.duplicates import Catalogue, Traits

TITLE = "Moss growth on wet stone walls"
MOSS = " ".join(f"moss{n}" for n in range(40))
FERN = " ".join(f"fern{n}" for n in range(40))


def traits(title=TITLE, text="", **fields):
    return Traits.of(Document("x", text, title, fields))


SAME = {
    "a DOI as a link": (traits(doi="10.5555/A1"), traits("Mousse et murs", doi="https://doi.org/10.5555/a1")),
    "a DOI over a translated title": (
        traits(doi="10.5555/a1", authors=["Ash B"]),
        traits("La mousse des murs humides", doi="10.5555/a1", authors=["Ash, Bo"]),
    ),
    "case and punctuation": (traits(), traits("[MOSS growth on wet stone-walls].")),
    "accents and markup": (traits("Café <i>Bryum</i> growth &amp; decay"), traits("Cafe Bryum growth & decay")),
    "only one has a DOI": (traits(doi="10.5555/a1"), traits()),
    "online a year early": (traits(year=2019), traits(year=2020)),
    "names in another form": (traits(authors=["Åsh, B."]), traits(authors=["Bo Ash", "D Cole"])),
    "a short title and an author": (traits("Moss", authors=["Ash B"]), traits("Moss", authors=["Ash, Bo"])),
    "a short title and an abstract": (traits("Moss", "It grows."), traits("MOSS.", "It grows")),
    "a generic title and an abstract": (traits("Editorial", MOSS), traits("Editorial", MOSS)),
    "a script without spaces": (traits("绿色屋顶的雨水径流研究"), traits("绿色屋顶的雨水径流研究。")),
}
DIFFERENT = {
    "two DOIs": (traits(doi="10.5555/a1"), traits(doi="10.5555/a2")),
    "an update years later": (traits(year=2010), traits(year=2015)),
    "other authors": (traits(authors=["Ash B"]), traits(authors=["Cole B"])),
    "unrelated abstracts": (traits(text=MOSS), traits(text=FERN)),
    "parts": (traits(f"{TITLE}, part I"), traits(f"{TITLE}, part II")),
    "languages": (traits("Finding memory faults in C++"), traits("Finding memory faults in C#")),
    "a short title alone": (traits("Hypertension", year=2003), traits("Hypertension", year=2003)),
    "a generic title": (traits("Editorial", authors=["Ash B"]), traits("Editorial", authors=["Ash B"])),
    "a long generic title": (
        traits("Letter to the editor", "No abstract."),
        traits("Letter to the editor", "No abstract."),
    ),
    "no titles": (traits("", MOSS), traits("", FERN)),
    "nothing at all": (traits(""), traits("")),
    "a placeholder for a DOI": (traits(doi="n/a"), traits("Ferns of the north coast", doi="n/a")),
    "a DOI over unrelated titles": (traits(doi="10.5555/s"), traits("Ferns of the north coast", doi="10.5555/s")),
    "a supplement's DOI": (
        traits(doi="10.5555/suppl", authors=["Ash B"]),
        traits("Ferns of the north coast", doi="10.5555/suppl", authors=["Cole D"]),
    ),
}


@pytest.mark.parametrize("case", [*SAME, *DIFFERENT])
def test_only_the_same_paper_is_matched(case):
    pair = (SAME | DIFFERENT)[case]
    for first, second in (pair, pair[::-1]):
        catalogue = Catalogue()
        catalogue.add("first", first)
        assert catalogue.match(second) == ("first" if case in SAME else None)


def test_a_copy_without_a_doi_does_not_join_two_dois():
    catalogue = Catalogue()
    catalogue.add("first", traits())
    catalogue.add("first", traits(doi="10.5555/a1"))
    assert catalogue.match(traits(doi="10.5555/a2")) is None
