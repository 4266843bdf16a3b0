"""`esir drop`."""

import sys
from collections.abc import Callable, Sized

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json
from esir.errors import StorageError
from esir.index import Index


@click.command("drop")
@index_argument
@click.option("--keep-reviews", is_flag=True, help="Remove only the documents, to index the sources afresh.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(index: Index, keep_reviews: bool, yes: bool, as_json: bool) -> None:
    """Remove INDEX with its reviews and history, and nothing that esir did not make. It may be damaged."""
    if not yes:
        # Documents can be loaded again. Judgments cannot, so even a script must say that it means it.
        reviews = "0" if keep_reviews else _how_many(index.reviews)
        if sys.stdin.isatty():
            documents = _how_many(lambda: index)
            question = f"Drop {index.location}, with {documents} document(s) and {reviews} review(s)?"
            click.confirm(
                f"Remove the {documents} document(s) of {index.location}?" if keep_reviews else question,
                abort=True,
                err=True,
            )
        elif reviews != "0":
            raise click.UsageError(
                f"{index.location} has {reviews} saved review(s). Give --yes to drop them too, or --keep-reviews."
            )
    index.drop(keep_reviews=keep_reviews)
    if as_json:
        print_json({"dropped": index.location, "kept_reviews": keep_reviews})
    elif keep_reviews:
        click.echo(f"Emptied {index.location}. Its reviews go on once you have added its sources with `esir index`.")
    else:
        click.echo(f"Dropped {index.location}.")


def _how_many(things: Callable[[], Sized]) -> str:
    try:
        return f"{len(things()):,}"
    except StorageError:
        return "an unknown number of"
