"""`evaluate`: run every strategy on every topic with a simulated user."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, product
from typing import TYPE_CHECKING

from esir import limits
from esir.errors import InputError
from esir.evaluation.journeys import gather
from esir.evaluation.metrics import measure_name
from esir.evaluation.report import Report
from esir.evaluation.rounds import Outcome, Round, Scorer
from esir.evaluation.simulation import Plan, play
from esir.evaluation.truth import QrelsLike, TopicsLike, as_topics, establish
from esir.index import Index
from esir.records import Topic
from esir.strategies import Strategy, get_strategy, name_of
from esir.strategies.rocchio import Rocchio

if TYPE_CHECKING:
    from esir.review import Review

Strategies = str | Strategy | Iterable[str | Strategy] | Mapping[str, str | Strategy]
Job = tuple[str, Topic]

MOST_MAPS = 50
_ALWAYS = ("AP", "nDCG", "nDCG@10", "P@10", "Rprec", "RR", "SetP", "SetR", "SetF")


def evaluate(
    index: Index,
    topics: TopicsLike,
    qrels: QrelsLike | None = None,
    *,
    label: str = "label",
    strategies: Strategies = ("rocchio", "auto"),
    rounds: int = 3,
    page: int = 10,
    protocol: str = "frozen",
    scheme: str | None = None,
    mode: str | None = None,
    depth: int = 1000,
    cutoff: int | None = None,
    measures: str | Iterable[str] = (),
    maps: int = 6,
    progress: Callable[[Sequence[Job]], Iterable[Job]] = iter,
) -> Report:
    """Measure feedback: each round, the qrels or the labels judge the next `page` unjudged results.

    `topics` and `qrels` are paths or objects. With no qrels, a document is relevant when its `label` field is the
    topic's label. `strategies` are names or objects, or a mapping that names them. Runs are `depth` long. Precision,
    recall, F1 and the confusion matrix take the first `cutoff` results: by default, all pages and one more.
    `measures` adds to the usual ones. `maps` topics get t-SNE plots. `progress` wraps the jobs, as `tqdm` does.
    Nothing is written to the index.
    """
    if not isinstance(index, Index):
        raise InputError(f"evaluate takes an open index, such as esir.open('news'), not {type(index).__name__}.")
    plan = Plan(protocol=protocol, rounds=rounds, page=page, depth=depth)
    limits.check_whole("maps", maps, 0, MOST_MAPS)
    cutoff = min((rounds + 1) * page, depth) if cutoff is None else cutoff
    limits.check_k(cutoff, "cutoff")
    if cutoff > depth:
        raise InputError(f"cutoff is {cutoff:,}, but runs end at a depth of {depth:,}. Raise depth, or lower cutoff.")
    asked = map(measure_name, [measures] if isinstance(measures, str) else measures)
    shown = list(dict.fromkeys(["AP", "nDCG", f"P@{cutoff}", f"R@{cutoff}", f"F1@{cutoff}", *asked]))
    named = _named(strategies)
    corpus = index.corpus()
    truth = establish(corpus, as_topics(topics), qrels, label)
    scorer = Scorer(protocol, list(dict.fromkeys([*shown, *_ALWAYS])), cutoff, len(corpus))

    def start(name: str, topic: Topic) -> "Review":
        return index.review(topic.query, strategy=named[name], scheme=scheme, mode=mode)

    outcomes: dict[str, list[dict[str, Outcome]]] = {name: [{} for _ in range(rounds + 1)] for name in named}
    for name, topic in progress(list(product(named, truth.topics))):
        grades = truth.qrels[topic.id]
        for scored, step in zip(outcomes[name], play(start(name, topic), grades, plan), strict=True):
            if outcome := scorer.score(step, grades):
                scored[topic.id] = outcome
    results = {name: [Round(name, *numbered) for numbered in enumerate(outcomes[name])] for name in named}

    return Report(
        index=index.location,
        documents=len(corpus),
        plan=plan,
        scheme=scheme,
        mode=mode,
        cutoff=cutoff,
        measures=shown,
        truth=truth,
        rocchios={name: it for name, it in named.items() if isinstance(it, Rocchio)},
        results=results,
        journeys=gather(corpus, start, truth, results, plan, maps),
    )


def _named(strategies: Strategies) -> dict[str, Strategy]:
    """Strategies by the names that tables show. A second of the same kind gets a number."""
    if isinstance(strategies, Mapping):
        named = {str(name): get_strategy(strategy) for name, strategy in strategies.items()}
    else:
        named = {}
        several = strategies if isinstance(strategies, Iterable) and not isinstance(strategies, str) else [strategies]
        for strategy in map(get_strategy, several):
            names = (name_of(strategy) + (f"-{number}" if number > 1 else "") for number in count(1))
            named[next(name for name in names if name not in named)] = strategy
    if not named:
        raise InputError("name at least one strategy, such as 'rocchio'.")
    return named
