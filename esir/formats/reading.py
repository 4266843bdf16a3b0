"""Documents from any file, folder or archive: telling the format, and handing each file to its parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from esir.errors import InputError, LimitError
from esir.formats import columns as names
from esir.formats import newsgroups, pubmed, ris, trec
from esir.formats.columns import Columns
from esir.formats.decoding import NotTextError, Text, check_encoding, log, warn_of_guess
from esir.formats.documents import Record, to_documents
from esir.formats.files import FilePath
from esir.formats.keyed import json_records, table_records
from esir.formats.sources import Entry, entries, existing, is_container, single
from esir.formats.tables import WORKBOOK_SUFFIXES, Table, delimited_table, workbook_table
from esir.records import Document

FORMATS = ("newsgroups", "text", "jsonl", "beir", "csv", "tsv", "xlsx", "ris", "pubmed", "trec")

_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys(WORKBOOK_SUFFIXES, "xlsx"),
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".ris": "ris",
    ".nbib": "pubmed",
    ".trec": "trec",
}
_PROSE_SUFFIXES = ("", ".txt", ".text", ".md", ".markdown", ".rst")
_TRIAL_RECORDS = 100  # prose may look like a table for a few lines
_BEIR_EXTRA = re.compile(r"(.*)/(?:queries\.jsonl|qrels/[^/]+)")
_TAGGED = {"ris": ris.ris_records, "pubmed": pubmed.pubmed_records, "trec": trec.trec_records}
_HEADER_NAMES = names.ID + names.TITLE + names.BODY + names.ABSTRACT + names.AUTHORS + names.YEAR + names.DOI


@dataclass(frozen=True, slots=True)
class _Options:
    format: str | None
    columns: Columns
    encoding: str | None
    references: bool


def read(
    source: FilePath,
    *,
    format: str | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    title_column: str | None = None,
    encoding: str | None = None,
) -> Iterator[Document]:
    """Stream the documents of a file, a folder or an archive. Each file's name and first lines tell its format.

    A bad path, format or header raises at once, and a bad record when it is reached.
    """
    return _started(source, _Options(format, Columns(id_column, title_column, text_column), encoding, False))


def read_references(
    path: FilePath,
    *,
    format: str | None = None,
    id_column: str | None = None,
    text_column: str | None = None,
    title_column: str | None = None,
    encoding: str | None = None,
) -> Iterator[Document]:
    """Like `read`, for exported references. The text is the abstract; metadata gains `authors`, `year` and `doi`."""
    return _started(path, _Options(format, Columns(id_column, title_column, text_column), encoding, True))


def _started(source: FilePath, options: _Options) -> Iterator[Document]:
    if options.format is not None and options.format not in FORMATS:
        raise InputError(f"unknown format {options.format!r}. Choose from: {', '.join(FORMATS)}.")
    check_encoding(options.encoding)
    documents = _documents(existing(source), options)
    first = next(documents, None)
    if first is None:
        raise InputError(f"{source} holds no {'references' if options.references else 'documents'} that esir can read.")
    return chain([first], documents)


def _documents(path: Path, options: _Options) -> Iterator[Document]:
    alone = not is_container(path)
    skipped, guessed = [], []
    for entry in _without_beir_extras(path):
        kind, text = _identify(entry, options, alone)
        if kind is None and alone:
            raise InputError(
                f"cannot tell the format of {entry.name}. Name it with --format: one of {', '.join(FORMATS)}."
            )
        if kind is None:
            skipped.append(entry.name)
        elif text is None:
            yield from _from_table(workbook_table(entry, [*options.columns.named, *_HEADER_NAMES]), options)
        elif kind == "newsgroups":
            yield _whole_file(entry, text, post=True)
        elif kind == "text":
            guessed += [entry.name] if text.guessed else []
            yield _whole_file(entry, text, post=False)
        elif _is_guess(entry, options, alone):
            yield from _on_trial(entry, text, _parsed(kind, text, options), options)
        else:
            yield from _parsed(kind, text, options)
    if guessed:
        warn_of_guess(_first_of(guessed))
    if skipped:
        log.warning("%s: skipped, since the format is not one that esir reads.", _first_of(skipped))


def _first_of(files: list[str]) -> str:
    return repr(files[0])[1:-1] + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _without_beir_extras(path: Path) -> Iterator[Entry]:
    """The files to read. A BEIR collection's queries and qrels are no documents."""
    if not is_container(path):
        yield single(path)
        return
    if (path / "corpus.jsonl").is_file() and (path / "queries.jsonl").is_file():
        yield single(path / "corpus.jsonl")
        return
    corpus, paths = None, None
    for entry in entries(path):
        if extra := _BEIR_EXTRA.fullmatch(entry.path):
            paths = paths or {other.path for other in entries(path)}  # in a tar, the corpus may come later
            if f"{extra[1]}/corpus.jsonl" in paths:
                continue
        if entry.path.endswith("/corpus.jsonl"):
            if corpus:
                raise InputError(
                    f"{path} holds several BEIR collections, whose ids would clash ({corpus}, {entry.path}). "
                    "Name the folder of one."
                )
            corpus = entry.path
        yield entry


