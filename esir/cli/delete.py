"""`esir delete`."""

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json, say
from esir.formats.messages import first_few
from esir.index import Index


@click.command("delete")
@index_argument
@click.argument("ids", metavar="ID...", nargs=-1)
@click.option("--review", metavar="NAME", help="Delete this named review, with its marks and notes.")
@json_option
def command(index: Index, ids: tuple[str, ...], review: str | None, as_json: bool) -> None:
    """Remove documents from INDEX. To purge their bytes and keep them out, use `esir forget`."""
    if bool(ids) == (review is not None):
        raise click.UsageError("Give either the IDs of documents, or --review NAME.")
    if review is not None:
        index.delete_review(review)
        print_json({"review": review}) if as_json else click.echo(f"Deleted the review {review!r}.")
        return
    deleted = index.delete(ids)
    if missing := sorted(set(ids).difference(deleted)):
        say(f"Not in the index: {first_few(missing)}.")
    print_json({"deleted": deleted, "not_found": missing}) if as_json else click.echo(f"Deleted {len(deleted):,}.")
