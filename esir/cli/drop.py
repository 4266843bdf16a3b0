"""`esir drop`."""

import sys

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json
from esir.index import Index


@click.command("drop")
@index_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(index: Index, yes: bool, as_json: bool) -> None:
    """Remove INDEX with its reviews and history, and nothing that esir did not make."""
    if not yes:
        # Documents can be loaded again. Judgments cannot, so even a script must say that it means it.
        reviews = len(index.reviews())
        if sys.stdin.isatty():
            question = f"Drop {index.location}, with {len(index):,} document(s) and {reviews:,} review(s)?"
            click.confirm(question, abort=True, err=True)
        elif reviews:
            raise click.UsageError(f"{index.location} has {reviews:,} saved review(s). Give --yes to drop them too.")
    index.drop()
    print_json({"dropped": index.location}) if as_json else click.echo(f"Dropped {index.location}.")
