"""Spreadsheet files."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import IO, Any

from esir.errors import EsirError, InputError, LimitError
from esir.formats.cells import Row, as_text
from esir.formats.sources import SourceFile, UnpackLimit, log

WORKBOOK_BYTES = 256 << 20
CELL_CHARACTERS = 32_767  # Excel's own limits
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384

_CUT = " [cut here: too long for a workbook's cell]"
_COLUMN = re.compile(rb""" r=["']([A-Z]{1,3})""")
_LAST_ROW = re.compile(rb""".* r=["'][A-Z]{1,3}(\d{1,9})""", re.DOTALL)

# XML cannot hold these characters, so a workbook spells them as _x0001_, and must then escape that spelling too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def sheets(entry: SourceFile) -> Iterator[tuple[str, Iterator[Row]]]:
    """The name and the rows of each visible sheet."""
    import zipfile

    data = entry.read(WORKBOOK_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            UnpackLimit(entry.name, len(data)).spend(sum(member.file_size for member in archive.infolist()))
            sparse = any(_is_sparse(archive.read(name)) for name in archive.namelist() if "/worksheets/" in name)
        yield from _sparse_sheets(data) if sparse else _dense_sheets(data)
    except EsirError:
        raise
    except Exception as error:  # each library has many errors for a damaged file
        raise InputError(f"cannot read {entry.name} as an XLSX workbook: {str(error).strip()[:100]!r}.") from error


def _is_sparse(sheet: bytes) -> bool:
    """Whether a stray cell lies far from the rest. calamine would take 32 bytes for each empty cell on the way."""
    columns = [sum(26**at * (letter - 64) for at, letter in enumerate(it[::-1])) for it in set(_COLUMN.findall(sheet))]
    last_row = _LAST_ROW.match(sheet)
    return last_row is not None and int(last_row[1]) * max(columns) > max(len(sheet), 100_000)


def _dense_sheets(data: bytes) -> Iterator[tuple[str, Iterator[Row]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.start is not None:
                rows = enumerate(sheet.iter_rows(), 1)
                yield about.name, ((at, list(map(_text, row))) for at, row in rows if row.count("") < len(row))


def _sparse_sheets(data: bytes) -> Iterator[tuple[str, Iterator[Row]]]:
    """openpyxl is ten times slower than calamine, but it streams. Columns that are empty throughout are left out."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()
            rows = {
                number: {at: text for at, value in enumerate(row) if (text := _text(unescape(as_text(value))))}
                for number, row in enumerate(sheet.values, 1)
                if row
            }
            yield sheet.title, _filled_in(rows)


def _filled_in(rows: dict[int, dict[int, str]]) -> Iterator[Row]:
    columns = sorted({column for cells in rows.values() for column in cells})
    return ((number, [cells.get(column, "") for column in columns]) for number, cells in rows.items())


def _text(value: object) -> str:
    return as_text(value).replace("\r\n", "\n").strip()


def write_workbook(file: IO[bytes], name: str, rows: Iterable[Sequence[object]]) -> int:
    """One sheet, whose first row is the header. Returns the number of cells that were too long, and were cut.

    Text is stored as text, so nothing becomes a formula.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("esir")
    sheet.freeze_panes = "A2"
    cut: list[int] = []

    def cell(value: object) -> Any:
        if isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e15:
            return value
        text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        # Excel counts in UTF-16, where an emoji is two characters.
        if len(text) > CELL_CHARACTERS // 2 and len(units := text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
            text = units[: 2 * (CELL_CHARACTERS - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
            cut.append(number)
        if not text.startswith(("=", "#")):
            return text or None
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"
        typed.quotePrefix = True  # and stays text when someone edits it
        return typed

    try:
        for number, row in enumerate(rows, 1):
            if number > SHEET_ROWS or len(row) > SHEET_COLUMNS:
                raise LimitError(
                    f"{name}: a workbook holds {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} cells. Write CSV instead."
                )
            sheet.append([cell(value) for value in row])
        book.save(file)
    except BaseException:
        # openpyxl keeps the rows in a temporary file, and has no public way to remove it without saving.
        with suppress(Exception):
            sheet.close()
        with suppress(Exception):
            sheet._writer.cleanup()
        raise
    if cut:
        log.warning(
            "%s: cut %d cell(s) to the %s characters that a workbook holds, first in row %d. CSV keeps them whole.",
            *(name, len(cut), f"{CELL_CHARACTERS:,}", cut[0]),
        )
    return len(cut)
