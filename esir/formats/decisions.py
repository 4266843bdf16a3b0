"""Screening decisions, as people and programs write them in a column."""

from collections.abc import Sequence

from esir.errors import InputError
from esir.formats import columns
from esir.formats.cells import as_text
from esir.records import Document

DECISION_COLUMN = "esir_decision"
DECISIONS = {"relevant": "included", "nonrelevant": "excluded", "maybe": "maybe"}
"""What a screening calls each verdict."""

_SPELLINGS = {
    "relevant": "y yes true i in include included relevant accept accepted asreview_relevant",
    "nonrelevant": "n no false e out exclude excluded irrelevant nonrelevant non-relevant not_relevant "
    "reject rejected asreview_irrelevant",
    "maybe": "? m maybe unsure unclear uncertain",
    "": "na n/a nan none null unscreened undecided unlabelled unlabeled asreview_not_seen",
}
_VERDICTS = {"": "", **{word: verdict for verdict, words in _SPELLINGS.items() for word in words.split()}}


def decision_column(documents: Sequence[Document], name: str) -> str | None:
    """The field of this name, in any letter case, if any document has it."""
    return columns.find(_fields(documents), [name])


def missing_column(documents: Sequence[Document], name: str, place: str) -> InputError:
    """The error for a column of decisions that is absent or empty."""
    return InputError(f"{place} has no decisions in a column {name!r} (found: {columns.listing(_fields(documents))}).")


def read_verdicts(documents: Sequence[Document], column: str, place: str) -> list[str]:
    """Each document's verdict: relevant, nonrelevant, maybe, or "" for none."""
    verdicts = []
    for number, document in enumerate(documents, 1):
        text = as_text(document.metadata.get(column))
        verdict = _verdict(text)
        if verdict is None:
            raise InputError(
                f"{place}, record {number}: {column} is {text[:40]!r}, which is not a decision. "
                "Use 1 or 0, yes or no, included or excluded, maybe, or nothing."
            )
        verdicts.append(verdict)
    return verdicts


def _verdict(text: str) -> str | None:
    if (word := "_".join(text.casefold().split())) in _VERDICTS:
        return _VERDICTS[word]
    try:
        return {1.0: "relevant", 0.0: "nonrelevant"}.get(float(word.replace(",", ".")))
    except ValueError:
        return None


def _fields(documents: Sequence[Document]) -> list[str]:
    return list(dict.fromkeys(name for document in documents for name in document.metadata))
