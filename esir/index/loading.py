"""From a user's documents to the batches that a back end stores."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast

import numpy as np
import orjson
from more_itertools import chunked, constrained_batches

from esir import limits, weighting
from esir.backends.protocol import DenseModel, VectorSnapshot
from esir.backends.writing import Batch, Progress, Writable
from esir.errors import InputError, LimitError
from esir.formats import Reading, read
from esir.index.sources import CHOICES, SourceTracker
from esir.records import Document, as_ids
from esir.records.counts import Floats, TermCounts
from esir.records.document import characters
from esir.records.table import counted, printable
from esir.text.protocol import Analyzer
from esir.text.worker import Worker

Encode = Callable[[Sequence[Document]], Floats]
DocumentsAndFiles = tuple[list[Document], list[str]]
"""Documents with distinct ids, and the file of each."""

_BATCH_DOCUMENTS = 1_000
_DENSE_BATCH_DOCUMENTS = 250  # encoding is slow, and a progress bar over the documents should keep moving
_BATCH_CHARACTERS = 4_000_000
_BATCHES_AHEAD = 8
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
    replaced: tuple[str, ...] = ()
    """Ids that the index held already. Their marks apply to the new documents."""
    clashed: tuple[str, ...] = ()
    """Ids that a document with another text, from another file, has lost."""
    renamed: tuple[str, ...] = ()
    """The longer ids under which documents were kept beside others."""
    stale: tuple[str, ...] = ()
    """Ids of documents that came from these sources earlier, are no longer in them, and are still in the index."""
    removed: tuple[str, ...] = ()
    """Ids of such documents that `sync` removed."""
    unsourced: int = 0
    """With `sync`, the documents that it could not judge, because the index has no record of their source."""


def add(backend: Writable, documents: Iterable[Document], restore: bool, progress: Progress | None) -> Loaded:
    """Store documents. The same id replaces."""
    if not isinstance(documents, Reading):
        return _Load(backend, set(), "replace", sync=False).run(((it, "") for it in documents), restore, progress)
    loaded = load_sources(backend, [documents], "replace", False, restore, progress)
    if loaded.clashed:
        logging.getLogger("esir").warning(
            "%s replaced %s from other files, such as %r. Index.load refuses that, or keeps both.",
            *(printable(str(documents.root)), counted(len(loaded.clashed), "document"), loaded.clashed[0]),
        )
    return loaded


def load_sources(
    backend: Writable,
    sources: Sequence[str | Path | Reading],
    on_clash: str,
    sync: bool,
    restore: bool,
    progress: Progress | None,
    on_read: Callable[[], object] | None = None,
) -> Loaded:
    """Store the documents of files, folders and archives, and remember where each came from."""
    if on_clash not in CHOICES:
        raise InputError(f"on_clash must be one of {', '.join(CHOICES)}, not {on_clash!r:.60}.")
    if not sources or not all(isinstance(source, (str, os.PathLike, Reading)) for source in sources):
        raise InputError("load takes one or more paths of files, folders or archives. For documents, use add.")
    readings = [source if isinstance(source, Reading) else cast(Reading, read(source)) for source in sources]

    def sourced() -> Iterator[tuple[Document, str]]:
        for reading in readings:
            for document in reading:
                yield document, _without_surrogates(reading.file)
                if on_read:
                    on_read()

    roots = {_without_surrogates(str(reading.root)) for reading in readings}
    # Two loads at once would each compare with an index that lacks the other's documents.
    with backend.exclusive() if on_clash != "replace" or sync else nullcontext():
        return _Load(backend, roots, on_clash, sync).run(sourced(), restore, progress)


def encoding(model: str, progress: Callable[[int], object] | None = None) -> Encode:
    """What gives documents their vectors from a model. `progress` is told how many were just encoded."""
    from esir.dense import load_encoder

    def encode(documents: Sequence[Document]) -> Floats:
        vectors = load_encoder(model).encode([document.content for document in documents])
        if progress:
            progress(len(documents))
        return vectors

    return encode


class _Load:
    """One load, from checking the documents to the report. The back end stores all of them or none."""

    def __init__(self, backend: Writable, roots: set[str], on_clash: str, sync: bool) -> None:
        self._backend, self._roots, self._on_clash, self._sync = backend, roots, on_clash, sync
        self._stale: dict[str, str] = {}
        self._forgotten_papers: list[str] = []

    def run(self, documents: Iterable[tuple[Document, str]], restore: bool, progress: Progress | None) -> Loaded:
        checked = ((_storable(document), file) for document, file in documents)
        if not (first := list(islice(checked, 1))):
            return Loaded(0, (), ())
        with closing(self._batches(chain(first, checked), self._dense_model(first[0][0]), restore)) as batches:
            forgotten = tuple(dict.fromkeys(self._backend.add(batches, restore=restore, progress=progress)))
        tracker, stale = self._tracker, tuple(sorted(self._stale))
        return Loaded(
            len(tracker.loaded) - len(forgotten),
            tuple(tracker.duplicates),
            (*forgotten, *self._forgotten_papers),
            replaced=tuple(tracker.replaced),
            clashed=tuple(tracker.clashes),
            renamed=tuple(tracker.renamed),
            stale=() if self._sync else stale,
            removed=tuple(self._backend.delete(stale)) if self._sync and stale else (),
            unsourced=len(self._backend.ids_from("")) if self._sync else 0,
        )

    def _dense_model(self, first: Document) -> DenseModel | None:
        """The index's model. An empty index takes the width of the vectors that its first documents bring."""
        snapshot = self._backend.snapshot()
        model = snapshot.dense_model
        if first.vector is not None and not snapshot.statistics.documents and not (model and model.name):
            model = DenseModel("", len(first.vector))
            self._backend.embed(model, partial(_vectors, model=model))
        return model

    def _batches(
        self, documents: Iterable[tuple[Document, str]], model: DenseModel | None, restore: bool
    ) -> Generator[Batch, None, None]:
        # This runs when the back end asks for the first batch. In a folder, no other writer can come between.
        self._tracker = tracker = SourceTracker(self._backend, self._roots, self._on_clash)
        size = _DENSE_BATCH_DOCUMENTS if model and model.name else _BATCH_DOCUMENTS
        runs = constrained_batches(documents, _BATCH_CHARACTERS, size, lambda it: characters(it[0]), strict=False)
        groups = (tracker.admit(kept) for run in runs if (kept := run if restore else self._without_forgotten(run)))
        with closing(_counted(groups, self._backend.analyzer)) as analysed:
            for (group, files), counts in analysed:
                if not model:
                    _refuse_vectors(group)
                yield Batch(group, counts, _vectors(group, model) if model else None, files)
        tracker.settle()
        self._stale = tracker.stale()
        if not self._sync:
            yield from self._following_their_source([id for id in self._stale if id in tracker.moves.documents], model)

    def _without_forgotten(self, read: Sequence[tuple[Document, str]]) -> Sequence[tuple[Document, str]]:
        """Leave out the files' papers that were forgotten under another id, unless they have been restored."""
        if not (papers := [document for document, file in read if file and "doi" in document.metadata]):
            return read
        from esir.references.forgetting import row_mark

        marks = {document.id: mark for document in papers if (mark := row_mark(document))}
        tombstoned = self._backend.forgotten(list(marks.values()))
        if not (suspects := [id for id, mark in marks.items() if mark in tombstoned]):
            return read
        gone = set(suspects).difference(self._backend.sources(suspects))
        self._forgotten_papers += sorted(gone)
        return [(document, file) for document, file in read if document.id not in gone]

    def _following_their_source(self, ids: list[str], model: DenseModel | None) -> Iterator[Batch]:
        """Stale documents of a source that has moved get its new path, so that a later sync finds them."""
        for some in chunked(ids, _BATCH_DOCUMENTS):
            snapshot = self._backend.snapshot()
            documents = snapshot.documents(some)
            held = list(documents)
            vectors = cast(VectorSnapshot, snapshot).vectors(held) if model else None
            yield Batch(list(documents.values()), snapshot.counts(held), vectors, [self._stale[id] for id in held])


