"""The counts of a PRISMA flow diagram, as far as titles and abstracts take it."""

from dataclasses import dataclass

from esir.records.table import text_table


@dataclass(frozen=True, slots=True)
class Prisma:
    """identified = duplicates + records, records = screened + unscreened, screened = included + excluded + maybe."""

    identified: int
    sources: dict[str, int]
    """How many references each file brought."""
    duplicates: int
    records: int
    screened: int
    included: int
    excluded: int
    maybe: int
    unscreened: int

    def rows(self) -> list[tuple[str, int]]:
        """The boxes of the diagram, from top to bottom."""
        return [
            ("Records identified", self.identified),
            *((f"from {source}", count) for source, count in self.sources.items()),
            ("Duplicates removed", self.duplicates),
            ("Records after removing duplicates", self.records),
            ("Records not screened", self.unscreened),
            ("Records screened", self.screened),
            ("Records excluded", self.excluded),
            ("Records marked maybe", self.maybe),
            ("Records included", self.included),
        ]

    def __str__(self) -> str:
        return text_table(("PRISMA", "count"), [(label, f"{count:,}") for label, count in self.rows()])
