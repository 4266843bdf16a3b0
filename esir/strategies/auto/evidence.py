"""What one stage knows of its candidates, for the signals to weigh and to put into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from esir.corpus import Corpus
from esir.records import Document, Hits, Query
from esir.records.counts import Floats, Ints
from esir.records.table import printable
from esir.strategies.auto.model import Stage
from esir.strategies.auto.need import Need
from esir.strategies.auto.pool import Pool
from esir.strategies.feedback import leading_terms
from esir.threads import lazy

_RIDGE = 1.0
_WORDS_TOLD = 5


@dataclass(frozen=True, eq=False)
class Evidence:
    """`candidates` are rows of the pool, which also holds the examples. `found` are the same as hits."""

    need: Need
    query: Query
    stage: Stage
    is_first: bool
    pool: Pool
    candidates: Ints
    found: Hits

    @property
    def is_blind(self) -> bool:
        """Whether this is the first stage and nothing is marked relevant, so that the results are all there is."""
        return bool(self.is_first and len(self.candidates) and not self.need.evidence)

    def documents(self, ids: Sequence[str]) -> dict[str, Document]:
        """Those of the documents that are candidates. On a cluster they came with the search."""
        wanted = set(ids)
        return {
            hit.id: hit.document
            for hit in self.found.take([at for at, id in enumerate(self.found.ids) if id in wanted])
        }

    @lazy
    def examples(self) -> Ints:
        """The rows of the judged documents."""
        return np.array([self.pool.row_of[id] for id in self.need.examples.labels], np.intp)

    @lazy
    def labels(self) -> Ints:
        """Whether each example is relevant."""
        return np.fromiter(self.need.examples.labels.values(), bool)

    @lazy
    def resemblance(self) -> Floats:
        """What each example (down) adds to the score of each row (across).

        This is kernel ridge regression. Unlike a centroid, it counts near-copies once, and it takes away what
        relevant and rejected documents have in common.
        """
        need, model = self.need, self.need.model
        away = model.nonrelevant + model.other_sense * need.brevity
        targets = np.where(self.labels, model.relevant, -away) * list(map(need.examples.weight, need.examples.labels))
        likeness = self.pool.likeness.rows(self.examples).astype(np.float64)
        factors = np.linalg.solve(likeness[:, self.examples] + _RIDGE * np.eye(len(targets)), targets)
        parts: Floats = factors[:, None] * likeness
        return parts

    def bm25(self, weights: Mapping[str, float]) -> Floats:
        """Each row's score for some weighted terms."""
        pool = self.pool
        return pool.counts.row_sums(pool.bm25.weights * pool.by_column(weights)[pool.counts.columns])


@dataclass(frozen=True, slots=True, eq=False)
class Teller:
    """Finds the words and names in which to explain the score of one row."""

    corpus: Corpus
    evidence: Evidence
    row: int

    def shared(self, weights: Floats | Mapping[str, float]) -> str:
        """The document's own words for the terms that it shares most with some weights, in quotes."""
        pool = self.evidence.pool
        by_column = pool.by_column(weights) if isinstance(weights, Mapping) else weights
        terms = leading_terms(pool.counts, by_column * pool.row(self.row), _WORDS_TOLD)
        worded = self.corpus.worded(Query(terms), texts=[self.document(self.row).content])
        return ", ".join(f"“{worded.word(term)}”" for term in terms)

    def shared_with(self, rows: Ints) -> str:
        """What the document shares with others, as a parenthesis, or nothing."""
        pool = self.evidence.pool
        words = self.shared(np.sum([np.zeros(len(pool.counts.terms)), *map(pool.row, rows.tolist())], axis=0))
        return words and f" (shares {words})"

    def resemblance(self, relevant: bool) -> str:
        """Names the example of one verdict that moves the score most."""
        evidence, verdict = self.evidence, "relevant" if relevant else "not relevant"
        others = (evidence.labels == relevant) & (evidence.examples != self.row)
        parts = evidence.resemblance[:, self.row] * others * (1 if relevant else -1)
        if parts.max() <= 0:
            return f"is like documents that are marked {verdict}"
        closest = int(evidence.examples[parts.argmax()])
        document, words = self.document(closest), self.shared(evidence.pool.row(closest))
        name = f"“{printable(document.title or document.text[:200], 50)}”, which you marked {verdict}"
        return f"shares {words} with {name}" if words else f"is close in meaning to {name}"

    def document(self, row: int) -> Document:
        """The document of a row. One that was deleted meanwhile is known by its id."""
        id = self.evidence.pool.ids[row]
        return (self.evidence.documents([id]) or self.corpus.documents([id])).get(id) or Document(id, title=id)
