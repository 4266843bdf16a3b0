"""A reference's citation in one spelling, whatever the database called its fields."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from esir.formats import columns
from esir.formats.cells import as_text
from esir.formats.names import split_authors

CITATION = ("authors", "year", "doi", "journal", "volume", "issue", "pages", "pmid")
"""The normalised fields."""

# The folded names of the columns and tags that fill each role, the most reliable first.
_NAMES = {
    "authors": columns.AUTHORS,
    "year": columns.YEAR,
    "doi": (*columns.DOI, "l3"),
    "journal": (
        *("journal", "journaltitle", "journalname", "sourcetitle", "publicationtitle", "journalbook", "publication"),
        *("periodicalfull", "secondarytitle", "booktitle", "jf", "t2", "jo", "so"),
        *("journalabbreviation", "periodicalabbrev", "ja", "j2"),
    ),
    "volume": ("volume", "vol", "vl"),
    "issue": ("issue", "issuenumber", "is"),
    "number": ("number",),
    "pages": ("pages", "pagerange", "pagination"),
    "first page": ("startpage", "firstpage", "pagestart", "beginningpage", "sp", "bp"),
    "last page": ("endpage", "lastpage", "pageend", "otherpages", "ep"),
    "article": ("articlenumber", "artno", "c7", "ar"),
    "pmid": ("pmid", "pubmedid", "medlinepmid", "pm"),
    "type": ("ty", "referencetype", "entrytype", "itemtype", "documenttype", "publicationtype", "dt"),
    "database": ("db", "dp", "database", "databaseprovider"),
    "link": ("url", "ur", "l2", "externalurl", "fulltextlink"),
    "accession": ("accessionnumber", "an"),
    "remark": ("c3", "extra"),
    **{name: (name,) for name in ("c2", "c5", "m3", "citation", "centralid", "source")},
}
_ROLES = (*CITATION, "number", "first page", "last page", "article")
_CITATION_NAMES = frozenset(name for role in _ROLES for name in _NAMES[role])
_EMPTY = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_DOI_LINK = re.compile(r"doi\.org/10\.\S+")
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d(?=\d{4}$|\D|$)")
_PMID = re.compile(r"(?:(?i:pubmed|pmid):? ?)?([1-9]\d{0,8})(?:\.0)?")
_GROUPING = re.compile(r"(?<=\d)[,.'\s](?=\d{3}\b)")
_NAMED_PMID = re.compile(r"(?i:pubmed|pmid):? ?([1-9]\d{0,8})\b")
_DASH = re.compile(r"\s*[-‐‑–—]+\s*")
# The part after the date in PubMed's "Eur J Med Genet. 2020 Feb;63(2):103640. doi: ...".
_PUBMED_CITATION = re.compile(r"\. \d{4}[^;.:]*;(?P<volume>[^(:.]*)(?:\((?P<issue>[^)]*)\))?(?::(?P<pages>[^.]+))?")
_TYPES = {
    "ABST": "abstract conferenceabstract meetingabstract",
    "BOOK": "editedbook",
    "CHAP": "bookchapter booksection chapter inbook incollection",
    "CONF": "conference conferencepaper conferenceproceedings inproceedings proceedings proceedingspaper",
    "ELEC": "online webpage",
    "GEN": "generic misc",
    "JOUR": "article journal journalarticle review",
    "RPRT": "report techreport",
    "THES": "dissertation mastersthesis phdthesis thesis",
    "UNPB": "preprint unpublished",
}
_TYPE_OF = {name: kind for kind, names in _TYPES.items() for name in (kind.lower(), *names.split())}


def is_empty(value: object) -> bool:
    """Whether a value is nothing, or a mark for nothing such as R's NA."""
    return as_text(value).strip() in _EMPTY


def is_citation_field(name: str) -> bool:
    """Whether it is a normalised field, or a column or tag from which one is made."""
    return columns.fold(name.removesuffix(" (original)")) in _CITATION_NAMES


@lru_cache(maxsize=1024)
def _keys_by_role(keys: tuple[str, ...]) -> dict[str, list[str]]:
    # A name that is already in its folded form is the normalised field, which outranks the column that it came from.
    folded = {columns.fold(key): key for key in reversed(keys)} | {key: key for key in keys}
    return {role: [folded[name] for name in names if name in folded] for role, names in _NAMES.items()}


