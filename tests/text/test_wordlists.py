"""The shipped tables against NLTK itself."""

import re
from collections import Counter
from pathlib import Path

import pytest

from esir.text import get_analyzer
from esir.text.wordlists import DATA, lemma
from scripts.derive_wordlists import derive
from scripts.nltk_corpora import use_corpora


@pytest.fixture(scope="module")
def nltk_words():
    use_corpora()
    from nltk.corpus import gutenberg

    return re.findall("[a-z]+", gutenberg.raw("melville-moby_dick.txt").lower())


def test_the_shipped_files_are_what_the_script_derives():
    shipped = {path.relative_to(DATA): path.read_text("utf-8") for path in DATA.rglob("*") if path.is_file()}
    derived = derive()
    assert set(shipped) == {*derived, Path("stopwords", "LICENSE")}
    assert [name for name in derived if shipped[name] != derived[name]] == []


def test_a_novel_gives_the_terms_that_nltk_gives(nltk_words):
    from nltk.corpus import stopwords
    from nltk.stem import WordNetLemmatizer

    stop, lemmatize = set(stopwords.words("english")), WordNetLemmatizer().lemmatize
    lemmas = {word: lemmatize(word) for word in set(nltk_words) - stop}
    expected = Counter(lemmas[word] for word in nltk_words if word in lemmas)
    assert len(expected) > 10_000
    # With commas between them, "twenty" and "one" are not read as one number.
    assert get_analyzer().count([", ".join(nltk_words)]).row(0) == expected


def test_made_up_plurals_get_the_lemma_that_nltk_gives(nltk_words):
    from nltk.stem import WordNetLemmatizer

    lemmatize = WordNetLemmatizer().lemmatize
    words = {word[:-1] + ending for word in set(nltk_words) for ending in (word[-1] + "s", "es", "ies", "ves", "men")}
    assert [word for word in words if lemma(word) != lemmatize(word)] == []
