"""References with a review's decisions, for a reference manager or a spreadsheet."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from esir.errors import InputError
from esir.formats.bibliography import CITATION
from esir.formats.files import FilePath, atomic_write
from esir.formats.names import cited
from esir.formats.ris_writing import format_ris
from esir.formats.tables import write_table
from esir.records import Document

EXPORT_SUFFIXES = (".ris", ".csv", ".tsv", ".xlsx")

_PARTS = ("id", "title", "abstract")


def write_references(
    path: FilePath, documents: Iterable[Document], extra: Mapping[str, Mapping[str, Any]] | None = None
) -> int:
    """Write RIS, CSV, TSV or XLSX, by the suffix, with all metadata and the `extra` columns of each id.

    Returns the number of cells that were cut because they are too long for a workbook.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in EXPORT_SUFFIXES:
        raise InputError(f"cannot tell which format to write from the name {path}. Use {', '.join(EXPORT_SUFFIXES)}.")
    extra = extra or {}
    added = list(dict.fromkeys(column for columns in extra.values() for column in columns))
    records = ((document, _originals(document, added), extra.get(document.id, {})) for document in documents)
    if suffix == ".ris":
        with atomic_write(path) as file:
            file.writelines(format_ris(*record) for record in records)
        return 0
    listed = list(records)
    present = dict.fromkeys(name for _, fields, _ in listed for name in fields)
    names = sorted(present, key=lambda name: name not in CITATION)
    rows = (
        [document.id, document.title, document.text, *map(own.get, added), *(_cell(name, fields) for name in names)]
        for document, fields, own in listed
    )
    return write_table(path, [*_PARTS, *added, *names], rows)


def _cell(name: str, fields: Mapping[str, Any]) -> object:
    value = fields.get(name)
    return [cited(str(author)) for author in value] if name == "authors" and isinstance(value, list) else value


def _originals(document: Document, added: list[str]) -> dict[str, Any]:
    """The metadata, less what the new columns replace. A field named like a part of the document moves aside."""
    fields = {}
    for name, value in document.metadata.items():
        if name in added or (name == "id" and value == document.id):
            continue
        if name in _PARTS:
            name += " (original)"
            while name in document.metadata:
                name += " (original)"
        fields[name] = value
    return fields
