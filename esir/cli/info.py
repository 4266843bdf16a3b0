"""`esir info`."""

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json
from esir.index import Index
from esir.records.table import printable, text_table


@click.command("info")
@index_argument
@json_option
def command(index: Index, as_json: bool) -> None:
    """Describe INDEX and list its named reviews."""
    facts, reviews = index.info(), index.reviews()
    if as_json:
        print_json({**facts, "reviews": reviews})
        return
    width = max(map(len, facts))
    for name, value in facts.items():
        shown = "none" if value is None else ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        click.echo(f"{name:<{width}}  {printable(shown)}")
    if reviews:
        rows = [(it.name, printable(it.query, 50), it.strategy, str(it.judged), str(it.relevant)) for it in reviews]
        click.echo("\n" + text_table(("review", "query", "strategy", "judged", "relevant"), rows))
