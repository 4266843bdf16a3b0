"""Topics from a table, from BEIR's queries or from TREC's markup."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import orjson

from esir.errors import InputError
from esir.formats.cells import as_text
from esir.formats.columns import TOPIC_ID, find, listing
from esir.formats.decoding import TextFile
from esir.formats.files import FilePath
from esir.formats.frames import NAME, frame_table, is_frame
from esir.formats.jsonl import json_objects
from esir.formats.sources import beir_part
from esir.formats.tables import WORKBOOK_SUFFIXES, Table, delimited_table, workbook_table
from esir.formats.trec import TOPICS_START, trec_topics
from esir.records import Topic

if TYPE_CHECKING:
    from pandas import DataFrame

_DSL_START = re.compile(r'\{\s*"\w+"\s*:\s*\{')
_QUERY = ("query", "text", "title", "question", "querytext", "description")
_LABEL = ("label", "group", "category", "class")


def read_topics(path: "FilePath | DataFrame", *, encoding: str | None = None) -> list[Topic]:
    """Read a table of `id`, `query` and perhaps `label`; BEIR's queries, or their folder; or TREC topics.

    A query that is a JSON object is query DSL.
    """
    if is_frame(path):
        return _checked(NAME, _from_table(frame_table(path, encoding)))
    entry = beir_part(path, "queries.jsonl")
    if entry.suffix in WORKBOOK_SUFFIXES:
        found = _from_table(workbook_table(entry, TOPIC_ID + _QUERY + _LABEL, encoding))
    elif (text := TextFile(entry, encoding)).head.lstrip().startswith(("{", "[")):
        found = _from_json(text)
    elif text.head.lstrip().startswith("<") and TOPICS_START.search(text.head):
        found = trec_topics(text)
    else:
        found = _from_table(delimited_table(text, TOPIC_ID + _QUERY + _LABEL))
    return _checked(entry.name, found)


def _checked(name: str, found: Iterator[tuple[str, Topic]]) -> list[Topic]:
    topics: dict[str, Topic] = {}
    for place, topic in found:
        if isinstance(topic.query, str) and _DSL_START.match(topic.query):
            try:
                topic = Topic(topic.id, orjson.loads(topic.query), topic.label)
            except orjson.JSONDecodeError as error:
                raise InputError(
                    f"{name}, {place}: this query starts as JSON, but is not valid ({error.msg})."
                ) from None
        if not topic.id or not topic.query:
            raise InputError(f"{name}, {place}: this topic has no {'query' if topic.id else 'id'}.")
        if topics.setdefault(topic.id, topic) != topic:
            raise InputError(f"{name}, {place}: an earlier topic has the id {topic.id!r} too.")
    if not topics:
        raise InputError(f"{name} holds no topics.")
    return list(topics.values())


def _columns(header: Sequence[str], place: str) -> tuple[str, str, str | None]:
    identifier, query = find(header, TOPIC_ID), find(header, _QUERY)
    if identifier is None or query is None:
        raise InputError(f"{place}: topics need the columns id and query (found: {listing(header)}).")
    return identifier, query, find(header, _LABEL)


def _from_json(text: TextFile) -> Iterator[tuple[str, Topic]]:
    for place, fields in json_objects(text):
        names = _columns(list(fields), f"{text.name}, {place}")
        identifier, query, label = (as_text(fields[name]).strip() if name else "" for name in names)
        yield place, Topic(identifier, query, label or None)


def _from_table(table: Table) -> Iterator[tuple[str, Topic]]:
    header, rows = table.header, table.rows
    # Topic files often have no header. Then the first row starts with an id, such as 301 or q1.
    if table.first_row and len(header) in (2, 3) and any(map(str.isdigit, header[0])):
        header, rows = ["id", "query", "label"][: len(header)], chain([table.first_row], rows)
    positions = [header.index(name) if name else None for name in _columns(header, table.name)]
    for line, cells in rows:
        identifier, query, label = ("" if position is None else cells[position] for position in positions)
        yield f"line {line}", Topic(identifier, query, label or None)
