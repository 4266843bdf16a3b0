"""The report's plots. Each function draws on an empty figure."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from esir.evaluation.metrics import RECALL_LEVELS
from esir.evaluation.page import COLOURS, INK
from esir.evaluation.results import EvaluationResults
from esir.evaluation.rounds import Round
from esir.records.table import printable

_MOST_LABELS = 8
_MOST_NAMED_TOPICS = 30


def map_by_round(reports: Sequence[EvaluationResults], figure: Figure) -> None:
    """A line for each strategy: solid for the first report, and dashed for those beside it."""
    axes = figure.subplots()
    lines, names = [], []
    for report, style in zip(reports, ("o-", "s--"), strict=False):
        for (name, rounds), colour in zip(report.results.items(), cycle(COLOURS)):
            values = [round.mean() for round in rounds if round.topics]
            lines += axes.plot(values, style, color=colour, markersize=5, alpha=1 if report is reports[0] else 0.5)
            names.append(printable(name, 30) + (f", {report.protocol}" if report.plan.has_user else ""))
            if report.protocol == "residual" and name in report.strategies:
                lines += axes.plot([round.baseline for round in rounds if round.topics], ":", color=colour)
                names.append(f"{printable(name, 30)}, no feedback")
            if report is reports[0] and len(report.results) == 1 and len(values) <= _MOST_LABELS:
                for point in enumerate(values):
                    axes.annotate(f"{point[1]:.3f}", point, (9, -15), textcoords="offset points", ha="center")
    axes.set(
        xlabel="Without and with the judge" if reports[0].protocol == "judge" else "Rounds of feedback", ylabel="MAP"
    )
    axes.margins(x=0.07, y=0.15)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(lines, names)


def precision_recall(rounds: Sequence[Round], figure: Figure) -> None:
    """A curve for each round: grey with no feedback, and from green to violet with it."""
    axes = figure.subplots()
    shades = LinearSegmentedColormap.from_list("rounds", [COLOURS[2], COLOURS[0], COLOURS[3]])
    last = len(rounds) - 1
    for round in (round for round in rounds if round.topics):
        named = round.number in (0, last) or len(rounds) <= _MOST_LABELS
        axes.plot(
            RECALL_LEVELS,
            round.curve,
            "-" if round.number else "--",
            color=shades((round.number - 1) / max(last - 1, 1)) if round.number else INK,
            linewidth=2.2 if round.number == last else 1.5,
            label=f"Round {round.number}: MAP {round.mean():.3f}" if named else None,
        )
    axes.set(xlabel="Recall", ylabel="Interpolated precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend()


def gains(round: Round, figure: Figure) -> None:
    """A bar for each topic, from the greatest gain in AP to the greatest loss."""
    axes = figure.subplots()
    ordered = sorted(round.topics, key=lambda topic: -round.topics[topic].gain)
    values = [round.topics[topic].gain for topic in ordered]
    if len(ordered) <= _MOST_NAMED_TOPICS:
        axes.bar(range(len(values)), values, color=[COLOURS[2 if value >= 0 else 4] for value in values])
        axes.set_xticks(range(len(values)), [printable(topic, 12) for topic in ordered], rotation=90)
    else:
        # Two shapes draw far faster than a bar for each of thousands of topics.
        axes.stairs([max(value, 0) for value in values], fill=True, color=COLOURS[2])
        axes.stairs([min(value, 0) for value in values], fill=True, color=COLOURS[4])
        axes.set_xlabel("Topics, by gain")
    axes.axhline(0, color=INK, linewidth=0.8)
    axes.set_ylabel("Change in AP")
    axes.margins(x=0.01)
    axes.grid(False, axis="x")
