"""PubMed's tagged format (MEDLINE, .nbib)."""

import re
from collections.abc import Iterator
from typing import Any

from esir.errors import InputError
from esir.formats.decoding import RECORD_CHARACTERS, Text
from esir.formats.documents import Record

START = re.compile(r"\s*PMID- *\d")

_LINE = re.compile(r"\ufeff?(?=.{4}[-–])([A-Z]{2,4})\s*[-–](.*)")
# Names rather than tags, since RIS uses the same letters for other things: its IS is the issue.
_NAMES = {
    "PMID": "PMID",
    "FAU": "authors",
    "AU": "short authors",
    "AD": "affiliations",
    "DP": "date",
    "JT": "journal",
    "TA": "journal abbreviation",
    "VI": "volume",
    "IP": "issue",
    "PG": "pages",
    "IS": "issn",
    "LA": "language",
    "PT": "publication type",
    "MH": "mesh terms",
    "OT": "keywords",
}


def pubmed_records(text: Text) -> Iterator[Record]:
    """Each record, from one PMID line to the next."""
    values: dict[str, list[list[str]]] = {}
    current: list[str] = []
    start = size = 0
    for number, line in enumerate(text.lines(), 1):
        if not line.strip():
            continue
        match = _LINE.match(line)
        if match and match[1] == "PMID":
            if values:
                yield _record(text.name, start, values)
            values, start, size = {}, number, 0
        if not start:
            raise InputError(f"{text.name}, line {number}: a PubMed record starts with 'PMID- ', not {line[:30]!r}.")
        if match:
            current = [match[2].strip()]
            values.setdefault(match[1], []).append(current)
        else:
            current.append(line.strip())
        size += len(line)
        if size > RECORD_CHARACTERS:
            raise text.long_record(start)
    if values:
        yield _record(text.name, start, values)


def _record(name: str, line: int, tagged: dict[str, list[list[str]]]) -> Record:
    values = {tag: [" ".join(lines).strip() for lines in found] for tag, found in tagged.items()}
    if not values["PMID"][0].isdigit():
        raise InputError(f"{name}, line {line}: a PMID is a number, not {values['PMID'][0][:40]!r}.")
    title, abstract = (
        next((" ".join(values.pop(tag)) for tag in tags if tag in values), "")
        for tags in (("TI", "BTI", "TT"), ("AB", "OAB"))
    )
    if "FAU" not in values and "AU" in values:  # records from before 2002 have short names only
        values["FAU"] = values.pop("AU")
    fields: dict[str, Any] = {
        _NAMES.get(tag, f"PubMed {tag}"): found if len(found) > 1 or tag == "FAU" else found[0]
        for tag, found in values.items()
    }
    for value in values.get("LID", []) + values.get("AID", []):
        if value.endswith(" [doi]"):
            fields["doi"] = value.removesuffix(" [doi]").lower()
    return Record(f"line {line}", values["PMID"][0], title, abstract, fields)
