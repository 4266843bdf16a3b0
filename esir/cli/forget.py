"""`esir forget`."""

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json
from esir.errors import InputError
from esir.formats.messages import first_few
from esir.index import Index


@click.command("forget")
@index_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--document", "documents", multiple=True, metavar="ID", help="The same as giving the ID.")
@click.option("--user", "users", multiple=True, help="A user whose history and reviews to erase. Repeatable.")
@json_option
def command(
    index: Index, ids: tuple[str, ...], documents: tuple[str, ...], users: tuple[str, ...], as_json: bool
) -> None:
    """Erase documents or users from INDEX for good, and print a receipt. Later loads leave the documents out.

    A reference can be named by its DOI too.
    """
    if not (ids or documents or users):
        raise click.UsageError("Give the ID of a document, or --user.")
    receipt = index.forget(documents=ids + documents, users=users)
    print_json(receipt) if as_json else click.echo(receipt)
    if receipt.unknown:
        kept_out = index.kind != "attached" and not set(receipt.unknown).isdisjoint(receipt.not_found)
        raise InputError(
            f"nothing was found for {first_few(receipt.unknown)}. Check the spelling, unless it was removed earlier."
            + " Later loads leave out a document with such an id, unless `esir index` is given --restore." * kept_out
        )
