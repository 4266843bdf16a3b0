"""The constants of `auto`. `python -m benchmarks.fitting` fits them, and says what each signal is worth."""

from dataclasses import dataclass
from typing import NamedTuple


class Stage(NamedTuple):
    """Retrieves `pool` candidates, and fills the ranking with the best of them until it is `depth` long.

    Scores pass along the graph `steps` times, and each time a `spread` of a score comes from the neighbours.
    """

    pool: int
    depth: int
    spread: float
    steps: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Model:
    """Weights are on the scale of the typed words, which give a good match about 1."""

    # The query.
    other_forms: float = 0.671
    give_way: float = 0.781
    """How much of its weight a query of one word gives up once something is marked relevant."""
    feedback: float = 1.385
    """The length of a full set of added words after one relevant mark. It grows with the root of the marks."""
    chance: float = 2.527
    """A word is added when it is this many times commoner in the feedback than in the index."""
    presumed: float = 2.931
    """The β of the results so far, in a later stage's query."""
    doubt: float = 11.279
    """What a mark loses in log odds for each whole likeness to documents that have the other verdict."""
    # The signals.
    subject: float = 0.517
    all_words: float = 1.157
    title: float = 1.105
    meaning: float = 0.13
    relevant: float = 19.606
    other_sense: float = 9.638
    """Joins `nonrelevant` as far as the query is brief, when a rejected document is likely about another thing."""
    dense_brevity: float = 0.758
    """How brief one word counts as with vectors, which make all documents on a subject far more alike."""
    leaders: float = 1.019
    variety: float = 0.623
    # How alike two documents are, and the share of a score that comes from the neighbours in the first and last stage.
    dense_share: float = 0.573
    spread: float = 0.291
    deep_spread: float = 0.897

    # These are not fitted.
    nonrelevant: float = 0.6
    """MAP is as good at 0, but a person who rejects a result expects fewer like it."""
    terms: int = 80
    deep_terms: int = 500
    neighbours: int = 20

    def stages(self, pool: int, *, dense: bool) -> list[Stage]:
        """The stages up to a pool of this size. The last one places all of its candidates.

        With vectors, the earlier ones take as many candidates again by meaning.
        """
        stages = (
            Stage(50 * (1 + dense), 20, self.spread, 1),
            Stage(400 * (1 + dense), 100, (self.spread + self.deep_spread) / 2, 3),
            Stage(pool, pool, self.deep_spread, 12),
        )
        smaller = [stage for stage in stages if stage.pool < pool]
        return [*smaller, stages[len(smaller)]._replace(pool=pool, depth=pool)]
