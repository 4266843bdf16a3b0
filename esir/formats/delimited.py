"""Rows of CSV and TSV, where a stray quotation mark must never swallow the rows after it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from esir.errors import InputError, LimitError
from esir.formats.cells import Row, restore
from esir.formats.decoding import RECORD_CHARACTERS

SEPARATORS = ",\t;|"
NO_SEPARATOR = "\x1f"  # for a table of one column


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line. Quotation marks that do not enclose a whole cell are plain text."""
    mark = re.escape(separator)
    cells = re.findall(rf'(?: *+"((?:[^"]|"")*+)" *+|([^{mark}]*+)){mark}', line + separator)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


class _Lines:
    """Lines that remember what one record took, and can take some back."""

    def __init__(self, name: str, lines: Iterable[str], number: int) -> None:
        self._name = name
        self._lines = iter(lines)
        self._returned: deque[str] = deque()
        self._size = 0
        self.number = number  # of the record's first line
        self.taken: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        self._size += len(line) + 1
        if self._size > RECORD_CHARACTERS:
            raise LimitError(
                f"{self._name}, line {self.number}: the row is longer than the limit of {RECORD_CHARACTERS:,} "
                "characters. Is a quotation mark left open?"
            )
        return line + "\n"

    def keep_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]

    def end_record(self) -> None:
        self.number += len(self.taken)
        self.taken.clear()
        self._size = 0


def delimited_rows(name: str, lines: Iterable[str], separator: str, *, width: int, start: int) -> Iterator[Row]:
    """The rows of a table `width` cells wide, whose first line has the number `start`."""
    csv.field_size_limit(max(csv.field_size_limit(), RECORD_CHARACTERS))
    source = _Lines(name, lines, start)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # Many programs write TSV with no quoting at all, so there a mark left open is plain text too.
            cells = split_line(source.taken[0], separator)
            left_open = len(source.taken) > 1 or source.taken[0].count('"') % 2
            if len(cells) != width or (left_open and separator != "\t"):
                raise _open_quote(name, source.number) from None
            source.keep_first()
        if len(source.taken) > 1 and _joined_by_stray_marks(source.taken, separator, width):
            raise _open_quote(name, source.number)
        yield source.number, [restore(cell).strip() for cell in cells]
        source.end_record()


def _joined_by_stray_marks(lines: list[str], separator: str, width: int) -> bool:
    """Whether each line of a quoted cell looks like a whole row. Prose differs: it has a space after a comma."""
    if sum(line.count('"') for line in lines) != 2 or width < (2 if separator == "\t" else 3):
        return False
    return all(line.count(separator) - line.count(separator + " ") == width - 1 for line in lines if line)


def _open_quote(name: str, line: int) -> InputError:
    return InputError(
        f'{name}, line {line}: a quotation mark is not closed where its cell ends. Close it, and write "" for a mark '
        "inside a quoted cell."
    )
