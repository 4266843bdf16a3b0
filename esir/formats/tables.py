"""CSV, TSV and XLSX tables: finding the header, reading the rows under it, and writing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from esir.errors import InputError
from esir.formats.cells import Row
from esir.formats.columns import find, fold
from esir.formats.decoding import TextFile
from esir.formats.delimited import NO_SEPARATOR, SEPARATORS, delimited_rows, split_line, write_delimited
from esir.formats.files import FilePath, atomic_write, checked_suffix, printable_path
from esir.formats.sources import SourceFile, log, single_file
from esir.formats.unique_names import UniqueNames
from esir.formats.workbooks import sheets, write_workbook

HEADER_LINES = 50  # how far down the header may be
HEADER_CHARACTERS = 100_000
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")  # those that can be written
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

# Lines between rows: a comment (but not a #hashtag), Markdown's fence, and a heading that Abstrackr writes.
_REMARKS = ("# ", "```", "citations that are not yet labeled")
_ID_LIKE = re.compile(r"[A-Za-z-]{0,6}\d+")


@dataclass(frozen=True, slots=True)
class Table:
    """`rows` is read once. It gives a line number and as many cells as the header has; empty rows are left out."""

    name: str
    header: list[str]
    rows: Iterator[Row]
    first_row: Row | None  # the header as written, if nothing is above it: some files turn out to have no header

    def column(self, *names: str) -> int | None:
        """The position of the first of these columns that is there, whatever its case and punctuation."""
        found = find(self.header, names)
        return None if found is None else self.header.index(found)


def read_table(path: FilePath, *, columns: Iterable[str] = (), encoding: str | None = None) -> Table:
    """Open a table. Its header is the row near the top with most of the names in `columns`, or else the widest."""
    entry = single_file(path)
    if entry.suffix in WORKBOOK_SUFFIXES:
        return workbook_table(entry, columns, encoding)
    return delimited_table(TextFile(entry, encoding), columns)


def _header_score(cells: Sequence[str], known: frozenset[str]) -> tuple[int, int]:
    """How much a row looks like the header: its number of known column names or, with none, of filled cells."""
    names = len(known.intersection(fold(cell) for cell in cells if len(cell) < 200))
    if names == 1 and _ID_LIKE.fullmatch(cells[0].strip()):  # data, such as topic 7, whose query is "class"
        names = 0
    return names, 0 if names else sum(1 for cell in cells if cell.strip())


def delimited_table(text: TextFile, columns: Iterable[str]) -> Table:
    """The table in a text file, whichever separator it uses."""
    known = frozenset(map(fold, columns))
    lines = text.lines()
    top = list(islice(lines, HEADER_LINES))
    if not any(line.strip() for line in top):
        raise InputError(f"{text.name} is empty.")
    splits = {mark: [split_line(line[:HEADER_CHARACTERS], mark) for line in top] for mark in SEPARATORS}

    def header_score(choice: tuple[int, str]) -> tuple[int, ...]:
        position, mark = choice
        cells = splits[mark][position]
        names, filled = _header_score(cells, known)
        if names:
            return names, -position, len(cells)
        # With no name to go by, the header is the first full row of the commonest width.
        alike = sum(len(other) == len(cells) for other in splits[mark]) if filled > 1 else 0
        return 0, alike, min(filled, 2), -position, mark == "\t", filled

    position, separator = max(((at, mark) for at in range(len(top)) for mark in SEPARATORS), key=header_score)
    width = len(splits[separator][position])
    separator = separator if width > 1 else NO_SEPARATOR
    rows = delimited_rows(text.name, chain(top[position:], lines), separator, width=width, start=position + 1)
    return _table(
        text.name, rows, all(not line.strip() or line.startswith(("#", *_REMARKS)) for line in top[:position])
    )


def workbook_table(entry: SourceFile, columns: Iterable[str], encoding: str | None) -> Table:
    """The table on the sheet whose header fits best."""
    if encoding:
        log.warning("%s: a workbook states its own encoding, so %r was not used.", entry.name, encoding)
    known = frozenset(map(fold, columns))
    found = []
    for sheet, rows in sheets(entry):
        if top := list(islice((row for row in rows if any(row[1])), HEADER_LINES)):
            scores = [_header_score(cells, known) for _, cells in top]
            position = scores.index(max(scores))
            found.append((scores[position], sheet, position, chain(top[position:], rows)))
    if not found:
        raise InputError(f"{entry.name} is empty.")
    _, chosen, position, table = max(found, key=lambda candidate: candidate[0])
    if others := [sheet for (names, _), sheet, _, _ in found if names and sheet != chosen]:
        log.warning("%s: read the sheet %r, and not %s.", entry.name, chosen, ", ".join(map(repr, others)))
    return _table(entry.name, table, position == 0)


def _table(name: str, rows: Iterator[Row], at_top: bool) -> Table:
    line, cells = next(rows)
    header = list(map(UniqueNames(), (cell or f"column {position}" for position, cell in enumerate(cells, 1))))
    return Table(name, header, _body(name, rows, cells), (line, cells) if at_top else None)


def _body(name: str, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    width, previous, warned = len(header), 0, False
    for line, cells in rows:
        if not any(cells) or cells == header:  # files that were joined repeat their header
            continue
        count = len(cells)
        if count != width:
            if count == 1 and cells[0].startswith(_REMARKS):
                if cells[0].startswith("#") and not warned:
                    log.warning('%s, line %d: skipped as a comment, like any lone cell after "# ".', name, line)
                    warned = True
                continue
            # Some programs leave out empty cells at the end. But a lone cell, or two short rows that would
            # make a whole one, is what a line break outside quotation marks leaves.
            if any(cells[width:]) or count == 1 or previous + count - 1 == width:
                raise InputError(
                    f"{name}, line {line}: the header has {width} cells, and this row has {count}. "
                    "Put quotation marks around a cell that holds the separator or a line break."
                )
            cells = cells[:width] + [""] * (width - count)
        previous = count
        yield line, cells


def write_table(path: FilePath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Write CSV, TSV or XLSX, by the suffix. A spreadsheet shows text as text, even where it looks like a formula.

    Returns the number of cells that were cut because they are too long for a workbook.
    """
    suffix = checked_suffix(path, TABLE_SUFFIXES)
    if suffix == ".xlsx":
        with atomic_write(path, "wb") as file:
            return write_workbook(file, printable_path(path), chain([header], rows))
    with atomic_write(path) as file:
        if suffix == ".csv":
            file.write("\ufeff")  # without it, Excel does not take the file for UTF-8
        write_delimited(file, "," if suffix == ".csv" else "\t", chain([header], rows))
    return 0
