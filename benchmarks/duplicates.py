"""Duplicates in three real searches: esir beside bib-dedupe.

    python -m benchmarks.duplicates [--peer PYTHON]

`--peer` is the interpreter of an environment that has bib-dedupe. Both tools are timed from the CSV file to the
groups, without their imports.
"""

import argparse
import csv
import json
import subprocess
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from benchmarks.harness import duration, markdown, unpacked
from esir.formats import read_references
from esir.references.grouping import group
from esir.references.traits import Traits

SETS = ("cytology_screening", "haematology", "digital_work")
_PEER = """
import json, sys, time
import pandas
from bib_dedupe.bib_dedupe import block, cluster, match, prep
start = time.perf_counter()
records = pandas.read_csv(sys.argv[1], dtype=str).rename(columns={"id": "ID"})
groups = cluster(match(block(prep(records, verbosity_level=0), verbosity_level=0), verbosity_level=0))
print(json.dumps([time.perf_counter() - start, [list(ids) for ids in groups]]))
"""


@dataclass(frozen=True)
class Result:
    """`wrong` counts the distinct papers that were merged away, and `queued` the duplicates in the `queue`."""

    records: int
    duplicates: int
    wrong: int
    merged: int
    queued: int
    queue: int
    seconds: float


def scored(name: str, groups: Sequence[Sequence[str]], doubts: Collection[tuple[str, str]], seconds: float) -> Result:
    """Hold groups of ids, and doubtful pairs of them, against the labels."""
    with (unpacked("duplicates") / f"{name}.truth.csv").open(newline="") as file:
        paper = {row["id"]: row["paper"] for row in csv.DictReader(file)}
    home = {id: ids[0] for ids in groups for id in ids}
    queue = {frozenset((home[one], home[other])) for one, other in doubts}
    # A person who accepts the right pairs removes one duplicate with each that is not joined already.
    joined, queued = dict(home), 0
    for one, other in queue:
        if paper[one] == paper[other] and joined[one] != joined[other]:
            old, new = joined[one], joined[other]
            joined, queued = {id: new if it == old else it for id, it in joined.items()}, queued + 1
    distinct = [len({paper[id] for id in ids}) for ids in groups]
    wrong, merged = sum(distinct) - len(groups), sum(map(len, groups)) - sum(distinct)
    return Result(len(paper), len(paper) - len(set(paper.values())), wrong, merged, queued, len(queue), seconds)


def measure(name: str) -> Result:
    """esir on one set."""
    start = time.perf_counter()
    documents = list(read_references(unpacked("duplicates") / f"{name}.csv"))
    found = group(list(map(Traits, documents)))
    seconds, ids = time.perf_counter() - start, [document.id for document in documents]
    groups = [[ids[at] for at in paper] for paper in found.papers]
    return scored(name, groups, [(ids[one], ids[other]) for one, other in found.doubts], seconds)


def measure_peer(name: str, python: str) -> Result:
    """bib-dedupe on one set, with its defaults."""
    command = [python, "-c", _PEER, str(unpacked("duplicates") / f"{name}.csv")]
    seconds, groups = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    return scored(name, groups, [], seconds)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    peer = parser.parse_args().peer
    rows = []
    for name in SETS:
        results = {"esir": measure(name)} | ({"bib-dedupe": measure_peer(name, peer)} if peer else {})
        for tool, it in results.items():
            rows.append((name, tool, it.duplicates, it.wrong, it.merged, it.queued, it.queue, duration(it.seconds)))
    print(markdown(("Set", "Tool", "Duplicates", "Wrongly merged", "Merged", "Queued", "Queue", "Time"), rows))


if __name__ == "__main__":
    main()
