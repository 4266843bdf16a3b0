"""Self-contained HTML pages and their figures, for every report that esir writes."""

import io
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from esir.formats.files import FIGURE_SUFFIXES, FilePath, atomic_write, checked_suffix, expand_home

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[["Figure"], object]
Size = tuple[float, float]

COLOURS = ("#2f7de1", "#e8792b", "#1fa187", "#a35fd6", "#d9486e", "#a8921a")
"""Series colours that read on a light page and on a dark one."""
INK = "#6b7585"
"""Text, axes and baselines. The style sheet swaps this colour for its own in a dark page."""

_STYLE: dict[Any, Any] = {
    # Labels hold users' words, in which a dollar sign is a dollar sign.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "esir",
    "font.size": 9.5,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.18,
    "legend.frameon": False,
    "lines.linewidth": 2,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
}


def render(package: str, template: str, /, **context: object) -> str:
    """Fill a template from the package's `templates` folder. It can extend `base.html`; all values are escaped."""
    return _environment(package).get_template(template).render(context)


def save_text(path: FilePath, text: str) -> Path:
    """Write a page whole or not at all."""
    with atomic_write(path) as file:
        file.write(text)
    return expand_home(path)


def figure_html(draw: Drawing, description: str, *, size: Size = (5.2, 3.4)) -> Markup:
    """What `draw` puts on an empty figure of that many inches, as inline SVG for a template."""
    with warnings.catch_warnings():
        # The browser sets the text, with fonts that matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        svg = _drawn(draw, size, "svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    inline = Markup(svg[svg.index(b"<svg") :].decode())
    return Markup('<div class="chart" role="img" aria-label="{}">{}</div>').format(description, inline)


def save_figure(draw: Drawing, path: FilePath, *, size: Size = (6.4, 4.0)) -> Path:
    """The same figure as a PNG, SVG or PDF file, by the path's suffix."""
    image = _drawn(draw, size, checked_suffix(path, FIGURE_SUFFIXES).removeprefix("."), dpi=160)
    with atomic_write(path, "wb") as file:
        file.write(image)
    return expand_home(path)


def _drawn(draw: Drawing, size: Size, kind: str, **options: Any) -> bytes:
    from matplotlib import style
    from matplotlib.figure import Figure

    image = io.BytesIO()
    with style.context(_STYLE, after_reset=True):
        figure = Figure(size, layout="constrained")
        draw(figure)
        figure.savefig(image, format=kind, **options)
    return image.getvalue()


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("esir.evaluation")])
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
