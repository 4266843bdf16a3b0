"""`esir index`."""

from dataclasses import asdict
from itertools import chain
from typing import Any

import click

import esir
from esir.cli.options import column_options, json_option
from esir.cli.output import add_with_progress, print_json, progress_bar, say, some
from esir.index.loading import Loaded


@click.command("index")
@click.argument("location", metavar="INDEX")
@click.argument("sources", metavar="SOURCE...", nargs=-1)
@click.option("--analyzer", help="english (the default), plain or stem:LANGUAGE. Only for a new index.")
@click.option("--shards", type=click.IntRange(1), help="Shards of a new index in a cluster.  [default: 1]")
@click.option("--replicas", type=click.IntRange(0), help="Replicas of a new index in a cluster.")
@click.option("--dense", is_flag=True, help="Give every document a dense vector, now and from now on.")
@click.option("--model", metavar="NAME", help="The hub name or folder of the model for --dense.")
@click.option("--restore", is_flag=True, help="Load documents even though they were forgotten.")
@column_options
@json_option
def command(
    location: str,
    sources: tuple[str, ...],
    dense: bool,
    model: str | None,
    restore: bool,
    columns: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Make INDEX if it is new, and add the documents of each SOURCE. The same id replaces.

    A SOURCE is a folder, an archive, or a file of JSON Lines, CSV, TSV, XLSX, RIS or TREC documents.
    """
    if not (sources or dense or model):
        raise click.UsageError("Name a SOURCE to add, or give --dense to add vectors to what INDEX holds.")
    readers = [esir.read(source, **columns) for source in sources]  # a bad path stops here, before anything is made
    with _made(location, model or dense, settings) if sources else esir.open(location) as index:
        if dense or model:
            with progress_bar("Encoding", len(index)) as bar:
                index.embed(model, progress=bar.update)
        before, loaded = len(index), Loaded(0, (), ())
        if sources:
            loaded = add_with_progress(index, chain.from_iterable(readers), restore=restore)
        documents = len(index)
    replaced = max(before + loaded.added - documents, 0)
    if replaced:
        say(f"{replaced:,} document(s) replaced earlier ones with the same id.")
    if loaded.duplicates:
        say(f"{len(loaded.duplicates):,} duplicate id(s); the last of each was kept: {some(loaded.duplicates)}.")
    if loaded.forgotten:
        say(f"{len(loaded.forgotten):,} forgotten document(s) were left out. --restore brings them back.")
    if as_json:
        print_json({"index": index.location, "documents": documents, "replaced": replaced, **asdict(loaded)})
    else:
        click.echo(f"Added {loaded.added:,} document(s). {index.location} holds {documents:,}.")


def _made(location: str, dense: bool | str, settings: dict[str, Any]) -> esir.Index:
    """A new index, dense from the start if it is to be dense at all, or the one that is there."""
    try:
        return esir.create(location, dense=dense, **settings)
    except esir.IndexExistsError:
        return esir.create(location, exist_ok=True, **settings)
