"""The constants of `auto`. `python -m benchmarks.tuning` varies each, and takes out each signal."""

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
    other_forms: float = 0.5
    feedback: float = 1.0
    """The length of the added words after one relevant mark. It grows with the root of their number."""
    rejected: float = 0.25
    """Rocchio's γ, beside a β of 1. It rises to 1 for a query of one word."""
    chance: float = 4.0
    """A word is added when it is this many times commoner in the feedback than in the index."""
    terms: int = 80
    deep_terms: int = 300
    # The signals.
    subject: float = 0.3
    all_words: float = 0.5
    title: float = 0.3
    meaning: float = 2.0
    relevant: float = 5.0
    nonrelevant: float = 0.6
    other_sense: float = 5.0
    """Joins `nonrelevant` as far as the query is brief, when a rejected document is likely about another thing."""
    dense_brevity: float = 0.25
    """How brief one word counts as with vectors, which make all documents on a subject far more alike."""
    leaders: float = 0.75
    variety: float = 1.0
    # How alike two documents are, and the graph that follows from it.
    dense_share: float = 0.3
    neighbours: int = 20
    stages: tuple[Stage, ...] = (Stage(50, 20, 0.4, 1), Stage(400, 100, 0.6, 3), Stage(3000, 3000, 0.97, 12))

    def stages_for(self, pool: int, *, dense: bool) -> list[Stage]:
        """The stages up to a pool of this size. The last one places all of its candidates.

        With vectors, the earlier ones take as many candidates again by meaning.
        """
        earlier = [stage._replace(pool=stage.pool * (1 + dense)) for stage in self.stages[:-1]]
        smaller = [stage for stage in earlier if stage.pool < pool]
        return [*smaller, self.stages[len(smaller)]._replace(pool=pool, depth=pool)]
