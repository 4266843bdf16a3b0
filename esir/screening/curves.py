"""The recall curve: how many relevant records had been found after each amount of reading."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from esir.formats.files import FilePath

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve = list[tuple[int, int]]
_BLOCKS = " ▁▂▃▄▅▆▇█"


def corners(relevant: Sequence[bool]) -> Curve:
    """(screened, found) at the start, at each find, and at the end."""
    finds = [screened for screened, is_relevant in enumerate(relevant, 1) if is_relevant]
    points = [(0, 0), *((screened, found) for found, screened in enumerate(finds, 1))]
    return points if points[-1][0] == len(relevant) else [*points, (len(relevant), len(finds))]


def text_chart(curve: Curve, width: int = 60, height: int = 5) -> str:
    """The curve in block characters, for a terminal."""
    screened, found = curve[-1]
    width = min(width, screened)
    heights = [max(n for at, n in curve if at * width <= column * screened) for column in range(1, width + 1)]
    eighths = [round(8 * height * n / max(found, 1)) for n in heights]
    labels = {height - 1: f"{found:,} included", 0: "0"}
    margin = len(labels[height - 1])
    lines = [
        f"{labels.get(row, ''):>{margin}} │" + "".join(_BLOCKS[min(max(n - 8 * row, 0), 8)] for n in eighths)
        for row in reversed(range(height))
    ]
    return "\n".join([*lines, f"{'':>{margin}} └{'─' * width} {screened:,} screened"])


def save_chart(curve: Curve, records: int, path: FilePath, *, marks: Sequence[tuple[int, str]] = ()) -> Path:
    """The curve as a PNG, SVG or PDF file, with a labelled upright line at each of `marks`."""
    from esir.evaluation.page import COLOURS, INK, save_figure

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.step(*zip(*curve, strict=True), where="post", label="included so far")
        axes.plot([0, records], [0, curve[-1][1]], ":", color=INK, linewidth=1, label="the same in random order")
        for (screened, label), colour in zip(marks, COLOURS[1:], strict=False):
            axes.axvline(screened, color=colour, linestyle="--", linewidth=1.2, label=f"{label}: {screened:,}")
        axes.set(xlabel=f"records screened, of {records:,}", ylabel="records included", xlim=(0, max(records, 1)))
        axes.set_ylim(0, max(curve[-1][1], 1) * 1.05)
        axes.locator_params(integer=True)
        figure.legend(loc="outside upper center", ncols=2)

    return save_figure(draw, path)
