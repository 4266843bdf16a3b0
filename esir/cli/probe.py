"""`esir probe`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

from esir.cli.options import column_options, given_options, json_option
from esir.cli.output import print_json, progress, say
from esir.errors import InputError
from esir.formats.files import expand_home, make_folder

_progress = partial(progress, leave=False)  # a run has dozens of bars


def _shares(_context: click.Context, _option: click.Parameter, listed: str) -> list[float]:
    try:
        return [
            float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
            for share in listed.replace(",", " ").split()
        ]
    except ValueError:
        raise click.BadParameter(f"write numbers from 0 to 1 between commas, as in 0,0.5,1, not {listed!r}.") from None


@click.command("probe")
@click.argument("sources", metavar="[CORPUS]...", nargs=-1)
@click.option("--train", required=True, metavar="FILE", help="Concepts to learn from: the columns word and label.")
@click.option("--test", metavar="FILE", help="Concepts to score. Without it, the probe cross-validates.")
@click.option("--attribute", multiple=True, metavar="WORDS", help="The word to remove, or several between commas.")
@click.option("--group", type=click.Choice(["colours", "colors"], case_sensitive=False), help="Remove all of these.")
@click.option("--within", default=2, show_default=True, help="Remove it within so many words of a concept.")
@click.option("--shares", default="0,0.5,1", show_default=True, callback=_shares, help="The shares to put back.")
@click.option("--seeds", default=3, type=click.IntRange(1, 100), show_default=True, help="How many seeds to run.")
@click.option("--seed", default=0, show_default=True, help="The first seed.")
@click.option("--dimensions", default=200, show_default=True, help="word2vec's vector size.")
@click.option("--window", default=5, show_default=True, help="word2vec's window.")
@click.option("--min-count", default=5, show_default=True, help="Rarer words get no vector.")
@click.option("--epochs", default=3, show_default=True, help="word2vec's passes over the corpus.")
@click.option("--skip-gram/--cbow", default=True, show_default=True, help="word2vec's architecture.")
@click.option("--workers", default=1, show_default=True, help="Threads a model. Only 1 repeats exactly.")
@click.option("--lemmas/--no-lemmas", default=True, show_default=True, help="Make English nouns singular.")
@click.option("--wrapped", is_flag=True, help="In a text file, sentences run on over line breaks.")
@click.option("--vectors", multiple=True, metavar="FILE", help="Also probe these word2vec or GloVe vectors.")
@click.option("--dense", is_flag=True, help="Also probe the dense retrieval model.")
@click.option("--model", metavar="NAME", help="Also probe this dense model: a hub name or a folder.")
@click.option("--out", default="probe", show_default=True, metavar="FOLDER", help="Where results and steps go.")
@column_options
@json_option
def command(
    sources: tuple[str, ...],
    train: str,
    test: str | None,
    attribute: tuple[str, ...],
    group: str | None,
    within: int,
    shares: list[float],
    seeds: int,
    seed: int,
    lemmas: bool,
    wrapped: bool,
    vectors: tuple[str, ...],
    dense: bool,
    model: str | None,
    out: str,
    columns: dict[str, str],
    as_json: bool,
    **word2vec: Any,
) -> None:
    """Measure how much of a property word vectors learn from evidence in a corpus.

    CORPUS is a text file, anything that `esir index` reads, or an index. The attribute is removed beside the listed
    concepts and put back in shares; word2vec is trained on each version and probed. Run it again to resume.
    """
    from esir import probing

    attributes = [word for listed in attribute for word in listed.split(",")] + list(probing.COLOURS if group else ())
    if not (sources or vectors or dense or model):
        raise click.UsageError("name a CORPUS to train on, or what to probe with --vectors or --dense.")
    if sources and not attributes:
        raise click.UsageError("name what to remove, with --attribute black or --group colours.")
    for_training = {"attribute", "group", "within", "shares", "lemmas", "wrapped", *word2vec, *columns}
    if not sources and (unused := [flag for name, flag in given_options().items() if name in for_training]):
        raise click.UsageError(f"{unused[0]} needs a CORPUS to train on.")
    folder = expand_home(out)
    _check_out_folder(folder.resolve(), sources, [train, test, *vectors])
    settings, lists = probing.Word2Vec(**word2vec), probing.read_lists(train, test)
    texts = chain(*(probing.read_texts(source, wrapped=wrapped, **columns) for source in sources))

    # These come first, so that a mistake in them shows before hours of training.
    results = probing.Results(lists, tuple(range(seed, seed + seeds)))
    for path in dict.fromkeys(vectors):
        name = Path(path).name if len({Path(other).name for other in vectors}) == len(vectors) else path
        results = results.with_vectors(name, probing.read_vectors(path, lists.words, progress=_progress))
    if dense or model:
        results = results.with_vectors(model or "dense", probing.encode_words(lists.words, model=model))

    make_folder(folder)
    if sources:
        trained = probing.run_experiment(
            texts,
            lists,
            folder / "steps",
            attributes=attributes,
            shares=shares,
            seeds=results.seeds,
            settings=settings,
            window=within,
            lemmas=lemmas,
            progress=_progress,
        )
        results = replace(trained, conditions=[*trained.conditions, *results.conditions])
    results.save_table(folder / "results.csv")
    probing.save_report(results, folder / "report.html")
    if as_json:
        print_json(results.to_dict())
    else:
        click.echo(str(results))
    say(f"Wrote {folder / 'results.csv'} and {folder / 'report.html'}.")


def _check_out_folder(folder: Path, sources: Iterable[str], files: Iterable[str | None]) -> None:
    """Results must neither replace an input nor be read as corpus when the run resumes."""
    for name in filter(None, [*sources, *files]):
        path = expand_home(name).resolve()
        if folder.is_relative_to(path) and path.is_dir():
            raise InputError(f"--out is inside the corpus folder {name}. Name a folder outside it.")
        if path in (folder / "results.csv", folder / "report.html"):
            raise InputError(f"the results would replace {name}. Name another folder with --out.")
