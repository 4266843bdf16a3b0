"""Screening beside ASReview: python -m benchmarks.screening [PART...] [--seeds N] [--reviews NAME...] [--cached]"""

import argparse
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

import esir
from benchmarks import screening_priors
from benchmarks.harness import markdown
from benchmarks.screening_runs import (
    Peer,
    blanked,
    newsgroup_reviews,
    queries,
    review_names,
    run_esir,
    shared_review,
    with_vectors,
)
from esir.formats import write_table
from esir.screening.simulation import replay

RECIPES = {
    "cal": lambda seed: esir.Cal(seed=seed),
    "cal, no presumptive negatives": lambda seed: esir.Cal(seed=seed, presumptive=0),
    "cal, undersampled": lambda seed: esir.Cal(seed=seed, undersample=True),
    "fastread": lambda seed: esir.Fastread(seed=seed),
}


def side_by_side(name, labelled, seeds, options):
    """Pairs of runs from the same two records. The two take turns, so that both meet the same machine."""
    peer = Peer(name, labelled, cached=options.cached)
    with replay(labelled) as finished:
        return [
            (
                run_esir(finished, finished.index.review("", strategy=esir.Cal(seed=seed)), seed),
                peer.run(finished.start(seed)),
            )
            for seed in range(seeds)
        ]


def comparison(reviews, seeds, options):
    names, rows = [], []
    for name, labelled in reviews:
        runs = side_by_side(name, labelled, seeds, options)
        x95 = np.mean([[run.x95 for run in pair] for pair in runs], axis=0)
        milliseconds = np.mean([[run.seconds * 1000 for run in pair] for pair in runs], axis=0)
        names.append(name)
        rows.append([len(labelled), *x95, *(0.95 - x95 / len(labelled)), *milliseconds])
    table = [
        [
            name,
            f"{n:,.0f}",
            f"{x:,.0f}",
            f"{their_x:,.0f}",
            f"{w:.3f}",
            f"{their_w:.3f}",
            f"{ms:.1f}",
            f"{their_ms:.1f}",
            f"{ms / their_ms:.2f}",
        ]
        for name, (n, x, their_x, w, their_w, ms, their_ms) in zip(
            [*names, "**Mean**"], [*rows, np.mean(rows, axis=0)], strict=True
        )
    ]
    header = ["Review", "Records", "X95", "ASReview", "WSS@95", "ASReview", "ms a label", "ASReview", "Share of time"]
    return markdown(header, table)


def peer(options):
    """Reading and time, on the shared reviews."""
    return comparison(((name, shared_review(name)) for name in options.reviews), options.seeds or 3, options)


def niches(options):
    """The same on tasks of another kind, where the wanted posts are a niche and not the typical record."""
    return comparison(newsgroup_reviews(), options.seeds or 1, options)


def abstracts(options):
    """How late included records are found when 15% of all abstracts are removed."""
    x95, places = [], {(system, bare): [] for system in (0, 1) for bare in (False, True)}
    for name in options.reviews:
        labelled = blanked(shared_review(name))
        included = [row for row, (_, label) in enumerate(labelled) if label]
        for pair in side_by_side(f"{name}-blanked", labelled, options.seeds or 1, options):
            x95.append([run.x95 for run in pair])
            for system, run in enumerate(pair):
                place = {row: at for at, row in enumerate(run.order, 1)}
                for row in included:
                    places[system, not labelled[row][0].text].append(place.get(row, np.inf) / len(labelled))
    rows = [
        [
            name,
            f"{np.mean(x95, axis=0)[system]:,.0f}",
            *(f"{np.median(places[system, bare]):.1%}" for bare in (False, True)),
        ]
        for system, name in enumerate(("esir", "ASReview"))
    ]
    return markdown(["", "Mean X95", "Median share read before a find: with an abstract", "without"], rows)


def stopping(options):
    """Where the rule stops, for 95% recall at 95% confidence."""
    rows, everything = [], []

    def row(name, runs):
        recalls = [run.recall_at_stop for run in runs]
        x95, stopped, saved = np.mean([(run.x95, run.stopped_at, run.saved_at_stop) for run in runs], axis=0)
        reached = f"{sum(recall >= 0.95 for recall in recalls)} of {len(runs)}"
        return [name, f"{x95:,.0f}", f"{stopped:,.0f}", f"{saved:.1%}", f"{min(recalls):.1%}", reached]

    for name in options.reviews:
        with replay(shared_review(name)) as finished:
            runs = [finished.run(esir.Cal(seed=seed), seed) for seed in range(options.seeds or 10)]
        rows.append(row(name, runs))
        everything += runs
    header = ["Review", "X95", "Stops at", "Left unread", "Lowest recall", "Runs at 95% or more"]
    unread = 1 - sum(run.stopped_at for run in everything) / sum(run.records for run in everything)
    return f"{markdown(header, [*rows, row('**All**', everything)])}\n\n{unread:.1%} of all records are left unread."


