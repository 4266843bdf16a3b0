"""The counts of a PRISMA 2020 flow diagram."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from esir.formats.unique_names import UniqueNames
from esir.records.table import text_table
from esir.references.record import Source
from esir.review.standing import Standing, kappa
from esir.screening.record_store import Inventory

_NO_REASON = "no reason given"


@dataclass(frozen=True, slots=True)
class Prisma:
    """Each box is the sum of those that it leads to.

    identified = duplicates + records
    records = screened + unscreened
    screened = included + excluded + maybe + conflicts
    included = not_retrieved + assessed + unassessed
    assessed = studies + the sum of `reasons`
    """

    identified: int
    sources: dict[str, int]
    """How many references each file brought."""
    duplicates: int
    records: int
    screened: int
    included: int
    """By title and abstract. These are the reports sought for retrieval."""
    excluded: int
    maybe: int
    unscreened: int
    conflicts: int = 0
    waiting: int = 0
    """Of the unscreened, those that have had the first of their two readings."""
    possible_duplicates: int = 0
    kappa: float | None = None
    databases: dict[str, int] = field(default_factory=dict)
    """How many references each database brought. A file with no database stands for itself."""
    not_retrieved: int = 0
    assessed: int = 0
    unassessed: int = 0
    """Reports whose full text has no settled decision yet."""
    full_text_conflicts: int = 0
    full_text_kappa: float | None = None
    reasons: dict[str, int] = field(default_factory=dict)
    """How many full texts were excluded for each reason."""
    studies: int = 0
    """Included by their full text."""

    @classmethod
    def count(
        cls, inventory: Inventory, abstracts: Mapping[str, Standing], reports: Mapping[str, Standing]
    ) -> "Prisma":
        """From a review's records and their standings at the two stages."""
        first, second = (Counter(it.status for it in stage.values()) for stage in (abstracts, reports))
        identified, records = sum(source.references for source in inventory.sources), len(inventory.arrived)
        screened, assessed = first.total() - first["waiting"], second["included"] + second["excluded"]
        files = labelled_sources(inventory.sources)
        databases: Counter[str] = Counter()
        for label, source in files.items():
            databases[source.database or label] += source.references
        reasons = Counter(it.reason or _NO_REASON for it in reports.values() if it.status == "excluded")
        return cls(
            identified=identified,
            sources={label: source.references for label, source in files.items()},
            duplicates=identified - records,
            records=records,
            screened=screened,
            included=first["included"],
            excluded=first["excluded"],
            maybe=first["maybe"],
            unscreened=records - screened,
            conflicts=first["conflict"],
            waiting=first["waiting"],
            possible_duplicates=len(inventory.doubts),
            kappa=kappa(abstracts.values()),
            databases=dict(sorted(databases.items())),
            not_retrieved=second["not_retrieved"],
            assessed=assessed,
            unassessed=first["included"] - second["not_retrieved"] - assessed,
            full_text_conflicts=second["conflict"],
            full_text_kappa=kappa(reports.values()),
            reasons=dict(sorted(reasons.items(), key=lambda item: (-item[1], item[0]))),
            studies=second["included"],
        )

    @property
    def sought(self) -> int:
        """Reports sought for retrieval."""
        return self.included

    def rows(self) -> list[tuple[str, int]]:
        """The boxes of the diagram, from top to bottom. Those of the full texts come once that stage has begun."""
        rows = [
            ("Records identified", self.identified),
            *((f"from {source}", count) for source, count in self.databases.items()),
            ("Duplicates removed", self.duplicates),
            ("Records after removing duplicates", self.records),
            *_if_any("Possible duplicates to check", self.possible_duplicates),
            ("Records not screened", self.unscreened),
            *_if_any("of which read once", self.waiting),
            ("Records screened", self.screened),
            ("Records excluded", self.excluded),
            ("Records marked maybe", self.maybe),
            *_if_any("Records in conflict", self.conflicts),
            ("Records included", self.included),
        ]
        if self.unassessed == self.sought and not self.full_text_conflicts:
            return rows
        return [
            *rows,
            ("Reports not retrieved", self.not_retrieved),
            *_if_any("Reports still to assess", self.unassessed),
            *_if_any("of which in conflict", self.full_text_conflicts),
            ("Reports assessed for eligibility", self.assessed),
            *((f"excluded: {reason}", count) for reason, count in self.reasons.items()),
            ("Studies included in the review", self.studies),
        ]

    def __str__(self) -> str:
        rows = [(label, f"{count:,}") for label, count in self.rows()]
        agreement = {"Cohen's kappa": self.kappa, "Cohen's kappa, full texts": self.full_text_kappa}
        rows += [(label, f"{value:.2f}") for label, value in agreement.items() if value is not None]
        return text_table(("PRISMA", "count"), rows)


def labelled_sources(sources: Sequence[Source]) -> dict[str, Source]:
    """Sources by their files' names. Some databases give every download the same one, so later ones are numbered."""
    unique = UniqueNames()
    return {unique(source.name): source for source in sources}


def _if_any(label: str, count: int) -> list[tuple[str, int]]:
    return [(label, count)] if count else []
