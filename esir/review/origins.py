"""Which parts of a review's query and filter came from documents, so that `forget` can erase them later."""

from contextlib import suppress

from esir import limits
from esir.corpus import Corpus
from esir.errors import EsirError
from esir.journal.log import FromDocuments
from esir.records import Query, Scope


def held_by_documents(corpus: Corpus, query: Query, scope: Scope) -> FromDocuments:
    """The query's terms that were not typed, and the filter's values, as far as some document has them."""
    untyped = (query.terms.keys() | query.asked.keys()) - set(corpus.analyzer.terms(query.text))
    values = []
    for condition in scope.conditions:
        # An attached index can filter on fields whose values it cannot list.
        with suppress(EsirError):
            if condition.values:
                matching = corpus.within(Scope.of({condition.key: condition.values}))
                values += [(condition.key, it) for it in condition.admitted(matching.values(condition.key, limits.K))]
    return FromDocuments(corpus.held(untyped), values)
