"""`evaluate`: run every strategy on every topic, with a simulated user or a model as the judge."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from esir import limits
from esir.errors import InputError
from esir.evaluation.baseline import NAME as BASELINE
from esir.evaluation.baseline import Baseline, baseline_run
from esir.evaluation.examples import by_example
from esir.evaluation.metrics import NEED_QRELS, measure_name
from esir.evaluation.report import Report
from esir.evaluation.rounds import Round, StepScorer, TopicScores
from esir.evaluation.simulation import FixedRanking, Plan, Step, simulate_user
from esir.evaluation.traces import trace_queries
from esir.evaluation.truth import QrelsLike, TopicsLike, as_topics, ground_truth
from esir.formats.unique_names import UniqueNames
from esir.index import Index
from esir.records import Scope, Topic
from esir.review import Judge, Review
from esir.strategies import Strategy, get_strategy, name_of
from esir.strategies.rocchio import Rocchio

if TYPE_CHECKING:
    from pandas import DataFrame

Strategies = str | Strategy | Iterable[str | Strategy] | Mapping[str, str | Strategy]
Job = tuple[str, Topic]

MAPS, MOST_MAPS = 6, 50
BUDGET = 30
_ALWAYS = ("AP", "nDCG", "nDCG@10", "P@10", "Rprec", "RR", "SetP", "SetR", "SetF")


def evaluate(
    index: Index,
    topics: "TopicsLike | DataFrame",
    qrels: "QrelsLike | DataFrame | None" = None,
    *,
    label: str = "label",
    strategies: Strategies | None = None,
    rounds: int | None = None,
    page: int | None = None,
    protocol: str | None = None,
    judge: Judge | None = None,
    budget: int | None = None,
    baseline: "Baseline | DataFrame | None" = None,
    scheme: str | None = None,
    mode: str | None = None,
    depth: int = 1000,
    cutoff: int | None = None,
    measures: str | Iterable[str] = (),
    maps: int | None = None,
    progress: Callable[[Sequence[Job]], Iterable[Job]] = iter,
) -> Report:
    """Measure feedback: in each of 3 `rounds`, the qrels or the labels judge the next `page` of 10 unjudged results.

    `topics` and `qrels` are paths, objects or DataFrames. With no qrels, a document is relevant when its `label` field
    is the topic's label. `strategies` are names or objects, or a mapping that names them: by default rocchio and auto.

    With a `judge`, that model gives the feedback instead, on `budget` documents a topic. `protocol="similar"` scores
    `Index.similar` by example. `baseline` is what to compare with: a run, or a function from text to query DSL.

    Runs are `depth` long. Precision, recall, F1 and the confusion matrix take the first `cutoff` results: by default,
    all pages and one more. `measures` adds to the usual ones. `maps` topics get t-SNE plots. `progress` wraps the jobs,
    as `tqdm` does. No document or review is changed.
    """
    if not isinstance(index, Index):
        raise InputError(f"evaluate takes an open index, such as esir.open('news'), not {type(index).__name__}.")
    if qrels is not None and label != "label":
        raise InputError("label has no use beside qrels, which say what is relevant. Give one of them.")
    plan = _plan(protocol, judge, depth, rounds=rounds, page=page, budget=budget, maps=maps)
    if plan.protocol == "similar":
        _refuse("the similar protocol", strategies=strategies, scheme=scheme, mode=mode)
    maps = (MAPS if plan.has_user else 0) if maps is None else maps
    limits.check_whole("maps", maps, 0, MOST_MAPS)
    cutoff = _cutoff(cutoff, plan)
    shown = _measures(measures, plan, cutoff, has_qrels=qrels is not None)
    usual = ("rocchio", "auto") if plan.has_user else "auto"
    named = {} if plan.protocol == "similar" else _named(usual if strategies is None else strategies)
    if baseline is not None and BASELINE in named:
        raise InputError(f"a strategy is named {BASELINE!r}, which is the name that the baseline gets. Rename it.")

    corpus = index.corpus()
    truth = ground_truth(corpus, as_topics(topics), qrels, label)
    truth = by_example(corpus, truth) if plan.protocol == "similar" else truth
    names, against = list(named) or ["similar"], None
    if baseline is not None:
        given, whole = baseline_run(baseline, index, truth, plan.fetched)
        # A run that was saved to a depth of 100 must not lose for that alone.
        length = depth if whole else max(map(len, given.values())) or depth
        against = "nDCG@10" if plan.protocol == "similar" else "AP" if length >= depth else f"AP@{length}"
        names.append(BASELINE)
    hidden = [*_ALWAYS, *([] if qrels is None else ["Judged@10"]), *filter(None, [against])]
    scorer = StepScorer(plan.protocol, list(dict.fromkeys([*shown, *hidden])), cutoff, corpus.total())

    def start(name: str, topic: Topic) -> Review:
        itself = Scope().without([truth.query_documents[topic.id]]) if topic.id in truth.query_documents else None
        return index.review(topic.query, strategy=named[name], scheme=scheme, mode=mode, where=itself)

    def steps(name: str, topic: Topic) -> Iterator[Step]:
        if against and name == BASELINE:
            return simulate_user(FixedRanking(given[topic.id]), truth.qrels[topic.id], plan)
        if plan.protocol == "similar":
            return simulate_user(
                FixedRanking(index.similar(truth.query_documents[topic.id], k=depth).ids), truth.qrels[topic.id], plan
            )
        if judge is not None:
            return _with_judge(start(name, topic), judge, plan)
        return simulate_user(start(name, topic), truth.qrels[topic.id], plan)

    outcomes: dict[str, list[dict[str, TopicScores]]] = {name: [{} for _ in range(plan.rounds + 1)] for name in names}
    for name, topic in progress(list(product(names, truth.topics))):
        for scored, step in zip(outcomes[name], steps(name, topic), strict=True):
            if outcome := scorer.score(step, truth.qrels[topic.id]):
                scored[topic.id] = outcome
    results = {name: [Round(name, *numbered) for numbered in enumerate(outcomes[name])] for name in names}

    return Report(
        index=index.location,
        documents=corpus.total(),
        plan=plan,
        scheme=scheme,
        mode=mode,
        cutoff=cutoff,
        measures=shown,
        truth=truth,
        rocchios={name: it for name, it in named.items() if isinstance(it, Rocchio)},
        results=results,
        baseline_measure=against,
        traces=trace_queries(corpus, start, truth, {name: results[name] for name in named}, plan, maps) if maps else [],
    )


def _with_judge(review: Review, judge: Judge, plan: Plan) -> Iterator[Step]:
    first = list(review.ranking(plan.depth).ids)
    yield Step(first, first, {})
    yield Step(list(review.run(judge, budget=plan.page, k=plan.depth).ids), first, {})


def _plan(protocol: str | None, judge: Judge | None, depth: int, **given: int | None) -> Plan:
    rounds, page, budget, maps = given["rounds"], given["page"], given["budget"], given["maps"] or None
    if judge is not None:
        if not callable(judge):
            raise InputError(f"judge must be a function of a query and documents, not {judge!r:.60}.")
        _refuse("a judge", protocol=None if protocol == "judge" else protocol, rounds=rounds, page=page, maps=maps)
        limits.check_k(budget := BUDGET if budget is None else budget, "budget")
        return Plan(protocol="judge", rounds=1, page=budget, depth=depth)
    if budget is not None or protocol == "judge":
        raise InputError(f"{'budget' if protocol != 'judge' else 'that protocol'} needs a judge (--judge).")
    if protocol == "similar":
        _refuse("the similar protocol", rounds=rounds, page=page, maps=maps)
        return Plan(protocol=protocol, rounds=0, depth=depth)
    settings: dict[str, Any] = {"protocol": protocol, "rounds": rounds, "page": page}
    return Plan(depth=depth, **{name: value for name, value in settings.items() if value is not None})


def _refuse(setting: str, **arguments: object) -> None:
    if unused := [name for name, value in arguments.items() if value is not None]:
        raise InputError(f"{' and '.join(unused)} cannot be used with {setting}.")


def _cutoff(cutoff: int | None, plan: Plan) -> int:
    if cutoff is None:
        return min((plan.rounds + 1) * plan.page if plan.has_user else 10, plan.depth)
    limits.check_k(cutoff, "cutoff")
    if cutoff > plan.depth:
        raise InputError(
            f"cutoff is {cutoff:,}, but runs end at a depth of {plan.depth:,}. Raise depth, or lower cutoff."
        )
    return cutoff


def _measures(asked: str | Iterable[str], plan: Plan, cutoff: int, *, has_qrels: bool) -> list[str]:
    """The measures that tables show."""
    asked = list(map(measure_name, [asked] if isinstance(asked, str) else asked))
    if not has_qrels and (sparse := [name for name in asked if name.startswith(NEED_QRELS)]):
        raise InputError(f"{sparse[0]} needs qrels. Labels judge every document, so none is unjudged.")
    usual = ["AP", "nDCG" if plan.has_user else "nDCG@10", f"P@{cutoff}", f"R@{cutoff}", f"F1@{cutoff}"]
    return list(dict.fromkeys([*usual, *([f"Judged@{cutoff}", "Bpref"] if has_qrels else []), *asked]))


def _named(strategies: Strategies) -> dict[str, Strategy]:
    """Strategies by the names that tables show. A second of the same kind gets a number."""
    if isinstance(strategies, Mapping):
        named = {str(name): get_strategy(strategy) for name, strategy in strategies.items()}
    else:
        unique = UniqueNames("{}-{}")
        several = strategies if isinstance(strategies, Iterable) and not isinstance(strategies, str) else [strategies]
        named = {unique(name_of(strategy)): strategy for strategy in map(get_strategy, several)}
    if not named:
        raise InputError("name at least one strategy, such as 'rocchio'.")
    return named
