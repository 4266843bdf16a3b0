"""What an experiment found, as text, a table and JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from esir.errors import InputError
from esir.formats import write_table
from esir.formats.files import FilePath
from esir.probing.classifier import MEASURES, F1Difference, Scores, WordVectors, probe
from esir.probing.lists import Lists
from esir.probing.training import Word2Vec
from esir.records.table import printable, text_table

FORMAT_VERSION = 1


class Example(NamedTuple):
    """A removed word between its neighbours."""

    sentence: int
    before: str
    word: str
    after: str


@dataclass(frozen=True, slots=True)
class Removals:
    """The corpus, and what was taken from it. `positive` and `negative` count the removals beside each concept."""

    sentences: int
    tokens: int
    attributes: Sequence[str]
    window: int
    mentions: int
    positive: Mapping[str, int]
    negative: Mapping[str, int]
    examples: Sequence[Example]
    path: Path
    settings: Word2Vec

    @property
    def count(self) -> int:
        """How many words were removed."""
        return sum(self.positive.values()) + sum(self.negative.values())


@dataclass(frozen=True, slots=True)
class Variant:
    """One set of vectors and its scores. `share` is None for the untouched corpus and for vectors from elsewhere."""

    name: str
    share: float | None
    scores: Scores


class Finding(NamedTuple):
    """A comparison and what may be concluded from it."""

    question: str
    answer: str
    difference: F1Difference

    def __str__(self) -> str:
        return f"{self.question} {self.answer}: F1 {self.difference}."


@dataclass(frozen=True, slots=True)
class Results:
    """Scores by condition. After an experiment the first two are the untouched and the stripped corpus."""

    lists: Lists
    seeds: Sequence[int] = (0, 1, 2)
    conditions: Sequence[Variant] = ()
    removed: Removals | None = None

    def with_vectors(self, name: str, vectors: WordVectors) -> "Results":
        """These results, and those of the same probe on other vectors."""
        try:
            added = Variant(name, None, probe(vectors, self.lists, seeds=self.seeds))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        return replace(self, conditions=[*self.conditions, added])

    def findings(self) -> list[Finding]:
        """Whether each set of vectors beats its better control, and whether the removal made a difference."""
        found = []
        for condition in self.conditions:
            if condition.share is None:
                scores = condition.scores
                control = max(("always yes", "shuffled labels"), key=lambda name: scores.predictors[name].spread().mean)
                gain = scores.probe.gain_over(scores.predictors[control])
                answer = "Yes" if gain.low > 0 else "No" if gain.mean <= 0 else "Not clearly"
                found.append(Finding(f'Does the probe on {condition.name} vectors beat "{control}"?', answer, gain))
        if self.removed:
            untouched, stripped = (condition.scores.probe for condition in self.conditions[:2])
            change = stripped.gain_over(untouched)
            answer = "It falls" if change.high < 0 else "It rises" if change.low > 0 else "No clear change"
            found.insert(1, Finding(f"What do the {self.removed.count:,} removals do to F1?", answer, change))
        return found

    def rows(self) -> list[dict[str, Any]]:
        """One row for each condition and predictor."""
        rows = []
        for condition in self.conditions:
            for predictor, predictions in condition.scores.predictors.items():
                row: dict[str, Any] = {"condition": condition.name, "share": condition.share, "predictor": predictor}
                for measure in MEASURES:
                    row[measure], row[f"{measure}_sd"] = (
                        value and round(value, 6) for value in predictions.spread(measure)
                    )
                row["seeds"] = len(self.seeds)
                for part in condition.scores.coverage:
                    row[f"{part.name}_known"], row[f"{part.name}_listed"] = part.known, part.listed
                rows.append(row)
        return rows

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready for JSON."""
        removed = self.removed
        return {
            "version": FORMAT_VERSION,
            "seeds": list(self.seeds),
            "results": self.rows(),
            "f1_by_seed": {condition.name: condition.scores.probe.by_seed() for condition in self.conditions},
            "coverage": {condition.name: list(map(asdict, condition.scores.coverage)) for condition in self.conditions},
            "findings": [
                {"question": question, "answer": answer, **difference._asdict()}
                for question, answer, difference in self.findings()
            ],
            "removals": removed
            and {"count": removed.count, "attributes": removed.attributes, "path": str(removed.path)},
            "word2vec": removed and asdict(removed.settings),
        }

    def save_table(self, path: FilePath) -> None:
        """Write the rows as CSV, TSV or XLSX, by the suffix."""
        rows = self.rows()
        write_table(path, list(rows[0]) if rows else [], [list(row.values()) for row in rows])

    def summary(self) -> tuple[list[str], list[list[str]]]:
        """The header and rows of a table for people to read."""
        header = ["Vectors", "Precision", "Recall", "F1", "F1, shuffled", "F1, always yes", "Words known"]
        return header, [_summary_row(condition.name, condition.scores) for condition in self.conditions]

    def __str__(self) -> str:
        return "\n".join([text_table(*self.summary()), "", *(printable(str(found)) for found in self.findings())])


def _summary_row(name: str, scores: Scores) -> list[str]:
    return [
        name,
        *(str(scores.probe.spread(measure)) for measure in ("precision", "recall", "f1")),
        str(scores.shuffled.spread()),
        f"{scores.always_yes.spread().mean:.2f}",
        ", ".join(f"{part.known}/{part.listed} {part.name}" for part in scores.coverage),
    ]
