"""Analysing 20 Newsgroups from an empty cache, beside bm25s: python -m benchmarks.analysis [--repeats 5]"""

import argparse
from functools import partial

import bm25s
import Stemmer

import esir
from benchmarks.harness import interleaved, markdown, unpacked
from esir.text.analyzers import RuleAnalyzer
from esir.text.rules import English, Plain, Snowball

BATCH = 2_000
PEER = "bm25s.tokenize, with stemming"


def count(rules, texts):
    analyzer = RuleAnalyzer("fresh", rules())
    for start in range(0, len(texts), BATCH):
        analyzer.count(texts[start : start + BATCH])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    texts = [post.content for post in esir.read(unpacked("20_newsgroups"))]
    work = {
        PEER: lambda: bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), show_progress=False),
        "english": partial(count, English, texts),
        "stem:english": partial(count, partial(Snowball, "english"), texts),
        "plain": partial(count, Plain, texts),
    }
    seconds = interleaved(work, repeats)
    rows = [(name, f"{taken:.2f}", f"{taken / seconds[PEER]:.2f}") for name, taken in seconds.items()]
    print(markdown(["Analyzer", "Seconds", "Share of the peer's time"], rows))


if __name__ == "__main__":
    main()
