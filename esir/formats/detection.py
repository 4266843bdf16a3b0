"""Detecting a file's format from its name and its first lines."""

from dataclasses import dataclass

from esir.formats import bibtex, endnote, newsgroups, pubmed, ris, trec, web_of_science
from esir.formats import columns as names
from esir.formats.columns import ColumnChoice
from esir.formats.decoding import NotTextError, TextFile
from esir.formats.sources import SourceFile
from esir.formats.tables import WORKBOOK_SUFFIXES

REFERENCE_PARSERS = {
    "ris": ris.ris_records,
    "pubmed": pubmed.pubmed_records,
    "bibtex": bibtex.bibtex_records,
    "endnote": endnote.tagged_records,
    "endnote-xml": endnote.xml_records,
    "wos": web_of_science.web_of_science_records,
}
FORMATS = ("newsgroups", "text", "jsonl", "beir", "csv", "tsv", "xlsx", *REFERENCE_PARSERS, "trec")

_STARTS = {
    "pubmed": pubmed.START,
    "bibtex": bibtex.START,
    "endnote": endnote.TAGGED_START,
    "endnote-xml": endnote.XML_START,
    "wos": web_of_science.START,
    "trec": trec.DOCUMENTS_START,
}
_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys(WORKBOOK_SUFFIXES, "xlsx"),
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".ris": "ris",
    ".nbib": "pubmed",
    ".trec": "trec",
    **dict.fromkeys((".bib", ".bibtex"), "bibtex"),
    ".enw": "endnote",
    **dict.fromkeys((".ciw", ".isi"), "wos"),
}
_MARKUP_SUFFIXES = (".md", ".markdown", ".rst")
_TEXT_SUFFIXES = (".txt", ".text", *_MARKUP_SUFFIXES)
PROSE_SUFFIXES = ("", *_TEXT_SUFFIXES)
_TOP_CHARACTERS = 4096
_HEADER_NAMES = names.ID + names.TITLE + names.BODY + names.ABSTRACT + names.AUTHORS + names.YEAR + names.DOI


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """What the caller said about a source."""

    format: str | None
    columns: ColumnChoice
    encoding: str | None
    references: bool

    @property
    def header_names(self) -> list[str]:
        """The columns by which a table's header is found."""
        return [*self.columns.named, *_HEADER_NAMES]


def identify(entry: SourceFile, options: ReadOptions, alone: bool) -> tuple[str | None, TextFile | None]:
    """A file's format, and its text unless it is a workbook. A file is `alone` if it is not in a folder or archive."""
    suffix = entry.suffix
    kind = options.format or _BY_SUFFIX.get(suffix)
    if kind == "xlsx":
        return kind, None
    try:
        text = TextFile(entry, options.encoding)
    except NotTextError:
        if kind and not is_guess(entry, options, alone):
            raise
        if (kind or suffix in _TEXT_SUFFIXES) and (alone or options.encoding):
            raise
        return None, None
    if kind is not None:
        # Databases and people give an export any name, so its first lines outrank its suffix.
        sure = kind == "jsonl" or options.format not in (None, "ris")
        return kind if sure else tagged_format(entry, text) or kind, text
    if newsgroups.is_post(entry.path, text.head):
        return "newsgroups", text
    top = text.head[:_TOP_CHARACTERS]
    if tagged := tagged_format(entry, text):
        return tagged, text
    cells = top.lstrip().partition("\n")[0].split("\t")  # Excel and Web of Science save tables as .txt
    if (alone and options.columns.named) or (
        len(cells) > 1 and len(set(map(names.fold, cells)) & set(_HEADER_NAMES)) > 1
    ):
        return "tsv", text
    if alone and top.startswith('{"') and suffix == "":
        return "jsonl", text
    return ("text" if suffix in PROSE_SUFFIXES and not options.references else None), text


def tagged_format(entry: SourceFile, text: TextFile) -> str | None:
    """The format of references or of TREC's documents, if the text starts as one of them does."""
    top = text.head[:_TOP_CHARACTERS]
    if kind := next((kind for kind, start in _STARTS.items() if start.match(top)), None):
        return kind
    # Databases write a heading above RIS. But a table may quote a record in a cell, and so may documentation.
    start = ris.START.search(top)
    quoted = start and _BY_SUFFIX.get(entry.suffix) not in (None, "ris") and top.count('"', 0, start.start()) % 2
    return "ris" if start and not quoted and entry.suffix not in _MARKUP_SUFFIXES else None


def is_guess(entry: SourceFile, options: ReadOptions, alone: bool) -> bool:
    """Whether the detected format is only a guess. A .json in a folder, for one, often holds settings."""
    if alone:
        return entry.suffix in _TEXT_SUFFIXES and not (options.format or options.references or options.columns.named)
    return not options.format and (entry.suffix == ".json" or entry.suffix not in _BY_SUFFIX)
