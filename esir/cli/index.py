"""`esir index`."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, cast

import click

import esir
from esir.cli.options import column_options, json_option
from esir.cli.output import print_json, progress, progress_of, say
from esir.formats import Reading
from esir.formats.messages import first_few
from esir.index.loading import Loaded
from esir.records.table import counted


@click.command("index")
@click.argument("location", metavar="INDEX")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--sync", is_flag=True, help="Remove the documents that came from a SOURCE and are no longer in it.")
@click.option("--keep-both", is_flag=True, help="Where another file's document has the id, use a longer id.")
@click.option("--replace", is_flag=True, help="Where another file's document has the id, replace that document.")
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
    sync: bool,
    keep_both: bool,
    replace: bool,
    dense: bool,
    model: str | None,
    restore: bool,
    columns: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Make INDEX if it is new, and add the documents of each SOURCE.

    A SOURCE is a folder, an archive, a file of JSON Lines, CSV, TSV, XLSX or TREC documents, or an export of references
    (RIS, BibTeX, EndNote, PubMed, Web of Science). Indexing it again updates its documents. If one of its ids belongs
    to another file's document, nothing is written.
    """
    if not sources and (not (dense or model) or sync or keep_both or replace or restore or columns):
        raise click.UsageError("Name a SOURCE to add, or give --dense alone to add vectors to what INDEX holds.")
    if keep_both and replace:
        raise click.UsageError("Give --keep-both or --replace, not both.")
    # A bad path stops here, before anything is made.
    readings = [cast(Reading, esir.read(source, **columns)) for source in sources]
    with _opened(location, model or dense, settings, may_create=bool(sources)) as index:
        if dense or model:
            with progress(None, "Encoding", len(index)) as bar:
                index.embed(model, progress=bar.update)
        loaded = Loaded(0, (), ())
        if sources:
            on_clash = "keep-both" if keep_both else "replace" if replace else "refuse"
            with progress_of("Sending") as sent, progress(None, "Indexing") as bar:
                loaded = index.load(
                    *readings, on_clash=on_clash, sync=sync, restore=restore, progress=sent, on_read=bar.update
                )
        documents = len(index)
    _report(loaded)
    if as_json:
        counts = {"replaced": len(loaded.replaced), "replaced_ids": loaded.replaced}
        print_json({"index": index.location, "documents": documents, **asdict(loaded), **counts})
    else:
        click.echo(f"Added {loaded.added:,} document(s). {index.location} holds {documents:,}.")


def _opened(location: str, dense: bool | str, settings: dict[str, Any], may_create: bool) -> esir.Index:
    """A new index, dense from the start if it is to be dense at all, or the one that is there."""
    if may_create:
        with suppress(esir.IndexExistsError):
            return esir.create(location, dense=dense, **settings)
    else:
        esir.open(location).close()
    return esir.create(location, exist_ok=True, **settings)


def _report(loaded: Loaded) -> None:
    if loaded.replaced:
        say(f"{len(loaded.replaced):,} document(s) replaced earlier ones with the same id.")
    if loaded.clashed:
        say(f"{counted(len(loaded.clashed), 'id')} passed to another file's document: {first_few(loaded.clashed)}.")
    if loaded.renamed:
        say(f"{counted(len(loaded.renamed), 'document')} got a longer id, to keep both: {first_few(loaded.renamed)}.")
    if loaded.duplicates:
        say(f"{len(loaded.duplicates):,} duplicate id(s); the last of each was kept: {first_few(loaded.duplicates)}.")
    if loaded.forgotten:
        say(f"{len(loaded.forgotten):,} forgotten document(s) were left out. --restore brings them back.")
    if loaded.stale:
        say(
            f"Still searchable, but no longer in the source (removed, renamed or edited): "
            f"{counted(len(loaded.stale), 'document')}, {first_few(loaded.stale)}. --sync removes them."
        )
    if loaded.removed:
        say(f"Removed {counted(len(loaded.removed), 'document')} no longer in the source: {first_few(loaded.removed)}.")
    if loaded.unsourced:
        say(
            f"--sync left {counted(loaded.unsourced, 'document')} with no recorded source. To start afresh, run "
            "`esir drop --keep-reviews` and index every source again."
        )
