"""Turn a report into what its page's template shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from esir.errors import InputError
from esir.evaluation import charts, tables
from esir.evaluation.maps import ANCHORS, MapPoint, Point, locate
from esir.evaluation.page import figure_html, render
from esir.evaluation.results import EvaluationResults
from esir.evaluation.simulation import PROTOCOLS
from esir.evaluation.traces import QueryState, QueryTrace
from esir.evaluation.truth import query_text
from esir.records import Topic
from esir.records.table import counted


@dataclass(frozen=True, slots=True)
class Panel:
    """One round's plot: the judged documents, and the query's path so far."""

    average_precision: float | None
    judged: Sequence[tuple[MapPoint, bool]]
    path: Sequence[Point]
    words: Sequence[str]


@dataclass(frozen=True, slots=True)
class TopicMap:
    """One topic's documents, each with whether it is relevant, and every strategy's panels."""

    topic: Topic
    places: Sequence[tuple[MapPoint, bool]]
    panels: Mapping[str, Sequence[Panel]]


def report_html(report: EvaluationResults, beside: EvaluationResults | None) -> str:
    """The whole page."""
    if beside and (beside.plan.rounds, list(beside.results)) != (report.plan.rounds, list(report.results)):
        raise InputError("the report beside this one must have the same strategies and the same number of rounds.")
    reports = [report, beside] if beside else [report]
    return render(
        "esir.evaluation",
        "evaluation.html",
        report=report,
        beside=beside,
        tables=tables,
        counted=counted,
        query_text=query_text,
        protocols=PROTOCOLS,
        anchors=ANCHORS,
        map_chart=report.plan.rounds
        and figure_html(partial(charts.map_by_round, reports), "MAP by round", size=(5.2, 3.0)),
        curves={
            name: figure_html(
                partial(charts.precision_recall, rounds if name in report.strategies else rounds[:1]),
                f"Precision and recall, {name}",
                size=(5.2, 3),
            )
            for name, rounds in report.results.items()
        },
        gains={
            name: figure_html(partial(charts.gains, rounds[-1]), f"Change in AP by topic, {name}", size=(10.4, 2.4))
            for name, rounds in report.strategies.items()
            if report.plan.rounds
        },
        topic_maps=[_topic_map(report, trace) for trace in report.traces],
    )


def _topic_map(report: EvaluationResults, trace: QueryTrace) -> TopicMap:
    places = trace.sample.layout()
    grades = report.truth.qrels[trace.topic.id]

    def panels(name: str, states: Sequence[QueryState]) -> list[Panel]:
        path = [locate(places, state.best) for state in states]
        outcomes = [round.topics.get(trace.topic.id) for round in report.results[name]]
        return [
            Panel(
                outcome.scores["AP"] if outcome else None,
                [(place, state.judged[place.id]) for place in places if place.id in state.judged],
                [point for point in path[: number + 1] if point],
                state.words,
            )
            for number, (state, outcome) in enumerate(zip(states, outcomes, strict=True))
        ]

    return TopicMap(
        trace.topic,
        [(place, grades.get(place.id, 0) >= 1) for place in places],
        {name: panels(name, states) for name, states in trace.states.items()},
    )
