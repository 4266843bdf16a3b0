"""References as files give them, with the decisions that they bring."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date as Date
from pathlib import Path
from typing import Any

from esir.errors import InputError
from esir.formats import decisions, read_references
from esir.formats.bibliography import CITATION, normalised
from esir.formats.cells import as_text
from esir.formats.decisions import Vote
from esir.formats.files import FilePath
from esir.formats.sources import existing_path
from esir.records import Document
from esir.references.record import KEY, Source, digest, row_of
from esir.references.traits import abstract_of

Files = FilePath | Iterable[FilePath]

RECORD_COLUMN = "esir_record"
SOURCE_COLUMN = "esir_source"
_DATABASE_FIELDS = ("DB", "Database", "Name of Database")


@dataclass(frozen=True, slots=True)
class Reference:
    """One row of one file."""

    source: Source
    row: str
    """A digest of the document's title, abstract and citation."""
    document: Document
    votes: Sequence[Vote] = ()
    note: str = ""
    exported_as: tuple[str, str] = ("", "")
    """For a row of esir's own export: its record's id, and the files that the record came from."""

    @property
    def verdict(self) -> str:
        """The file's last word on its title and abstract, or "" for none."""
        return next((vote.verdict for vote in reversed(self.votes) if vote.stage == decisions.ABSTRACT), "")


def read_files(
    files: Files, *, labels: str | None = None, database: str = "", date: str | Date = "", **columns: Any
) -> list[Reference]:
    """Every reference of the files. Decisions come from the `labels` column, or from a known program's export."""
    paths = [files] if isinstance(files, (str, os.PathLike)) else list(files)
    references: list[Reference] = []
    labelled, day = False, checked_date(date)
    for path in {existing_path(path).resolve(): path for path in paths}.values():
        documents = list(map(decisions.with_own_columns, read_references(path, **columns)))
        column = decisions.decision_column(documents, labels) if labels else None
        labelled |= bool(column)
        references += as_references(path, documents, column, database.strip(), day)
    if labels and not labelled:
        raise decisions.missing_column([it.document for it in references], labels, ", ".join(map(str, paths)))
    return references


def as_references(
    path: FilePath, documents: Sequence[Document], column: str | None = None, database: str = "", day: str = ""
) -> Iterator[Reference]:
    """The documents of one file, each with its source and with the decisions that `read_votes` finds in it."""
    copies = list(map(_without_own_columns, documents))
    rows = list(map(row_of, copies))
    # Two databases may agree on every row of a small search, but not on the names of their fields.
    content = digest(*sorted(rows), *sorted({name for copy in copies for name in copy.metadata}))
    name = Path(path).name.encode(errors="replace").decode()
    source = Source(content, name, database, day, digest(existing_path(path).resolve()))
    for number, (document, row, copy) in enumerate(zip(documents, rows, copies, strict=True), 1):
        votes, note = decisions.read_votes(document.metadata, f"{path}, record {number}", column)
        record, sources = (as_text(document.metadata.get(name)) for name in (RECORD_COLUMN, SOURCE_COLUMN))
        yield Reference(source, row, copy, votes, note, (record, sources))


def checked_date(date: str | Date) -> str:
    """The day of a search, as 2024-03-31."""
    if isinstance(date, Date):
        return f"{date:%Y-%m-%d}"
    try:
        return str(Date.fromisoformat(date.strip().replace("/", "-"))) if date.strip() else ""
    except ValueError:
        raise InputError(f"cannot read the date {date[:40]!r}. Write year, month and day, as in 2024-03-31.") from None


def database_of(documents: Sequence[Document]) -> str:
    """The database that all these references name as theirs, if they do."""
    for field in _DATABASE_FIELDS:
        if len(names := Counter(as_text(document.metadata.get(field)) for document in documents)) == 1 and all(names):
            return min(names)
    return ""


def _without_own_columns(document: Document) -> Document:
    """An export's own columns are written afresh by the next export."""
    fields = {
        f"{name} (original)" if name == KEY else name: value
        for name, value in document.metadata.items()
        if not name.startswith("esir_")
    }
    return Document(document.id, document.text, document.title, fields)


def describe(document: Document) -> dict[str, str]:
    """A reference's title, citation and abstract as text, field by field, to lay beside another's."""
    fields = normalised(document.metadata)
    citation = {name: as_text(fields.get(name)) for name in CITATION}
    return {"title": document.title, **citation, "abstract": abstract_of(document)}


def citation(document: Document) -> str:
    """Authors, year, journal and DOI on one line, as far as they are known."""
    authors = document.metadata.get("authors")
    if isinstance(authors, list) and len(authors) > 3:
        authors = f"{as_text(authors[:3])} et al."
    return " · ".join(filter(None, map(as_text, (authors, *map(document.metadata.get, ("year", "journal", "doi"))))))
