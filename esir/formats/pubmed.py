"""PubMed's tagged format (MEDLINE, .nbib)."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord

START = re.compile(r"\s*(?:PMID- *\d|PMC *- *(?:PMC)?\d)")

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


def pubmed_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each record, from its PMID or PMC line to the next."""
    values: dict[str, list[list[str]]] = {}
    current: list[str] = []
    start = last = 0
    spaced = False  # whether the record has empty lines within it
    for number, line in enumerate(text.lines(), 1):
        if not line.strip():
            continue
        match = _LINE.match(line)
        after_gap, last = number > last + 1, number
        if match and _opens_record(match[1], values, after_gap and not spaced):
            if values:
                yield _record(text.name, start, values)
            values, start, spaced = {}, number, False
            text.start_record(start)
        else:
            spaced |= after_gap
        if not start:
            raise InputError(f"{text.name}, line {number}: a PubMed record starts with 'PMID- ', not {line[:30]!r}.")
        if match:
            current = [match[2].strip()]
            values.setdefault(match[1], []).append(current)
        else:
            current.append(line.strip())
    if values:
        yield _record(text.name, start, values)


def _opens_record(tag: str, tags_so_far: Collection[str], after_gap: bool) -> bool:
    """PubMed starts a record with PMID and puts PMC within it. PubMed Central starts with PMC, and may have no PMID."""
    if tag == "PMID":
        return "PMID" in tags_so_far or "TI" in tags_so_far or not tags_so_far
    return tag == "PMC" and ("PMC" in tags_so_far or not tags_so_far or (after_gap and len(tags_so_far) > 1))


def _record(name: str, line: int, tagged: dict[str, list[list[str]]]) -> ParsedRecord:
    values = {tag: [" ".join(lines).strip() for lines in found] for tag, found in tagged.items()}
    identifier = (values.get("PMID") or values["PMC"])[0]
    if "PMID" in values and not identifier.isdigit():
        raise InputError(f"{name}, line {line}: a PMID is a number, not {identifier[:40]!r}.")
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
    return ParsedRecord(f"line {line}", identifier, title, abstract, fields)
