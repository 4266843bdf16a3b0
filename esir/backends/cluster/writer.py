"""Adding, deleting, embedding and re-weighting. Writers take no lock: readers are exact at every step."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile

from esir.backends.cluster import fields, layout, queries, texts, tombstones
from esir.backends.cluster.bulk import Action, Bulk, action
from esir.backends.cluster.census import Census, Generation
from esir.backends.cluster.layout import Analysis, nearest_field
from esir.backends.cluster.records import RecordBuilder
from esir.backends.cluster.remote import RemoteIndex
from esir.backends.cluster.responses import Json
from esir.backends.cluster.spool import Spool
from esir.backends.cluster.vocabulary import Vocabulary
from esir.backends.protocol import DenseModel
from esir.backends.writing import Batch, Progress, tombstone
from esir.errors import ServerError, StorageError
from esir.records import Document
from esir.records.counts import Floats, Ints
from esir.text import OwnAnalyzer
from esir.weighting import Statistics

Encode = Callable[[Sequence[Document]], Floats]

_STALE_SHARE = 0.1  # the share of the index that may change before it is weighted anew
_LARGE = 0.01  # a write of a smaller share of the index never weights it anew
_MEMORY_BYTES = 32 << 20
_PAGE = 1_000
_MERGED_FROM = 10_000
_REFRESH_WITH_LEFT = (14_000, 8_000, 3_000)  # documents
_SEGMENT_TERMS = 10_000_000  # about half a gigabyte, far below the size at which the engine stops merging a segment
# These ids start like no file name or key, so they meet no document's.
_MODEL_RECORD, _CHANGE_RECORD = "\0esir model", "\0esir deletion"
_UNFINISHED = "unfinished"  # as a fingerprint, it matches no analyzer


class ClusterWriter:
    """One write to an index. `known` is what this client has already learnt of the df."""

    def __init__(
        self, remote: RemoteIndex, analyzer: OwnAnalyzer, known: Vocabulary | None, on_progress: Progress
    ) -> None:
        self._analyzer = analyzer
        self._remote = remote
        self._known = known
        self._bulk = Bulk(remote)
        self._on_progress = on_progress

    def add(self, batches: Iterable[Batch], analysis: Analysis, restore: bool) -> list[str]:
        """Read all batches, then write them. Returns the ids that were left out as forgotten."""
        self._remote.refresh()  # a user who may not write learns it now, not after the reading
        widths, has_sources = set(), False
        with _spool() as spool:
            for batch in batches:
                widths.add(None if batch.vectors is None else batch.vectors.shape[1])
                has_sources = has_sources or any(batch.sources or ())
                spool.append(batch)
            self._require_analysis(analysis)
            census = Census.take(self._remote)
            forgotten = tombstones.forgotten(self._remote, census, spool)
            if restore and forgotten:
                self._commit(action("delete", tombstones.record_id(id)) for id in forgotten)
                forgotten = []
            spool.discard(forgotten)
            if not (loaded := list(spool)):
                return forgotten
            if has_sources and "source" not in self._remote.layout.own_fields:
                self._remote.request("PUT", "_mapping", body=layout.added_fields())
            model = census.dense_model
            if model and widths != {model.dimensions}:
                raise self._model_changed()
            if census.changes + len(spool) > _STALE_SHARE * census.statistics.documents and _large(len(spool), census):
                self._rewrite(spool, census, model)
            else:
                self._append(spool, census)
        self._require_analysis(analysis)
        # Whoever forgot a document while it was being sent could not yet delete it.
        if overtaken := tombstones.forgotten(self._remote, Census.take(self._remote), loaded):
            self.delete(overtaken)
        if self._reweight_if_stale(len(loaded)).dense_model not in (None, model):
            raise self._model_changed()
        return forgotten + overtaken

    def delete(self, ids: Sequence[str]) -> list[str]:
        """Remove documents, and return the ids that were there."""
        self._remote.refresh()
        # Deleting an id that is not there would write that id to the disk.
        there = self._remote.existing([id for id in ids if id and not id.startswith("\0esir ")])
        if there:
            # Without a new stamp, an add and its delete would bring an earlier revision back.
            self._commit([_marker("index", _CHANGE_RECORD, {}), *(action("delete", id) for id in there)])
            with suppress(StorageError):  # weighting anew only makes searches quicker, and `forget` must go on
                self._reweight_if_stale(len(there))
        return [id for id in dict.fromkeys(ids) if id in there]

    def add_tombstones(self, ids: Sequence[str]) -> None:
        """Leave a tombstone for every id."""
        self._commit(_marker("create", tombstones.record_id(id), {"tombstone": tombstone(id)}) for id in set(ids))

    def embed(self, model: DenseModel, encode: Encode) -> None:
        """Rewrite every document with its vector. Nothing changes until all of them are encoded."""
        name = fields.model_name(model)
        lacking = queries.documents_but({"term": {"esir.embedded_by": name}})
        self._remote.refresh()
        with _spool() as spool:
            census = Census.take(self._remote)
            self._spool_stored(spool, queries.DOCUMENTS, census, model, encode)
            if self._remote.layout.knn:
                self._remote.request("PUT", "_mapping", body=self._remote.layout.nearest_mapping(model.dimensions))
            if census.dense_model not in (None, model):
                # Half of one model's vectors and half of another's would rank nonsense.
                self._commit([_marker("index", _MODEL_RECORD, {})])
            self._write_generation(spool, model)
        self._commit([_marker("index", _MODEL_RECORD, {"model": name})])
        self._catch_up(lacking, encode)

    def reanalyze(self) -> None:
        """Count every document anew with this writer's analyzer. Until that is finished, searches by words fail."""
        analysis = Analysis.of(self._analyzer)
        self._remote.refresh()
        with _spool() as spool:
            census = Census.take(self._remote)
            self._spool_stored(spool, queries.DOCUMENTS, census, census.dense_model)
            self._record(analysis._replace(analyzer_fingerprint=_UNFINISHED))
            rewritten = self._write_generation(spool, census.dense_model)
        self._catch_up(queries.documents_but(queries.generation(rewritten)))
        self._record(analysis)

    def _catch_up(self, missed: Json, encode: Encode | None = None) -> None:
        """Rewrite the documents that others wrote during a rewrite of the whole index."""
        with _spool() as spool:
            census = Census.take(self._remote)
            self._spool_stored(spool, missed, census, census.dense_model, encode)
            if spool:
                self._append(spool, census)

    def _record(self, analysis: Analysis) -> None:
        now = self._remote.layout
        meta = {"_meta": {"esir": layout.mark(now.identity, now.engine, now.knn, analysis)}}
        self._remote.request("PUT", "_mapping", body=layout.added_fields() | meta)
        # Other clients read the mapping again when the revision changes.
        self._commit([_marker("index", _CHANGE_RECORD, {})])
        self._remote.check()

    def _require_analysis(self, analysis: Analysis) -> None:
        self._remote.check()
        if self._remote.layout.analysis != analysis:
            raise ServerError(f"{self._remote.location} got another analyzer during the load. Run the load again.")

    def _model_changed(self) -> ServerError:
        return ServerError(f"{self._remote.location} got another dense model during the load. Run the load again.")

    def _reweight_if_stale(self, written: int) -> Census:
        """Weight the index anew if so much has changed that searches have become slow."""
        census = Census.take(self._remote)
        if census.changes <= _STALE_SHARE * census.statistics.documents:
            return census
        if _large(written, census):
            with _spool() as spool:
                self._rewrite(spool, census, census.dense_model)
        else:
            logging.getLogger("esir").warning(
                "%s has changed much since it was weighted, which slows ltc searches. To weight it anew, add 1%% of "
                "its documents again in one call.",
                self._remote.location,
            )
        return census

    def _rewrite(self, spool: Spool, census: Census, model: DenseModel | None) -> None:
        self._spool_stored(spool, queries.DOCUMENTS, census, model)
        self._write_generation(spool, model)

    def _write_generation(self, spool: Spool, model: DenseModel | None) -> str:
        name = Generation.new_name(len(spool))
        if spool:
            df, length = spool.totals()
            self._write(spool, df, Statistics(len(spool), length / len(spool)), name, model)
            if len(spool) >= _MERGED_FROM:
                self._merge(length)
        return name

    def _merge(self, length: int) -> None:
        """Have the engine merge segments in the background: a long query looks up each term in each segment."""
        options = {"max_num_segments": length // _SEGMENT_TERMS + 1, "wait_for_completion": False}
        with suppress(ServerError):  # it only makes searches quicker, and not every cluster allows it
            self._remote.request("POST", "_forcemerge", params=options, repeatable=False)

    def _append(self, spool: Spool, census: Census) -> None:
        """Weight a few documents by the live statistics. These need only be close: readers audit such documents."""
        df, length = spool.totals()
        before = census.statistics
        vocabulary = Vocabulary(self._remote, census, self._known)
        held = df.nonzero()[0]  # the words of a document that was left out go nowhere
        df[held] += vocabulary.df(vocabulary.numbers([spool.vocabulary.terms[at] for at in held.tolist()]))
        documents = before.documents + len(spool)
        statistics = Statistics(documents, (before.documents * before.average_length + length) / documents)
        self._write(spool, df, statistics, None, census.dense_model)

    def _write(
        self, spool: Spool, df: Ints, statistics: Statistics, generation: str | None, model: DenseModel | None
    ) -> None:
        field = nearest_field(model.dimensions) if model and self._remote.layout.knn else None
        name = fields.model_name(model) if model else None
        builder = RecordBuilder(spool.vocabulary.terms, df, statistics, generation, name, field)
        done, total = 0, len(spool)

        def report(sent: int) -> None:
            nonlocal done
            # A refresh writes out all that the engine has buffered, on one thread. Those that start shortly before
            # the end run beside the indexing, and leave little for the last. More of them would set off merges.
            if total >= _MERGED_FROM and any(done < total - left <= done + sent for left in _REFRESH_WITH_LEFT):
                background.submit(self._remote.refresh)
            done += sent
            self._on_progress(done, total)

        with ThreadPoolExecutor(1) as background:
            self._commit((item for part in spool.parts() for item in builder.actions(part)), report)

    def _spool_stored(
        self, spool: Spool, query: Json, census: Census, model: DenseModel | None, encode: Encode | None = None
    ) -> None:
        """Add the stored documents that the spool lacks, to be written back unless another writer gets there first."""
        values = [fields.SOURCE, *([fields.VECTOR] if model and not encode else [])]
        asked: Json = {"documents": True, "_source": self._remote.foreign_source(), "seq_no_primary_term": True}
        for page in self._remote.pages(query, values, size=min(census.page, _PAGE), **asked):
            if hits := [hit for hit in page if fields.id_of(hit) not in spool]:
                documents = list(map(texts.document_of, hits))
                vectors = None
                if model:
                    vectors = encode(documents) if encode else fields.vectors_of(hits, model.dimensions)
                counts = self._analyzer.count([it.content for it in documents])
                spool.append(Batch(documents, counts, vectors), hits)

    def _commit(self, actions: Iterable[Action], on_sent: Callable[[int], object] = lambda _: None) -> None:
        try:
            self._bulk.send(actions, on_sent)
        except ServerError:
            # Show now what did get written, rather than let it turn up later.
            with suppress(ServerError):
                self._remote.refresh()
            raise
        self._remote.refresh()


def _large(written: int, census: Census) -> bool:
    return written >= _LARGE * census.statistics.documents


def _marker(kind: str, id: str, values: Json) -> Action:
    return action(kind, id, {"esir": {"stamp": fields.stamps(1)[0], **values}})


@contextmanager
def _spool() -> Iterator[Spool]:
    with SpooledTemporaryFile(_MEMORY_BYTES) as file:
        yield Spool(file)
