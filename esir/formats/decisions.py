"""Screening decisions, as people write them in a column and as esir, Rayyan and ASReview export them."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from esir.errors import InputError
from esir.formats import columns
from esir.formats.cells import as_text
from esir.records import Document

ABSTRACT, FULL_TEXT = STAGES = ("abstract", "full-text")
DECISION_COLUMN = "esir_decision"
NOTE_COLUMN = "esir_note"
DECISIONS = {"relevant": "included", "nonrelevant": "excluded", "maybe": "maybe", "not_retrieved": "not_retrieved"}
"""What a screening calls each verdict."""
UNNAMED = "unnamed"

_SPELLINGS = {
    "relevant": "y yes true i in include included relevant accept accepted asreview_relevant",
    "nonrelevant": "n no false e out exclude excluded irrelevant nonrelevant non-relevant not_relevant "
    "reject rejected asreview_irrelevant",
    "maybe": "? m maybe unsure unclear uncertain",
    "not_retrieved": "not_retrieved not-retrieved",
    "": "na n/a nan none null unscreened undecided unlabelled unlabeled asreview_not_seen conflict",
}
_VERDICTS = {"": "", **{word: verdict for verdict, words in _SPELLINGS.items() for word in words.split()}}
_NOTES = ("n1", "notes", "note", "annote")
_OWN_COLUMN = re.compile(r"(esir[ _][\w ]+?)( ?\(.+\))?", re.IGNORECASE)
_BY_REVIEWER = re.compile(r"(esir_decision|esir_full_text) \((.+)\)")
_RAYYAN_PART = re.compile(r"(RAYYAN-[A-Z-]+|USER-NOTES): *(.*?)(?= \| (?:RAYYAN-[A-Z-]+|USER-NOTES):|$)", re.MULTILINE)
_RAYYAN_PAIR = re.compile(r'"([^"]+)"\s*(?:=>|:)\s*(?:"([^"]*)"|\[((?:"(?:[^"\\]|\\.)*"[, ]*)*)\])')
_ASREVIEW_NOTE = re.compile(r"^(?:(ASReview_(?:relevant|irrelevant))|(asreview_\w+): (.*))$", re.MULTILINE)


class StageColumns(NamedTuple):
    """The columns in which an export describes one stage."""

    decision: str
    reason: str
    reviewer: str
    time: str
    adjudicator: str

    def by(self, reviewer: str) -> str:
        """The column of one reviewer's own decisions."""
        return f"{self.decision} ({reviewer or UNNAMED})"


COLUMNS = {
    ABSTRACT: StageColumns(DECISION_COLUMN, *(f"esir_{name}" for name in StageColumns._fields[1:])),
    FULL_TEXT: StageColumns("esir_full_text", *(f"esir_full_text_{name}" for name in StageColumns._fields[1:])),
}


class Vote(NamedTuple):
    """A decision in a file. With no `reviewer`, the file does not say whose it is."""

    verdict: str
    reviewer: str = ""
    stage: str = ABSTRACT
    reason: str = ""
    final: bool = False
    """An adjudication."""
    summary: bool = False
    """The outcome of the row's other votes, unless someone has changed the cell."""


def with_own_columns(document: Document) -> Document:
    """The document with the columns of esir's export under their own names, though a header says "Esir Decision"."""

    def spelled(name: str) -> str:
        match = _OWN_COLUMN.fullmatch(unicodedata.normalize("NFKC", name)) if name[:4].lower() == "esir" else None
        if match is None:
            return name
        return f"{match[1].lower().replace(' ', '_')} {(match[2] or '').strip()}".strip()

    return replace(document, metadata={spelled(name): value for name, value in document.metadata.items()})


def decision_column(documents: Sequence[Document], name: str) -> str | None:
    """The field of this name, in any letter case, if any document has it."""
    return columns.find(_fields(documents), [name])


def missing_column(documents: Sequence[Document], name: str, place: str) -> InputError:
    """The error for a column of decisions that is absent or empty."""
    return InputError(f"{place} has no decisions in a column {name!r} (found: {columns.listing(_fields(documents))}).")


def read_verdicts(documents: Sequence[Document], column: str, place: str) -> list[str]:
    """Each document's verdict in one column: relevant, nonrelevant, maybe, or "" for none."""
    return [_cell(it.metadata, column, f"{place}, record {number}") for number, it in enumerate(documents, 1)]