def start(options):
    """Reading until the first find and X95, from each of three model-written queries a review and nothing else."""
    rows, shares, x95 = [], [], []
    for name in options.reviews:
        with replay(shared_review(name)) as finished:
            runs = [finished.run("cal", 0, query=query) for query in queries(name)]
        chance = (runs[0].records + 1) / (runs[0].included + 1)
        firsts = [run.found_at[0] for run in runs]
        shares += [first / chance for first in firsts]
        x95.append(np.mean([run.x95 for run in runs]))
        rows.append([name, f"{chance:.0f}", ", ".join(map(str, firsts)), f"{x95[-1]:,.0f}"])
    table = markdown(["Review", "First find in random order", "From each query", "X95"], rows)
    summary = f"Share of random order's reading: mean {np.mean(shares):.2f}, worst {max(shares):.2f}."
    return f"{table}\n\n{summary} Mean X95: {np.mean(x95):.0f}."


def dense(options):
    """X95, and the mean reading until a find, without and with the default model's vectors."""
    rows = []
    for name in options.reviews:
        rows.append([])
        for labelled in (shared_review(name), with_vectors(name)):
            with replay(labelled) as finished:
                runs = [finished.run(esir.Cal(seed=seed), seed) for seed in range(options.seeds or 3)]
            rows[-1] += np.mean([(run.x95, np.mean(run.found_at)) for run in runs], axis=0).tolist()
    named = zip([*options.reviews, "**Mean**"], [*rows, np.mean(rows, axis=0)], strict=True)
    header = ["Review", "X95", "Mean reading", "X95 with vectors", "Mean reading with vectors"]
    return markdown(header, [[name, *(f"{value:,.0f}" for value in row)] for name, row in named])


def recipes(options):
    """The default beside its variants."""
    results = {recipe: [] for recipe in RECIPES}
    for name in options.reviews:
        with replay(shared_review(name)) as finished:
            for recipe, strategy in RECIPES.items():
                for seed in range(options.seeds or 3):
                    x95 = run_esir(finished, finished.index.review("", strategy=strategy(seed)), seed).x95
                    results[recipe].append((x95, 0.95 - x95 / len(finished.labels)))
    means = {recipe: np.mean(runs, axis=0) for recipe, runs in results.items()}
    return markdown(["Strategy", "Mean X95", "WSS@95"], [[it, f"{x:.0f}", f"{w:.3f}"] for it, (x, w) in means.items()])


def scale(options):
    """Waits in a saved review of many records, each spliced from two real ones."""
    real = [row for name in review_names() for row in shared_review(name)]
    pairs = np.random.default_rng(0).integers(len(real), size=(options.records, 2))

    def spliced(one, other):
        one, other = one.split(), other.split()
        return " ".join(one[: len(one) // 2] + other[len(other) // 2 :])

    def timed(work):
        began = np.array([time.perf_counter(), time.process_time()])
        work()
        return [time.perf_counter(), time.process_time()] - began

    def once(work):
        return [f"{seconds:.1f} s" for seconds in timed(work)]

    with TemporaryDirectory() as folder, esir.Screening.open(Path(folder, "review"), query="defect prediction") as it:
        rows = (
            [n, spliced(real[a][0].title, real[b][0].title), spliced(real[a][0].text, real[b][0].text)]
            for n, (a, b) in enumerate(pairs)
        )
        write_table(Path(folder, "many.csv"), ["id", "title", "abstract"], rows)

        def label():
            hit = it.review.next(1)[0]
            it.review.judge(hit.id, "defect" in hit.document.title.lower() and "predict" in hit.document.content)
            it.advice()

        def labels():
            waits = np.transpose([timed(label) * 1000 for _ in range(100)])
            return [f"{np.median(clock):.0f} ms (slowest {max(clock):.0f} ms)" for clock in waits]

        table = [["Read, merge and store", *once(lambda: it.add(Path(folder, "many.csv")))]]
        table.append(["The first record of a sitting", *once(label)])
        table.append(["A decision, the advice and the next record", *labels()])
        it.review.judge_many(dict.fromkeys(it.review.ranking(5_000, unjudged=True).ids, False))
        table.append(["The same after 5,000 decisions", *labels()])
    peak = f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB."
    return f"{markdown([f'{options.records:,} records', 'Wall clock', 'Processor'], table)}\n\n{peak}"


PARTS = {
    part.__name__: part
    for part in (scale, peer, niches, abstracts, stopping, start, dense, recipes, screening_priors.priors)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: peer)")
    parser.add_argument("--seeds", type=int, help="fewer or more than each part's own number")
    parser.add_argument("--reviews", nargs="+", default=review_names())
    parser.add_argument("--records", type=int, default=100_000, help="for scale")
    parser.add_argument("--cached", action="store_true", help="take ASReview's runs from an earlier call")
    parser.add_argument("--curves", type=Path, help="for priors: draw the recall curves into this file")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(PARTS):
        parser.error(f"no such part: {min(unknown)}")
    with threadpool_limits(1):
        for part in options.parts or ["peer"]:
            print(f"{PARTS[part].__doc__}\n\n{PARTS[part](options)}\n", flush=True)


if __name__ == "__main__":
    main()
