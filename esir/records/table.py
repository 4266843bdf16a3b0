"""Rows of text as a table, for terminals and notebooks."""

import html
import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+]?[\d,.]*%?")


def printable(text: str, width: int | None = None) -> str:
    """One line that cannot steer a terminal, cut to `width`."""
    line = " ".join(_CONTROL.sub(" ", text).split())
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    """A number and its noun, such as "1 topic" or "1,000 topics"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def text_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns, with numbers to the right."""
    columns = []
    for name, *cells in zip(header, *([printable(cell) for cell in row] for row in rows), strict=True):
        align = str.rjust if all(map(_NUMBER.fullmatch, cells)) else str.ljust
        width = max(map(len, [name, *cells]))
        columns.append([align(cell, width) for cell in (name, *cells)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def html_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The same table for a notebook, with every cell escaped."""

    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
