"""A reference as a RIS record: one coherent citation, and nothing else lost."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from esir.formats.bibliography import bare_doi, is_citation_field, normalised, reference_type
from esir.formats.cells import as_text
from esir.formats.columns import fold
from esir.formats.names import family_first, split_authors
from esir.records import Document

_TAG = re.compile(r"(?!ER|ID)[A-Z][A-Z0-9]")
_JOURNAL_TAGS = ("JF", "T2", "JO")
_OTHER_TAG = {"A1": "AU"}
_TAGS_OF_COLUMNS = {
    column: tag
    for tag, names in {
        "JA": "journalabbreviation periodicalabbrev",
        "SN": "issn issns isbn issnisbn",
        "PB": "publisher",
        "LA": "language",
        "UR": "url",
        "KW": "keywords authorkeywords",
        "AD": "affiliations",
        "N1": "notes annote",
    }.items()
    for column in names.split()
}

_Pairs = Iterator[tuple[str, object]]


def format_ris(document: Document, fields: Mapping[str, Any], extra: Mapping[str, Any]) -> str:
    """One record. What has no tag goes into notes, which reference managers keep and `ris_records` reads back."""
    kind, standard = reference_type(fields) or "JOUR", normalised(fields)
    citation = list(_citation(kind, standard, fields))
    pairs = [("TY", kind), ("ID", document.id), ("TI", document.title), ("AB", document.text), *citation]
    if document.id != _one_line(document.id):
        pairs.append(("N1", _own_note("esir id", document.id)))
    pairs += _other_fields(fields, standard, {tag for tag, _ in citation})
    pairs += [("N1", _own_note(name, value)) for name, value in extra.items() if as_text(value)]
    lines = [f"{tag}  - {text}\r\n" for tag, value in pairs if (text := _unbroken(value))]
    return "".join(lines) + "ER  - \r\n\r\n"


def _citation(kind: str, standard: Mapping[str, Any], fields: Mapping[str, Any]) -> _Pairs:
    yield from (("AU", family_first(name)) for name in standard.get("authors", ()))
    yield from ((tag, standard[name]) for tag, name in (("PY", "year"), ("DO", "doi")) if name in standard)
    if "journal" in standard and not ("TY" in fields and standard["journal"] in map(fields.get, _JOURNAL_TAGS)):
        yield "JO" if kind.endswith("JOUR") else "T2", standard["journal"]
    yield from ((tag, standard[name]) for tag, name in (("VL", "volume"), ("IS", "issue")) if name in standard)
    if "pages" in standard:
        yield from zip(("SP", "EP"), _first_and_last(standard["pages"]), strict=True)
    if "pmid" in standard:
        # RIS has no tag for it. Reference managers look in AN, where other databases put numbers of their own.
        yield from [] if "AN" in fields else [("AN", standard["pmid"])]
        yield "N1", _own_note("pmid", standard["pmid"])


def _first_and_last(pages: str) -> tuple[str, str]:
    """PubMed's "289-99" runs from 289 to 299."""
    first, _, last = pages.partition("-")
    if not last.isalnum():
        return pages, ""
    if last.isdigit() and first[-len(last) - 1 :].isdigit() and len(first) > len(last):
        last = first[: -len(last)] + last
    return first, last


def _other_fields(fields: Mapping[str, Any], standard: Mapping[str, Any], written: set[str]) -> _Pairs:
    """Each field that the citation does not hold already, under its own tag if that is still free."""
    stated = {fold(as_text(value)) for value in (*standard.values(), *standard.get("pages", "").split("-"))}
    for name, value in fields.items():
        text, has_tag = as_text(value), "TY" in fields and _TAG.fullmatch(name)
        if name == "TY" or not text:
            continue
        if has_tag and (_OTHER_TAG.get(name, name) not in written or name == "N1"):
            yield from _repeated(name, value)
        elif is_citation_field(name) and (fold(text) in stated or _respells(value, standard)):
            continue
        elif has_tag:
            yield "N1", _own_note(f"{name} (original)", value)
        elif fold(name) in _TAGS_OF_COLUMNS:
            yield from _repeated(_TAGS_OF_COLUMNS[fold(name)], value)
        else:
            yield "N1", _own_note(name, value)


def _respells(value: object, standard: Mapping[str, Any]) -> bool:
    """Whether it is the authors as one cell, or the DOI as a link."""
    text = as_text(value)
    return split_authors(value) == standard.get("authors") or (
        " " not in text and bare_doi(text) == standard.get("doi", "")
    )


def _one_line(value: object) -> str:
    return " ".join(as_text(value).split())


def _own_note(name: str, value: object) -> str:
    text = as_text(value)
    if text != _one_line(text) or text.startswith('"'):
        text = json.dumps(text)
    return f"esir: {_one_line(name).replace(' = ', '=')} = {text}"


def _unbroken(value: object) -> str:
    """A value with no line break, which could otherwise start a field or a record."""
    return " ".join(as_text(value).splitlines()).strip()


def _repeated(tag: str, value: object) -> _Pairs:
    if tag == "KW" and isinstance(value, str):
        value = value.split("; ")
    return ((tag, item) for item in (value if isinstance(value, list) else [value]))
