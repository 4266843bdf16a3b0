"""The result of an evaluation: figures to read in code, print, or save."""

import html
import json
import operator
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from esir.errors import InputError
from esir.evaluation import tables
from esir.evaluation.journeys import Journey
from esir.evaluation.metrics import RECALL_LEVELS
from esir.evaluation.rounds import Round
from esir.evaluation.significance import Comparison, compare
from esir.evaluation.simulation import PROTOCOLS, Plan, grades_in_play
from esir.evaluation.truth import Truth
from esir.formats import write_qrels, write_run
from esir.formats.files import FilePath, expand_home, make_folder
from esir.records import Qrels, Run
from esir.records.table import counted, html_table, printable, text_table
from esir.strategies.rocchio import Rocchio

_FORMAT = 1


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Report:
    """Every strategy's scores in every round. It holds all that it needs, so the index may be closed."""

    index: str
    documents: int
    plan: Plan
    scheme: str | None
    mode: str | None
    cutoff: int
    measures: Sequence[str]
    """Those that tables show. `mean` and `to_dict` know a few more."""
    truth: Truth
    rocchios: Mapping[str, Rocchio]
    """The strategies that are Rocchio's, by name."""
    results: Mapping[str, Sequence[Round]]
    journeys: Sequence[Journey]

    @property
    def protocol(self) -> str:
        """`frozen`, `residual` or `classic`."""
        return self.plan.protocol

    @property
    def left_out(self) -> Sequence[str]:
        """The ids of topics that were not scored, because nothing is judged for them."""
        return self.truth.left_out

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """After the last round: each strategy against no feedback, and against the others."""
        return compare([rounds[-1] for rounds in self.results.values()])

    @property
    def summary(self) -> str:
        """What was measured, in a line."""
        options = "".join(f", {value}" for value in (self.scheme, self.mode) if value)
        return (
            f"{counted(len(self.truth.topics), 'topic')}, {counted(self.documents, 'document')}, "
            f"{counted(self.plan.rounds, 'round')} of {counted(self.plan.page, 'judgment')}, "
            f"{self.protocol} protocol{options}"
        )

    @property
    def notes(self) -> list[str]:
        """What to know before trusting the figures."""
        notes = list(self.truth.notes)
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
            topic: dict(grades_in_play(self.truth.qrels[topic], outcome.judged, self.protocol))
            for topic, outcome in self.at(strategy=strategy, round=round).topics.items()
        }

    def save_run(self, path: FilePath, *, strategy: str | None = None, round: int = -1) -> Path:
        """Write a TREC run file, whose tag names the strategy, the protocol and the round."""
        write_run(path, self.run(strategy=strategy, round=round), self._tag(self.at(strategy=strategy, round=round)))
        return expand_home(path)

    def save_runs(self, folder: FilePath) -> list[Path]:
        """Write every strategy's run for every round, each with the qrels that give its scores, into a folder."""
        made, paths = make_folder(folder), []
        for each in (each for rounds in self.results.values() for each in rounds):
            stem = made / self._tag(each)
            paths.append(self.save_run(f"{stem}.run", strategy=each.strategy, round=each.number))
            paths.append(Path(f"{stem}.qrels"))
            write_qrels(paths[-1], self.qrels(strategy=each.strategy, round=each.number))
        return paths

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
            "topics": [asdict(topic) for topic in self.truth.topics],
            "left_out": list(self.left_out),
            "notes": self.notes,
            "recall_levels": list(RECALL_LEVELS),
            "strategies": {name: list(map(_round_as_dict, rounds)) for name, rounds in self.results.items()},
            "comparisons": list(map(asdict, self.comparisons)),
        }

    def to_json(self) -> str:
        """`to_dict` as JSON."""
        return json.dumps(self.to_dict(), ensure_ascii=False, default=operator.index)  # numpy's integers

    def to_html(self, *, beside: "Report | None" = None) -> str:
        """One page that needs no other file. `beside` adds the MAP of the same experiment under another protocol."""
        from esir.evaluation.presentation import report_html

        return report_html(self, beside)

    def save(self, path: FilePath, *, beside: "Report | None" = None) -> Path:
        """Write the HTML report or, to a name that ends in `.json`, the figures."""
        from esir.evaluation.page import save_text

        check_report_name(path)
        return save_text(path, self.to_json() if Path(path).suffix.lower() == ".json" else self.to_html(beside=beside))

    def __repr__(self) -> str:
        parts = [f"{self.summary}\n{PROTOCOLS[self.protocol]}", *(text_table(*table) for table in self._tables())]
        return "\n\n".join([*parts, "\n".join(map(printable, self._footnotes()))])

    def _repr_html_(self) -> str:
        heading = f"<p><b>{html.escape(self.summary)}</b><br>{PROTOCOLS[self.protocol]}</p>"
        footnotes = "<br>".join(map(html.escape, self._footnotes()))
        return f"{heading}{''.join(html_table(*table) for table in self._tables())}<p>{footnotes}</p>"

    def _tables(self) -> list[tables.Table]:
        return [table for table in (tables.by_round(self), tables.comparisons(self)) if table.rows]

    def _footnotes(self) -> list[str]:
        return [tables.confusion_note(self), *([tables.TEST_NOTE] if self.comparisons else []), *self.notes]

    def _tag(self, round: Round) -> str:
        return f"{quote(round.strategy, safe='')}.{self.protocol}.round{round.number}"


def check_report_name(path: FilePath) -> None:
    """Refuse a name that promises a format which a report does not have."""
    if Path(path).suffix.lower() not in (".html", ".htm", ".json", ""):
        raise InputError(f"{path}: a report's name must end in .html, or in .json for the figures alone.")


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
