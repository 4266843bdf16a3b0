"""`esir expand`."""

from typing import Any

import click

from esir.cli import options
from esir.cli.output import print_json
from esir.index import Index
from esir.strategies.rocchio import Rocchio


@click.command("expand")
@options.index_argument
@click.argument("words", metavar="QUERY", nargs=-1)
@options.query_dsl_option
@click.option("--relevant", multiple=True, metavar="ID", help="A relevant document. Repeatable.")
@click.option("--nonrelevant", multiple=True, metavar="ID", help="A document that is not relevant. Repeatable.")
@options.rocchio_options
@options.scheme_option
@options.pseudo_option
@options.user_option
@click.option("--dsl", is_flag=True, help="Print the weighted bool query for the index's engine.")
@options.where_option
@options.json_option
def command(
    index: Index,
    words: tuple[str, ...],
    query_dsl: dict[str, Any] | None,
    rocchio: Rocchio,
    dsl: bool,
    where: dict[str, Any] | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show QUERY as Rocchio's feedback moves it."""
    if where and not dsl:
        raise click.UsageError("--where is part of the engine's query, so it goes with --dsl.")
    if (
        len(words) > 1
        and (stray := index.corpus().existing(words[1:]))
        and (settings["relevant"] or settings["nonrelevant"])
    ):
        raise click.UsageError(f"{stray[0]!r} is an id. Put --relevant or --nonrelevant before each, and quote QUERY.")
    if settings["pseudo"] and rocchio != Rocchio():
        raise click.UsageError("--pseudo chooses its own weights and number of terms.")
    query = index.expand(
        options.query_of(words, query_dsl), strategy=None if settings["pseudo"] else rocchio, **settings
    )
    if dsl:
        print_json(index.to_dsl(query, where=where))
    else:
        query = index.corpus().worded(query, ids=settings["relevant"])
        click.echo(query.to_json() if as_json else str(query))
