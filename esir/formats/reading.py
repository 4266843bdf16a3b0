"""Documents from any file, folder or archive, each file through the parser of its format."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from esir.errors import InputError, LimitError
from esir.formats import newsgroups, trec
from esir.formats.columns import ColumnChoice, listing
from esir.formats.decoding import NotTextError, TextFile, warn_of_guess
from esir.formats.detection import FORMATS, PROSE_SUFFIXES, REFERENCE_PARSERS, ReadOptions, identify, is_guess
from esir.formats.documents import ParsedRecord, to_documents
from esir.formats.files import FilePath, printable_path
from esir.formats.frames import frame_documents, is_frame, refuse_file_options
from esir.formats.named_fields import json_records, table_records
from esir.formats.sources import SourceFile, existing_path, is_container, log, single_file, source_files
from esir.formats.tables import Table, delimited_table, workbook_table
from esir.records import Document

if TYPE_CHECKING:
    from pandas import DataFrame

_TRIAL_RECORDS = 100  # prose may look like a table for a few lines
_BEIR_EXTRA = re.compile(r"(.*)/(?:queries\.jsonl|qrels/[^/]+)")
_WITH_COLUMNS = ("jsonl", "beir", "csv", "tsv", "xlsx")
_TAGGED = {**REFERENCE_PARSERS, "trec": trec.trec_records}


class Reading(Iterator[Document]):
    """An iterator over the documents of a file, a folder or an archive. It knows which file each came from."""

    root: Path
    """The resolved path of what was named."""
    file: str
    """The file of the document that was yielded last: a path under `root`, or `root:member` in an archive."""

    def __init__(self, source: FilePath, options: ReadOptions) -> None:
        if options.format is not None and options.format not in FORMATS:
            raise InputError(f"unknown format {options.format!r}. Choose from: {', '.join(FORMATS)}.")
        path = existing_path(source)
        self.root = path.resolve()
        documents = self._documents(path, options)
        if (first := next(documents, None)) is None:
            kind = "references" if options.references else "documents"
            raise InputError(f"{printable_path(source)} holds no {kind} that esir can read.")
        self._stream = chain([first], documents)

    def __next__(self) -> Document:
        return next(self._stream)

    def _documents(self, path: Path, options: ReadOptions) -> Iterator[Document]:
        alone = not is_container(path)
        skipped, guessed, kinds = [], [], set()
        for entry in _without_beir_extras(path):
            self.file = str(self.root) + _below(path, entry.location)
            kind, text = identify(entry, options, alone)
            if kind is None and alone:
                raise InputError(
                    f"cannot tell the format of {entry.name}. Name it with --format: one of {', '.join(FORMATS)}."
                )
            if kind is None:
                skipped.append(entry.name)
                continue
            kinds.add(kind)
            if text is None:
                yield from _from_table(workbook_table(entry, options.header_names, options.encoding), options)
            elif kind in ("newsgroups", "text"):
                yield _whole_file(entry, text, post=kind == "newsgroups")
                guessed += [entry.name] if text.guessed and kind == "text" else []
            elif is_guess(entry, options, alone):
                yield from _parsed_or_plain(entry, text, _parsed(kind, text, options), options)
            else:
                yield from _parsed(kind, text, options)
        if guessed:
            warn_of_guess(_first_of(guessed))
        if skipped:
            log.warning("%s: skipped, since the format is not one that esir reads.", _first_of(skipped))
        if kinds and options.columns.named and kinds.isdisjoint(_WITH_COLUMNS):
            log.warning("%s has no columns, so %s was not used.", printable_path(path), listing(options.columns.named))


def read(
    source: "FilePath | DataFrame",
    *,
    format: str | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    title_column: str | None = None,
    encoding: str | None = None,
) -> Iterator[Document]:
    """Stream the documents of a file, a folder, an archive or a DataFrame.

    Each file's name and first lines tell its format. A bad path, format or header raises at once, and a bad record
    when it is reached.
    """
    return _open_source(
        source, ReadOptions(format, ColumnChoice(id_column, title_column, text_column), encoding, False)
    )


def read_references(
    path: FilePath,
    *,
    format: str | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    title_column: str | None = None,
    encoding: str | None = None,
) -> Iterator[Document]:
    """Like `read`, for exported references. The text is the abstract; metadata gains the normalised citation."""
    return _open_source(path, ReadOptions(format, ColumnChoice(id_column, title_column, text_column), encoding, True))


def _open_source(source: "FilePath | DataFrame", options: ReadOptions) -> Iterator[Document]:
    if not is_frame(source):
        return Reading(source, options)
    refuse_file_options(options.format, options.encoding)
    return frame_documents(source, options.columns, references=options.references)


def _below(path: Path, location: str) -> str:
    """What a file's location adds to the path that was named."""
    if path == Path() and not location.startswith(f".{os.sep}"):  # pathlib drops a leading "./"
        return os.sep + location
    return location.removeprefix(str(path))


