"""Examples from outside the index that is being ranked."""

from collections.abc import Sequence
from dataclasses import dataclass

from esir.records.document import Document


@dataclass(frozen=True, eq=False)
class LabelledDocuments:
    """Documents, and whether each is relevant. It hashes by identity, so what is derived from it is cheap to cache."""

    documents: Sequence[Document] = ()
    relevant: Sequence[bool] = ()
