"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from esir.errors import InputError
from esir.formats.decoding import TextFile
from esir.formats.documents import ParsedRecord
from esir.formats.unique_names import UniqueNames

if TYPE_CHECKING:
    from bibtexparser.model import Entry

BIBTEX_CHARACTERS = 256 << 20  # the file is parsed whole

# Prose may quote an entry, so only comments and Scopus's heading may stand above the first.
START = re.compile(r"(?:\s*+(?:%|Scopus$|EXPORT DATE:).*+)*+\s*+@[A-Za-z]{3,20} ?\{[^\s{}]", re.MULTILINE)

_MACRO = re.compile(r"""\\(?:["'`^~=.] ?(?:\{[^{}]*\}|\\?\w)|[bcdHkruv](?:\{[^{}]*\}| \w)|[A-Za-z]+ ?|.)|[{}]""")
_MATH = re.compile(r"(?<!\\)\$([^$\s]*[\\^_{][^$]{0,80})\$")
_STYLES = (r"\bf", r"\em", r"\it", r"\rm", r"\sc", r"\tt", r"\url", r"\href", r"\relax", r"\-")
_SIGNS = {r"\textless": "<", r"\textgreater": ">", r"\textbar": "|", r"\textunderscore": "_"}  # pylatexenc lacks these
_NO_KEY = "\0"
_LINKS = ("doi", "url", "file", "eprint")


def bibtex_records(text: TextFile) -> Iterator[ParsedRecord]:
    """Each entry. Its id is its key, and a key that comes again gets a number."""
    from bibtexparser.middlewares.names import split_multiple_persons_names

    for entry in _entries(text):
        fields: dict[str, Any] = {"reference type": entry.entry_type.lower()}
        for field in entry.fields:
            name, value = field.key.lower(), " ".join(str(field.value).split())
            if name in ("author", "editor"):
                people = split_multiple_persons_names(value)
                fields[f"{name}s"] = [_plain(it).replace("~", " ") for it in people if it != "others"]
            elif value:
                value = re.sub(r"\\(?=[_%&#])|[{}]", "", value) if name in _LINKS else _plain(value)
                value = value.replace("--", "-") if name == "pages" else value
                fields[name] = f"{fields[name]}; {value}" if fields.get(name, value) != value else value
        if keywords := fields.get("keywords"):
            fields["keywords"] = [it.strip() for it in keywords.split(";" if ";" in keywords else ",") if it.strip()]
        key = "" if entry.key.startswith(_NO_KEY) else entry.key
        yield ParsedRecord(f"line {_line(entry)}", key, fields.pop("title", ""), fields.pop("abstract", ""), fields)


def _entries(text: TextFile) -> "list[Entry]":
    """The entries in order. Databases repeat keys and fields, which BibTeX itself refuses; other faults are errors."""
    from bibtexparser import middlewares, model
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.library import Library

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # its faults are reported below, with the file's name
    strings, entries, unique = {}, [], UniqueNames("{}-{}")
    for block in parse_string(text.whole(BIBTEX_CHARACTERS), parse_stack=[]).blocks:
        while isinstance(block, model.ParsingFailedBlock):
            if block.ignore_error_block is None:
                cause = str(getattr(block.error, "abort_reason", block.error)).strip().partition("\n")[0]
                raise InputError(f"{text.name}, line {_line(block)}: cannot read this BibTeX entry: {cause!r:.150}.")
            block = block.ignore_error_block
        if isinstance(block, model.Entry):
            block.key = unique(block.key or _NO_KEY)  # a library holds each key once
            entries.append(block)
        elif isinstance(block, model.String):
            strings[block.key] = block
    library = Library([*strings.values(), *entries])
    for middleware in middlewares.default_parse_stack(allow_inplace_modification=True):
        library = middleware.transform(library)
    return library.entries


def _line(block: Any) -> int:
    return int(block.start_line or 0) + 1


def _plain(latex: str) -> str:
    """Macros are converted one by one. Databases leave % and & bare, which a LaTeX parser would take for markup."""
    return _MACRO.sub(_replacement, _MATH.sub(r"{\1}", latex)).strip()


def _replacement(match: re.Match[str]) -> str:
    """An unknown macro is dropped before its argument. Otherwise it stays as typed, since it may be plain text."""
    macro = match[0]
    if macro in "{}" or macro.strip() in _STYLES:
        return ""
    return _converted(macro) or ("" if match.string.startswith("{", match.end()) else macro)


@lru_cache(maxsize=4096)
def _converted(macro: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return _SIGNS.get(macro.strip()) or str(LatexNodes2Text().latex_to_text(macro + "{}{}"))
    except Exception:  # some macros fail in many ways without their arguments
        return ""
