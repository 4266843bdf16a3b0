"""What the diversity dial trades on 20 Newsgroups: variety in the top 10, against precision.

python -m benchmarks.diversity [--modes terms,dense,hybrid] [--dials 0,0.3,0.6]
"""

import argparse
from contextlib import ExitStack
from statistics import fmean

from benchmarks import harness
from benchmarks.quality import Bench
from esir.records import MODES, Hits

# Model-written words that mean different things in different groups. No group is the right one.
AMBIGUOUS = (
    *("window", "drive", "key", "power", "card", "game", "driver", "cell", "law", "memory"),
    *("monitor", "speed", "season", "chip", "battery", "control", "program", "fire", "mouse", "cross"),
)


def groups(hits: Hits) -> int:
    return len({hit.document.metadata["label"] for hit in hits})


def threads(hits: Hits) -> int:
    return len({hit.document.title.lower().removeprefix("re:").strip() for hit in hits})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--modes", default=",".join(MODES), help="default: %(default)s")
    parser.add_argument("--dials", default="0,0.1,0.3,0.5,0.7,1", help="default: %(default)s")
    options = parser.parse_args()

    rows = []
    with ExitStack() as stack:
        bench = Bench("newsgroups", str, stack)
        topics, qrels = bench.truth
        for mode in options.modes.split(","):
            index = bench.plain if mode == "terms" else bench.dense
            for dial in map(float, options.dials.split(",")):
                clear = {topic.id: index.search(topic.query, mode=mode, diversity=dial) for topic in topics}
                vague = [index.search(word, mode=mode, diversity=dial) for word in AMBIGUOUS]
                precision = fmean(len(qrels[topic].keys() & hits.ids) / 10 for topic, hits in clear.items())
                variety = [map(groups, clear.values()), map(threads, clear.values()), map(groups, vague)]
                rows.append([mode, f"{dial:g}", f"{precision:.3f}", *(f"{fmean(counts):.2f}" for counts in variety)])
    print(harness.markdown(["Mode", "Diversity", "P@10", "Groups", "Threads", "Groups, ambiguous words"], rows))


if __name__ == "__main__":
    main()
