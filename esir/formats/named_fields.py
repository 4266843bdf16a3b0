"""Records from what has named fields: the rows of a table, and JSON objects."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from esir.errors import InputError
from esir.formats.bibliography import normalised
from esir.formats.columns import ABSTRACT, BODY, ID, TITLE, ColumnChoice, find, fold, listing
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord, from_fields
from esir.formats.jsonl import json_objects
from esir.formats.sources import log
from esir.formats.tables import Table

LOOKAHEAD_RECORDS = 10_000  # how many JSON objects are held back while a named key is looked for

_Objects = Iterator[tuple[str, dict[str, Any]]]
_TOTALS = ("total", "totals", "sum", "grandtotal")


def table_records(table: Table, wanted: ColumnChoice, *, references: bool) -> Iterator[ParsedRecord]:
    """A record for each row."""
    header = [
        "label" if column.lower() == "label" and "label" not in table.header else column for column in table.header
    ]
    columns = wanted.within(header, table.name, references=references)
    warned = False
    for line, cells in table.rows:
        fields = {name: cell for name, cell in zip(header, cells, strict=True) if cell}
        record = from_fields(f"line {line}", fields, columns, references=references)
        if references and fields and not _names_a_paper(record):
            log.warning("%s, line %s: skipped, as it names no paper.", table.name, line)
            continue
        warned = warned or warn_if_textless(table.name, record, columns, wanted)
        yield record


def _names_a_paper(record: ParsedRecord) -> bool:
    """A row of totals or units has no title, text, author or DOI. A blank record has an id at least."""
    is_titled = record.title and fold(record.title) not in _TOTALS
    if is_titled or record.text or normalised(record.fields).keys() & {"authors", "doi"}:
        return True
    sums = any(fold(cell) in _TOTALS for cell in (record.id, record.title, *map(str, record.fields.values())))
    return any(map(str.isalnum, record.id)) and not sums


def json_records(text: TextFile, wanted: ColumnChoice, *, references: bool) -> Iterator[ParsedRecord]:
    """A record for each object. A named key that one of them lacks is empty there."""
    objects = _flattened(_unwrapped(text.name, json_objects(text), wanted))
    keys, columns, warned = None, wanted, False
    for place, fields in _with_keys(text.name, objects, wanted.named):
        if keys != (keys := tuple(fields)):
            absent = [name for name in wanted.named if find(keys, [name]) is None]
            columns = wanted.within([*keys, *absent], f"{text.name}, {place}", references=references)
        record = from_fields(place, fields, columns, references=references)
        warned = warned or warn_if_textless(text.name, record, columns, wanted)
        yield record


def warn_if_textless(name: str, record: ParsedRecord, columns: ColumnChoice, wanted: ColumnChoice) -> bool:
    """Warn if only the title is read while other fields may hold the text. Returns whether it warned."""
    if columns.text or wanted.title or not (others := [key for key in record.fields if key != columns.id]):
        return False
    log.warning(
        "%s has no text or abstract column, so only titles are read (not: %s). See --text-column.",
        name,
        listing(others),
    )
    return True


def _unwrapped(name: str, objects: _Objects, wanted: ColumnChoice) -> _Objects:
    """The documents inside a file's only object, as in {"title": "My export", "items": [...]}."""
    top = list(islice(objects, 1))
    fields = top[0][1] if top else {}
    texts = [wanted.text] if wanted.text else [*BODY, *ABSTRACT]
    lists = [key for key, value in fields.items() if _holds_documents(value, [*texts, *TITLE])]
    top += islice(objects, 1 if lists else 0)
    if lists and len(top) == 1:
        if len(lists) == 1 and not find([key for key in fields if key not in lists], [*ID, *texts]):
            return ((f"item {number}", item) for number, item in enumerate(fields[lists[0]], 1))
        log.warning("%s: read as one document, and not the lists in it (%s).", name, listing(lists))
    return chain(top, objects)


def _holds_documents(value: object, names: Iterable[str]) -> bool:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    return find(list({key for item in value for key in item}), names) is not None


def _flattened(objects: _Objects) -> _Objects:
    for place, fields in objects:
        if isinstance(fields.get("metadata"), dict):  # as BEIR nests it
            nested = fields.pop("metadata")
            fields |= {key: value for key, value in nested.items() if key not in fields}
        yield place, fields


def _with_keys(name: str, objects: _Objects, missing: list[str]) -> _Objects:
    """The same objects, once each named key has occurred. A misspelling is refused before anything is stored."""
    held: list[tuple[str, dict[str, Any]]] = []
    while missing and len(held) < LOOKAHEAD_RECORDS and (found := next(objects, None)):
        held.append(found)
        missing = [key for key in missing if find(list(found[1]), [key]) is None]
    if missing and held:
        keys = list(dict.fromkeys(key for _, fields in held for key in fields))
        extent = f" in its first {LOOKAHEAD_RECORDS:,} records" if len(held) == LOOKAHEAD_RECORDS else ""
        raise InputError(f"{name} has no column {missing[0]!r}{extent} (found: {listing(keys)}).")
    return chain(held, objects)
