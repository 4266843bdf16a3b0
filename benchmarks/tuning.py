"""What each of auto's signals is worth, and how it does on a collection that had no say in its constants.

python -m benchmarks.tuning [--dense] [--depth 50] [--collections med,cacm]

Each constant is set to 0, halved and doubled by itself. Then, for each collection, the changes that gain on the other
collections are made together, and the result is measured on the one that was left out. The default depth ends with
the page after the last round, and so tries the first stage alone.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from statistics import fmean

import esir
from benchmarks import harness
from benchmarks.quality import COLLECTIONS, Bench, reviewed
from esir.strategies.auto.model import Model

SIGNALS = ("other_forms", "feedback", "subject", "all_words", "title", "relevant", "nonrelevant", "other_sense")
SIGNALS += ("leaders", "spread", "variety")
DENSE_SIGNALS = ("meaning", "dense_share", "dense_brevity")
GAIN = 0.001  # a change must gain this much on the mean to be made

Change = tuple[str, float]
"""A constant, and what it is multiplied by."""
Table = Mapping[Change | None, Mapping[str, float]]
"""Each change's figure by collection. None is the model as it is."""


def changed(changes: Sequence[Change]) -> "esir.Auto":
    model = Model()
    for name, factor in changes:
        if name == "spread":
            stages = tuple(stage._replace(spread=min(stage.spread * factor, 1)) for stage in model.stages)
            model = replace(model, stages=stages)
        else:
            model = replace(model, **{name: getattr(model, name) * factor})
    return type("Changed", (esir.Auto,), {"model": model})()


def figure(bench: Bench, changes: Sequence[Change], *, dense: bool) -> float:
    return fmean(reviewed(bench, bench.dense if dense else bench.plain, changed(changes)).values())


def chosen(table: Table, collections: Sequence[str]) -> Iterator[Change]:
    """For each constant, the change that does best on these collections, if it gains. A signal that is idle goes."""

    def gain(change: Change) -> float:
        return fmean(table[change][name] - table[None][name] for name in collections)

    for constant in dict.fromkeys(change[0] for change in table if change):
        best = max((change for change in table if change and change[0] == constant), key=gain)
        if gain(best) > GAIN or (best[1] == 0 and gain(best) >= 0):
            yield best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--collections", default=",".join([*COLLECTIONS, "ambiguous"]), help="default: %(default)s")
    parser.add_argument("--dense", action="store_true", help="with dense vectors")
    parser.add_argument("--depth", type=int, default=50, help="default: %(default)s")
    parser.add_argument("--factors", default="0,0.5,2", help="default: %(default)s")
    options = parser.parse_args()
    names, dense = options.collections.split(","), options.dense
    constants = SIGNALS + DENSE_SIGNALS * dense
    changes = [(constant, float(factor)) for constant in constants for factor in options.factors.split(",")]

    with ExitStack() as stack:
        benches = {name: Bench(name, str, stack, depth=options.depth) for name in names}
        table: dict[Change | None, dict[str, float]] = {}
        for change in (None, *changes):
            table[change] = {name: figure(it, [change] if change else [], dense=dense) for name, it in benches.items()}
            print(change, *(f"{value:.3f}" for value in table[change].values()), file=sys.stderr)
        rows = [["As it is", *(f"{value:.3f}" for value in table[None].values())]]
        for name, factor in changes:
            differences = (table[name, factor][it] - table[None][it] for it in names)
            rows.append([f"`{name}` × {factor:g}", *(f"{difference:+.3f}" for difference in differences)])
        print(harness.markdown(["Model", *names], rows), flush=True)

        rows = []
        for name, bench in benches.items():
            made = list(chosen(table, [other for other in names if other != name] or names))
            told = ", ".join(f"`{constant}` × {factor:g}" for constant, factor in made) or "none"
            rows.append([name, told, f"{figure(bench, made, dense=dense):.3f}", f"{table[None][name]:.3f}"])
        print("\n" + harness.markdown(["Left out", "Changes that the others chose", "With them", "As it is"], rows))


if __name__ == "__main__":
    main()
