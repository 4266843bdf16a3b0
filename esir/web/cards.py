"""Documents and queries in the form that the page shows them. Text travels as pieces, never as markup."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from esir.index import Index
from esir.records import Document, Hit, Query, Scope, Where
from esir.records.table import printable
from esir.references.record import KEY
from esir.review import Review
from esir.screening import Screening, citation, describe
from esir.strategies import Reason
from esir.text.display import highlight, snippet
from esir.text.protocol import Analyzer

Terms = Mapping[str, float]
_REASONS_SHOWN = 11
_MARKED_TERMS = 15  # an expanded query has hundreds, and marking them all would mark every word
_NAME_CHARACTERS = 120
_TITLE_CHARACTERS = 500


def marked_terms(query: Query) -> dict[str, float]:
    """The terms of a query that are worth highlighting."""
    return dict(query.strongest(_MARKED_TERMS))


def name_of(document: Document) -> str:
    """A short line by which to speak of a document."""
    start = document.title.strip() or document.text.strip() or document.id
    return printable(start[: 4 * _NAME_CHARACTERS], _NAME_CHARACTERS)


def names_of(index: Index, ids: Sequence[str]) -> dict[str, str]:
    """Each document's short line. One that the index no longer holds goes by its id."""
    found = index.corpus().documents(ids) if ids else {}
    return {id: name_of(found[id]) if id in found else id for id in ids}


def verdicts(review: Review | None) -> dict[str, str]:
    """Each marked document's verdict, in the order of reading."""
    return {mark.id: mark.verdict for mark in review.marks()} if review else {}


def result(analyzer: Analyzer, hit: Hit, terms: Terms, verdicts: Mapping[str, str]) -> dict[str, Any]:
    """A document in a list of results."""
    return {
        **_heading(analyzer, hit.document, terms),
        "snippet": snippet(analyzer, hit.document.text, terms),
        "score": hit.score,
        "verdict": verdicts.get(hit.id),
    }


def reasons(parts: Sequence[Reason]) -> list[dict[str, Any]]:
    """The largest parts of a score, and the others as one, so that those shown still add up to it."""
    ordered = sorted(parts, key=lambda part: -abs(part.weight))
    if len(rest := ordered[_REASONS_SHOWN:]) > 1:
        ordered[_REASONS_SHOWN:] = [Reason(f"{len(rest):,} smaller parts", sum(part.weight for part in rest))]
    return [part._asdict() for part in ordered]


def whole(analyzer: Analyzer, document: Document, terms: Terms) -> dict[str, Any]:
    """A document to be read in full."""
    fields = [(key, _shown(value)) for key, value in fields_of(document).items()]
    return {
        **_heading(analyzer, document, terms),
        "text": highlight(analyzer, document.text.strip(), terms),
        "fields": [("id", document.id), *fields],
    }


def fields_of(document: Document) -> dict[str, Any]:
    """A document's metadata, without what esir keeps there for itself."""
    return {key: value for key, value in document.metadata.items() if key != KEY}


def citation_of(document: Document) -> dict[str, Any]:
    """A reference in the form in which it is compared with another."""
    return {"id": document.id, "name": name_of(document), "citation": describe(document)}


def record(screening: Screening, document: Document) -> dict[str, Any]:
    """A record to be screened, with the words of the criteria highlighted, and the references merged into it."""
    shown = whole(screening.index.analyzer, document, screening.review.query.terms) | citation_of(document)
    copies = [
        {"key": copy.key, "source": copy.source.name, "citation": describe(copy.document)}
        for copy in screening.record(document.id).copies
    ]
    return {**shown, "doi": shown["citation"]["doi"], "copies": copies}


def engine_json(index: Index, query: Query, where: Where | Scope) -> dict[str, Any]:
    """A search body that the index's engine runs as it is."""
    return {
        "json": {"query": index.to_dsl(query, where=where)},
        "remark": "Send it to this index's _search. It holds the weighted words and the filters; the engine's scores "
        "are approximate, and whatever esir adds beyond words is not in it.",
    }


def _heading(analyzer: Analyzer, document: Document, terms: Terms) -> dict[str, Any]:
    title = document.title.strip() or name_of(document)
    return {
        "id": document.id,
        "name": name_of(document),
        "title": snippet(analyzer, title, terms, _TITLE_CHARACTERS),
        "byline": citation(document) or document.id,
    }


def _shown(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_shown, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
