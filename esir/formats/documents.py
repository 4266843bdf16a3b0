"""From a record's fields to a `Document`."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from esir.errors import InputError
from esir.formats.bibliography import add_normalised, is_citation_field, is_empty, normalised
from esir.formats.cells import as_text
from esir.formats.columns import ColumnChoice, fold
from esir.formats.unique_names import UniqueNames
from esir.records import Document

_ID_FIELDS = ("authors", "year", "doi")  # with the title and text, these make a reference's id


class ParsedRecord(NamedTuple):
    """What a parser found. `place` is such as "line 3", and the id may be empty."""

    place: str
    id: str
    title: str
    text: str
    fields: dict[str, Any]


def from_fields(place: str, fields: dict[str, Any], columns: ColumnChoice, *, references: bool) -> ParsedRecord:
    """Take the id, title and text out of a row or a JSON object. The rest is metadata."""
    title = _prose(fields.pop(columns.title, "")) if columns.title else ""
    text = _prose(fields.pop(columns.text, "")) if columns.text else ""
    for name in columns.fallback_texts:
        if references and is_empty(text):
            text = _prose(fields.get(name))  # the field stays, since an export keeps its columns
        elif not text.strip() and (text := _prose(fields.get(name))):
            del fields[name]
    identifier = ""
    if columns.id:
        # A column such as PMID also says what kind of id it is, so it stays.
        identifier = as_text(fields.pop(columns.id, "") if _is_plain_id(columns.id) else fields.get(columns.id))
    return ParsedRecord(place, identifier, title, text, fields)


def _is_plain_id(column: str) -> bool:
    return column in ("id", "_id") or fold(column) == "id"


def _prose(value: object) -> str:
    return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def to_documents(
    name: str, records: Iterable[ParsedRecord], *, references: bool, tagged: bool = False
) -> Iterator[Document]:
    """Check each record, and give an id to those that have none. `tagged` records are references to any reader."""
    unique = UniqueNames("{}-{}")
    for record in records:
        record = _without_empty_marks(record) if references else record
        standard = normalised(record.fields) if references or tagged else {}
        hashed = {name: standard.get(name) for name in _ID_FIELDS} if references else record.fields
        identifier = record.id or unique(_fingerprint(record, hashed))
        if references or tagged:
            if record.id:
                record.fields.setdefault("id", record.id)  # it is exported even if a review renumbers the records
            add_normalised(record.fields, standard)
        try:
            document = Document(identifier, record.text, record.title, record.fields)
        except InputError as error:
            raise type(error)(f"{name}, {record.place}: {error}") from error
        yield document


def _without_empty_marks(record: ParsedRecord) -> ParsedRecord:
    """R writes NA for an empty cell. Outside the citation it may mean something, as for Namibia, and stays."""
    identifier, title, text = ("" if is_empty(part) else part for part in (record.id, record.title, record.text))
    fields = {name: it for name, it in record.fields.items() if not (is_citation_field(name) and is_empty(it))}
    return ParsedRecord(record.place, identifier, title, text, fields)


def _fingerprint(record: ParsedRecord, fields: Mapping[str, Any]) -> str:
    """An id from the content, so that it depends neither on the file's name and format nor on the order of rows."""
    filled = sorted(f"{fold(key)}={text}" for key, value in fields.items() if (text := as_text(value).strip()))
    parts = [record.title, record.text, *filled]
    content = "\n".join(" ".join(part.split()) for part in parts)
    return hashlib.sha256(unicodedata.normalize("NFC", content).encode(errors="replace")).hexdigest()[:16]
