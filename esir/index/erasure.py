"""The right to be forgotten, across the back end and every journal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from esir.backends.protocol import Backend, Erasure
from esir.corpus import Corpus
from esir.errors import UnsupportedError
from esir.journal import History, Journal, Reviews
from esir.records import Query
from esir.records.table import printable

_ALWAYS_OUT_OF_REACH = "exports, reports and run files that were saved earlier, and the source files"
_TYPED = "notes on other documents, and names and queries of reviews, as people typed them"
_OTHER_JOURNALS = "journals of this index on other machines or under another ESIR_HOME (run forget there too)"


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
    kind = backend.describe()["backend"]
    held = list(corpus().documents(ids).values())
    if held and kind == "attached":
        raise UnsupportedError(
            f"esir never writes to an attached index, and {held[0].id!r} is still in it. "
            "Delete it there, then run forget to erase its judgments and history."
        )
    history = History(journals[0])
    entries = history.erase_users(users)
    reviews = sum(Reviews(journal).erase_users(users) for journal in journals)
    marks, erasure = 0, Erasure([], True, [])
    if ids:
        # Terms can be told apart as the documents' own only while the index still holds them.
        own = _terms_of_their_own(corpus(), [document.id for document in held])
        entries += history.erase_documents(
            ids, lambda text: bool(own) and not own.isdisjoint(backend.analyzer.terms(text))
        )
        if kind == "attached":
            erasure = Erasure([], False, ["the attached index's own files, which esir never changes"])
        else:
            erasure = backend.forget(ids)
        # Marks go after the documents, so that none can be made in between.
        marks = sum(Reviews(journal).erase_documents(ids) for journal in journals)
        entries += history.erase_documents(ids, lambda _text: False)
        for journal in journals:
            _scrub(Reviews(journal), corpus())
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
        out_of_reach=tuple(places if kind == "embedded" else [*places, _OTHER_JOURNALS]),
    )


def _terms_of_their_own(corpus: Corpus, ids: list[str]) -> set[str]:
    """The terms that no other document holds. A search for one, such as a name, gives the document away."""
    vectors = corpus.vectors(ids, corpus.default_scheme)
    elsewhere = vectors.df - np.bincount(vectors.counts.columns, minlength=len(vectors.df))
    return {vectors.counts.terms[column] for column in np.flatnonzero(elsewhere == 0).tolist()}


def _scrub(reviews: Reviews, corpus: Corpus) -> None:
    """Take out of saved expansions whatever only a forgotten document can have put there."""

    def cleaned(query: Query) -> Query:
        typed, df = set(corpus.analyzer.terms(query.text)), corpus.snapshot.df(list(query.terms))
        kept = {term: weight for (term, weight), n in zip(query.terms.items(), df, strict=True) if n or term in typed}
        # A vector may have been moved towards the document. The text gives it again, unmoved.
        return replace(query, terms=kept, vector=None)

    reviews.scrub(cleaned, lambda term: not corpus.snapshot.df([term])[0])
