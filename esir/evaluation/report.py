"""An evaluation's results as text, as a page and as files."""

import html
import json
import operator
from pathlib import Path
from urllib.parse import quote

from esir.errors import InputError
from esir.evaluation import tables
from esir.evaluation.results import EvaluationResults
from esir.evaluation.rounds import Round
from esir.formats import write_qrels, write_run
from esir.formats.files import FilePath, expand_home, make_folder
from esir.records.table import html_table, printable, text_table


class Report(EvaluationResults):
    """Results that can be printed and saved."""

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
        if Path(path).suffix.lower() != ".json":
            return save_text(path, self.to_html(beside=beside))
        if beside is not None:
            raise InputError("beside is for the HTML report. Save each report's JSON by itself.")
        return save_text(path, self.to_json())

    def __repr__(self) -> str:
        parts = [f"{self.summary}\n{self.plan.description}", *(text_table(*table) for table in self._tables())]
        return "\n\n".join([*parts, "\n".join(map(printable, self._footnotes()))])

    def _repr_html_(self) -> str:
        heading = f"<p><b>{html.escape(self.summary)}</b><br>{self.plan.description}</p>"
        footnotes = "<br>".join(map(html.escape, self._footnotes()))
        return f"{heading}{''.join(html_table(*table) for table in self._tables())}<p>{footnotes}</p>"

    def _tables(self) -> list[tables.TextTable]:
        return [table for table in (tables.by_round(self), tables.comparisons(self)) if table.rows]

    def _footnotes(self) -> list[str]:
        return [tables.confusion_note(self), *([tables.test_note(self)] if self.comparisons else []), *self.notes]

    def _tag(self, round: Round) -> str:
        return f"{quote(round.strategy, safe='')}.{self.protocol}.round{round.number}"


def check_report_name(path: FilePath) -> None:
    """Refuse a name that promises a format which a report does not have."""
    if Path(path).suffix.lower() not in (".html", ".htm", ".json", ""):
        raise InputError(f"{path}: a report's name must end in .html, or in .json for the figures alone.")
