"""A change in an analyzer's behaviour is noticed, and `upgrade` analyses the index anew."""

import pytest
import Stemmer

import esir
from esir import Document
from esir.text import analyzers, rules


@pytest.fixture
def reinstall(monkeypatch):
    """Changes something that analyzers depend on, as installing another release would."""

    def change(*what):
        monkeypatch.setattr(*what)
        analyzers._build.cache_clear()

    yield change
    analyzers._build.cache_clear()


CHANGES = {
    "stem:english": (Stemmer, "version", lambda: "99.0.0"),
    "english": (rules, "stop_words", lambda _language: ["library"]),
}


@pytest.mark.parametrize("analyzer", CHANGES)
def test_a_changed_analyzer_is_refused_until_the_index_is_upgraded(make_index, reinstall, analyzer):
    made = make_index([Document("a", "the university"), Document("b", "a library")], analyzer=analyzer)
    made.review("university", name="mine", strategy="rocchio").judge("b", False)
    reinstall(*CHANGES[analyzer])
    index = esir.open(made.location)
    for use in (lambda: index.search("university"), lambda: index.add(Document("c", "college"))):
        with pytest.raises(esir.StorageError, match="esir upgrade"):
            use()
    index.upgrade()
    assert index.search("university").ids == index.review(name="mine").next().ids == ["a"]
    assert esir.open(made.location).search("the").ids == (["a"] if analyzer == "english" else [])


def test_a_number_matches_as_a_whole_and_is_shown_as_typed(make_index):
    texts = ["born in 1993", "born in 3991", "5.1 mg", "1.5 mg", "386 motherboard", "486 motherboard", "two cats"]
    index = make_index([Document(text, text) for text in texts])
    for query in ("1993", "5.1", "486", "2"):
        assert index.search(query).ids == [text for text in texts if query.replace("2", "two") in text]
    assert "1,000" in str(index.search("2 cats of 1,000").query) and index.search("2").query.word("two") == "2"
