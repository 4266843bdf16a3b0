"""From a user's documents to the batches that a back end stores."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import orjson
from more_itertools import constrained_batches

from esir import limits
from esir.backends.writing import Batch, Progress, Writable
from esir.errors import InputError, LimitError
from esir.records import Document, as_ids
from esir.records.counts import Floats, TermCounts
from esir.records.document import characters
from esir.text.protocol import Analyzer
from esir.text.worker import Worker

Encode = Callable[[Sequence[Document]], Floats]
_BATCH_DOCUMENTS = 2_000
_DENSE_BATCH_DOCUMENTS = 250  # encoding is slow, and a progress bar over the documents should keep moving
_BATCH_CHARACTERS = 8_000_000
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Loaded:
    """What a load did."""

    added: int
    """Distinct documents that were stored, new or replacing."""
    duplicates: tuple[str, ...]
    """Ids that came more than once. The last document of each was kept."""
    forgotten: tuple[str, ...]
    """Ids that were left out because they have been forgotten."""


def load(
    backend: Writable, documents: Iterable[Document], encode: Encode | None, restore: bool, progress: Progress | None
) -> Loaded:
    """Stream documents through analysis into the back end."""
    seen: set[str] = set()
    duplicates: dict[str, None] = {}

    def checked() -> Iterator[Document]:
        for document in documents:
            if not isinstance(document, Document):
                raise InputError(f"add takes esir.Document objects, not {document!r:.60}. For a file, use esir.read.")
            if document.id in seen:
                duplicates[document.id] = None
            seen.add(document.id)
            yield _storable(document)

    groups = _groups(checked(), _DENSE_BATCH_DOCUMENTS if encode else _BATCH_DOCUMENTS)
    with closing(_counted(groups, backend.analyzer)) as counted:
        batches = (Batch(group, counts, encode(group) if encode else None) for group, counts in counted)
        forgotten = tuple(dict.fromkeys(backend.add(batches, restore=restore, progress=progress)))
    return Loaded(len(seen) - len(forgotten), tuple(duplicates), forgotten)


def _counted(
    groups: Iterator[list[Document]], analyzer: Analyzer
) -> Generator[tuple[list[Document], TermCounts], None, None]:
    """Each group with its counts. Where there are several, a second core counts one while the next is read."""
    if (group := next(groups, None)) is None:
        return
    if (second := next(groups, None)) is None:
        yield group, analyzer.count(_contents(group))
        return
    with Worker(analyzer) as worker:
        worker.send(_contents(group))
        for following in chain([second], groups):
            counts = worker.receive()
            worker.send(_contents(following))
            yield group, counts
            group = following
        yield group, worker.receive()


def _contents(documents: Iterable[Document]) -> list[str]:
    return [document.content for document in documents]


def _groups(documents: Iterable[Document], size: int) -> Iterator[list[Document]]:
    """Of a group's documents that share an id, only the last stays."""
    for group in constrained_batches(documents, _BATCH_CHARACTERS, size, characters, strict=False):
        yield list({document.id: document for document in group}.values())


def _storable(document: Document) -> Document:
    """The document as every back end gives it back: its metadata as JSON has it, and no half of a UTF-16 pair."""
    try:
        stored = orjson.dumps(document.metadata, _plain, orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise InputError(f"the metadata of document {document.id!r} cannot be stored as JSON: {error}.") from error
    if len(stored) > limits.METADATA_BYTES:
        raise LimitError(f"the metadata of document {document.id!r} is over {limits.METADATA_BYTES:,} bytes.")
    return Document(as_ids(document.id)[0], _whole(document.text), _whole(document.title), orjson.loads(stored))


def _whole(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    raise TypeError
