"""The texts of a corpus: from a text file, from anything else that esir reads, or from an index."""

import logging
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from esir import opening
from esir.backends.embedded import manifest
from esir.formats import read
from esir.formats.decoding import TextFile
from esir.formats.detection import PROSE_SUFFIXES, tagged_format
from esir.formats.files import FilePath
from esir.formats.sources import existing_path, is_container, single_file
from esir.index import Index
from esir.records import Document

log = logging.getLogger("esir.probing")


def read_texts(source: FilePath | Index, *, wrapped: bool = False, **options: Any) -> Iterator[str]:
    """Stream the texts of a source. No sentence runs from one text into the next.

    A text file, of any size, gives its lines; or its paragraphs, if it is `wrapped`. Documents give their titles and
    texts. The other options are those of `esir.read`.
    """
    given = [option for option, value in options.items() if value is not None]
    if isinstance(source, Index) or "://" in os.fspath(source) or (existing_path(source) / manifest.NAME).is_file():
        _report_unused(["wrapped"] * wrapped + given, "an index")
        return _texts(source.corpus().scan()) if isinstance(source, Index) else _texts_of_index(source)
    if (text := _text_file(existing_path(source), options)) is None:
        _report_unused(["wrapped"] * wrapped, "documents, whose sentences always run on over line breaks")
        return _texts(read(source, **options))
    _report_unused([option for option in given if option not in ("format", "encoding")], "a text file")
    return _paragraphs(text.lines()) if wrapped else text.lines()


def _report_unused(options: list[str], kind: str) -> None:
    """Several sources may share one set of options, so one that does not apply is no error."""
    for option in options:
        log.warning("%s has no effect on %s.", option, kind)


def _text_file(path: Path, options: dict[str, Any]) -> TextFile | None:
    """The file, if it is running text. Reading it as one document would hold it all in memory."""
    named = {option for option, value in options.items() if value is not None} - {"encoding"}
    if is_container(path) or (named and options.get("format") != "text"):
        return None
    entry = single_file(path)
    if not named and entry.suffix not in PROSE_SUFFIXES:
        return None
    text = TextFile(entry, options.get("encoding"))
    return None if not named and tagged_format(entry, text) else text


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    return (" ".join(group) for filled, group in groupby(lines, lambda line: bool(line.strip())) if filled)


def _texts(documents: Iterable[Document]) -> Iterator[str]:
    return (f"{document.title}\n\n{document.text}" for document in documents)


def _texts_of_index(location: FilePath) -> Iterator[str]:
    with opening.open(location) as index:
        yield from _texts(index.corpus().scan())
