"""The record of one paper, and how its copies are stored in one document."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from esir.errors import require_version
from esir.formats.bibliography import CITATION, bare_doi, is_citation_field, normalised
from esir.formats.cells import as_text
from esir.formats.columns import fold
from esir.records import Document
from esir.references.traits import abstract_of

KEY = "esir"
"""The metadata key of a record's copies. Being in the document, they are forgotten with it."""
FORMAT = 2
_PLACE_IN_PRINT = ("year", "journal", "volume", "issue", "pages")


@dataclass(frozen=True, slots=True)
class Source:
    """One download of references. Its `id` follows from what it holds, not from its name."""

    id: str
    name: str
    database: str = ""
    date: str = ""
    """The day of the search, as 2024-03-31."""
    place: str = ""
    """A digest of the file's path, by which it is known again after an edit."""
    references: int = 0
    """How many of a review's references it brought. Only `Screening.sources` counts them."""

    def __str__(self) -> str:
        return self.name


IN_THE_INDEX = Source("index", "(already in the index)")


@dataclass(frozen=True, slots=True)
class Copy:
    """One row of one source. Its `key` is unique in its review."""

    key: str
    source: Source
    document: Document
    joined: list[str] = field(default_factory=list)
    """The keys of copies that a person said are this paper."""
    apart: list[str] = field(default_factory=list)
    """The keys of copies that a person said are another."""
    doubts: dict[str, str] = field(default_factory=dict)
    """The keys of other records' copies that may be this paper, each with the reason."""
    review: str = ""
    """The id of the review that brought it, where its record is an ordinary document, which all reviews have."""


@dataclass(frozen=True, slots=True)
class Record:
    """One paper: its first copy, then the duplicates, each whole."""

    id: str
    arrived: float
    copies: list[Copy]
    reviews: dict[str, str] | None = None
    """The id and name of each review that owns it. With None, as for an ordinary document, every review has it."""
    former: list[str] = field(default_factory=list)
    """The ids of the records that it has taken the place of."""
    version: int = FORMAT
    """The format that it was read from, or 0 for an ordinary document."""
    others: list[Copy] = field(default_factory=list)
    """The copies of an ordinary document that other reviews brought. They are stored, and not shown."""

    @property
    def ordinary(self) -> bool:
        """Whether it is a document that was in the index before any screening."""
        return self.copies[0].source == IN_THE_INDEX

    @classmethod
    def of(cls, document: Document) -> "Record":
        """Unpack a stored document. One that screening did not store is a record with a single copy."""
        own = document.metadata.get(KEY)
        if not (isinstance(own, Mapping) and "duplicates" in own):
            return cls(document.id, 0.0, [Copy(f"{IN_THE_INDEX.id}-{document.id}", IN_THE_INDEX, document)], version=0)
        require_version(f"the screening record {document.id!r}", own.get("version"), FORMAT)
        fields = {name: value for name, value in document.metadata.items() if name != KEY}
        packed = [{"text": document.text, "title": document.title, "metadata": fields, **own}, *own["duplicates"]]
        copies = list(map(_unpacked_version_1 if own["version"] == 1 else _unpacked, packed))
        return cls(document.id, own["arrived"], copies, own.get("reviews"), own.get("former", []), own["version"])

    def merged(self) -> Document:
        """One citation: the first copy, with what it lacks taken from the duplicates that agree with it."""
        first, *others = documents = [copy.document for copy in self.copies]
        fields = dict(first.metadata)
        for document in others:
            stated = set(map(_folded_field, fields.items()))
            extra = (it for it in document.metadata.items() if not (it[0] in fields or is_citation_field(it[0])))
            fields |= {name: value for name, value in extra if _folded_field((name, value)) not in stated}
            fields |= _borrowed_fields(normalised(fields), normalised(document.metadata))
        text = next(filter(None, map(abstract_of, documents)), "")
        title = next((document.title for document in documents if document.title.strip()), "")
        return Document(self.id, text, title, fields)

    def columns(self) -> dict[str, Any]:
        """The merged fields, for an export. A column that only a duplicate's own citation fills is there, but empty."""
        fields, row = self.merged().metadata, dict(self.copies[0].document.metadata)
        for theirs in (copy.document.metadata for copy in self.copies[1:]):
            stated = set(map(_folded_field, row.items()))
            row |= {
                name: it for name, it in theirs.items() if name not in row and _folded_field((name, it)) not in stated
            }
        spelled = {"doi (original)"} if bare_doi(as_text(row.get("doi (original)"))) == fields.get("doi") else set()
        return {name: it if name in spelled else None for name, it in row.items()} | dict(fields)

    def stored(self) -> Document:
        """The document that `of` unpacks."""
        merged, (first, *duplicates) = self.merged(), map(_packed, [*self.copies, *self.others])
        if self.ordinary and not duplicates:
            return self.copies[0].document
        same = {"text": merged.text, "title": merged.title, "metadata": merged.metadata}
        own = {name: value for name, value in first.items() if name not in same or same[name] != value}
        own |= {"version": FORMAT, "arrived": self.arrived, "duplicates": duplicates}
        own |= {"reviews": self.reviews, "former": self.former}
        return Document(self.id, merged.text, merged.title, {**merged.metadata, KEY: own})


def digest(*parts: object) -> str:
    """A short name that depends on these values alone."""
    return sha256("\0".join(map(as_text, parts)).encode(errors="replace")).hexdigest()[:16]


def row_of(document: Document) -> str:
    """A digest of a reference, which a later download of the same search gives again."""
    return digest(document.title, document.text, *map(document.metadata.get, CITATION))


def _borrowed_fields(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """A volume and pages belong to their own year, so a copy from another year lends none."""
    elsewhere = any(ours[it] != theirs[it] for it in ("year", "volume") if it in ours and it in theirs)
    borrowed = {
        name: it for name, it in theirs.items() if name not in ours and not (elsewhere and name in _PLACE_IN_PRINT)
    }
    if len(theirs.get("authors", ())) > len(ours.get("authors", ())):
        borrowed["authors"] = theirs["authors"]
    return borrowed


def _folded_field(item: tuple[str, Any]) -> tuple[str, str]:
    """One database's "Publisher: Sage" is another's "publisher: SAGE"."""
    name, value = item
    return fold(name), as_text(value).casefold()


def _packed(copy: Copy) -> dict[str, Any]:
    document, source = copy.document, copy.source
    links = {"joined": copy.joined, "apart": copy.apart, "doubts": copy.doubts, "review": copy.review}
    return {
        "key": copy.key,
        "source": [source.id, source.name, source.database, source.date, source.place],
        "id": document.id,
        "title": document.title,
        "text": document.text,
        "metadata": document.metadata,
        **{name: keys for name, keys in links.items() if keys},
    }


def _unpacked(packed: Mapping[str, Any]) -> Copy:
    links = list(packed.get("joined", ())), list(packed.get("apart", ())), dict(packed.get("doubts", ()))
    return Copy(packed["key"], Source(*packed["source"]), _document(packed), *links, packed.get("review", ""))


def _unpacked_version_1(packed: Mapping[str, Any]) -> Copy:
    """Version 1 knew a source by its file's name alone."""
    name = packed["source"]
    source = IN_THE_INDEX if name == IN_THE_INDEX.name else Source(digest(name), name)
    return Copy(f"{source.id}-{packed['row']}", source, _document(packed))


def _document(packed: Mapping[str, Any]) -> Document:
    return Document(packed["id"], packed["text"], packed["title"], packed["metadata"])
