"""References with a review's decisions, for a reference manager or a spreadsheet."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from esir.formats.bibliography import CITATION, normalised
from esir.formats.files import FilePath, atomic_write, checked_suffix
from esir.formats.names import family_first
from esir.formats.ris_writing import format_ris
from esir.formats.tables import TABLE_SUFFIXES, write_table
from esir.records import Document

EXPORT_SUFFIXES = (".ris", *TABLE_SUFFIXES)

_PARTS = ("id", "title", "abstract")
_FIRST_FIELDS = ("authors", "year", "doi")


def write_references(
    path: FilePath,
    documents: Iterable[Document],
    extra: Mapping[str, Mapping[str, Any]] | None = None,
    *,
    last: Collection[str] = (),
) -> int:
    """Write RIS, CSV, TSV or XLSX, by the suffix, with all metadata and the `extra` columns of each id.

    In a table they stand before the metadata, but for those named in `last`. Returns the number of cells that were cut
    because they are too long for a workbook.
    """
    suffix = checked_suffix(path, EXPORT_SUFFIXES)
    extra = extra or {}
    added = list(dict.fromkeys(column for columns in extra.values() for column in columns))
    records = ((document, _originals(document, added), extra.get(document.id, {})) for document in documents)
    if suffix == ".ris":
        with atomic_write(path) as file:
            file.writelines(format_ris(*record) for record in records)
        return 0
    listed = list(records)
    present = dict.fromkeys(name for _, fields, _ in listed for name in fields)
    derived = _derived([fields for _, fields, _ in listed])
    names = sorted(present, key=lambda name: (name not in _FIRST_FIELDS, name in derived))
    names = [*(name for name in added if name not in last), *names, *(name for name in added if name in last)]
    rows = (
        [document.id, document.title, document.text, *(own[it] if it in own else _cell(it, fields) for it in names)]
        for document, fields, own in listed
    )
    return write_table(path, [*_PARTS, *names], rows)


def _derived(rows: Sequence[Mapping[str, Any]]) -> set[str]:
    """The normalised citation fields that only repeat what a file's own columns say. They are written last."""
    added, own = set(CITATION).difference(_FIRST_FIELDS), set[str]()
    for fields in rows:
        if unknown := added.intersection(fields) - own:
            standard = normalised({name: value for name, value in fields.items() if name not in added})
            own.update(name for name in unknown if fields[name] and name not in standard)
    return added - own


def _cell(name: str, fields: Mapping[str, Any]) -> object:
    value = fields.get(name)
    return [family_first(str(author)) for author in value] if name == "authors" and isinstance(value, list) else value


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