class _Fields:
    """A record's values by their role in a citation."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = fields
        self._keys = _keys_by_role(tuple(fields))

    def values(self, role: str) -> list[Any]:
        return [self._fields[key] for key in self._keys[role] if not is_empty(self._fields[key])]

    def first(self, role: str, parse: Callable[[str], Any] = str.strip) -> Any:
        for key in self._keys[role]:
            if not is_empty(value := self._fields[key]):
                for item in value if isinstance(value, list) else [value]:
                    if parsed := parse(as_text(item)):
                        return parsed
        return None


def normalised(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `CITATION`, where the record gives them. `authors` is a list, `year` a number, the rest text."""
    record = _Fields(fields)
    line = record.first("citation", _PUBMED_CITATION.search)
    parts = line.groupdict() if line else {}
    volume = record.first("volume") or parts.get("volume")
    # Only in Cochrane's tables is "Source" the journal. Elsewhere it names the database.
    journal = record.first("journal") or (record.first("centralid") and record.first("source"))
    # BibTeX calls the issue its number. In a table that has no volumes, that column may count the rows.
    number = record.first("number") if volume or reference_type(fields) == "JOUR" else None
    found = {
        "authors": next(filter(None, map(split_authors, record.values("authors"))), None),
        "year": record.first("year", _year),
        "doi": _doi(record),
        "journal": journal,
        "volume": volume,
        "issue": record.first("issue") or number or parts.get("issue"),
        "pages": _pages(record) or parts.get("pages"),
        "pmid": _pmid(record),
    }
    return {name: value for name, value in found.items() if value}


def identifiers(fields: Mapping[str, Any]) -> tuple[str, str]:
    """Only the DOI and the PMID of `normalised`, each "" if the record has none."""
    record = _Fields(fields)
    return _doi(record) or "", _pmid(record) or ""


def reference_type(fields: Mapping[str, Any]) -> str:
    """The type in RIS's terms, such as JOUR or CONF, or "" if the record does not say."""
    if not is_empty(own := fields.get("TY")):
        return as_text(own).split()[0].rstrip(";")
    return _Fields(fields).first("type", lambda text: _TYPE_OF.get(columns.fold(text.partition(";")[0]))) or ""


def stated_types(fields: Mapping[str, Any]) -> str:
    """All that a record says of its type. Embase calls a conference abstract JOUR, and tells the rest in M3."""
    record = _Fields(fields)
    return " ".join(map(as_text, (*record.values("type"), *record.values("m3"), fields.get("PT")))).lower()


def add_normalised(fields: dict[str, Any], standard: Mapping[str, Any]) -> None:
    """Add the normalised fields. An original of the same name that says more is kept beside them."""
    for field, value in standard.items():
        if field in fields and as_text(fields[field]) != as_text(value):
            fields[f"{field} (original)"] = fields[field]
        fields[field] = value


def bare_doi(text: str) -> str | None:
    """The DOI in a text, in lower case."""
    match = _DOI.search(unquote(text) if "doi.org/" in text else text)
    return match[0].rstrip(".,;").lower() if match else None


def _doi(record: _Fields) -> Any:
    return record.first("doi", bare_doi) or record.first("m3", bare_doi) or record.first("link", _linked_doi)


def _linked_doi(text: str) -> str | None:
    return bare_doi(match[0]) if (match := _DOI_LINK.search(text)) else None


def _year(text: str) -> int | None:
    return int(match[0]) if (match := _YEAR.search(text)) else None


def _pages(record: _Fields) -> str:
    first, last = record.first("pages") or record.first("first page") or "", record.first("last page") or ""
    ends = _DASH.split(first) if _DASH.search(first) else [first, last]
    return "-".join(filter(None, dict.fromkeys(ends))) or record.first("article") or ""


def _whole_pmid(text: str) -> re.Match[str] | None:
    """A spreadsheet may group its digits."""
    return _PMID.fullmatch(_GROUPING.sub("", text))


def _pmid(record: _Fields) -> str | None:
    """Databases put a PMID under tags that others use for other numbers, so such a tag counts only from them."""
    match = record.first("pmid", _whole_pmid) or record.first("remark", _NAMED_PMID.search)
    if not match:
        origin = " ".join(map(as_text, (*record.values("database"), record.first("link")))).lower()
        if "embase" in origin:
            match = record.first("c5", _PMID.fullmatch)
        elif "scopus" in origin:
            match = record.first("c2", _PMID.fullmatch)
        elif re.search(r"pubmed|medline|\bnlm\b", origin):
            match = record.first("accession", _PMID.fullmatch)
    return match[1] if match else None
