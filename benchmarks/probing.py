"""The probing experiment on real text: 20 Newsgroups with NLTK's Brown and Gutenberg corpora, for five colours.

    python -m benchmarks.probing [--seeds 2] [--shares 0.5] [--every 10] [--dense] [--planted]

All colours are removed beside the concepts of all five lists, so that one set of models serves every colour.
A run that is interrupted resumes.
"""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from benchmarks.harness import CACHE, DATA, markdown
from esir import probing
from esir.cli.output import progress
from esir.errors import InputError
from scripts.nltk_corpora import use_corpora

PROPERTIES = ("black", "blue", "green", "red", "yellow")


def real_text() -> Iterator[str]:
    use_corpora()
    from nltk.corpus import brown, gutenberg

    return chain(
        probing.read_texts(DATA / "20_newsgroups.tar.gz"),
        map(" ".join, brown.sents()),
        chain.from_iterable(gutenberg.raw(book).replace("\r", "").split("\n\n") for book in gutenberg.fileids()),
    )


def read_properties() -> dict[str, probing.Lists]:
    folder = DATA / "properties"
    return {
        colour: probing.read_lists(folder / f"is_{colour}-train.csv", folder / f"is_{colour}-test.csv")
        for colour in PROPERTIES
    }


def run_colours(texts, folder, shares, seeds, dense):
    """One row for each colour that can be scored."""
    properties = read_properties()
    concepts = {word for lists in properties.values() for word in lists.words}
    untouched = probing.split_sentences(texts, folder, progress=progress)
    evidence = probing.remove_evidence(untouched, attributes=probing.COLOURS, concepts=concepts, progress=progress)
    print(f"{untouched.tokens:,} words; {len(evidence):,} colour words removed beside {len(concepts)} concepts.\n")
    models = {share: [] for share in (None, 0, *shares)}
    for seed in seeds:
        for share in models:
            corpus = untouched if share is None else probing.put_back(evidence, share, seed=seed)
            path = probing.train_vectors(corpus, seed=seed, progress=progress)
            found = probing.read_vectors(path, map(untouched.token, concepts))
            models[share].append({word: found[token] for word in concepts if (token := untouched.token(word)) in found})
    encoded = probing.encode_words(sorted(concepts)) if dense else None
    rows = []
    for colour, lists in properties.items():
        having = {untouched.token(word) for word, label in lists.labels.items() if label}
        own = sum(removal.word == colour and removal.concept in having for removal in evidence.removals())
        try:
            rows.append(row(colour, lists, own, models, seeds, encoded))
        except InputError as error:
            print(f"{colour}: {error}\n")
    return rows


def row(colour, lists, own, models, seeds, encoded):
    scores = {share: probing.probe(vectors, lists, seeds=seeds) for share, vectors in models.items()}
    untouched = scores[None]
    cells = [
        colour,
        ", ".join(f"{part.known}/{part.listed}" for part in untouched.coverage),
        own,
        *(score.probe.spread() for score in scores.values()),
        untouched.shuffled.spread(),
        f"{untouched.always_yes.spread().mean:.2f}",
        interval(untouched.probe.gain_over(untouched.always_yes)),
        interval(scores[0].probe.gain_over(untouched.probe)),
    ]
    if encoded:
        same_words = {word: encoded[word] for word in models[None][0]}
        cells.append(f"{probing.probe(same_words, lists, seeds=seeds).probe.spread().mean:.2f}")
    return cells


def interval(difference):
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(*difference)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--shares", type=float, nargs="*", default=[0.5], help="shares between 0 and 1 to put back")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth text")
    parser.add_argument("--dense", action="store_true", help="also probe the dense retrieval model, on the same words")
    parser.add_argument("--planted", action="store_true", help="run on the generated corpus instead")
    parser.add_argument("--folder", type=Path, default=CACHE / "probing")
    options = parser.parse_args()
    seeds = range(options.seeds)
    if options.planted:
        texts, lists = probing.planted_corpus()
        shares = [0.1, 0.25, 0.5, 1]
        results = probing.run_experiment(texts, lists, options.folder, attributes="black", shares=shares, seeds=seeds)
        print(markdown(*results.summary()))
        return
    texts = islice(real_text(), 0, None, options.every)
    rows = run_colours(texts, options.folder, options.shares, seeds, options.dense)
    header = [
        *("Colour", "Known (train, test)", "Removals of it beside its concepts", "Untouched", "Stripped"),
        *(f"{share:.0%} back" for share in options.shares),
        *("Shuffled", "Always yes", "Untouched − always yes", "Stripped − untouched"),
    ]
    print(markdown(header + ["Dense model"] * options.dense, rows))


if __name__ == "__main__":
    main()