def _identify(entry: Entry, options: _Options, alone: bool) -> tuple[str | None, Text | None]:
    """A file's format, and its text unless it is a workbook."""
    suffix = entry.suffix
    kind = options.format or _BY_SUFFIX.get(suffix)
    if kind == "xlsx":
        return kind, None
    try:
        text = Text(entry, options.encoding)
    except NotTextError:
        if kind and not _is_guess(entry, options, alone):
            raise
        if (kind or suffix in _PROSE_SUFFIXES[1:]) and (alone or options.encoding):
            raise
        return None, None
    if kind is not None:
        return ("pubmed" if kind == "ris" and pubmed.START.match(text.head) else kind), text
    if newsgroups.is_post(entry.path, text.head):
        return "newsgroups", text
    top = text.head[:4096]
    if pubmed.START.match(top):
        return "pubmed", text
    if ris.START.search(top) and suffix not in _PROSE_SUFFIXES[3:]:
        return "ris", text
    if trec.DOCUMENTS_START.match(top):
        return "trec", text
    cells = top.lstrip().partition("\n")[0].split("\t")  # Excel and Web of Science save tables as .txt
    if (alone and options.columns.named) or (
        len(cells) > 1 and len(set(map(names.fold, cells)) & set(_HEADER_NAMES)) > 1
    ):
        return "tsv", text
    if alone and top.startswith('{"') and suffix == "":
        return "jsonl", text
    return ("text" if suffix in _PROSE_SUFFIXES and not options.references else None), text


def _is_guess(entry: Entry, options: _Options, alone: bool) -> bool:
    """Whether the file may be no collection after all. Much JSON in a folder is settings."""
    if alone:
        return entry.suffix in _PROSE_SUFFIXES[1:] and not (
            options.format or options.references or options.columns.named
        )
    return not options.format and (entry.suffix == ".json" or entry.suffix not in _BY_SUFFIX)


def _on_trial(entry: Entry, text: Text, documents: Iterator[Document], options: _Options) -> Iterator[Document]:
    """The documents of a guessed format. If it fails from the start, the file is plain text or is skipped."""
    prose = entry.suffix in _PROSE_SUFFIXES and text.small and not options.references
    try:
        first = list(islice(documents, _TRIAL_RECORDS if prose and entry.suffix else 1))
    except (LimitError, NotTextError):
        raise
    except InputError as error:
        log.warning("%s So the file is %s.", error, "read as plain text" if prose else "skipped")
        first, documents = [], iter(())
    yield from chain(first, documents) if first or not prose else [_whole_file(entry, text, post=False)]


def _parsed(kind: str, text: Text, options: _Options) -> Iterator[Document]:
    if kind in ("csv", "tsv"):
        yield from _from_table(delimited_table(text, [*options.columns.named, *_HEADER_NAMES]), options)
    elif kind in _TAGGED:
        references = options.references and kind != "trec"
        yield from to_documents(text.name, _tagged(kind, text), references=references, tagged=kind != "trec")
    else:
        records = json_records(text, options.columns, references=options.references)
        yield from to_documents(text.name, records, references=options.references)


def _whole_file(entry: Entry, text: Text, *, post: bool) -> Document:
    content = text.whole()
    try:
        if post:
            return newsgroups.parse_post(entry.path, content)
        return Document(entry.path, content.strip(), "", {"label": entry.path.split("/")[-2]})
    except InputError as error:
        raise type(error)(f"{entry.name}: {error}") from error


def _tagged(kind: str, text: Text) -> Iterator[Record]:
    found = False
    for record in _TAGGED[kind](text):
        found = True
        yield record
    if not found and text.head.strip():
        raise InputError(f"{text.name} holds no records in the {kind} format. It starts with {text.head[:40]!r}.")


def _from_table(table: Table, options: _Options) -> Iterator[Document]:
    records = table_records(table, options.columns, references=options.references)
    return to_documents(table.name, records, references=options.references)
