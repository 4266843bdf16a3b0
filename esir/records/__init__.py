"""The values that every layer passes around. `counts` needs numpy, so it is imported by its own name."""

from esir.records.document import Document, as_ids
from esir.records.hits import Hit, Hits
from esir.records.judgments import Judgments
from esir.records.query import MODES, SCHEMES, Query
from esir.records.scope import Condition, Scope, Where, filter_values
from esir.records.topic import Qrels, Run, Topic

__all__ = [
    "MODES",
    "SCHEMES",
    "Condition",
    "Document",
    "Hit",
    "Hits",
    "Judgments",
    "Qrels",
    "Query",
    "Run",
    "Scope",
    "Topic",
    "Where",
    "as_ids",
    "filter_values",
]
