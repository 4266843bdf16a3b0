"""The PRISMA 2020 flow diagram for a new review that searched databases."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from esir.formats.files import FilePath
from esir.screening.prisma import Prisma

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# All lengths are in inches.
_LEFT, _RIGHT, _BOX, _WIDTH = 0.65, 4.15, 3.05, 7.3
_LINE, _PADDING, _GAP, _MARGIN, _BAND = 0.18, 0.16, 0.35, 0.1, 0.36
_CHARACTERS = 38
_FEWEST_LINES = {"Identification": 5, "Screening": 1, "Included": 3}  # room for the name of the phase
_Row = tuple[str, list[str], list[str]]


def save_diagram(prisma: Prisma, path: FilePath) -> Path:
    """Write the diagram as SVG, PNG or PDF."""
    from esir.evaluation.page import save_figure

    return save_figure(lambda figure: _draw(figure, _rows(prisma)), path)


def _rows(counts: Prisma) -> list[_Row]:
    """Each row's phase, the box in the main flow, and the box of what leaves it."""

    def line(label: str, count: int) -> list[str]:
        return textwrap.wrap(f"{label} (n\xa0=\xa0{count:,})", _CHARACTERS, subsequent_indent="   ")

    def lines(parts: dict[str, int], indent: str = "") -> list[str]:
        return [indent + text for label, count in parts.items() if count for text in line(label, count)]

    removed = [
        *line("Duplicate records removed", counts.duplicates),
        *lines({"Records not screened": counts.unscreened}),
    ]
    undecided = lines({"Records marked maybe": counts.maybe, "Records in conflict": counts.conflicts})
    return [
        (
            "Identification",
            [*line("Records identified", counts.identified), *lines(counts.databases, "   ")],
            ["Records removed before screening:", *removed],
        ),
        ("Screening", line("Records screened", counts.screened), line("Records excluded", counts.excluded) + undecided),
        (
            "Screening",
            line("Reports sought for retrieval", counts.sought),
            line("Reports not retrieved", counts.not_retrieved) + lines({"Reports still to assess": counts.unassessed}),
        ),
        (
            "Screening",
            line("Reports assessed for eligibility", counts.assessed),
            line("Reports excluded", counts.assessed - counts.studies) + lines(counts.reasons, "   "),
        ),
        ("Included", line("Studies included in review", counts.studies), []),
    ]


def _draw(figure: "Figure", rows: list[_Row]) -> None:
    heights = [max(len(main), len(side), _FEWEST_LINES[phase]) * _LINE for phase, main, side in rows]
    heights = [height + 2 * _PADDING for height in heights]
    total = sum(heights) + len(rows) * _GAP + _BAND + _MARGIN
    figure.set_layout_engine("none")
    figure.set_size_inches(_WIDTH, total)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _WIDTH), ylim=(total, 0))
    axes.set_axis_off()
    heading = "Identification of studies via databases and registers"
    _box(axes, (_LEFT, _MARGIN, _RIGHT + _BOX - _LEFT, _BAND), heading, "#fde9b8")

    top, phases = _BAND + _GAP, dict[str, tuple[float, float]]()
    for number, ((phase, main, side), height) in enumerate(zip(rows, heights, strict=True)):
        _box(axes, (_LEFT, top, _BOX, height), "\n".join(main))
        if number:
            _arrow(axes, (_LEFT + _BOX / 2, top - _GAP), (_LEFT + _BOX / 2, top))
        if side:
            _box(axes, (_RIGHT, top, _BOX, height), "\n".join(side))
            _arrow(axes, (_LEFT + _BOX, top + height / 2), (_RIGHT, top + height / 2))
        phases[phase] = (phases.get(phase, (top,))[0], top + height)
        top += height + _GAP
    for phase, (start, end) in phases.items():
        _box(axes, (_MARGIN, start, _BAND, end - start), phase, "#cfe2f5")


def _box(axes: "Axes", place: tuple[float, float, float, float], text: str, band: str | None = None) -> None:
    """A box of counts or, with a colour, a band with a heading."""
    from matplotlib.patches import Rectangle

    x, y, width, height = place
    axes.add_patch(Rectangle((x, y), width, height, facecolor=band or "white", edgecolor=band or "black", linewidth=1))
    axes.text(
        x + (width / 2 if band else _PADDING / 1.5),
        y + height / 2,
        text,
        ha="center" if band else "left",
        va="center",
        rotation=90 if band and height > width else 0,
        fontweight="bold" if band else "normal",
        fontsize=9,
        linespacing=1.4,
        color="black",
        parse_math=False,
    )


def _arrow(axes: "Axes", start: tuple[float, float], end: tuple[float, float]) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": "black", "shrinkA": 0, "shrinkB": 0})
