"""`Index`: it checks arguments and hands the work to the layers below."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from esir import limits
from esir.backends.protocol import Backend, DenseModel
from esir.backends.writing import Progress, Writable
from esir.corpus import Corpus, Explanation, LiveCorpus, explain, own_queries
from esir.errors import InputError, UnsupportedError
from esir.index.searching import SearchRequest, as_query
from esir.records import Document, Hits, Query, Scope, Where, as_ids
from esir.records.dsl import Dsl, checked_dsl
from esir.records.query import checked_weight
from esir.records.scope import is_where
from esir.text import Analyzer, get_analyzer
from esir.threads import lazy

# A process that only searches imports none of these.
if TYPE_CHECKING:
    from esir.formats import Reading
    from esir.index.erasure import Receipt
    from esir.index.journals import Journals
    from esir.index.loading import Loaded
    from esir.index.priors import Opener
    from esir.index.similar import Examples
    from esir.journal import HistoryEntry, ReviewSummary
    from esir.review import Review
    from esir.strategies import Strategy

Ids = str | Iterable[str]


class Index:
    """A searchable set of documents, in a cluster or a folder. Get one from `create`, `open` or `attach`.

    Threads may share it, and it sees what other processes write.
    """

    def __init__(self, backend: Backend, open_index: "Opener", live: LiveCorpus | None = None) -> None:
        self.location = backend.location
        self.kind = backend.kind
        """embedded, cluster or attached."""
        self._backend = backend
        self._open_index = open_index
        self._live = live or LiveCorpus(backend)

    @property
    def analyzer(self) -> Analyzer:
        """What turns text into this index's terms."""
        return self._backend.analyzer

    def scoped(self, filter: Dsl | Where | None = None, *, where: Where | None = None) -> "Index":
        """A read-only index that sees only what a filter in query DSL, or a `where`, lets through.

        No other document can be a hit or an example. It has reviews and history of its own.
        """
        visible = Scope.of(where)
        if filter is not None and is_where(filter):
            visible &= Scope.of(filter)
        elif filter is not None:
            visible &= Scope.of_filter(filter) if self.kind == "embedded" else Scope.matching(filter)
        if not (filter or where):
            raise InputError("scoped needs a filter, such as {'term': {'tenant': 't1'}}.")
        return Index(self._backend, self._open_index, self._live.confined(visible))

    def add(
        self, documents: Document | Iterable[Document], *, restore: bool = False, progress: Progress | None = None
    ) -> "Loaded":
        """Store documents; the same id replaces. Forgotten ones are left out, unless `restore` brings them back.

        A cluster is sent the documents only when all have been read, and `progress(sent, total)` follows that.
        """
        from esir.formats.frames import as_documents
        from esir.index.loading import add

        documents = as_documents(documents)
        if isinstance(documents, (str, Path)) or not isinstance(documents, (Document, Iterable)):
            raise InputError(f"add takes documents, not {documents!r:.60}. For a file, use add(esir.read(path)).")
        listed = [documents] if isinstance(documents, Document) else documents
        return add(self._writable("add documents to"), listed, restore, progress)

    def load(
        self,
        *sources: "str | Path | Reading",
        on_clash: str = "refuse",
        sync: bool = False,
        restore: bool = False,
        progress: Progress | None = None,
        on_read: Callable[[], object] | None = None,
    ) -> "Loaded":
        """Store the documents of files, folders and archives, as `esir index` does. A source may come from `read`.

        Where another file's document has an id, `on_clash` is "refuse", "keep-both" or "replace". `sync` removes the
        documents that have left these sources. `on_read` is called for each document.
        """
        from esir.index.loading import load_sources

        return load_sources(self._writable("add documents to"), sources, on_clash, sync, restore, progress, on_read)

    def upgrade(self, *, progress: Progress | None = None) -> None:
        """Analyse the documents anew with the installed analyzer, and store them in the current format. Marks stay."""
        self._writable("upgrade").reanalyze(get_analyzer(self.analyzer.name), progress)

    def delete(self, ids: Ids) -> list[str]:
        """Remove documents, and return the ids that were there. To purge their bytes too, use `forget`."""
        return self._writable("delete documents from").delete(as_ids(ids))

    def forgotten(self, ids: Ids) -> set[str]:
        """Those of the ids that have been forgotten, and that `add` therefore leaves out."""
        return self._writable("forget documents of").forgotten(as_ids(ids))

    def exclusive(self) -> AbstractContextManager[None]:
        """Take turns with other threads and processes that ask the same, to read and then write as one step."""
        return self._writable("add references to").exclusive()

    def get(self, id: str) -> Document | None:
        """The document with this id, or None."""
        return self.corpus().documents(as_ids([id])).get(id)

    def search(
        self,
        query: str | Query | Dsl,
        *,
        k: int = 10,
        scheme: str | None = None,
        mode: str | None = None,
        where: Where | Scope | None = None,
        pseudo: bool | int = False,
        diversity: float = 0.0,
        user: str | None = None,
        record: bool = True,
    ) -> Hits:
        """The top k for typed words or a `Query`.

        `scheme` is ltc.lnn, ltc.ltc or bm25, and `mode` is terms, dense or hybrid. `pseudo` first expands the query
        from its own best results (a number says how many), under bm25 unless a scheme is named. `diversity` runs
        from 0 to 1. With `user`, that user's history tilts the query, and the query joins it unless `record` is off.
        """
        limits.check_k(k)
        profile = None if user is None else self._journals.profile(user)

        search = SearchRequest(query, scheme, mode, pseudo, profile)
        hits, corpus, asked = self._live.read(Scope.of(where), lambda corpus: search.run(corpus, k, diversity))
        if profile and record:
            profile.searched(corpus, asked)
        return hits.loaded()

    def similar(
        self,
        like: "Examples" = (),
        *,
        unlike: "Examples" = (),
        query: str | Query | Dsl | None = None,
        k: int = 10,
        offset: int = 0,
        where: Where | Scope | None = None,
        among: Ids | Hits | None = None,
        mode: str | None = None,
    ) -> Hits:
        """The documents most like some examples: ids, pasted documents, or a mapping of either to its weight.

        Typed words in `query` count beside the examples, and query DSL decides what can match. `among` re-ranks your
        own candidates. Dense vectors take part if the index has them. An example that is not there is named in
        `hits.missing`.
        """
        from esir.index.similar import SimilarRequest, report_missing

        request = SimilarRequest.of(like, unlike, query, among, mode, k, offset)
        hits = self._live.read_by_example(Scope.of(where), request.answer)
        report_missing(hits)
        return hits

    def expand(
        self,
        query: str | Query | Dsl,
        *,
        relevant: Ids = (),
        nonrelevant: Ids = (),
        strategy: "str | Strategy | None" = None,
        scheme: str | None = None,
        mode: str | None = None,
        pseudo: bool | int = False,
        user: str | None = None,
        record: bool = True,
    ) -> Query:
        """The query after feedback from these judgments, or with `pseudo`, from its own best results."""
        profile = None if user is None else self._journals.profile(user)
        corpus, relevant = self.corpus(), as_ids(relevant)
        expanded, asked = SearchRequest(query, scheme, mode, pseudo, profile).expand(
            corpus, relevant, as_ids(nonrelevant), strategy
        )
        if profile and record:
            profile.searched(corpus, asked)
            profile.marked(relevant)
        return expanded

    def explain(self, query: str | Query, id: str, *, scheme: str | None = None) -> Explanation:
        """Each query term's tf, df, idf, weight and share in a document's score by terms."""
        corpus = self.corpus()
        if (made := as_query(corpus, query, scheme)).dsl is not None:
            raise UnsupportedError("the engine scores query DSL, so only its own _explain can take that apart.")
        return explain(corpus, made, *as_ids([id]))

    def to_dsl(
        self,
        query: str | Query | Dsl,
        *,
        base: Dsl | None = None,
        weight: float | None = None,
        scheme: str | None = None,
        where: Where | Scope | None = None,
    ) -> dict[str, Any]:
        """The query as a clause that this index's engine runs as it is.

        With `base`, your own query decides what matches, and feedback only orders. `weight` is how much feedback
        counts beside it, whatever the scale of its scores.
        """
        corpus = self.corpus(where)
        made = as_query(corpus, query, scheme)
        if weight is not None and base is None and made.dsl is None:
            raise InputError("weight says how much feedback counts beside a base, so it goes with base=.")
        weight = own_queries.WEIGHT if weight is None else checked_weight(weight, "feedback")
        return own_queries.to_dsl(corpus, made, None if base is None else checked_dsl(base), weight)

    def review(
        self,
        query: str | Query | Dsl | None = None,
        *,
        strategy: "str | Strategy | None" = None,
        name: str | None = None,
        scheme: str | None = None,
        mode: str | None = None,
        where: Where | Scope | None = None,
        user: str | None = None,
        id: str | None = None,
        reviewer: str = "",
    ) -> "Review":
        """Start a review, with the auto strategy by default. A name makes it durable; that or its id resumes it."""
        first = None if query is None else as_query(self.corpus(), query, scheme, mode)
        requested = {"scheme": scheme, "mode": mode} | ({"terms": query.terms} if isinstance(query, Query) else {})
        return self._journals.review(name, first, strategy, Scope.of(where), user, requested, id=id, reviewer=reviewer)

    def reviews(self) -> "list[ReviewSummary]":
        """The named reviews, the last one worked on first."""
        return self._journals.reviews.summaries()

    def delete_review(self, name: str) -> None:
        """Delete a named review, with its marks and notes."""
        if not self._journals.reviews.delete(name):
            raise InputError(f"there is no review named {name!r}.")
        self._journals.journal.purge()

    def history(self, user: str) -> "list[HistoryEntry]":
        """A user's queries and relevant documents, newest first."""
        return self._journals.history.of(user)

    def clear_history(self, user: str) -> int:
        """Erase a user's history from the disk, and count the entries. Their reviews stay; `forget` takes those too."""
        erased = self._journals.history.erase_users([user])
        self._journals.journal.purge()
        return erased

    def forget(self, *, documents: Ids = (), users: Ids = ()) -> "Receipt":
        """Erase documents for good, with their marks and notes, and users, with their history and reviews."""
        from esir.index.erasure import forget

        if documents and self._live.visible:
            self._writable("erase documents from")
        return forget(
            self._backend,
            self.corpus,
            self._journals.all(),
            as_ids(documents),
            as_ids(users),
            self._journals.namespace,
        )

    def embed(self, model: str | Path | None = None, *, progress: Callable[[int], object] | None = None) -> None:
        """Give every document a dense vector, from a model's hub name or folder. Later writes keep them up.

        `progress` is called with the number of documents that were just encoded.
        """
        from esir.dense import DEFAULT_MODEL, load_encoder
        from esir.index.loading import encoding

        writable, current = self._writable("add vectors to"), self._backend.snapshot().dense_model
        if current and not current.name and model is None:
            raise InputError("this index has your own vectors. To replace them all with a model's, name the model.")
        encoder = load_encoder(str(model or (current and current.name) or DEFAULT_MODEL))
        if (wanted := DenseModel(encoder.name, encoder.dimensions)) != current:
            writable.embed(wanted, encoding(encoder.name, progress))

    def values(self, key: str, limit: int = 100) -> dict[str, int]:
        """The commonest values of a metadata key, with the number of documents that have each."""
        limits.check_k(limit, "limit")
        return self.corpus().values(key, limit)

    def info(self) -> dict[str, Any]:
        """Facts about the index, as plain JSON."""
        snapshot = self._backend.snapshot()
        return {
            "location": self.location,
            "documents": len(self),
            "analyzer": self.analyzer.name,
            "scheme": self._backend.default_scheme,
            "dense": snapshot.dense_model.name if snapshot.dense_model else None,
            "backend": self.kind,
            **self._backend.describe(),
            "journal": str(self._backend.journal_path),
        }

    def corpus(self, where: Where | Scope | None = None) -> Corpus:
        """The index as it is now, in the form that strategies take."""
        return self._live.now(Scope.of(where))

    def drop(self, *, keep_reviews: bool = False) -> None:
        """Remove the index and its journal, and nothing that esir did not make. It may be damaged.

        `keep_reviews` removes only the documents: the index stays, empty, with its journal and its tombstones.
        """
        from esir.backends.home import remove_derived

        writable = self._writable("drop")
        if keep_reviews:
            self._live.release()
            writable.clear()
        else:
            self._journals.journal.check_version()
            writable.drop()
            self.close()
        remove_derived(self._backend.journal_path)

    def close(self) -> None:
        """Release files and connections. A client of the user's own stays open."""
        if "_journals" in vars(self):
            self._journals.journal.close()
        self._live.release()
        if not self._live.visible:
            self._backend.close()

    def __len__(self) -> int:
        return self.corpus().total()

    def __bool__(self) -> bool:
        return True

    def __contains__(self, id: object) -> bool:
        return isinstance(id, str) and self.get(id) is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({self.location!r})"

    def _writable(self, action: str) -> Writable:
        if self._live.visible or not isinstance(self._backend, Writable):
            raise UnsupportedError(f"{self.location} is read-only here: esir does not {action} it.")
        return self._backend

    @lazy
    def _journals(self) -> "Journals":
        from esir.index.journals import Journals

        return Journals(self._backend, self._live, self._open_index, self._live.visible.digest())
