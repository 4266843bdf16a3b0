"""Erasing users and documents from a journal, in every namespace."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from esir.journal.database import Gone, Journal
from esir.records import Query, Scope

_LISTED = "IN (SELECT value FROM json_each(?1))"
_BY_DOCUMENT = ("marks", "notes", "scores", "pages", "leases", "history")


Value = tuple[str, str]
"""A metadata key and one of its values."""


def mentioned(journal: Journal, ids: Sequence[str]) -> set[str]:
    """Those of the documents that a review or a user's history names."""
    sql = " UNION ".join(f"SELECT document FROM {table} WHERE document {_LISTED}" for table in _BY_DOCUMENT)
    return {id for (id,) in journal.read(sql, (json.dumps(ids),))}


def prior_locations(journal: Journal) -> set[str]:
    """Where the earlier reviews are that the saved reviews learn from."""
    rows = journal.read("SELECT json_extract(parameters, '$.prior.location') FROM reviews")
    return {location for (location,) in rows if location}


def erase_user(journal: Journal, user: str, namespace: str = "") -> tuple[int, int]:
    """Erase a user's history and the reviews that they started, and count both. A namespace limits it."""
    values, within = [(user, namespace)], "?2 IN ('', namespace)"
    journal.change(f"DELETE FROM pages WHERE user = ?1 AND review IN (SELECT id FROM reviews WHERE {within})", values)
    entries = journal.change(f"DELETE FROM history WHERE user = ?1 AND {within}", values)
    return entries, journal.change(f"DELETE FROM reviews WHERE user = ?1 AND {within}", values)


def erase_documents(journal: Journal, ids: Sequence[str], gone: Gone) -> tuple[int, int]:
    """Erase all that came from these documents, and count the marks and the history entries."""
    if not journal.exists:
        return 0, 0
    listed = [(json.dumps(ids),)]
    with journal.writing():
        erased = {
            table: journal.change(f"DELETE FROM {table} WHERE document {_LISTED}", listed) for table in _BY_DOCUMENT
        }
        journal.change("UPDATE reviews SET revision = revision + 1", [()])
    searches = _erase_searches(journal, gone)
    _scrub_reviews(journal, gone)
    return erased["marks"] + erased["scores"], erased["history"] + searches


def scrub_filters(
    journal: Journal, ids: Collection[str], values: Collection[Value], is_held: Callable[[Value], bool]
) -> None:
    """Take out of saved filters the erased ids, and the values that a document had and none has any longer."""
    for number, saved, pairs in journal.read("SELECT id, filter, held_values FROM reviews"):
        scope, held = Scope.from_json(saved), {(key, value) for key, value in json.loads(pairs)}
        named = {(it.key, value) for it in scope.conditions for value in it.values or ()}
        lost = {value for value in named if (value in held or value in values) and not is_held(value)}
        conditions = tuple(
            replace(it, values=it.values and tuple(value for value in it.values if (it.key, value) not in lost))
            for it in scope.conditions
        )
        among = scope.among and scope.among.difference(ids)
        cleaned = replace(scope, conditions=conditions, among=among, excluded=scope.excluded.difference(ids))
        journal.change(
            "UPDATE reviews SET filter = ?, held_values = ?, revision = revision + 1 WHERE id = ? AND filter = ?",
            [(cleaned.to_json(), json.dumps(sorted(held - lost)), number, saved)],
        )


def _erase_searches(journal: Journal, gone: Gone) -> int:
    """Erase the recorded queries that have a term which no document holds any longer."""
    held = {number: json.loads(terms) for number, terms in journal.read("SELECT sequence, held FROM history")}
    lost = gone(term for terms in held.values() for term in terms)
    revealing = [(number,) for number, terms in held.items() if not lost.isdisjoint(terms)]
    return journal.change("DELETE FROM history WHERE sequence = ?", revealing)


def _scrub_reviews(journal: Journal, gone: Gone) -> None:
    """Take out of saved queries and steering the terms that only a removed document can have put there."""
    for number, saved, terms in journal.read("SELECT id, query, held FROM reviews"):
        held = json.loads(terms)
        lost = gone(held)
        journal.change(
            "UPDATE reviews SET query = ?, held = ? WHERE id = ? AND query = ?",
            [(_without(Query.from_json(saved), lost).to_json(), json.dumps(sorted({*held} - lost)), number, saved)],
        )
    lost = gone(term for (term,) in journal.read("SELECT term FROM steering WHERE held"))
    journal.change("DELETE FROM steering WHERE term = ?", [(term,) for term in lost])
    journal.change("UPDATE reviews SET revision = revision + 1", [()])


def _without(query: Query, lost: Collection[str]) -> Query:
    terms, asked = ({term: it[term] for term in it if term not in lost} for it in (query.terms, query.asked))
    # The spellings and the vector may be the document's too. The text and the other documents give them again.
    return replace(query, terms=terms, asked=asked, words={}, vector=None if query.text else query.vector)
