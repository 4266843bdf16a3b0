"""From counts and statistics to the records that the engine indexes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from operator import mul

import numpy as np
from numpy.typing import NDArray

from esir import weighting
from esir.backends.cluster import fields
from esir.backends.cluster.bulk import Action, action
from esir.backends.cluster.responses import Json
from esir.backends.cluster.spool import SpooledBatch
from esir.records.counts import Floats, Ints, TermCounts
from esir.threads import lazy
from esir.weighting import Statistics


@dataclass(frozen=True, eq=False)
class RecordBuilder:
    """Weights the documents of one write by these statistics. Only a write of the whole index has a generation."""

    terms: Sequence[str]
    df: Ints
    statistics: Statistics
    generation: str | None
    model: str | None
    nearest_field: str | None

    def actions(self, part: SpooledBatch) -> Iterator[Action]:
        """One `index` action a document."""
        counts, idf, average = part.counts, self._idf, self.statistics.average_length
        norms, lengths = weighting.ltc_norms(counts, idf), counts.row_sums(counts.tf)
        ltc = _millionths(weighting.log_tf(counts.tf) / counts.per_cell(norms))
        bm25 = _millionths(weighting.bm25_saturation(counts.tf, counts.per_cell(lengths), average))
        rarities = _rarities(counts, idf)
        tag = fields.generation_tag(self.generation) if self.generation else None
        df = self.df[counts.columns].astype(fields.df_type(self.statistics.documents))
        spelled, stamps = self._spellings, fields.stamps(len(counts))
        for row, cells in enumerate(starmap(slice, pairwise(counts.indptr.tolist()))):
            # Lists are made a document at a time, so that they stay in the processor's cache.
            tf, (source, checksum, file, condition) = counts.tf[cells], part.drafts[row]
            terms, features, spaced = spelled.take(counts.columns[cells], axis=0).T.tolist()
            own: Json = {
                "id": part.ids[row],
                "checksum": checksum,
                "filters": part.filters[row],
                "counts": fields.pack_counts(terms, tf, norms[row]),
                "vocabulary": terms,
                "ltc": dict(zip(features, ltc[cells].tolist(), strict=True)),
                "bm25": dict(zip(features, bm25[cells].tolist(), strict=True)),
                "length": int(lengths[row]),
                "stamp": stamps[row],
                "generation": self.generation,
            }
            if terms:
                own |= {"average_length": average, "rarity": rarities[row]}
            if tag:
                own["df"] = fields.pack_df(tag, df[cells])
            if file:
                own["source"] = file
            if self.model and part.vectors is not None:
                own |= self._dense(part.vectors[row])
            record = {**source, "terms": "".join(map(mul, spaced, tf.tolist())), "esir": own}
            yield action("index", part.ids[row], record, condition)

    @lazy
    def _idf(self) -> Floats:
        return weighting.idf("ltc", self.df, self.statistics.documents)

    @lazy
    def _spellings(self) -> NDArray[np.object_]:
        """Each term as itself, as a feature, and as a token with the space that follows it."""
        tokens = [f"{token} " for token in map(fields.token, self.terms)]
        return np.array([self.terms, list(map(fields.feature, self.terms)), tokens], object).T.copy()

    def _dense(self, vector: Floats) -> Json:
        own: Json = {"embedded_by": self.model, "vector": fields.pack_vector(vector)}
        if self.nearest_field:
            own[self.nearest_field] = np.ascontiguousarray(vector, np.float32)
        return own


def _millionths(weights: Floats) -> Ints:
    rounded: Ints = np.ceil(weights * fields.WEIGHT_SCALE).astype(np.int64)
    return rounded


def _rarities(counts: TermCounts, idf: Floats) -> list[float]:
    """The root mean square of each document's idfs, each counted by its squared term weight."""
    squares = weighting.log_tf(counts.tf) ** 2
    columns: Ints = counts.columns
    rarities: list[float] = np.sqrt(
        counts.row_sums(squares * idf[columns] ** 2) / np.maximum(counts.row_sums(squares), 1)
    ).tolist()
    return rarities