def _first_of(files: list[str]) -> str:
    return files[0] + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _without_beir_extras(path: Path) -> Iterator[SourceFile]:
    """The files to read. A BEIR collection's queries and qrels are not documents."""
    if not is_container(path):
        yield single_file(path)
        return
    if (path / "corpus.jsonl").is_file() and (path / "queries.jsonl").is_file():
        yield single_file(path / "corpus.jsonl")
        return
    corpus, paths = None, None
    for entry in source_files(path):
        if extra := _BEIR_EXTRA.fullmatch(entry.path):
            paths = paths or {other.path for other in source_files(path)}  # in a tar, the corpus may come later
            if f"{extra[1]}/corpus.jsonl" in paths:
                continue
        if entry.path.endswith("/corpus.jsonl"):
            if corpus:
                raise InputError(
                    f"{printable_path(path)} holds several BEIR collections, whose ids would clash "
                    f"({printable_path(corpus)}, {printable_path(entry.path)}). Name the folder of one."
                )
            corpus = entry.path
        yield entry


def _parsed_or_plain(
    entry: SourceFile, text: TextFile, documents: Iterator[Document], options: ReadOptions
) -> Iterator[Document]:
    """The documents of a guessed format. If it fails from the start, the file is plain text or is skipped."""
    prose = entry.suffix in PROSE_SUFFIXES and text.small and not options.references
    try:
        first = list(islice(documents, _TRIAL_RECORDS if prose and entry.suffix else 1))
    except (LimitError, NotTextError):
        raise
    except InputError as error:
        log.warning("%s So the file is %s.", error, "read as plain text" if prose else "skipped")
        first, documents = [], iter(())
    yield from chain(first, documents) if first or not prose else [_whole_file(entry, text, post=False)]


def _parsed(kind: str, text: TextFile, options: ReadOptions) -> Iterator[Document]:
    if kind in ("csv", "tsv"):
        yield from _from_table(delimited_table(text, options.header_names), options)
    elif kind in _TAGGED:
        references = options.references and kind != "trec"
        yield from to_documents(text.name, _tagged(kind, text), references=references, tagged=kind != "trec")
    else:
        records = json_records(text, options.columns, references=options.references)
        yield from to_documents(text.name, records, references=options.references)


def _whole_file(entry: SourceFile, text: TextFile, *, post: bool) -> Document:
    content = text.whole(warn=False)  # a folder gets one warning for all its files
    try:
        if post:
            return newsgroups.parse_post(entry.path, content)
        return Document(entry.path, content.strip(), "", {"label": entry.path.split("/")[-2]})
    except InputError as error:
        raise type(error)(f"{entry.name}: {error}") from error


def _tagged(kind: str, text: TextFile) -> Iterator[ParsedRecord]:
    found = False
    for record in _TAGGED[kind](text):
        found = True
        yield record
    if not found and text.head.strip():
        raise InputError(f"{text.name} holds no records in the {kind} format. It starts with {text.head[:40]!r}.")


def _from_table(table: Table, options: ReadOptions) -> Iterator[Document]:
    records = table_records(table, options.columns, references=options.references)
    return to_documents(table.name, records, references=options.references)
