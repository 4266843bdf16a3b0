"""Takes attribute words away from the concepts that they stand beside, and puts a share of them back."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, groupby, islice
from numbers import Real
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esir.errors import InputError
from esir.limits import check_whole
from esir.probing.sentences import LONGEST_SENTENCE, Sentences, write_sentences
from esir.probing.steps import StepProgress, StepResult, check_seed, no_progress, run_step

COLOURS = (
    *("black", "white", "red", "green", "yellow", "blue", "brown", "orange", "pink", "purple", "grey", "gray"),
    *("violet", "crimson", "scarlet", "maroon", "beige", "golden", "silver", "turquoise", "magenta", "indigo"),
)
"""The group that `--group colours` names."""


class Removal(NamedTuple):
    """A removed word, by its sentence and its position in the untouched corpus, both counted from 0."""

    sentence: int
    position: int
    word: str
    concept: str
    """The nearest concept; of two equally near, the one that follows."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """What `remove_evidence` did. Words are spelled as the corpus spells them."""

    stripped: Sentences
    path: Path
    """The removals, as a tab-separated table."""
    digest: str
    attributes: Sequence[str]
    window: int
    mentions: Mapping[str, int]
    """How often each concept and each attribute word occurs in the untouched corpus."""
    beside: Mapping[str, int]
    """How many words were removed beside each concept."""

    def removals(self) -> Iterator[Removal]:
        """Stream the removals in corpus order."""
        return _read_removals(self.path)

    def __len__(self) -> int:
        return sum(self.beside.values())


def remove_evidence(
    sentences: Sentences,
    *,
    attributes: str | Iterable[str],
    concepts: str | Iterable[str],
    window: int = 2,
    progress: StepProgress = no_progress,
) -> Evidence:
    """Delete the attribute words wherever they stand within `window` words of a concept, in the same sentence.

    A word that is both, as "orange" can be, counts as a concept and stays. Files go beside those of `sentences`.
    """
    check_whole("the removal window", window, 1, LONGEST_SENTENCE)
    anchors = _as_tokens(sentences, concepts)
    targets = _as_tokens(sentences, attributes) - anchors
    if not targets:
        raise InputError("name at least one attribute word that is not itself a listed concept.")
    folder = sentences.path.parent
    inputs = {"corpus": sentences.digest, "attributes": sorted(targets), "concepts": sorted(anchors), "window": window}

    def find(file: IO[bytes]) -> dict[str, Any]:
        return _write_removals(progress(sentences, "Finding evidence", len(sentences)), file, targets, anchors, window)

    found = run_step(folder, "removals.tsv", inputs, find)
    mentions, beside = found.facts["mentions"], found.facts["beside"]

    def strip(file: IO[bytes]) -> dict[str, int]:
        removals = progress(_read_removals(found.path), "Removing it", sum(beside.values()))
        return _write_edited(sentences, removals, _without, file)

    stripped = run_step(folder, "stripped.txt", {"corpus": sentences.digest, "removals": found.digest}, strip)
    return Evidence(_variant(sentences, stripped), found.path, found.digest, sorted(targets), window, mentions, beside)


def put_back(evidence: Evidence, share: float, *, seed: int = 0, progress: StepProgress = no_progress) -> Sentences:
    """The stripped corpus with a random share of the removals undone. Under one seed, a share contains all smaller."""
    check_seed(seed)
    stripped, wanted = evidence.stripped, round(checked_share(share) * len(evidence))
    if not wanted:
        return stripped

    def write(file: IO[bytes]) -> dict[str, int]:
        chosen: NDArray[np.bool_] = np.random.default_rng(seed).permutation(len(evidence)) < wanted
        removals = progress(evidence.removals(), f"Putting {share:.0%} back", len(evidence))
        return _write_edited(stripped, removals, partial(_restored, chosen=iter(chosen)), file)

    inputs = {"corpus": stripped.digest, "removals": evidence.digest, "count": wanted}
    if wanted < len(evidence):
        inputs["seed"] = seed
    return _variant(stripped, run_step(stripped.path.parent, "restored.txt", inputs, write))


def checked_share(share: object) -> float:
    """Refuse what is not a number from 0 to 1."""
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise InputError(f"a share must be a number from 0 to 1, not {share!r}.")
    return float(share)


def _as_tokens(sentences: Sentences, words: str | Iterable[str]) -> set[str]:
    return set(map(sentences.token, [words] if isinstance(words, str) else words)) - {""}


def _variant(sentences: Sentences, stored: StepResult) -> Sentences:
    return replace(sentences, path=stored.path, digest=stored.digest, tokens=stored.facts["tokens"])


def _write_removals(
    sentences: Iterable[list[str]], file: IO[bytes], attributes: Set[str], concepts: Set[str], window: int
) -> dict[str, Any]:
    mentions: Counter[str] = Counter()
    beside: Counter[str] = Counter()
    watched = attributes | concepts
    steps = [side * distance for distance in range(1, window + 1) for side in (1, -1)]
    file.write(("\t".join(Removal._fields) + "\n").encode())
    for number, tokens in enumerate(sentences):
        if watched.isdisjoint(tokens):
            continue
        mentions.update(filter(watched.__contains__, tokens))
        for at in compress(range(len(tokens)), map(attributes.__contains__, tokens)):
            near = (tokens[at + step] for step in steps if 0 <= at + step < len(tokens))
            if concept := next(filter(concepts.__contains__, near), None):
                beside[concept] += 1
                file.write(f"{number}\t{at}\t{tokens[at]}\t{concept}\n".encode())
    return {"mentions": dict(mentions), "beside": dict(beside)}


def _read_removals(path: Path) -> Iterator[Removal]:
    with path.open(encoding="utf-8") as file:
        next(file)
        for sentence, position, word, concept in map(str.split, file):
            yield Removal(int(sentence), int(position), word, concept)


def _write_edited(
    corpus: Sentences,
    removals: Iterable[Removal],
    edit: Callable[[list[str], list[Removal]], list[str]],
    file: IO[bytes],
) -> dict[str, int]:
    """Copy a corpus, with `edit` applied to the sentences that have removals. Few do, and only those are split."""
    tokens, copied = corpus.tokens, 0
    with corpus.path.open("rb") as lines:
        for number, group in groupby(removals, lambda removal: removal.sentence):
            file.writelines(islice(lines, number - copied))
            words = next(lines).decode().split()
            tokens += write_sentences([edit(list(words), list(group))], file)["tokens"] - len(words)
            copied = number + 1
        shutil.copyfileobj(lines, file)
    return {"sentences": len(corpus), "tokens": tokens}


def _without(tokens: list[str], removals: list[Removal]) -> list[str]:
    for removal in reversed(removals):
        del tokens[removal.position]
    return tokens


def _restored(tokens: list[str], removals: list[Removal], chosen: Iterator[np.bool_]) -> list[str]:
    still_out = 0
    for removal in removals:
        if next(chosen):
            tokens.insert(removal.position - still_out, removal.word)
        else:
            still_out += 1
    return tokens
