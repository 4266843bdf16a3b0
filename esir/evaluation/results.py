"""What an evaluation measured, as figures to read in code."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from esir.errors import InputError
from esir.evaluation.metrics import RECALL_LEVELS
from esir.evaluation.rounds import Round
from esir.evaluation.significance import Comparison, compare
from esir.evaluation.simulation import Plan, remaining_grades
from esir.evaluation.traces import QueryTrace
from esir.evaluation.truth import GroundTruth
from esir.records import Qrels, Run
from esir.records.table import counted
from esir.strategies.rocchio import Rocchio
from esir.threads import lazy

_FORMAT = 1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class EvaluationResults:
    """Every strategy's scores in every round. It holds all that it needs, so the index may be closed."""

    index: str
    documents: int
    plan: Plan
    scheme: str | None
    mode: str | None
    cutoff: int
    measures: Sequence[str]
    """Those that tables show. `mean` and `to_dict` know a few more."""
    truth: GroundTruth
    rocchios: Mapping[str, Rocchio]
    """The strategies that are Rocchio's, by name."""
    results: Mapping[str, Sequence[Round]]
    """By strategy. A baseline comes last."""
    baseline_measure: str | None
    """The measure by which strategies are compared with the baseline, or None if there is no baseline."""
    traces: Sequence[QueryTrace]

    @property
    def protocol(self) -> str:
        """`frozen`, `residual`, `classic`, `judge` or `similar`."""
        return self.plan.protocol

    @property
    def left_out(self) -> Sequence[str]:
        """The ids of topics that were not scored, because too little is judged for them."""
        return self.truth.left_out

    @property
    def strategies(self) -> Mapping[str, Sequence[Round]]:
        """`results` without the baseline."""
        return dict(list(self.results.items())[:-1]) if self.baseline_measure else self.results

    @lazy
    def comparisons(self) -> list[Comparison]:
        """After the last round: each strategy against no feedback, the others, and the baseline."""
        last = [rounds[-1] for rounds in self.results.values()]
        baseline = (last.pop(), self.baseline_measure) if self.baseline_measure else None
        return compare(last, baseline, self.truth.parents)

    @property
    def summary(self) -> str:
        """What was measured, in a line."""
        topics, work = counted(len(self.truth.topics), "topic"), counted(self.plan.page, "judgment")
        if self.protocol == "similar":
            topics, work = (
                counted(len(set(self.truth.parents.values())), "topic"),
                counted(len(self.truth.topics), "example"),
            )
        elif self.protocol == "judge":
            work = f"a budget of {work}"
        else:
            work = f"{counted(self.plan.rounds, 'round')} of {work}"
        options = "".join(f", {value}" for value in (self.scheme, self.mode) if value)
        return f"{topics}, {counted(self.documents, 'document')}, {work}, {self.protocol} protocol{options}"

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the figures."""
        notes = list(self.truth.notes)
        if self.baseline_measure and (length := self.baseline_measure.partition("AP@")[2]):
            notes.append(f"The baseline ranks at most {length} documents, so it is compared by AP@{length}.")
        if "Bpref" in self.measures and not any(0 in grades.values() for grades in self.truth.qrels.values()):
            notes.append("The qrels give no document the grade 0, so Bpref is only the recall of the whole run.")
        for name, it in self.rocchios.items():
            if it != Rocchio():
                notes.append(f"{name} has α = {it.alpha:g}, β = {it.beta:g}, γ = {it.gamma:g} and {it.terms:,} terms.")
        for name, rounds in self.results.items():
            if empty := sum(not outcome.run for outcome in rounds[0].topics.values()):
                notes.append(f"{name} found nothing for {counted(empty, 'topic')}, scored as 0.")
            if spent := len(rounds[0].topics) - len(rounds[-1].topics):
                notes.append(f"{name} had nothing left to find for {counted(spent, 'topic')}, dropped from then.")
        return notes

    def at(self, *, strategy: str | None = None, round: int = -1) -> Round:
        """One strategy's round: by default the first strategy's last."""
        name = next(iter(self.results)) if strategy is None else strategy
        if name not in self.results:
            raise InputError(f"the report has no strategy {name!r}. It has {', '.join(self.results)}.")
        if round not in range(-self.plan.rounds - 1, self.plan.rounds + 1):
            raise InputError(f"the report has rounds 0 to {self.plan.rounds}, not {round!r}.")
        return self.results[name][round]

    def mean(self, measure: str = "AP", *, strategy: str | None = None, round: int = -1) -> float:
        """A measure's mean over topics. With no arguments: the first strategy's MAP after the last round."""
        return self.at(strategy=strategy, round=round).mean(measure)

    def run(self, *, strategy: str | None = None, round: int = -1) -> Run:
        """The rankings that were scored."""
        return {topic: list(each.run) for topic, each in self.at(strategy=strategy, round=round).topics.items()}

    def qrels(self, *, strategy: str | None = None, round: int = -1) -> Qrels:
        """The grades that they were scored against. Only `residual` changes them from round to round."""
        return {
            topic: dict(remaining_grades(self.truth.qrels[topic], outcome.judged, self.protocol))
            for topic, outcome in self.at(strategy=strategy, round=round).topics.items()
        }

    def to_dict(self) -> dict[str, Any]:
        """All figures, by strategy, round and topic, as plain values."""
        return {
            "version": _FORMAT,
            "index": self.index,
            "documents": self.documents,
            **asdict(self.plan),
            "scheme": self.scheme,
            "mode": self.mode,
            "cutoff": self.cutoff,
            "baseline_measure": self.baseline_measure,
            "topics": [asdict(topic) for topic in self.truth.topics],
            "left_out": list(self.left_out),
            "notes": self.notes,
            "recall_levels": list(RECALL_LEVELS),
            "strategies": {name: list(map(_round_as_dict, rounds)) for name, rounds in self.results.items()},
            "comparisons": list(map(asdict, self.comparisons)),
        }


def _round_as_dict(round: Round) -> dict[str, Any]:
    by_topic = {topic: dict(outcome.scores) for topic, outcome in round.topics.items()}
    return {
        "round": round.number,
        "MAP": round.mean("AP"),
        "MAP_without_feedback": round.baseline,
        "means": {name: round.mean(name) for name in next(iter(by_topic.values()), {})},
        "confusion": asdict(round.confusion),
        "precision_at_recall": round.curve,
        "by_topic": by_topic,
    }
