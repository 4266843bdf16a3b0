"""What every back end provides for reading. `tests/contract` holds each of them to it."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from esir.records import Document, Hits, Query, Scope
from esir.records.counts import Counted, Floats, Ints, TermCounts
from esir.records.dsl import Dsl
from esir.text.protocol import Analyzer
from esir.weighting import Statistics

T = TypeVar("T")
QueryEncoder = Callable[[str], Sequence[float]]
"""A user's own function from typed words to a vector."""


@dataclass(frozen=True, slots=True)
class DenseModel:
    """The embedding model of an index: a hub name, a folder or "" for none, and the width of its vectors."""

    name: str
    dimensions: int


class Snapshot(Protocol):
    """The live documents as of one revision. Safe to share between threads."""

    @property
    def revision(self) -> Hashable:
        """Differs after any write, by any process."""

    @property
    def statistics(self) -> Statistics:
        """N and the average length."""

    @property
    def dense_model(self) -> DenseModel | None:
        """The model that every document has a vector from, if there is one."""

    def df(self, terms: Sequence[str]) -> Ints:
        """How many live documents hold each term."""

    def search(self, query: Query, k: int, scope: Scope) -> Hits:
        """The k best of the documents that hold a term, in the order of `weighting.best`."""

    def counts(self, ids: Sequence[str]) -> TermCounts:
        """One row an id, with sorted terms. Raises `UnknownDocumentError` for an id that is not there."""

    def counts_and_df(self, ids: Sequence[str]) -> tuple[TermCounts, Ints]:
        """`counts`, and the df of their terms, which a back end can find without looking each term up again."""

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""

    def ids(self, scope: Scope) -> list[str]:
        """The sorted ids of all documents in scope."""

    def count(self, scope: Scope, terms: Collection[str] | None) -> int:
        """How many documents are in scope and, if there are `terms`, hold one of them."""

    def scan(self, scope: Scope) -> Iterator[Document]:
        """Stream all documents in scope, in no stated order."""

    def values(self, key: str, limit: int, scope: Scope) -> dict[str, int]:
        """The commonest `filter_values` of a metadata key, with the number of documents that have each."""


@runtime_checkable
class VectorSnapshot(Protocol):
    """A snapshot that can hold dense vectors. Its methods are only called when there is a `dense_model`."""

    def nearest(self, vector: Floats, k: int, scope: Scope) -> Hits:
        """The k documents nearest to a unit vector, scored by cosine."""

    def vectors(self, ids: Sequence[str]) -> Floats:
        """One float32 unit vector an id. Raises `UnknownDocumentError` for an id that is not there."""


@runtime_checkable
class EngineSnapshot(Protocol):
    """A snapshot of an index in a cluster, whose engine runs query DSL."""

    def query_dsl(self, query: Query, scope: Scope, clauses: int) -> dict[str, Any]:
        """The terms as a weighted bool query, cut to its heaviest clauses."""

    def native(self, dsl: Dsl) -> dict[str, Any]:
        """A user's query as this index's mapping needs it."""

    def within(self, dsl: Dsl, scope: Scope) -> dict[str, Any]:
        """A query with the same matches and scores, among the documents in scope."""

    def run(self, dsl: Dsl, k: int, scope: Scope) -> Hits:
        """The k best matches of a user's own query, with the engine's scores. A bad query raises `InputError`."""


@runtime_checkable
class EngineScored(Protocol):
    """A snapshot whose terms and bm25 are the engine's own, field by field."""

    @property
    def example_finder(self) -> "ExampleFinder | None":
        """The quick way to similar documents, where the index's fields allow it."""

    @property
    def most_hits(self) -> int:
        """How many hits one search can give."""

    @property
    def query_encoder(self) -> QueryEncoder | None:
        """What the user gave to turn typed words into a vector."""

    def engine_weights(self, id: str, terms: Sequence[str]) -> dict[str, float]:
        """What each term adds to the document's score at a query weight of 1."""


class ExampleFinder(Protocol):
    """Finds what is like some examples in two requests, where exact counts would take a dozen."""

    def counted(self, examples: Sequence[str | Document], *, guess: bool) -> tuple[Counted, set[str]]:
        """One row an id or pasted document, and the ids that were not found.

        It may read a document that is out of sight. To `guess` saves a request, and may overlook a document.
        """

    def words_dsl(self, terms: Mapping[str, float], text: str, weight: float) -> dict[str, Any]:
        """A query for some terms, and for typed words that each have this weight."""

    def run_beside(
        self, dsl: Dsl, k: int, scope: Scope, ids: Sequence[str], visible: Scope
    ) -> tuple[Hits, dict[str, Document]]:
        """The query's k best in scope and, from the same request, those of the documents that are `visible`."""

    def sketches(self, documents: Sequence[Document]) -> Counted:
        """Rough counts of these documents, good for comparing them with each other."""


@runtime_checkable
class Estimating(Protocol):
    """A snapshot for which exact df is costly."""

    def estimated(self) -> Snapshot:
        """The same documents, with a `df` that may be rough, and above 0 for a term that no document holds."""


class Backend(Protocol):
    """Where an index lives. Safe to share between threads."""

    @property
    def location(self) -> str:
        """The folder or URL, with no credential in it."""

    @property
    def analyzer(self) -> Analyzer:
        """The analyzer that the index was made with."""

    @property
    def kind(self) -> str:
        """embedded, cluster or attached."""

    @property
    def default_scheme(self) -> str:
        """The scheme of a search that names none."""

    @property
    def journal_path(self) -> Path:
        """Where this index's judgments and history belong. The file need not exist."""

    def describe(self) -> dict[str, Any]:
        """Facts for `esir info`. They may take privileges that a search does not."""

    def snapshot(self) -> Snapshot:
        """A view that reflects every write that has returned. The same object while nothing changes."""

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """What `work(snapshot())` gives. It may first be tried on an older snapshot, so it must change nothing."""

    def close(self) -> None:
        """Release files and connections that the back end opened itself."""
