"""A corpus as sentences of tokens, in a file that every later step streams."""

import hashlib
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

from esir.errors import InputError
from esir.formats.files import FilePath, make_folder
from esir.probing.steps import StepProgress, no_progress, run_step
from esir.text import Analyzer, get_analyzer
from esir.text.analyzers import RuleAnalyzer
from esir.text.rules import Plain
from esir.text.wordlists import lemma, stop_words

LONGEST_SENTENCE = 10_000  # gensim ignores the words after these

_SENTENCE_END = re.compile(r"[.!?][\"'’”)\]]{0,3}\s|[。！？]|\n[ \t\r>]{0,40}\n")


@dataclass(frozen=True, slots=True)
class Sentences:
    """A file with one sentence a line and a space between tokens. It can be iterated again and again."""

    path: Path
    digest: str
    count: int
    tokens: int
    lemmas: bool

    def token(self, word: str) -> str:
        """How this corpus spells a word or phrase."""
        return as_token(word, lemmas=self.lemmas)

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8") as file:
            yield from map(str.split, file)

    def __len__(self) -> int:
        return self.count


def as_token(word: str, *, lemmas: bool = True) -> str:
    """A word as `split_sentences` writes it: "Polar Bears" gives `polar_bear`."""
    return "_".join(_analyzer(lemmas).terms(word))


def split_sentences(
    texts: Iterable[str],
    folder: FilePath,
    *,
    lemmas: bool = True,
    phrases: Iterable[str] = (),
    progress: StepProgress = no_progress,
) -> Sentences:
    """Store texts as sentences of lower-case words. Stop words stay, since distances are counted in words.

    With `lemmas`, English nouns become singular. Each of the `phrases` becomes one token wherever it occurs.
    """
    made = make_folder(folder)
    joined = sorted({token for phrase in phrases if "_" in (token := as_token(phrase, lemmas=lemmas))})
    # The texts may come only once, and their digest decides whether there is anything to do.
    with tempfile.TemporaryFile(dir=made) as spool:
        digest, count = _spool(progress([texts] if isinstance(texts, str) else texts, "Reading"), spool)

        def write(file: IO[bytes]) -> dict[str, int]:
            spool.seek(0)
            return _write_tokens(progress(spool, "Splitting into words", count), file, lemmas, joined)

        inputs = {"texts": digest, "lemmas": lemmas, "phrases": joined, "analyzer": _analyzer(lemmas).version}
        stored = run_step(made, "sentences.txt", inputs, write)
    return Sentences(stored.path, stored.digest, stored.facts["sentences"], stored.facts["tokens"], lemmas)


def write_sentences(sentences: Iterable[Sequence[str]], file: IO[bytes]) -> dict[str, int]:
    """Write the form that `Sentences` reads, and count what was written."""
    count = tokens = 0
    for sentence in sentences:
        file.write(f"{' '.join(sentence)}\n".encode())
        count += 1
        tokens += len(sentence)
    return {"sentences": count, "tokens": tokens}


def _spool(texts: Iterable[str], spool: IO[bytes]) -> tuple[str, int]:
    digest, count = hashlib.sha256(), 0
    for text in texts:
        lines = "".join(f"{sentence}\n" for sentence in _raw_sentences(text))
        encoded = lines.encode(errors="replace")
        digest.update(encoded)
        spool.write(encoded)
        count += lines.count("\n")
    return digest.hexdigest(), count


def _raw_sentences(text: str) -> Iterator[str]:
    return filter(None, (part.replace("\n", " ").strip() for part in _SENTENCE_END.split(text)))


def _write_tokens(lines: Iterable[bytes], file: IO[bytes], lemmas: bool, phrases: Sequence[str]) -> dict[str, int]:
    by_first_word: dict[str, list[list[str]]] = {}
    for words in sorted((phrase.split("_") for phrase in phrases), key=len, reverse=True):
        by_first_word.setdefault(words[0], []).append(words)

    def sentences() -> Iterator[list[str]]:
        terms = _analyzer(lemmas).terms
        for line in lines:
            tokens = terms(line.decode())
            if by_first_word and not by_first_word.keys().isdisjoint(tokens):
                tokens = list(_join_phrases(tokens, by_first_word))
            for start in range(0, len(tokens), LONGEST_SENTENCE):
                yield tokens[start : start + LONGEST_SENTENCE]

    counts = write_sentences(sentences(), file)
    if not counts["tokens"]:
        raise InputError("the corpus holds no words.")
    return counts


def _join_phrases(tokens: list[str], by_first_word: dict[str, list[list[str]]]) -> Iterator[str]:
    at = 0
    while at < len(tokens):
        fitting = (words for words in by_first_word.get(tokens[at], ()) if tokens[at : at + len(words)] == words)
        words = next(fitting, tokens[at : at + 1])
        yield "_".join(words)
        at += len(words)


@cache
def _analyzer(lemmas: bool) -> Analyzer:
    return RuleAnalyzer("singular", _Singular()) if lemmas else get_analyzer("plain")


class _Singular(Plain):
    """Plain words, with nouns in the singular. As a rule of the analyzer, each word is looked up only once."""

    def __init__(self) -> None:
        super().__init__()
        self._never_nouns = frozenset([*stop_words("english"), "us"])  # the lemmatiser would turn "was" into "wa"

    def term(self, word: str) -> str:
        plain = super().term(word)
        return plain if plain in self._never_nouns else lemma(plain)
