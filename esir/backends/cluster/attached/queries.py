"""The query DSL for an attached index's own fields."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from esir.backends.cluster.attached.layout import FieldLayout, TextField
from esir.backends.cluster.attached.mapping import Field
from esir.backends.cluster.responses import Json

Clause = tuple[Field, Json]

CLAUSES = 900  # a query holds 1,024, and filters need some


def clauses(layout: FieldLayout, weights: Mapping[str, float]) -> list[Clause]:
    """One clause for each term in each of its fields, heaviest term first."""
    found = []
    for term, weight in sorted(weights.items(), key=lambda item: (-item[1], item[0])):
        token, fields = layout.places(term)
        found += [term_clause(text, token, weight * text.boost) for text in fields]
    return found


def term_clause(text: TextField, token: str, boost: float) -> Clause:
    """A token as the index holds it."""
    return text.field, {"term": {text.field.name: {"value": token, "boost": boost}}}


def typed_clauses(layout: FieldLayout, words: str, weight: float) -> list[Clause]:
    """Words for the engine to analyse, as only it can where a synonym has several."""
    return [
        (text.field, {"match": {text.field.name: {"query": words, "boost": weight * text.boost}}})
        for text in layout.fields
    ]


def weighted(some: Iterable[Clause]) -> Json:
    """A query whose score is the sum of the clauses' boosted BM25 scores."""
    # A bool with no clause would match everything.
    return {"bool": {"should": _by_path(some) or [{"match_none": {}}], "minimum_should_match": 1}}


def holding(layout: FieldLayout, terms: Sequence[str]) -> Json:
    """The documents that hold one of the terms."""
    tokens: dict[str, tuple[Field, list[str]]] = {}
    for term in terms:
        token, fields = layout.places(term)
        for text in fields:
            tokens.setdefault(text.field.name, (text.field, []))[1].append(token)
    either = _by_path(
        (field, {"term": {name: held[0]}} if len(held) == 1 else {"terms": {name: held}})
        for name, (field, held) in tokens.items()
    )
    return either[0] if len(either) == 1 else {"bool": {"should": either or [{"match_none": {}}]}}


def _by_path(leaves: Iterable[Clause]) -> list[Json]:
    """Queries on fields as queries on documents, with one `nested` query for each nested object."""
    direct: list[Json] = []
    inner: dict[str, list[Json]] = defaultdict(list)
    for field, leaf in leaves:
        if field.nested is None:
            direct.append(leaf)
            continue
        if field.nested not in inner:
            direct.append(field.on_documents({"bool": {"should": inner[field.nested]}}))
        inner[field.nested].append(leaf)
    return direct
