"""Documents and queries in the form that the page shows them. Text travels as pieces, never as markup."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from esir.index import Index
from esir.journal import Mark
from esir.records import Document, Query, Scope, Where
from esir.records.table import printable
from esir.screening import citation
from esir.screening.references import KEY
from esir.text.display import highlight, snippet
from esir.text.protocol import Analyzer

Terms = Mapping[str, float]
REASONS_SHOWN = 12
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


def result(analyzer: Analyzer, document: Document, score: float, terms: Terms, mark: Mark | None) -> dict[str, Any]:
    """A document in a list of results."""
    return {
        **_heading(analyzer, document, terms),
        "snippet": snippet(analyzer, document.text, terms),
        "score": score,
        "verdict": mark and mark.verdict,
    }


def whole(analyzer: Analyzer, document: Document, terms: Terms) -> dict[str, Any]:
    """A document to be read in full."""
    fields = [(key, _shown(value)) for key, value in document.metadata.items() if key != KEY]
    return {
        **_heading(analyzer, document, terms),
        "text": highlight(analyzer, document.text.strip(), terms),
        "fields": [("id", document.id), *fields],
    }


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
