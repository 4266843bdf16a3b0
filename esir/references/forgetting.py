"""Forgetting a paper, so that no later file brings it back and no other paper is kept out.

A tombstone only tells whether a given id was forgotten. So a forgotten copy leaves ids made of an anchor (its title,
DOI or PMID) and each of its other facts. A later reference is that paper if it has the anchor and contradicts none
of the facts.
"""

import html
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from more_itertools import map_reduce

from esir.formats.bibliography import bare_doi
from esir.records import Document
from esir.references import TRAIT
from esir.references.matching import distinguishing
from esir.references.naming import RecordLookup, ambiguous
from esir.references.record import Record, digest, row_of
from esir.references.traits import MARKUP, Traits
from esir.text.folding import INNER_AS_SPACES, Folding, strip_accents

Forgotten = Callable[[Sequence[str]], Collection[str]]
"""Tells which of some ids have a tombstone."""
_Facts = dict[str, list[str]]
_SAMPLED_WORDS = 4
_FOLDING_OF_VERSION_1 = Folding({**INNER_AS_SPACES, "+": "+", "#": "#"})


class Documents(Protocol):
    """What is needed of a corpus."""

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that exist."""

    def scan(self) -> Iterable[Document]:
        """All documents."""


@dataclass(frozen=True, slots=True)
class Resolved:
    """What forgetting some names takes."""

    ids: list[str]
    """The documents to erase, with the ids that they once had."""
    tombstones: list[str]
    """Ids of no document, which keep the papers out of later files."""
    not_found: list[str]


def resolve(corpus: Documents, names: Sequence[str]) -> Resolved:
    """Look up ids, DOIs, and the titles and file ids of screened records. A paper goes from every review."""
    chosen = {id: Record.of(document) for id, document in corpus.documents(names).items()}
    others = [name for name in names if name not in chosen]
    if not (others or any(record.version for record in chosen.values())):
        return Resolved(list(names), sorted(filter(None, (row_mark(it.merged()) for it in chosen.values()))), [])
    dois = any(map(bare_doi, others))
    records = [it for it in map(Record.of, corpus.scan()) if it.version or (dois and Traits(it.merged()).doi)]
    by_id, known, not_found = {record.id: record for record in records}, RecordLookup(records), []
    for name in others:
        found = [by_id[id] for id in known.exact(name) if by_id[id].version or bare_doi(name)]
        if found and len(_in_other_reviews(found[:1], found)) < len(found) - 1:
            raise ambiguous([record.id for record in found], name)
        chosen |= {record.id: record for record in found}
        not_found += [] if found else [name]
    chosen |= {record.id: record for record in _in_other_reviews(list(chosen.values()), records)}
    ids = [*not_found, *(id for record in chosen.values() for id in (record.id, *record.former))]
    tombstones = _tombstones(record for record in chosen.values() if record.version)
    tombstones.update(filter(None, (row_mark(it.merged()) for it in chosen.values() if not it.version)))
    return Resolved(list(dict.fromkeys(ids)), sorted(tombstones), not_found)


def row_mark(document: Document) -> str | None:
    """A tombstone by DOI, for a paper in an ordinary index. Its own id may be a hash, which an edit changes."""
    if not document.metadata.get("doi") or not (traits := Traits(document)).doi:
        return None
    return _trait_id("row with the doi", traits.doi, _title_start(traits), distinguishing(traits.words))


def recognise(documents: Sequence[Document], traits: Sequence[Traits], forgotten: Forgotten) -> set[int]:
    """The positions of the references that are a forgotten paper."""
    marks = [
        [_row_id(it), _title_id(known), _version_1_title_id(it), _version_1_row_id(it)]
        + [anchor for anchor, _ in _anchors(known, with_facts=False)]
        for it, known in zip(documents, traits, strict=True)
    ]
    tombstoned = set(forgotten([id for ids in marks for id in ids]))
    suspects = [at for at, ids in enumerate(marks) if not tombstoned.isdisjoint(ids)]
    if suspects:
        tombstoned.update(forgotten([id for at in suspects for id in _fact_ids(traits[at])]))

    def is_forgotten(at: int) -> bool:
        row, title, old_title, old_row = marks[at][:4]
        # Version 1 kept nothing but the title to know a paper by.
        by_version_1 = old_row in tombstoned or (old_title in tombstoned and title not in tombstoned)
        return row in tombstoned or by_version_1 or any(_agrees(*it, tombstoned) for it in _anchors(traits[at]))

    return set(filter(is_forgotten, suspects))


def known_by_title_alone(documents: Sequence[Document], forgotten: Forgotten) -> set[int]:
    """The positions of the references that are kept out only because version 1 forgot a paper of their title."""
    titles = list(map(_version_1_title_id, documents))
    tombstoned = set(forgotten(titles))
    marks = {at: _title_id(Traits(documents[at])) for at, title in enumerate(titles) if title in tombstoned}
    known = set(forgotten(list(marks.values())))
    return {at for at, mark in marks.items() if mark not in known}


def tombstones_of(documents: Iterable[Document]) -> set[str]:
    """The tombstones by which these papers are recognised in later files."""
    copies = [(document, Traits(document)) for document in documents]
    return {id for document, traits in copies for id in (_row_id(document), _title_id(traits), *_fact_ids(traits))}


def _in_other_reviews(chosen: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """The same papers as other reviews hold them. What one review keeps as two records is two papers."""
    found: list[Record] = []
    for owners, alike in map_reduce(chosen, lambda record: frozenset(record.reviews or ())).items():
        others = [it for it in records if it.reviews and owners.isdisjoint(it.reviews)]
        copies = [(it, copy.document) for it in others for copy in it.copies]
        documents = [document for _, document in copies]
        same = recognise(documents, list(map(Traits, documents)), _tombstones(alike).intersection)
        found += {copies[at][0].id: copies[at][0] for at in same}.values()
    return found


def _tombstones(records: Iterable[Record]) -> set[str]:
    return tombstones_of(copy.document for record in records for copy in record.copies)


def _trait_id(*parts: object) -> str:
    return TRAIT + digest(*parts)


def _row_id(document: Document) -> str:
    return _trait_id("row", row_of(document))


def _title_id(traits: Traits) -> str:
    return _trait_id("any paper of the title", traits.title)


def _anchors(traits: Traits, with_facts: bool = True) -> Iterator[tuple[str, _Facts]]:
    """Each anchor's id, with the facts that must not differ. Without `with_facts`, the costly ones are left out."""
    author = traits.first_family
    if traits.distinctive or (author and not traits.generic):
        facts = {"doi": traits.doi, "pmid": traits.pmid, "year": traits.year, "author": author}
        facts |= {"volume": traits.volume, "issue": traits.issue, "page": traits.page}
        listed = {name: [str(value)] for name, value in facts.items() if value}
        if with_facts and traits.venue:
            listed["journal"] = ["".join(word[0] for word in traits.venue[:2])]
        if with_facts and traits.abstract:
            listed["abstract"] = sorted(traits.abstract, key=lambda it: (-len(it), it))[:_SAMPLED_WORDS]
        yield _trait_id("title", traits.title, "" if traits.distinctive else author), listed
    if traits.doi:
        anchor = _trait_id("doi", traits.doi, _title_start(traits), distinguishing(traits.words))
        yield anchor, {"author": [author]} if author else {}
    if traits.pmid:
        yield _trait_id("pmid", traits.pmid), {}


