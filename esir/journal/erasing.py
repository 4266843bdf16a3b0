"""Erasing users and documents from a journal, in every namespace."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace

from esir.journal.database import Gone, Journal
from esir.journal.history import checked_user
from esir.records import Query

_LISTED = "IN (SELECT value FROM json_each(?))"


def erase_users(journal: Journal, users: Sequence[str], namespace: str = "") -> tuple[int, int]:
    """Erase these users' history and the reviews that they started, and count both. A namespace limits it."""
    values = [(checked_user(user), namespace) for user in users]
    theirs = "user = ?1 AND ?2 IN ('', namespace)"
    journal.change("DELETE FROM pages WHERE user = ?", [(user,) for user in users])
    entries = journal.change(f"DELETE FROM history WHERE {theirs}", values)
    return entries, journal.change(f"DELETE FROM reviews WHERE {theirs}", values)


def erase_documents(journal: Journal, ids: Sequence[str], gone: Gone) -> tuple[int, int]:
    """Erase all that came from these documents, and count the marks and the history entries."""
    if not journal.exists:
        return 0, 0
    listed = [(json.dumps(ids),)]
    with journal.writing():
        erased = {
            table: journal.change(f"DELETE FROM {table} WHERE document {_LISTED}", listed)
            for table in ("marks", "notes", "scores", "pages", "leases", "history")
        }
        journal.change("UPDATE reviews SET revision = revision + 1", [()])
    searches = _erase_searches(journal, gone)
    _scrub_reviews(journal, gone)
    return erased["marks"] + erased["scores"], erased["history"] + searches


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
