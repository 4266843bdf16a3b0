"""What a person has said so far, as a strategy sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from esir.records.labelled import LabelledDocuments


@dataclass(frozen=True, slots=True)
class Judgments:
    """Documents marked relevant or not, in the order of marking, and the terms that were steered by hand."""

    labels: Mapping[str, bool] = field(default_factory=dict)
    steering: Mapping[str, float | None] = field(default_factory=dict)
    """Term to weight, as `Query.steered` takes it: 0 bans the term and None pins it."""
    weights: Mapping[str, float] = field(default_factory=dict)
    """How much a label counts beside the others, as for clicks or a model's scores. One that is not here counts 1."""
    prior: LabelledDocuments | None = None
    """Examples from an earlier review, for a strategy that names one."""

    def weight(self, id: str) -> float:
        """How much a document's label counts."""
        return self.weights.get(id, 1.0)

    @property
    def relevant(self) -> list[str]:
        """The ids marked relevant."""
        return [id for id, relevant in self.labels.items() if relevant]

    @property
    def nonrelevant(self) -> list[str]:
        """The ids marked not relevant."""
        return [id for id, relevant in self.labels.items() if not relevant]
