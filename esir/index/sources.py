"""Which file each document came from: ids that clash between files, and documents that their files no longer hold."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from more_itertools import chunked

from esir.backends.writing import Writable
from esir.errors import InputError
from esir.index.source_moves import MovedSources, archives, digest, is_gone, under
from esir.records import Document
from esir.records.table import counted

CHOICES = ("refuse", "keep-both", "replace")
_PAGE = 2_000


class ClashError(InputError):
    """A load would have put other documents in the place of some that the index holds. Nothing was written."""


class DocumentVersion(NamedTuple):
    """A document under some id: its file, and a hash of what it says."""

    file: str
    digest: int


class SourceTracker:
    """Follows one load, and compares each of its documents with what the index held before."""

    def __init__(self, backend: Writable, roots: Set[str], on_clash: str) -> None:
        self.replaced: dict[str, None] = {}
        self.duplicates: dict[str, None] = {}
        self.renamed: list[str] = []
        self.loaded: dict[str, DocumentVersion] = {}
        self.clashes: dict[str, tuple[str, str]] = {}
        """For an id, the file of the document that had it, and the file of another document that has it too."""
        self.moves = MovedSources(backend, roots)
        self._backend, self._on_clash = backend, on_clash
        self._empty = not backend.snapshot().statistics.documents
        self._compares = bool(roots)
        self._held = {} if self._empty else under(backend, roots)
        self._held_files = set(self._held.values())
        self._holders: Mapping[str, DocumentVersion | None] = {}
        self._forgotten: set[str] = set()
        self._displaced: dict[DocumentVersion, str] = {}
        self._edits: set[DocumentVersion] = set()
        self._arrived: set[DocumentVersion] = set()

    def admit(self, read: Sequence[tuple[Document, str]]) -> tuple[list[Document], list[str]]:
        """Of documents with their files, those to store, under their final and distinct ids, and their files."""
        if self._held:
            read = [(self._under_earlier_id(document, file), file) for document, file in read]
        stored = self._stored([document.id for document, _ in read])
        if self._compares:
            holders = ((it.id, file, self.loaded.get(it.id) or stored.get(it.id)) for it, file in read)
            longer = [next(_longer_ids(id, file)) for id, file, holder in holders if holder and holder.file != file]
            # These are asked for at once, since on a cluster each look-up is a request.
            self._forgotten = self._backend.forgotten(longer) if longer else set()
            self._holders = dict.fromkeys(longer) | self._stored(longer) if self._on_clash == "keep-both" else {}
        admitted = {}
        for document, file in read:
            version = DocumentVersion(file, digest(document) if self._compares else 0)
            if earlier := self.loaded.get(document.id) or stored.get(document.id):
                document = self._with_taken_id(document, version, earlier)
            elif self._compares and not self._empty:
                self._arrived.add(version)
                self.moves.look_for_copy(document, file)
            self.loaded[document.id] = version
            admitted[document.id] = document, file
        return [document for document, _ in admitted.values()], [file for _, file in admitted.values()]

    def settle(self) -> None:
        """Once all is read, decide which sources have only moved, and refuse the clashes that remain."""
        if not self._compares:
            return
        self.moves.confirm({version.digest for version in self.loaded.values()}, self.clashes)
        self.clashes = {id: files for id, files in self.clashes.items() if not self.moves.explains(*files)}
        if self._on_clash == "replace":
            return
        if self.clashes:
            id, (old, new) = next(iter(self.clashes.items()))
            raise ClashError(
                f"{counted(len(self.clashes), 'id')} would pass from one document to another: {id!r} is in "
                f"{old or 'the index, with no recorded source,'} and, with another text, in {new}. Nothing was "
                "written. Give --keep-both, or --replace, after which marks on such an id apply to the new document "
                '(in Python, on_clash="keep-both" or "replace").'
            )
        if shifted := self._shifted():
            raise ClashError(
                f"the ids in {shifted[0][1]} have shifted, as row numbers do: {counted(len(shifted), 'document')}, "
                f"such as {shifted[0][0]!r}, came under another id, and marks would apply to the wrong ones. Nothing "
                'was written. Give each row an id that stays with it, or --replace (in Python, on_clash="replace").'
            )

    def stale(self) -> dict[str, str]:
        """The ids and files of documents from these sources that the load did not bring."""
        absent = {id: file for id, file in self._held.items() if id not in self.loaded}
        read = {version.file for version in self.loaded.values()} if absent else set()
        read.update([archive for file in read for archive in archives(file)])
        # A file that is there but was not read, such as a hidden one, was indexed by name and is left alone.
        left = {
            id: file for id, file in absent.items() if not read.isdisjoint([file, *archives(file)]) or is_gone(file)
        }
        return left | {id: file for id, file in self.moves.documents.items() if id not in self.loaded}

    def _shifted(self) -> list[tuple[str, str]]:
        """The old ids and the files of documents that came under another id, where some id changed its document."""
        shifted = [(id, version.file) for version, id in self._displaced.items() if version in self._arrived]
        edited = {version.file for version in self._edits}
        absent = [id for id, file in self._held.items() if file in edited and id not in self.loaded]
        for ids in chunked(absent, _PAGE):
            shifted += [(id, version.file) for id, version in self._stored(ids).items() if version in self._edits]
        return shifted

    def _with_taken_id(self, document: Document, version: DocumentVersion, earlier: DocumentVersion) -> Document:
        """Deal with a document whose id is taken."""
        id = document.id
        if earlier.digest == version.digest:
            self.moves.suspect(earlier.file, version.file)
        elif earlier.file == version.file:
            if id not in self.loaded and document.content.strip():
                self._displaced[earlier] = id
                self._arrived.add(version)
                self._edits.add(version)
        elif self._forgotten and (longer := next(_longer_ids(id, version.file))) in self._forgotten:
            return replace(document, id=longer)  # it was kept beside the other and then forgotten, and must not return
        elif self._on_clash == "keep-both":
            document, taken = self._under_free_id(document, version)
            self.renamed.append(document.id)
            if not taken:
                return document
        else:
            self.clashes[id] = earlier.file, version.file
        (self.duplicates if document.id in self.loaded else self.replaced)[document.id] = None
        return document

    def _under_earlier_id(self, document: Document, file: str) -> Document:
        """A document that was once kept beside another keeps the id that it got then."""
        if file in self._held_files and self._held.get(document.id) != file:
            for id in _longer_ids(document.id, file):
                if self._held.get(id) == file:
                    return replace(document, id=id)
        return document

    def _under_free_id(self, document: Document, version: DocumentVersion) -> tuple[Document, bool]:
        """The document under the shortest id that no other has, and whether an earlier version of it has that id."""
        for id in _longer_ids(document.id, version.file):
            holder = self.loaded.get(id) or (self._holders if id in self._holders else self._stored([id])).get(id)
            if holder is None or holder.file == version.file or holder.digest == version.digest:
                return replace(document, id=id), holder is not None
        raise ClashError(f"no id is free for {document.id!r} of {version.file}. Give it another.")

    def _stored(self, ids: Sequence[str]) -> dict[str, DocumentVersion]:
        files = {} if self._empty or not ids else self._backend.sources(ids)
        if not (files and self._compares):
            return {id: DocumentVersion("", 0) for id in files}
        documents = self._backend.snapshot().documents(list(files))
        return {id: DocumentVersion(files[id], digest(document)) for id, document in documents.items()}


def _longer_ids(id: str, file: str) -> Iterator[str]:
    """The id behind more and more of its file's path: b.csv:1, then data/b.csv:1. Or 2024/notes/a for notes/a."""
    names = re.split(r"[/\\]", file)
    if "/".join(names).endswith(f"/{id}"):
        names, tail = names[: -id.count("/") - 1], id
    else:
        tail = f"{names.pop()}:{id}"
        yield tail
    for longer in accumulate(reversed(names), lambda path, name: f"{name}/{path}"):
        yield f"{longer}/{tail}"
