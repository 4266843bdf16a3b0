"""`esir similar`."""

import sys
from typing import Any

import click

from esir.cli import options
from esir.cli.output import print_json, say
from esir.cli.search import hit_json
from esir.index import Index
from esir.records import MODES, Document


@click.command("similar")
@options.index_argument
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--text", "texts", multiple=True, help="Pasted text as an example; - reads standard input. Repeatable.")
@click.option("--weight", "weights", type=(str, float), multiple=True, metavar="ID WEIGHT", help="A weighted example.")
@click.option("--unlike", multiple=True, metavar="ID", help="A document to move away from. Repeatable.")
@click.option("--query", help="Words that count beside the examples.")
@options.query_dsl_option
@click.option("--among", multiple=True, metavar="ID", help="Rank only these documents. Repeatable.")
@click.option("-k", type=int, default=10, show_default=True, help="How many results.")
@click.option("--offset", type=int, default=0, help="How many results to skip.")
@click.option(
    "--mode", type=click.Choice(MODES, case_sensitive=False), help="[default: hybrid with dense vectors, else terms]"
)
@options.where_option
@options.json_option
def command(
    index: Index,
    ids: tuple[str, ...],
    texts: tuple[str, ...],
    weights: tuple[tuple[str, float], ...],
    query: str | None,
    query_dsl: dict[str, Any] | None,
    among: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Find the documents of INDEX that are most like the examples."""
    if query is not None and query_dsl is not None:
        raise click.UsageError("give either --query or --query-dsl.")
    like: dict[str | Document, float] = {**dict.fromkeys(ids, 1.0), **dict(weights)}
    for number, text in enumerate(texts, 1):
        like[Document(f"text {number}", sys.stdin.read() if text == "-" else text)] = 1.0
    hits = index.similar(like, query=query_dsl or query, among=among or None, **settings)
    if as_json:
        print_json(list(map(hit_json, hits)))
    elif hits:
        click.echo(str(hits))
    else:
        say("No hits.")
