"""What an earlier review and presumptive negatives give, between the four software-engineering reviews."""

from contextlib import ExitStack
from itertools import permutations, product

import numpy as np

import esir
from benchmarks.harness import markdown
from benchmarks.screening_runs import run_esir, shared_review
from esir.evaluation.page import COLOURS, save_figure
from esir.screening.simulation import replay

REVIEWS = ("Wahono", "Radjenovic", "Abdellatif", "Kitchenham")
MODES = ("no prior", "reuse", "update", "update-reuse")
PRESUMPTIVE = (100, 0)


def priors(options):
    """X95 with and without presumptive negatives, and in brackets the reading until five are found."""
    found = {}  # (earlier, later, mode, presumptive) to, for each seed, the reading at each find
    cold = {"nothing": [], "an earlier review": []}
    with ExitStack() as stack:
        finished = {name: stack.enter_context(replay(shared_review(name))) for name in REVIEWS}

        def screen(name, seed, **settings):
            review = finished[name].index.review("", strategy=esir.Cal(seed=seed, **settings))
            return review, np.flatnonzero(finished[name].labels[run_esir(finished[name], review, seed).order]) + 1

        def first_find(name, **settings):
            rows = finished[name].screen(finished[name].index.review("", strategy=esir.Cal(**settings)), [])
            return next(read for read, row in enumerate(rows, 1) if finished[name].labels[row])

        for seed, presumptive in product(range(options.seeds or 3), PRESUMPTIVE):
            # The earlier review holds only what its own screening read.
            alone = {name: screen(name, seed, presumptive=presumptive) for name in REVIEWS}
            for earlier, later in permutations(REVIEWS, 2) if presumptive else ():
                cold["nothing"].append(first_find(later, seed=seed))
                cold["an earlier review"].append(first_find(later, seed=seed, prior=alone[earlier][0]))
            for (earlier, later), mode in product(permutations(REVIEWS, 2), MODES):
                finds = alone[later][1]
                if mode != "no prior":
                    _, finds = screen(later, seed, presumptive=presumptive, prior=alone[earlier][0], transfer=mode)
                found.setdefault((earlier, later, mode, presumptive), []).append(finds)

    means = {key: np.mean(runs, axis=0) for key, runs in found.items()}
    if options.curves:
        save_figure(lambda figure: _draw(figure, means), options.curves, size=(10, 9))
    columns = list(product(MODES, PRESUMPTIVE))
    cells = {
        f"{earlier} → {later}": [means[earlier, later, *column][[-1, 4]] for column in columns]
        for earlier, later in permutations(REVIEWS, 2)
    }
    cells["**Mean**"] = np.mean(list(cells.values()), axis=0)
    header = ["Earlier → new", *(f"{mode}, {'with' if presumptive else 'without'}" for mode, presumptive in columns)]
    rows = [[pair, *(f"{x95:.0f} ({five:.0f})" for x95, five in row)] for pair, row in cells.items()]
    starts = [[start, f"{np.mean(reading):.0f}", f"{np.median(reading):.0f}"] for start, reading in cold.items()]
    cold_header = ["With no known record, starting from", "Mean reading until the first find", "Median"]
    return f"{markdown(header, rows)}\n\n{markdown(cold_header, starts)}"


def _draw(figure, means):
    grid = figure.subplots(len(REVIEWS), len(REVIEWS) - 1, sharex="row", sharey="row")
    for axes, (later, earlier) in zip(grid.flat, permutations(REVIEWS, 2), strict=True):
        for (mode, colour), presumptive in product(zip(MODES, COLOURS, strict=False), PRESUMPTIVE):
            reading = means[earlier, later, mode, presumptive]
            label = mode if presumptive else "without presumptive negatives"
            style = {"linestyle": "-" if presumptive else ":", "linewidth": 1.4, "color": colour, "label": label}
            axes.plot(reading, np.arange(1, len(reading) + 1), **style)
        axes.set_title(f"{earlier} → {later}")
        axes.locator_params(integer=True)
    figure.supxlabel("records screened (mean over seeds)")
    figure.supylabel("included records found, up to 95% of them")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4, fontsize=8.5)
