"""References as files give them, and the record that holds all the copies of one."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from esir.errors import require_version
from esir.formats import decisions, read_references
from esir.formats.cells import as_text
from esir.formats.columns import fold
from esir.formats.files import FilePath
from esir.formats.sources import existing
from esir.records import Document

Files = FilePath | Iterable[FilePath]

KEY = "esir"
"""The metadata key of a record's sources and duplicates. Being in the document, they are forgotten with it."""
NOTE_COLUMN = "esir_note"
RECORD_COLUMN = "esir_record"
SOURCE_COLUMN = "esir_source"
_FORMAT = 1
_NO_FILE = "(already in the index)"
_NO_ABSTRACT = re.compile(r"\W*(no abstract( is)?( available)?|abstract (not |un)available)\W*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reference:
    """One row of one file."""

    source: str
    """The file's name."""
    row: str
    """Tells this row from the file's others, wherever it stands, so that adding the file again adds nothing."""
    document: Document
    verdict: str = ""
    note: str = ""
    exported_as: tuple[str, str] = ("", "")
    """For a row of esir's own export: its record's id, and the files that the record came from."""


@dataclass(slots=True)
class Record:
    """One paper: its first reference, then the duplicates, each whole."""

    id: str
    arrived: float
    copies: list[Reference] = field(default_factory=list)

    @classmethod
    def of(cls, document: Document) -> "Record":
        """Unpack a stored document. One that screening did not store is a record with a single copy."""
        own = document.metadata.get(KEY)
        if not (isinstance(own, Mapping) and "duplicates" in own):
            return cls(document.id, 0.0, [Reference(_NO_FILE, document.id, document)])
        require_version(f"the screening record {document.id!r}", own.get("version"), _FORMAT)
        fields = {name: value for name, value in document.metadata.items() if name != KEY}
        copies = [
            Reference(it["source"], it["row"], Document(it["id"], it["text"], it["title"], it["metadata"]))
            for it in [{"text": document.text, "title": document.title, "metadata": fields, **own}, *own["duplicates"]]
        ]
        return cls(document.id, own["arrived"], copies)

    def merged(self) -> Document:
        """The first copy, with what it lacks taken from the duplicates."""
        documents = [copy.document for copy in self.copies]
        fields = dict(documents[0].metadata)
        for document in documents[1:]:
            said = set(map(_gist, fields.items()))
            fields |= dict(it for it in document.metadata.items() if it[0] not in fields and _gist(it) not in said)
        text = next(filter(None, map(abstract_of, documents)), "")
        title = next((document.title for document in documents if document.title.strip()), "")
        return Document(self.id, text, title, fields)

    def stored(self) -> Document:
        """The document that `of` unpacks."""
        merged, (first, *duplicates) = self.merged(), map(_packed, self.copies)
        same = {"text": merged.text, "title": merged.title, "metadata": merged.metadata}
        own = {name: value for name, value in first.items() if name not in same or same[name] != value}
        own |= {"version": _FORMAT, "arrived": self.arrived, "duplicates": duplicates}
        return Document(self.id, merged.text, merged.title, {**merged.metadata, KEY: own})


def abstract_of(document: Document) -> str:
    """The text, unless it only says that there is none, as Scopus's "[No abstract available]" does."""
    return document.text if document.text.strip() and not _NO_ABSTRACT.fullmatch(document.text) else ""


def _gist(field: tuple[str, Any]) -> tuple[str, str]:
    """One database's "Source title: Cephalalgia" is another's "Source Title: CEPHALALGIA"."""
    name, value = field
    return fold(name), as_text(value).casefold()


def _packed(copy: Reference) -> dict[str, Any]:
    document = copy.document
    content = {"id": document.id, "title": document.title, "text": document.text, "metadata": document.metadata}
    return {"source": copy.source, "row": copy.row, **content}


def read_files(files: Files, *, labels: str | None = None, **columns: Any) -> list[Reference]:
    """Every reference of the files. Decisions come from the `labels` column, or else from esir's own export."""
    paths = [files] if isinstance(files, (str, os.PathLike)) else list(files)
    references: list[Reference] = []
    labelled = False
    # Some databases give every export the same name. Files of one name count as one file, laid end to end.
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in {existing(path).resolve(): path for path in paths}.values():
        documents = list(read_references(path, **columns))
        named = labels and decisions.decision_column(documents, labels)
        labelled |= bool(named)
        verdicts = decisions.read_verdicts(documents, named or decisions.DECISION_COLUMN, str(path))
        source = Path(path).name.encode(errors="replace").decode()
        references += _references(source, documents, verdicts, seen[source])
    if labels and not labelled:
        raise decisions.missing_column([it.document for it in references], labels, ", ".join(map(str, paths)))
    return references


def _references(
    source: str, documents: Sequence[Document], verdicts: Sequence[str], seen: Counter[str]
) -> Iterable[Reference]:
    for document, verdict in zip(documents, verdicts, strict=True):
        content = digest(document.title, document.text, *map(document.metadata.get, ("doi", "year", "authors")))
        seen[content] += 1
        # An export's own columns are written afresh by the next export.
        fields = {
            f"{name} (original)" if name == KEY else name: value
            for name, value in document.metadata.items()
            if not name.startswith("esir_")
        }
        yield Reference(
            source,
            f"{content}-{seen[content]}",
            Document(document.id, document.text, document.title, fields),
            verdict,
            as_text(document.metadata.get(NOTE_COLUMN)),
            (as_text(document.metadata.get(RECORD_COLUMN)), as_text(document.metadata.get(SOURCE_COLUMN))),
        )


def digest(*parts: object) -> str:
    """A short name that depends on these values alone."""
    return sha256("\0".join(map(as_text, parts)).encode(errors="replace")).hexdigest()[:16]


def citation(document: Document) -> str:
    """Authors, year and DOI on one line, as far as they are known."""
    authors = document.metadata.get("authors")
    if isinstance(authors, list) and len(authors) > 3:
        authors = f"{as_text(authors[:3])} et al."
    return " · ".join(filter(None, map(as_text, (authors, *map(document.metadata.get, ("year", "doi"))))))
