"""Recognising a source that was moved or renamed, so that it is not taken for another one."""

import os
import re
from collections import Counter
from collections.abc import Collection, Container, Mapping

from more_itertools import chunked

from esir.backends.writing import Writable
from esir.records import Document, Query, Scope

_STEP = re.compile(r"(?=[/\\:])")  # a colon leads into an archive
_COPY_SEARCHES = 5  # for each source
_COPY_TERMS = 30
_PAGE = 2_000


def digest(document: Document) -> int:
    """A hash of what a document says, for this process only."""
    return hash((document.title, document.text))


def is_gone(file: str) -> bool:
    """Whether nothing is at this path, nor at that of the archive that it lies in."""
    return not os.path.lexists(file) and not any(map(os.path.isfile, archives(file)))


def archives(file: str) -> list[str]:
    """The paths at which an archive that holds this file could be. The colon of a drive leads into none."""
    return [file[: colon.start()] for colon in re.finditer(r":(?![/\\])", file)]


def root_of(file: str, roots: Container[str]) -> str | None:
    """Which of these files, folders and archives is the file itself or holds it."""
    if file in roots:
        return file
    return next((above for step in _STEP.finditer(file) if (above := file[: step.start()]) in roots), None)


def under(backend: Writable, roots: Collection[str]) -> dict[str, str]:
    """The ids and files of the documents that came from these files, folders and archives."""
    # Roots on two drives share no prefix, and an empty prefix asks for something else.
    shared = os.path.commonprefix(list(roots))  # noqa: RUF071 - the back end takes any prefix
    found = (backend.ids_from(prefix) for prefix in ([shared] if shared else {root[0] for root in roots}))
    return {id: file for some in found for id, file in some.items() if root_of(file, roots)}


class MovedSources:
    """A source has moved when its old path is gone, and at least half of its documents come again from a new one."""

    def __init__(self, backend: Writable, roots: Collection[str]) -> None:
        self.documents: dict[str, str] = {}
        """The ids of the documents from moved sources, each with the path that its file would have today."""
        self._backend, self._roots = backend, roots
        self._suspects: dict[str, str] = {}
        self._confirmed: dict[str, str] = {}
        self._unsourced: Counter[str] = Counter()
        self._adopting: set[str] = set()
        self._searches: Counter[str] = Counter()

    def suspect(self, old: str, new: str) -> None:
        """Note that the same document came from these two files."""
        if old == new:
            return
        root = self._root(new)
        if not old:
            self._unsourced[root] += 1
            return
        before, after = _STEP.split(old), _STEP.split(new)
        while len(before) > 1 and before[-1] == after[-1] and len("".join(after)) > len(root):
            del before[-1], after[-1]
        self._suspects.setdefault("".join(before), "".join(after))

    def look_for_copy(self, document: Document, file: str) -> None:
        """Search the index for a source's first few documents, since renaming a folder of texts changes every id."""
        self._searches[root := self._root(file)] += 1
        if root != file and self._searches[root] <= _COPY_SEARCHES:
            terms = list(dict.fromkeys(self._backend.analyzer.terms(document.content)))[:_COPY_TERMS]
            query = Query(dict.fromkeys(terms, 1.0), "bm25")
            hits = self._backend.snapshot().search(query, 5, Scope()) if terms else ()
            if copies := [hit.id for hit in hits if digest(hit.document) == digest(document)]:
                for old in filter(None, self._backend.sources(copies).values()):
                    self.suspect(old, file)

    def confirm(self, digests: Collection[int], clashes: Mapping[str, tuple[str, str]]) -> None:
        """Decide, from the hashes of all that was read. Documents with no source are judged by the ids they share."""
        differing = Counter(self._root(new) for old, new in clashes.values() if not old)
        self._adopting = {root for root, same in self._unsourced.items() if same >= differing[root]}
        for old, new in self._suspects.items():
            if is_gone(old) and (held := under(self._backend, {old})):
                pages = map(self._backend.snapshot().documents, chunked(held, _PAGE))
                if 2 * sum(digest(it) in digests for page in pages for it in page.values()) >= len(held):
                    self._confirmed[old] = new
                    self.documents |= {id: new + file[len(old) :] for id, file in held.items()}

    def explains(self, old: str, new: str) -> bool:
        """Whether two files are the same source."""
        if not old:
            return self._root(new) in self._adopting
        before = root_of(old, self._confirmed)
        return bool(before and root_of(new, {self._confirmed[before]}))

    def _root(self, file: str) -> str:
        return root_of(file, self._roots) or file
