"""RIS, the tagged format of reference managers."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord
from esir.formats.sources import log

START = re.compile(r"^[ \t\ufeff]*TY[ \t\xa0]{1,3}[-–](?!\S)", re.MULTILINE)

# The standard has two spaces before the hyphen. With another gap, "MS - a disease" may be a line of an abstract.
_LINE = re.compile(r"[ \t\ufeff]*([A-Z][A-Z0-9])([ \t\xa0]{1,3})[-–](?:\s|$|(?<=  -))(.*)")
_START_WITHIN = re.compile(r"TY  - [A-Z]{3,7}\b")
_OWN_NOTE = re.compile(r"esir: (.+?) = (.*)")  # a field that RIS has no tag for
_ONE_A_LINE = frozenset({"KW", "UR", "AU", "A1", "A2", "L1", "L2"})
_AUTHOR_TAGS = ("AU", "A1")
_TITLE_TAGS = ("TI", "T1", "CT", "BT", "ST")
_ABSTRACT_TAGS = ("AB", "N2")
_MOST_PASTED = 10  # how many records are held back, in case they lie inside an abstract

_Tagged = list[tuple[str, list[str]]]


class _Block(NamedTuple):
    """Tagged lines up to an ER, or up to the next TY if it is not `closed`. `above` is the untagged text before it."""

    line: int
    tagged: _Tagged
    closed: bool
    above: list[str]

    def has(self, *tags: str) -> bool:
        return any(tag in tags for tag, _ in self.tagged)

    @property
    def is_record(self) -> bool:
        return self.has("TY", "ID", *_ABSTRACT_TAGS, *_TITLE_TAGS, *_AUTHOR_TAGS)


def ris_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each record from TY to ER. Numbers, links and other lines between records are passed over."""
    for block in _rejoined(text.name, _blocks(text)):
        record = _record(block.line, block.tagged)
        if not (record.id or record.title or record.text or record.fields.keys() - {"TY"}):
            log.warning("%s, line %d: skipped a record that holds nothing.", text.name, block.line)
            continue
        if _START_WITHIN.search(record.text):
            log.warning("%s, line %d: another record is pasted in this abstract.", text.name, block.line)
        yield record


def _blocks(text: TextFile) -> Iterator[_Block]:
    tagged: _Tagged = []
    above: list[str] = []
    start, gap = 0, 2
    text.start_record(1)
    for number, line in enumerate(text.lines(), 1):
        tag, space, value = match.groups() if (match := _LINE.match(line)) else ("", "", "")
        if tagged and value and len(space) not in (gap, 2):
            tag = ""
        if tag == "ER" or (tagged and tag == "TY" and _ends_before_ty(tagged)):
            yield _Block(start, tagged, tag == "ER", above)
            tagged, above = [], []
        if tag and tag != "ER":
            if not tagged:
                start, gap = number, len(space)
                text.start_record(start)
            tagged.append((tag, [value.strip()]))
        elif not tag and line.strip():
            (tagged[-1][1] if tagged else above).append(line.strip())
        if "TY  - " in line and tag != "TY" and tagged and tagged[-1][0] in _ABSTRACT_TAGS:
            lines = tagged[-1][1]
            if (pasted := _START_WITHIN.search(lines[-1])) and pasted.end() == len(lines[-1]):
                lines[-1] = lines[-1][: pasted.start()].strip()
                yield _Block(start, tagged, False, above)
                tagged, above, start = [("TY", [pasted[0].removeprefix("TY  - ")])], [], number
    if _Block(start, tagged, False, above).is_record:
        raise InputError(f"{text.name}, line {start}: this record has no 'ER  -' line. Is the file cut short?")


def _ends_before_ty(tagged: _Tagged) -> bool:
    """A second TY starts another record, and so does the first after a stray link. Some programs write TY late."""
    block = _Block(0, tagged, False, [])
    return block.has("TY") or not block.is_record


def _is_rest_of_host(block: _Block) -> bool:
    """Whether only a TY line was pasted into an abstract, so that these fields belong to the record above it."""
    return len(block.tagged) > 1 and block.tagged[0][0] == "TY" and not block.has("ID", *_TITLE_TAGS, *_ABSTRACT_TAGS)


def _rejoined(name: str, blocks: Iterator[_Block]) -> Iterator[_Block]:
    """The records. One that was pasted into another's abstract cuts that host in two, and the parts are joined."""
    held: list[_Block] = []
    for block in blocks:
        in_abstract = bool(held) and not held[0].closed and held[0].tagged[-1][0] in _ABSTRACT_TAGS
        if in_abstract and block.closed and not block.has("TY"):
            host, *pasted = held
            host.tagged[-1][1].extend(f"{tag}  - {' '.join(lines)}" for it in pasted for tag, lines in it.tagged)
            host.tagged[-1][1].extend(block.above)
            held = [host._replace(tagged=host.tagged + block.tagged, closed=True)]
        elif in_abstract and len(held) == 1 and block.closed and _is_rest_of_host(block):
            (_, kind), *rest = block.tagged
            held[0].tagged[-1][1].append(f"TY  - {' '.join(kind)}")
            held = [held[0]._replace(tagged=held[0].tagged + rest, closed=True)]
        elif held and held[-1].has("TY") and block.is_record and not block.has("TY", "ID", *_TITLE_TAGS):
            log.warning("%s, line %d: these fields have no TY, so they join the record above.", name, block.line)
            held[-1].tagged.extend(block.tagged)
        elif block.is_record or (block.closed and block.has("DO")):
            if not in_abstract or not block.closed or len(held) > _MOST_PASTED:
                yield from _warned_if_nested(name, held)
                held = []
            held.append(block)
    yield from _warned_if_nested(name, held)


def _warned_if_nested(name: str, held: list[_Block]) -> list[_Block]:
    if len(held) > 1:
        log.warning("%s, line %d: a record starts inside the abstract above it. Both were read.", name, held[1].line)
    return held


def _record(line: int, tagged: _Tagged) -> ParsedRecord:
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

    identifier, title, abstract = take("ID"), take(*_TITLE_TAGS), take(*_ABSTRACT_TAGS)
    fields = {tag: found if len(found) > 1 or tag in _AUTHOR_TAGS else found[0] for tag, found in values.items()}
    return ParsedRecord(f"line {line}", own.pop("esir id", identifier), title, abstract, fields | own)


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(value)).encode(errors="replace").decode()
    return value
