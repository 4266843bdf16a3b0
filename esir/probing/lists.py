"""Lists of concepts that have or lack a property."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from esir.errors import InputError, LimitError
from esir.formats import read_table
from esir.formats.files import FilePath
from esir.formats.messages import first_few
from esir.probing.sentences import as_token

FEWEST_KNOWN = 5  # with the property and without it, in each list: one for each fold
MOST_CONCEPTS = 100_000

_WORD_COLUMNS = ("word", "concept", "term", "lemma")
_LABEL_COLUMNS = ("label", "has_property", "class")
_LABELS = {
    **dict.fromkeys(("pos", "positive", "yes", "y", "true", "1", "1.0", "+"), True),
    **dict.fromkeys(("neg", "negative", "no", "n", "false", "0", "0.0", "-1", "-"), False),
}


@dataclass(frozen=True, slots=True)
class Coverage:
    """How much of one list the vectors know."""

    name: str
    positive: int
    negative: int
    missing: Sequence[str]

    @property
    def known(self) -> int:
        """The words that have a vector."""
        return self.positive + self.negative

    @property
    def listed(self) -> int:
        """All the words."""
        return self.known + len(self.missing)

    def __str__(self) -> str:
        return (
            f"{self.known} of {self.listed} {self.name} words "
            f"({self.positive} with the property, {self.negative} without)"
        )


@dataclass(frozen=True, slots=True)
class Lists:
    """Words, and whether each has the property. With no `test`, the probe cross-validates on `train`."""

    train: Mapping[str, bool]
    test: Mapping[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.train) + len(self.test) > MOST_CONCEPTS:
            raise LimitError(f"the lists hold more than the limit of {MOST_CONCEPTS:,} concepts.")
        if shared := self.train.keys() & self.test.keys():
            raise InputError(f"{min(shared)!r} is in both lists, so the probe would be tested on what it was taught.")

    @property
    def labels(self) -> dict[str, bool]:
        """Both lists as one."""
        return {**self.train, **self.test}

    @property
    def words(self) -> list[str]:
        """The words of both lists."""
        return [*self.train, *self.test]

    def tokens(self, *, lemmas: bool = True) -> dict[str, str]:
        """Each word as a corpus spells it. Two words with one token would share a vector, so they are refused."""
        owners: dict[str, str] = {}
        for word in self.words:
            token = as_token(word, lemmas=lemmas)
            if token and owners.setdefault(token, word) != word:
                hint = ", or pass --no-lemmas" if lemmas else ""
                raise InputError(f"{owners[token]!r} and {word!r} are one word in the corpus. List only one{hint}.")
        return {word: token for token, word in owners.items()}

    def require_coverage(self, known: Collection[str], *, advice: str = "") -> list[Coverage]:
        """The coverage of each list. Refuses where too few words are known for a score to mean anything."""
        coverage = [_coverage("train", self.train, known)]
        if self.test:
            coverage.append(_coverage("test", self.test, known))
        for part in coverage:
            if min(part.positive, part.negative) < FEWEST_KNOWN:
                unknown = f" Unknown: {first_few(part.missing)}. {advice}".rstrip() if part.missing else ""
                raise InputError(
                    f"too few words are known to score: {part}, and at least {FEWEST_KNOWN} of each kind are needed."
                    + unknown
                )
        return coverage


def read_lists(train: FilePath, test: FilePath | None = None) -> Lists:
    """Read tables (CSV, TSV or XLSX) with the columns `word` and `label`; a label is pos or neg, yes or no, 1 or 0."""
    return Lists(_read_labels(train), {} if test is None else _read_labels(test))


def _coverage(name: str, labels: Mapping[str, bool], known: Collection[str]) -> Coverage:
    held = [bool(label) for word, label in labels.items() if word in known]
    return Coverage(name, sum(held), len(held) - sum(held), [word for word in labels if word not in known])


def _read_labels(path: FilePath) -> dict[str, bool]:
    table = read_table(path, columns=_WORD_COLUMNS + _LABEL_COLUMNS)
    rows, word_at, label_at = table.rows, table.column(*_WORD_COLUMNS), table.column(*_LABEL_COLUMNS)
    if table.first_row and len(table.header) == 2 and table.first_row[1][1].strip().lower() in _LABELS:  # no header
        rows, word_at, label_at = chain([table.first_row], rows), 0, 1
    if word_at is None or label_at is None:
        raise InputError(f"{table.name} needs the columns word and label (found: {', '.join(table.header):.200}).")
    labels: dict[str, bool] = {}
    for line, cells in rows:
        word, label = " ".join(cells[word_at].lower().split()), _LABELS.get(cells[label_at].strip().lower())
        place = f"{table.name}, line {line}"
        if not word:
            raise InputError(f"{place}: the word is missing.")
        if label is None:
            raise InputError(f"{place}: the label of {word!r:.60} is {cells[label_at]!r:.60}. Write pos or neg.")
        if labels.setdefault(word, label) != label:
            raise InputError(f"{place}: {word!r:.60} is listed both with the property and without it.")
        if len(labels) > MOST_CONCEPTS:
            raise LimitError(f"{table.name} holds more than the limit of {MOST_CONCEPTS:,} concepts.")
    if not labels:
        raise InputError(f"{table.name} lists no words.")
    return labels