def _counted(
    groups: Iterator[DocumentsAndFiles], analyzer: Analyzer
) -> Generator[tuple[DocumentsAndFiles, TermCounts], None, None]:
    """Each group with its counts. Where there are several, a second core counts some while more are read."""
    if (first := next(groups, None)) is None:  # every document was a forgotten paper
        return
    analyzer.terms("")  # an analyzer that has changed raises here, which it would not in the other process
    if (second := next(groups, None)) is None:
        yield first, analyzer.count(_contents(first))
        return
    with Worker(analyzer) as worker:
        pending = deque([(first, worker.submit(_contents(first)))])
        for group in chain([second], groups):
            pending.append((group, worker.submit(_contents(group))))
            while pending and (len(pending) > _BATCHES_AHEAD or pending[0][1].done()):
                oldest, counts = pending.popleft()
                yield oldest, counts.result()
        for group, counts in pending:
            yield group, counts.result()


def _contents(group: DocumentsAndFiles) -> list[str]:
    return [document.content for document in group[0]]


def _vectors(documents: Sequence[Document], model: DenseModel) -> Floats:
    """Each document's own vector at length 1 or, where it brings none, the model's."""
    vectors = np.zeros((len(documents), model.dimensions), np.float32)
    lacking = []
    for row, document in enumerate(documents):
        if document.vector is None and model.name:
            lacking.append(row)
        elif document.vector is not None and len(document.vector) == model.dimensions:
            vectors[row] = weighting.unit(np.array(document.vector))
        else:
            has = "no vector" if document.vector is None else f"a vector of {len(document.vector):,} dimensions"
            raise InputError(f"document {document.id!r} has {has}, and this index needs one of {model.dimensions:,}.")
    if lacking:
        vectors[lacking] = encoding(model.name)([documents[row] for row in lacking])
    return vectors


def _refuse_vectors(documents: Sequence[Document]) -> None:
    for document in documents:
        if document.vector is not None:
            raise InputError(
                f"document {document.id!r} has a vector, and other documents of this index have none. "
                "Add them all, each with its vector, to a new index."
            )


def _storable(document: Document) -> Document:
    """The document as every back end gives it back: its metadata as JSON has it, and no half of a UTF-16 pair."""
    if not isinstance(document, Document):
        raise InputError(f"add takes esir.Document objects, not {document!r:.60}. For a file, use esir.read.")
    try:
        stored = orjson.dumps(document.metadata, _plain, orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise InputError(f"the metadata of document {document.id!r} cannot be stored as JSON: {error}.") from error
    if len(stored) > limits.METADATA_BYTES:
        raise LimitError(f"the metadata of document {document.id!r} is over {limits.METADATA_BYTES:,} bytes.")
    id = document.id if document.id.isascii() else as_ids(document.id)[0]
    storable = Document.stored(
        id, _without_surrogates(document.text), _without_surrogates(document.title), orjson.loads(stored)
    )
    return storable if document.vector is None else replace(storable, vector=document.vector)


def _without_surrogates(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    raise TypeError
