"""`esir info`."""

import click

from esir.cli.options import index_argument, json_option
from esir.cli.output import print_json, say
from esir.index import Index
from esir.index.upgrading import is_outdated
from esir.records.table import printable, text_table


@click.command("info")
@index_argument
@json_option
def command(index: Index, as_json: bool) -> None:
    """Describe INDEX and list its named reviews. In a folder, check every file for damage."""
    facts, reviews = index.info(), index.reviews()
    if index.kind != "attached" and (facts["format"] == 1 or is_outdated(index.analyzer)):
        say("An earlier analyzer or format made this index. `esir upgrade` moves it on, and keeps its reviews.")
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
