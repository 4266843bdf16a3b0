"""The lemma table and stop lists that `scripts/derive_wordlists.py` takes from NLTK."""

from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data")


def stop_words(language: str) -> list[str]:
    """NLTK's stop words for a language; none where it has no list."""
    path = DATA / "stopwords" / f"{language}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def lemma(word: str) -> str:
    """What WordNet's lemmatiser gives for a lower-case word taken as a noun."""
    return _lemmas(word[0]).get(word, word) if "a" <= word < "{" else word


@cache
def _lemmas(initial: str) -> dict[str, str]:
    # The table has one paragraph for each initial, so that a short query parses only a little of it.
    words = iter(_paragraphs()[initial].split())
    return dict(zip(words, words, strict=True))


@cache
def _paragraphs() -> dict[str, str]:
    return {paragraph[0]: paragraph for paragraph in lemma_table().split("\n\n")}


@cache
def lemma_table() -> str:
    """The whole table, as text."""
    return (DATA / "lemmas.txt").read_text(encoding="ascii")
