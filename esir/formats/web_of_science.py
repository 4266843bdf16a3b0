"""Web of Science's plain text (savedrecs.txt, .ciw)."""

import re
from collections.abc import Iterator
from typing import Any

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord

START = re.compile(r"\s*(?:FN [^\n]*\s+VR \d|PT [A-Z] *\n\s*[A-Z][A-Z0-9] \S)")

_LINE = re.compile(r"\ufeff?([A-Z][A-Z0-9])(?:\s(.*)|$)")
_BETWEEN_RECORDS = ("FN", "VR", "EF")
_ONE_A_LINE = ("AU", "AF", "BA", "BE", "BF", "CA", "C1", "CR")
# Names rather than tags, since RIS uses the same letters for other things.
_NAMES = {
    "AF": "authors",
    "AU": "short authors",
    "C1": "affiliations",
    "SO": "journal",
    "JI": "journal abbreviation",
    "PY": "year",
    "EA": "date",
    "VL": "volume",
    "IS": "issue",
    "BP": "start page",
    "EP": "end page",
    "AR": "article number",
    "DI": "doi",
    "PM": "pmid",
    "SN": "issn",
    "PU": "publisher",
    "LA": "language",
    "DT": "document type",
    "DE": "keywords",
}


def web_of_science_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each record, from PT to ER."""
    values: dict[str, list[str]] = {}
    tag, start = "", 0
    for number, line in enumerate(text.lines(), 1):
        match = _LINE.match(line)
        if match and match[1] == "PT" and values:
            break
        if match and match[1] == "ER":
            if values:
                yield _record(start, values)
            values = {}
        elif match and (values or match[1] not in _BETWEEN_RECORDS):
            if not values:
                start = number
                text.start_record(start)
            tag = match[1]
            values.setdefault(tag, []).append((match[2] or "").strip())
        elif values and line.strip():
            values[tag].append(line.strip())
    if values:
        raise InputError(f"{text.name}, line {start}: this record has no 'ER' line. Is the file cut short?")


def _record(line: int, values: dict[str, list[str]]) -> ParsedRecord:
    identifier, title, abstract = (" ".join(values.pop(tag, [])) for tag in ("UT", "TI", "AB"))
    if "AF" not in values and (short := next((tag for tag in ("AU", "BA", "CA") if tag in values), None)):
        values["AF"] = values.pop(short)
    fields: dict[str, Any] = {
        _NAMES.get(tag, f"WoS {tag}"): lines if tag in _ONE_A_LINE else " ".join(lines)
        for tag, lines in values.items()
        if any(lines)
    }
    return ParsedRecord(f"line {line}", identifier, title, abstract, fields)
