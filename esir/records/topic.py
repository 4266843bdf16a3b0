"""What an evaluation asks and expects."""

from dataclasses import dataclass, field

from esir.records.dsl import Dsl

Qrels = dict[str, dict[str, int]]
"""Topic id, then document id, to a grade. A grade of 1 or more is relevant."""

Run = dict[str, list[str]]
"""Topic id to document ids, best first."""


@dataclass(frozen=True, slots=True)
class Topic:
    """An information need. With a `label`, the documents that carry it are the relevant ones."""

    id: str
    query: str | Dsl = field(hash=False)
    label: str | None = None
