"""The right to be forgotten, across the back end and every journal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from esir.backends.home import remove_derived
from esir.backends.protocol import Backend
from esir.backends.writing import Erasure, Writable
from esir.corpus import Corpus
from esir.errors import UnsupportedError
from esir.journal import Journal, erasing
from esir.journal.history import checked_user
from esir.records import Scope
from esir.records.scope import filter_values
from esir.records.table import printable
from esir.references.forgetting import Resolved, resolve

_SAVED_EARLIER = "exports, reports and run files that were saved earlier, and the source files"
_TYPED = "what people typed: notes on other documents, and reviews' names, queries, ranges and query DSL"
_OTHER_JOURNALS = (
    "journals and saved features on other machines, in another ESIR_HOME, or under another URL (run forget there too)"
)
_ATTACHED = (
    "the attached index's own files, which esir never changes",
    "queries in the engine's logs, and in OpenSearch's Query Insights (top_queries-*)",
)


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
    unknown: tuple[str, ...] = ()
    """Documents and users of which neither the index nor the journal had a trace. They may be mistyped."""

    def __str__(self) -> str:
        absent = f" Not in the index: {printable(', '.join(self.not_found), 200)}." if self.not_found else ""
        if not self.purged:
            verdict = "Bytes purged: NO. Run forget again, or see below."
        elif self.unknown:
            verdict = "Bytes purged: only of what was found, or had been deleted under exactly that id."
        else:
            verdict = "Bytes purged: yes."
        return "\n".join(
            [
                *([f"NOT FOUND: {printable(', '.join(self.unknown), 200)}."] if self.unknown else []),
                f"No longer searchable: {len(self.removed):,} document(s).{absent}",
                f"Erased: {self.marks:,} mark(s), {self.history:,} history entries, {self.reviews:,} review(s).",
                verdict,
                "Out of reach:",
                *(f"  - {place}" for place in self.out_of_reach),
            ]
        )


def forget(
    backend: Backend,
    corpus: Callable[[], Corpus],
    journals: Sequence[Journal],
    names: list[str],
    users: list[str],
    namespace: str = "",
) -> Receipt:
    """Erase documents and users. The first journal is the one on disk. Running it again finishes a broken run.

    A namespace limits the erasing of users to its own history and reviews.
    """
    journals[0].read("SELECT 1")  # A journal that cannot be cleaned stops this before anything changes.
    receipt = Receipt((), (), (), 0, 0, 0, True, (_SAVED_EARLIER,))
    users = list(map(checked_user, users))
    if names:
        receipt = _forget_documents(backend, corpus, journals, names)
    traces = {user: [erasing.erase_user(journal, user, namespace) for journal in journals] for user in users}
    return replace(
        receipt,
        users=tuple(users),
        history=receipt.history + sum(entries for found in traces.values() for entries, _ in found),
        reviews=sum(reviews for found in traces.values() for _, reviews in found),
        purged=journals[0].purge() and receipt.purged,
        out_of_reach=(*receipt.out_of_reach, *([] if backend.kind == "embedded" else [_OTHER_JOURNALS])),
        unknown=(*receipt.unknown, *(user for user, found in traces.items() if not any(map(any, found)))),
    )


def _forget_documents(
    backend: Backend, corpus: Callable[[], Corpus], journals: Sequence[Journal], names: list[str]
) -> Receipt:
    if isinstance(backend, Writable):
        # A screening project that is adding files could otherwise write a record back.
        with backend.exclusive():
            found = resolve(corpus(), names)
            documents = corpus().documents(found.ids)
            erasure = backend.forget([*found.ids, *found.tombstones])
    elif documents := corpus().documents(names):
        raise UnsupportedError(
            f"esir never writes to an attached index, and {next(iter(documents))!r} is still in it. "
            "Delete it there, then run forget to erase its judgments and history."
        )
    else:
        found, erasure = Resolved(names, [], names), Erasure([], False, _ATTACHED)
    cleaned = remove_derived(backend.journal_path)
    traced = {id for journal in journals for id in erasing.mentioned(journal, found.not_found)}
    values = {
        (key, text) for it in documents.values() for key in it.metadata for text in filter_values(it.metadata[key])
    }
    # Marks go after the documents, so that none can be made in between.
    remaining, marks, entries = corpus(), 0, 0
    for journal in journals:
        erased = erasing.erase_documents(journal, found.ids, partial(_gone, remaining))
        marks, entries = marks + erased[0], entries + erased[1]
        erasing.scrub_filters(journal, found.ids, values, partial(_is_held, remaining))
    elsewhere = sorted(erasing.prior_locations(journals[0]) - {backend.location})
    priors = [f"any copy in {location}, from which a review here learns" for location in elsewhere]
    return Receipt(
        removed=tuple(erasure.removed),
        not_found=tuple(found.not_found),
        users=(),
        marks=marks,
        history=entries,
        reviews=0,
        purged=erasure.purged and cleaned,
        out_of_reach=(*erasure.out_of_reach, _SAVED_EARLIER, _TYPED, *priors),
        unknown=tuple(id for id in found.not_found if id not in traced),
    )


def _gone(corpus: Corpus, terms: Iterable[str]) -> set[str]:
    distinct = set(terms)
    return distinct.difference(corpus.held(distinct))


def _is_held(corpus: Corpus, value: erasing.Value) -> bool:
    return bool(corpus.within(Scope.of(dict([value]))).total())
