"""TREC's documents and topics. They look like XML, but tags stay open and ampersands are bare."""

import html
import re
from collections.abc import Iterator

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord
from esir.records import Topic

DOCUMENTS_START = re.compile(r"\s*(?:<[^<>]{1,200}>\s*){0,3}?<DOC(?:\s[^<>]{0,200})?>", re.IGNORECASE)
TOPICS_START = re.compile(r"<top(?:ic)?(?:\s[^<>]{0,200})?>", re.IGNORECASE)

_MARKUP = re.compile(r"<(?:/?[A-Za-z]|!--)[^<>]*+>")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[A-Za-z]{1,30});")
_OWN_ENTITIES = {"&hyph;": "-", "&blank;": " "}
_NUMBER = re.compile(r"""\b(?:number|id)=["']([^"'<>]+)""", re.IGNORECASE)
_CAPTION = re.compile(r"^(?:Number|Topic|Description):\s*", re.IGNORECASE)


def _elements(text: TextFile, tag: str) -> Iterator[tuple[int, str, str]]:
    """The line, opening tag and content of each such element."""
    boundary = re.compile(rf"(</?(?:{tag})(?:\s[^<>]{{0,200}})?>)", re.IGNORECASE)
    pieces: list[str] = []
    opening, start = "", 0
    for number, line in enumerate(text.lines(), 1):
        for position, piece in enumerate(boundary.split(line + "\n") if "<" in line else [line + "\n"]):
            if position % 2 == 0:
                if opening:
                    pieces.append(piece)
            elif piece[1] == "/":
                if not opening:
                    raise InputError(f"{text.name}, line {number}: {piece} closes nothing.")
                yield start, opening, "".join(pieces)
                pieces, opening = [], ""
            elif opening:
                raise InputError(f"{text.name}, line {start}: {opening!r} is not closed before the next one.")
            else:
                opening, start = piece, number
                text.start_record(start)
    if opening:
        raise InputError(f"{text.name}, line {start}: {opening!r} is never closed. Is the file cut short?")


def _plain(markup: str) -> str:
    text = _MARKUP.sub(" ", markup.replace("<![CDATA[", "").replace("]]>", ""))
    return _ENTITY.sub(lambda entity: _OWN_ENTITIES.get(entity[0]) or html.unescape(entity[0]), text).strip()


def _cut(content: str, tags: str) -> tuple[str, str]:
    """The text of the first such element, and the content without it."""
    opening = re.search(rf"<({tags})(?:\s[^<>]{{0,200}})?>", content, re.IGNORECASE)
    closing = opening and re.compile(rf"</{opening[1]}\s*>", re.IGNORECASE).search(content, opening.end())
    if not opening or not closing:
        return "", content
    inner = _plain(content[opening.end() : closing.start()])
    return " ".join(inner.split()), f"{content[: opening.start()]} {content[closing.end() :]}"


def trec_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each <DOC>. All its text is kept, but for its numbers and the HTTP header of a web page."""
    for line, opening, content in _elements(text, "DOC"):
        identifier, content = _cut(content, "DOCNO")
        if not identifier and (attribute := _NUMBER.search(opening)):
            identifier = attribute[1]
        if not identifier:
            raise InputError(f"{text.name}, line {line}: this <DOC> has no <DOCNO>.")
        for tag in ("DOCID", "DOCOLDNO", "DOCHDR"):
            _, content = _cut(content, tag)
        title, content = _cut(content, "TITLE|HEADLINE|HEAD|HL|TI|DOCTITLE")
        yield ParsedRecord(f"line {line}", identifier, title, _plain(content), {})


def trec_topics(text: TextFile) -> Iterator[tuple[str, Topic]]:
    """Each <top> or <topic>, and its place. The query is the title, or else the description."""
    for line, opening, content in _elements(text, "top|topic"):
        attribute = _NUMBER.search(opening)
        identifier = attribute[1] if attribute else _field(content, "num")
        if identifier.isdigit():  # the early topics are 051 and so on, and their qrels say 51
            identifier = identifier.lstrip("0") or "0"
        query = _field(content, "title|query") or _field(content, "desc|description")
        yield f"line {line}", Topic(identifier, query)


def _field(content: str, tags: str) -> str:
    match = re.search(rf"<(?:{tags})>((?:[^<]|<(?![/A-Za-z]))*+)", content, re.IGNORECASE)
    return _CAPTION.sub("", " ".join(_plain(match[1]).split())) if match else ""