def read_votes(fields: Mapping[str, Any], place: str, column: str | None = None) -> tuple[list[Vote], str]:
    """One reference's decisions and its note. They are in `column`, or where the program that wrote it keeps them."""
    note = as_text(fields.get(NOTE_COLUMN))
    if column and column.casefold() not in _NOTES:
        verdict = _cell(fields, column, place)
        return [Vote(verdict)] if verdict else [], note
    if any(name.startswith("esir_") for name in fields):
        return list(_own_votes(fields, place)), note
    notes = "\n".join(line for name, it in fields.items() if name.casefold() in _NOTES for line in _lines(it))
    if "RAYYAN-" in notes:
        return _rayyan(notes)
    if "ASReview_" in notes or "asreview_label" in fields or "asreview_ranking" in fields:
        return _asreview(fields, notes, place)
    verdict = _cell(fields, column, place) if column else ""
    return [Vote(verdict)] if verdict else [], ""


def verdict_of(text: str) -> str | None:
    """The verdict that a word or number stands for, "" for none, and None if it is no decision."""
    if (word := "_".join(unicodedata.normalize("NFKC", text).casefold().removesuffix(".").split())) in _VERDICTS:
        return _VERDICTS[word]
    try:
        return {1.0: "relevant", 0.0: "nonrelevant"}.get(float(word.replace(",", ".")))
    except ValueError:
        return None


def _own_votes(fields: Mapping[str, Any], place: str) -> Iterator[Vote]:
    for stage, names in COLUMNS.items():
        reason, alone = as_text(fields.get(names.reason)), True
        for column in fields:
            match = _BY_REVIEWER.fullmatch(column)
            if match and match[1] == names.decision and (verdict := _cell(fields, column, place, stage)):
                alone = False
                yield Vote(verdict, "" if match[2] == UNNAMED else match[2], stage, reason)
        if verdict := _cell(fields, names.decision, place, stage):
            if adjudicator := as_text(fields.get(names.adjudicator)):
                yield Vote(verdict, "" if adjudicator == UNNAMED else adjudicator, stage, reason, final=True)
            else:
                reviewer = as_text(fields.get(names.reviewer)) if alone else ""
                yield Vote(verdict, reviewer, stage, reason, summary=not alone)


def _rayyan(notes: str) -> tuple[list[Vote], str]:
    """As in: RAYYAN-INCLUSION: {"Ann"=>"Excluded"} | RAYYAN-EXCLUSION-REASONS: wrong outcome,foreign language."""
    parts = dict(_RAYYAN_PART.findall(notes))
    reason = parts.get("RAYYAN-EXCLUSION-REASONS", "").split(",")[0].strip()
    stated = [(name, verdict_of(word)) for name, word, _ in _RAYYAN_PAIR.findall(parts.get("RAYYAN-INCLUSION", ""))]
    votes = [Vote(verdict, name, reason=reason) for name, verdict in stated if verdict]
    written = _RAYYAN_PAIR.findall(parts.get("USER-NOTES", ""))
    return votes, "\n".join(f"{name}: {one or several.strip(chr(34))}" for name, one, several in written)


def _asreview(fields: Mapping[str, Any], notes: str, place: str) -> tuple[list[Vote], str]:
    """A table has columns such as asreview_label, and RIS has a note for each."""
    own = dict(fields)
    for label, name, value in _ASREVIEW_NOTE.findall(notes):
        with suppress(ValueError):
            own |= {"asreview_label": label} if label else {name: json.loads(value)}
    column = "asreview_label" if "asreview_label" in own or "asreview_ranking" not in own else "included"
    unseen = as_text(own.get(column)) in ("-1", "-1.0")
    verdict = "" if unseen else _cell(own, column, place)
    reviewer, note = (own.get(name) for name in ("asreview_user_name", "asreview_note"))
    votes = [Vote(verdict, reviewer if isinstance(reviewer, str) else "")] if verdict else []
    return votes, note if isinstance(note, str) else ""


def _cell(fields: Mapping[str, Any], column: str, place: str, stage: str = ABSTRACT) -> str:
    text = as_text(fields.get(column))
    verdict = verdict_of(text)
    if verdict is None or (verdict == "not_retrieved" and stage == ABSTRACT):
        raise InputError(
            f"{place}: {column} is {text[:40]!r}, which is not a decision. "
            "Use 1 or 0, yes or no, included or excluded, maybe, or nothing."
        )
    return verdict


def _lines(value: object) -> list[str]:
    return list(map(as_text, value if isinstance(value, list) else [value]))


def _fields(documents: Sequence[Document]) -> list[str]:
    return list(dict.fromkeys(name for document in documents for name in document.metadata))
