"""The right to be forgotten, across the back end and every journal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from esir.backends.protocol import Backend
from esir.backends.writing import Erasure, Writable
from esir.corpus import Corpus
from esir.errors import UnsupportedError
from esir.journal import Journal
from esir.journal.erasing import erase_documents, erase_users
from esir.records.table import printable

_ALWAYS_OUT_OF_REACH = "exports, reports and run files that were saved earlier, and the source files"
_TYPED = "notes on other documents, and names and queries of reviews, as people typed them"
_OTHER_JOURNALS = "journals on other machines, in another ESIR_HOME, or attached by another URL (run forget there too)"


@dataclass(frozen=True, slots=True)
class Receipt:
    """What `forget` did. `removed` are no longer searchable; `purged` tells whether the bytes are gone too."""

    removed: tuple[str, ...]
    not_found: tuple[str, ...]
    """Ids that the index did not hold. A later load leaves them out all the same."""
    users: tuple[str, ...]
    marks: int
    history: int
    reviews: int
    purged: bool
    out_of_reach: tuple[str, ...]

    def __str__(self) -> str:
        absent = f" Not in the index: {printable(', '.join(self.not_found), 200)}." if self.not_found else ""
        return "\n".join(
            [
                f"No longer searchable: {len(self.removed):,} document(s).{absent}",
                f"Erased: {self.marks:,} mark(s), {self.history:,} history entries, {self.reviews:,} review(s).",
                "Bytes purged: yes." if self.purged else "Bytes purged: NO. Run forget again, or see below.",
                "Out of reach:",
                *(f"  - {place}" for place in self.out_of_reach),
            ]
        )


def forget(
    backend: Backend, corpus: Callable[[], Corpus], journals: Sequence[Journal], ids: list[str], users: list[str]
) -> Receipt:
    """Erase documents and users. The first journal is the one on disk. Running it again finishes a broken run."""
    if ids and not isinstance(backend, Writable) and (held := list(corpus().documents(ids))):
        raise UnsupportedError(
            f"esir never writes to an attached index, and {held[0]!r} is still in it. "
            "Delete it there, then run forget to erase its judgments and history."
        )
    journals[0].read("SELECT 1")  # A journal that cannot be cleaned stops this before anything changes.
    entries, reviews = map(sum, zip(*(erase_users(journal, users) for journal in journals), strict=True))
    marks, erasure = 0, Erasure([], True, [])
    if ids:
        if not isinstance(backend, Writable):
            erasure = Erasure([], False, ["the attached index's own files, which esir never changes"])
        else:
            erasure = backend.forget(ids)
        # Marks go after the documents, so that none can be made in between.
        for journal in journals:
            erased = erase_documents(journal, ids, partial(_gone, corpus()))
            marks, entries = marks + erased[0], entries + erased[1]
    places = [*erasure.out_of_reach, _ALWAYS_OUT_OF_REACH, *([_TYPED] if ids else [])]
    removed = set(erasure.removed)
    return Receipt(
        removed=tuple(erasure.removed),
        not_found=tuple(id for id in ids if id not in removed),
        users=tuple(users),
        marks=marks,
        history=entries,
        reviews=reviews,
        purged=journals[0].purge() and erasure.purged,
        out_of_reach=tuple(places if backend.kind == "embedded" else [*places, _OTHER_JOURNALS]),
    )


def _gone(corpus: Corpus, terms: Iterable[str]) -> set[str]:
    distinct = set(terms)
    return distinct.difference(corpus.held(distinct))
