"""Records, pairs and lists of `esir screen`, as text."""

import shutil
import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import click

from esir.formats.decisions import DECISIONS, STAGES, UNNAMED
from esir.records import Document
from esir.records.table import printable, text_table
from esir.screening import Screening, Standing, citation, describe
from esir.text.display import highlight

Rows = list[dict[str, Any]]
_WIDEST = 100
_LABEL = 9  # characters
_MOST_LINES = 6


def width() -> int:
    """The characters of a line."""
    return max(min(shutil.get_terminal_size().columns - 1, _WIDEST), 40)


def wrapped(text: str) -> str:
    """Someone's text as a paragraph that cannot steer the terminal."""
    return textwrap.fill(printable(text), width())


def record_text(screening: Screening, document: Document, stage: str) -> str:
    """A record with the criteria's words in colour, and the decisions and notes that this reviewer may see."""

    def marked(text: str, bold: bool = False) -> str:
        pieces = highlight(screening.index.analyzer, wrapped(text), screening.review.query.terms)
        return "".join(click.style(it, fg="yellow" if hit else None, bold=bold or None) for it, hit in pieces)

    standing = screening.standing(document.id, stage)
    source = [click.style(wrapped(line), dim=True)] if (line := citation(document)) else []
    abstract = "\n".join(map(marked, document.text.strip().splitlines())) or "(no abstract)"
    decided = [wrapped(f"So far: {decisions_text(standing)}")] if standing.marks else []
    notes = [wrapped(f"Note{name and f' by {name}'}: {text}") for name, text in screening.notes(document.id).items()]
    return "\n".join([marked(document.title or "(no title)", bold=True), *source, "", abstract, "", *decided, *notes])


def decisions_text(standing: Standing) -> str:
    """Who decided what."""
    return "; ".join(
        f"{DECISIONS[mark.verdict].replace('_', ' ')}{mark.reason and f' ({mark.reason})'}"
        f"{', adjudicated' * mark.final}{mark.reviewer and f' by {mark.reviewer}'}"
        for mark in standing.marks
    )


def side_by_side(one: Document, other: Document) -> str:
    """Two references field by field, with a sign before each that differs."""
    column, lines = (width() - _LABEL - 5) // 2, []
    for (name, left), right in zip(describe(one).items(), describe(other).values(), strict=True):
        most = None if name == "title" else _MOST_LINES
        cells = (textwrap.wrap(printable(it), column, max_lines=most, placeholder="…") for it in (left, right))
        label = f"{'≠' if left and right and left.casefold() != right.casefold() else ' '} {name}"
        for ours, theirs in zip_longest(*cells, fillvalue=""):
            lines.append(f"{label:{_LABEL + 2}}{ours:{column}} │ {theirs}".rstrip())
            label = ""
    return "\n".join(lines)


def as_table(rows: Sequence[Mapping[str, Any]]) -> str:
    """A list for people to read."""

    def cell(value: object) -> str:
        parts = [f"{name}: {it}" for name, it in value.items()] if isinstance(value, Mapping) else [str(value)]
        return printable("; ".join(parts), 60)

    return text_table(list(rows[0]), [list(map(cell, row.values())) for row in rows]) if rows else "There are none."


def _conflicts(screening: Screening) -> Rows:
    return [
        {
            "id": id,
            "stage": stage,
            "decisions": {it.reviewer or UNNAMED: DECISIONS[it.verdict] for it in screening.standing(id, stage).marks},
            "title": screening.record(id).merged().title,
        }
        for stage in STAGES
        for id in screening.conflicts(stage)
    ]


def _duplicates(screening: Screening) -> Rows:
    return [
        {"id": pair.one.id, "other": pair.other.id, "why": pair.why, "title": pair.one.title}
        for pair in screening.possible_duplicates()
    ]


def _sources(screening: Screening) -> Rows:
    columns = ("id", "name", "database", "date", "references")
    return [{name: getattr(source, name) for name in columns} for source in screening.sources()]


LISTS: dict[str, Callable[[Screening], Rows]] = {
    "conflicts": _conflicts,
    "duplicates": _duplicates,
    "sources": _sources,
}
