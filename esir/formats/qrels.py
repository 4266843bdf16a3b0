"""Relevance judgments in TREC's form, or in a table such as BEIR's."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from esir.errors import InputError
from esir.formats.cells import Row
from esir.formats.columns import listing
from esir.formats.decoding import TextFile
from esir.formats.files import FilePath, atomic_write
from esir.formats.frames import NAME, frame_table, is_frame
from esir.formats.runs import DOCUMENT_COLUMN, TOPIC_COLUMN, decode_ids, encode_ids, trec_rows
from esir.formats.sources import beir_part
from esir.formats.tables import WORKBOOK_SUFFIXES, Table, delimited_table, workbook_table
from esir.records import Qrels

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = (TOPIC_COLUMN, DOCUMENT_COLUMN, ("score", "relevance", "rel", "grade", "relevant", "judgment", "label"))
_GRADE = re.compile(r"([+-]?\d{1,9})(?:[.,]0*)?(?:[eE][+-]?0+)?")
_TREC_START = re.compile(r"(?:\s*+#.*+)*+\s*+\S++[ \t]++\S*[^\s,;][ \t]++(?:\S++[ \t]++)?[+-]?[\d.]++[ \t]*$", re.M)
_WORDS = {"true": 1, "yes": 1, "false": 0, "no": 0}


def read_qrels(path: "FilePath | DataFrame", *, encoding: str | None = None) -> Qrels:
    """Read TREC qrels, a table of topic, document and grade, or the test split of a BEIR folder."""
    if is_frame(path):
        return _checked(NAME, _from_table(frame_table(path, encoding)))
    entry = beir_part(path, "qrels/test.tsv")
    if entry.suffix in WORKBOOK_SUFFIXES:
        rows = _from_table(workbook_table(entry, chain(*_COLUMNS), encoding))
    elif _is_trec((text := TextFile(entry, encoding)).head):
        rows = _from_trec(text)
    else:
        rows = _from_table(delimited_table(text, chain(*_COLUMNS)))
    return _checked(entry.name, rows)


def _checked(name: str, rows: Iterator[Row]) -> Qrels:
    qrels: Qrels = {}
    for line, (topic, document, spelled) in rows:
        grade = _grade(spelled)
        if not topic or not document:
            raise InputError(f"{name}, line {line}: the {'document' if topic else 'topic'} is missing.")
        if grade is None:
            raise InputError(f"{name}, line {line}: a grade is a whole number, not {spelled[:40]!r}.")
        if qrels.setdefault(topic, {}).setdefault(document, grade) != grade:
            raise InputError(f"{name}, line {line}: {document!r} already has another grade for topic {topic!r}.")
    if not qrels:
        raise InputError(f"{name} holds no judgments.")
    return qrels


def write_qrels(path: FilePath, qrels: Qrels) -> None:
    """Write TREC qrels, with ids spelled as `write_run` spells them."""
    with atomic_write(path) as file:
        for topic, grades in qrels.items():
            file.writelines(f"{encode_ids(topic, document, '0')} {grade}\n" for document, grade in grades.items())


def _grade(spelled: str) -> int | None:
    number = _GRADE.fullmatch(spelled)
    return int(number[1]) if number else _WORDS.get(spelled.lower())


def _is_trec(head: str) -> bool:
    """Whether white space separates the fields. Tabs throughout make a table, whose ids may hold spaces."""
    start = _TREC_START.match(head)
    return start is not None and start[0].strip().count("\t") not in (2, 3)


def _from_trec(text: TextFile) -> Iterator[Row]:
    width = 0
    for line, fields in trec_rows(text):
        width = width or (3 if len(fields) == 3 else 4)
        if len(fields) != width:
            raise InputError(f"{text.name}, line {line}: expected {width} fields, and found {len(fields)}.")
        yield line, [*decode_ids(*fields[:3]), fields[3]] if width == 4 else fields


def _from_table(table: Table) -> Iterator[Row]:
    rows = table.rows
    positions = [position for names in _COLUMNS if (position := table.column(*names)) is not None]
    if len(positions) < 3:
        if not table.first_row or len(table.header) not in (3, 4) or _grade(table.first_row[1][-1]) is None:
            raise InputError(
                f"{table.name}: qrels need lines of 'topic 0 document grade', or the columns query-id, corpus-id "
                f"and score (found: {listing(table.header)})."
            )
        positions, rows = [0, -2, -1], chain([table.first_row], rows)
    for line, cells in rows:
        yield line, [cells[position] for position in positions]
