"""pandas DataFrames as tables. pandas is never imported here: whoever holds a frame has done that."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeGuard

from esir.errors import InputError
from esir.formats.cells import as_text
from esir.formats.columns import ID, TOPIC_ID, ColumnChoice, find
from esir.formats.documents import ParsedRecord, from_fields, to_documents
from esir.formats.named_fields import warn_if_textless
from esir.formats.tables import Table
from esir.records import Document

if TYPE_CHECKING:
    from pandas import DataFrame

NAME = "the DataFrame"


def is_frame(value: object) -> "TypeGuard[DataFrame]":
    """Whether it is a pandas DataFrame."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def as_documents(documents: "Iterable[Document] | DataFrame") -> Iterable[Document]:
    """A frame's rows as documents, with the usual names for its columns. Anything else is returned as it is."""
    return frame_documents(documents, ColumnChoice(), references=False) if is_frame(documents) else documents


def frame_documents(frame: "DataFrame", wanted: ColumnChoice, *, references: bool) -> Iterator[Document]:
    """A document for each row. A bad header raises at once."""
    header, rows = frame_rows(frame)
    columns = wanted.within(header, NAME, references=references)

    def records() -> Iterator[ParsedRecord]:
        warned = False
        for place, fields in rows:
            record = from_fields(place, fields, columns, references=references)
            warned = warned or warn_if_textless(NAME, record, columns, wanted)
            yield record

    return to_documents(NAME, records(), references=references)


def refuse_file_options(*options: str | None) -> None:
    """A format or an encoding given with a frame is a mistake."""
    if any(options):
        raise InputError("a DataFrame has no format or encoding. Those options are for files.")


def frame_table(frame: "DataFrame", encoding: str | None) -> Table:
    """A frame as a table of text."""
    refuse_file_options(encoding)
    header, rows = frame_rows(frame)
    cells = ([as_text(fields.get(name)).strip() for name in header] for _, fields in rows)
    return Table(NAME, header, enumerate(cells), None)


def frame_rows(frame: "DataFrame") -> tuple[list[str], Iterator[tuple[str, dict[str, Any]]]]:
    """The column names, and each row's place and plain values. Missing values are left out.

    An index that has a name is a column. One that holds text and has no name is the column `id`, if there is no other.
    """
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    elif frame.index.inferred_type == "string" and not find(list(map(str, frame.columns)), ID + TOPIC_ID):
        frame = frame.reset_index(names="id")
    header = list(map(str, frame.columns))
    if len(set(header)) < len(header):
        raise InputError(f"{NAME} has two columns named {max(header, key=header.count)!r}. Rename one.")
    rows = zip(frame.itertuples(index=False, name=None), frame.notna().to_numpy(), strict=True)
    return header, (
        (f"row {number}", {name: _plain(value) for name, value, known in zip(header, *row, strict=True) if known})
        for number, row in enumerate(rows)
    )


def _plain(value: Any) -> Any:
    """A value as JSON has it, in place of numpy's and pandas's own types."""
    if hasattr(value, "isoformat"):
        return value.isoformat().removesuffix("T00:00:00")
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, (str, int, float, list, tuple, set, dict)) else str(value)
