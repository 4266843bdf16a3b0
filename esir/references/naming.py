"""Finding records by what people call them: a DOI, a PMID, a title, or the id in their file."""

from collections.abc import Iterable

from esir.errors import InputError
from esir.formats.bibliography import normalised
from esir.references.record import Record
from esir.references.traits import title_words


def doi_in(name: str) -> str | None:
    """The DOI that a name is, bare or as a link."""
    doi: str | None = normalised({"doi": name}).get("doi")
    return doi


def named(records: Iterable[Record], name: str) -> list[Record]:
    """The records that have a copy of this name, or that once had it as their id."""
    name, doi, title = name.strip(), doi_in(name), "".join(title_words(name))

    def bears_it(record: Record) -> bool:
        return name in record.former or any(
            name in (document.id, document.metadata.get("pmid"))
            or (doi and doi == normalised(document.metadata).get("doi"))
            or (title and title == "".join(title_words(document.title)))
            for document in (copy.document for copy in record.copies)
        )

    return list(filter(bears_it, records)) if name else []


def ambiguous(records: list[Record], name: str) -> InputError:
    """The error for a name that several papers bear."""
    ids = ", ".join(sorted(record.id for record in records)[:5])
    return InputError(f"{len(records)} records have the id, DOI or title {name[:120]!r}. Name one by its id: {ids}.")
