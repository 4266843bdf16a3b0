"""Rows of CSV and TSV, where a stray quotation mark must never swallow the rows after it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO

from esir.errors import InputError, LimitError
from esir.formats.cells import Row, as_text, escape_formula, unescape_formula
from esir.formats.decoding import RECORD_CHARACTERS

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # for a table of one column


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line. Quotation marks that do not enclose a whole cell are plain text."""
    mark = re.escape(separator)
    cells = re.findall(rf'(?: *+"((?:[^"]|"")*+)" *+|([^{mark}]*+)){mark}', line + separator)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def delimited_rows(name: str, lines: Iterator[str], separator: str, *, width: int, start: int) -> Iterator[Row]:
    """The rows of a table `width` cells wide, whose first line has the number `start`."""
    csv.field_size_limit(max(csv.field_size_limit(), RECORD_CHARACTERS))
    taken: list[str] = []  # the lines of the row that is being read
    returned: Iterator[str] = iter(())

    def feed() -> Iterator[str]:
        size = 0
        for line in chain(returned, lines):
            size = len(line) + 1 + (size if taken else 0)
            if size > RECORD_CHARACTERS:
                raise LimitError(
                    f"{name}, line {start}: the row is longer than the limit of {RECORD_CHARACTERS:,} "
                    "characters. Is a quotation mark left open?"
                )
            taken.append(line)
            yield line + "\n"

    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True, strict=True)
    reader = parse(feed())
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Many programs write TSV with no quoting at all, so there a mark left open is plain text too.
            cells = split_line(taken[0], separator)
            left_open = len(taken) > 1 or taken[0].count('"') % 2
            if len(cells) != width or (left_open and separator != "\t"):
                raise _open_quote(name, start) from None
            if len(taken) > 1:
                returned, reader = iter([*taken[1:], *returned]), parse(feed())
                del taken[1:]
        if len(taken) > 1 and _joined_by_stray_marks(taken, separator, width):
            raise _open_quote(name, start)
        yield start, [unescape_formula(cell).strip() for cell in cells]
        start += len(taken)
        taken.clear()


def _joined_by_stray_marks(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line of a quoted cell looks like a whole row. Prose differs: it has a space after a comma."""
    if width < (2 if separator == "\t" else 3):
        return False
    whole = all(line.count(separator) - line.count(separator + " ") == width - 1 for line in lines if line)
    return whole and sum(line.count('"') for line in lines) == 2


def _open_quote(name: str, line: int) -> InputError:
    return InputError(
        f'{name}, line {line}: a quotation mark is not closed where its cell ends. Close it, and write "" for a mark '
        "inside a quoted cell."
    )


def write_delimited(file: IO[str], separator: str, rows: Iterable[Sequence[object]]) -> None:
    """Write rows as Excel does, with formulas disarmed."""
    plain, quoting = (csv.writer(file, delimiter=separator, quoting=it) for it in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
    for row in rows:
        cells = [escape_formula(as_text(value)) for value in row]
        # A row of several lines is quoted throughout, so that it cannot be taken for a stray mark.
        (quoting if any("\n" in cell or "\r" in cell for cell in cells) else plain).writerow(cells)
