"""`esir upgrade`."""

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json, progress_of
from esir.index import Index
from esir.records.table import counted


@click.command("upgrade")
@index_argument
@json_option
def command(index: Index, as_json: bool) -> None:
    """Analyse the documents of INDEX anew, and store them in the current format. Reviews and history are kept."""
    with progress_of("Upgrading") as progress:
        index.upgrade(progress=progress)
    analyzer, documents = index.analyzer, len(index)
    if as_json:
        facts = {"documents": documents, "analyzer": analyzer.name, "analyzer_version": analyzer.version}
        print_json({"index": index.location, **facts})
    else:
        click.echo(
            f"Upgraded {index.location}: {counted(documents, 'document')}, under version {analyzer.version} "
            f"of the {analyzer.name} analyzer."
        )
