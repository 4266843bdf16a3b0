"""Places queries and pasted documents among an index's dense vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from esir.backends.protocol import DenseModel, QueryEncoder, Snapshot, VectorSnapshot
from esir.errors import InputError, UnsupportedError
from esir.records import Document, Query
from esir.records.counts import Floats
from esir.records.document import checked_vector
from esir.weighting import unit

if TYPE_CHECKING:
    from esir.dense import Encoder


@dataclass(frozen=True, slots=True)
class DenseSpace:
    """The vectors may be a model's or the user's own. Those come with a function for texts, or with nothing."""

    snapshot: VectorSnapshot
    model: DenseModel
    own_encoder: QueryEncoder | None

    @classmethod
    def of(cls, snapshot: Snapshot) -> "DenseSpace":
        """Refuses an index that has no vectors."""
        if snapshot.dense_model is None:
            raise UnsupportedError(
                "this index has no dense vectors. Add them with `esir index --dense`, or attach with vector_field."
            )
        return cls(cast(VectorSnapshot, snapshot), snapshot.dense_model, getattr(snapshot, "query_encoder", None))

    def of_text(self, text: str) -> Floats:
        """The unit vector of typed words."""
        if self.own_encoder is None:
            return self._fitting(self.encoder.encode_query(text), "the model's vector")
        if not text.strip():
            return self._nowhere()
        return unit(self._fitting(checked_vector(self.own_encoder(text), "the encoder"), "the encoder's vector"))

    def of_query(self, query: Query) -> Floats:
        """A query's unit vector. A search by terms goes on without one where no text can be encoded."""
        if query.vector is not None:
            return self._fitting(query.vector, "the query's vector")
        if query.mode == "terms" and not (self.own_encoder or self.model.name):
            return self._nowhere()
        return self.of_text(query.text or " ".join(map(query.word, query.terms)))

    def of_document(self, document: Document) -> Floats:
        """The unit vector of a document that is not in the index."""
        if document.vector is not None:
            return unit(self._fitting(document.vector, f"the vector of {document.id!r}"))
        if self.model.name:
            return self._fitting(self.encoder.encode([document.content])[0], "the model's vector")
        return self.of_query(Query({}, text=document.content))

    @property
    def encoder(self) -> "Encoder":
        """The index's embedding model."""
        from esir.dense import load_encoder

        if not self.model.name:
            raise UnsupportedError(
                "this index has your own vectors and no model for words. Give the Query a vector, or attach an encoder."
            )
        return load_encoder(self.model.name)

    def _nowhere(self) -> Floats:
        """The zero vector is near to nothing."""
        return np.zeros(self.model.dimensions, np.float32)

    def _fitting(self, vector: Sequence[float] | Floats, what: str) -> Floats:
        if len(vector) != self.model.dimensions:
            raise InputError(f"{what} has {len(vector)} dimensions, the index's {self.model.dimensions}.")
        return np.array(vector, np.float32)
