"""What the report's maps show of a few topics, gathered while the index is open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from esir.corpus import Corpus
from esir.evaluation.examples import evenly_spaced
from esir.evaluation.maps import ANCHORS, MapSample
from esir.evaluation.rounds import Round
from esir.evaluation.simulation import Plan, simulate_user
from esir.evaluation.truth import GroundTruth
from esir.records import Topic
from esir.strategies import Expanding

if TYPE_CHECKING:
    from esir.review import Review

_WORDS = 8
_EACH_KIND = 70
_MOST_DOCUMENTS = 600


@dataclass(frozen=True, slots=True)
class QueryState:
    """A query in one round: its best results, what had been judged, and its strongest words."""

    best: Sequence[str]
    judged: Mapping[str, bool]
    words: Sequence[str]


@dataclass(frozen=True, slots=True)
class QueryTrace:
    """One topic's documents, and where each strategy's query stands among them in each round."""

    topic: Topic
    sample: MapSample
    states: Mapping[str, Sequence[QueryState]]


def trace_queries(
    corpus: Corpus,
    start: "Callable[[str, Topic], Review]",
    truth: GroundTruth,
    results: Mapping[str, Sequence[Round]],
    plan: Plan,
    count: int,
) -> list[QueryTrace]:
    """Traces of `count` topics, evenly spaced from the one that feedback helped most to the one it helped least."""
    leading = next(iter(results.values()))
    gains = {topic: outcome.gain for round in leading for topic, outcome in round.topics.items()}
    traces = []
    for topic in evenly_spaced(sorted(truth.topics, key=lambda topic: -gains[topic.id]), count):
        grades = truth.qrels[topic.id]
        states = {name: _replay(start(name, topic), grades, plan) for name in results}
        ids = [id for path in states.values() for state in path for id in (*state.best, *state.judged)]
        ids += evenly_spaced(sorted(id for id, grade in grades.items() if grade >= 1), _EACH_KIND)
        ids += evenly_spaced([id for id in leading[0].topics[topic.id].run if grades.get(id, 0) < 1], _EACH_KIND)
        # Other topics' results stand in for the rest of the collection, which may be too large to list.
        ids += evenly_spaced([id for other in leading[0].topics.values() for id in other.run[:50]], _EACH_KIND)
        traces.append(QueryTrace(topic, MapSample.of(corpus, list(dict.fromkeys(ids))[:_MOST_DOCUMENTS]), states))
    return traces


def _replay(review: "Review", grades: Mapping[str, int], plan: Plan) -> list[QueryState]:
    """Run a topic again under the classic protocol, which shows where the query itself points."""
    states = []
    for step in simulate_user(review, grades, replace(plan, protocol="classic", depth=ANCHORS)):
        words = []
        if isinstance(review.strategy, Expanding):
            query = review.expansion()
            words = [query.word(term) for term, _ in query.strongest(_WORDS)]
        states.append(QueryState(step.run, step.judged, words))
    return states
