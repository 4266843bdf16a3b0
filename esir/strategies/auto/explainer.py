"""The words and titles in which `why` explains a score."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from esir.corpus import Corpus
from esir.records import Document, Query
from esir.records.counts import Floats, Ints
from esir.records.table import printable
from esir.strategies.auto.candidates import Candidates
from esir.strategies.feedback import leading_terms

_WORDS_TOLD = 5


@dataclass(frozen=True, slots=True, eq=False)
class Explainer:
    """Finds the words and names in which to explain the score of one row."""

    corpus: Corpus
    candidates: Candidates
    row: int

    def shared(self, weights: Floats | Mapping[str, float]) -> str:
        """The document's own words for the terms that it shares most with some weights, in quotes."""
        pool = self.candidates.pool
        by_column = pool.by_column(weights) if isinstance(weights, Mapping) else weights
        terms = leading_terms(pool.counts, by_column * pool.row(self.row), _WORDS_TOLD)
        worded = self.corpus.worded(Query(terms), texts=[self.document(self.row).content])
        return ", ".join(f"“{worded.word(term)}”" for term in terms)

    def shared_with(self, rows: Ints) -> str:
        """What the document shares with others, as a parenthesis, or nothing."""
        pool = self.candidates.pool
        words = self.shared(np.sum([np.zeros(len(pool.counts.terms)), *map(pool.row, rows.tolist())], axis=0))
        return words and f" (shares {words})"

    def resemblance(self, relevant: bool) -> str:
        """Names the example of one verdict that moves the score most."""
        candidates, verdict = self.candidates, "relevant" if relevant else "not relevant"
        parts = candidates.resemblance[:, self.row] * (candidates.labels == relevant) * (1 if relevant else -1)
        if parts.max() <= 0:
            return f"is like documents that are marked {verdict}"
        closest = int(candidates.examples[parts.argmax()])
        if closest == self.row:
            return f"is itself an example of what is {verdict}"
        document, words = self.document(closest), self.shared(candidates.pool.row(closest))
        name = f"“{printable(document.title or document.text[:200], 50)}”, which you marked {verdict}"
        return f"shares {words} with {name}" if words else f"is close in meaning to {name}"

    def document(self, row: int) -> Document:
        """The document of a row. One that was deleted meanwhile is known by its id."""
        id = self.candidates.pool.ids[row]
        return (self.candidates.documents([id]) or self.corpus.documents([id])).get(id) or Document(id, title=id)
