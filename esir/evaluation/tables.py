"""A report's figures as rows of text, for terminals, notebooks and the page alike."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

from esir.evaluation.results import EvaluationResults
from esir.evaluation.rounds import Round
from esir.evaluation.truth import query_text

WHY_PROTOCOLS_DIFFER = (
    "Classic ranks everything anew, so it also takes credit for lifting the documents that the user has just marked "
    "and for sinking those they rejected. Frozen leaves those where they were shown, so its gain is all from documents "
    "that the user had not seen, and it is the figure to quote. The gap is widest where topics have few "
    "relevant documents."
)


class TextTable(NamedTuple):
    """A header and rows of the same width."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def by_round(report: EvaluationResults) -> TextTable:
    """Each strategy's measures and confusion matrix in each round."""
    residual = report.protocol == "residual"
    measures = map(_heading, report.measures)
    header = ["strategy", "round", *(["topics", "MAP unaided"] if residual else []), *measures, "TP", "FP", "FN", "TN"]
    rows = [
        [
            name,
            str(round.number),
            *([f"{len(round.topics):,}", _mean(round, round.baseline)] if residual else []),
            *(_mean(round, round.mean(measure)) for measure in report.measures),
            *(f"{count:,}" for count in astuple(round.confusion)),
        ]
        for name, rounds in report.results.items()
        for round in (rounds if residual or name in report.strategies else rounds[:1])
    ]
    return TextTable(header, rows)


def _heading(measure: str) -> str:
    return f"M{measure}" if measure.startswith("AP") else measure


def _mean(round: Round, value: float) -> str:
    return f"{value:.4f}" if round.topics else "-"


def confusion_note(report: EvaluationResults) -> str:
    """How to read the last columns of `by_round`."""
    note = f"TP, FP, FN and TN take each topic's first {report.cutoff:,} results as returned, and are sums over topics."
    return note + (" MAP unaided is the first query's, on the same remainder." if report.protocol == "residual" else "")


def test_note(report: EvaluationResults) -> str:
    """How to read `comparisons`."""
    unit = "topics, each the mean of its examples" if report.protocol == "similar" else "topics"
    return f"p is from a paired t-test over {unit}; significant means p < 0.05 after Holm's correction."


def comparisons(report: EvaluationResults) -> TextTable:
    """The differences after the last round, with wins and losses by topic."""
    rows = [
        [
            each.strategy,
            each.against,
            _heading(each.measure),
            f"{each.difference:+.4f}",
            *(f"{count:,}" for count in (each.wins, each.ties, each.losses)),
            "-" if each.p_value is None else f"{each.p_value:.4f}" if each.p_value >= 1e-4 else "<0.0001",
            "yes" if each.significant else "no",
        ]
        for each in report.comparisons
    ]
    return TextTable(["strategy", "against", "measure", "change", "wins", "ties", "losses", "p", "significant"], rows)


def by_topic(report: EvaluationResults) -> TextTable:
    """Each topic's AP in the first round and the last."""
    shown = [round for rounds in report.results.values() for round in rounds[:: report.plan.rounds or 1]]
    rows = [
        [
            topic.id,
            query_text(topic, 200),
            f"{sum(grade >= 1 for grade in report.truth.qrels[topic.id].values()):,}",
            *(f"{each.topics[topic.id].scores['AP']:.4f}" if topic.id in each.topics else "-" for each in shown),
        ]
        for topic in report.truth.topics
    ]
    return TextTable(["topic", "query", "relevant", *(f"{each.strategy} {each.number}" for each in shown)], rows)


def side_by_side(*reports: EvaluationResults) -> TextTable:
    """The first strategy's MAP in each round, under each report's protocol."""
    rows = [
        [str(number), *(f"{report.mean(round=number):.4f}" for report in reports)]
        for number in range(reports[0].plan.rounds + 1)
    ]
    return TextTable(["round", *(f"MAP, {report.protocol}" for report in reports)], rows)
