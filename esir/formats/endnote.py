"""EndNote's XML, which Mendeley and Zotero write too, and its tagged text (.enw)."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

XML_START = re.compile(r"\s*(?:<\?xml[^<>]*>\s*)?(?:<xml>\s*<records>|<records>\s*<record>\s*<(?:database|ref-type))")
TAGGED_START = re.compile(r"\s*%0\s+\w")

_LINE = re.compile(r"\ufeff?%(\S)(?:\s(.*)|$)")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # EndNote writes these as they were pasted
# A field's name here, its element in XML, and its tag in text.
_FIELDS = (
    ("reference type", "ref-type", "0"),
    ("title", "title", "T"),
    ("abstract", "abstract", "X"),
    ("authors", "authors", "A"),
    ("editors", "secondary-authors", "E"),
    ("affiliations", "auth-address", "+"),
    ("year", "year", "D"),
    ("date", "date", "8"),
    ("journal", "full-title", "J"),
    ("secondary title", "secondary-title", "B"),
    ("journal abbreviation", "abbr-1", ""),
    ("volume", "volume", "V"),
    ("issue", "number", "N"),
    ("pages", "pages", "P"),
    ("doi", "electronic-resource-num", "R"),
    ("accession number", "accession-num", "M"),
    ("database", "remote-database-name", "~"),
    ("database provider", "remote-database-provider", "W"),
    ("issn", "isbn", "@"),
    ("publisher", "publisher", "I"),
    ("language", "language", "G"),
    ("keywords", "keyword", "K"),
    ("url", "url", "U"),
    ("notes", "notes", "Z"),
)
_OF_ELEMENT = {element: name for name, element, _ in _FIELDS} | {"issue": "issue", "rec-number": "id"}
_OF_TAG = {tag: name for name, _, tag in _FIELDS}
_ONE_A_LINE = ("authors", "editors", "keywords", "url")
_LIBRARY_ELEMENTS = ("database", "source-app", "foreign-keys")  # these describe the user's own file, not the reference

_Values = dict[str, list[str]]


def xml_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each <record>, as soon as it ends."""
    from xml.etree.ElementTree import ParseError, XMLPullParser

    parser: Any = XMLPullParser(["end"])
    number = 0
    text.start_record(1)
    try:
        for position, piece in enumerate(text.pieces()):
            parser.feed(_NOT_XML.sub(" ", piece if position else piece.lstrip()))
            for _, element in parser.read_events():
                if element.tag == "record":
                    number += 1
                    text.start_record(1)  # EndNote writes the whole file on one line
                    yield _from_xml(f"record {number}", element)
                    element.clear()
        parser.close()
    except ParseError as error:
        raise InputError(f"{text.name}, record {number + 1}: not valid XML ({error}). Is the file cut short?") from None


def _from_xml(place: str, record: "Element") -> ParsedRecord:
    values: _Values = {}
    pending = [(child, "") for child in reversed(record) if child.tag not in _LIBRARY_ELEMENTS]
    while pending:
        element, parent = pending.pop()
        if children := [child for child in element if child.tag != "style"]:
            pending += [(child, element.tag) for child in reversed(children)]
            continue
        tag = parent if element.tag == "author" else element.tag
        value = element.get("name", "") if tag == "ref-type" else "".join(element.itertext())
        if value := " ".join(value.split()):
            values.setdefault(_OF_ELEMENT.get(tag, f"EndNote {tag}"), []).append(value)
    if record.find("source-app") is None and "id" not in values and "accession number" in values:
        values["pmid"] = values.pop("accession number")  # Mendeley, which does not name itself, puts the PMID there
    return _record(place, values)


def tagged_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each record, from one %0 line to the next."""
    values: _Values = {}
    name, start = "", 0
    for number, line in enumerate(text.lines(), 1):
        match = _LINE.match(line)
        if match and match[1] == "0":
            if start:
                yield _record(f"line {start}", values)
            values, start = {}, number
            text.start_record(start)
        if not line.strip():
            continue
        if not start:
            raise InputError(f"{text.name}, line {number}: an EndNote record starts with '%0 ', not {line[:30]!r}.")
        if match:
            name = _OF_TAG.get(match[1], f"EndNote %{match[1]}")
        if match or name in _ONE_A_LINE:
            values.setdefault(name, []).append(((match[2] or "") if match else line).strip())
        else:
            values[name][-1] += f" {line.strip()}"
    if start:
        yield _record(f"line {start}", values)


def _record(place: str, values: _Values) -> ParsedRecord:
    identifier, title, abstract = (" ".join(values.pop(name, [])).strip() for name in ("id", "title", "abstract"))
    fields = {
        name: found if len(found) > 1 or name == "authors" else found[0] for name, found in values.items() if any(found)
    }
    return ParsedRecord(place, identifier, title, abstract, fields)
