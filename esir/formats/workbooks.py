"""Spreadsheet files."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from esir.errors import EsirError, InputError, LimitError
from esir.formats.cells import Row, as_text
from esir.formats.sources import Allowance, Entry

WORKBOOK_BYTES = 256 << 20
CELL_CHARACTERS = 32_767  # Excel's own limits
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384

# XML cannot hold these characters, so a workbook spells them as _x0001_, and must then escape that spelling too.
# A pattern that starts with one set of characters is searched for far faster than an alternation.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff_](?<!_(?!x[0-9A-Fa-f]{4}_))")


def sheets(entry: Entry) -> Iterator[tuple[str, Iterator[Row]]]:
    """The name and the rows of each visible sheet."""
    import zipfile

    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    data = entry.read(WORKBOOK_BYTES)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            Allowance(entry.name, len(data)).spend(sum(member.file_size for member in archive.infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.start is not None:
                    yield about.name, _rows(sheet.iter_rows())
    except EsirError:
        raise
    except Exception as error:  # zipfile and calamine each have many errors for a damaged file
        raise InputError(f"cannot read {entry.name} as an XLSX workbook: {str(error).strip()[:100]!r}.") from error


def _rows(rows: Iterable[Sequence[object]]) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        if row.count("") < len(row):
            yield number, [as_text(value).replace("\r\n", "\n").strip() for value in row]


def write_workbook(file: IO[bytes], name: str, rows: Iterable[Sequence[object]]) -> None:
    """One sheet, whose first row is the header. Text is stored as text, so nothing becomes a formula."""
    import zipfile

    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("esir")
    sheet.freeze_panes = "A2"

    def cell(value: object) -> Any:
        if isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e15:
            return value
        text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(text) > CELL_CHARACTERS:
            raise LimitError(
                f"{name}, row {number}: a cell has {len(text):,} characters, and a workbook holds "
                f"{CELL_CHARACTERS:,}. Write CSV instead."
            )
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
    finally:
        # Saving also removes openpyxl's temporary copy of the rows. `book.save` would pack them a tenth smaller,
        # and take three times as long over it.
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            ExcelWriter(book, archive).save()
