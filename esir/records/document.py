"""The unit that is indexed and found."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from esir import limits
from esir.errors import InputError, LimitError


@dataclass(frozen=True)
class Document:
    """Title and text are searched as one bag of words. Metadata is any JSON; it is stored and filtered on."""

    id: str
    text: str = ""
    title: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)
    vector: Sequence[float] | None = field(default=None, kw_only=True, compare=False, repr=False)
    """Your own embedding, which `add` stores in place of a model's. Hits do not carry it."""

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id:
            raise InputError(f"a document's id must be a string that is not empty, not {self.id!r}.")
        if len(self.id) * 4 > limits.ID_BYTES and len(self.id.encode(errors="replace")) > limits.ID_BYTES:
            raise LimitError(f"the id {self.id[:40]!r}... is longer than the limit of {limits.ID_BYTES} bytes.")
        if not isinstance(self.text, str) or not isinstance(self.title, str):
            raise InputError(f"document {self.id!r}: text and title must be strings.")
        if not isinstance(self.metadata, (dict, Mapping)):
            raise InputError(f"document {self.id!r}: metadata must be a mapping.")
        if self.vector is not None:
            object.__setattr__(self, "vector", checked_vector(self.vector, f"document {self.id!r}"))
        if (size := characters(self)) > limits.DOCUMENT_CHARACTERS:
            raise LimitError(
                f"document {self.id!r} has {size:,} characters, and the limit is {limits.DOCUMENT_CHARACTERS:,}. "
                "Split it."
            )

    @classmethod
    def stored(cls, id: str, text: str, title: str, metadata: Mapping[str, Any]) -> "Document":
        """A document that was checked when it was stored. Checking each hit again would slow a search by a tenth."""
        document = object.__new__(cls)
        fields = document.__dict__
        fields["id"], fields["text"], fields["title"], fields["metadata"] = id, text, title, metadata
        return document

    @property
    def content(self) -> str:
        """All that is searched."""
        return f"{self.title}\n{self.text}" if self.title else self.text


def checked_vector(vector: Any, owner: str) -> tuple[float, ...]:
    """A list or array of finite numbers, as a tuple."""
    try:
        numbers = tuple(map(float, () if isinstance(vector, str) else vector))
    except (TypeError, ValueError):
        numbers = ()
    if not numbers or not math.isfinite(sum(numbers)):
        raise InputError(f"the vector of {owner} must be a flat list of finite numbers, not {vector!r:.60}.")
    return numbers


def characters(document: Document) -> int:
    """The size of a document's title and text."""
    return len(document.title) + len(document.text)


def as_ids(ids: str | Iterable[str]) -> list[str]:
    """Distinct ids in their order. A lone string is one id, not its letters."""
    # A mapping of documents, or of Trues, means its keys. Labels or weights would be lost in silence.
    if isinstance(ids, Mapping) and not all(it is True or isinstance(it, Document) for it in ids.values()):
        raise InputError(f"give a list of ids, not a mapping whose values would be ignored: {ids!r:.60}.")
    listed = [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)
    for item in listed:
        if not isinstance(item, str):
            cause = ". Pass its `id`, or `hits.ids`" if hasattr(item, "id") else f" ({item!r:.60})"
            raise InputError(f"an id must be a string, not {type(item).__name__}{cause}.")
        if not item.isascii() and item.encode(errors="replace").decode() != item:
            raise InputError(f"the id {item!a} is not valid Unicode.")
    return list(dict.fromkeys(listed))
