"""The unit that is indexed and found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from esir import limits
from esir.errors import InputError, LimitError


@dataclass(frozen=True, slots=True)
class Document:
    """Title and text are searched as one bag of words. Metadata is any JSON; it is stored and filtered on."""

    id: str
    text: str = ""
    title: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id:
            raise InputError(f"a document's id must be a string that is not empty, not {self.id!r}.")
        if len(self.id) * 4 > limits.ID_BYTES and len(self.id.encode(errors="replace")) > limits.ID_BYTES:
            raise LimitError(f"the id {self.id[:40]!r}... is longer than the limit of {limits.ID_BYTES} bytes.")
        if not isinstance(self.text, str) or not isinstance(self.title, str):
            raise InputError(f"document {self.id!r}: text and title must be strings.")
        if not isinstance(self.metadata, (dict, Mapping)):
            raise InputError(f"document {self.id!r}: metadata must be a mapping.")
        if (size := characters(self)) > limits.DOCUMENT_CHARACTERS:
            raise LimitError(
                f"document {self.id!r} has {size:,} characters, and the limit is {limits.DOCUMENT_CHARACTERS:,}. "
                "Split it."
            )

    @classmethod
    def stored(cls, id: str, text: str, title: str, metadata: Mapping[str, Any]) -> "Document":
        """A document that was checked when it was stored. Checking ten again would be a tenth of a search's time."""
        document = object.__new__(cls)
        _put_id(document, id)
        _put_text(document, text)
        _put_title(document, title)
        _put_metadata(document, metadata)
        return document

    @property
    def content(self) -> str:
        """All that is searched."""
        return f"{self.title}\n{self.text}" if self.title else self.text


# The slots' own setters are quicker than `object.__setattr__`.
_put_id, _put_text, _put_title, _put_metadata = (vars(Document)[it.name].__set__ for it in fields(Document))


def characters(document: Document) -> int:
    """The size of a document's title and text."""
    return len(document.title) + len(document.text)


def as_ids(ids: str | Iterable[str]) -> list[str]:
    """Distinct ids in their order. A lone string is one id, not its letters."""
    listed = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)
    for item in listed:
        if not isinstance(item, str):
            cause = ". Pass its `id`, or `hits.ids`" if hasattr(item, "id") else f" ({item!r:.60})"
            raise InputError(f"an id must be a string, not {type(item).__name__}{cause}.")
        if not item.isascii() and item.encode(errors="replace").decode() != item:
            raise InputError(f"the id {item!a} is not valid Unicode.")
    return list(dict.fromkeys(listed))