def _title_start(traits: Traits) -> list[str]:
    """One DOI may cover a whole supplement, so this must agree too."""
    return [word for word in traits.words if len(word) > 3][:_SAMPLED_WORDS]


def _fact_ids(traits: Traits) -> Iterator[str]:
    for anchor, facts in _anchors(traits):
        yield anchor
        for name, values in facts.items():
            yield from (_trait_id(anchor, name, value) for value in ("", *values))


def _agrees(anchor: str, facts: _Facts, tombstoned: Collection[str]) -> bool:
    """Whether the anchor was forgotten, with at least half the values of each fact that the forgotten copy had too."""
    return anchor in tombstoned and all(
        2 * sum(_trait_id(anchor, name, value) in tombstoned for value in values) >= len(values)
        for name, values in facts.items()
        if _trait_id(anchor, name, "") in tombstoned
    )


def _version_1_title_id(document: Document) -> str:
    """Version 1 made a record's id from its title, or else from its row."""
    title = strip_accents(MARKUP.sub("", html.unescape(document.title)).translate(_FOLDING_OF_VERSION_1))
    return digest("".join(title.split()))


def _version_1_row_id(document: Document) -> str:
    row = digest(document.title, document.text, *map(document.metadata.get, ("doi", "year", "authors")))
    return digest(f"{row}-1")
