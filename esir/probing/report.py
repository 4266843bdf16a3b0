"""The experiment's HTML report."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from esir.evaluation.page import COLOURS, INK, figure_html, render, save_text
from esir.formats.files import FilePath
from esir.probing.classifier import FOLDS, SHUFFLES, Scores
from esir.probing.results import Results, Variant
from esir.records.table import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CONCEPTS_SHOWN = 8


def save_report(results: Results, path: FilePath) -> Path:
    """Write one page that needs no other file."""
    figures = []
    if results.removed:
        figures.append(figure_html(partial(_draw_shares, results), "F1 against the share of removals put back"))
    compared = [condition for condition in results.conditions if not condition.share]
    figures.append(figure_html(partial(_draw_conditions, compared), "F1 of each set of vectors beside its controls"))
    removed = results.removed
    most = [] if removed is None else (Counter(removed.positive) + Counter(removed.negative)).most_common()
    page = render(
        "esir.probing",
        "probe.html",
        results=results,
        removed=removed,
        figures=figures,
        most=most[:_CONCEPTS_SHOWN],
        folds=FOLDS,
        shuffles=SHUFFLES,
    )
    return save_text(path, page)


def _f1(series: Iterable[Scores], predictor: str) -> tuple[list[float], list[float]]:
    spreads = [scores.predictors[predictor].spread() for scores in series]
    return [spread.mean for spread in spreads], [spread.sd or 0.0 for spread in spreads]


def _draw_shares(results: Results, figure: "Figure") -> None:
    axes = figure.subplots()
    untouched = results.conditions[0].scores
    curve = {100 * condition.share: condition.scores for condition in results.conditions if condition.share is not None}
    # With everything put back the corpus is the untouched one, so the curve always has both its ends.
    curve.setdefault(100, untouched)
    for predictor, colour in (("probe", COLOURS[0]), ("shuffled labels", COLOURS[1])):
        means, sds = _f1(curve.values(), predictor)
        axes.errorbar(list(curve), means, sds, color=colour, marker="o", capsize=3, elinewidth=1, label=predictor)
    axes.axhline(untouched.always_yes.spread().mean, color=INK, linestyle="--", linewidth=1.2, label="always yes")
    axes.axhline(untouched.probe.spread().mean, color=COLOURS[2], linestyle=":", linewidth=1.5, label="untouched")
    axes.set(xlabel="Removals put back (%)", ylabel="F1", ylim=(0, 1.05), xlim=(-4, 104))
    figure.legend(loc="outside upper center", ncols=4, columnspacing=1.2)


def _draw_conditions(conditions: list[Variant], figure: "Figure") -> None:
    axes = figure.subplots()
    colours = {"probe": COLOURS[0], "shuffled labels": COLOURS[1], "always yes": INK}
    for offset, (predictor, colour) in enumerate(colours.items(), -1):
        means, sds = _f1([condition.scores for condition in conditions], predictor)
        places = [row + offset * 0.26 for row in range(len(conditions))]
        axes.barh(places, means, 0.24, xerr=sds, color=colour, ecolor=INK, error_kw={"lw": 1}, label=predictor)
    axes.set_yticks(range(len(conditions)), [printable(condition.name, 22) for condition in conditions])
    axes.set(xlabel="F1", xlim=(0, 1.05), ylim=(len(conditions) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    figure.legend(loc="outside upper center", ncols=3)
