"""RIS, the tagged format of reference managers."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from esir.errors import InputError
from esir.formats.bibliography import normalised, split_authors
from esir.formats.cells import as_text
from esir.formats.columns import AUTHORS, fold
from esir.formats.decoding import RECORD_CHARACTERS, Text
from esir.formats.documents import Record
from esir.records import Document

START = re.compile(r"^[ \t\ufeff]*TY[ \t\xa0]{1,3}[-–](?!\S)", re.MULTILINE)

# The standard has two spaces before the hyphen. With another gap, "MS - a disease" may be a line of an abstract.
_LINE = re.compile(r"[ \t\ufeff]*([A-Z][A-Z0-9])([ \t\xa0]{1,3})[-–](?:\s|$|(?<=  -))(.*)")
_TAG = re.compile(r"(?!ER|ID)[A-Z][A-Z0-9]")
_OWN_NOTE = re.compile(r"esir: (.+?) = (.*)")  # a field that RIS has no tag for
_ONE_A_LINE = frozenset({"KW", "UR", "AU", "A1", "A2", "L1", "L2"})
_AUTHOR_TAGS = ("AU", "A1")
_TITLE_TAGS = ("TI", "T1", "CT", "BT", "ST")
_TAGS_OF_COLUMNS = {
    column: tag
    for tag, names in {
        "JO": "journal sourcetitle publicationtitle publication journalbook periodicalfull",
        "JA": "journalabbreviation periodicalabbrev",
        "VL": "volume",
        "IS": "issue issuenumber",
        "SP": "pages startpage firstpage",
        "EP": "endpage lastpage",
        "SN": "issn issns isbn issnisbn",
        "PB": "publisher",
        "LA": "language",
        "UR": "url",
        "KW": "keywords authorkeywords",
        "AD": "affiliations",
        "N1": "notes",
    }.items()
    for column in names.split()
}

_Tagged = list[tuple[str, list[str]]]


def ris_records(text: Text) -> Iterator[Record]:
    """Each record from TY to ER. Numbers, links and other lines between records are passed over."""
    tagged: _Tagged = []
    start = size = 0
    gap = 2
    for number, line in enumerate(text.lines(), 1):
        tag, space, value = match.groups() if (match := _LINE.match(line)) else ("", "", "")
        if tagged and value and len(space) not in (gap, 2):
            tag = ""
        if tagged and tag == "TY" and not _is_record(tagged):
            tagged = []  # a stray link between two records
        if tagged and (tag == "ER" or (tag == "TY" and any(known == "TY" for known, _ in tagged))):
            yield _record(start, tagged)
            tagged = []
        if tag and tag != "ER":
            if not tagged:
                start, size, gap = number, 0, len(space)
            tagged.append((tag, [value.strip()]))
        elif tagged and line.strip():
            tagged[-1][1].append(line.strip())
        size += len(line)
        if tagged and size > RECORD_CHARACTERS:
            raise text.long_record(start)
    if _is_record(tagged):
        raise InputError(f"{text.name}, line {start}: this record has no 'ER  -' line. Is the file cut short?")


def _is_record(tagged: _Tagged) -> bool:
    return any(tag in ("TY", "ID", "AB", "N2", *_TITLE_TAGS, *_AUTHOR_TAGS) for tag, _ in tagged)


def _record(line: int, tagged: _Tagged) -> Record:
    values: dict[str, list[str]] = {}
    own = {}
    for tag, lines in tagged:
        for value in lines if tag in _ONE_A_LINE else [" ".join(lines).strip()]:
            if tag == "N1" and (note := _OWN_NOTE.fullmatch(value)):
                own[note[1]] = _unquoted(note[2])
            elif value:
                values.setdefault(tag, []).append(value)

    def take(*tags: str) -> str:
        for tag in tags:
            if tag in values:
                return " ".join(values.pop(tag))
        return ""

    identifier, title, abstract = take("ID"), take(*_TITLE_TAGS), take("AB", "N2")
    fields = {tag: found if len(found) > 1 or tag in _AUTHOR_TAGS else found[0] for tag, found in values.items()}
    return Record(f"line {line}", own.pop("esir id", identifier), title, abstract, fields | own)


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(value)).encode(errors="replace").decode()
    return value


def _one_line(value: object) -> str:
    return " ".join(as_text(value).split())


def _own_note(name: str, value: object) -> str:
    text = as_text(value)
    if text != _one_line(text) or text.startswith('"'):
        text = json.dumps(text)
    return f"esir: {_one_line(name).replace(' = ', '=')} = {text}"


def format_ris(document: Document, fields: Mapping[str, Any], extra: Mapping[str, Any]) -> str:
    """One record. What has no tag goes into notes, which reference managers keep and `ris_records` reads back."""
    from_ris = "TY" in fields
    pairs: list[tuple[str, object]] = [
        ("TY", _one_line(fields.get("TY")) or "JOUR"),
        ("ID", document.id),
        ("TI", document.title),
        ("AB", document.text),
    ]
    if document.id != _one_line(document.id):
        pairs.append(("N1", _own_note("esir id", document.id)))
    standard = normalised(fields)
    tagged = {name: value for name, value in fields.items() if from_ris and _TAG.fullmatch(name)}
    written = normalised(tagged)
    for name, tag in (("authors", "AU"), ("year", "PY"), ("doi", "DO")):
        if name in standard and name not in written:
            pairs += _repeated(tag, standard[name])
    for name, value in fields.items():
        if name == "TY" or not as_text(value):
            continue
        if name in tagged:
            pairs += _repeated(name, split_authors(value) if name in _AUTHOR_TAGS else value)
        elif fold(name) in _TAGS_OF_COLUMNS:
            pairs += _repeated(_TAGS_OF_COLUMNS[fold(name)], value)
        elif as_text(value) != as_text(standard.get("authors" if fold(name) in AUTHORS else fold(name))):
            pairs.append(("N1", _own_note(name, value)))
    pairs += [("N1", _own_note(name, value)) for name, value in extra.items() if as_text(value)]
    lines = [f"{tag}  - {text}\r\n" for tag, value in pairs if (text := _unbroken(value))]
    return "".join(lines) + "ER  - \r\n\r\n"


def _unbroken(value: object) -> str:
    """A value with no line break, which could otherwise start a field or a record."""
    return " ".join(as_text(value).splitlines()).strip()


def _repeated(tag: str, value: object) -> list[tuple[str, object]]:
    if tag == "KW" and isinstance(value, str):
        value = value.split("; ")
    return [(tag, item) for item in (value if isinstance(value, list) else [value])]
