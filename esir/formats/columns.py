"""Finding a column by any of the names that people and programs give it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from esir.errors import InputError

# Folded names, the likeliest first.
ID = ("id", "docid", "documentid", "docno", "recordid", "pmid")
TOPIC_ID = ("id", "qid", "queryid", "topicid", "topic", "num", "number")
TITLE = ("title", "articletitle", "documenttitle", "primarytitle", "titleprimary", "ti", "t1", "headline", "subject")
ABSTRACT = ("abstract", "abstractnote", "abstracttext", "notesabstract", "ab", "n2")
BODY = ("text", "contents", "content", "body", "fulltext", "passage", "description")
AUTHORS = ("authors", "author", "authornames", "authorsprimary", "firstauthors", "au", "a1")
YEAR = ("year", "publicationyear", "publishedyear", "pubyear", "py", "y1", "datepublished", "date", "da")
DOI = ("doi", "do", "di", "doilink")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, name.casefold())) or name.strip()


def find(header: Sequence[str], names: Iterable[str]) -> str | None:
    """The column that has the first of these names, spelled exactly so or in another way."""
    folded = {fold(column): column for column in reversed(header)}
    for name in names:
        if name in header:
            return name
        if fold(name) in folded:
            return folded[fold(name)]
    return None


def listing(header: Sequence[str]) -> str:
    """Column names for a one-line message."""
    names = [repr(name[:40])[1:-1] for name in header]
    return ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")


@dataclass(frozen=True, slots=True)
class ColumnChoice:
    """The columns that hold a document's parts. None means the usual names, or that there is none."""

    id: str | None = None
    title: str | None = None
    text: str | None = None
    fallback_texts: tuple[str, ...] = ()  # other text columns, for a row whose own is empty

    @property
    def named(self) -> list[str]:
        """Those that are set."""
        return [name for name in (self.id, self.title, self.text) if name]

    def within(self, header: Sequence[str], place: str, *, references: bool) -> "ColumnChoice":
        """The columns of this header that are meant."""
        taken = {name: find(header, [name]) for name in self.named}
        for name, column in taken.items():
            if column is None:
                raise InputError(f"{place} has no column {name!r} (found: {listing(header)}).")
        free = [column for column in header if column not in taken.values()]
        # In Web of Science's tables, ID holds keywords and UT the id.
        ids = ("UT",) if "UT" in header and "TI" in header and "id" not in header else ID
        usual = () if self.text else ABSTRACT + BODY if references else BODY + ABSTRACT
        texts = [column for name in usual if (column := find(free, [name]))]
        found = ColumnChoice(
            taken[self.id] if self.id else find(free, ids),
            taken[self.title] if self.title else find(free, TITLE),
            taken[self.text] if self.text else next(iter(texts), None),
            tuple(texts[1:]),
        )
        if found.title is None and found.text is None:
            raise InputError(
                f"{place} has no title or {'abstract' if references else 'text'} column (found: {listing(header)}). "
                "Name one with --text-column."
            )
        return found
